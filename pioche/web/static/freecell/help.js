// The solver's help: the live status, a hint, the winning moves, the way back, and the solution.

import { call, Refusal, search } from "../api.js";
import { byId, enable, icon, make, pause, reveal } from "../dom.js";
import { announce, showStatus } from "../shell.js";
import { t } from "../words.js";
import {
  cardsAt,
  FOUNDATION,
  isSameMove,
  placeLabel,
  placeName,
  shortCard,
  spokenMove,
  writtenMove,
} from "./cards.js";
import { showCopies } from "./rules.js";

const RETRY_MS = 1500;

/**
 * @typedef {import("./cards.js").Game} Game
 * @typedef {import("./cards.js").Move} Move
 * @typedef {import("./play.js").State} State
 * @typedef {import("./play.js").Store} Store
 * @typedef {import("./cards.js").Solution & {start: number}} Solution It follows `start` moves.
 *
 * @typedef {object} Findings About the position on the table.
 * @property {AbortController} searches
 * @property {import("./cards.js").Verdict | null} verdict
 * @property {import("../api.js").Waiting | null} waiting
 * @property {string} failure Why a search got no answer.
 * @property {import("./cards.js").Hint | null} loss
 * @property {Move | null} hint
 * @property {import("./cards.js").Judged[] | null} judged
 */

/** @returns {Findings} */
export function noFindings() {
  const searches = new AbortController();
  return {
    searches,
    verdict: null,
    waiting: null,
    failure: "",
    loss: null,
    hint: null,
    judged: null,
  };
}

/**
 * Make a change after which all that was found is void, and ask again.
 * @param {Store} store
 * @param {Partial<State>} changes
 */
export function changeAndJudge(store, changes) {
  store.state.searches.abort();
  store.update({ ...noFindings(), ...changes });
  const { game, hasHelp, marksWinners, solution } = store.state;
  if (!game || !hasHelp || game.won) return;
  if (solution) return store.update({ verdict: "solved" });
  findOut(store, async (ask) => {
    const { verdict } = await ask("freecell/status");
    store.update({ verdict });
    if (verdict === "impossible") store.update({ loss: await ask("freecell/hint") });
    else if (marksWinners) store.update({ judged: (await ask("freecell/analyse")).moves });
  });
}

/** @param {Store} store */
export const askForHint = (store) =>
  findOut(store, async (ask) => store.update({ hint: (await ask("freecell/hint")).move }));

/** @param {Store} store */
export const askForSolution = (store) =>
  findOut(store, async (ask) => {
    const { automatic, game } = store.state;
    const found = await ask("freecell/solve", { automatic });
    store.update({ verdict: store.state.verdict ?? found.verdict });
    if (found.line.length && game)
      changeAndJudge(store, { solution: { ...found, start: game.played } });
  });

/**
 * Run searches about the position on the table, again and again while the engine is away.
 * @typedef {import("./cards.js").Replies} Replies
 * @param {Store} store
 * @param {(ask: <R extends keyof Replies>(route: R, more?: object) => Promise<Replies[R]>) => Promise<void>} work
 * @returns {Promise<void>}
 */
async function findOut(store, work) {
  const [{ signal }, id] = [store.state.searches, store.state.game?.id];
  const onWaiting = (/** @type {Findings["waiting"]} */ waiting) =>
    store.update({ waiting, failure: "" });
  try {
    await work((route, more) => search(route, { id, ...more }, signal, onWaiting));
    if (!signal.aborted) onWaiting(null);
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof Refusal)) throw error;
    store.update({ waiting: null, failure: error.message });
    if (error.code === "game_moved_on") {
      const game = await call("freecell/show", { id });
      if (!signal.aborted) changeAndJudge(store, { game, held: null, solution: null });
    } else if (error.code === "app_unreachable") {
      await pause(RETRY_MS);
      if (!signal.aborted) return findOut(store, work);
    }
  }
}

/**
 * Whether a game has kept to a solution.
 * @param {Game} game
 * @param {Solution} solution
 */
export function follows({ line, played }, solution) {
  const since = line.slice(solution.start, played);
  return (
    played >= solution.start && since.every(([move], n) => isSameMove(move, solution.line[n]?.[0]))
  );
}

/** @param {State} state */
export const turnsToCome = ({ game, solution }) =>
  game && solution ? solution.line.slice(game.played - solution.start) : [];

/** @param {Move[]} turn A move, and the automatic ones after it. */
function writtenTurn([move, ...following]) {
  const cards = following.map((each) => shortCard(each.cards[0])).join(" ");
  return cards ? t("app_then_home", { move: writtenMove(move), cards }) : writtenMove(move);
}

