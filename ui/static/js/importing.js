// Importing a file. Another tool's flow is reported on first, and added only when the user says so.

import { request } from "./api.js";
import { placeAt } from "./building.js";
import { closest, find, findAll, findDialog, parse } from "./dom.js";
import { edit, inTurn, record } from "./edits.js";
import { overlap } from "./geometry.js";
import { Picture } from "./picture.js";
import { ask, tell } from "./prompts.js";
import { enter, extent, scene } from "./scene.js";
import { select } from "./selection.js";
import { fit } from "./viewport.js";

/** @typedef {import("./geometry.js").Point} Point */

const maxSize = 64 << 20;
const dialog = findDialog("#import");

/**
 * Returns once the file has been imported or turned down.
 * @param {File | undefined} file
 * @param {Point} corner
 */
export async function importFlow(file, corner) {
  if (!file) return;
  const refuse = (why = `${file.name} is not a flow of at most 64 MB.`) => tell(`${why}\nTo send data into the flow, drop it on a connection.`);
  if (file.size > maxSize) return refuse();
  const { ok, status, text, detail } = await request(`POST /parts/import?filename=${encodeURIComponent(file.name)}`, file);
  if (!ok) return status === 422 ? refuse(detail) : tell(detail);
  if (text) return review(file, /** @type {HTMLFormElement} */ (parse(text)), corner);
  if (!/\.(ya?ml|json)$/i.test(file.name)) return refuse();
  const answer = scene.index.length ? await ask(`Import ${file.name}`, "Add it to this flow, or replace the flow with it? Either can be undone.", "Add", "Replace") : "Replace";
  const edited = answer && (await edit("POST flow/import", { yaml: await file.text(), filename: file.name, replace: answer === "Replace", ...placeAt(corner) }));
  if (edited && answer === "Replace") fit();
}

/**
 * @param {File} file
 * @param {HTMLFormElement} form
 * @param {Point} corner
 */
async function review(file, form, corner) {
  dialog.replaceChildren(form);
  dialog.ariaLabel = find("h2", form).textContent;
  dialog.showModal();
  const picture = new Picture(find(".picture", form));
  /** @param {string} id */
  const show = (id) => {
    picture.show(id);
    for (const entry of findAll("[data-entry]", form)) entry.classList.toggle("selected", entry.dataset.entry === id);
  };
  form.addEventListener("click", (event) => {
    const { enter: group, id = "", show: shown } = closest(event, "[data-enter], .node, [data-show]")?.dataset ?? {};
    if (group !== undefined) picture.enter(group);
    else if (shown) show(shown);
    else if (closest(event, ".picture")) {
      show(id);
      form.querySelector("[data-entry].selected")?.scrollIntoView({ block: "nearest" });
    }
    if (closest(event, "[data-cancel]")) dialog.close();
    if (closest(event, 'button[type="button"][data-replace]')) inTurn(() => confirm(file, form, corner, true));
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    inTurn(() => confirm(file, form, corner, "replace" in find(".primary", form).dataset));
  });
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  // A typed secret must not stay in the page.
  form.remove();
}

/**
 * Returns what has been typed, as the API takes it.
 * @param {HTMLFormElement} form
 */
function answersIn(form) {
  const typed = /** @type {HTMLInputElement[]} */ (findAll("input[data-component]", form)).filter(({ value, defaultValue }) => value && value !== defaultValue);
  const byComponent = Map.groupBy(typed.filter(({ dataset }) => !dataset.name), ({ dataset }) => dataset.component);
  /** @type {(inputs: HTMLInputElement[], key: string) => object} */
  const values = (inputs, key) => Object.fromEntries(inputs.map(({ dataset, value }) => [dataset[key], value]));
  return {
    parameters: values(typed.filter(({ dataset }) => dataset.name), "name"),
    properties: Object.fromEntries([...byComponent].map(([id, inputs]) => [id, values(inputs, "property")])),
  };
}

/**
 * Returns "" if the file can no longer be read.
 * @param {File} file
 * @returns {Promise<string>}
 */
const base64 = (file) => new Promise((resolve) => {
  const reader = new FileReader();
  reader.onloadend = () => resolve(String(reader.result ?? "").split("base64,")[1] ?? "");
  reader.readAsDataURL(file);
});

/**
 * Returns the corner if one node fits there, and else a place below all that there is.
 * @param {Point} corner
 * @param {boolean} isOneNode
 */
function clearOfTheRest(corner, isOneNode) {
  const all = extent();
  if (!all || (isOneNode && ![...scene.items.values()].some((item) => overlap(item, { ...corner, width: 240, height: 80 })))) return corner;
  return { x: all.x, y: all.y + all.height + 120 };
}

/** @type {(file: File, form: HTMLFormElement, corner: Point, replace: boolean) => Promise<void>} */
async function confirm(file, form, corner, replace) {
  if (!dialog.open || !form.isConnected) return;
  const [content, error] = [await base64(file), find("footer .error", form)];
  if (!content) return error.replaceChildren(`${file.name} has changed or is gone. Choose it again.`);
  const asGroup = !replace && new FormData(form).has("asGroup");
  const place = placeAt(clearOfTheRest(corner, asGroup));
  const { edited, status, detail } = await record("POST flow/import", { content, filename: file.name, replace, asGroup, ...place, ...answersIn(form) }, scene.revision);
  if (!edited) return error.replaceChildren(status === 409 ? `${detail} Confirm again to import all the same.` : detail);
  dialog.close();
  if (replace) await enter("");
  select(edited.created ?? []);
  fit();
  tell(`${file.name} is imported, and stopped.`);
}
