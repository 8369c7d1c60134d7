// "My position": a board is filled by picking cards, or from a text or a screenshot.

import { call, Refusal } from "../api.js";
import {
  arrowKeys,
  button,
  byId,
  enable,
  find,
  make,
  recall,
  refill,
  remember,
  set,
  upTo,
  wire,
} from "../dom.js";
import {
  Store as BaseStore,
  inTurn,
  isDialogOpen,
  notify,
  onSubmit,
  openDialog,
  showStatus,
} from "../shell.js";
import { t } from "../words.js";
import { Board } from "./board.js";
import {
  cardsAt,
  cardsHome,
  FOUNDATION,
  placeName,
  RANKS,
  rankOf,
  SUITS,
  shortCard,
  splitPlace,
  spokenCards,
  suitOf,
  wordsOf,
} from "./cards.js";
import { pictureIn, showDoubts, wirePictures } from "./picture.js";
import { linkTo, rulesFrom, share, showRuleFields, title } from "./rules.js";

const FIRST_PLACE = "column 1";
const AFRESH = { place: FIRST_PLACE, under: null, doubts: [] };

/**
 * @typedef {import("./cards.js").Position} Position
 * @typedef {object} State
 * @property {import("./cards.js").Options | null} options
 * @property {Position} draft
 * @property {import("./cards.js").Doubt[]} doubts Those of a screenshot that are still open.
 * @property {Pick<State, "draft" | "place" | "doubts">[]} earlier For Undo.
 * @property {string} place Where the next card goes.
 * @property {string | null} under The card of that column under which it goes; null for the end.
 * @property {string} typedRank Waiting for its suit.
 * @typedef {BaseStore<State>} Store
 */

/** @returns {import("../shell.js").Screen} */
export default function editorScreen() {
  const board = new Board(byId("draft"));
  const draft = emptyBoard({ game: "freecell", cells: 4, columns: 8, series: "cells", ranks: 13 });
  /** @type {State} */
  const first = {
    options: null,
    draft: recall("draft", draft),
    doubts: recall("doubts", []),
    earlier: [],
    place: FIRST_PLACE,
    under: null,
    typedRank: "",
  };
  const store = new BaseStore(first, (state) => draw(store, board, state));
  // A first tap chooses a place, and a tap on a card of the chosen place chooses that card.
  board.root.addEventListener("click", (event) => {
    const [hit, { place, under }] = [board.hit(event), store.state];
    if (!hit) return;
    const isInside = hit.place === place && splitPlace(place)[0] !== "cell" && hit.card !== under;
    choosePlace(store, hit.place, isInside ? hit.card : null);
  });
  wireButtons(store);
  wirePasting(store);
  wirePictures(
    () => openWithRules(store, "picture"),
    (reading) => change(store, reading, "", { ...AFRESH, doubts: reading.doubts }),
  );
  return {
    enter: () => {
      store.update();
      return loadOptions(store);
    },
    press: (event) => press(store, event),
  };
}

/**
 * @param {import("./cards.js").Rules} rules
 * @returns {Position}
 */
const emptyBoard = (rules) => ({
  rules,
  columns: upTo(rules.columns).map(() => []),
  cells: upTo(rules.cells).map(() => null),
  foundations: [0, 0, 0, 0],
});

/** @param {Position} position */
const deckOf = ({ rules }) =>
  [...SUITS].flatMap((suit) => upTo(rules.ranks).map((rank) => RANKS[rank] + suit));

/** @param {Position} position In the order in which they are filled. */
const placesOf = ({ columns, cells }) => [
  ...columns.map((_, index) => `column ${index + 1}`),
  ...cells.map((_, index) => `cell ${index + 1}`),
  FOUNDATION,
];

/** @type {(draft: Position, card: string) => string | undefined} Its column or cell. */
const placeOf = (draft, card) =>
  placesOf(draft).find((place) => place !== FOUNDATION && cardsAt(draft, place).includes(card));

/** @type {(draft: Position, card: string) => Position} */
const without = ({ rules, columns, cells, foundations }, card) => ({
  rules,
  columns: columns.map((column) => column.filter((each) => each !== card)),
  cells: cells.map((each) => (each === card ? null : each)),
  foundations: [...foundations],
});

