// A list of moves with their odds: the advice for a turn, or the review of a game.

import { Latest, search } from "../api.js";
import { arrowKeys, button, make, refill } from "../dom.js";
import { showStatus } from "../shell.js";
import { percent, t } from "../words.js";
import { moveWords, placementsOf, spokenMove } from "./moves.js";

/**
 * @typedef {import("./moves.js").Move} Move
 * @typedef {import("./moves.js").Placement} Placement
 * @typedef {object} Entry
 * @property {Move} move To show on the table.
 * @property {number} chance
 * @property {string} words
 * @property {string} [cost]
 * @property {[string, string]} status A headline and a detail.
 * @property {{piles: Placement[], hand: number[]}} [position] If it is not the present one.
 */

export class Advice {
  /** @type {Entry[]} */
  #entries = [];
  /** @type {Entry | null} */
  chosen = null;
  #asking = new Latest();
  #root;
  #statusId;
  #onChange;

  /**
   * @param {HTMLElement} root
   * @param {string} statusId Of the box that tells of the search.
   * @param {() => void} onChange
   */
  constructor(root, statusId, onChange) {
    this.#root = root;
    this.#statusId = statusId;
    this.#onChange = onChange;
    arrowKeys(root);
  }

  /**
   * @param {`djardin/${string}`} path
   * @param {object} body
   * @param {(answer: any) => Entry[]} entriesOf
   */
  async ask(path, body, entriesOf = rankedMoves) {
    const signal = this.#asking.start();
    const waiting = (/** @type {"thinking" | "compiling"} */ state) =>
      showStatus(this.#statusId, state, t(`app_status_${state}`), t(`app_detail_${state}`));
    try {
      waiting("thinking");
      this.#entries = entriesOf(await search(path, body, signal, waiting));
    } finally {
      if (!signal.aborted) this.#choose(this.#entries[0]);
    }
    this.#root.querySelector("button")?.focus();
  }

  close() {
    this.#asking.cancel();
    this.#entries = [];
    this.chosen = null;
    this.#root.hidden = true;
  }

  /** The cards that the chosen move puts on the table. */
  get ghosts() {
    return placementsOf(this.chosen?.move ?? {});
  }

  /**
   * The places in a hand of the cards that the chosen move uses.
   * @param {number[]} hand
   */
  indicesIn(hand) {
    /** @type {number[]} */
    const indices = [];
    const { play = [], exchange } = this.chosen?.move ?? {};
    for (const card of exchange ?? play.map((placement) => placement.card)) {
      indices.push(hand.findIndex((held, index) => held === card && !indices.includes(index)));
    }
    return indices;
  }

  /** @param {Entry | undefined} chosen */
  #choose(chosen) {
    this.chosen = chosen ?? null;
    this.#root.hidden = !chosen;
    const rows = this.#entries.map((entry, index) => {
      const { words, cost = "", chance, move } = entry;
      const attributes = {
        "data-key": index,
        "aria-pressed": String(entry === chosen),
        "aria-description": spokenMove(move),
      };
      const left = make("span", {}, `${words} `, make("em", {}, cost));
      const row = button(
        () => this.#choose(entry),
        attributes,
        left,
        make("b", {}, percent(chance)),
      );
      row.style.setProperty("--chance", `${100 * chance}%`);
      return make("li", {}, row);
    });
    refill(this.#root, rows);
    this.#onChange();
  }
}

/**
 * @param {{moves: (Move & {chance: number})[], piles?: Placement[], hand: number[]}} answer
 * @returns {Entry[]}
 */
const rankedMoves = ({ moves, piles, hand }) =>
  moves.map((move) => ({
    move,
    chance: move.chance,
    words: moveWords(move),
    status: [t("dj_chance", { percent: percent(move.chance) }), moveWords(move)],
    position: piles && { piles, hand },
  }));
