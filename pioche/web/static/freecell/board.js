// The table: cards that slide to their places, over a button for each place.

import { arrowKeys, make, picture, prefersCalm, set, upTo } from "../dom.js";
import { t } from "../words.js";
import {
  cardsAt,
  cardsHome,
  FOUNDATION,
  placeLabel,
  placeName,
  rankOf,
  splitPlace,
  spokenCards,
  suitOf,
} from "./cards.js";

const SLIDE_MS = 220;
const FOLLOW_MS = 90; // Between two automatic moves.
const IN_THE_AIR = 100;
const SHAPE = 84 / 60;
const CARDS_TALL = 5.2; // The top row, and a column of 13 whose indices all show.
const WIDEST = 132;

/**
 * @typedef {import("./cards.js").Position} Position
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{x: number, y: number, scale: number, depth: number, place: string}} Spot
 * @typedef {object} Layout
 * @property {number} width Of a card.
 * @property {Map<string, Box>} places
 * @property {Map<string, Spot>} cards
 */

export class Board {
  /** @type {Position | null} */
  #position = null;
  /** @type {Map<string, HTMLElement>} */
  #cards = new Map();
  /** @type {Map<string, HTMLElement>} */
  #places = new Map();
  /** @type {Layout | null} */
  #layout = null;
  /** @type {string[]} */
  #lifted = [];

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    arrowKeys(root);
    new ResizeObserver(() => this.#draw(null)).observe(root);
  }

  /**
   * @param {Position} position
   * @param {string[] | null} following Cards that move after the others, in this order; null to
   *     show the position at once.
   * @returns {number} Milliseconds until the last card has arrived.
   */
  show(position, following = []) {
    this.#position = position;
    this.#draw(prefersCalm() ? null : following);
    return following ? SLIDE_MS + FOLLOW_MS * following.length : 0;
  }

  /**
   * The place under an event, and its card if there is one.
   * @param {Event} event
   */
  hit({ target }) {
    const element = target instanceof Element ? target.closest("[data-place]") : null;
    if (!(element instanceof HTMLElement)) return null;
    return { place: element.dataset.place ?? "", card: element.dataset.card };
  }

  /** @param {string} name Of a card or a place. */
  element(name) {
    return this.#cards.get(name) ?? this.#places.get(name);
  }

