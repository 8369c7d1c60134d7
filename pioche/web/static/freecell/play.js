// The FreeCell screen: a game, its moves, and the dialogs that start another.

import { call, Latest, newKey, Refusal, search } from "../api.js";
import {
  arrowKeys,
  button,
  byId,
  enable,
  find,
  make,
  pause,
  recall,
  refill,
  remember,
  reveal,
  wire,
} from "../dom.js";
import {
  announce,
  Store as BaseStore,
  celebrate,
  changeGame,
  chooseSavedGame,
  closeDialog,
  inTurn,
  lastGame,
  onSubmit,
  openDialog,
} from "../shell.js";
import { t } from "../words.js";
import { Board } from "./board.js";
import { CELL_LETTERS, FOUNDATION, placeName, shortCard, spokenMove } from "./cards.js";
import { Hand, movesOf } from "./hand.js";
import * as help from "./help.js";
import { rulesFrom, share, showRuleFields, title } from "./rules.js";

const SLOWEST_MS = 4800; // Between two moves of the solution. Each notch of the speed halves it.

/**
 * @typedef {import("./cards.js").Game} Game
 * @typedef {import("./cards.js").Move} Move
 * @typedef {object} Table
 * @property {import("./cards.js").Options | null} options
 * @property {Game | null} game
 * @property {string} refusal Why there is no game.
 * @property {import("./hand.js").Held | null} held
 * @property {boolean} automatic Whether safe cards go home by themselves.
 * @property {boolean} hasHelp
 * @property {boolean} marksWinners
 * @property {help.Solution | null} solution
 * @property {symbol | null} playing The run of the solution that is under way.
 * @typedef {Table & help.Findings} State
 * @typedef {BaseStore<State>} Store
 */

/** @returns {import("../shell.js").Screen} */
export default function freecellScreen() {
  const board = new Board(byId("board"));
  /** @type {State} */
  const first = {
    options: null,
    game: null,
    refusal: "",
    held: null,
    automatic: recall("automatic", true),
    hasHelp: recall("help", true),
    marksWinners: false,
    solution: null,
    playing: null,
    ...help.noFindings(),
  };
  const store = new BaseStore(first, (state, before) => draw(store, board, state, before));
  const hand = new Hand(store, board, (move) => play(store, move));
  wireButtons(store);
  wireNewGame(store);
  return {
    enter: (link) => enter(store, link),
    leave: () =>
      help.changeAndJudge(store, { game: null, held: null, playing: null, solution: null }),
    press: (event) => press(store, hand, event),
  };
}

/**
 * @param {Store} store
 * @param {URLSearchParams} link
 */
async function enter(store, link) {
  try {
    store.update({ options: store.state.options ?? (await call("freecell/options")) });
    // The key outlives a reload, so a link starts its game once.
    if (link.size) history.replaceState(history.state ?? newKey(), "");
    const request = link.size ? { link: String(link), key: history.state } : {};
    const kept = link.size ? null : await lastGame("freecell");
    show(store, kept ?? (await call("freecell/new", request)));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    store.update({ refusal: error.message });
  }
}

/**
 * @param {Store} store
 * @param {Game} game
 * @param {Partial<State>} more
 */
function show(store, game, more = {}) {
  remember("freecell", game.id);
  // After a link, a reload goes on with the game.
  if (location.hash.startsWith("#freecell?") && !store.state.game)
    history.replaceState(null, "", "#freecell");
  const { solution } = store.state;
  const applies = solution && help.follows(game, solution);
  help.changeAndJudge(store, {
    game,
    refusal: "",
    held: null,
    solution: applies ? solution : null,
    ...more,
  });
}

/**
 * @param {Store} store
 * @param {Move} move
 */
async function play(store, { cards, from, to }) {
  const [{ game, automatic }, move] = [store.state, { cards, from, to }];
  if (!game) return;
  const next = await changeGame("freecell/move", { id: game.id, move, automatic });
  const isMade = !("behind" in next);
  show(store, next, isMade ? {} : { solution: null });
  if (isMade) announce(next.line[game.played].map(spokenMove).join(". "));
}

/**
 * @param {Store} store
 * @param {(played: number) => number} target Asked once the actions before it are done.
 * @param {Move | null} hint To show there.
 */
function goTo(store, target, hint = null) {
  store.update({ playing: null });
  return inTurn(async () => {
    const { game } = store.state;
    const played = target(game?.played ?? 0);
    if (!game || played < 0 || played === game.played) return;
    for (const [move] of help
      .turnsToCome(store.state)
      .slice(0, Math.max(0, played - game.played))) {
      if (store.state.solution) await play(store, move);
    }
    if (game !== store.state.game || played > game.line.length) return;
    const next = await changeGame("freecell/go", { id: game.id, played });
    show(store, next, next.played === played ? { hint } : { solution: null });
    announce(t("app_move_count", { count: next.played }));
  });
}

