// The dialog that seats people and bots for a game or a match.

import { call } from "../api.js";
import { byId, make, upTo, wire } from "../dom.js";
import { choice, chooseSavedGame, inTurn, onSubmit, openDialog } from "../shell.js";
import { t } from "../words.js";
import { levelName, nameOf } from "./moves.js";

const PERSON = "person";

/**
 * @typedef {import("./moves.js").Game} Game
 * @typedef {{levels: string[], seats: number, deck: number[], longest_name: number}} Options
 */

/** @type {Options | undefined} */
let options;

export async function djardinOptions() {
  options ??= /** @type {Options} */ (await call("djardin/options"));
  return options;
}

/** @param {import("./moves.js").Player[]} players The last match's. */
export async function askForMatch(players) {
  const { levels, seats, longest_name } = await djardinOptions();
  const rows = upTo(seats).map((seat) => {
    /** @type {[string, string][]} */
    const kinds = levels.map((level) => [level, t("dj_bot", { level: levelName(level) })]);
    kinds.unshift([PERSON, t("dj_person")]);
    if (seat >= 2) kinds.unshift(["", t("dj_nobody")]);
    const chosen = seat < players.length ? (players[seat].level ?? PERSON) : "";
    const kind = choice(`kind${seat}`, t("dj_seat", { number: seat + 1 }), kinds, chosen);
    const field = { name: `name${seat}`, maxlength: longest_name, value: players[seat]?.name };
    const name = make("label", {}, make("span", {}, t("dj_name")), make("input", field));
    const showName = () => {
      name.hidden = kind.querySelector("select")?.value !== PERSON;
    };
    kind.addEventListener("change", showName);
    showName();
    return make("div", { class: "fields" }, kind, name);
  });
  byId("new-seats").replaceChildren(...rows);
  openDialog("new-djardin");
}

/** @param {import("./moves.js").Summary} summary */
function describe({ seats, target, turn, finished }) {
  const names = seats.map(({ score }, seat) => nameOf(seats, seat) + (target ? ` (${score})` : ""));
  return `${names.join(", ")} · ${finished ? t("dj_finished") : t("dj_turn", { number: turn })}`;
}

/** @param {(game: Game) => void} open */
export function onMatchChosen(open) {
  onSubmit("new-djardin-form", async (fields) => {
    const seats = upTo((await djardinOptions()).seats).flatMap((seat) => {
      const [kind, name] = [fields[`kind${seat}`], fields[`name${seat}`].trim() || null];
      if (!kind) return [];
      return kind === PERSON ? { name, level: null } : { name: null, level: kind };
    });
    const game = await call("djardin/new", { seats, target: Number(fields.target) || null });
    await inTurn(() => open(game));
  });
  wire({ "saved-djardin": () => inTurn(() => chooseSavedGame("djardin", describe, open)) });
}
