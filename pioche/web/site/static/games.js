// The browser's saved games. Python cannot wait for IndexedDB, so a request works on a copy, whose
// changes are then kept unless another tab has written meanwhile.

const FORMAT = 1;

/** @typedef {{kind: string, game: string, step: number, time: number, summary: string, state: string}} Row */

/** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

export class Games {
  /** @type {Map<string, Row>} */
  #rows = new Map();
  /** @type {Set<string>} */
  #changed = new Set();
  /** @type {number | undefined | null} It is new after each write. Null: the copy is not valid. */
  #revision = null;

  /** Bring the copy up to date. */
  async load() {
    const { games, revision } = await transaction("readonly");
    const latest = await result(revision.get(0));
    if (latest !== this.#revision || this.#changed.size) {
      const rows = await result(games.getAll());
      this.#rows = new Map(rows.map((row) => [`${row.kind} ${row.game}`, row]));
    }
    this.#revision = latest;
    this.#changed.clear();
  }

  /** Whether the changes were kept. */
  async keep() {
    if (!this.#changed.size) return true;
    const { games, revision } = await transaction("readwrite");
    if ((await result(revision.get(0))) !== this.#revision) return false;
    for (const key of this.#changed) {
      if (this.#rows.has(key)) games.put(this.#rows.get(key), key);
      else games.delete(key);
    }
    this.#revision = Math.random();
    revision.put(this.#revision, 0);
    await new Promise((resolve, reject) => {
      games.transaction.oncomplete = resolve;
      games.transaction.onabort = () => reject(games.transaction.error);
    });
    this.#changed.clear();
    return true;
  }

  /** @type {(kind: string, game: string) => Row | undefined} */
  read = (kind, game) => this.#rows.get(`${kind} ${game}`);

  /** @type {(kind: string) => Row[]} */
  list = (kind) => [...this.#rows.values()].filter((row) => row.kind === kind);

  /** @type {(kind: string, game: string, step: number, time: number, summary: string, state: string) => boolean} */
  write = (kind, game, step, time, summary, state) => {
    if ((this.read(kind, game)?.step ?? -1) !== step - 1) return false;
    this.#rows.set(`${kind} ${game}`, { kind, game, step, time, summary, state });
    this.#changed.add(`${kind} ${game}`);
    return true;
  };

  /** @type {(kind: string, game: string) => void} */
  remove = (kind, game) => {
    this.#rows.delete(`${kind} ${game}`);
    this.#changed.add(`${kind} ${game}`);
  };
}

/**
 * Each has a connection of its own: a phone closes idle ones, and an upgrade would wait for them.
 * @param {IDBTransactionMode} mode
 */
async function transaction(mode) {
  const [opening, names] = [indexedDB.open("pioche", FORMAT), ["games", "revision"]];
  opening.onupgradeneeded = () => names.map((name) => opening.result.createObjectStore(name));
  const database = await result(opening);
  const begun = database.transaction(names, mode);
  database.close(); // Once the transaction is over.
  return { games: begun.objectStore("games"), revision: begun.objectStore("revision") };
}
