// Offers the input's columns in a form, and fits each filter's operators and values to its column.

import { controlIn, findAll, make } from "./dom.js";
import { fieldIn, textOf } from "./fields.js";
import { completeIn } from "./suggestions.js";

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

/**
 * Returns the part of a text that is being completed: all of it, or in arithmetic the name after the last operator.
 * @param {string} text
 * @param {Column[]} columns
 */
function completing(text, columns) {
  const isName = columns.some(({ name }) => name.toLowerCase().includes(text.toLowerCase()));
  return isName ? text : (text.match(/[^-+*/%()\s][^-+*/%()]*$|$/)?.[0] ?? "");
}

completeIn('[data-widget="column"] input', (input) => {
  const columns = columnsFor(input.closest("li") ?? input);
  const typed = completing(input.value, columns);
  const matching = columns.filter(({ name }) => name.toLowerCase().includes(typed.toLowerCase()));
  if (matching.some(({ name }) => name === input.value)) return { list: [] };
  const kept = input.value.slice(0, input.value.length - typed.length);
  return { list: matching.map(({ name, type }) => ({ label: name, detail: type, accept: () => (input.value = kept + name) })) };
});