/** @param {Store} store */
async function playSolution(store) {
  const playing = Symbol();
  const goesOn = () => store.state.playing === playing;
  store.update({ playing });
  while (goesOn()) {
    const [{ game }, [turn]] = [store.state, help.turnsToCome(store.state)];
    await inTurn(() => turn && goesOn() && play(store, turn[0]));
    const isOver = store.state.game === game || !help.turnsToCome(store.state).length;
    if (isOver && goesOn()) store.update({ playing: null });
    await pause(SLOWEST_MS / 2 ** find("speed", HTMLInputElement).valueAsNumber);
  }
}

/**
 * @param {Store} store
 * @param {Hand} hand
 * @param {KeyboardEvent} event
 */
function press(store, hand, event) {
  const key = event.key.toLowerCase();
  const step = (/** @type {number} */ turns) => () => goTo(store, (played) => played + turns);
  const resize = (/** @type {number} */ change) => () => inTurn(() => hand.resize(change));
  /** @type {Record<string, () => unknown>} */
  const actions =
    event.ctrlKey || event.metaKey
      ? { z: step(event.shiftKey ? 1 : -1), y: step(1) }
      : {
          u: step(-1),
          r: step(1),
          "+": resize(1),
          pageup: resize(1),
          "-": resize(-1),
          pagedown: resize(-1),
          escape: () => inTurn(() => hand.hold(null)),
          "?": () => byId("hint").click(),
        };
  const place = placeOfKey(key, event);
  const isPlace = byId("board").querySelector(`[data-place="${place}"]`) !== null;
  if (!isPlace) actions[key]?.();
  else if (!event.repeat) inTurn(() => hand.choose(place));
  return isPlace || key in actions;
}

/**
 * @param {string} key
 * @param {KeyboardEvent} event French keyboards type a digit only with Shift, so its position counts.
 */
function placeOfKey(key, { code, shiftKey, ctrlKey, metaKey }) {
  if (ctrlKey || metaKey) return "";
  const digit = /^\d$/.exec(key)?.[0] ?? (!shiftKey && /^Digit(\d)$/.exec(code)?.[1]);
  if (digit) return `column ${Number(digit) || 10}`;
  return key === "h" ? FOUNDATION : `cell ${[...CELL_LETTERS].indexOf(key) + 1}`;
}

/** @type {(store: Store, board: Board, state: State, before: State) => void} */
function draw(store, board, state, before) {
  const { game, options, held, refusal } = state;
  byId("freecell-screen").classList.toggle("no-game", !game);
  byId("refusal").textContent = refusal;
  reveal({ refused: refusal, won: game?.won });
  enable({ undo: game?.played, more: game, new: options });
  if (!game || !options) return;
  enable({ redo: game.played < game.line.length || help.turnsToCome(state).length });
  if (game !== before.game) drawGame(board, game, before.game);
  byId("deal-name").textContent = title(game, options);
  document.title = `${title(game, options)} · Pioche`;
  board.press(held?.from);
  board.mark("held", held?.cards ?? []);
  board.mark("target", held ? movesOf(game, held).map((move) => help.landing(game, move)) : []);
  const said = byId("status").textContent;
  help.drawHelp(state, game, board);
  const [headline, detail] = [...byId("status").children].map((part) => part.textContent);
  const isNews = state.verdict !== null && !state.waiting && said !== byId("status").textContent;
  if (isNews) announce(`${headline}. ${detail}`);
  if (state.judged !== before.judged || !before.game)
    help.drawWinners(help.winnersOf(state), game, board);
  if (game !== before.game || state.solution !== before.solution || state.loss !== before.loss) {
    drawMoves(store, game);
  }
}

/** @type {(board: Board, game: Game, before: Game | null) => void} */
function drawGame(board, game, before) {
  const hasMoved = before !== null && game.played === before.played + 1;
  const following = hasMoved ? game.line[before.played].slice(1) : [];
  const arrival = board.show(game, before && following.map((move) => move.cards[0]));
  byId("move-count").textContent = t("app_move_count", { count: game.played });
  byId("won-words").textContent = t("app_won_in", { count: game.played });
  byId("won").style.animationDelay = `${arrival}ms`;
  if (game.won && hasMoved) {
    announce(t("app_won_in", { count: game.played }));
    celebrate(byId("freecell-felt"), arrival);
  }
}

/**
 * The moves played, and then those of the solution or else those that were undone.
 * @param {Store} store
 * @param {Game} game
 */
