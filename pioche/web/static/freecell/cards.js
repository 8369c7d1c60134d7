// Cards, places and moves as the server names them, and as the player reads them.

import { make, picture, upTo } from "../dom.js";
import { t } from "../words.js";

/**
 * @typedef {{game: string, cells: number, columns: number, series: string, ranks: number}} Rules
 * @typedef {{cards: string[], from: string, to: string}} Move
 * @typedef {object} Position A card is "7H"; a column lists its buried card first.
 * @property {Rules} rules
 * @property {string[][]} columns
 * @property {(string | null)[]} cells
 * @property {number[]} foundations How many cards of each suit are home.
 *
 * @typedef {{number: string | null, played: number, won: boolean, rules: Rules}} Summary
 * @typedef {object} Progress
 * @property {string} id Of the save.
 * @property {string} board The position as text.
 * @property {string} numbering
 * @property {Move[][]} line Each move with its automatic ones; those after `played` are undone.
 * @property {Move[]} legal
 * @typedef {Position & Summary & Progress} Game
 * @typedef {Record<`freecell/${string}`, any>} Replies By route.
 */

export const RANKS = "A23456789TJQK";
export const SUITS = "CDHS";
export const FOUNDATION = "foundation";

/** @param {string} card */
export const rankOf = (card) => RANKS.indexOf(card[0]);
/** @param {string} card */
export const suitOf = (card) => SUITS.indexOf(card[1]);
/** @param {string} card */
export const face = (card) => picture(`pioche-${card}`, "-0.5 -0.5 61 85");

/** @param {Position} position */
export const cardsHome = ({ foundations }) =>
  foundations.flatMap((count, suit) => upTo(count).map((rank) => RANKS[rank] + SUITS[suit]));

/**
 * @param {string} place "column 3", "cell 1" or "foundation".
 * @returns {[string, number]} Its kind, and its index from 0.
 */
export function splitPlace(place) {
  const [kind, number] = place.split(" ");
  return [kind, Number(number) - 1];
}

/**
 * @param {Position} position
 * @param {string} place
 * @returns {string[]} For the foundations, their top cards.
 */
export function cardsAt(position, place) {
  const [kind, index] = splitPlace(place);
  if (kind === "column") return position.columns[index] ?? [];
  if (kind === "cell") return [position.cells[index] ?? []].flat();
  return position.foundations.flatMap((count, suit) =>
    count ? RANKS[count - 1] + SUITS[suit] : [],
  );
}

/** @param {string} card */
export const spokenCard = (card) =>
  t("app_card", {
    rank: t("app_rank_names").split(" ")[rankOf(card)],
    suit: t("app_suit_names").split(" ")[suitOf(card)],
  });

/** @param {string} place */
export function placeName(place) {
  const [kind, index] = splitPlace(place);
  return (
    { column: t("app_column", { number: index + 1 }), cell: t("app_cell", { number: index + 1 }) }[
      kind
    ] ?? t("app_foundations")
  );
}

/** @param {Move} move */
export const spokenMove = ({ cards, from, to }) =>
  t("app_move", {
    cards: cards.map(spokenCard).join(", "),
    from: placeName(from),
    to: placeName(to),
  });

/** @param {string} card */
export const shortCard = (card) =>
  `${t("app_ranks").split(" ")[rankOf(card)]}${"♣♦♥♠"[suitOf(card)]}\ufe0e`;

/** @param {Move} move */
export function writtenMove({ cards, to }) {
  const more = cards.length > 1 ? ` +${cards.length - 1}` : "";
  return `${shortCard(cards[0])}${more} → ${placeName(to)}`;
}

/** @param {string} card */
export const cardChip = (card) =>
  make("b", { class: `chip suit-${card[1]}`, "aria-hidden": true }, shortCard(card));
