// A screenshot in the editor: pasted, dropped or chosen, decoded here, and read by the engine.

import { call, Refusal } from "../api.js";
import { button, byId, find, make, refill, reveal, wire } from "../dom.js";
import { inTurn, notify, onSubmit } from "../shell.js";
import { language, t } from "../words.js";
import { placeName, shortCard } from "./cards.js";
import { rulesFrom } from "./rules.js";

const MOST_MEBIBYTES = 32;
const MOST_MEGAPIXELS = 40;
const SENT_PIXELS = 3_700_000; // A larger picture is scaled down to this.

/** @typedef {import("./cards.js").Doubt} Doubt */

/** @param {DataTransfer | null} data */
export const pictureIn = (data) => [...(data?.files ?? [])].find(({ type }) => /^image/.test(type));

/**
 * @param {() => Promise<void>} openDialog
 * @param {(reading: import("./cards.js").Replies["freecell/picture"]) => void} onRead
 */
export function wirePictures(openDialog, onRead) {
  const form = find("picture-form", HTMLFormElement);
  const input = find("picture-file", HTMLInputElement);
  onSubmit("picture-form", async (fields) => {
    notify(t("app_picture_reading"));
    const canvas = await decoded(input.files?.[0] ?? new File([], ""));
    const body = { rules: rulesFrom(fields), width: canvas.width, pixels: await encoded(canvas) };
    const reading = await call("freecell/picture", body);
    for (const { box } of reading.doubts) if (box) ring(canvas, box);
    byId("picture-shown").replaceChildren(canvas);
    find("picture", HTMLDialogElement).close();
    onRead(reading);
  });
  input.addEventListener("change", () => form.requestSubmit());
  /** @param {File} [file] */
  const open = async (file) => {
    form.reset();
    await openDialog();
    if (!file) return;
    const chosen = new DataTransfer();
    chosen.items.add(file);
    input.files = chosen.files;
    form.requestSubmit();
  };
  /** @type {(event: Event, data: DataTransfer | null) => void} */
  const receive = (event, data) => {
    const file = event.type === "drop" ? data?.files[0] : pictureIn(data);
    if (!file || (byId("position-screen").hidden && byId("freecell-screen").hidden)) return;
    event.preventDefault();
    const take = () => inTurn(() => open(file));
    if (!byId("position-screen").hidden) return void take();
    addEventListener("hashchange", take, { once: true });
    location.hash = "position";
  };
  addEventListener("paste", (event) => receive(event, event.clipboardData));
  addEventListener("drop", (event) => receive(event, event.dataTransfer));
  addEventListener("dragover", (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
  wire({
    "draft-picture": () => inTurn(open),
    "picture-shown": () => byId("picture-shown").classList.toggle("enlarged"),
  });
}

/** @param {File} file */
async function decoded(file) {
  const limits = { size: MOST_MEBIBYTES, pixels: MOST_MEGAPIXELS };
  const tooLarge = new Refusal({ error: t("app_picture_too_large", limits) });
  if (file.size > MOST_MEBIBYTES * 2 ** 20) throw tooLarge;
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Refusal({ error: t("app_not_a_picture") });
  });
  const area = bitmap.width * bitmap.height;
  if (area > MOST_MEGAPIXELS * 1e6) throw tooLarge;
  const scale = Math.min(1, Math.sqrt(SENT_PIXELS / area));
  const canvas = document.createElement("canvas");
  canvas.width = Math.max(1, bitmap.width * scale);
  canvas.height = Math.max(1, bitmap.height * scale);
  const pen = penOf(canvas);
  pen.fillStyle = "#286e3c"; // What shows through a transparent picture.
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.imageSmoothingQuality = "high";
  pen.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return canvas;
}

const penOf = (/** @type {HTMLCanvasElement} */ canvas) =>
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @type {(canvas: HTMLCanvasElement) => Promise<string>} Its RGBA bytes, in base 64. */
const encoded = (canvas) =>
  new Promise((done) => {
    const reader = new FileReader();
    reader.onload = () => done(String(reader.result).split(",")[1]);
    const { data } = penOf(canvas).getImageData(0, 0, canvas.width, canvas.height);
    reader.readAsDataURL(new Blob([data]));
  });

/** @type {(canvas: HTMLCanvasElement, box: number[]) => void} Around the top of a card. */
function ring(canvas, [middle, top, width]) {
  const pen = Object.assign(penOf(canvas), { strokeStyle: "#ff9500", lineWidth: width / 16 });
  pen.strokeRect(middle - 0.55 * width, top - 0.05 * width, 1.1 * width, 0.55 * width);
}

/**
 * Each question, with a button for each answer.
 * @param {Doubt[]} doubts
 * @param {(card: string) => boolean} isInPlay
 * @param {(card: string, truly: string) => void} answer
 */
export function showDoubts(doubts, isInPlay, answer) {
  const either = new Intl.ListFormat(language(), { type: "disjunction" });
  const rows = doubts.map(({ code, card, place, others }) => {
    const names = others.map((other) => (other ? shortCard(other) : t("picture_no_card")));
    const values = { card: shortCard(card), place: placeName(place), others: either.format(names) };
    const swaps = others.flatMap((o) => (o && isInPlay(o) && isInPlay(card) ? [o] : []));
    const answers = (swaps.length ? [card, ...swaps] : []).map((truly) => {
      const attributes = { class: `pick suit-${truly[1]}`, "data-key": `${card} ${truly}` };
      return button(() => answer(card, truly), attributes, shortCard(truly));
    });
    return make("li", {}, make("span", {}, t(code, values)), ...answers);
  });
  refill(byId("doubts"), rows);
  reveal({ doubts: rows.length > 0 });
}
