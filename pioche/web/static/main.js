// The screens, and the address that chooses among them: #freecell, #position, #djardin, #table.

import djardinScreen from "./djardin/play.js";
import tableScreen from "./djardin/real.js";
import { byId, set, wire } from "./dom.js";
import editorScreen from "./freecell/editor.js";
import freecellScreen from "./freecell/play.js";
import { closeDialog, completeMarkup, ignoreSecondTaps, inTurn, isDialogOpen } from "./shell.js";
import { preferredLanguage, switchLanguage, translatePage } from "./words.js";

const shownName = () =>
  document.querySelector("main:not([hidden])")?.id.replace("-screen", "") ?? "";

/** @param {Map<string, import("./shell.js").Screen>} screens */
async function route(screens) {
  const [wanted, ...query] = location.hash.slice(1).split("?");
  const name = screens.has(wanted) ? wanted : "freecell";
  screens.get(shownName())?.leave?.();
  closeDialog();
  for (const each of screens.keys()) byId(`${each}-screen`).hidden = each !== name;
  for (const tab of document.querySelectorAll("nav a")) {
    set(tab, { "aria-current": tab.getAttribute("href") === `#${name}` && "page" });
  }
  await screens.get(name)?.enter(new URLSearchParams(query.join("?")));
}

async function start() {
  const djardinMarkup = await (
    await fetch(new URL("djardin/djardin.html", import.meta.url))
  ).text();
  byId("position-screen").insertAdjacentHTML("afterend", djardinMarkup);
  completeMarkup();
  await translatePage(preferredLanguage());
  /** @type {Map<string, import("./shell.js").Screen>} */
  const screens = new Map(
    Object.entries({
      freecell: freecellScreen(),
      position: editorScreen(),
      djardin: djardinScreen(),
      table: tableScreen(),
    }),
  );
  wire({ language: () => inTurn(() => switchLanguage().then(() => route(screens))) });
  addEventListener("hashchange", () => inTurn(() => route(screens)));
  addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof HTMLInputElement && event.target.type === "number";
    if (event.defaultPrevented || event.altKey || isTyping || isDialogOpen()) return;
    if (screens.get(shownName())?.press?.(event)) event.preventDefault();
  });
  await route(screens);
}

ignoreSecondTaps();
inTurn(start);
