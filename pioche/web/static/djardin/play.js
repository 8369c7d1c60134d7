// The Djardin screen: people take their turns card by card, and bots are asked for theirs.

import { call, Latest, search } from "../api.js";
import {
  arrowKeys,
  button,
  byId,
  enable,
  make,
  pause,
  prefersCalm,
  refill,
  remember,
  reveal,
  upTo,
  wire,
} from "../dom.js";
import { announce, celebrate, inTurn, lastGame, openDialog, report, showStatus } from "../shell.js";
import { t } from "../words.js";
import { Advice } from "./advice.js";
import { inOrder, nameOf, tile, turnWords } from "./moves.js";
import { ARRIVAL_MS, Piles } from "./piles.js";
import { reviewed } from "./review.js";
import { drawSeats } from "./seats.js";
import { askForMatch, onMatchChosen } from "./setup.js";

const BOT_PAUSE_MS = 700; // So that each bot's turn can be seen.
const RETRY_MS = 3000;
const SHORTCUTS = new Map(Object.entries({ e: "end-turn", u: "take-back", "?": "advise" }));

/**
 * @typedef {import("./moves.js").Game} Game
 * @typedef {import("./moves.js").Placement} Placement
 */

/** @type {Game} */
let game;
/** @type {number[]} Places in the hand: one card to lay, or several to exchange. */
let chosen = [];
let isExchanging = false;
const botsTurn = new Latest();
const piles = new Piles(byId("piles"));
const advice = new Advice(byId("advice"), "turn-status", () => draw());

export async function enter() {
  document.title = "Djardin · Pioche";
  show((await lastGame("djardin")) ?? (await call("djardin/new", {})));
}

export function leave() {
  botsTurn.cancel();
  advice.close();
}

/** @param {KeyboardEvent} event */
export function press({ key, ctrlKey, metaKey }) {
  const control = !ctrlKey && !metaKey && SHORTCUTS.get(key.toLowerCase());
  if (control && byId(control).checkVisibility()) byId(control).click();
  if (key === "Escape") neverMind();
  return Boolean(control) || key === "Escape";
}

/**
 * @param {Game} next
 * @param {Placement[]} fresh The cards that have just been put on the table.
 */
function show(next, fresh = []) {
  leave();
  game = next;
  chosen = [];
  isExchanging = false;
  remember("djardin", game.id);
  draw(fresh);
  const arrival = ARRIVAL_MS * fresh.length;
  byId("result").style.animationDelay = `${arrival}ms`;
  if (!game.over && game.seats[game.seat].level) letBotMove(botsTurn.start(), arrival);
}

/** @param {Game} next The same game, a step later. */
function advance(next) {
  const turns = next.turns.slice(game.turns.length);
  for (const turn of turns) announce(turnWords(next.seats, turn));
  const placements = [...turns.flatMap((turn) => turn.placements), ...next.laid];
  show(next, placements.slice(game.laid.length));
  if (game.winner !== null && !game.seats[game.winner].level) {
    celebrate(byId("djardin-felt"), ARRIVAL_MS);
  }
}

/**
 * @param {AbortSignal} signal
 * @param {number} arrival Milliseconds until the last turn's cards are all on the table.
 */
async function letBotMove(signal, arrival) {
  const waiting = (/** @type {"thinking" | "compiling"} */ state) =>
    state === "compiling" &&
    showStatus("turn-status", state, t(`app_status_${state}`), t(`app_detail_${state}`));
  while (!signal.aborted) {
    try {
      const asked = search("djardin/bot", { id: game.id }, signal, waiting);
      const [next] = await Promise.all([asked, pause(prefersCalm() ? 0 : arrival + BOT_PAUSE_MS)]);
      await inTurn(() => signal.aborted || advance(next));
    } catch (error) {
      report(error);
      await pause(RETRY_MS); // The server may be starting again.
    }
  }
}

/**
 * @param {string} action
 * @param {object} details
 */
const send = async (action, details = {}) =>
  advance(await call("djardin/act", { id: game.id, action, ...details }));

/**
 * An action is dropped if the game has gone on since it was asked for, as after a double click.
 * @param {() => unknown} action
 */
function now(action) {
  const { id } = game;
  return inTurn(() => game.id === id && action());
}

