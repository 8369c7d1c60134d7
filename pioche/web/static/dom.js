// Making and finding elements, and what the browser remembers.
// Text only ever goes in as text, never as markup.

const SVG = "http://www.w3.org/2000/svg";

/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes One that is false, null or undefined is removed.
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = set(document.createElement(tag), attributes);
  element.append(...children);
  return element;
}

/**
 * @param {() => unknown} action
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function button(action, attributes, ...children) {
  const element = make("button", { type: "button", ...attributes }, ...children);
  onPress(element, action);
  return element;
}

/**
 * A picture of one definition: a card's face, a tile's, or an icon.
 * @param {string} id
 * @param {string} viewBox
 */
export function picture(id, viewBox = "0 0 24 24") {
  const svg = set(document.createElementNS(SVG, "svg"), { viewBox, "aria-hidden": true });
  svg.append(set(document.createElementNS(SVG, "use"), { href: `#${id}` }));
  return svg;
}

/** @param {string} name */
export const icon = (name) => set(picture(`icon-${name}`), { class: "icon" });

/**
 * @template {Element} E
 * @param {string} id
 * @param {new () => E} kind
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new TypeError(`The page has no ${kind.name} #${id}`);
  return element;
}

/** @param {string} id */
export const byId = (id) => find(id, HTMLElement);

/**
 * Buttons are switched off by `aria-disabled`, which unlike `disabled` lets them keep the focus.
 * @param {HTMLElement} element
 * @param {() => unknown} action
 */
export function onPress(element, action) {
  const run = element.closest("[data-repeats]") ? action : oneAtATime(action);
  element.addEventListener("click", () => element.ariaDisabled === "true" || run());
}

/**
 * A function that does nothing while the promise of its last call is pending.
 * @param {() => unknown} action
 */
export function oneAtATime(action) {
  let isRunning = false;
  return async () => {
    if (isRunning) return;
    isRunning = true;
    try {
      await action();
    } finally {
      isRunning = false;
    }
  };
}

/** @param {Record<string, () => unknown>} actions By the id of a button. */
export function wire(actions) {
  for (const [id, action] of Object.entries(actions)) onPress(byId(id), action);
}

/** @param {Record<string, unknown>} states By the id of a button. */
export function enable(states) {
  for (const [id, isOn] of Object.entries(states)) set(byId(id), { "aria-disabled": !isOn });
}

/** @param {Record<string, unknown>} states By the id of an element. */
export function reveal(states) {
  for (const [id, isShown] of Object.entries(states)) byId(id).hidden = !isShown;
}

/**
 * Replace an element's children. The focus stays on the one with the same `data-key`, or else
 * goes to the first button, so that the keyboard never loses its place.
 * @param {HTMLElement} parent
 * @param {(Node | string)[]} children
 */
export function refill(parent, children) {
  const focused = document.activeElement;
  const hadFocus = parent.contains(focused);
  parent.replaceChildren(...children);
  if (!hadFocus) return;
  const buttons = [...parent.querySelectorAll("button")];
  const key = focused?.getAttribute("data-key");
  (buttons.find((each) => each.dataset.key === key) ?? buttons[0])?.focus({ preventScroll: true });
}

const ARROWS = new Map([
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
  ["ArrowUp", [0, -1]],
  ["ArrowDown", [0, 1]],
]);

/**
 * Let the arrow keys move among a group's buttons as they lie on the screen, and Tab leave it.
 * @param {HTMLElement} group
 */
export function arrowKeys(group) {
  const buttons = () => [...group.querySelectorAll("button")];
  const keepOneTabStop = () => {
    const all = buttons();
    const stop =
      all.find((each) => each === document.activeElement) ??
      all.find((each) => each.getAttribute("tabindex") === "0") ??
      all[0];
    for (const each of all) each.tabIndex = each === stop ? 0 : -1;
  };
  new MutationObserver(keepOneTabStop).observe(group, { childList: true, subtree: true });
  group.addEventListener("focusin", keepOneTabStop);
  group.addEventListener("keydown", (event) => {
    const arrow = ARROWS.get(event.key);
    if (!arrow || event.defaultPrevented || !(event.target instanceof HTMLElement)) return;
    event.preventDefault();
    const from = event.target.getBoundingClientRect();
    const distances = buttons().flatMap((each) => {
      const to = each.getBoundingClientRect();
      const [right, down] = [to.left - from.left, to.top - from.top];
      const ahead = right * arrow[0] + down * arrow[1];
      const aside = Math.abs(right * arrow[1] + down * arrow[0]);
      return ahead > 1 ? [{ each, distance: ahead + 4 * aside }] : [];
    });
    distances.sort((a, b) => a.distance - b.distance)[0]?.each.focus();
  });
}

/**
 * Scroll a list, and not the page, until one of its items shows.
 * @param {HTMLElement} list
 * @param {Element | null} item
 */
export function scrollTo(list, item) {
  if (!item) return;
  const [outer, inner] = [list.getBoundingClientRect(), item.getBoundingClientRect()];
  list.scrollTop += Math.max(0, inner.bottom - outer.bottom) - Math.max(0, outer.top - inner.top);
}

export const prefersCalm = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

/** @param {number} count */
export const upTo = (count) => [...Array(count).keys()];

/**
 * This tab's own value or, in a new tab, the last one that any tab kept.
 * @template T
 * @param {string} key
 * @param {T} otherwise
 * @returns {T}
 */
export function recall(key, otherwise) {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key) ?? "") ?? otherwise;
  } catch {
    return otherwise;
  }
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function remember(key, value) {
  try {
    for (const storage of [sessionStorage, localStorage]) {
      storage.setItem(key, JSON.stringify(value));
    }
  } catch {
    // Storage may be switched off. The games are kept elsewhere.
  }
}