/**
 * @param {Store} store
 * @param {Position} draft
 * @param {string} news What the player must be told of the change.
 * @param {Partial<State>} more
 */
function change(store, { rules, columns, cells, foundations }, news, more = {}) {
  const { draft, place, doubts } = store.state;
  const earlier = [...store.state.earlier, { draft, place, doubts }];
  store.update({ draft: { rules, columns, cells, foundations }, earlier, ...more });
  keep(store, news);
}

/** @type {(store: Store, news: string) => void} */
function keep({ state }, news) {
  remember("draft", state.draft);
  remember("doubts", state.doubts);
  notify(news);
}

/** @type {(store: Store, draft: Position, news: string) => void} */
function startAgain(store, draft, news) {
  byId("picture-shown").replaceChildren();
  change(store, draft, news, AFRESH);
}

/** @type {(store: Store, card: string, truly: string) => void} The two cards change places. */
function settle(store, card, truly) {
  const { draft } = store.state;
  const swapped = (/** @type {string} */ each) => ({ [card]: truly, [truly]: card })[each] ?? each;
  const columns = draft.columns.map((column) => column.map(swapped));
  const cells = draft.cells.map((each) => each && swapped(each));
  // A question that this leaves with one answer is settled too.
  const doubts = store.state.doubts.flatMap((doubt) => {
    const now = swapped(doubt.card);
    const others = [doubt.card, ...doubt.others].filter((each) => each !== truly && each !== now);
    const isOpen = now !== truly && (others.length > 0 || doubt.others.length === 0);
    return isOpen ? [{ ...doubt, card: now, others }] : [];
  });
  change(store, { ...draft, columns, cells }, "", { doubts, under: null });
}

/** @param {Store} store */
function undo(store) {
  const { earlier } = store.state;
  store.update({ ...earlier.at(-1), earlier: earlier.slice(0, -1), under: null, typedRank: "" });
  keep(store, "");
}

/** @type {(store: Store, place: string, under?: string | null) => void} */
function choosePlace(store, place, under = null) {
  store.update({ place, under, typedRank: "" });
  notify("");
  focusPlace();
}

/** The keyboard then types for that place, and Space and Enter press no card. */
const focusPlace = () =>
  byId("draft").querySelector("button.chosen")?.closest("button")?.focus({ preventScroll: true });

/**
 * Put a card in the chosen place, wherever it was. No other card leaves a column or a cell.
 * @param {Store} store
 * @param {string} card
 */
function put(store, card) {
  const { draft, place, under } = store.state;
  const [[kind, index], from, next] = [
    splitPlace(place),
    placeOf(draft, card),
    without(draft, card),
  ];
  const names = { card: shortCard(card), place: placeName(place) };
  if (!deckOf(draft).includes(card)) return notify(t("app_not_in_deck", names));
  let news = from ? t("app_moved", { ...names, from: placeName(from) }) : "";
  let following = place;
  if (kind === "column") {
    const column = next.columns[index];
    if (card === under) return;
    column.splice(under ? column.indexOf(under) : column.length, 0, card);
  } else if (kind === "cell") {
    const there = next.cells[index];
    if (there) return notify(t("app_cell_full", { ...names, card: shortCard(there) }));
    next.cells[index] = card;
    if (next.cells.includes(null)) following = `cell ${next.cells.indexOf(null) + 1}`;
  } else {
    next.foundations[suitOf(card)] = rankOf(card) + 1;
    const lost = cardsHome(draft).filter((each) => !cardsHome(next).includes(each));
    if (lost.length) news = takenOff(lost, place);
  }
  const doubts = store.state.doubts.filter((doubt) => doubt.card !== card);
  change(store, next, news, { place: following, under: kind === "column" ? under : null, doubts });
}

/** @type {(cards: string[], place: string) => string} */
const takenOff = (cards, place) =>
  t("app_taken_off", { cards: cards.map(shortCard).join(" "), place: placeName(place) });

