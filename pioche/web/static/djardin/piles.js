// The table: a grid of piles that grows as they spread, and the places that may be chosen on it.

import { arrowKeys, button, make, refill, upTo } from "../dom.js";
import { t } from "../words.js";
import { tile } from "./moves.js";

const SMALLEST = 24; // Pixels of a place. A table that needs less scrolls.
const LARGEST = 96;
export const ARRIVAL_MS = 350; // Between two cards of a chain.

/**
 * @typedef {import("./moves.js").Place} Place
 * @typedef {import("./moves.js").Placement} Placement
 * @typedef {object} Spot A place that is a button.
 * @property {Place} at
 * @property {() => unknown} choose
 * @property {Placement} [way] The card that would go there, and its sum.
 * @property {boolean} [isChosen] Given only where one place of many stays chosen.
 *
 * @typedef {object} Marks
 * @property {Spot[]} [spots]
 * @property {Placement[]} [recent] Framed.
 * @property {Placement[]} [fresh] Arriving, one after the other.
 * @property {Placement[]} [ghosts] An advised move, numbered.
 */

export class Piles {
  #rows = 1;
  #columns = 1;
  /** @type {Placement[]} */
  #before = [];

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    arrowKeys(root);
    new ResizeObserver(() => this.#fit()).observe(root);
  }

  /**
   * @param {Placement[]} piles
   * @param {Marks} marks
   */
  show(piles, { spots = [], recent = [], fresh = [], ghosts = [] } = {}) {
    const places = [...around(piles), ...ghosts.map(({ at }) => at)];
    const [top, left] = [0, 1].map((axis) => Math.min(...places.map((at) => at[axis])));
    this.#rows = Math.max(...places.map(([row]) => row)) - top + 1;
    this.#columns = Math.max(...places.map(([, column]) => column)) - left + 1;
    /** @type {(element: HTMLElement, at: Place) => HTMLElement} */
    const placed = (element, [row, column]) => {
      element.style.gridArea = `${row - top + 1} / ${column - left + 1}`;
      element.dataset.key = `${row},${column}`;
      return element;
    };
    const covered = this.#before.filter(({ at }) => fresh.some((each) => isAt(each, at)));
    this.#before = piles;
    refill(this.root, [
      ...around(piles).map((at) => placed(make("div", { class: "free" }), at)),
      ...covered.map(({ card, at }) => placed(make("div", { class: "covered" }, tile(card)), at)),
      ...piles.map((pile) => placed(newPile(pile, recent, fresh), pile.at)),
      ...ghosts.map((ghost) => placed(newGhost(ghost, ghosts), ghost.at)),
      ...spots.map((spot) => placed(this.#newSpot(spot, piles), spot.at)),
    ]);
    this.#fit();
  }

  #fit() {
    const { width, height } = this.root.getBoundingClientRect();
    const size = Math.floor(Math.min(width / this.#columns, height / this.#rows, LARGEST));
    this.root.style.setProperty("--tile", `${Math.max(SMALLEST, size)}px`);
  }

  /**
   * @param {Spot} spot
   * @param {Placement[]} piles
   */
  #newSpot({ at, choose, way, isChosen }, piles) {
    const under = piles.find((pile) => isAt(pile, at));
    const there = t("app_labelled", {
      name: t("dj_place", { row: at[0], column: at[1] }),
      words: under ? String(under.card) : t("app_empty"),
    });
    const attributes = {
      class: `spot${way ? " way" : ""}${under ? " covering" : ""}${isChosen === undefined ? "" : " quiet"}`,
      "aria-label": way ? `${way.card} = ${way.sum}. ${there}` : there,
      "aria-pressed": isChosen?.toString(),
    };
    const words = way ? [make("b", {}, String(way.card)), make("span", {}, way.sum ?? "")] : [];
    const spot = button(choose, attributes, ...words);
    for (const event of ["pointerenter", "focus", "pointerleave", "blur"]) {
      spot.addEventListener(event, () => {
        const operands = spot.matches(":hover, :focus") ? (way?.operands ?? []) : [];
        for (const pile of this.root.querySelectorAll(".pile")) {
          const key = pile.getAttribute("data-key");
          pile.classList.toggle(
            "operand",
            operands.some((place) => `${place}` === key),
          );
        }
      });
    }
    return spot;
  }
}

/**
 * @param {{at: Place}} thing
 * @param {Place | null} place
 */
export const isAt = ({ at }, place) => `${at}` === `${place}`;

/**
 * Every place of the rectangle that holds the piles, and one more all round.
 * @param {Placement[]} piles
 * @returns {Place[]}
 */
export function around(piles) {
  const [rows, columns] = [0, 1].map((axis) => {
    const taken = [0, 1, ...piles.map(({ at }) => at[axis])];
    const first = Math.min(...taken) - 1;
    return upTo(Math.max(...taken) + 2 - first).map((n) => first + n);
  });
  return rows.flatMap((row) => columns.map((column) => /** @type {Place} */ ([row, column])));
}

/**
 * @param {Placement} pile
 * @param {Placement[]} recent
 * @param {Placement[]} fresh
 */
function newPile({ card, at }, recent, fresh) {
  const label = t("app_labelled", {
    name: t("dj_place", { row: at[0], column: at[1] }),
    words: String(card),
  });
  const pile = make("div", { class: "pile", role: "img", "aria-label": label }, tile(card));
  const order = fresh.findLastIndex((each) => isAt(each, at));
  pile.classList.toggle(
    "recent",
    recent.some((each) => isAt(each, at)),
  );
  pile.classList.toggle("fresh", order >= 0);
  pile.style.animationDelay = `${order * ARRIVAL_MS}ms`;
  return pile;
}

/**
 * @param {Placement} ghost
 * @param {Placement[]} ghosts
 */
function newGhost({ card, at }, ghosts) {
  const turns = ghosts.flatMap((each, index) => (isAt(each, at) ? index + 1 : []));
  const badge = make("b", {}, turns.join(" "));
  return make("div", { class: "ghost", "aria-hidden": true }, tile(card), badge);
}
