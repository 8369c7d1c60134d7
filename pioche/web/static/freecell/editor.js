// "My position": a board is filled by picking cards or by pasting text, then played or shared.

import { call, Refusal } from "../api.js";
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
  set,
  upTo,
  wire,
} from "../dom.js";
import { announce, inTurn, isDialogOpen, onSubmit, openDialog, showStatus } from "../shell.js";
import { t } from "../words.js";
import { Board } from "./board.js";
import {
  cardsAt,
  cardsHome,
  FOUNDATION,
  placeName,
  RANKS,
  rankOf,
  SUITS,
  shortCard,
  splitPlace,
  spokenCard,
  suitOf,
} from "./cards.js";
import { gameName, ruleOptions, rulesFrom, share, showRuleFields } from "./rules.js";

/** @typedef {import("./cards.js").Position} Position */

/** @type {Position} */
let draft;
/** @type {Position[]} */
const earlier = [];
let place = "column 1";
let typedRank = "";
/** @type {string[]} */
let notices = [];
const board = new Board(byId("draft"));
const pasted = find("paste-text", HTMLTextAreaElement);

export async function enter() {
  draft ??= recall("draft", emptyBoard((await ruleOptions()).games.freecell));
  document.title = `${t("app_my_position")} · Pioche`;
  show();
}

/**
 * A card may be typed: its rank, then its suit.
 * @param {KeyboardEvent} event
 */
export function press({ key, ctrlKey, metaKey }) {
  const letter = key.toUpperCase();
  if (ctrlKey || metaKey) {
    if (letter === "Z") undo();
    return letter === "Z";
  }
  const suit = t("app_suit_keys").split(" ").indexOf(letter);
  if (key === "Backspace") undo();
  else if (typedRank && suit >= 0) toggle(typedRank + SUITS[suit]);
  else if (letter === "0" && typedRank === "A") typedRank = "T";
  else if (t("app_rank_keys").split(" ").includes(letter))
    typedRank = RANKS[t("app_rank_keys").split(" ").indexOf(letter)];
  else if (letter === "1") typedRank = "A";
  else return false;
  return true;
}

/**
 * @param {import("./cards.js").Rules} rules
 * @returns {Position}
 */
const emptyBoard = (rules) => ({
  rules,
  columns: upTo(rules.columns).map(() => []),
  cells: upTo(rules.cells).map(() => null),
  foundations: [0, 0, 0, 0],
});

const deck = () =>
  [...SUITS].flatMap((s) => [...RANKS].slice(0, draft.rules.ranks).map((r) => r + s));
const inPlay = () => [...draft.columns.flat(), ...draft.cells.flatMap((card) => card ?? [])];

/**
 * @param {Position} next
 * @param {string[]} inferred What the reader of a pasted text had to guess.
 */
function change({ rules, columns, cells, foundations }, inferred = []) {
  earlier.push(draft);
  draft = { rules, columns, cells, foundations };
  notices = inferred;
  show();
}

function undo() {
  draft = earlier.pop() ?? draft;
  notices = [];
  show();
}

/**
 * Put a card in the chosen place or, if it is on the board, take it off.
 * @param {string} card
 */
function toggle(card) {
  typedRank = "";
  if (!deck().includes(card)) return;
  const next = structuredClone(draft);
  const [kind, index] = splitPlace(place);
  const isPlaced = inPlay().includes(card) || cardsHome(draft).includes(card);
  announce(
    t("app_labelled", {
      name: spokenCard(card),
      words: isPlaced ? t("app_removed") : placeName(place),
    }),
  );
  if (inPlay().includes(card)) {
    next.columns = next.columns.map((column) => column.filter((each) => each !== card));
    next.cells = next.cells.map((each) => (each === card ? null : each));
  } else if (isPlaced) next.foundations[suitOf(card)] = rankOf(card);
  else if (kind === "column") next.columns[index].push(card);
  else if (kind === FOUNDATION) next.foundations[suitOf(card)] = rankOf(card) + 1;
  else {
    next.cells[index] = card;
    if (next.cells.includes(null)) place = `cell ${next.cells.indexOf(null) + 1}`;
  }
  change(next);
}

