// "My table": the player copies a real table and hand, and gets advice with odds.

import { call } from "../api.js";
import {
  arrowKeys,
  button,
  byId,
  enable,
  make,
  recall,
  remember,
  reveal,
  set,
  upTo,
  wire,
} from "../dom.js";
import { notify, onSubmit, openDialog, Store, showStatus } from "../shell.js";
import { t } from "../words.js";
import {
  adviceEntries,
  afterLaying,
  cardsOf,
  indicesIn,
  isAt,
  labelled,
  placementsOf,
  without,
} from "./moves.js";
import { chosenRules, ruleFields, showRules } from "./rules.js";
import { around, drawToggle, TableView, tile, waitingStatus } from "./table.js";

const UNDOS = 100;
const MOST_CARDS = 15; // In an opponent's last turn.

/**
 * @typedef {import("./moves.js").Place} Place
 *
 * @typedef {object} Entered
 * @property {import("./moves.js").Placement[]} piles
 * @property {number[]} hand
 * @property {string[]} opponents The sizes of their hands, as typed.
 * @property {string[]} lastTurns Of each: such as "exchange 3", or "" if it is not known.
 *
 * @typedef {object} Editing
 * @property {Entered} table
 * @property {Entered[]} past What Undo goes back through.
 * @property {Place | null} place Where the next card goes; null for the hand.
 * @property {boolean} isDrawing After a replacement, the next card picked is the one drawn.
 * @property {number[]} deck
 * @typedef {Editing & import("./table.js").Studying} State
 */

/** @type {Place[]} */
const SQUARE = [
  [0, 0],
  [0, 1],
  [1, 0],
  [1, 1],
];
/** @type {Entered} */
const EMPTY = { piles: [], hand: [], opponents: ["8"], lastTurns: [] };

/** @param {Entered} table */
const firstGap = ({ piles }) => SQUARE.find((at) => !piles.some((pile) => isAt(pile, at))) ?? null;

export default () => new Screen();

class Screen {
  #view = new TableView("table-screen", (changes) => this.#store.update(changes));
  /** @type {Store<State>} */
  #store;
  /** @type {import("./moves.js").Options | undefined} With the rules of this table. */
  #options;

