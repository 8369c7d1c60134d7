// The Djardin screen: people take their turns card by card, and bots are asked for theirs.

import { call, Latest, newKey, Refusal, search } from "../api.js";
import {
  button,
  byId,
  enable,
  make,
  pause,
  prefersCalm,
  remember,
  reveal,
  set,
  upTo,
  wire,
} from "../dom.js";
import {
  announce,
  celebrate,
  changeGame,
  choice,
  chooseSavedGame,
  inTurn,
  lastGame,
  notify,
  onSubmit,
  openDialog,
  report,
  Store,
  showStatus,
} from "../shell.js";
import { t } from "../words.js";
import {
  adviceEntries,
  botName,
  cardsOf,
  indicesIn,
  inOrder,
  isShared,
  labelled,
  nameOf,
  resultWords,
  reviewEntries,
  turnWords,
  without,
} from "./moves.js";
import { chosenRules, ruleFields, showRules } from "./rules.js";
import { ARRIVAL_MS, drawToggle, TableView, tile, waitingStatus } from "./table.js";

const BOT_PAUSE_MS = 700; // So that each bot's turn can be seen.
const RETRY_MS = 3000;
const PERSON = "person";
const SHORTCUTS = new Map(Object.entries({ e: "end-turn", u: "take-back", "?": "advise" }));

/**
 * @typedef {import("./moves.js").Game} Game
 * @typedef {import("./moves.js").Placement} Placement
 *
 * @typedef {object} Playing
 * @property {Game} game
 * @property {number[]} chosen Places in the hand: one card to lay, or several to exchange.
 * @property {boolean} isExchanging
 * @property {number[]} drew The cards that the last exchange brought to this hand.
 * @typedef {Playing & import("./table.js").Studying} State
 */

/** @returns {import("../shell.js").Screen} */
export default function () {
  /** @type {Screen | undefined} Made when the first game arrives. */
  let screen;
  return {
    async enter() {
      document.title = "Djardin · Pioche";
      const game = (await lastGame("djardin")) ?? (await call("djardin/new", {}));
      screen ??= new Screen(game);
      screen.show(game);
    },
    leave: () => screen?.leave(),
    press({ key, ctrlKey, metaKey }) {
      const control = !ctrlKey && !metaKey && SHORTCUTS.get(key.toLowerCase());
      if (control && byId(control).checkVisibility()) byId(control).click();
      if (key === "Escape") screen?.close();
      return Boolean(control) || key === "Escape";
    },
  };
}

/** @param {Game} game */
const isMyTurn = (game) => !game.over && game.holder === game.seat;

/** @param {Game} game */
const isBotsTurn = (game) => !game.over && game.seats[game.seat].level !== null;

/**
 * Whether someone on a shared screen is still looking at the cards that they drew.
 * @param {Game} game
 */
const isLooking = (game) =>
  isShared(game.seats) && !game.over && game.holder !== null && !isMyTurn(game);

/** @param {Game} game */
const hidden = (game) => ({ ...game, hand: null, holder: null });

/** @type {(game: Game, index: number) => Placement[]} */
const waysOf = (game, index) => game.ways.filter(({ card }) => card === game.hand?.[index]);

class Screen {
  #botsTurn = new Latest();
  #view = new TableView("djardin-screen", (changes) => this.#store.update(changes));
  /** @type {Store<State>} */
  #store;

