// "My table": the player copies a real table and hand, and gets advice with odds.

import {
  arrowKeys,
  button,
  byId,
  enable,
  make,
  recall,
  refill,
  remember,
  reveal,
  set,
  upTo,
  wire,
} from "../dom.js";
import { report, showStatus } from "../shell.js";
import { t } from "../words.js";
import { Advice } from "./advice.js";
import { tile } from "./moves.js";
import { around, isAt, Piles } from "./piles.js";
import { djardinOptions } from "./setup.js";

/**
 * @typedef {import("./moves.js").Place} Place
 * @typedef {{piles: import("./moves.js").Placement[], hand: number[], opponents: string[]}} Table
 */

/** @type {Place[]} */
const SQUARE = [
  [0, 0],
  [0, 1],
  [1, 0],
  [1, 1],
];

/** @returns {Table} */
const emptyTable = () => ({ piles: [], hand: [], opponents: ["8"] });
const firstGap = () => SQUARE.find((at) => !table.piles.some((pile) => isAt(pile, at))) ?? null;

let table = recall("table", emptyTable());
/** @type {Place | null} Where the next card goes; null for the hand. */
let place = firstGap();
let isDrawing = false; // After a replacement, the next card picked is the one that was drawn.
/** @type {number[]} */
let deck = [];
const piles = new Piles(byId("real-piles"));
const advice = new Advice(byId("table-advice"), "table-status", draw);

export async function enter() {
  const options = await djardinOptions();
  deck = options.deck;
  document.title = `${t("dj_table_title")} · Pioche`;
  const picks = [...new Set(deck)].map((card) =>
    button(() => (isDrawing ? askForAdvice(card) : put(card)), { "data-key": card }, String(card)),
  );
  byId("values").replaceChildren(...picks);
  for (const field of byId("other-hands").querySelectorAll("input")) field.remove();
  byId("other-hands").append(...upTo(options.seats - 1).map(opponentField));
  changed();
}

export function leave() {
  advice.close();
}

/** @param {number} index */
function opponentField(index) {
  const field = make("input", { type: "number", min: 1, placeholder: "–" });
  set(field, {
    value: table.opponents[index],
    "aria-label": t("dj_opponent", { number: index + 1 }),
  });
  field.addEventListener("input", () => {
    table.opponents[index] = field.value;
    changed();
  });
  return field;
}

function changed() {
  isDrawing = false;
  advice.close();
  remember("table", table);
  draw();
}

/** @param {Place | null} at */
function choosePlace(at) {
  place = at;
  changed();
}

/** @param {Place | null} at */
function clearPlace(at) {
  table.piles = table.piles.filter((pile) => !isAt(pile, at));
}

/** @param {number} card */
function put(card) {
  const wasOpening = firstGap() !== null;
  clearPlace(place);
  if (place) table.piles.push({ card, at: place });
  else table.hand = [...table.hand, card].sort((a, b) => a - b);
  choosePlace(wasOpening && place ? firstGap() : place);
}

function draw() {
  const spots = around(table.piles).map((at) => ({
    at,
    isChosen: !isDrawing && isAt({ at }, place),
    choose: () => choosePlace(at),
  }));
  piles.show(table.piles, advice.chosen ? { ghosts: advice.ghosts } : { spots });
  const advised = advice.indicesIn(table.hand);
  const cards = table.hand.map((card, index) => {
    const remove = () => {
      table.hand.splice(index, 1);
      choosePlace(null);
    };
    const attributes = { class: advised.includes(index) && "advised", "data-key": index };
    return button(
      remove,
      { ...attributes, "aria-label": t("dj_remove_card", { card }) },
      tile(card),
    );
  });
  const add = {
    class: "add",
    "data-key": "add",
    "aria-pressed": `${!place && !isDrawing}`,
    "aria-label": t("dj_add_to_hand"),
  };
  byId("real-hand").style.setProperty("--count", String(Math.max(8, cards.length + 1)));
  refill(byId("real-hand"), [...cards, button(() => choosePlace(null), add, "+")]);

  if (advice.chosen) showStatus("table-status", "solved", ...advice.chosen.status);
  else if (isDrawing) showStatus("table-status", "open", t("dj_pick_drawn"));
  else
    showStatus(
      "table-status",
      "open",
      place ? t("dj_pick_for_place") : t("dj_pick_for_hand"),
      t("dj_pick_guide"),
    );
  dimSpentValues();
  const isEditing = !advice.chosen;
  reveal({
    values: isEditing,
    "table-advise": isEditing,
    "table-remove": isEditing,
    "table-follow": !isEditing,
    "table-edit": !isEditing,
  });
  enable({
    "table-advise": table.piles.length && table.hand.length,
    "table-remove": table.piles.some((pile) => isAt(pile, place)),
  });
}

/** A value of which the table and the hand hold every copy cannot be picked. */
function dimSpentValues() {
  const seen = [...table.hand, ...table.piles.map(({ card }) => card)];
  for (const pick of byId("values").children) {
    const copies = (/** @type {number[]} */ cards) =>
      cards.filter((card) => String(card) === pick.textContent).length;
    set(pick, { "aria-disabled": copies(seen) >= copies(deck) });
  }
}

/** @param {number | null} drawn */
function askForAdvice(drawn = null) {
  const opponents = table.opponents.filter(Boolean).map(Number);
  advice.ask("djardin/advise-table", { ...table, opponents, drawn }).catch(report);
}

/** Make the advised move on the copy. The cards that it draws are for the player to enter. */
function follow() {
  if (advice.chosen?.move.replace === true) {
    advice.close();
    isDrawing = true;
    draw();
    return byId("values").querySelector("button")?.focus();
  }
  const used = advice.indicesIn(table.hand);
  table.hand = table.hand.filter((_, index) => !used.includes(index));
  for (const { card, at } of advice.ghosts) {
    clearPlace(at);
    table.piles.push({ card, at });
  }
  edit();
}

function edit() {
  choosePlace(null);
  byId("table-advise").focus();
}

arrowKeys(byId("real-hand"));
arrowKeys(byId("values"));
wire({
  "table-advise": () => askForAdvice(),
  "table-follow": follow,
  "table-edit": edit,
  "table-remove": () => {
    clearPlace(place);
    changed();
  },
  "table-clear": () => {
    table = { ...emptyTable(), opponents: table.opponents };
    choosePlace(firstGap());
  },
});

export default () => ({ enter, leave });