/** @param {State} state */
const removable = ({ draft, place, under }) =>
  under ?? (place === FOUNDATION ? undefined : cardsAt(draft, place).at(-1));

/** @param {Store} store */
function remove(store) {
  const [{ draft, place }, card] = [store.state, removable(store.state)];
  if (!card) return;
  const [there, next] = [cardsAt(draft, place), without(draft, card)];
  if (place === FOUNDATION) {
    const foundations = draft.foundations.with(suitOf(card), rankOf(card));
    return change(store, { ...draft, foundations }, takenOff([card], place), { under: null });
  }
  const under = there[there.indexOf(card) + 1] ?? null; // The next card picked fills the gap.
  change(store, next, takenOff([card], place), { under });
}

/**
 * A card may be typed: its rank, then its suit. Enter and Tab go on to the next place.
 * @param {Store} store
 * @param {KeyboardEvent} event
 */
function press(store, { key, ctrlKey, metaKey, shiftKey, target }) {
  const [{ draft, place, under, typedRank }, letter] = [store.state, key.toUpperCase()];
  const [rank, suit] = ["app_rank_keys", "app_suit_keys"].map((code) =>
    wordsOf(code).indexOf(letter),
  );
  const isAtPlace = target instanceof Element && target.matches("button.chosen");
  const following = placesOf(draft)[placesOf(draft).indexOf(place) + (shiftKey ? -1 : 1)];
  if (key === "Backspace" || (letter === "Z" && (ctrlKey || metaKey))) undo(store);
  else if (ctrlKey || metaKey) return false;
  else if (key === "Delete") remove(store);
  else if (key === " " && isAtPlace) return true;
  else if (["Enter", "Tab"].includes(key) && isAtPlace && following) choosePlace(store, following);
  else if (["PageUp", "PageDown"].includes(key) && splitPlace(place)[0] === "column") {
    const spots = [...cardsAt(draft, place), null];
    choosePlace(
      store,
      place,
      spots[Math.max(0, spots.indexOf(under) + (key === "PageUp" ? -1 : 1))],
    );
  } else if (typedRank && suit >= 0) {
    store.update({ typedRank: "" });
    put(store, typedRank + SUITS[suit]);
  } else if (letter === "0" && typedRank === "A") store.update({ typedRank: "T" });
  else if (rank >= 0 || letter === "1") {
    if (typedRank) notify(t("app_suit_missing", { suits: wordsOf("app_suit_keys").join(", ") }));
    store.update({ typedRank: RANKS[rank] ?? "A" });
  } else return false;
  focusPlace();
  return true;
}

/** @type {(store: Store, board: Board, state: State) => void} */
function draw(store, board, state) {
  const { options, draft, place, under, doubts } = state;
  const [home, deck] = [cardsHome(draft), deckOf(draft)];
  const twice = home.filter((card) => placeOf(draft, card));
  const left = deck.filter((card) => !home.includes(card) && !placeOf(draft, card));
  board.show(draft, null);
  board.press(place);
  board.mark("chosen", [place]);
  board.mark("cursor", under ? [under] : []);
  board.mark("mistake", twice);
  const doubtful = [...new Set(doubts.map(({ card }) => card))];
  board.mark("doubtful", doubtful);
  const isInPlay = (/** @type {string} */ card) => Boolean(placeOf(draft, card));
  showDoubts(doubts, isInPlay, (card, truly) => settle(store, card, truly));
  const picks = deck.map((card) => {
    const attributes = {
      class: `pick suit-${card[1]}${twice.includes(card) ? " mistake" : ""}`,
      "data-key": card,
      "aria-label": spokenCards([card]),
      "aria-pressed": String(!left.includes(card)),
    };
    const pick = () => {
      const isByKey = document.activeElement?.matches(".pick:focus-visible");
      put(store, card);
      if (!isByKey) focusPlace();
    };
    return button(pick, attributes, shortCard(card));
  });
  byId("palette").style.setProperty("--ranks", String(draft.rules.ranks));
  refill(byId("palette"), picks);
  byId("draft-name").textContent = options && title(draft, options);
  document.title = `${t("app_my_position")} · Pioche`;
  if (twice.length) {
    const cards = twice.map(shortCard).join(" ");
    showStatus("draft-status", "impossible", t("app_mistake"), t("app_also_home", { cards }));
  } else if (doubts.length) {
    const headline = t("app_picture_check", { count: doubtful.length });
    showStatus("draft-status", "undecided", headline, t("app_picture_compare"));
  } else if (left.length) {
    showStatus("draft-status", "open", t("app_cards_left", { count: left.length }), guide(state));
  } else showStatus("draft-status", "solved", t("app_complete"), under ? guide(state) : "");
  const isWhole = !twice.length && !left.length;
  enable({
    "draft-play": isWhole,
    "draft-share": isWhole,
    "draft-undo": state.earlier.length,
    "draft-remove": removable(state),
  });
}

