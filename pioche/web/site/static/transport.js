// On the site, this takes the place of the server's transport.js. The engine is in a worker.

import { make, pause } from "./dom.js";
import { Engine } from "./engine.js";
import { language, t } from "./words.js";

const THINKING_MS = 200;

const engine = new Engine();
const bar = make("progress");
const banner = make("div", { id: "loading", class: "banner", role: "status" }, make("p"), bar);

engine.onProgress = (share) => {
  bar.value = share;
  banner.hidden = share === 1;
  if (share === 1) keepForOffline();
};
engine.start();

/** Only once the engine is here, so that the browser has the files already. */
function keepForOffline() {
  const script = new URL("../service-worker.js", import.meta.url);
  navigator.serviceWorker?.register(script).catch(() => "The site still works online.");
  if (matchMedia("(display-mode: standalone)").matches) navigator.storage?.persist();
}

/** @type {import("./api.js").Exchange} */
export async function* exchange(route, body, signal) {
  banner.children[0].textContent = t("site_loading");
  bar.ariaLabel = t("site_loading");
  if (!banner.isConnected) document.body.append(banner);
  const request = { route, body: JSON.stringify(body), language: language() };
  const asked = engine.ask(request, signal, Boolean(signal));
  if (signal && !(await Promise.race([asked, pause(THINKING_MS)]))) yield { waiting: "thinking" };
  const { fault, cause, ...reply } = await asked;
  if (fault === "load") console.error(`Failed to load the engine: ${cause}`);
  if (fault === "engine") console.error(cause);
  const code = fault === "load" ? "app_unreachable" : "site_fault";
  yield fault ? { error: t(`site_fault_${fault}`, { cause }), code } : reply;
}