const isMyTurn = () => !game.over && game.hand !== null && !game.seats[game.seat].level;

/** @param {Placement[]} fresh */
function draw(fresh = []) {
  const position = advice.chosen?.position;
  const latest = game.laid.length ? game.laid : (game.turns.at(-1)?.placements ?? []);
  const recent = spots().length ? [] : latest; // Their frames would pass for places to choose.
  const marks = advice.chosen ? { ghosts: advice.ghosts } : { spots: spots(), recent, fresh };
  const focused = document.activeElement;
  piles.show(position?.piles ?? game.piles, marks);
  drawHand(position?.hand ?? game.hand);
  drawSeats(game);
  drawButtons();
  const [state, headline, detail] = status();
  showStatus("turn-status", state, headline, detail);
  byId("result").textContent = headline;
  reveal({ result: game.over && !advice.chosen });
  reveal({ curtain: !game.over && !game.hand && !game.seats[game.seat].level });
  byId("curtain-button").textContent = t("app_labelled", {
    name: nameOf(game.seats, game.seat),
    words: t("dj_show_my_cards"),
  });
  if (focused && focused !== document.body && !isUsable(document.activeElement)) refocus();
}

/** @param {Element | null} element */
const isUsable = (element) => element !== document.body && element?.checkVisibility();

/** The focused control has gone: go to the likeliest next one. */
function refocus() {
  const candidates = ["#curtain-button", "#piles button", "#hand button", "#turn-buttons button"];
  const shown = candidates.flatMap((each) => [...document.querySelectorAll(each)]).find(isUsable);
  if (shown instanceof HTMLElement) shown.focus();
}

/** @returns {import("./piles.js").Spot[]} */
function spots() {
  if (!isMyTurn() || isExchanging) return [];
  if (game.drawn !== null) {
    return game.piles.map(({ at }) => ({ at, choose: () => now(() => send("cover", { at })) }));
  }
  return waysOf(chosen[0]).map((way) => ({ at: way.at, way, choose: () => now(() => lay(way)) }));
}

/** @param {number} index In the hand. */
const waysOf = (index) => game.ways.filter(({ card }) => card === game.hand?.[index]);

/** @param {Placement} placement */
const lay = ({ card, at }) => send("lay", { card, at });

/** @param {number[] | null} hand */
function drawHand(hand) {
  const advised = advice.indicesIn(hand ?? []);
  const cards = hand?.map((card, index) => {
    const ways = waysOf(index).length;
    const isIdle = isMyTurn() && !isExchanging && !advice.chosen && !ways;
    const attributes = {
      class: `${advised.includes(index) ? "advised" : ""} ${isIdle ? "idle" : ""}`,
      "data-key": index,
      "aria-label": isMyTurn()
        ? t("app_labelled", { name: String(card), words: t("dj_places", { count: ways }) })
        : card,
      "aria-pressed": String(chosen.includes(index)),
    };
    return button(() => now(() => chooseCard(index)), attributes, tile(card));
  });
  const backs = upTo(game.seats[game.seat].cards).map(() => make("div", { class: "back" }));
  byId("hand").style.setProperty("--count", String(Math.max(8, (cards ?? backs).length)));
  refill(byId("hand"), cards ?? backs);
}

/** @param {number} index */
function chooseCard(index) {
  if (!isMyTurn() || game.drawn !== null) return;
  advice.close();
  const others = chosen.filter((each) => each !== index);
  chosen = chosen.includes(index) ? others : [...(isExchanging ? others : []), index];
  draw();
  leadToPlaces();
}

/** For the keyboard alone: a pointer goes there by itself. */
function leadToPlaces() {
  if (document.activeElement?.matches(":focus-visible")) {
    piles.root.querySelector("button")?.focus();
  }
}

