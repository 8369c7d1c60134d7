// Djardin's cards and moves as the server gives them, and in words.

import { picture } from "../dom.js";
import { t } from "../words.js";

/**
 * @typedef {[number, number]} Place A row and a column.
 * @typedef {{card: number, at: Place, sum?: string, operands?: Place[]}} Placement
 * @typedef {{play?: Placement[], exchange?: number[], replace?: true | Placement}} Move
 * @typedef {{seat: number, kind: string, size: number, placements: Placement[]}} Turn
 * @typedef {{name: string | null, level: string | null, order: number}} Player A person has no
 *     level. Seats turn from game to game, and `order` is the seat in the first.
 *
 * @typedef {object} Summary
 * @property {(Player & {cards: number, score: number})[]} seats
 * @property {number | null} target The points that win the match.
 * @property {number} number Of this game in the match.
 * @property {number} turn
 * @property {boolean} finished Whether the whole match is over.
 *
 * @typedef {object} Sight What the person at the screen may see.
 * @property {string} id Of the save.
 * @property {number} seat Whose turn it is.
 * @property {number[] | null} hand Null while the screen passes from one person to the next.
 * @property {Placement[]} piles
 * @property {Placement[]} laid So far in this turn.
 * @property {Placement[]} ways What may be laid next.
 * @property {number | null} drawn
 * @property {boolean} can_draw
 * @property {number} stock
 * @property {Turn[]} turns
 * @property {boolean} over
 * @property {number | null} winner
 * @property {number} points
 * @typedef {Summary & Sight} Game
 * @typedef {Record<`djardin/${string}`, any>} Replies By route.
 */

/** @param {number} card */
export const tile = (card) => picture(`pioche-tile${card}`, "-0.5 -0.5 55 55");

/** @param {Player[]} seats */
export const inOrder = (seats) => seats.toSorted((a, b) => a.order - b.order);

/** @param {string} level */
export const levelName = (level) => t(`dj_level_${level}`);

/**
 * @param {Player[]} seats
 * @param {number} seat
 */
export function nameOf(seats, seat) {
  const { name, level } = seats[seat];
  const alike = inOrder(seats).filter((other) => other.level === level);
  const number = alike.length > 1 ? ` ${alike.indexOf(seats[seat]) + 1}` : "";
  return (
    name ||
    (level ? t("dj_bot", { level: levelName(level) }) : number ? t("dj_player") : t("dj_you")) +
      number
  );
}

/** @param {Placement} placement */
const withSum = ({ card, sum }) => (sum ? `${card} = ${sum}`.replaceAll(" ", "\u00a0") : `${card}`);

/** @param {Move} move */
export const placementsOf = ({ play, replace }) =>
  play ?? (typeof replace === "object" ? [replace] : []);

/** @param {Move} move */
export function moveWords({ play, exchange, replace }) {
  if (play) return t("dj_lay", { cards: play.map(({ card }) => card).join(", ") });
  if (exchange) return t("dj_exchange_named", { cards: exchange.join(", ") });
  return typeof replace === "object" ? t("dj_cover_here", { card: replace.card }) : t("dj_replace");
}

/**
 * A move in full, for those who do not see it on the table.
 * @param {Move} move
 */
export function spokenMove(move) {
  const where = placementsOf(move).map((each) =>
    t("app_labelled", {
      name: t("dj_place", { row: each.at[0], column: each.at[1] }),
      words: withSum(each),
    }),
  );
  return [moveWords(move), ...where].join(". ");
}

/**
 * @param {Player[]} seats
 * @param {Turn} turn
 */
export function turnWords(seats, { seat, kind, size, placements }) {
  const [who, cards] = [nameOf(seats, seat), placements.map(withSum).join(", ")];
  if (kind === "play") return t(who === t("dj_you") ? "dj_laid_you" : "dj_laid", { who, cards });
  if (kind === "exchange")
    return t(who === t("dj_you") ? "dj_exchanged_you" : "dj_exchanged", { who, count: size });
  return kind === "replace"
    ? t(who === t("dj_you") ? "dj_replaced_you" : "dj_replaced", { who, card: cards })
    : t(who === t("dj_you") ? "dj_passed_you" : "dj_passed", { who });
}
