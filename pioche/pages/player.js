const SLIDE_MS = 260;
const PAUSE_MS = 900;
const ADDRESS_MS = 200; // Browsers refuse to change the address many times a second.

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const slider = /** @type {HTMLInputElement} */ (element("slider"));
const speed = /** @type {HTMLSelectElement} */ (element("speed"));
const frames = document.querySelectorAll("template");
const moves = [...element("moves").querySelectorAll("li")];
const last = frames.length - 1;
const calm = matchMedia("(prefers-reduced-motion: reduce)");
let current = 0;
let timer = 0;
let addressTimer = 0;

/** @param {ParentNode} parent */
const piecesIn = (parent) => [...parent.querySelectorAll("g")].filter((each) => each.dataset.key);

function placesOfPieces() {
  const places = piecesIn(element("pieces")).map((piece) => {
    const { e: x, f: y } = piece.transform.baseVal.getItem(0).matrix;
    return { piece, transform: `translate(${x}px, ${y}px)` };
  });
  return new Map(places.map((place) => [place.piece.dataset.key, place]));
}

/**
 * Pieces that have moved slide from their old places, and new ones fade in.
 * @param {ReturnType<typeof placesOfPieces>} before
 */
function slide(before) {
  const duration = Math.min(SLIDE_MS, timer ? PAUSE_MS / Number(speed.value) : SLIDE_MS);
  for (const [key, { piece, transform }] of placesOfPieces()) {
    const from = before.get(key)?.transform;
    if (from === transform) continue;
    const change = from ? { transform: [from, transform] } : { opacity: [0, 1] };
    piece.animate(change, { duration, easing: "ease-out" });
  }
}

/**
 * After a step back, the pieces of the move that was undone are the marked ones, and lie on top.
 * @param {HTMLTemplateElement} undone
 */
function markReturning(undone) {
  const places = placesOfPieces();
  for (const mark of element("pieces").querySelectorAll(".mark")) mark.remove();
  for (const moved of piecesIn(undone.content)) {
    const [mark, piece] = [moved.querySelector(".mark"), places.get(moved.dataset.key)?.piece];
    if (mark && piece) element("pieces").appendChild(piece).append(mark.cloneNode());
  }
}

/**
 * The list scrolls only when the move is out of sight, and never under the pointer.
 * @param {number} index
 */
function markInList(index) {
  const [list, move] = [element("moves"), moves[index]];
  moves[current].removeAttribute("aria-current");
  move.setAttribute("aria-current", "step");
  const below = move.offsetTop - list.scrollTop;
  const isInSight = below >= 0 && below + move.offsetHeight <= list.clientHeight;
  const isPointedAt = matchMedia("(hover: hover)").matches && list.matches(":hover");
  if (!isInSight && !isPointedAt) list.scrollTop = move.offsetTop - list.clientHeight / 2;
}

function keepInAddress() {
  const write = () => history.replaceState(null, "", `#${current}`);
  if (!addressTimer) write();
  addressTimer ||= setTimeout(() => {
    addressTimer = 0;
    write();
  }, ADDRESS_MS);
}

/**
 * @param {number} wanted
 * @param {boolean} isUndoing Whether this is a step back.
 */
function show(wanted, isUndoing = false) {
  const index = Math.max(0, Math.min(last, wanted));
  const before = placesOfPieces();
  const [pieces, panel] = document.importNode(frames[index].content, true).children;
  element("pieces").replaceChildren(...pieces.childNodes);
  element("panel").replaceChildren(...panel.childNodes);
  element("panel").classList.toggle("undoing", isUndoing);
  if (isUndoing) markReturning(frames[current]);
  if (Math.abs(index - current) === 1 && !calm.matches) slide(before);
  element("undone").hidden = !isUndoing;
  element("move").replaceChildren(moves[isUndoing ? current : index].children[0].cloneNode(true));
  markInList(index);
  current = index;
  keepInAddress();
  element("counter").textContent = `${index} / ${last}`;
  slider.valueAsNumber = index;
  for (const id of ["first", "back"]) element(id).ariaDisabled = String(index === 0);
  for (const id of ["step", "last"]) element(id).ariaDisabled = String(index === last);
}

function pause() {
  clearTimeout(timer);
  timer = 0;
  element("play").classList.remove("playing");
}

function advance() {
  timer = setTimeout(advance, PAUSE_MS / Number(speed.value));
  show(current + 1);
  if (current === last) pause();
}

function playOrPause() {
  if (timer) return pause();
  if (current === last) show(0);
  element("play").classList.add("playing");
  advance();
}

/**
 * @param {number} index
 * @param {boolean} [isUndoing]
 */
function goTo(index, isUndoing) {
  pause();
  show(index, isUndoing);
}

/** Each text changes places with its translation. */
function switchLanguage() {
  const [from, to] = document.documentElement.lang === "en" ? ["en", "fr"] : ["fr", "en"];
  document.documentElement.lang = to;
  for (const root of [document, ...[...frames].map((frame) => frame.content)]) {
    for (const words of root.querySelectorAll("[data-fr]")) {
      words.setAttribute(`data-${from}`, words.textContent);
      words.textContent = words.getAttribute(`data-${to}`);
    }
  }
}

const followAddress = () => goTo(Number.parseInt(location.hash.slice(1), 10) || 0);

/** @type {Record<string, () => void>} */
const actions = {
  first: () => goTo(0),
  back: () => goTo(current - 1, current > 0),
  play: playOrPause,
  step: () => goTo(current + 1),
  last: () => goTo(last),
  language: switchLanguage,
};
/** @type {Record<string, string>} */
const keys = { Home: "first", ArrowLeft: "back", " ": "play", ArrowRight: "step", End: "last" };

for (const [id, action] of Object.entries(actions)) element(id).addEventListener("click", action);
for (const [index, move] of moves.entries()) move.addEventListener("click", () => goTo(index));
slider.addEventListener("input", () => goTo(slider.valueAsNumber));
document.addEventListener("keydown", (event) => {
  if (!(event.key in keys) || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === " " && (event.target instanceof HTMLButtonElement || event.target === speed))
    return;
  event.preventDefault();
  actions[keys[event.key]]();
});
addEventListener("resize", () => markInList(current));
addEventListener("hashchange", followAddress);
if (navigator.languages.find((tag) => /^(en|fr)/.test(tag))?.startsWith("fr")) switchLanguage();
followAddress();
