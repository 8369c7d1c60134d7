// What every screen stands on: its state, the order of the player's actions, the guard against
// second taps, notices, dialogs and the saved games.

import { call, Refusal } from "./api.js";
import {
  button,
  byId,
  find,
  make,
  oneAtATime,
  onPress,
  picture,
  prefersCalm,
  recall,
  refill,
  set,
  upTo,
} from "./dom.js";
import { dateAndTime, t } from "./words.js";

const SECOND_TAP_MS = 500;
const SAME_SPOT_PIXELS = 24;
const MAX_IMPORT_MIB = 32;
const CONFETTI_COLOURS = ["#fffdf7", "#ffc83d", "#ff8a80", "#8fd3ff"];

/**
 * @typedef {object} Screen
 * @property {(link: URLSearchParams) => unknown} enter
 * @property {() => void} [leave] Ends the screen's searches.
 * @property {(event: KeyboardEvent) => boolean} [press] Whether the key was one of its shortcuts.
 */

/**
 * All that a screen shows. It changes only through `update`, which draws it.
 * @template {object} State
 */
export class Store {
  #state;
  #draw;

  /**
   * @param {State} state
   * @param {(state: State, before: State) => void} draw
   */
  constructor(state, draw) {
    this.#state = state;
    this.#draw = draw;
  }

  /** @returns {Readonly<State>} */
  get state() {
    return this.#state;
  }

  /** @param {Partial<State>} changes */
  update(changes = {}) {
    const before = this.#state;
    this.#state = { ...before, ...changes };
    this.#draw(this.#state, before);
  }
}

const actions = { last: Promise.resolve(), waiting: 0, endedAt: 0 };

/**
 * Run an action after those asked for before it, so that quick fingers lose no move.
 * @param {() => unknown} action
 */
export function inTurn(action) {
  set(document.body, { "data-busy": ++actions.waiting > 0 });
  actions.last = actions.last
    .then(() => notify(""))
    .then(action)
    .catch(report)
    .then(() => {
      actions.endedAt = performance.now();
      set(document.body, { "data-busy": --actions.waiting > 0 });
    });
  return actions.last;
}

/**
 * A tap may put another control under the finger, and Enter may move the focus to one. So a second
 * tap on the same spot, or a second Enter, does nothing until the first one's result could be seen.
 * Within one element marked `data-repeats`, and in a text field, every tap counts.
 */
export function ignoreSecondTaps() {
  /** @type {{x: number, y: number, time: number, group: Element | null} | null} */
  let first = null;
  let isIgnored = false;

  /** @type {(event: Event, x: number, y: number) => void} */
  const judge = ({ target }, x, y) => {
    const groups = "[data-repeats], textarea, input:not([type=checkbox])";
    const group = target instanceof Element ? target.closest(groups) : null;
    const time = performance.now();
    isIgnored =
      first !== null && isNear(x, y) && isSoon(first.time) && !(group && group === first.group);
    if (!isIgnored) first = { x, y, time, group };
  };
  /** @type {(x: number, y: number) => boolean} */
  const isNear = (x, y) =>
    first !== null && Math.hypot(x - first.x, y - first.y) < SAME_SPOT_PIXELS;
  const isSoon = (/** @type {number} */ time) => {
    const isItsResult = actions.endedAt < time + 4 * SECOND_TAP_MS; // Later, it is a bot's move.
    const shownAt = isItsResult ? Math.max(time, actions.endedAt) : time;
    return performance.now() < shownAt + SECOND_TAP_MS;
  };
  const drop = (/** @type {Event} */ event) => {
    if (!isIgnored) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.type === "click") isIgnored = false; // A screen reader sends the next one alone.
  };

  const early = { capture: true };
  addEventListener("pointerdown", (event) => judge(event, event.clientX, event.clientY), early);
  addEventListener("pointermove", ({ clientX, clientY }) => {
    if (!isNear(clientX, clientY)) first = null;
  });
  addEventListener(
    "keydown",
    (event) => {
      const isPress =
        ["Enter", " "].includes(event.key) && !(event.target instanceof HTMLTextAreaElement);
      if (!isPress) [first, isIgnored] = [null, false];
      else if (event.repeat) isIgnored = true;
      else judge(event, -SAME_SPOT_PIXELS, -SAME_SPOT_PIXELS);
    },
    early,
  );
  for (const type of ["pointerdown", "mousedown", "keydown", "click"])
    addEventListener(type, drop, early);
}

/**
 * For screen readers alone.
 * @param {string} words
 */
export function announce(words) {
  const log = byId("announcements");
  log.append(make("p", {}, words));
  if (log.childElementCount > 8) log.firstElementChild?.remove();
}

/**
 * Say something in the open dialog, or else in the status box, until the next action.
 * @param {string} words
 */
export function notify(words) {
  const shown =
    document.querySelector("dialog[open] .problem") ??
    document.querySelector("main:not([hidden]) .notice");
  if (shown) shown.textContent = words;
}

/**
 * Show a refusal. Cancelled work is no news.
 * @param {unknown} error
 */
export function report(error) {
  if (error instanceof Refusal) notify(error.message);
  else if (!(error instanceof DOMException && error.name === "AbortError")) reportError(error);
}

/**
 * Show the state of a search in a status box.
 * @param {string} id
 * @param {string} state
 * @param {string} headline
 * @param {string} detail
 */
export function showStatus(id, state, headline, detail = "") {
  const [strong, span] = set(byId(id), { "data-state": state }).children;
  strong.textContent = headline;
  span.textContent = detail;
}

