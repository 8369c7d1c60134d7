// Cards, places and moves as the server names them, and as the player reads them.

import { upTo } from "../dom.js";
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
 * @typedef {{board: string, text: string}} Written The position as text, without and with its rules.
 *
 * @typedef {{rules: Rules, number?: string | null, numbering?: string}} Origin
 * @typedef {Origin & {played: number, won: boolean}} Summary
 * @typedef {object} Progress
 * @property {string} id Of the game as it stands.
 * @property {Move[][]} line Each move with its automatic ones; those after `played` are undone.
 * @property {Move[]} legal
 * @typedef {Position & Written & Summary & Progress} Game
 *
 * @typedef {"solved" | "impossible" | "undecided"} Verdict
 * @typedef {Move & {verdict: Verdict}} Judged
 * @typedef {Written & {verdict: Verdict, line: Move[][], notation: string}} Solution
 * @typedef {Record<"losing_move" | "winnable_after" | "lost_after", number | null>} Loss
 * @typedef {Loss & {verdict: Verdict, move: Move | null, better_move: Move | null}} Hint
 * @typedef {{games: Record<string, Rules>} & Record<"cells" | "columns" | "ranks", number[]>} Options
 *
 * @typedef {object} Doubt About a card of a screenshot.
 * @property {string} code That of its question.
 * @property {string} card
 * @property {string} place
 * @property {(string | null)[]} others What else it may be; null is no card at all.
 * @property {number[] | null} box Its middle, its top and its width in the picture.
 *
 * @typedef {Record<`freecell/${"new" | "show" | "move" | "go"}`, Game> & {
 *   "freecell/options": Options,
 *   "freecell/pick": {deal: number},
 *   "freecell/status": {verdict: Verdict},
 *   "freecell/hint": Hint,
 *   "freecell/analyse": {moves: Judged[]},
 *   "freecell/solve": Solution,
 *   "freecell/read": Position & {notices: string[]},
 *   "freecell/picture": Position & {doubts: Doubt[]},
 *   "freecell/write": Position & Written,
 * }} Replies
 */

export const RANKS = "A23456789TJQK";
export const SUITS = "CDHS";
export const CELL_LETTERS = "abcdefgk"; // As in standard notation.
export const FOUNDATION = "foundation";

/** @param {string} card */
export const rankOf = (card) => RANKS.indexOf(card[0]);
/** @param {string} card */
export const suitOf = (card) => SUITS.indexOf(card[1]);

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

/** @param {string} code Of a list of words, one for each rank or suit. */
export const wordsOf = (code) => t(code).split(" ");

/** @param {string} card */
function spokenCard(card) {
  const rank = wordsOf("app_rank_names")[rankOf(card)];
  return t("app_card", { rank, suit: wordsOf("app_suit_names")[suitOf(card)] });
}

/** @param {string[]} cards */
export const spokenCards = (cards) => cards.map(spokenCard).join(", ");

/** @param {string} card */
export const shortCard = (card) =>
  `${wordsOf("rank_names")[rankOf(card)]}${"♣♦♥♠"[suitOf(card)]}\ufe0e`;

/** @param {string} place A column goes by its number, and a cell by its letter. */
export function placeLabel(place) {
  const [kind, index] = splitPlace(place);
  return kind === "cell" ? CELL_LETTERS[index] : String(index + 1);
}

/** @param {string} place */
export const placeName = (place) =>
  t(`app_place_${splitPlace(place)[0]}`, { label: placeLabel(place) });

/** @param {Move} move */
export const spokenMove = ({ cards, from, to }) =>
  t("app_move", { cards: spokenCards(cards), from: placeName(from), to: placeName(to) });

/** @param {Move} move */
export const writtenMove = ({ cards, from, to }) =>
  `${cards.map(shortCard).join(" ")}, ${placeName(from)} → ${placeName(to)}`;

/** @type {(one: Move | undefined, other: Move | undefined) => boolean} */
export const isSameMove = (one, other) =>
  one?.cards[0] === other?.cards[0] && one?.to === other?.to;
