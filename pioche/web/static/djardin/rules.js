// The house rules and the deck: the fields that choose them, and what a screen shows of them.

import { byId, make } from "../dom.js";
import { choice } from "../shell.js";
import { t } from "../words.js";

const SIGNS = { "+": "sum", "-": "difference", "*": "product", "/": "quotient" };

/**
 * @typedef {object} Chosen
 * @property {string} deck As typed.
 * @property {number} hand_size
 * @property {number} extra_draw
 * @property {number | null} max_exchange
 * @property {boolean} no_replace
 * @property {boolean} no_cover
 * @property {string} operations
 *
 * @typedef {{chosen: Chosen, cards: number[], faces: string, sentences: string[]}} Rules
 */

/** @type {(label: string, field: HTMLElement) => HTMLElement} */
const withLabel = (label, field) => make("label", {}, make("span", {}, t(label)), field);

/** @type {(name: string, label: string, checked: boolean) => HTMLElement} */
const toggle = (name, label, checked) =>
  make(
    "label",
    { class: "switch" },
    make("span", {}, t(label)),
    make("input", { name, type: "checkbox", role: "switch", checked }),
  );

/**
 * @param {Chosen} chosen
 * @param {import("./moves.js").Options} options
 */
export function ruleFields(chosen, { hand_sizes, extra_draws }) {
  /** @type {(name: "hand_size" | "extra_draw", numbers: number[]) => HTMLElement} */
  const among = (name, numbers) =>
    choice(
      name,
      t(`dj_choose_${name}`),
      numbers.map((number) => [number, String(number)]),
      chosen[name],
    );
  const limit = { name: "max_exchange", type: "number", min: 1, value: chosen.max_exchange };
  const operations = Object.entries(SIGNS).map(([sign, name]) =>
    toggle(name, `dj_choose_${name}`, chosen.operations.includes(sign)),
  );
  return make(
    "div",
    { class: "rule-fields" },
    make(
      "div",
      { class: "fields" },
      among("hand_size", hand_sizes),
      among("extra_draw", extra_draws),
    ),
    withLabel("dj_choose_max_exchange", make("input", limit)),
    toggle("replace", "dj_choose_replace", !chosen.no_replace),
    toggle("cover", "dj_choose_cover", !chosen.no_cover),
    make("div", { class: "fields" }, ...operations),
    withLabel("dj_choose_deck", make("textarea", { name: "deck", rows: 3 }, chosen.deck)),
  );
}

/**
 * @param {Record<string, string>} fields Of a form that holds `ruleFields`.
 * @returns {Chosen}
 */
export const chosenRules = (fields) => ({
  deck: fields.deck,
  hand_size: Number(fields.hand_size),
  extra_draw: Number(fields.extra_draw),
  max_exchange: Number(fields.max_exchange) || null,
  no_replace: !fields.replace,
  no_cover: !fields.cover,
  operations: Object.entries(SIGNS)
    .flatMap(([sign, name]) => (fields[name] ? sign : []))
    .join(""),
});

/**
 * Load the faces that the standard deck lacks, and put any house rules at the head of the guides.
 * @param {Rules} rules
 * @param {string} guide The code of a guide's words.
 */
export function showRules({ faces, sentences }, guide) {
  byId("deck-faces").replaceChildren(
    new DOMParser().parseFromString(faces, "image/svg+xml").documentElement,
  );
  const house = sentences.length ? [t("dj_house_rules_first"), ...sentences, "", ""] : [];
  for (const element of document.querySelectorAll(`[data-text=${guide}]`)) {
    element.textContent = house.join("\n") + t(guide);
  }
}
