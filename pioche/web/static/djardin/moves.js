// Djardin's games and moves as web/djardin.py gives them, and in words.

import { percent, t } from "../words.js";

const NOTICEABLE = 0.005; // A smaller loss would be shown as 0%.

/**
 * @typedef {[number, number]} Place A row and a column.
 * @typedef {{card: number, at: Place, sum?: string, operands?: Place[]}} Placement
 * @typedef {{play?: Placement[], exchange?: number[], replace?: true | Placement}} Move
 * @typedef {{seat: number, kind: string, size: number, placements: Placement[]}} Turn
 * @typedef {{piles: Placement[], hand: number[]}} Position
 *
 * @typedef {object} Seat
 * @property {string | null} name
 * @property {string | null} level A person has none.
 * @property {number} order Seats turn from game to game: this was its seat in the first.
 * @property {number} cards
 * @property {number} score
 *
 * @typedef {object} Summary
 * @property {string} id
 * @property {Seat[]} seats
 * @property {number | null} target The points that win the match.
 * @property {number} number Of this game in the match.
 * @property {number} turn
 * @property {boolean} over
 * @property {number | null} winner
 * @property {boolean} finished Whether the whole match is over.
 *
 * @typedef {object} Sight What the person at the screen may see.
 * @property {number} seat Whose turn it is.
 * @property {number[] | null} hand Null while the screen passes from one person to the next.
 * @property {number | null} holder Whose hand that is.
 * @property {Placement[]} piles
 * @property {Placement[]} laid So far in this turn.
 * @property {Placement[]} ways What may be laid next.
 * @property {number | null} drawn
 * @property {import("./rules.js").Rules} rules
 * @property {number} exchange_limit
 * @property {boolean} can_replace
 * @property {number} stock
 * @property {Turn[]} turns
 * @property {number} points
 * @typedef {Summary & Sight} Game
 *
 * @typedef {Position & {moves: {move: Move, chance: number}[], cut_short: boolean}} Advice
 * @typedef {{turn: number, seat: number, cards: number[], stock: number}} Counts
 * @typedef {{played: Move, best: Move, better_pile: Placement | null, cut_short: boolean}} Choice
 * @typedef {Position & Counts & Choice & {chance: number, loss: number}} Judged
 * @typedef {{seats: number, longest_name: number, highest_target: number}} Limits
 * @typedef {{levels: string[], hand_sizes: number[], extra_draws: number[]}} Choices
 * @typedef {Limits & Choices & {rules: import("./rules.js").Rules}} Options
 *
 * @typedef {Record<`djardin/${"new" | "show" | "act" | "next" | "bot"}`, Game>
 *   & Record<`djardin/${"games" | "delete"}`, (Summary & {time: number})[]>
 *   & Record<`djardin/${"advise" | "advise-table"}`, Advice>
 *   & {"djardin/options": Options, "djardin/review": Judged[]}} Replies By route.
 *
 * @typedef {object} Entry A line of the advice or of the review.
 * @property {Position} position
 * @property {Move} move To show there.
 * @property {number} chance
 * @property {string} words
 * @property {[string, string]} status A headline and a detail.
 * @property {number} loss
 * @property {Counts} [counts] If they are not the present ones.
 * @property {Placement} [mistake] A drawn card on the wrong pile.
 */

/**
 * @param {{at: Place}} thing
 * @param {Place | null} place
 */
export const isAt = ({ at }, place) => `${at}` === `${place}`;

/**
 * @param {Placement[]} piles
 * @param {Placement[]} placements
 */
export const afterLaying = (piles, placements) => [
  ...new Map([...piles, ...placements].map(({ card, at }) => [`${at}`, { card, at }])).values(),
];

/**
 * The places of some cards in a hand.
 * @param {number[]} hand
 * @param {number[]} cards
 */
export function indicesIn(hand, cards) {
  /** @type {number[]} */
  const indices = [];
  for (const card of cards) {
    indices.push(hand.findIndex((held, index) => held === card && !indices.includes(index)));
  }
  return indices;
}

/**
 * @param {number[]} hand
 * @param {number[]} cards
 */
export function without(hand, cards) {
  const gone = indicesIn(hand, cards);
  return hand.filter((_, index) => !gone.includes(index));
}

/** @param {Move} move */
export const placementsOf = ({ play, replace }) =>
  play ?? (typeof replace === "object" ? [replace] : []);

/** @param {Move} move */
export const cardsOf = ({ play = [], exchange }) => exchange ?? play.map(({ card }) => card);

