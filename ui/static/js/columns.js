// Offers the input's columns in a form, and fits each filter's operators and values to its column.

import { closest, controlIn, findAll, make } from "./dom.js";
import { fieldIn, textOf } from "./fields.js";

/** @typedef {{name: string, type: string, why?: string}} Column */

export const known = {
  /** @type {Column[]} */
  columns: [],
};

const equality = ["=", "<>", "is null", "is not null"];
const ordering = [...equality, "in", "not in", "<", "<=", ">", ">=", "between"];

/**
 * Returns null where every operator fits.
 * @param {string} type
 */
function operatorsFor(type) {
  if (!type || type.includes("string")) return null;
  if (/^(record|array|map)$/.test(type)) return ["is null", "is not null"];
  return type === "boolean" ? equality : ordering;
}

/**
 * Returns the columns that a row may name: the input's, and outside the first table its aliases too.
 * @param {HTMLElement} row
 * @returns {Column[]}
 */
function columnsFor(row) {
  const aliases = fieldIn(row, "alias") ? [] : findAll('[data-key="alias"]', row.closest("form") ?? row).filter((field) => textOf(field));
  const own = aliases.map((field) => ({ name: textOf(field), type: "alias" }));
  return fieldIn(row, "function") ? [...own, ...known.columns] : known.columns;
}

/** @param {HTMLElement} form */
export function fitFilters(form) {
  for (const field of findAll('.cell[data-key="operator"]', form)) {
    const [row, select] = [field.parentElement ?? field, /** @type {HTMLSelectElement} */ (controlIn(field))];
    const type = columnsFor(row).find(({ name }) => name === textOf(fieldIn(row, "column")))?.type ?? "";
    const isComputed = !["", "MIN", "MAX"].includes(textOf(fieldIn(row, "function")));
    const fitting = isComputed ? ordering : operatorsFor(type === "alias" ? "" : type);
    for (const option of select.options) option.hidden = option.disabled = !option.selected && fitting?.includes(option.value) === false;
    const values = row.querySelector(".values");
    if (values && !select.value.includes("#{")) fitValues(values, select.value);
  }
}

/**
 * @param {Element} holder
 * @param {string} operator
 */
function fitValues(holder, operator) {
  const inputs = [...holder.querySelectorAll("input")];
  const wanted = operator.endsWith("in") ? Math.max(inputs.findLastIndex(({ value }) => value), inputs.findLastIndex((input) => input.hasAttribute("value"))) + 2 : operator === "between" ? 2 : 1;
  for (const input of inputs.slice(wanted)) {
    holder.closest(".field")?.setAttribute("data-edited", "");
    input.remove();
  }
  for (let n = inputs.length; n < wanted; n++) holder.append(make("input", { ariaLabel: `Value ${n + 1}`, placeholder: operator === "between" ? "and" : "another" }));
}

const list = make("ul", { className: "suggestions", id: "suggestions", role: "listbox", popover: "manual" });
let current = -1;

/** @param {Event} event */
const columnInput = (event) => (event.target instanceof HTMLInputElement && closest(event, '[data-widget="column"]') ? event.target : null);

/**
 * Returns the part of a text that is being completed: all of it, or in arithmetic the name after the last operator.
 * @param {HTMLInputElement} input
 */
function completing(input) {
  const isName = columnsFor(input.closest("li") ?? input).some(({ name }) => name.toLowerCase().includes(input.value.toLowerCase()));
  return isName ? input.value : (input.value.match(/[^-+*/%()\s][^-+*/%()]*$|$/)?.[0] ?? "");
}

/** @param {HTMLInputElement} input */
function suggest(input) {
  const typed = completing(input).toLowerCase();
  const matching = columnsFor(input.closest("li") ?? input).filter(({ name }) => name.toLowerCase().includes(typed)).slice(0, 100);
  close();
  if (!matching.length || matching.some(({ name }) => name === input.value)) return;
  input.closest("dialog")?.append(list);
  list.replaceChildren(...matching.map(({ name, type }, i) => make("li", { role: "option", id: `suggestion-${i}` }, make("span", {}, name), make("small", {}, type))));
  const { left, bottom, width } = input.getBoundingClientRect();
  Object.assign(list.style, { left: `${left}px`, top: `${bottom + 3}px`, minWidth: `${width}px` });
  Object.assign(input, { role: "combobox", ariaExpanded: "true" });
  input.setAttribute("aria-controls", list.id);
  list.showPopover();
}

function close() {
  current = -1;
  list.remove();
}

/**
 * @param {HTMLInputElement} input
 * @param {Element | null | undefined} option
 */
function accept(input, option) {
  input.value = input.value.slice(0, input.value.length - completing(input).length) + (option?.firstElementChild?.textContent ?? "");
  input.dispatchEvent(new Event("input", { bubbles: true }));
  close();
}

for (const type of ["focusin", "input"]) {
  document.addEventListener(type, (event) => {
    const input = columnInput(event);
    if (input) suggest(input);
  });
}
document.addEventListener("focusout", close);
document.addEventListener("keydown", (event) => {
  const input = columnInput(event);
  if (!input || !list.isConnected) return;
  if (event.key === "Escape") close();
  else if (event.key === "Enter") current < 0 ? close() : accept(input, list.children[current]);
  else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    current = (Math.max(current, event.key === "ArrowUp" ? 0 : -1) + (event.key === "ArrowUp" ? list.childElementCount - 1 : 1)) % list.childElementCount;
    [...list.children].forEach((option, i) => (option.ariaSelected = String(i === current)));
    list.children[current]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", `suggestion-${current}`);
  } else return;
  event.preventDefault();
});
list.addEventListener("pointerdown", (event) => {
  // The focus stays in the input.
  event.preventDefault();
  if (document.activeElement instanceof HTMLInputElement && closest(event, "li")) accept(document.activeElement, closest(event, "li"));
});
