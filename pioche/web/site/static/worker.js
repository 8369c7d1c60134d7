// The engine's thread. It loads Python, and answers requests one at a time with site/engine.py.

import { Games } from "./games.js";

const POLL_MS = 15;

const games = new Games();
const beside = (/** @type {string} */ file) => new URL(file, import.meta.url).href;

/** @param {string} file */
async function fetched(file) {
  const response = await fetch(beside(file));
  if (!response.ok) throw new Error(`${response.url}: ${response.status}`);
  return response;
}

/**
 * The files of an archive, by path.
 * @param {string} name
 * @param {(bytes: number) => void} count
 */
async function unpacked(name, count) {
  const counter = new TransformStream({
    transform(chunk, onward) {
      count(chunk.length);
      onward.enqueue(chunk);
    },
  });
  const packed = (await fetched(name)).body?.pipeThrough(counter);
  const plain = new Response(packed?.pipeThrough(new DecompressionStream("gzip")));
  const bytes = new Uint8Array(await plain.arrayBuffer());
  let end = bytes.indexOf("\n".charCodeAt(0)) + 1;
  const sizes = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  const files = Object.entries(sizes).map(([path, size]) => {
    end += size;
    return [path, bytes.subarray(end - size, end)];
  });
  return Object.fromEntries(files);
}

/** @type {(python: any, files: Record<string, Uint8Array>) => void} */
function install({ FS }, files) {
  for (const [path, bytes] of Object.entries(files)) {
    FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    FS.writeFile(path, bytes, { canOwn: true });
  }
}

/** @param {Record<string, Uint8Array<ArrayBuffer>>} files */
async function startPython({ wasm, library }) {
  const modules = ["pyodide.js", "pyodide.asm.js"].map((file) => import(beside(file)));
  const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all(modules);
  const [wasmURL, stdLibURL] = [wasm, library].map((bytes) =>
    URL.createObjectURL(new Blob([bytes], { type: "application/wasm" })),
  );
  const { warn } = console;
  return new Promise((resolve, reject) => {
    // In a browser that is too old, Pyodide only warns, and never returns.
    console.warn = (said) => (said instanceof Error ? reject(said) : warn(said));
    const lockFileContents = { info: { abi_version: "2026_0" }, packages: {} };
    const indexURL = `${wasmURL}#`; // Pyodide adds a file's name, which then counts for nothing.
    const options = { indexURL, stdLibURL, lockFileContents, createPyodideModule };
    loadPyodide(options).then(resolve, reject);
  }).finally(() => {
    console.warn = warn;
    for (const each of [wasmURL, stdLibURL]) URL.revokeObjectURL(each);
  });
}

async function load() {
  const sizes = await (await fetched("archives.json")).json();
  const total = Object.values(sizes).reduce((sum, size) => sum + size);
  let received = 0;
  const count = (/** @type {number} */ bytes) => {
    received += bytes;
    postMessage({ progress: (0.9 * received) / total });
  };
  const [python, ...packages] = await Promise.all([
    unpacked("python.bin", count).then(startPython),
    unpacked("numpy.bin", count),
    unpacked("pioche.bin", count),
  ]);
  for (const files of packages) install(python, files);
  Object.assign(self, { python }); // For the browser's console.
  python.runPython("import gc; gc.set_threshold(50_000)"); // Importing leaves little garbage.
  const { answer } = python.pyimport("pioche.web.site.engine");
  postMessage({ progress: 1 });
  return { python, answer };
}

/**
 * A busy worker gets no messages, and shared memory needs special headers. So a request comes with
 * the address of a blob, which the page revokes to say stop.
 * @param {string} token
 */
function stopSignal(token) {
  let [isSet, polledAt] = [false, performance.now()];
  const is_set = () => {
    if (isSet || performance.now() < polledAt + POLL_MS) return isSet;
    // If a page's policy hides every blob, a search runs to its end.
    isSet = !exists(token) && exists(ownToken);
    polledAt = performance.now();
    return isSet;
  };
  return { is_set };
}

const ownToken = URL.createObjectURL(new Blob());

/** @param {string} address */
function exists(address) {
  const request = new XMLHttpRequest();
  try {
    request.open("GET", address, false);
    request.send();
  } catch {
    return false;
  }
  return request.status === 200;
}

const loading = load();
loading.catch(() => "The first reply says why.");

/** @param {import("./engine.js").Request & {token: string}} request */
async function reply({ route, body, language, token }) {
  let fault = "load";
  try {
    const { python, answer } = await loading;
    const [stop, usesGames] = [stopSignal(token), route.includes("/")];
    for (;;) {
      fault = "games";
      if (usesGames) await games.load();
      fault = "engine";
      const answered = JSON.parse(answer(route, body, language, games, stop));
      if (answered.missing) {
        fault = "load";
        const late = await fetched(`late${answered.missing}`);
        install(python, { [answered.missing]: new Uint8Array(await late.arrayBuffer()) });
        continue;
      }
      fault = "games";
      if (!usesGames || (await games.keep())) return answered;
    }
  } catch (error) {
    return { fault, cause: String(error) };
  }
}

let last = Promise.resolve();
self.onmessage = ({ data }) => {
  last = last.then(async () => postMessage({ token: data.token, reply: await reply(data) }));
};
