// Reads a form's fields as the flow file has them, and shows problems beside them. ui/fields.templ has the markup.

import { controlIn, find, findAll } from "./dom.js";

/** @typedef {string | null | object} Setting */
/** @typedef {{[key: string]: Setting}} Settings */

/**
 * Returns the fields that belong to an object itself.
 * @param {HTMLElement} object
 */
const fieldsOf = (object) => findAll("[data-key]", object).filter((field) => field.parentElement?.closest("[data-object]") === object);

/** @param {HTMLElement} field */
export const rowsOf = (field) => findAll(":scope > .rows > li", field);

/**
 * @param {HTMLElement} object
 * @param {string} key
 */
export const fieldIn = (object, key) => fieldsOf(object).find(({ dataset }) => dataset.key === key);

/**
 * Returns what a simple field is set to, or else its default.
 * @param {HTMLElement | undefined} field
 */
export function textOf(field) {
  const control = field && controlIn(field);
  if (control instanceof HTMLInputElement && control.type === "checkbox") return String(control.checked);
  return control?.value || field?.dataset.default || "";
}

/**
 * Hides the fields that do not apply, or disables those that give a reason.
 * @param {HTMLElement} root
 */
export function applyConditions(root) {
  for (const field of findAll('[data-when]:not([data-when=""])', root)) {
    const [, key = "", column, not, values = ""] = field.dataset.when?.match(/^(\w+)(?:\.(\w+))?(!?)=(.*)$/) ?? [];
    const other = fieldIn(field.parentElement?.closest("[data-object]") ?? root, key);
    const texts = other && column ? rowsOf(other).map((row) => textOf(fieldIn(row, column))) : [textOf(other)];
    // A parameter could stand for anything, and what is set stays until the user has made it needless.
    const applies = texts.some((text) => text.includes("#{") || values.split("|").includes(text) !== Boolean(not)) ||
      (!column && field.dataset.original !== undefined && other?.dataset.edited === undefined);
    if (field.dataset.otherwise === undefined) {
      field.hidden = !applies;
    } else {
      field.classList.toggle("disabled", !applies);
      field.querySelector(':scope > [data-row="add"]')?.toggleAttribute("disabled", !applies);
    }
  }
}

/** A Reading is a form's settings, with the element for each path that a problem can name. */
export class Reading {
  /** @param {HTMLFormElement} form */
  constructor(form) {
    this.form = form;
    /** @type {Map<string, HTMLElement>} */
    this.places = new Map();
    /** What keeps the form from being sent at all. */
    this.refusal = form.querySelector("[data-required]:not(:has(:checked))") ? "Choose at least one relationship." : "";
    const root = find("[data-root]", form);
    const settings = this.object(root, `${form.dataset.where}|`);
    /** In a patch, null removes a key. */
    this.patch = Object.fromEntries(fieldsOf(root).map(({ dataset: { key = "" } }) => [key, settings?.[key] ?? null]));
  }

  /**
   * @param {HTMLElement} object
   * @param {string} prefix
   * @returns {Settings | null}
   */
  object(object, prefix) {
    const entries = fieldsOf(object).filter(({ hidden }) => !hidden).map((field) => {
      const { key = "", transparent } = field.dataset;
      this.places.set(prefix + key, field);
      return [key, this.field(field, transparent === undefined ? `${prefix}${key}.` : prefix)];
    }).filter(([, value]) => value !== null);
    return entries.length ? Object.fromEntries(entries) : null;
  }

  /**
   * @param {HTMLElement} field
   * @param {string} prefix leads the paths within it
   * @returns {Setting}
   */
  field(field, prefix) {
    /** @type {<T>(list: T[]) => T[] | null} */
    const unlessEmpty = (list) => (list.length ? list : null);
    if (field.dataset.original !== undefined && field.dataset.edited === undefined) return JSON.parse(field.dataset.original);
    const values = () => findAll("input", field).flatMap((input) => (input instanceof HTMLInputElement ? input : []));
    switch (field.dataset.kind) {
      case "object":
        return this.object(field, prefix);
      case "balance": {
        const { strategy = null, attribute = "" } = this.object(field, prefix) ?? {};
        return strategy === "attribute" ? { attribute } : strategy;
      }
      case "table":
        return unlessEmpty(this.table(field, prefix.slice(0, -1)));
      case "service":
        return this.service(field, prefix);
      case "pairs":
      case "services":
        return this.pairs(field, prefix);
      case "checks":
        return unlessEmpty(values().filter(({ checked }) => checked).map(({ value }) => value));
      case "many": {
        const texts = values().map(({ value }) => value);
        return texts.length > 1 ? texts.filter(Boolean) : (texts[0] ?? "");
      }
      case "secret":
        return controlIn(field).value || controlIn(field).dataset.reference || null;
      case "raw":
        try {
          return JSON.parse(controlIn(field).value || "null");
        } catch {
          return controlIn(field).value;
        }
      case "boolean":
      case "choice":
        return textOf(field) === field.dataset.default ? null : textOf(field) || null;
      default:
        return controlIn(field).value === (field.dataset.blank === undefined ? "" : field.dataset.default) ? null : controlIn(field).value;
    }
  }