function drawButtons() {
  const isPlain = !game.over && !isExchanging && !advice.chosen;
  reveal({
    "end-turn": isPlain,
    "take-back": isPlain,
    exchange: isPlain,
    replace: isPlain,
    discard: isExchanging,
    "follow-advice": advice.chosen && !game.over,
    "next-game": game.over && !game.finished,
    "next-match": game.finished,
    review: game.over && !advice.chosen,
    "never-mind": isExchanging || advice.chosen,
  });
  const mayDraw = isMyTurn() && game.can_draw && !game.laid.length && game.drawn === null;
  enable({
    "end-turn": game.laid.length,
    "take-back": game.laid.length,
    exchange: mayDraw,
    replace: mayDraw,
    discard: chosen.length,
    advise: isMyTurn(),
    review: game.turns.some(({ seat, kind }) => !game.seats[seat].level && kind !== "pass"),
  });
}

/** @returns {[string, string, string]} A state, a headline and a detail. */
function status() {
  if (advice.chosen) return [advice.chosen.cost ? "impossible" : "solved", ...advice.chosen.status];
  const { seats, winner } = game;
  const last = game.turns.at(-1);
  const news = last ? turnWords(seats, last) : "";
  if (game.over) {
    if (winner === null) return ["undecided", t("dj_drawn_game"), news];
    const who = nameOf(seats, winner);
    const words =
      game.target && game.finished
        ? t(who === t("dj_you") ? "dj_wins_match_you" : "dj_wins_match", { who })
        : t(who === t("dj_you") ? "dj_wins_you" : "dj_wins", { who });
    return ["won", words, t("dj_scores", { count: game.points })];
  }
  const toPlay = t("dj_turn_of", { who: nameOf(seats, game.seat) });
  if (seats[game.seat].level) return ["waiting", toPlay, news];
  if (!isMyTurn()) return ["open", toPlay, t("dj_others_look_away")];
  if (game.drawn !== null)
    return ["open", t("dj_you_drew", { card: game.drawn }), t("dj_choose_a_pile")];
  if (isExchanging)
    return ["open", t("dj_choose_discards"), t("dj_will_draw", { count: chosen.length })];
  if (chosen.length) {
    const ways = waysOf(chosen[0]);
    const sums = [...new Set(ways.map(({ sum }) => sum))].join(", ");
    return [
      "open",
      t("dj_places_for", {
        card: game.hand?.[chosen[0]] ?? 0,
        places: t("dj_places", { count: ways.length }),
      }),
      sums,
    ];
  }
  if (game.laid.length)
    return ["open", t("dj_cards_laid", { count: game.laid.length }), t("dj_go_on_or_stop")];
  return ["open", t("dj_your_turn"), news || t("dj_choose_a_card")];
}

function neverMind() {
  advice.close();
  chosen = [];
  isExchanging = false;
  draw();
}

async function followAdvice() {
  const { play, exchange, replace } = advice.chosen?.move ?? {};
  if (typeof replace === "object") return send("cover", { at: replace.at });
  while (game.laid.length) await send("undo"); // Advice is a whole turn.
  if (!play) return exchange ? send("exchange", { cards: exchange }) : send("replace");
  for (const placement of play) {
    await lay(placement);
    if (!prefersCalm()) await pause(ARRIVAL_MS);
  }
  if (game.laid.length) await send("finish");
}

function askForAdvice() {
  neverMind();
  advice.ask("djardin/advise", { id: game.id }).catch(report);
}

arrowKeys(byId("hand"));
onMatchChosen(show);
wire({
  "end-turn": () => now(() => send("finish")),
  "take-back": () => inTurn(() => game.laid.length && send("undo")),
  exchange: () => {
    isExchanging = true;
    draw();
  },
  discard: () => now(() => send("exchange", { cards: chosen.map((index) => game.hand?.[index]) })),
  replace: () => now(() => send("replace").then(leadToPlaces)),
  "never-mind": neverMind,
  advise: () => now(askForAdvice),
  "follow-advice": () => now(followAdvice),
  review: () =>
    advice
      .ask("djardin/review", { id: game.id }, ({ turns }) => reviewed(game.seats, turns))
      .catch(report),
  "next-game": () =>
    now(async () => show(await call("djardin/next", { id: game.id }))),
  "next-match": () => inTurn(() => askForMatch(inOrder(game.seats))),
  "curtain-button": () =>
    now(async () => show(await call("djardin/show", { id: game.id, reveal: true }))),
  "new-match": () => inTurn(() => askForMatch(inOrder(game.seats))),
  "djardin-rules": () => openDialog("rules"),
});

export default () => ({ enter, leave, press });