/** @param {Seat[]} seats */
export const inOrder = (seats) => seats.toSorted((a, b) => a.order - b.order);

/** @param {Seat[]} seats */
export const isShared = (seats) => seats.filter(({ level }) => !level).length > 1;

/** @type {(name: string | number, words: string | number) => string} */
export const labelled = (name, words) => t("app_labelled", { name, words });

/** @param {Place} place */
export const placeWords = ([row, column]) => t("dj_place", { row, column });

/** @param {string} level */
export const botName = (level) => t("dj_bot", { level: t(`dj_level_${level}`) });

/**
 * @param {Seat[]} seats
 * @param {number} seat
 */
export function nameOf(seats, seat) {
  const { name, level } = seats[seat];
  const alike = inOrder(seats).filter((other) => other.level === level);
  const number = alike.length > 1 ? ` ${alike.indexOf(seats[seat]) + 1}` : "";
  return name || (level ? botName(level) : t(number ? "dj_player" : "dj_you")) + number;
}

/** @type {(seats: Seat[], seat: number) => boolean} */
const isYou = (seats, seat) => !seats[seat].level && !seats[seat].name && !isShared(seats);

/** @param {Placement} placement */
export const withSum = ({ card, sum }) =>
  sum ? `${card} = ${sum}`.replaceAll(" ", "\u00a0") : `${card}`;

/**
 * @param {Move} move
 * @param {Position} position
 */
export function moveWords(move, { piles }) {
  const cards = cardsOf(move).join(", ");
  if (cards) return t(move.play ? "dj_lay" : "dj_exchange_named", { cards });
  const [covering] = placementsOf(move);
  const under = covering && piles.find((pile) => isAt(pile, covering.at));
  return under ? t("dj_put_on", { card: covering.card, under: under.card }) : t("dj_replace");
}

/**
 * @param {Seat[]} seats
 * @param {Turn} turn
 */
export function turnWords(seats, { seat, kind, size, placements }) {
  const values = { who: nameOf(seats, seat), cards: placements.map(withSum).join(", ") };
  const code = isYou(seats, seat) ? `dj_you_did_${kind}` : `dj_they_did_${kind}`;
  return t(code, { ...values, count: size });
}

/** @param {Summary} summary Of a game that is over. */
export function resultWords({ seats, winner, target, finished }) {
  if (winner === null) return t("dj_drawn_game");
  const won = target && finished ? "match" : "game";
  const code = isYou(seats, winner) ? `dj_you_win_${won}` : `dj_they_win_${won}`;
  return t(code, { who: nameOf(seats, winner) });
}

/**
 * @param {Advice} advice
 * @returns {Entry[]}
 */
export const adviceEntries = (advice) =>
  advice.moves.map(({ move, chance }) => {
    const words = moveWords(move, advice);
    const wins = move.play?.length === advice.hand.length;
    const headline = wins ? t("dj_this_wins") : t("dj_chance", { percent: percent(chance) });
    const detail = advice.cut_short ? t("win_search_cut_short") : words;
    return { position: advice, move, chance, words, status: [headline, detail], loss: 0 };
  });

/**
 * @param {Seat[]} seats
 * @param {Judged[]} turns
 * @returns {Entry[]}
 */
export const reviewEntries = (seats, turns) =>
  turns.map((judged) => {
    const { turn, seat, chance, played, best, better_pile } = judged;
    const loss = judged.loss < NOTICEABLE ? 0 : judged.loss;
    const did = moveWords(played, judged);
    const words = played.replace ? labelled(t("dj_replace"), did) : did;
    const onBetterPile = better_pile && { replace: better_pile };
    const better = (best.replace && onBetterPile) || best;
    const detail = [t("dj_better", { move: moveWords(better, judged) })];
    if (onBetterPile && better === best) {
      detail.push(t("dj_better_pile", { move: moveWords(onBetterPile, judged) }));
    }
    return {
      position: judged,
      counts: judged,
      move: loss ? better : played,
      mistake: loss && better_pile ? placementsOf(played)[0] : undefined,
      chance,
      loss,
      words: `${turn}. ${isShared(seats) ? labelled(nameOf(seats, seat), words) : words}`,
      status: loss
        ? [t("dj_turn_cost", { turn, percent: percent(loss) }), detail.join(" ")]
        : [t("dj_well_played", { turn }), judged.cut_short ? t("win_search_cut_short") : words],
    };
  });
