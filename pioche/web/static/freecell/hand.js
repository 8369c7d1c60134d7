// The player's hand: picking cards up and putting them down, by tap, drag or key.
// It knows no rules. It chooses among the legal moves that the engine lists.

import { announce, inTurn, notify } from "../shell.js";
import { t } from "../words.js";
import { cardsAt, FOUNDATION, shortCard, splitPlace, spokenCards } from "./cards.js";

const DRAG_PIXELS = 6;

/**
 * @typedef {import("./cards.js").Game} Game
 * @typedef {import("./cards.js").Move} Move
 * @typedef {object} Held
 * @property {string} from
 * @property {string[]} cards
 * @property {boolean} isExact Whether the player chose the card, and not only its place.
 */

export class Hand {
  /** @type {{held: Held, x: number, y: number, pointer: number, isMoving: boolean} | null} */
  #drag = null;
  #store;
  #board;
  #play;

  /**
   * @param {import("./play.js").Store} store
   * @param {import("./board.js").Board} board
   * @param {(move: Move) => Promise<unknown>} play
   */
  constructor(store, board, play) {
    this.#store = store;
    this.#board = board;
    this.#play = play;
    const { root } = board;
    root.addEventListener("click", (event) => {
      if (this.#drag?.isMoving) return; // The click that ends a drag.
      const hit = board.hit(event);
      inTurn(() => {
        // The second half of a double tap picks nothing up, if the first has put a card down.
        if (event.detail === 2 && !store.state.held) return;
        return hit ? this.choose(hit.place, hit.card) : this.hold(null);
      });
    });
    root.addEventListener("pointerdown", (event) => this.#grab(event));
    root.addEventListener("pointermove", (event) => this.#carry(event));
    root.addEventListener("pointerup", (event) => this.#drop(event));
    root.addEventListener("pointercancel", (event) => this.#drop(event));
  }

  /**
   * The first choice picks up, and the second puts down. The same place twice plays its
   * likeliest move.
   * @param {string} place
   * @param {string} [card]
   */
  async choose(place, card) {
    const { game, held } = this.#store.state;
    if (!game) return;
    if (held && held.from !== place) return this.#put(game, held, place);
    const picked = pick(game, place, card);
    if (!held || (card && picked?.cards[0] !== held.cards[0])) return this.hold(picked);
    const move = likeliest(game, held);
    if (move) return this.#play(move);
    this.hold(null);
    notify(t("app_cannot_move", { card: shortCard(held.cards[0]) }));
  }

  /** @param {number} change How many more cards of the column to hold. */
  resize(change) {
    const { game, held } = this.#store.state;
    if (!game || !held) return;
    const cards = cardsAt(game, held.from).slice(-Math.max(1, held.cards.length + change));
    this.hold({ from: held.from, cards, isExact: true });
  }

  /** @param {Held | null} held */
  hold(held) {
    this.#store.update({ held, playing: null });
    if (held) announce(t("app_holding", { cards: spokenCards(held.cards) }));
  }

  /**
   * A move that is not legal is sent all the same, so that the engine says why.
   * @param {Game} game
   * @param {Held} held
   * @param {string} to
   */
  #put(game, held, to) {
    this.hold(null);
    const legal = movesOf(game, held).find((move) => move.to === to);
    return this.#play(legal ?? { from: held.from, cards: held.cards, to });
  }

  /** @param {PointerEvent} event */
  #grab(event) {
    const [hit, { game }] = [this.#board.hit(event), this.#store.state];
    if (!game || event.button !== 0 || !event.isPrimary) return;
    this.#store.update({ playing: null });
    const held = hit?.card ? pick(game, hit.place, hit.card) : null;
    const start = { x: event.clientX, y: event.clientY, pointer: event.pointerId };
    this.#drag = held && { held, ...start, isMoving: false };
  }

  /** @param {PointerEvent} event */
  #carry(event) {
    const drag = this.#drag;
    if (drag?.pointer !== event.pointerId || !event.buttons) return;
    const [right, down] = [event.clientX - drag.x, event.clientY - drag.y];
    if (!drag.isMoving) {
      if (Math.hypot(right, down) < DRAG_PIXELS) return;
      drag.isMoving = true;
      this.#board.root.setPointerCapture(event.pointerId);
      this.hold(drag.held);
    }
    this.#board.lift(drag.held.cards, right, down);
  }

  /** @param {PointerEvent} event */
  #drop(event) {
    const drag = this.#drag;
    if (drag?.pointer !== event.pointerId) return;
    setTimeout(() => {
      if (this.#drag === drag) this.#drag = null;
    });
    if (!drag.isMoving) return;
    const { held } = drag;
    const under = event.type === "pointerup" ? this.#board.placesUnder(held.cards[0]) : [];
    inTurn(() => {
      const { game } = this.#store.state;
      if (!game) return;
      const places = [held.from, ...movesOf(game, held).map((move) => move.to)];
      const to = under.find((place) => places.includes(place)) ?? under[0] ?? held.from;
      return to === held.from ? this.hold(null) : this.#put(game, held, to);
    }).then(() => this.#board.putBack());
  }
}

/**
 * The legal moves of the held cards. If only their place was chosen, as in standard notation, a
 * part of them may go where the whole does not fit; an empty column takes all or none.
 * @param {Game} game
 * @param {Held} held
 */
export function movesOf(game, { from, cards, isExact }) {
  const mayTakePart = (/** @type {string} */ to) =>
    !isExact && (splitPlace(to)[0] !== "column" || cardsAt(game, to).length > 0);
  return game.legal.filter(
    (move) => move.from === from && (move.cards[0] === cards[0] || mayTakePart(move.to)),
  );
}

/**
 * From this card down or, with no card, the most that can move.
 * @param {Game} game
 * @param {string} from
 * @param {string} [card] It may have left since the tap.
 * @returns {Held | null}
 */
function pick(game, from, card) {
  const there = cardsAt(game, from);
  if (from === FOUNDATION || !there.length || (card && !there.includes(card))) return null;
  const lengths = game.legal.filter((move) => move.from === from).map((move) => move.cards.length);
  const cards = there.slice(card ? there.indexOf(card) : -Math.max(1, ...lengths));
  return { from, cards, isExact: Boolean(card) };
}

/**
 * Home, else on a card, else to an empty column or a cell.
 * @param {Game} game
 * @param {Held} held
 */
function likeliest(game, held) {
  const order = (/** @type {Move} */ { to }) => {
    if (to === FOUNDATION) return 0;
    if (splitPlace(to)[0] === "cell") return 3;
    return cardsAt(game, to).length ? 1 : 2;
  };
  return movesOf(game, { ...held, isExact: true }).sort((a, b) => order(a) - order(b))[0];
}
