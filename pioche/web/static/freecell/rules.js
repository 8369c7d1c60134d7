// A game's rules: in its name, as the fields of a form, and in the links that share it.

import { button, byId, make, upTo } from "../dom.js";
import { choice, notify, openDialog } from "../shell.js";
import { t } from "../words.js";

/**
 * @typedef {import("./cards.js").Rules} Rules
 * @typedef {import("./cards.js").Options} Options
 * @typedef {import("./cards.js").Origin} Origin
 */

const COUNTS = /** @type {const} */ (["cells", "columns", "ranks"]);
const SERIES = ["cells", "columns", "single"]; // The relaxed games have no limit to choose.

/**
 * The game, whatever differs from its own rules, and the deal.
 * @param {Origin} origin
 * @param {Options} options
 */
export function title({ rules, number, numbering }, { games }) {
  const own = games[rules.game];
  const counts = COUNTS.filter((name) => rules[name] !== own[name]);
  const parts = [
    t(`app_game_${rules.game}`),
    ...counts.map((name) => t(`count_of_${name}`, { count: rules[name] })),
    rules.series !== own.series && t(`app_series_${rules.series}`),
    number && numbering === "pysol" && "PySolFC",
    number ? t("app_deal_number", { number }) : t("app_my_position"),
  ];
  return parts.filter(Boolean).join(" · ");
}

/**
 * @param {string} id Of the element that takes the fields.
 * @param {Rules} rules
 * @param {Options} options
 */
export function showRuleFields(id, rules, options) {
  /** @type {(name: keyof Rules, values: (string | number)[], word: (value: any) => string) => Node} */
  const field = (name, values, word) =>
    choice(
      name,
      t(`setting_${name}`),
      values.map((each) => [each, word(each)]),
      rules[name],
    );
  const game = field("game", Object.keys(options.games), (name) => t(`app_game_${name}`));
  game.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLSelectElement)) return;
    showRuleFields(id, options.games[target.value], options);
    byId(id).querySelector("select")?.focus();
  });
  const series = field("series", SERIES, (name) => t(`setting_series_${name}`));
  const counts = COUNTS.map((name) =>
    field(name, upTo(options[name][1] + 1).slice(options[name][0]), String),
  );
  byId(id).replaceChildren(game, SERIES.includes(rules.series) ? series : make("span"), ...counts);
}

/**
 * @param {Record<string, string>} fields Of a form.
 * @returns {Rules}
 */
export function rulesFrom({ game, series = "unlimited", cells, columns, ranks }) {
  return { game, series, cells: Number(cells), columns: Number(columns), ranks: Number(ranks) };
}

/**
 * @param {Rules} rules
 * @param {Record<string, string>} start A deal and its numbering, or a board.
 */
export function linkTo(rules, start) {
  const fields = Object.entries({ ...rules, ...start }).map(([name, value]) => [name, `${value}`]);
  return new URL(`#freecell?${new URLSearchParams(fields)}`, location.href).href;
}

/** @param {Origin & import("./cards.js").Written} position */
export function share({ board, text, rules, number, numbering = "" }) {
  showCopies("app_share", {
    "share-text": ["app_as_text", text],
    "share-link": ["app_as_link", linkTo(rules, { board })],
    ...(number && { "share-deal": ["app_deal_link", linkTo(rules, { deal: number, numbering })] }),
  });
}

/**
 * Open a dialog of texts to copy.
 * @param {string} heading A code of the catalogue.
 * @param {Record<string, string[]>} texts By the id of its field: a label's code, and the text.
 */
export function showCopies(heading, texts) {
  const rows = Object.entries(texts).map(([id, [label, text]]) => {
    const lines = Math.min(8, text.split("\n").length);
    const field = make("textarea", { id, rows: lines, wrap: "off", readonly: true }, text);
    const copy = async () => {
      field.select();
      try {
        await navigator.clipboard.writeText(text);
        notify(t("app_copied"));
      } catch {
        notify(t("app_copy_yourself"));
      }
    };
    const name = make("label", { for: id }, t(label));
    return make("div", { class: "with-button" }, name, button(copy, {}, t("app_copy")), field);
  });
  byId("share-title").textContent = t(heading);
  byId("copies").replaceChildren(...rows);
  openDialog("share");
}