/** Give the status boxes and the dialogs the parts that they all have. */
export function completeMarkup() {
  for (const box of document.querySelectorAll(".status")) {
    box.append(make("strong"), make("span"), make("p", { class: "notice", role: "alert" }));
  }
  for (const footer of document.querySelectorAll("dialog footer")) {
    footer.prepend(make("p", { class: "problem", role: "alert" }));
  }
  for (const close of document.querySelectorAll("dialog .close")) {
    if (close instanceof HTMLElement) onPress(close, closeDialog);
  }
}

/** @param {string} id */
export function openDialog(id) {
  closeDialog();
  const dialog = find(id, HTMLDialogElement);
  dialog.querySelector(".problem")?.replaceChildren();
  dialog.showModal();
  return dialog;
}

export function closeDialog() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

export const isDialogOpen = () => document.querySelector("dialog[open]") !== null;

/**
 * The dialog stays open, with the reason, if `action` is refused.
 * @param {string} id Of a form.
 * @param {(fields: Record<string, string>) => Promise<unknown>} action
 */
export function onSubmit(id, action) {
  const form = find(id, HTMLFormElement);
  const submit = oneAtATime(() => {
    const fields = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
    return action(Object.fromEntries(fields)).then(closeDialog, report);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
}

/**
 * @param {string} name
 * @param {string} label
 * @param {[string | number, string][]} choices Each value, and its words.
 * @param {string | number} chosen
 */
export function choice(name, label, choices, chosen) {
  const options = choices.map(([value, words]) =>
    make("option", { value, selected: String(value) === String(chosen) }, words),
  );
  return make("label", {}, make("span", {}, label), make("select", { name }, ...options));
}

/**
 * The game that this tab was on; else the last one played; else null.
 * @template {"freecell" | "djardin"} Kind
 * @param {Kind} kind
 */
export async function lastGame(kind) {
  const opened = async (/** @type {string | undefined} */ id) => {
    try {
      return id ? await call(`${kind}/show`, { id }) : null;
    } catch (error) {
      const codes = ["no_such_saved_game", "damaged_game"];
      if (!(error instanceof Refusal && codes.includes(error.code))) throw error;
      if (error.code === "damaged_game") report(error);
      return null;
    }
  };
  return (await opened(recall(kind, ""))) ?? opened((await call(`${kind}/games`))[0]?.id);
}

/**
 * Change a game. If another tab has gone on with it, this says so, and gives the game as it is.
 * @type {typeof call}
 */
export async function changeGame(route, body) {
  const game = await call(route, body);
  if ("behind" in game) notify(t("game_moved_on"));
  return game;
}

async function exportGames() {
  const file = new Blob([(await call("games/export")).text], { type: "application/json" });
  const download = `pioche-games-${new Date().toISOString().slice(0, 10)}.json`;
  make("a", { href: URL.createObjectURL(file), download }).click();
}

/** @param {File} file */
async function importGames(file) {
  const limit = MAX_IMPORT_MIB;
  if (file.size > limit * 2 ** 20) return notify(t("app_file_too_large", { limit }));
  notify((await call("games/import", { text: await file.text() })).notice);
}

/**
 * @param {"freecell" | "djardin"} kind
 * @param {(summary: any) => string} describe
 * @param {(game: any) => unknown} resume
 */
export async function chooseSavedGame(kind, describe, resume) {
  /** @param {import("./api.js").Saved} game */
  const row = ({ id, time, ...summary }) => {
    const open = async () => {
      resume(await call(`${kind}/show`, { id }));
      closeDialog();
    };
    const remove = async () => {
      if (!bin.classList.contains("asking")) {
        return set(bin, { class: "asking" }).replaceChildren(t("app_really_delete"));
      }
      list(await call(`${kind}/delete`, { id }));
      const isOnScreen = recall(kind, "").split(".")[0] === id.split(".")[0];
      if (isOnScreen) resume((await lastGame(kind)) ?? (await call(`${kind}/new`)));
    };
    const bin = button(() => inTurn(remove), {}, t("app_delete"));
    const words = [make("span", {}, describe(summary)), make("small", {}, dateAndTime(time))];
    return make(
      "li",
      { class: "with-button" },
      button(() => inTurn(open), {}, ...words),
      bin,
    );
  };
  const list = (/** @type {import("./api.js").Saved[]} */ games) =>
    refill(
      byId("saved-list"),
      games.length ? games.map(row) : [make("li", {}, t("app_no_saved_games"))],
    );
  const refresh = async () => list(await call(`${kind}/games`));
  const chooser = find("games-file", HTMLInputElement);
  chooser.onchange = () => {
    const [file] = chooser.files ?? [];
    chooser.value = ""; // Or the same file could not be chosen again.
    if (file) inTurn(() => importGames(file).then(refresh));
  };
  byId("import-games").onclick = () => chooser.click();
  byId("saved-export").onclick = () => inTurn(exportGames);
  await refresh();
  openDialog("saved");
}

/**
 * A shower of suits, for a win.
 * @param {HTMLElement} table
 * @param {number} delay Milliseconds, for the last cards to arrive.
 */
export function celebrate(table, delay) {
  if (prefersCalm()) return;
  for (const index of upTo(48)) {
    const suit = picture(`pioche-suit${index % 4}`, "-11 -11 22 22");
    const piece = table.appendChild(make("i", { class: "confetti" }, suit));
    piece.style.left = `${100 * Math.random()}%`;
    piece.style.fill = CONFETTI_COLOURS[Math.floor(Math.random() * CONFETTI_COLOURS.length)];
    const sway = Math.random() - 0.5;
    const landed = {
      translate: `${200 * sway}px ${table.clientHeight + 60}px`,
      rotate: `${3 * sway}turn`,
    };
    const duration = 1800 + 1400 * Math.random();
    const timing = { duration, delay: delay + 25 * index, easing: "ease-in" };
    piece.animate([landed], timing).onfinish = () => piece.remove();
  }
}
