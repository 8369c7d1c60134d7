// The player's hand: picking cards up and putting them down, by tap, drag or key.
// It knows no rules. It chooses among the legal moves that the server lists.

import { set } from "../dom.js";
import { announce, inTurn } from "../shell.js";
import { t } from "../words.js";
import { cardsAt, FOUNDATION, splitPlace, spokenCard } from "./cards.js";

const DRAG_PIXELS = 6;

/**
 * @typedef {import("./cards.js").Game} Game
 * @typedef {import("./cards.js").Move} Move
 * @typedef {{from: string, cards: string[]}} Held
 */

export class Hand {
  /** @type {Game | null} */
  #game = null;
  /** @type {Held | null} */
  #held = null;
  /** @type {(Held & {x: number, y: number, pointer: number, isMoving: boolean}) | null} */
  #drag = null;
  #board;
  #play;

  /**
   * @param {import("./board.js").Board} board
   * @param {(move: Move) => Promise<unknown>} play
   */
  constructor(board, play) {
    this.#board = board;
    this.#play = play;
    const { root } = board;
    root.addEventListener("click", (event) => {
      const hit = board.hit(event);
      inTurn(() => (hit ? this.choose(hit.place, hit.card) : this.hold(null)));
    });
    root.addEventListener("pointerdown", (event) => this.#grab(event));
    root.addEventListener("pointermove", (event) => this.#carry(event));
    root.addEventListener("pointerup", (event) => this.#drop(event));
    root.addEventListener("pointercancel", (event) => this.#drop(event));
  }

  /** @param {Game} game */
  reset(game) {
    this.#game = game;
    this.#drag = null;
    this.hold(null);
  }

  /**
   * The first choice picks up, and the second puts down. The same place twice plays its
   * likeliest move.
   * @param {string} place
   * @param {string} [card]
   */
  async choose(place, card) {
    const held = this.#held;
    if (held && held.from !== place) return this.#put(held, place);
    const picked = this.#pick(place, card);
    if (!held || (card && picked?.cards[0] !== held.cards[0])) return this.hold(picked);
    const move = this.#likeliest(held);
    return move ? this.#play(move) : this.hold(null);
  }

  /** @param {number} change How many more cards of the column to hold. */
  resize(change) {
    if (!this.#held || !this.#game) return;
    const { from, cards } = this.#held;
    this.hold({
      from,
      cards: cardsAt(this.#game, from).slice(-Math.max(1, cards.length + change)),
    });
  }

  /** @param {Held | null} held */
  hold(held) {
    this.#held = held;
    const game = this.#game;
    const targets = (game?.legal ?? [])
      .filter((move) => move.from === held?.from && held.cards.includes(move.cards[0]))
      .map(({ to }) => (game && to !== FOUNDATION && cardsAt(game, to).at(-1)) || to);
    this.#board.mark("held", held?.cards ?? []);
    this.#board.mark("target", targets);
    for (const place of this.#board.root.querySelectorAll("button")) {
      set(place, { "aria-pressed": place.dataset.place === held?.from });
    }
    if (held) announce(t("app_holding", { cards: held.cards.map(spokenCard).join(", ") }));
  }

  /**
   * From this card down or, with no card, the most that can move.
   * @param {string} from
   * @param {string} [card]
   * @returns {Held | null}
   */
  #pick(from, card) {
    if (!this.#game || from === FOUNDATION) return null;
    const there = cardsAt(this.#game, from);
    const lengths = this.#movesFrom(from).map((move) => move.cards.length);
    const cards = there.slice(card ? there.indexOf(card) : -Math.max(1, ...lengths));
    return cards.length ? { from, cards } : null;
  }

  /** @param {string} from */
  #movesFrom(from) {
    const moves = this.#game?.legal.filter((move) => move.from === from) ?? [];
    return moves.sort((a, b) => b.cards.length - a.cards.length);
  }

  /**
   * As many of the held cards as may go there; failing that, any move between the two places.
   * @param {Held} held
   * @param {string} to
   */
  #legal({ from, cards }, to) {
    const moves = this.#movesFrom(from).filter((move) => move.to === to);
    return moves.find((move) => move.cards.length <= cards.length) ?? moves[0];
  }

  /**
   * A move that is not legal is sent all the same, so that the server says why.
   * @param {Held} held
   * @param {string} to
   */
  #put(held, to) {
    return this.#play(this.#legal(held, to) ?? { from: held.from, cards: held.cards, to });
  }

  /**
   * Home, else on a card, else to an empty column or a cell.
   * @param {Held} held
   */
  #likeliest({ from, cards }) {
    const order = (/** @type {Move} */ { to }) => {
      if (to === FOUNDATION) return 0;
      if (splitPlace(to)[0] === "cell") return 3;
      return this.#game && cardsAt(this.#game, to).length ? 1 : 2;
    };
    const moves = this.#movesFrom(from).filter((move) => move.cards[0] === cards[0]);
    return moves.sort((a, b) => order(a) - order(b))[0];
  }

  /** @param {PointerEvent} event */
  #grab(event) {
    const hit = this.#board.hit(event);
    if (event.button !== 0 || !event.isPrimary) return;
    const held = hit?.card ? this.#pick(hit.place, hit.card) : null;
    const start = { x: event.clientX, y: event.clientY, pointer: event.pointerId };
    this.#drag = held && { ...held, ...start, isMoving: false };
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
      this.hold(drag);
    }
    this.#board.lift(drag.cards, right, down);
  }

  /** @param {PointerEvent} event */
  #drop(event) {
    const drag = this.#drag;
    if (drag?.pointer !== event.pointerId) return;
    this.#drag = null;
    if (!drag.isMoving) return;
    const under = event.type === "pointerup" ? this.#placesUnder(drag.cards[0]) : [];
    const to = under.find((place) => place === drag.from || this.#legal(drag, place)) ?? under[0];
    inTurn(() => {
      if (to && to !== drag.from) return this.#put(drag, to);
      this.hold(null);
      return this.#game && this.#board.show(this.#game);
    });
  }

  /**
   * The places that a card overlaps, the most covered first.
   * @param {string} card
   */
  #placesUnder(card) {
    const a = this.#board.element(card)?.getBoundingClientRect() ?? new DOMRect();
    const overlaps = [...this.#board.root.querySelectorAll("button")].map((place) => {
      const b = place.getBoundingClientRect();
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const along = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      return { place: place.dataset.place ?? "", area: Math.max(0, across) * Math.max(0, along) };
    });
    const touched = overlaps.filter(({ area }) => area > 0);
    return touched.sort((one, other) => other.area - one.area).map(({ place }) => place);
  }
}