/** @param {State} state */
function guide({ draft, place, under }) {
  if (place === FOUNDATION) return t("app_pick_top_cards");
  if (under) return t("app_pick_under", { card: shortCard(under) });
  const isEmpty = !draft.columns.flat().length && place === FIRST_PLACE;
  return isEmpty ? t("app_pick_buried_first") : t("app_pick_for", { place: placeName(place) });
}

/** @param {Store} store */
async function loadOptions(store) {
  const options = store.state.options ?? (await call("freecell/options"));
  store.update({ options });
  return options;
}

/** @type {(store: Store, dialog: string) => Promise<void>} Open one that has the rules' fields. */
async function openWithRules(store, dialog) {
  showRuleFields(`${dialog}-rules`, store.state.draft.rules, await loadOptions(store));
  openDialog(dialog);
}

/** @param {Store} store */
function wireButtons(store) {
  const written = () => call("freecell/write", store.state.draft);
  onSubmit("clear-form", async (fields) => {
    startAgain(store, emptyBoard(rulesFrom(fields)), "");
  });
  arrowKeys(byId("palette"));
  wire({
    "draft-undo": () => undo(store),
    "draft-remove": () => remove(store),
    "draft-clear": () => inTurn(() => openWithRules(store, "clear")),
    "draft-share": () => inTurn(async () => share(await written())),
    "draft-play": () =>
      inTurn(async () => {
        const { board, rules } = await written();
        location.assign(linkTo(rules, { board }));
      }),
  });
}

/** @param {Store} store */
function wirePasting(store) {
  const form = find("paste-form", HTMLFormElement);
  const field = find("paste-text", HTMLTextAreaElement);
  /** @param {number[]} faulty Numbers of lines, from 1. */
  const numberLines = (faulty = []) => {
    const lines = field.value.split("\n", 500);
    const rows = lines.map((_, n) => make("li", { class: faulty.includes(n + 1) && "mistake" }));
    byId("paste-lines").replaceChildren(...rows);
    byId("paste-lines").scrollTop = field.scrollTop;
    set(field, { "aria-invalid": faulty.length > 0 });
  };
  const open = async (/** @type {string} */ text) => {
    form.reset();
    field.value = text;
    await openWithRules(store, "paste");
    numberLines();
  };
  onSubmit("paste-form", async (fields) => {
    const body = { rules: rulesFrom(fields), text: field.value, layout: fields.layout || null };
    const position = await call("freecell/read", body).catch((error) => {
      if (error instanceof Refusal) numberLines(error.lines);
      throw error;
    });
    find("paste", HTMLDialogElement).close(); // So that the notices go to the status box.
    startAgain(store, position, position.notices.join(" "));
  });
  addEventListener("paste", (event) => {
    if (byId("position-screen").hidden || isDialogOpen() || pictureIn(event.clipboardData)) return;
    event.preventDefault(); // Or the browser would paste it too, into the field that opens.
    const text = event.clipboardData?.getData("text") ?? "";
    inTurn(() => open(text).then(() => form.requestSubmit()));
  });
  field.addEventListener("input", () => numberLines());
  field.addEventListener("scroll", () => byId("paste-lines").scrollTo(0, field.scrollTop));
  wire({ "draft-paste": () => inTurn(() => open("")) });
}