function show() {
  remember("draft", draft);
  board.show(draft, null);
  if (!board.element(place)) place = "column 1";
  const [home, placed] = [cardsHome(draft), inPlay()];
  const twice = placed.filter((card) => home.includes(card));
  const left = deck().filter((card) => !home.includes(card) && !placed.includes(card));
  board.mark("chosen", [place]);
  board.mark("mistake", twice);
  for (const each of board.root.querySelectorAll("button")) {
    set(each, { "aria-pressed": each.dataset.place === place });
  }
  const picks = deck().map((card) => {
    const attributes = {
      class: `pick suit-${card[1]}${twice.includes(card) ? " mistake" : ""}`,
      "data-key": card,
      "aria-label": spokenCard(card),
      "aria-pressed": String(!left.includes(card)),
    };
    const [rank, sign] = [t("app_ranks").split(" ")[rankOf(card)], shortCard(card).slice(-2)];
    return button(() => toggle(card), attributes, make("span", {}, rank), make("span", {}, sign));
  });
  byId("palette").style.setProperty("--ranks", String(draft.rules.ranks));
  refill(byId("palette"), picks);
  byId("draft-name").textContent = `${gameName(draft.rules.game)} · ${t("app_my_position")}`;
  if (twice.length) {
    const words = t("app_also_home", { cards: twice.map(shortCard).join(" ") });
    showStatus("draft-status", "impossible", t("app_mistake"), words);
  } else if (left.length) {
    showStatus(
      "draft-status",
      "open",
      t("app_cards_left", { count: left.length }),
      guide(placed.length),
    );
  } else showStatus("draft-status", "solved", t("app_complete"), notices.join(" "));
  const isWhole = !twice.length && !left.length;
  enable({ "draft-play": isWhole, "draft-share": isWhole, "draft-undo": earlier.length });
}

/** @param {number} placed How many cards are in play. */
function guide(placed) {
  if (place === FOUNDATION) return t("app_pick_top_cards");
  return placed ? t("app_pick_for", { place: placeName(place) }) : t("app_pick_buried_first");
}

/** @param {number[]} faulty Numbers of lines, from 1. */
function numberLines(faulty = []) {
  const lines = pasted.value.split("\n", 500);
  const rows = lines.map((_, n) => make("li", { class: faulty.includes(n + 1) && "mistake" }));
  byId("paste-lines").replaceChildren(...rows);
  byId("paste-lines").scrollTop = pasted.scrollTop;
  set(pasted, { "aria-invalid": faulty.length > 0 });
}

async function askForText() {
  await showRuleFields(byId("paste-rules"), draft.rules);
  openDialog("paste");
  numberLines();
}

onSubmit("paste-form", async (fields) => {
  const body = { rules: rulesFrom(fields), text: pasted.value, layout: fields.layout || null };
  try {
    const position = await call("freecell/read", body);
    change(position, position.notices);
  } catch (error) {
    if (error instanceof Refusal) {
      numberLines(error.lines);
      const namesAControl = error.message.includes("“");
      if (namesAControl) byId("paste-rules").querySelector("details")?.setAttribute("open", "");
    }
    throw error;
  }
});
onSubmit("clear-form", async (fields) => {
  const { games } = await ruleOptions();
  place = "column 1";
  change(emptyBoard({ ...games[fields.game], ...rulesFrom(fields) }));
});
addEventListener("paste", ({ clipboardData }) => {
  if (byId("position-screen").hidden || isDialogOpen()) return;
  pasted.value = clipboardData?.getData("text") ?? "";
  inTurn(async () => {
    await askForText();
    find("paste-form", HTMLFormElement).requestSubmit();
  });
});
pasted.addEventListener("input", () => numberLines());
pasted.addEventListener("scroll", () => byId("paste-lines").scrollTo(0, pasted.scrollTop));

// A first tap chooses a place, and a tap on a card of the chosen place takes it off.
board.root.addEventListener("click", (event) => {
  const hit = board.hit(event);
  if (!hit) return;
  if (hit.card && hit.place === place && cardsAt(draft, place).includes(hit.card)) {
    return toggle(hit.card);
  }
  place = hit.place;
  show();
});
arrowKeys(byId("palette"));

wire({
  "draft-undo": undo,
  "draft-paste": () => inTurn(askForText),
  "draft-clear": () =>
    inTurn(async () => {
      await showRuleFields(byId("clear-rules"), draft.rules);
      openDialog("clear");
    }),
  "draft-share": () => inTurn(async () => share(await call("freecell/write", draft))),
  "draft-play": () =>
    inTurn(async () => {
      const { board: text, rules } = await call("freecell/write", draft);
      remember("freecell", (await call("freecell/new", { board: text, rules })).id);
      location.hash = "freecell";
    }),
});

export default () => ({ enter, press });
