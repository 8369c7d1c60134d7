// The solver for any page: the site's pioche.js gives these two functions. docs/site.md says more.

import { Engine } from "./engine.js";

const engine = new Engine();

/** @param {string} route */
const command =
  (route) =>
  /** @param {{signal?: AbortSignal, language?: string} & Record<string, unknown>} options */
  async ({ signal, language = "en", ...fields }) => {
    const request = { route, body: JSON.stringify(fields), language: language.slice(0, 2) };
    if (request.language !== "fr") request.language = "en";
    const { result, error, code, fault, cause } = await engine.ask(request, signal);
    if (result) return result;
    throw Object.assign(new Error(error ?? `Pioche failed: ${cause}`), { code: code ?? fault });
  };

export const solve = command("solve");
export const hint = command("hint");
