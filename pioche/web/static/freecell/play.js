// The FreeCell screen: a game, its moves, and the dialogs that start another.

import { call, Latest, search } from "../api.js";
import {
  arrowKeys,
  button,
  byId,
  enable,
  find,
  make,
  recall,
  refill,
  remember,
  reveal,
  scrollTo,
  wire,
} from "../dom.js";
import {
  announce,
  celebrate,
  chooseSavedGame,
  closeDialog,
  inTurn,
  lastGame,
  notify,
  onSubmit,
  openDialog,
  report,
} from "../shell.js";
import { t } from "../words.js";
import { Board } from "./board.js";
import { cardChip, FOUNDATION, placeName, spokenMove } from "./cards.js";
import { Hand } from "./hand.js";
import { Help } from "./help.js";
import { gameName, rulesFrom, share, showRuleFields } from "./rules.js";

const CELL_KEYS = "abcdefgk"; // As in standard notation.

/**
 * @typedef {import("./cards.js").Game} Game
 * @typedef {import("./cards.js").Move} Move
 */

/** @type {Game} */
let game;
const automatic = find("automatic", HTMLInputElement);
const picking = new Latest();
const board = new Board(byId("board"));
const help = new Help(board, { play, goTo });
const hand = new Hand(board, (move) => {
  help.stopPlaying();
  return play(move);
});

/** @param {URLSearchParams} link */
export async function enter(link) {
  const { deal, board: text, numbering, ...others } = Object.fromEntries(link);
  const linked = { rules: rulesFrom(others), deal, board: text, numbering };
  const wanted = link.size ? await call("freecell/new", linked).catch(report) : null;
  open(wanted ?? (await lastGame("freecell")) ?? (await call("freecell/new", {})));
}

export function leave() {
  help.leave();
}

/** @param {KeyboardEvent} event */
export function press(event) {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return false;
    step(key === "y" || event.shiftKey ? 1 : -1);
    return true;
  }
  /** @type {Record<string, () => unknown>} */
  const actions = {
    u: () => step(-1),
    r: () => step(1),
    escape: () => inTurn(() => hand.hold(null)),
    "+": () => inTurn(() => hand.resize(1)),
    "-": () => inTurn(() => hand.resize(-1)),
    pageup: () => inTurn(() => hand.resize(1)),
    pagedown: () => inTurn(() => hand.resize(-1)),
    "?": () => byId("help-buttons").hidden || byId("hint").click(),
  };
  const place = placeOfKey(key, event);
  const action = board.element(place) ? () => inTurn(() => hand.choose(place)) : actions[key];
  action?.();
  return Boolean(action);
}

/**
 * @param {string} key
 * @param {KeyboardEvent} event French keyboards type a digit only with Shift, so its position counts.
 */
function placeOfKey(key, { code, shiftKey }) {
  const digit = /^\d$/.exec(key)?.[0] ?? (!shiftKey && /^Digit(\d)$/.exec(code)?.[1]);
  if (digit) return `column ${Number(digit) || 10}`;
  return key === "h" ? FOUNDATION : `cell ${[...CELL_KEYS].indexOf(key) + 1}`;
}

/** @param {Game} another */
function open(another) {
  help.stopPlaying();
  show(another);
}

/**
 * @param {Game} next
 * @param {Move[]} following The automatic moves that led to it.
 * @returns {number} Milliseconds until the last card has arrived.
 */
function show(next, following = []) {
  game = next;
  remember("freecell", game.id);
  const arrival = board.show(
    game,
    following.map((move) => move.cards[0]),
  );
  hand.reset(game);
  document.title = `${title(game)} · Pioche`;
  byId("deal-name").textContent = title(game);
  byId("move-count").textContent = t("app_move_count", { count: game.played });
  byId("won-words").textContent = t("app_won_in", { count: game.played });
  byId("won").style.animationDelay = `${arrival}ms`;
  reveal({ won: game.won });
  enable({ undo: game.played > 0, redo: game.played < game.line.length });
  listMoves();
  help.follow(game);
  return arrival;
}

