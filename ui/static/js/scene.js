// The group that is shown: its nodes and connections, kept in step with the server's.
// It dispatches "scene" on the document when it has been fetched anew, and "moved" when something has moved.

import { part, pathOf } from "./api.js";
import { find, parse } from "./dom.js";
import { around, route } from "./geometry.js";
import { arrange } from "./layout.js";

/** @typedef {import("./geometry.js").Point} Point */
/**
 * A processor, group or label. One that is not placed has its position only from the layout here.
 * @typedef {import("./geometry.js").Box & {id: string, kind: string, element: HTMLElement, html: string, placed: boolean, edges: Edge[]}} Item
 */
/**
 * A connection. Its element is its label, and line holds its path and a wider one for the pointer.
 * @typedef {{id: string, from: string, to: string, element: HTMLElement, html: string, line: SVGGElement, bends: Point[], lane: number, fansOut: boolean, label: Point}} Edge
 */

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

/** @param {string} [text] such as "1,2 3,4" */
const points = (text) => (text ? text.split(" ").map((pair) => pair.split(",").map(Number)).map(([x = 0, y = 0]) => ({ x, y })) : []);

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
  find("#about").textContent = group ? "" : (root.dataset.description ?? "");
  find("#trail").replaceChildren(...find("nav", root).children);
  const elements = /** @type {HTMLElement[]} */ ([...root.children]);
  scene.items = updated(scene.items, elements, "id", newItem);
  scene.edges = updated(scene.edges, elements, "queue", newEdge);
  link();
  placeAll();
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

/** @type {(id: string, element: HTMLElement, html: string) => Item} */
function newItem(id, element, html) {
  const kind = element.dataset.kind ?? "";
  find(kind === "labels" ? "#labels" : "#nodes").append(element);
  return { id, kind, element, html, placed: false, edges: [], x: 0, y: 0, width: 0, height: 0 };
}

/** @type {(id: string, element: HTMLElement, html: string) => Edge} */
function newEdge(id, element, html) {
  const svg = "http://www.w3.org/2000/svg";
  const line = document.createElementNS(svg, "g");
  line.dataset.line = id;
  for (const name of ["edge", "edge-reach"]) line.appendChild(document.createElementNS(svg, "path")).classList.add(name);
  find("#edges").append(line);
  find("#queues").append(element);
  const { from = "", to = "" } = element.dataset;
  return { id, from, to, element, html, line, bends: [], lane: 0, fansOut: false, label: { x: 0, y: 0 } };
}

function link() {
  for (const item of scene.items.values()) item.edges = [];
  for (const [from, leaving] of Map.groupBy(scene.edges.values(), (edge) => edge.from)) {
    const byTarget = Map.groupBy(leaving, ({ to }) => to);
    byTarget.forEach((parallel) => parallel.forEach((edge, lane) => {
      Object.assign(edge, { lane, fansOut: byTarget.size > 1, bends: points(edge.element.dataset.bends) });
      for (const end of new Set([from, edge.to])) scene.items.get(end)?.edges.push(edge);
    }));
  }
}

/** Puts everything where the flow file has it, and what has no position below the rest. */
function placeAll() {
  const items = [...scene.items.values()];
  for (const item of items) {
    const { dataset, classList } = item.element;
    const [at] = points(dataset.at);
    const [size = classList.contains("junction") ? { x: 180, y: 40 } : { x: 240, y: 80 }] = points(dataset.size);
    Object.assign(item, at, { placed: Boolean(at), width: size.x, height: size.y });
  }
  const { placed = [], loose = [] } = Object.groupBy(items, (item) => (item.placed ? "placed" : "loose"));
  const rest = placed.length ? around(placed) : { x: 0, y: -80, height: 0 };
  for (const [id, { x, y }] of loose.length ? arrange(loose, [...scene.edges.values()]) : []) {
    Object.assign(scene.items.get(id) ?? {}, { x: rest.x + x, y: rest.y + rest.height + 80 + y });
  }
  draw(items);
}

/**
 * Shows items, and their connections, where they now are.
 * @param {Item[]} items
 */
export function draw(items) {
  for (const { element: { style }, x, y, width, height } of items) {
    // A transform on each of a thousand nodes would slow every frame.
    Object.assign(style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  }
  new Set(items.flatMap(({ edges }) => edges)).forEach(drawEdge);
  document.dispatchEvent(new Event("moved"));
}

/** @param {Edge} edge */
export function drawEdge(edge) {
  const [from, to] = [scene.items.get(edge.from), scene.items.get(edge.to)];
  if (!from || !to) return;
  const { path, label } = route(from, to, edge);
  if (edge.line.firstElementChild?.getAttribute("d") === path) return;
  for (const child of edge.line.children) child.setAttribute("d", path);
  edge.label = label;
  edge.element.style.transform = `translate(${Math.round(label.x)}px, ${Math.round(label.y)}px)`;
}

/** Returns the box around everything, or null if there is nothing. */
export function extent() {
  const edges = [...scene.edges.values()];
  return scene.items.size ? around([...scene.items.values(), ...edges.flatMap(({ label, bends }) => [label, ...bends])]) : null;
}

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