  /**
   * Give a class to these cards and places, and to no others.
   * @param {string} mark
   * @param {string[]} names
   */
  mark(mark, names) {
    for (const [name, element] of [...this.#cards, ...this.#places]) {
      element.classList.toggle(mark, names.includes(name));
    }
  }

  /** @param {string | undefined} place The one whose button is pressed. */
  press(place) {
    for (const [name, element] of this.#places) element.ariaPressed = String(name === place);
  }

  /**
   * The places that a card overlaps, the most covered first.
   * @param {string} card
   */
  placesUnder(card) {
    const a = this.#cards.get(card)?.getBoundingClientRect() ?? new DOMRect();
    const overlaps = [...this.#places].map(([place, element]) => {
      const b = element.getBoundingClientRect();
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const along = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      return { place, area: Math.max(0, across) * Math.max(0, along) };
    });
    const touched = overlaps.filter(({ area }) => area > 0);
    return touched.sort((one, other) => other.area - one.area).map(({ place }) => place);
  }

  /** Let the cards that were lifted slide to their places. */
  putBack() {
    this.#lifted = [];
    this.#draw(prefersCalm() ? null : []);
  }

  /**
   * Hold cards away from their places, until `putBack`.
   * @param {string[]} cards
   * @param {number} right
   * @param {number} down
   */
  lift(cards, right, down) {
    this.#lifted = cards;
    for (const card of cards) {
      const [spot, element] = [this.#layout?.cards.get(card), this.#cards.get(card)];
      if (!spot || !element) continue;
      for (const animation of element.getAnimations()) animation.cancel();
      element.style.transform = transform({ x: spot.x + right, y: spot.y + down, scale: 1 });
      element.style.zIndex = String(IN_THE_AIR + spot.depth);
    }
  }

  /** @param {string[] | null} following */
  #draw(following) {
    const { clientWidth, clientHeight } = this.root;
    if (!this.#position || !clientWidth) return;
    const layout = layOut(this.#position, clientWidth, clientHeight);
    this.#layout = layout;
    this.root.style.setProperty("--card", `${layout.width}px`);
    this.root.style.setProperty("--slot", `${layout.places.get(FOUNDATION)?.height}px`);
    this.#drawPlaces(this.#position, layout.places);
    keepOnly(this.#cards, layout.cards);
    for (const [card, spot] of layout.cards) {
      const element = this.#cards.get(card) ?? this.#addCard(card);
      if (this.#lifted.includes(card) && element.dataset.place === spot.place) continue;
      const from = { transform: element.style.transform, zIndex: element.style.zIndex };
      element.style.transform = transform(spot);
      element.style.zIndex = String(spot.depth + 1);
      const staysInPlace = element.dataset.place === spot.place && Number(from.zIndex) < IN_THE_AIR;
      element.dataset.place = spot.place;
      if (!following || !from.transform || from.transform === element.style.transform) continue;
      const turn = following.indexOf(card) + 1;
      const zIndex = staysInPlace ? from.zIndex : IN_THE_AIR + spot.depth;
      element.animate(
        [from, { ...from, zIndex, offset: 0.01 }, { transform: element.style.transform, zIndex }],
        { duration: SLIDE_MS, delay: turn * FOLLOW_MS, easing: "ease-out", fill: "backwards" },
      );
    }
  }

  /** @param {string} card */
  #addCard(card) {
    const element = make(
      "div",
      { class: "card", "data-card": card },
      picture(`pioche-${card}`, "-0.5 -0.5 61 85"),
    );
    this.#cards.set(card, this.root.appendChild(element));
    return element;
  }

  /**
   * @param {Position} position
   * @param {Map<string, Box>} boxes
   */
  #drawPlaces(position, boxes) {
    keepOnly(this.#places, boxes);
    for (const [place, { x, y, width, height }] of boxes) {
      const element = this.#places.get(place) ?? this.root.appendChild(newPlace(place));
      this.#places.set(place, element);
      const cards = cardsAt(position, place);
      const words = spokenCards(cards) || t("app_empty");
      set(element, { "aria-label": t("app_labelled", { name: placeName(place), words }) });
      const [left, top] = [`${x}px`, `${y}px`];
      Object.assign(element.style, { left, top, width: `${width}px`, height: `${height}px` });
    }
  }
}

/** @param {string} place */
function newPlace(place) {
  const [kind] = splitPlace(place);
  const suit = (/** @type {number} */ n) => picture(`pioche-suit${n}`, "-22 -22 44 44");
  const slots =
    place === FOUNDATION
      ? upTo(4).map((n) => make("i", {}, suit(n)))
      : [make("i", {}, kind === "cell" ? placeLabel(place) : "")];
  const number = kind === "column" ? [make("small", {}, placeLabel(place))] : [];
  return make("button", { class: `place ${kind}`, "data-place": place }, ...number, ...slots);
}

/** @param {{x: number, y: number, scale: number}} spot */
const transform = ({ x, y, scale }) =>
  `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${scale.toFixed(3)})`;

/**
 * @param {Map<string, HTMLElement>} elements
 * @param {Map<string, unknown>} wanted
 */
function keepOnly(elements, wanted) {
  for (const [name, element] of elements) {
    if (wanted.has(name)) continue;
    element.remove();
    elements.delete(name);
  }
}

/**
 * Where each place and each card lies, on a table of any size.
 * @param {Position} position
 * @param {number} tableWidth
 * @param {number} tableHeight
 * @returns {Layout}
 */
function layOut(position, tableWidth, tableHeight) {
  const { columns, cells } = position;
  const margin = Math.min(20, tableWidth / 70, tableHeight / 40);
  const room = tableWidth - 2 * margin;
  const tallest = (tableHeight - 2 * margin) / CARDS_TALL;
  const width = Math.min(room / (columns.length * 1.05), tallest / SHAPE, WIDEST);
  const height = width * SHAPE;

  // The top row shrinks if it has more places than there are columns.
  const slots = cells.length + 4;
  const scale = Math.min(1, room / (slots * 1.05 + 0.15) / width);
  const pitch = Math.min(room / columns.length, width * 1.24);
  const gap = pitch - width;
  const topSpan = Math.min(room, Math.max(pitch * columns.length - gap, width * slots * 1.1));
  const topPitch = Math.min(width * scale * 1.12, (topSpan - width * scale * 1.15) / (slots - 1));
  const topLeft = (tableWidth - topSpan) / 2;
  const top = { y: margin, width: width * scale, height: height * scale };

  /** @type {Layout} */
  const layout = { width, places: new Map(), cards: new Map() };
  cells.forEach((card, index) => {
    const [place, x] = [`cell ${index + 1}`, topLeft + index * topPitch];
    layout.places.set(place, { ...top, x });
    if (card) layout.cards.set(card, { x, y: top.y, scale, depth: 0, place });
  });

  const homeX = upTo(4).map((suit) => topLeft + topSpan - top.width - (3 - suit) * topPitch);
  layout.places.set(FOUNDATION, { ...top, x: homeX[0], width: 3 * topPitch + top.width });
  for (const card of cardsHome(position)) {
    const [x, depth] = [homeX[suitOf(card)], rankOf(card)];
    layout.cards.set(card, { x, y: top.y, scale, depth, place: FOUNDATION });
  }

  const y = top.y + top.height + Math.max(18, height * 0.22);
  const length = tableHeight - margin - y;
  const widestFan = height * Math.min(0.45, Math.max(0.29, length / height / 13));
  columns.forEach((column, index) => {
    const place = `column ${index + 1}`;
    const x = (tableWidth - pitch * columns.length + gap) / 2 + index * pitch;
    const fan = Math.min(widestFan, (length - height) / Math.max(1, column.length - 1));
    layout.places.set(place, { x, y, width, height: length });
    column.forEach((card, depth) => {
      layout.cards.set(card, { x, y: y + depth * fan, scale: 1, depth, place });
    });
  });
  return layout;
}
