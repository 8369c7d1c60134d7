// What both screens draw: the piles, a hand, and a study of moves that shows each card by card.

import { Latest, search } from "../api.js";
import {
  arrowKeys,
  button,
  byId,
  icon,
  make,
  picture,
  refill,
  scrollTo,
  set,
  upTo,
} from "../dom.js";
import { report } from "../shell.js";
import { percent, t } from "../words.js";
import { afterLaying, isAt, labelled, placementsOf, placeWords, withSum } from "./moves.js";

const SMALLEST = 22; // Pixels of a place. A table that needs less scrolls.
const SMALL = 40; // With no room for a sum beside a card.
const LARGEST = 96;
/** @type {ScrollIntoViewOptions} */
const CENTRED = { block: "nearest", inline: "center" };
export const ARRIVAL_MS = 350; // Between two cards of a chain.

/**
 * @typedef {import("./moves.js").Place} Place
 * @typedef {import("./moves.js").Placement} Placement
 * @typedef {import("./moves.js").Entry} Entry
 *
 * @typedef {object} Spot A place that is a button.
 * @property {Place} at
 * @property {() => unknown} choose
 * @property {Placement} [way] The card that would go there, and its sum.
 * @property {boolean} [isChosen] Given only where one place of many stays chosen.
 *
 * @typedef {object} Marks
 * @property {Spot[]} [spots]
 * @property {Placement[]} [recent] Framed.
 * @property {Placement[]} [fresh] Arriving one after the other, on the piles of `before`.
 * @property {Placement[]} [before]
 *
 * @typedef {{entries: Entry[], entry: Entry, step: number}} Study `step` is a card of the move.
 * @typedef {{study: Study | null, waiting: import("../api.js").Waiting | null}} Studying
 */

/** @param {number} card */
export const tile = (card) => picture(`pioche-tile${card}`, "-0.5 -0.5 55 55");

/**
 * A button that opens something closes it too, so that nothing else comes under the finger.
 * @param {string} id
 * @param {unknown} isOpen
 */
export function drawToggle(id, isOpen) {
  const { icon: name = "", text = "" } = byId(id).dataset;
  byId(id).replaceChildren(icon(isOpen ? "close" : name), t(isOpen ? "app_close" : text));
  set(byId(id), { "aria-expanded": String(Boolean(isOpen)) });
}

/**
 * @param {import("../api.js").Waiting} state
 * @returns {[string, string, string]}
 */
export const waitingStatus = (state) => [state, t(`app_status_${state}`), t(`app_detail_${state}`)];

/**
 * Every place of the rectangle that holds the piles, and of a margin all round.
 * @param {Placement[]} piles
 */
export function around(piles, margin = 1) {
  const [rows, columns] = [0, 1].map((axis) => {
    const taken = [0, 1, ...piles.map(({ at }) => at[axis])];
    const first = Math.min(...taken) - margin;
    return upTo(Math.max(...taken) + margin + 1 - first).map((n) => first + n);
  });
  return rows.flatMap((row) => columns.map((column) => /** @type {Place} */ ([row, column])));
}

/** The parts that a screen has: `.piles`, `.steps`, `.hand` and `.advice`. */
export class TableView {
  #asking = new Latest();
  #parts;
  #update;
  #extent = [1, 1]; // Rows and columns.

