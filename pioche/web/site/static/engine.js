// The page's side of worker.js: the order of requests, and stopping them.

/**
 * @typedef {{route: string, body: string, language: string}} Request
 * @typedef {object} Job
 * @property {Request} request
 * @property {boolean} givesWay Whether later requests interrupt it. It then starts again.
 * @property {(reply: any) => void} resolve
 * @property {AbortSignal} [signal]
 */

export class Engine {
  /** @type {Worker | null} */
  #worker = null;
  /** @type {Job[]} */
  #waiting = [];
  /** @type {{job: Job, token: string} | null} */
  #running = null;

  /** @type {(share: number) => void} From 0 to 1, while the engine loads. */
  onProgress = () => {};

  /**
   * A `result`, a refusal, or a `fault` ("load", "games" or "engine") with its `cause`.
   * @param {Request} request
   * @param {AbortSignal} [signal]
   * @returns {Promise<any>}
   */
  ask(request, signal, givesWay = false) {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const job = { request, givesWay, resolve, signal };
      signal?.addEventListener("abort", () => {
        if (this.#running?.job === job) URL.revokeObjectURL(this.#running.token);
        reject(signal.reason);
      });
      if (this.#running?.job.givesWay) URL.revokeObjectURL(this.#running.token);
      this.#waiting.push(job);
      this.#next();
    });
  }

  start() {
    if (this.#worker) return this.#worker;
    const script = new URL("worker.js", import.meta.url);
    // A worker's script must have the page's origin, but may import from another.
    const relay = new Blob([`import ${JSON.stringify(script)}`], { type: "text/javascript" });
    const address = script.origin === location.origin ? script : URL.createObjectURL(relay);
    this.#worker = new Worker(address, { type: "module" });
    this.#worker.onerror = ({ message }) => this.#finish({ fault: "load", cause: message ?? "" });
    this.#worker.onmessage = ({ data }) => {
      if ("progress" in data) this.onProgress(data.progress);
      else if (data.token === this.#running?.token) this.#finish(data.reply);
    };
    this.onProgress(0);
    return this.#worker;
  }

  #next() {
    const waiting = this.#waiting.filter((each) => !each.signal?.aborted);
    const job = waiting.find((each) => !each.givesWay) ?? waiting.at(-1);
    if (this.#running || !job) return;
    this.#waiting = waiting.filter((each) => each !== job);
    this.#running = { job, token: URL.createObjectURL(new Blob()) };
    this.start().postMessage({ ...job.request, token: this.#running.token });
  }

  /** @param {any} reply */
  #finish(reply) {
    if (reply.fault && reply.fault !== "games") {
      this.#worker?.terminate(); // The next request starts another.
      this.#worker = null;
      this.onProgress(1);
    }
    if (!this.#running) return;
    const { job, token } = this.#running;
    URL.revokeObjectURL(token);
    this.#running = null;
    if (reply.stopped) this.#waiting.unshift(job);
    else job.resolve(reply);
    this.#next();
  }
}