  /**
   * Passes over rows with nothing in them, such as one that has just been added.
   * @param {HTMLElement} field
   * @param {string} path
   */
  table(field, path) {
    const isFilled = (/** @type {HTMLElement} */ row) => !row.querySelector("input, textarea")
      || row.querySelector("[data-original]:not([data-edited])") || [...row.querySelectorAll("input")].some(({ value }) => value);
    return rowsOf(field).filter(isFilled).map((row, i) => {
      this.places.set(`${path}[${i + 1}]`, row);
      return this.object(row, `${path}[${i + 1}].`);
    });
  }

  /**
   * @param {HTMLElement} holder has the select, and the nested form
   * @param {string} prefix
   * @returns {Setting}
   */
  service(holder, prefix) {
    const [, how, name = ""] = /** @type {HTMLSelectElement} */ (find("select", holder)).value.match(/^(name|type):(.*)$/s) ?? [];
    const nested = holder.querySelector(":scope > .nested > [data-object]");
    if (how !== "type") return name || null;
    return { type: name, ...(nested instanceof HTMLElement ? this.object(nested, prefix) : null) };
  }

  /**
   * @param {HTMLElement} field
   * @param {string} prefix
   */
  pairs(field, prefix) {
    const names = new Set();
    const entries = rowsOf(field).filter((row) => controlIn(row).value).map((row) => {
      const name = controlIn(row).value;
      const isService = field.dataset.kind === "services";
      this.places.set(isService ? `service ${name}|` : prefix.replace(/dynamic\.$/, "") + name, row);
      if (names.has(name)) this.refusal = `Two rows are named ${name}.`;
      names.add(name);
      if (isService) return [name, this.service(row, `service ${name}|`) ?? {}];
      const { value, dataset } = /** @type {HTMLInputElement} */ (row.children[1]);
      return [name, dataset.original === undefined || dataset.edited !== undefined ? value : JSON.parse(dataset.original)];
    });
    return entries.length ? Object.fromEntries(entries) : null;
  }

  /**
   * Returns a problem at each cell that has the column which a preview has missed.
   * @param {string} error
   * @returns {import("./submit.js").Problem[]}
   */
  blame(error) {
    const [message = "", name] = error.match(/the input has no column "(.*?)"(?:; .*|,.*)$/) ?? [];
    const cells = [...this.places].filter(([, place]) => name && place.dataset.widget === "column" && textOf(place).split(/[-+*/%()]/).concat(textOf(place)).some((word) => word.trim() === name));
    return cells.map(([path]) => ({ where: this.form.dataset.where ?? "", property: path.slice(path.lastIndexOf("|") + 1), message }));
  }

  /**
   * Shows each problem at the nearest field that its path leads to, and the rest at the foot.
   * @param {import("./submit.js").Problem[]} problems
   * @param {string} [refusal]
   * @param {Set<string>} [old] the problems that other things had already, as JSON
   */
  show(problems, refusal = "", old = new Set()) {
    for (const error of findAll(".error", this.form)) error.textContent = "";
    for (const control of findAll("[aria-invalid]", this.form)) control.ariaInvalid = null;
    const foot = find("[data-other]", this.form);
    foot.textContent = this.refusal || refusal;
    const { own = [], others = [] } = Object.groupBy(problems, ({ where }) => (where === this.form.dataset.where || this.places.has(`${where}|`) ? "own" : "others"));
    const [caused, ...more] = others.filter((problem) => !old.has(JSON.stringify(problem)));
    if (caused) foot.textContent += ` This affects ${caused.where}${more.length ? ` and ${more.length} more` : ""}: ${caused.message}`;
    for (const { where, property = "", message } of own) {
      let path = `${where}|${property}`;
      while (!this.places.has(path) && !path.endsWith("|")) path = path.replace(/(\[\d+\]|\.?[^.|[]*)$/, "");
      const place = this.places.get(path);
      const error = (place?.matches(".cell") ? place.parentElement : place)?.querySelector(":scope > .error") ?? foot;
      const said = message.replace(/^it is required\..*/s, "it is required").replace(/; connect it, or drop.*/, "; connect it, or drop its FlowFiles");
      error.textContent += `${error.textContent && " "}${place?.matches(".cell") && said.startsWith("it ") ? `${place.dataset.key}: ${said}` : said.charAt(0).toUpperCase() + said.slice(1)}${said.endsWith("?") ? "" : "."}`;
      if (place?.matches(".field") && place.querySelector(":scope > label")) controlIn(place).ariaInvalid = "true";
      for (const fold of findAll("details", this.form)) if (fold.contains(error)) fold.setAttribute("open", "");
    }
    for (const tab of findAll("[data-tab]", this.form)) {
      tab.classList.toggle("faulty", findAll(`[data-pane="${tab.dataset.tab}"] .error`, this.form).some(({ textContent }) => textContent));
    }
  }
}
