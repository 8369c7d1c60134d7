// The review of a game: for each of a person's turns, the odds, the best move and the cost.

import { percent, t } from "../words.js";
import { moveWords, nameOf, placementsOf } from "./moves.js";

const NOTICEABLE = 0.005; // Less would be shown as 0%.

/**
 * @typedef {import("./moves.js").Move} Move
 * @typedef {object} Judged
 * @property {number} turn
 * @property {number} seat
 * @property {number} chance
 * @property {number} loss
 * @property {Move} best
 * @property {Move} played
 * @property {import("./moves.js").Place | null} better_pile For the card of a replacement.
 * @property {import("./moves.js").Placement[]} piles
 * @property {number[]} hand
 */

/**
 * @param {import("./moves.js").Player[]} seats
 * @param {Judged[]} turns
 * @returns {import("./advice.js").Entry[]}
 */
export function reviewed(seats, turns) {
  const isShared = seats.filter(({ level }) => !level).length > 1;
  return turns.map(({ turn, seat, chance, loss, best, played, better_pile, piles, hand }) => {
    const [covering] = placementsOf(played);
    const isPileWrong = better_pile && covering && best.replace;
    const better = isPileWrong ? { replace: { ...covering, at: better_pile } } : best;
    const isBest = loss < NOTICEABLE;
    const words = `${turn}. ${moveWords(played)}`;
    return {
      move: isBest ? played : better,
      chance,
      words: isShared ? t("app_labelled", { name: nameOf(seats, seat), words }) : words,
      cost: isBest ? "" : `−${percent(loss)}`,
      status: isBest
        ? [t("dj_well_played", { turn }), moveWords(played)]
        : [
            t("dj_turn_cost", { turn, percent: percent(loss) }),
            t("dj_better", { move: moveWords(better) }),
          ],
      position: { piles, hand },
    };
  });
}