  /**
   * @param {string} screenId
   * @param {(changes: Partial<Studying>) => void} update
   */
  constructor(screenId, update) {
    const [piles, steps, hand, list] = [".piles", ".steps", ".hand", ".advice"].map(
      (part) => /** @type {HTMLElement} */ (byId(screenId).querySelector(part)),
    );
    this.#parts = { piles, steps, hand, list };
    this.#update = update;
    Object.values(this.#parts).forEach(arrowKeys);
    new ResizeObserver(() => this.#fit()).observe(piles);
  }

  /**
   * Search, then open the study on its costliest entry, or else its first.
   * @template {keyof import("./moves.js").Replies} Route
   * @param {Route} route
   * @param {object} body
   * @param {(reply: import("../api.js").Replies[Route]) => Entry[]} entriesOf
   */
  async study(route, body, entriesOf, onError = report) {
    const signal = this.#asking.start();
    this.#update({ study: null, waiting: "thinking" });
    try {
      const reply = await search(route, body, signal, (waiting) => this.#update({ waiting }));
      const entries = entriesOf(reply);
      const entry = entries.reduce((worst, each) => (each.loss > worst.loss ? each : worst));
      this.#update({ study: { entries, entry, step: 0 }, waiting: null });
    } catch (error) {
      if (!signal.aborted) this.#update({ waiting: null });
      onError(error);
    }
  }

  /** Ends any search, and gives the changes that close the study. */
  closed() {
    this.#asking.cancel();
    return { study: null, waiting: null };
  }

  /** @param {HTMLElement[]} cards */
  drawHand(cards) {
    this.#parts.hand.style.setProperty("--count", String(Math.max(8, cards.length)));
    refill(this.#parts.hand, cards);
  }

  /**
   * @param {Placement[]} piles
   * @param {Marks} marks
   */
  drawPiles(piles, { spots = [], recent = [], fresh = [], before = [] }) {
    this.#parts.list.hidden = this.#parts.steps.hidden = true;
    const covered = before.filter(({ at }) => fresh.some((each) => isAt(each, at)));
    const drawn = piles.map((pile) => {
      const element = newPile(pile, { recent: recent.map(({ at }) => at) });
      const order = fresh.findLastIndex((each) => isAt(each, pile.at));
      element.classList.toggle("fresh", order >= 0);
      element.style.animationDelay = `${order * ARRIVAL_MS}ms`;
      return element;
    });
    this.#fill(around(piles), [
      ...covered.map(({ card, at }) => placed(at, "covered", tile(card))),
      ...drawn,
      ...spots.map((spot) => this.#newSpot(spot, piles)),
    ]);
  }

  /** @param {Study} study */
  drawStudy(study) {
    const { entries, entry, step } = study;
    const { list, steps } = this.#parts;
    const chain = placementsOf(entry.move);
    const piles = afterLaying(entry.position.piles, chain.slice(0, step));
    const marks = { operand: chain[step]?.operands, mistake: entry.mistake && [entry.mistake.at] };
    const ghosts = chain.slice(step).map(({ card, at }, later) => {
      const number = make("b", {}, String(step + later + 1));
      return later ? placed(at, "coming", number) : placed(at, "ghost", tile(card), number);
    });
    const stepButtons = chain.map((placement, index) =>
      button(
        () => this.#update({ study: { ...study, step: index } }),
        {
          "data-key": index,
          "aria-pressed": String(index === step),
          "aria-description": placeWords(placement.at),
        },
        make("b", {}, String(index + 1)),
        withSum(placement),
      ),
    );
    const rows = entries.map((each, index) => {
      const row = button(
        () => this.#update({ study: { entries, entry: each, step: 0 } }),
        { "data-key": index, "aria-pressed": String(each === entry) },
        make("span", {}, each.words),
        make("em", {}, each.loss ? `−${percent(each.loss)}` : ""),
        make("b", {}, percent(each.chance)),
      );
      row.style.setProperty("--chance", `${100 * each.chance}%`);
      return make("li", {}, row);
    });
    [list.hidden, steps.hidden] = [false, false];
    refill(list, rows);
    refill(steps, entry.move.play ? stepButtons : []);
    scrollTo(list, rows[entries.indexOf(entry)]);
    steps.querySelector("[aria-pressed=true]")?.scrollIntoView(CENTRED);
    const places = around([...entry.position.piles, ...chain], 0);
    this.#fill(places, [...piles.map((pile) => newPile(pile, marks)), ...ghosts.reverse()]);
  }

  /**
   * @param {Place[]} places All that the grid must hold.
   * @param {HTMLElement[]} elements
   */
  #fill(places, elements) {
    const [top, left] = [0, 1].map((axis) => Math.min(...places.map((at) => at[axis])));
    this.#extent = [top, left].map(
      (first, axis) => Math.max(...places.map((at) => at[axis])) - first + 1,
    );
    const free = places.map((at) => placed(at, "free"));
    for (const element of [...free, ...elements]) {
      const [row, column] = String(element.dataset.key).split(",").map(Number);
      element.style.gridArea = `${row - top + 1} / ${column - left + 1}`;
    }
    refill(this.#parts.piles, [...free, ...elements]);
    this.#fit();
  }

  #fit() {
    const [rows, columns] = this.#extent;
    const { piles } = this.#parts;
    const { width, height } = piles.getBoundingClientRect();
    const size = Math.floor(Math.min(width / columns, height / rows, LARGEST));
    piles.style.setProperty("--tile", `${Math.max(SMALLEST, size)}px`);
    piles.classList.toggle("small", size < SMALL);
    if (size < SMALLEST) piles.querySelector(".ghost, .way, .recent")?.scrollIntoView(CENTRED);
  }

  /**
   * A place on a pile draws that pile's card itself, smaller, so that the sum hides nothing.
   * @param {Spot} spot
   * @param {Placement[]} piles
   */
  #newSpot({ at, choose, way, isChosen }, piles) {
    const under = piles.find((pile) => isAt(pile, at));
    const there = labelled(placeWords(at), under?.card ?? t("app_empty"));
    const attributes = {
      class: way ? "spot way" : "spot",
      "data-key": `${at}`,
      "aria-label": way ? `${withSum(way)}. ${there}` : there,
      "aria-pressed": isChosen?.toString(),
    };
    const spot = button(choose, attributes);
    if (!way) return spot;
    const face = under ? tile(under.card) : make("b", {}, String(way.card));
    spot.append(face, make("span", {}, way.sum?.replaceAll(" ", "") ?? ""));
    const markOperands = () => {
      const operands = spot.matches(":hover, :focus") ? (way.operands ?? []).map(String) : [];
      for (const pile of this.#parts.piles.querySelectorAll(".pile")) {
        pile.classList.toggle("operand", operands.includes(pile.getAttribute("data-key") ?? ""));
      }
    };
    for (const event of ["pointerenter", "focus", "pointerleave", "blur"]) {
      spot.addEventListener(event, markOperands);
    }
    return spot;
  }
}

/**
 * @param {Place} at
 * @param {string} kind
 * @param {Node[]} children
 */
const placed = (at, kind, ...children) =>
  make("div", { class: kind, "data-key": `${at}`, "aria-hidden": kind !== "pile" }, ...children);

/**
 * @param {Placement} pile
 * @param {Record<string, Place[] | undefined>} marks The places that have each class.
 */
function newPile(pile, marks) {
  const element = placed(pile.at, "pile", tile(pile.card));
  for (const [mark, places = []] of Object.entries(marks)) {
    if (places.some((at) => isAt(pile, at))) element.classList.add(mark);
  }
  return set(element, { role: "img", "aria-label": labelled(placeWords(pile.at), pile.card) });
}
