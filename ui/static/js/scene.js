// The group that is shown: its nodes and connections, kept in step with the server's.
// It dispatches "scene" on the document when it has been fetched anew, and "moved" when something has moved.

import { part, pathOf } from "./api.js";
import { find, parse } from "./dom.js";
import { drawEdges, drawItems, extentOf, newEdge, newItem, settle } from "./drawing.js";

/** @typedef {import("./drawing.js").Item} Item */
/** @typedef {import("./drawing.js").Edge} Edge */

export const scene = {
  group: "",
  revision: -1,
  /** @type {Map<string, Item>} */
  items: new Map(),
  /** @type {Map<string, Edge>} */
  edges: new Map(),
  /** @type {{id: string, name: string, detail: string, group: string}[]} */
  index: [],
  /** Set during a drag, which an update would disturb. */
  frozen: false,
};

let syncing = Promise.resolve();

/** Fetches the group that the address names. Calls take their turns. */
export const sync = () => (syncing = syncing.then(fetchScene));

async function fetchScene() {
  const group = new URLSearchParams(location.hash.slice(1)).get("group") ?? "";
  const html = scene.frozen ? null : await part(pathOf("canvas", group));
  if (html === "" && group) location.hash = "";
  if (!html || scene.frozen) return;
  const root = parse(html);
  const entered = group !== scene.group || scene.revision < 0;
  Object.assign(scene, { group, revision: Number(root.dataset.revision), index: JSON.parse(root.dataset.index ?? "[]") });
  // Until the view has been fitted, the browser would lay out every node in full.
  find("#world").hidden = entered;
  document.title = `${root.dataset.name} · Weir`;
  find("#about").textContent = root.dataset.description ?? "";
  find("#trail").replaceChildren(...find("nav", root).children);
  const elements = /** @type {HTMLElement[]} */ ([...root.children]);
  scene.items = updated(scene.items, elements, "id", addItem);
  scene.edges = updated(scene.edges, elements, "queue", addEdge);
  settle(scene);
  draw([...scene.items.values()], scene.edges.values());
  document.dispatchEvent(new CustomEvent("scene", { detail: { entered } }));
  find("#world").hidden = false;
}

/**
 * Keeps the things whose HTML is the same, and makes the others anew.
 * @template {Item | Edge} T
 * @param {Map<string, T>} old
 * @param {HTMLElement[]} elements
 * @param {string} key the data attribute with the id
 * @param {(id: string, element: HTMLElement, html: string) => T} create
 */
function updated(old, elements, key, create) {
  /** @type {Map<string, T>} */
  const fresh = new Map();
  for (const element of elements) {
    const id = element.dataset[key];
    if (id === undefined) continue;
    const [known, html] = [old.get(id), element.outerHTML];
    fresh.set(id, known?.html === html ? known : create(id, element, html));
  }
  for (const [id, thing] of old) {
    if (fresh.get(id) === thing) continue;
    if (thing.element.contains(document.activeElement)) (fresh.get(id)?.element ?? find("#canvas")).focus({ preventScroll: true });
    thing.element.remove();
    if ("line" in thing) thing.line.remove();
  }
  return fresh;
}

/** @type {typeof newItem} */
function addItem(id, element, html) {
  find(element.dataset.kind === "labels" ? "#labels" : "#nodes").append(element);
  return newItem(id, element, html);
}

/** @type {typeof newEdge} */
function addEdge(id, element, html) {
  const edge = newEdge(id, element, html);
  find("#edges").append(edge.line);
  find("#queues").append(element);
  return edge;
}

/**
 * Shows items, and their connections, where they now are.
 * @param {Item[]} items
 * @param {Iterable<Edge>} connections
 */
export function draw(items, connections = new Set(items.flatMap(({ edges }) => edges))) {
  drawItems(items);
  drawEdges(scene, [...connections]);
  document.dispatchEvent(new Event("moved"));
}

/** Returns the box around everything, or null if there is nothing. */
export const extent = () => extentOf(scene);

/**
 * Returns the positions of items as the API takes them.
 * @param {Item[]} items
 */
export const positionsOf = (items) => Object.fromEntries(items.map(({ id, x, y }) => [id, [Math.round(x), Math.round(y)]]));

/** @param {string} group */
export function enter(group) {
  location.hash = group && String(new URLSearchParams({ group }));
  return sync();
}