/** @param {import("./cards.js").Summary} summary */
const title = ({ rules, number }) =>
  `${gameName(rules.game)} · ${number ? t("app_deal_named", { number }) : t("app_my_position")}`;

function listMoves() {
  const rows = game.line.map(([move], index) => {
    const attributes = {
      "data-key": index,
      "aria-label": `${index + 1}. ${spokenMove(move)}`,
      "aria-current": index + 1 === game.played && "step",
    };
    const more = move.cards.length > 1 ? `+${move.cards.length - 1} ` : "";
    const words = [make("small", {}, `${index + 1}`), cardChip(move.cards[0])];
    const go = () => jump(() => index + 1);
    const row = button(go, attributes, ...words, `${more}→ ${placeName(move.to)}`);
    return make("li", { class: index >= game.played && "undone" }, row);
  });
  refill(byId("moves"), rows);
  scrollTo(byId("moves"), rows[game.played - 1]);
}

/** @param {Move} move */
async function play(move) {
  try {
    /** @type {Game} */
    const next = await call("freecell/move", { id: game.id, move, automatic: automatic.checked });
    const [, ...following] = next.line[next.played - 1];
    announce([spokenMove(move), ...following.map(spokenMove)].join(". "));
    const arrival = show(next, following);
    if (next.won) {
      announce(t("app_won_in", { count: next.played }));
      celebrate(byId("freecell-felt"), arrival);
    } else if (!next.legal.length) notify(t("app_no_move_left"));
  } catch (error) {
    board.show(game);
    hand.reset(game);
    throw error;
  }
}

/** @param {number} played */
async function goTo(played) {
  help.stopPlaying();
  if (played < 0 || played > game.line.length || played === game.played) return;
  show(await call("freecell/go", { id: game.id, played }));
  announce(t("app_move_count", { count: played }));
}

/** @param {() => number} played Asked once the actions before it are done. */
const jump = (played) => inTurn(() => goTo(played()));

/** @param {number} turns */
const step = (turns) => jump(() => game.played + turns);

async function askForNewGame() {
  await showRuleFields(byId("new-rules"), game.rules);
  find("deal-number", HTMLInputElement).value = "";
  byId("picking").replaceChildren();
  openDialog("new-freecell");
}

onSubmit("new-freecell-form", async (fields) => {
  const rules = rulesFrom(fields);
  let { numbering } = fields;
  let deal = fields.deal.replace(/[\s,.#]/g, "") || null;
  if (!deal && fields.level) {
    const waiting = (/** @type {"thinking" | "compiling"} */ state) => {
      byId("picking").textContent = t(`app_status_${state}`);
    };
    const body = { rules, level: fields.level };
    deal = String((await search("freecell/pick", body, picking.start(), waiting)).deal);
    numbering = "microsoft";
  }
  const dealt = await call("freecell/new", { rules, deal, numbering });
  await inTurn(() => open(dealt));
});
byId("new-freecell").addEventListener("close", () => picking.cancel());

automatic.checked = recall("automatic", true);
automatic.addEventListener("change", () => remember("automatic", automatic.checked));
arrowKeys(byId("moves"));

/** @param {import("./cards.js").Summary} saved */
const describe = (saved) =>
  `${title(saved)} · ${saved.won ? t("app_won_in", { count: saved.played }) : t("app_move_count", { count: saved.played })}`;

wire({
  new: () => inTurn(askForNewGame),
  "won-new": () => inTurn(askForNewGame),
  undo: () => step(-1),
  redo: () => step(1),
  more: () => openDialog("freecell-more"),
  restart: () => jump(() => 0).then(closeDialog),
  "share-game": () => {
    closeDialog();
    share(game);
  },
  "saved-freecell": () => inTurn(() => chooseSavedGame("freecell", describe, open)),
});

export default () => ({ enter, leave, press });
