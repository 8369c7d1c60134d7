// Requests over HTTP. The site has a file of its own in place of this one.

import { language, t } from "./words.js";

/** @type {import("./api.js").Exchange} */
export async function* exchange(route, body, signal) {
  const headers = { "Content-Type": "application/json", "Accept-Language": language() };
  const request = { method: "POST", body: JSON.stringify(body), headers, signal };
  try {
    const response = await fetch(`api/${route}`, request);
    if (!response.ok || !response.body) {
      return yield await response.json().catch(() => ({ error: t("app_failed") }));
    }
    if (!signal) return yield { result: await response.json() };
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = ""; ; ) {
      const { value, done } = await reader.read();
      if (done) return;
      const lines = (rest + value).split("\n");
      rest = lines.pop() ?? "";
      yield* lines.map((line) => JSON.parse(line));
    }
  } catch {
    yield { error: t("app_unreachable"), code: "app_unreachable" };
  }
}
