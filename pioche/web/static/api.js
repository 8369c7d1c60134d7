// Asking the engine, which holds the rules and the games. All traffic goes through `exchange`.

import { pause } from "./dom.js";
import { exchange } from "./transport.js";

const RETRY_MS = 500;

/**
 * @typedef {{id: string, time: number}} Saved With its summary.
 * @typedef {Record<`${"freecell" | "djardin"}/${"games" | "delete"}`, Saved[]>} Lists
 * @typedef {{"games/export": {text: string}, "games/import": {notice: string}}} Exports
 * @typedef {import("./freecell/cards.js").Replies & import("./djardin/moves.js").Replies & Lists & Exports} Replies
 * @typedef {"thinking" | "compiling"} Waiting
 * @typedef {(route: string, body: object, signal?: AbortSignal) => AsyncGenerator<any>} Exchange
 *   One request, and the messages that answer it: `waiting`, and then a `result` or a refusal.
 */

/** A request that failed. Its message is fit to show. */
export class Refusal extends Error {
  /** @param {{error: string, code?: string, lines?: number[], status?: number}} document */
  constructor({ error, code = "", lines = [], status = 0 }) {
    super(error);
    this.code = code;
    this.lines = lines;
    this.status = status;
  }
}

/**
 * @template {keyof Replies} Route
 * @param {Route} route
 * @param {object} [body]
 */
export const call = (route, body) => search(route, body);

/**
 * Work that may take long. Aborting `signal` ends it in the engine too, and this then throws,
 * so that no answer is ever used for another position than its own.
 * @template {keyof Replies} Route
 * @param {Route} route
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @param {(state: Waiting) => void} [onWaiting]
 * @returns {Promise<Replies[Route]>}
 */
export async function search(route, body, signal, onWaiting) {
  for (;;) {
    for await (const message of exchange(route, body ?? {}, signal)) {
      signal?.throwIfAborted();
      if (message.error) throw new Refusal(message);
      if ("result" in message) return message.result;
      onWaiting?.(message.waiting);
    }
    await pause(RETRY_MS); // The engine has all the searches that it allows.
  }
}

/** For a request that makes a game: sent again with the same key, it makes no other. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** One piece of work at a time: starting another, or `cancel`, ends the last. */
export class Latest {
  #controller = new AbortController();

  cancel() {
    this.#controller.abort();
  }

  start() {
    this.cancel();
    this.#controller = new AbortController();
    return this.#controller.signal;
  }
}
