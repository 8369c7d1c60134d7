// The fields of a form that choose a game and its rules, and the links that carry them.

import { call } from "../api.js";
import { byId, find, make, reveal, upTo, wire } from "../dom.js";
import { choice, openDialog } from "../shell.js";
import { t } from "../words.js";

/**
 * @typedef {import("./cards.js").Rules} Rules
 * @typedef {{games: Record<string, Rules>, cells: number[], columns: number[], ranks: number[]}} Options
 */

const COUNTS = /** @type {const} */ (["cells", "columns", "ranks"]);

/** @type {Options | undefined} */
let options;

export async function ruleOptions() {
  options ??= /** @type {Options} */ (await call("freecell/options"));
  return options;
}

/** @param {string} game */
export const gameName = (game) => t(`app_game_${game}`);

/**
 * @param {HTMLElement} parent
 * @param {Rules} rules
 */
export async function showRuleFields(parent, rules) {
  const limits = await ruleOptions();
  const names = Object.keys(limits.games);
  const others = (/** @type {Rules} */ chosen) => [
    ...COUNTS.map((name) => {
      const [least, most] = limits[name];
      const counts = upTo(most + 1).slice(least);
      return choice(
        name,
        t(`app_rule_${name}`),
        counts.map((n) => [n, String(n)]),
        chosen[name],
      );
    }),
    // The relaxed games have no limit on a series to choose.
    ["cells", "columns", "single"].includes(chosen.series)
      ? choice(
          "series",
          t("app_rule_series"),
          ["cells", "columns", "single"].map((each) => [each, t(`app_series_${each}`)]),
          chosen.series,
        )
      : "",
  ];
  const game = choice(
    "game",
    t("app_rule_game"),
    names.map((name) => [name, gameName(name)]),
    rules.game,
  );
  const fields = make("div", { class: "fields" }, ...others(rules));
  game.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLSelectElement) {
      fields.replaceChildren(...others(limits.games[target.value]));
    }
  });
  parent.replaceChildren(
    game,
    make("details", {}, make("summary", {}, t("app_rule_more")), fields),
  );
}

/**
 * @param {Record<string, string>} fields Of a form, or of a link.
 * @returns {Partial<Rules>}
 */
export function rulesFrom(fields) {
  const names = ["game", "series"].filter((name) => fields[name]);
  const counts = COUNTS.filter((name) => fields[name]);
  return Object.fromEntries([
    ...names.map((name) => [name, fields[name]]),
    ...counts.map((name) => [name, Number(fields[name])]),
  ]);
}

/**
 * @param {Rules} rules
 * @param {Record<string, string>} start A deal and its numbering, or a board.
 */
function linkTo(rules, start) {
  const fields = Object.entries({ ...rules, ...start }).map(([name, value]) => [name, `${value}`]);
  return `${location.origin}/#freecell?${new URLSearchParams(fields)}`;
}

/**
 * Show a position as text, and as a link that plays it.
 * @param {{board: string, rules: Rules, number?: string | null, numbering?: string}} position
 */
export function share({ board, rules, number, numbering = "" }) {
  find("share-text", HTMLTextAreaElement).value = board;
  find("share-link", HTMLInputElement).value = linkTo(rules, { board });
  find("share-deal", HTMLInputElement).value = linkTo(rules, { deal: number ?? "", numbering });
  reveal({ "share-deal-row": number });
  byId("copied").replaceChildren();
  openDialog("share");
}

/** @param {string} id */
async function copy(id) {
  const field = /** @type {HTMLInputElement} */ (byId(id));
  field.select();
  const copied = navigator.clipboard.writeText(field.value);
  byId("copied").textContent = await copied.then(
    () => t("app_copied"),
    () => t("app_copy_yourself"),
  );
}

wire({
  "copy-text": () => copy("share-text"),
  "copy-link": () => copy("share-link"),
  "copy-deal": () => copy("share-deal"),
});