  /** @param {Game} game */
  constructor(game) {
    /** @type {State} */
    const state = { game, chosen: [], isExchanging: false, drew: [], ...this.#view.closed() };
    this.#store = new Store(state, (now, before) => this.#draw(now, before.game));
    const setUp = () => inTurn(() => askForMatch(this.#game));
    const open = (/** @type {Game} */ opened) => this.show(opened);
    wire({
      "end-turn": () => this.#now(() => this.#send("finish")),
      "take-back": () => inTurn(() => this.#game.laid.length && this.#send("undo")),
      exchange: () => this.#toggle("exchange", () => this.#store.update({ isExchanging: true })),
      discard: () => this.#now(() => this.#exchange(this.#chosenCards())),
      replace: () => this.#now(() => this.#send("replace").then(leadToPlaces)),
      advise: () => this.#toggle("advise", () => this.#advise()),
      review: () => this.#toggle("review", () => this.#review()),
      "follow-advice": () => this.#now(() => this.#follow()),
      "hide-cards": () => this.show(hidden(this.#game)),
      "curtain-button": () => this.#now(() => this.#load("djardin/show", { reveal: true })),
      "next-game": () => this.#now(() => this.#load("djardin/next")),
      "next-match": setUp,
      "new-match": setUp,
      "saved-djardin": () => inTurn(() => chooseSavedGame("djardin", describe, open)),
      "djardin-rules": () => openDialog("rules"),
    });
    onSubmit("new-djardin-form", async (fields) => open(await call("djardin/new", match(fields))));
  }

  get #game() {
    return this.#store.state.game;
  }

  /**
   * @param {Game} game
   * @param {number[]} drew
   */
  show(game, drew = []) {
    const arrival = ARRIVAL_MS * newlyLaid(this.#game, game).length;
    const signal = this.#botsTurn.start();
    remember("djardin", game.id);
    showRules(game.rules, "dj_djardin_guide");
    this.#store.update({ game, drew, chosen: [], isExchanging: false, ...this.#view.closed() });
    if (isBotsTurn(game) && !isLooking(game)) this.#letBotMove(signal, arrival);
  }

  /** Whoever comes back to a shared screen may be someone else. */
  leave() {
    const game = isShared(this.#game.seats) ? hidden(this.#game) : this.#game;
    this.#botsTurn.cancel();
    this.#store.update({ game, ...this.#view.closed() });
  }

  close() {
    this.#store.update({ chosen: [], isExchanging: false, ...this.#view.closed() });
  }

  /**
   * @param {"djardin/show" | "djardin/next"} route
   * @param {object} details
   */
  async #load(route, details = {}) {
    this.show(await call(route, { id: this.#game.id, ...details }));
  }

  /**
   * @param {Game} next The same game, later.
   * @param {number[]} drew
   */
  #advance(next, drew) {
    for (const turn of next.turns.slice(this.#game.turns.length)) {
      announce(turnWords(next.seats, turn));
    }
    const arrival = ARRIVAL_MS * newlyLaid(this.#game, next).length;
    this.show(next, drew);
    if (next.winner !== null && !next.seats[next.winner].level) {
      celebrate(byId("djardin-felt"), arrival);
    }
  }

  /**
   * @param {AbortSignal} signal
   * @param {number} arrival Milliseconds until the last turn's cards are all on the table.
   */
  async #letBotMove(signal, arrival) {
    /** @param {import("../api.js").Waiting} waiting */
    const onWaiting = (waiting) => waiting === "compiling" && this.#store.update({ waiting });
    while (!signal.aborted) {
      try {
        const seen = pause(prefersCalm() ? 0 : arrival + BOT_PAUSE_MS);
        const next = await search("djardin/bot", { id: this.#game.id }, signal, onWaiting);
        await seen;
        await inTurn(() => signal.aborted || this.#advance(next, this.#store.state.drew));
      } catch (error) {
        report(error);
        if (error instanceof Refusal && error.code === "no_such_saved_game") return;
        await pause(RETRY_MS); // The server may be starting again.
      }
    }
  }

  /**
   * An action is dropped if the game has gone on since it was asked for.
   * @param {() => unknown} action
   */
  #now(action) {
    const { id } = this.#game;
    return inTurn(() => this.#game.id === id && action());
  }

  /**
   * @param {string} action
   * @param {object} details
   * @param {(next: Game) => number[]} drawnIn
   */
  async #send(action, details = {}, drawnIn = () => []) {
    const { id } = this.#game;
    const next = await changeGame("djardin/act", { id, action, reveal: true, ...details });
    this.#advance(next, drawnIn(next));
  }

  /** @param {number[]} cards */
  #exchange(cards) {
    const { hand, laid } = this.#game;
    const kept = without([...(hand ?? []), ...cardsOf({ play: laid })], cards);
    return this.#send("exchange", { cards, afresh: true }, (next) =>
      without(next.hand ?? [], kept),
    );
  }

  /** Advice is a whole turn, which takes the place of any cards laid so far. */
  #follow() {
    const { play, exchange, replace } = this.#store.state.study?.entry.move ?? {};
    const chain = play?.map(({ card, at }) => ({ card, at }));
    if (chain) return this.#send("finish", { chain, afresh: true });
    if (exchange) return this.#exchange(exchange);
    if (typeof replace === "object") return this.#send("cover", { at: replace.at });
    return replace && this.#send("replace", { afresh: true });
  }

  /**
   * @param {string} id Of a button that opens and closes something.
   * @param {() => void} open
   */
  #toggle(id, open) {
    const isOpen = byId(id).getAttribute("aria-expanded") === "true";
    notify("");
    this.close();
    if (!isOpen) open();
  }

  #chosenCards() {
    return this.#game.hand?.filter((_, index) => this.#store.state.chosen.includes(index)) ?? [];
  }

  #advise() {
    const body = { id: this.#game.id, reveal: true };
    this.#view.study("djardin/advise", body, adviceEntries, async (error) => {
      const isBehind = error instanceof Refusal && error.code === "game_moved_on";
      if (isBehind) await inTurn(() => this.#load("djardin/show"));
      report(error);
    });
  }

  #review() {
    const { id, seats } = this.#game;
    this.#view.study("djardin/review", { id }, (turns) => reviewEntries(seats, turns));
  }

  /** @param {number} index */
  #chooseCard(index) {
    const { game, chosen, isExchanging, study } = this.#store.state;
    if (!isMyTurn(game) || game.drawn !== null) return;
    if (study && game.laid.length) return this.close(); // It shows the hand before those cards.
    const others = chosen.filter((each) => each !== index);
    const now = chosen.includes(index) ? others : [...(isExchanging ? others : []), index];
    this.#store.update({ chosen: now, ...this.#view.closed() });
    leadToPlaces();
  }

  /**
   * @param {State} state
   * @param {Game} before
   */
  #draw(state, before) {
    const { game, study } = state;
    const focused = document.activeElement;
    const [spots, fresh] = [this.#spots(state), newlyLaid(before, game)];
    const latest = game.laid.length ? game.laid : game.turns.at(-1)?.placements;
    const recent = spots.length ? [] : latest; // Their frames would pass for places to choose.
    if (study) this.#view.drawStudy(study);
    else this.#view.drawPiles(game.piles, { spots, recent, fresh, before: before.piles });
    this.#view.drawHand(this.#cards(state));
    drawSeats(state);
    drawButtons(state);
    reveal({ result: game.over && !study, turns: !study });
    drawLog(game);
    showStatus("turn-status", ...status(state));
    byId("result").textContent = game.over ? resultWords(game) : "";
    byId("result").style.animationDelay = `${ARRIVAL_MS * fresh.length}ms`;
    if (focused !== document.body && !isUsable(document.activeElement)) refocus();
  }

  /**
   * @param {State} state
   * @returns {import("./table.js").Spot[]}
   */
  #spots({ game, chosen, isExchanging }) {
    if (!isMyTurn(game) || isExchanging) return [];
    /** @type {(action: string, details: object) => () => unknown} */
    const sending = (action, details) => () => this.#now(() => this.#send(action, details));
    if (game.drawn !== null) {
      return game.piles.map(({ at }) => ({ at, choose: sending("cover", { at }) }));
    }
    return waysOf(game, chosen[0]).map((way) => {
      const { card, at } = way;
      return { at, way, choose: sending("lay", { card, at }) };
    });
  }

  /** @param {State} state */
  #cards({ game, chosen, isExchanging, drew, study }) {
    const hand = study?.entry.position.hand ?? game.hand;
    if (!hand) return upTo(game.seats[game.seat].cards).map(() => make("div", { class: "back" }));
    const marked = indicesIn(hand, study ? cardsOf(study.entry.move) : game.over ? [] : drew);
    return hand.map((card, index) => {
      const isChoosing = isMyTurn(game) && !isExchanging && !study;
      const ways = waysOf(game, index).length;
      const attributes = {
        class: marked.includes(index) && (study ? "advised" : "drawn"),
        "data-key": index,
        "aria-label": isChoosing ? labelled(card, placesWords(ways)) : card,
        "aria-pressed": String(chosen.includes(index)),
      };
      const element = button(
        () => this.#now(() => this.#chooseCard(index)),
        attributes,
        tile(card),
      );
      element.classList.toggle("idle", isChoosing && !ways);
      return element;
    });
  }
}

/**
 * The cards that have come to the table from one state of a game to a later one.
 * @param {Game} before
 * @param {Game} game
 */
function newlyLaid(before, game) {
  if (before.id.split(".")[0] !== game.id.split(".")[0]) return [];
  const turns = game.turns.slice(before.turns.length);
  return [...turns.flatMap((turn) => turn.placements), ...game.laid].slice(before.laid.length);
}

/** @param {number} count */
const placesWords = (count) => (count ? t("dj_places", { count }) : t("dj_no_place"));

/** @param {Element | null} element */
const isUsable = (element) => element !== document.body && element?.checkVisibility();

/** The focused control has gone: go to the likeliest next one, but never to another's cards. */
function refocus() {
  const candidates = ["#hide-cards", "#piles button", "#hand button", "#hand"];
  const shown = candidates.flatMap((each) => [...document.querySelectorAll(each)]).find(isUsable);
  if (shown instanceof HTMLElement) shown.focus();
}

/** For the keyboard alone: a pointer goes there by itself. */
function leadToPlaces() {
  if (document.activeElement?.matches(":focus-visible")) {
    byId("piles").querySelector("button")?.focus();
  }
}

/**
 * The players, the stock and the turn: as they are, or as they were at a turn under review.
 * @param {State} state
 */
function drawSeats({ game, study }) {
  const { seats, target } = game;
  const then = study?.entry.counts;
  const current =
    then?.seat ?? (game.over ? game.winner : isLooking(game) ? game.holder : game.seat);
  const plates = seats.map((each, seat) => {
    const cards = then?.cards[seat] ?? each.cards;
    const score = each.score - (then && seat === game.winner ? game.points : 0);
    const held = t("dj_cards", { count: cards });
    return make(
      "li",
      { "aria-current": seat === current },
      make("span", { class: "back", "aria-hidden": true }, String(cards)),
      make("b", {}, nameOf(seats, seat)),
      make("small", {}, target ? t("dj_points", { count: score }) : held),
      make("span", { class: "unseen" }, target ? held : ""),
    );
  });
  byId("seats").replaceChildren(...plates);
  byId("stock-size").textContent = String((then ?? game).stock);
  const turn = t("dj_turn", { number: (then ?? game).turn });
  byId("match-name").textContent = target ? `${matchWords(game)} · ${turn}` : turn;
}

/** @param {import("./moves.js").Summary} summary */
const matchWords = ({ number, target }) => t("dj_match_to", { game: number, target: target ?? 0 });

/** @param {Game} game */
function drawLog({ seats, turns }) {
  const rows = turns.map((turn, index) =>
    make("li", {}, make("small", {}, String(index + 1)), make("span", {}, turnWords(seats, turn))),
  );
  byId("turns").replaceChildren(...rows);
  byId("turns").scrollTop = byId("turns").scrollHeight;
}

/**
 * Each button keeps its place. Only the first one changes, and at the game's end the others.
 * @param {State} state
 */
function drawButtons({ game, chosen, isExchanging, study, waiting }) {
  const isStudying = (study || waiting) && !isBotsTurn(game);
  const firsts = {
    "next-match": game.finished,
    "next-game": game.over,
    "hide-cards": isLooking(game),
    "follow-advice": study,
    discard: isExchanging,
    "end-turn": true,
  };
  const first = Object.entries(firsts).find(([, applies]) => applies)?.[0];
  for (const id of Object.keys(firsts)) byId(id).hidden = id !== first;
  const { over } = game;
  reveal({ "take-back": !over, exchange: !over, replace: !over, review: over });
  reveal({ curtain: !over && !game.hand && !isBotsTurn(game) });
  byId("curtain-button").textContent = labelled(
    nameOf(game.seats, game.seat),
    t("dj_show_my_cards"),
  );
  drawToggle("exchange", isExchanging);
  drawToggle("advise", isStudying && !over);
  drawToggle("review", isStudying);
  const mayAct = isMyTurn(game) && !study;
  const mayDraw = mayAct && !game.laid.length && game.drawn === null;
  enable({
    "end-turn": mayAct && game.laid.length,
    "take-back": mayAct && game.laid.length,
    exchange: mayDraw && game.exchange_limit,
    replace: mayDraw && game.can_replace && !isExchanging,
    discard: chosen.length && chosen.length <= game.exchange_limit,
    advise: isMyTurn(game),
    review: game.turns.some(({ seat, kind }) => !game.seats[seat].level && kind !== "pass"),
  });
}

/**
 * @param {State} state
 * @returns {[string, string, string]} The light's colour, a headline and a detail.
 */
function status({ game, chosen, isExchanging, drew, study, waiting }) {
  if (waiting) return waitingStatus(waiting);
  if (study) return [study.entry.loss ? "impossible" : "solved", ...study.entry.status];
  const { seats, laid, ways } = game;
  const last = game.turns.at(-1);
  const news = last ? turnWords(seats, last) : "";
  if (game.over && game.winner === null) return ["undecided", resultWords(game), news];
  if (game.over) return ["won", resultWords(game), t("dj_scores", { count: game.points })];
  const toPlay = t("dj_turn_of", { who: nameOf(seats, game.seat) });
  const drawn = drew.length ? t("dj_you_drew_cards", { cards: drew.join(", ") }) : "";
  if (isLooking(game)) return ["open", drawn, t("dj_hide_and_pass")];
  if (isBotsTurn(game)) return ["waiting", toPlay, drawn || news];
  if (!isMyTurn(game)) return ["open", toPlay, t("dj_others_look_away")];
  if (game.drawn !== null) {
    return ["open", t("dj_you_drew", { card: game.drawn }), t("dj_choose_a_pile")];
  }
  if (isExchanging) return ["open", t("dj_choose_discards"), exchangeWords(game, chosen.length)];
  if (chosen.length) {
    const sums = waysOf(game, chosen[0]).map(({ sum }) => sum);
    const values = { card: game.hand?.[chosen[0]] ?? 0, places: placesWords(sums.length) };
    return ["open", t("dj_places_for", values), [...new Set(sums)].join(", ")];
  }
  if (laid.length) {
    const detail = t(ways.length ? "dj_go_on_or_stop" : "dj_no_other_card_fits");
    return ["open", t("dj_laid_so_far", { count: laid.length }), detail];
  }
  const forced = game.can_replace ? "dj_must_replace" : "dj_must_exchange";
  const stuck = game.can_replace && game.exchange_limit ? "dj_no_card_fits" : forced;
  return ["open", t("dj_your_turn"), t(ways.length ? "dj_choose_a_card" : stuck)];
}

/**
 * @param {Game} game
 * @param {number} count Of the cards chosen so far.
 */
function exchangeWords({ exchange_limit, rules }, count) {
  const extra = rules.chosen.extra_draw;
  if (count > exchange_limit) return t("dj_rule_max_exchange", { count: exchange_limit });
  if (count) return t("dj_will_draw", { count, drawn: count + extra });
  return t(extra === 1 ? "dj_draw_one_more" : "dj_rule_extra_draw", { extra });
}

/**
 * Open the dialog that seats people and bots, set as for the last match.
 * @param {Game} last
 */
async function askForMatch(last) {
  const options = await call("djardin/options");
  const { levels, seats, longest_name, highest_target } = options;
  const players = inOrder(last.seats);
  const rows = upTo(seats).map((seat) => {
    /** @type {[string, string][]} */
    const kinds = levels.map((level) => [level, botName(level)]);
    kinds.unshift([PERSON, t("dj_person")]);
    if (seat >= 2) kinds.unshift(["", t("dj_nobody")]);
    const chosen = seat < players.length ? (players[seat].level ?? PERSON) : "";
    const kind = choice(`kind${seat}`, t("dj_seat", { number: seat + 1 }), kinds, chosen);
    const field = { name: `name${seat}`, maxlength: longest_name, value: players[seat]?.name };
    const name = make("label", {}, make("span", {}, t("dj_name")), make("input", field));
    const showName = () => set(name, { hidden: kind.querySelector("select")?.value !== PERSON });
    kind.addEventListener("change", showName);
    return make("div", { class: "fields" }, kind, showName());
  });
  const target = { name: "target", type: "number", min: 1, max: highest_target };
  byId("new-seats").replaceChildren(
    ...rows,
    make(
      "label",
      {},
      make("span", {}, t("dj_target")),
      make("input", { ...target, value: last.target }),
    ),
    make("input", { name: "key", type: "hidden", value: newKey() }),
  );
  byId("new-rule-fields").replaceChildren(ruleFields(last.rules.chosen, options));
  set(byId("new-rules"), { open: last.rules.sentences.length > 0 });
  openDialog("new-djardin");
}

/** @param {Record<string, string>} fields Of that dialog. */
function match(fields) {
  const kinds = Object.entries(fields).filter(([name, kind]) => name.startsWith("kind") && kind);
  const seats = kinds.map(([name, kind]) =>
    kind === PERSON ? { name: fields[name.replace("kind", "name")].trim() } : { level: kind },
  );
  return {
    seats,
    target: Number(fields.target) || null,
    key: fields.key,
    rules: chosenRules(fields),
  };
}

/** @param {import("./moves.js").Summary} summary */
function describe(summary) {
  const { seats, target, turn, over } = summary;
  const names = seats.map(({ score }, seat) => nameOf(seats, seat) + (target ? ` (${score})` : ""));
  const outcome = over ? resultWords(summary) : t("dj_turn", { number: turn });
  return [names.join(", "), target && matchWords(summary), outcome].filter(Boolean).join(" · ");
}