  constructor() {
    const table = { ...EMPTY, ...recall("table", EMPTY) };
    const editing = { table, past: recall("table-past", []), place: firstGap(table) };
    /** @type {State} */
    const state = { ...editing, isDrawing: false, deck: [], ...this.#view.closed() };
    this.#store = new Store(state, (now) => this.#draw(now));
    arrowKeys(byId("values"));
    wire({
      "table-advise": () => (this.#isAdvising() ? this.#set({}) : this.#advise()),
      "table-follow": () => this.#follow(),
      "table-undo": () => this.#undo(),
      "table-clear": () => this.#edit({ piles: [], hand: [], lastTurns: [] }, SQUARE[0]),
      "table-rules": () => this.#askForRules(),
      "table-remove": () => {
        const { table, place } = this.#store.state;
        this.#edit({ piles: table.piles.filter((pile) => !isAt(pile, place)) }, place);
      },
    });
    onSubmit("real-rules-form", (fields) => this.#changeRules(chosenRules(fields)));
  }

  async enter() {
    document.title = `${t("dj_table_title")} · Pioche`;
    this.#show(await call("djardin/options", { rules: recall("table-rules", {}) }));
  }

  /** @param {import("./moves.js").Options} options */
  #show(options) {
    const { rules, seats } = options;
    const deck = rules.cards;
    this.#options = options;
    remember("table-rules", rules.chosen);
    showRules(rules, "dj_table_guide");
    const picks = [...new Set(deck)].map((card) =>
      button(() => this.#pick(card), { "data-key": card }, String(card)),
    );
    byId("values").replaceChildren(...picks);
    byId("other-hands").replaceChildren(...upTo(seats - 1).map((seat) => this.#newOpponent(seat)));
    this.#set({ deck });
  }

  #askForRules() {
    if (!this.#options) return;
    byId("real-rule-fields").replaceChildren(ruleFields(this.#options.rules.chosen, this.#options));
    openDialog("real-rules");
  }

  /**
   * Cards that a new deck lacks leave the table, and hands as dealt take the new size.
   * @param {import("./rules.js").Chosen} rules
   */
  async #changeRules(rules) {
    const options = await call("djardin/options", { rules });
    const { table, past } = this.#store.state;
    const { cards } = options.rules;
    const [was, is] = [this.#options?.rules.chosen.hand_size, rules.hand_size].map(String);
    /** @param {Entered} entered */
    const adapted = ({ piles, hand, opponents, lastTurns }) => ({
      piles: piles.filter(({ card }) => cards.includes(card)),
      hand: hand.filter((card) => cards.includes(card)),
      opponents: opponents.map((size) => (size === was ? is : size)),
      lastTurns,
    });
    this.#show(options);
    this.#set({ table: adapted(table), past: past.map(adapted), place: firstGap(adapted(table)) });
  }

  leave() {
    this.#set({});
  }

  /** @param {KeyboardEvent} event */
  press({ key, ctrlKey, metaKey }) {
    const isUndo = key.toLowerCase() === (ctrlKey || metaKey ? "z" : "u");
    if (isUndo) this.#undo();
    if (key === "Escape") this.#set({});
    return isUndo || key === "Escape";
  }

  /**
   * Any change closes the advice.
   * @param {Partial<State>} changes
   */
  #set(changes) {
    notify("");
    this.#store.update({ isDrawing: false, ...this.#view.closed(), ...changes });
    remember("table", this.#store.state.table);
    remember("table-past", this.#store.state.past);
  }

  /**
   * @param {Partial<Entered>} changes
   * @param {Place | null} place
   */
  #edit(changes, place) {
    const { table, past } = this.#store.state;
    this.#set({ table: { ...table, ...changes }, past: [...past, table].slice(-UNDOS), place });
  }

  #undo() {
    const { past } = this.#store.state;
    const table = past.at(-1);
    if (table) this.#set({ table, past: past.slice(0, -1), place: firstGap(table) });
  }

  /** @param {number} card */
  #pick(card) {
    const { table, place, isDrawing } = this.#store.state;
    if (isDrawing) return void this.#advise(card);
    if (!place) return this.#edit({ hand: [...table.hand, card].sort((a, b) => a - b) }, null);
    const piles = afterLaying(table.piles, [{ card, at: place }]);
    this.#edit({ piles }, firstGap(table) ? firstGap({ ...table, piles }) : place);
  }

  #isAdvising() {
    const { study, waiting, isDrawing } = this.#store.state;
    return study ?? waiting ?? isDrawing;
  }

  /** @param {number | null} drawn */
  #advise(drawn = null) {
    const { piles, hand, opponents: sizes, lastTurns } = this.#store.state.table;
    const opponents = sizes.flatMap((size, seat) => {
      const [kind, cards] = lastTurns[seat]?.split(" ") ?? [];
      return size ? { cards: Number(size), last_turn: kind ? [kind, Number(cards)] : null } : [];
    });
    notify("");
    const body = { piles, hand, opponents, drawn, rules: this.#options?.rules.chosen };
    this.#view.study("djardin/advise-table", body, adviceEntries);
  }

  /** Make the advised move on the copy. The cards that it draws are for the player to enter. */
  #follow() {
    const { table, study } = this.#store.state;
    const move = study?.entry.move ?? {};
    if (move.replace === true) return this.#set({ isDrawing: true });
    const piles = afterLaying(table.piles, placementsOf(move));
    this.#edit({ piles, hand: without(table.hand, cardsOf(move)), lastTurns: [] }, null);
  }

  /** @param {number} seat */
  #newOpponent(seat) {
    const name = t("dj_opponent", { number: seat + 1 });
    const size = make("input", { type: "number", min: 1, placeholder: "–" });
    /** @type {(kind: string, count: number) => HTMLElement} */
    const option = (kind, count) =>
      make("option", { value: `${kind} ${count}` }, t(`dj_last_${kind}`, { count }));
    const turn = make(
      "select",
      { "aria-label": labelled(name, t("dj_last_turn")) },
      make("option", { value: "" }, t("dj_last_turn")),
      option("replace", 1),
      ...["exchange", "play"].flatMap((kind) => upTo(MOST_CARDS).map((n) => option(kind, n + 1))),
    );
    for (const [key, field] of Object.entries({ opponents: size, lastTurns: turn })) {
      field.addEventListener("input", () => {
        const { table, place } = this.#store.state;
        const before = key === "opponents" ? table.opponents : table.lastTurns;
        const length = Math.max(before.length, seat + 1);
        const values = upTo(length).map((each) => (each === seat ? field.value : before[each]));
        this.#edit({ [key]: values.map((value) => value ?? "") }, place);
      });
    }
    const cards = set(size, { "aria-label": labelled(name, t("dj_cards_in_hand")) });
    return make("div", {}, make("small", {}, name), cards, turn);
  }

  /** @param {State} state */
  #draw(state) {
    const { table, past, place, isDrawing, deck, study } = state;
    const spots = around(table.piles).map((at) => ({
      at,
      isChosen: !isDrawing && isAt({ at }, place),
      choose: () => this.#set({ place: at }),
    }));
    if (study) this.#view.drawStudy(study);
    else this.#view.drawPiles(table.piles, { spots });
    this.#view.drawHand(this.#cards(state));
    drawOpponents(table);
    dimSpentValues(table, deck);
    showStatus("table-status", ...status(state));
    drawToggle("table-advise", this.#isAdvising());
    byId("table-advise").classList.toggle("primary", !this.#isAdvising());
    reveal({ values: !study });
    enable({
      "table-advise": table.piles.length && table.hand.length,
      "table-follow": study,
      "table-remove": !study && table.piles.some((pile) => isAt(pile, place)),
      "table-undo": past.length,
      "table-clear": table.piles.length || table.hand.length,
    });
  }

  /** @param {State} state */
  #cards({ table: { hand }, place, isDrawing, study }) {
    const advised = indicesIn(hand, cardsOf(study?.entry.move ?? {}));
    const cards = hand.map((card, index) => {
      const attributes = {
        class: advised.includes(index) && "advised",
        "data-key": index,
        "aria-label": t("dj_remove_card", { card }),
      };
      const remove = () => this.#edit({ hand: hand.toSpliced(index, 1) }, null);
      return button(remove, attributes, tile(card));
    });
    const add = {
      class: "add",
      "data-key": "add",
      "aria-pressed": String(!place && !isDrawing && !study),
      "aria-label": t("dj_add_to_hand"),
    };
    return [...cards, button(() => this.#set({ place: null }), add, "+")];
  }
}

/** @param {Entered} table */
function drawOpponents({ opponents, lastTurns }) {
  byId("other-hands")
    .querySelectorAll("input")
    .forEach((size, seat) => {
      const turn = /** @type {HTMLSelectElement} */ (size.nextElementSibling);
      if (size.value !== (opponents[seat] ?? "")) size.value = opponents[seat] ?? "";
      turn.value = lastTurns[seat] ?? "";
      turn.disabled = !size.value;
    });
}

/**
 * A value of which the table and the hand hold every copy cannot be picked.
 * @param {Entered} table
 * @param {number[]} deck
 */
function dimSpentValues({ piles, hand }, deck) {
  const left = without(deck, [...hand, ...cardsOf({ play: piles })]);
  for (const pick of byId("values").children) {
    set(pick, { "aria-disabled": !left.includes(Number(pick.textContent)) });
  }
}

/**
 * @param {State} state
 * @returns {[string, string, string]}
 */
function status({ place, isDrawing, study, waiting }) {
  if (waiting) return waitingStatus(waiting);
  if (study) return ["solved", ...study.entry.status];
  if (isDrawing) return ["open", t("dj_pick_drawn"), ""];
  return ["open", t(place ? "dj_pick_for_place" : "dj_pick_for_hand"), t("dj_pick_guide")];
}
