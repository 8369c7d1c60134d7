// The page's words, from the engine's catalogue: the browser's language, until the switch is used.

import { byId, icon, recall, remember } from "./dom.js";

const LANGUAGES = ["en", "fr"];

/** @type {Record<string, string | [string, string]>} A text, or its singular and its plural. */
const catalogue = {};

export const language = () => document.documentElement.lang;

/**
 * A text of the catalogue, with its braces filled. `count` chooses the singular or the plural.
 * @param {string} code
 * @param {Record<string, string | number>} values
 */
export function t(code, values = {}) {
  const texts = catalogue[code];
  if (texts === undefined) throw new RangeError(`The catalogue has no ${code}`);
  const isPlural = language() === "fr" ? Number(values.count) > 1 : values.count !== 1;
  const text = typeof texts === "string" ? texts : texts[Number(isPlural)];
  return text.replace(/\{(\w+)[^}]*\}/g, (_, name) => String(values[name]));
}

export function preferredLanguage() {
  const tags = navigator.languages.map((tag) => tag.slice(0, 2));
  return [recall("language", ""), ...tags].find((tag) => LANGUAGES.includes(tag)) ?? "en";
}

export async function switchLanguage() {
  await translatePage(language() === "en" ? "fr" : "en");
  remember("language", language());
}

/**
 * Put the page's fixed words, and the letters of the court cards, in a language.
 * @param {string} tag
 */
export async function translatePage(tag) {
  const files = [`messages-${tag}.json`, `faces-${tag}.svg`];
  const [messages, faces] = await Promise.all(
    files.map(async (file) => (await fetch(new URL(file, import.meta.url))).text()),
  );
  Object.assign(catalogue, JSON.parse(messages));
  document.documentElement.lang = tag;
  for (const element of document.querySelectorAll("[data-text]")) {
    element.textContent = t(element.getAttribute("data-text") ?? "");
    const name = element.getAttribute("data-icon");
    if (name) element.prepend(icon(name));
  }
  for (const element of document.querySelectorAll("[data-label]")) {
    element.ariaLabel = t(element.getAttribute("data-label") ?? "");
  }
  const { documentElement } = new DOMParser().parseFromString(faces, "image/svg+xml");
  byId("faces").replaceChildren(documentElement);
}

/** @param {number} chance From 0 to 1. */
export const percent = (chance) => chance.toLocaleString(language(), { style: "percent" });

/** @param {number} seconds Since 1970. */
export const dateAndTime = (seconds) =>
  new Date(seconds * 1000).toLocaleString(language(), { dateStyle: "medium", timeStyle: "short" });
