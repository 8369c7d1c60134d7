// The table: cards that slide to their places, over a button for each place.

import { arrowKeys, make, picture, prefersCalm, set, upTo } from "../dom.js";
import { t } from "../words.js";
import { cardsAt, FOUNDATION, face, placeName, splitPlace, spokenCard } from "./cards.js";
import { layOut } from "./layout.js";

const SLIDE_MS = 220;
const FOLLOW_MS = 90; // Between two automatic moves.
const IN_THE_AIR = 100;

/** @typedef {import("./cards.js").Position} Position */

export class Board {
  /** @type {Position | null} */
  #position = null;
  /** @type {Map<string, HTMLElement>} */
  #cards = new Map();
  /** @type {Map<string, HTMLElement>} */
  #places = new Map();
  /** @type {import("./layout.js").Layout | null} */
  layout = null;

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

  /**
   * Hold cards away from their places, until the next `show`.
   * @param {string[]} cards
   * @param {number} right
   * @param {number} down
   */
  lift(cards, right, down) {
    for (const card of cards) {
      const [spot, element] = [this.layout?.cards.get(card), this.#cards.get(card)];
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
    this.layout = layout;
    this.root.style.setProperty("--card", `${layout.width}px`);
    this.root.style.setProperty("--slot", `${layout.places.get(FOUNDATION)?.height}px`);
    this.#drawPlaces(this.#position, layout.places);
    keepOnly(this.#cards, layout.cards);
    for (const [card, spot] of layout.cards) {
      const element = this.#cards.get(card) ?? this.#addCard(card);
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
    const element = make("div", { class: "card", "data-card": card }, face(card));
    this.#cards.set(card, this.root.appendChild(element));
    return element;
  }

  /**
   * @param {Position} position
   * @param {Map<string, import("./layout.js").Box>} boxes
   */
  #drawPlaces(position, boxes) {
    keepOnly(this.#places, boxes);
    for (const [place, { x, y, width, height }] of boxes) {
      const element = this.#places.get(place) ?? this.root.appendChild(newPlace(place));
      this.#places.set(place, element);
      const cards = cardsAt(position, place);
      const words = cards.map(spokenCard).join(", ") || t("app_empty");
      set(element, { "aria-label": t("app_labelled", { name: placeName(place), words }) });
      const [left, top] = [`${x}px`, `${y}px`];
      Object.assign(element.style, { left, top, width: `${width}px`, height: `${height}px` });
    }
  }
}

/** @param {string} place */
function newPlace(place) {
  const [kind, index] = splitPlace(place);
  const suit = (/** @type {number} */ n) => picture(`pioche-suit${n}`, "-22 -22 44 44");
  const slots =
    place === FOUNDATION
      ? upTo(4).map((n) => make("i", {}, suit(n)))
      : [make("i", {}, kind === "cell" ? String(index + 1) : "")];
  const number = kind === "column" ? [make("small", {}, String(index + 1))] : [];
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
