// A list to search and choose from by keyboard or mouse.

import { closest, controlIn, find, findDialog, make } from "./dom.js";

/** @typedef {{id: string, name: string, detail: string}} Choice */

const mostShown = 50;
const dialog = findDialog("#picker");
const input = /** @type {HTMLInputElement} */ (controlIn(dialog));
const list = find("ul", dialog);
/** @type {Choice[]} */
let choices = [];
/** @type {Choice[]} */
let shown = [];
let current = 0;

function filter() {
  const wanted = input.value.trim().toLowerCase();
  /** @param {Choice} choice */
  const rank = ({ name, id, detail }) => {
    const at = name.toLowerCase().indexOf(wanted);
    return at >= 0 ? Math.min(at, 1) : `${id} ${detail}`.toLowerCase().includes(wanted) ? 2 : 3;
  };
  shown = choices.filter((choice) => rank(choice) < 3).sort((a, b) => rank(a) - rank(b)).slice(0, mostShown);
  list.replaceChildren(...shown.map(({ name, detail }, i) => make("li", { id: `choice-${i}`, role: "option" }, make("strong", {}, name), make("small", {}, detail))));
  if (!shown.length) list.append(make("li", { className: "hint" }, "Nothing matches."));
  highlight(0);
}

/** @param {number} index */
function highlight(index) {
  current = (index + shown.length) % shown.length;
  [...list.children].forEach((row, i) => (row.ariaSelected = String(i === current)));
  list.children[current]?.scrollIntoView({ block: "nearest" });
  input.setAttribute("aria-activedescendant", `choice-${current}`);
}

/**
 * @template {Choice} T
 * @param {string} placeholder
 * @param {T[]} among
 * @returns {Promise<T | undefined>}
 */
export function pick(placeholder, among) {
  choices = among;
  Object.assign(input, { placeholder, value: "" });
  dialog.returnValue = "";
  dialog.showModal();
  filter();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(among.find(({ id }) => id === dialog.returnValue)), { once: true }));
}

input.addEventListener("input", filter);
input.addEventListener("keydown", (event) => {
  if (event.key === "Enter") dialog.close(shown[current]?.id ?? "");
  else if (event.key === "ArrowDown" || event.key === "ArrowUp") highlight(current + (event.key === "ArrowDown" ? 1 : -1));
  else return;
  event.preventDefault();
});
dialog.addEventListener("click", (event) => {
  const row = closest(event, "[role=option]");
  if (row || event.target === dialog) dialog.close(row ? shown[[...list.children].indexOf(row)]?.id : "");
});
