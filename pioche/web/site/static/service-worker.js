// Keeps the site for use offline. A new version is taken whole or not at all, and the one before it
// stays, for the tabs that still show it.

const VERSION = { folder: "", files: [""] }; // The build fills it in.

const worker = /** @type {any} */ (self);
const home = worker.registration.scope;
const cacheName = home + VERSION.folder;

async function install() {
  const page = await (await fetch("index.html", { cache: "no-cache" })).text();
  if (!page.includes(VERSION.folder)) throw new Error("The host is between two versions.");
  const request = (/** @type {string} */ file) =>
    new Request(file, { cache: file.includes("/") ? "default" : "no-cache" });
  const cache = await caches.open(cacheName);
  await cache.addAll(VERSION.files.map(request));
  await cache.put(home, new Response(page, { headers: { "Content-Type": "text/html" } }));
  await worker.skipWaiting();
}

async function activate() {
  const ours = (await caches.keys()).filter((name) => name.startsWith(`${home}app-`));
  let isOneKept = false;
  for (const name of ours.filter((each) => each !== cacheName).reverse()) {
    if (!isOneKept && (await caches.match(home, { cacheName: name }))) isOneKept = true;
    else await caches.delete(name);
  }
  await worker.clients.claim();
}

/** @param {Request} request */
async function respond(request) {
  const address = request.url.replace(/(index\.html)?([?#].*)?$/, "");
  const kept = (await caches.match(address, { cacheName })) ?? (await caches.match(address));
  if (kept) return kept;
  const response = await fetch(request);
  if (response.ok && address.startsWith(`${cacheName}/`)) {
    const cache = await caches.open(cacheName);
    await cache.put(address, response.clone()).catch(() => "There is no room.");
  }
  return response;
}

worker.oninstall = (/** @type {any} */ event) => event.waitUntil(install());
worker.onactivate = (/** @type {any} */ event) => event.waitUntil(activate());
worker.onfetch = (/** @type {any} */ event) => {
  const { request } = event;
  if (request.method === "GET" && request.url.startsWith(home)) event.respondWith(respond(request));
};