/** @param {Solution} solution */
export function exportSolution({ line, start, notation, text }) {
  const lines = line.map((turn, index) => `${start + index + 1}. ${writtenTurn(turn)}`);
  showCopies("app_solution", {
    "solution-words": ["app_in_words", lines.join("\n")],
    "solution-notation": ["app_in_notation", notation],
    "solution-start": ["app_from_position", text],
  });
}

/**
 * @param {State} state
 * @param {Game} game
 * @param {import("./board.js").Board} board
 */
export function drawHelp(state, game, board) {
  const { hasHelp, verdict, loss, solution } = state;
  const name = statusOf(state, game);
  showStatus(
    "status",
    name,
    t(`app_status_${name}`),
    detailOf(state, game) || t(`app_detail_${name}`),
  );
  const mayWin = hasHelp && !game.won && (verdict ?? "solved") === "solved";
  const next = turnsToCome(state)[0]?.[0];
  enable({
    hint: mayWin && !solution,
    winners: hasHelp && !solution,
    rescue: typeof loss?.winnable_after === "number",
    solve: mayWin || solution,
    "next-move": next,
    autoplay: next,
  });
  reveal({ stepping: solution });
  byId("winners").ariaPressed = String(state.marksWinners && hasHelp);
  byId("solve").ariaPressed = String(solution !== null);
  const [sign, word] = state.playing ? ["pause", "app_pause"] : ["play", "app_play"];
  if (byId("autoplay").textContent !== t(word))
    byId("autoplay").replaceChildren(icon(sign), t(word));
  const hint = next ?? state.hint;
  board.mark("hinted", hint?.cards ?? []);
  board.mark("hinted-target", hint ? [landing(game, hint)] : []);
}

/**
 * The card on which a move lands, or else its place.
 * @param {Game} game
 * @param {Move} move
 */
export const landing = (game, { to }) => (to !== FOUNDATION && cardsAt(game, to).at(-1)) || to;

/** @param {State} state */
export const winnersOf = ({ judged }) => judged?.filter((move) => move.verdict === "solved") ?? [];

/** @type {(state: State, game: Game) => string} */
function statusOf({ hasHelp, verdict, waiting, failure }, game) {
  if (game.won) return "won";
  if (!hasHelp) return "off";
  return verdict ?? (failure ? "unknown" : (waiting ?? "thinking"));
}

/** @type {(state: State, game: Game) => string} */
function detailOf(state, game) {
  const { verdict, waiting, failure, loss, hint, judged, solution } = state;
  const [turn] = turnsToCome(state);
  if (turn && solution) {
    const [number, all] = [game.played + 1, solution.start + solution.line.length];
    return t("app_step", { number, all, move: writtenTurn(turn) });
  }
  if (failure) return failure;
  if (hint) return t("app_try_move", { move: writtenMove(hint) });
  if (verdict && waiting) return t(`app_status_${waiting}`);
  if (judged) {
    const count = judged.filter((move) => move.verdict === "undecided").length;
    const values = { winning: winnersOf(state).length, all: judged.length, count };
    return t(count ? "app_winners_so_far" : "app_winners_found", values);
  }
  if (!loss) return game.legal.length || game.won ? "" : t("app_no_move_left");
  const { losing_move: number, lost_after } = loss;
  if (number) return t("app_lost_by", { number, move: writtenMove(game.line[number - 1][0]) });
  return lost_after ? t("app_lost_by_at_most", { number: lost_after }) : t("app_lost_from_start");
}

/**
 * A badge gives the places where a card wins. It lies on the last card of the column, which nothing
 * covers, so that of a series also names the series' first card.
 * @param {Move[]} moves
 * @param {Game} game
 * @param {import("./board.js").Board} board
 */
export function drawWinners(moves, game, board) {
  for (const badges of board.root.querySelectorAll(".badges")) badges.remove();
  const heads = moves.map((move) => move.cards[0]);
  board.mark("winning", heads);
  if (moves.length) announce(moves.map(spokenMove).join(". "));
  for (const from of new Set(moves.map((move) => move.from))) {
    const cards = cardsAt(game, from).toReversed();
    const badges = cards
      .filter((card) => heads.includes(card))
      .map((card) => {
        const signs = moves
          .filter((move) => move.cards[0] === card)
          .map(({ to }) =>
            make("span", { title: placeName(to) }, to === FOUNDATION ? icon(to) : placeLabel(to)),
          );
        const name = card === cards[0] ? [] : [make("i", {}, shortCard(card))];
        return make("b", { "data-key": card }, ...name, ...signs);
      });
    board.element(cards[0])?.append(make("span", { class: "badges" }, ...badges));
  }
}
