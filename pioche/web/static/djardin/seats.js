// What surrounds the table: the players and their cards, the stock, and the turns so far.

import { byId, make, upTo } from "../dom.js";
import { t } from "../words.js";
import { nameOf, turnWords } from "./moves.js";

/** @param {import("./moves.js").Game} game */
export function drawSeats(game) {
  const { seats, target } = game;
  const plates = seats.map(({ cards, score }, seat) =>
    make(
      "li",
      { "aria-current": seat === (game.over ? game.winner : game.seat) },
      make("span", { class: "back", "aria-hidden": true }, String(cards)),
      make("b", {}, nameOf(seats, seat)),
      make(
        "small",
        {},
        target ? t("dj_points", { count: score }) : t("dj_cards", { count: cards }),
      ),
      make("span", { class: "unseen" }, target ? t("dj_cards", { count: cards }) : ""),
      make("span", { class: "fan" }, ...upTo(cards).map(() => make("i"))),
    ),
  );
  byId("seats").replaceChildren(...plates);
  byId("stock-size").textContent = String(game.stock);
  byId("match-name").textContent = target
    ? t("dj_match_to", { game: game.number, target })
    : "Mathable Djardin";
  byId("match-detail").textContent = t("dj_turn", { number: game.turn });
  const rows = game.turns.map((turn, index) =>
    make("li", {}, make("small", {}, String(index + 1)), make("span", {}, turnWords(seats, turn))),
  );
  byId("turns").replaceChildren(...rows);
  byId("turns").scrollTop = byId("turns").scrollHeight;
}