function drawMoves(store, { line, played }) {
  const { solution, loss } = store.state;
  const turns = solution ? [...line.slice(0, played), ...help.turnsToCome(store.state)] : line;
  const rows = turns.map(([move], index) => {
    const [number, [card, ...others]] = [index + 1, move.cards];
    const attributes = {
      "data-key": index,
      "aria-label": `${number}. ${spokenMove(move)}`,
      "aria-current": number === played && "step",
    };
    const row = button(
      () => goTo(store, () => number),
      attributes,
      make("small", {}, String(number)),
      make(
        "b",
        { class: `chip suit-${card[1]}` },
        shortCard(card),
        others.length ? ` +${others.length}` : "",
      ),
      `${placeName(move.from)} → ${placeName(move.to)}`,
    );
    const ahead = solution ? "to-come" : "undone";
    return make(
      "li",
      { class: number === loss?.losing_move ? "losing" : number > played && ahead },
      row,
    );
  });
  const list = byId("moves");
  refill(list, rows);
  // The next move of a solution comes first, and otherwise the last move is in the middle.
  const above = solution ? 0 : list.clientHeight / 2;
  list.scrollTop = ((rows[played] ?? rows.at(-1))?.offsetTop ?? 0) - above;
}

/** @param {Store} store */
function wireButtons(store) {
  /** @type {(id: string, key: string, change: (isOn: boolean) => Partial<State>) => void} */
  const wireSwitch = (id, key, change) => {
    const input = find(id, HTMLInputElement);
    input.checked = recall(key, true);
    input.addEventListener("change", () => {
      remember(key, input.checked);
      help.changeAndJudge(store, { solution: null, playing: null, ...change(input.checked) });
    });
  };
  wireSwitch("help-switch", "help", (hasHelp) => ({ hasHelp }));
  wireSwitch("automatic", "automatic", (automatic) => ({ automatic }));
  const speed = find("speed", HTMLInputElement);
  speed.value = recall("speed", "2");
  speed.addEventListener("change", () => remember("speed", speed.value));
  arrowKeys(byId("moves"));
  wire({
    hint: () => help.askForHint(store),
    winners: () => help.changeAndJudge(store, { marksWinners: !store.state.marksWinners }),
    rescue: () => {
      const { loss } = store.state;
      return goTo(store, (played) => loss?.winnable_after ?? played, loss?.better_move);
    },
    solve: () =>
      store.state.solution
        ? help.changeAndJudge(store, { solution: null, playing: null })
        : help.askForSolution(store),
    "next-move": () => goTo(store, (played) => played + 1),
    autoplay: () =>
      void (store.state.playing ? store.update({ playing: null }) : playSolution(store)),
    export: () => store.state.solution && help.exportSolution(store.state.solution),
    undo: () => goTo(store, (played) => played - 1),
    redo: () => goTo(store, (played) => played + 1),
    more: () => openDialog("freecell-more"),
    restart: () => goTo(store, () => 0).then(closeDialog),
    "share-game": () => store.state.game && share(store.state.game),
    "back-to-game": () => inTurn(() => enter(store, new URLSearchParams())),
  });
}

/** @param {Store} store */
function wireNewGame(store) {
  const [picking, form] = [new Latest(), find("new-freecell-form", HTMLFormElement)];
  const open = (/** @type {Game} */ game) => show(store, game, { solution: null, playing: null });
  const ask = () => {
    const { game, options } = store.state;
    if (!options) return;
    store.update({ playing: null });
    showRuleFields("deal-rules", game?.rules ?? options.games.freecell, options);
    form.deal.value = "";
    form.numbering.value = game?.numbering ?? "microsoft";
    form.key.value = newKey();
    openDialog("new-freecell");
  };
  /** @param {import("./cards.js").Summary} saved */
  const describe = (saved) => {
    const result = t(saved.won ? "app_won_in" : "app_move_count", { count: saved.played });
    return `${store.state.options && title(saved, store.state.options)} · ${result}`;
  };
  onSubmit(form.id, async ({ deal, numbering, level, key, ...fields }) => {
    const request = { rules: rulesFrom(fields), deal: deal.trim() || null, numbering, key };
    if (!request.deal && level) {
      const say = (/** @type {string} */ state) =>
        byId("picking").replaceChildren(t(`app_status_${state}`));
      const picked = search("freecell/pick", { rules: request.rules, level }, picking.start(), say);
      request.deal = String((await picked.finally(() => byId("picking").replaceChildren())).deal);
      request.numbering = "microsoft";
    }
    const dealt = await call("freecell/new", request);
    await inTurn(() => open(dealt));
  });
  byId("new-freecell").addEventListener("close", () => picking.cancel());
  wire({
    new: () => inTurn(ask),
    "won-new": () => inTurn(ask),
    "saved-freecell": () => inTurn(() => chooseSavedGame("freecell", describe, open)),
  });
}
