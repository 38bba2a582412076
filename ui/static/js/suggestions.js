// The list of completions below a control.

import { closest, make } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Input */
/** @typedef {{label: string, detail: string, accept: () => void}} Suggestion */
/** @typedef {{list: Suggestion[], isLikely?: boolean}} Offer With isLikely, Enter takes the first. */

const maxShown = 150;
const list = make("ul", { className: "suggestions", id: "suggestions", role: "listbox", popover: "manual" });
/** @type {Map<string, (input: Input) => Offer>} */
const sources = new Map();
/** @type {{input: Input, list: Suggestion[], current: number} | undefined} */
let shown;

/**
 * Offers completions in the controls that match a selector.
 * @param {string} selector
 * @param {(input: Input) => Offer} source
 */
export const completeIn = (selector, source) => sources.set(selector, source);

/** @param {EventTarget | null} input */
export function suggest(input) {
  if (!(input instanceof HTMLInputElement || input instanceof HTMLTextAreaElement)) return;
  const offer = [...sources].find(([selector]) => input.matches(selector))?.[1](input);
  close();
  if (!offer?.list.length) return;
  shown = { input, list: offer.list.slice(0, maxShown), current: -1 };
  input.closest("dialog")?.append(list);
  list.replaceChildren(...shown.list.map(({ label, detail }, i) => make("li", { role: "option", id: `suggestion-${i}`, title: detail }, make("span", {}, label), make("small", {}, detail))));
  Object.assign(input, { role: "combobox", ariaExpanded: "true" });
  input.setAttribute("aria-controls", list.id);
  list.showPopover();
  const { left, top, bottom, width } = input.getBoundingClientRect();
  list.style.minWidth = `${width}px`;
  list.style.left = `${Math.max(0, Math.min(left, innerWidth - list.offsetWidth - 8))}px`;
  list.style.top = `${bottom + list.offsetHeight < innerHeight ? bottom + 3 : top - list.offsetHeight - 3}px`;
  if (offer.isLikely) select(0);
}

function close() {
  shown?.input.setAttribute("aria-expanded", "false");
  shown?.input.removeAttribute("aria-activedescendant");
  shown = undefined;
  list.remove();
}

/** @param {number} index */
function select(index) {
  if (!shown) return;
  shown.current = index;
  [...list.children].forEach((option, i) => (option.ariaSelected = String(i === index)));
  list.children[index]?.scrollIntoView({ block: "nearest" });
  shown.input.setAttribute("aria-activedescendant", `suggestion-${index}`);
}

/** @param {number} index */
function accept(index) {
  const suggestion = shown?.list[index];
  suggestion?.accept();
  if (suggestion) shown?.input.dispatchEvent(new Event("input", { bubbles: true }));
  close();
}

for (const type of ["focusin", "input"]) document.addEventListener(type, ({ target }) => suggest(target));
document.addEventListener("focusout", close);
// A click may move the caret away from what is being completed.
document.addEventListener("click", ({ target }) => target === shown?.input && suggest(target));
document.addEventListener("keydown", (event) => {
  if (event.target !== shown?.input) return;
  const { current, list: { length } } = shown;
  if (event.key === "Escape") close();
  else if (event.key === "Enter") accept(current);
  else if (event.key === "ArrowDown") select((current + 1) % length);
  else if (event.key === "ArrowUp") select((Math.max(current, 0) + length - 1) % length);
  else return ["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key) ? close() : undefined;
  event.preventDefault();
});
list.addEventListener("pointerdown", (event) => {
  // The focus stays in the input.
  event.preventDefault();
  const option = closest(event, "li");
  if (option) accept([...list.children].indexOf(option));
});
