// Adding and connecting nodes.

import { pathOf } from "./api.js";
import { findAll, make } from "./dom.js";
import { edit } from "./edits.js";
import { on, overlap, snap } from "./geometry.js";
import { pick } from "./picker.js";
import { ask, tell } from "./prompts.js";
import { scene } from "./scene.js";
import { onlyItem } from "./selection.js";
import { centreOn, fit, visible } from "./viewport.js";

/** @typedef {import("./geometry.js").Point} Point */
/** @typedef {import("./scene.js").Item} Item */

/**
 * Returns the API's place for something whose top left corner is at a point.
 * @param {Point} corner
 */
export const placeAt = ({ x, y }) => ({ group: scene.group, position: [snap(x), snap(y)] });

/** Returns a corner for a new node: after the selected one, else in the middle, and clear of the others. */
export function freeCorner() {
  const after = onlyItem();
  const middle = on(visible(), scene.items.size ? 0.5 : 0.2, 0.4);
  const box = { x: after ? after.x + after.width + 160 : middle.x - 120, y: after?.y ?? middle.y - 40, width: 240, height: 100 };
  while ([...scene.items.values()].some((item) => item.kind !== "labels" && overlap(item, box))) box.y += 40;
  return box;
}

/**
 * @param {string} type a processor's, or Group or Label
 * @param {Point} corner
 * @param {string} [connection] one to insert it into
 */
export async function add(type, corner, connection) {
  const place = placeAt(corner);
  const focused = document.activeElement;
  if (type === "Group") await edit("POST groups", place);
  else if (type === "Label") await edit("POST labels", { ...place, text: "Double click to write a note." });
  else await edit("POST processors", { ...place, type, connection });
  const added = onlyItem();
  if (connection) keepInView();
  if (added && !isInView(added)) centreOn(on(added, 0, 0.5));
  // The user may have moved on while the answer was under way.
  if ([focused, document.body].includes(document.activeElement)) added?.element.focus({ preventScroll: true });
}

export async function addByName() {
  const types = findAll(".palette-item").map(({ dataset: { type = "" }, title }) => ({ id: type, name: type, detail: title }));
  const chosen = await pick("Add a processor", types);
  if (chosen) await add(chosen.id, freeCorner());
}

/**
 * Returns the processor that a connection ends at: the item itself, or one of a group's ports.
 * @param {Item} item
 * @param {"inputs" | "outputs"} side
 */
async function endOf(item, side) {
  const ports = /** @type {{id: string, name: string}[]} */ (JSON.parse(item.element.dataset[side] ?? "[]"));
  if (ports.length < 2) return ports[0]?.id ?? item.id;
  return (await pick(`Choose a port of ${item.element.ariaLabel}`, ports.map((port) => ({ ...port, detail: port.id }))))?.id;
}

/**
 * Asks which relationships to connect, unless there is only one.
 * @param {Item} from
 * @param {Item} to
 */
async function chooseRelationships(from, to) {
  const all = /** @type {{name: string, doc: string}[]} */ (JSON.parse(from.element.dataset.relationships ?? '[{"name": "success"}]'));
  if (all.length === 1) return all.map(({ name }) => name);
  const likely = from === to ? "failure" : all[0]?.name;
  const boxes = all.map(({ name }) => make("input", { type: "checkbox", role: "switch", value: name, checked: name === likely }));
  const rows = all.map(({ name, doc }, i) =>
    make("label", {}, make("span", {}, make("strong", {}, name), " ", make("span", { className: "help" }, doc)), make("span", { className: "switch" }, boxes[i] ?? "")));
  const answer = await ask(`Connect ${from.element.ariaLabel} to ${to.element.ariaLabel}`, make("div", { className: "checks" }, ...rows), "Connect");
  return boxes.filter(({ checked }) => answer && checked).map(({ value }) => value);
}

/**
 * @param {Item} source
 * @param {Item} target
 */
export async function connect(source, target) {
  if (target.element.dataset.input === undefined) {
    return tell(target.kind === "groups" ? "Open the group and add an InputPort first." : `${target.element.ariaLabel} takes no input here.`);
  }
  const from = await endOf(source, "outputs");
  const to = from && (await endOf(target, "inputs"));
  const relationships = to ? await chooseRelationships(source, target) : [];
  if (relationships.length) await edit("POST connections", { from, to, relationships });
}

export async function connectSelected() {
  const source = onlyItem();
  if (!source?.element.querySelector(".handle")) return;
  const targets = [...scene.items.values()].filter(({ element }) => element.dataset.input !== undefined);
  const chosen = await pick(`Connect ${source.element.ariaLabel} to…`, targets.map((item) => ({ id: item.id, name: item.element.ariaLabel ?? "", detail: item.id, item })));
  if (chosen) await connect(source, chosen.item);
}

/**
 * Highlights the connection under the pointer, and returns its id.
 * @param {PointerEvent} [event] none ends the highlight
 */
export function aimAtConnection(event) {
  const under = event ? document.elementsFromPoint(event.clientX, event.clientY) : [];
  const hit = under.map((element) => element.closest("[data-line], [data-queue]")).find(Boolean);
  const id = hit?.getAttribute("data-line") ?? hit?.getAttribute("data-queue") ?? undefined;
  for (const line of findAll("#edges .aimed")) line.classList.remove("aimed");
  scene.edges.get(id ?? "")?.line.classList.add("aimed");
  return id;
}

/**
 * @param {Item} item
 * @param {string} connection
 */
export async function insert(item, connection) {
  await edit(`POST ${pathOf("connections", connection)}/insert`, { processor: item.id, position: placeAt(item).position });
  keepInView();
}

/** Fits the flow if making room for an inserted node has pushed the next one out of sight. */
function keepInView() {
  const next = onlyItem()?.edges.flatMap(({ to }) => scene.items.get(to) ?? []) ?? [];
  if (!next.every(isInView)) fit();
}

/** @param {Item} item */
const isInView = (item) => [0, 1].every((side) => overlap(visible(), { ...on(item, side, side), width: 1, height: 1 }));
