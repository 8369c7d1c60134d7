// The screens, and the address that chooses among them: #freecell, #position, #djardin, #table.

import { byId, set, wire } from "./dom.js";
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
  const link = location.hash;
  await screens.get(name)?.enter(new URLSearchParams(query.join("?")));
  // A link starts its game once: a reload then goes on with that game.
  if (location.hash === link) history.replaceState(null, "", `#${name}`);
}

async function start() {
  const djardinMarkup = await (await fetch("djardin/djardin.html")).text();
  byId("position-screen").insertAdjacentHTML("afterend", djardinMarkup);
  completeMarkup();
  await translatePage(preferredLanguage());
  /** @type {Map<string, import("./shell.js").Screen>} */
  const screens = new Map(
    Object.entries({
      freecell: (await import("./freecell/play.js")).default(),
      position: (await import("./freecell/editor.js")).default(),
      djardin: (await import("./djardin/play.js")).default(),
      table: (await import("./djardin/real.js")).default(),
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
