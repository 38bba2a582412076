// Placing the nodes, labels and connections of one group, for the canvas and for the picture of an import.

import { around } from "./geometry.js";
import { arrange } from "./layout.js";
import { route } from "./routes.js";

/** @typedef {import("./geometry.js").Point} Point */
/**
 * A processor, group or label. One that is not placed has its position only from the layout here.
 * @typedef {import("./geometry.js").Box & {id: string, kind: string, element: HTMLElement, html: string, placed: boolean, edges: Edge[]}} Item
 */
/**
 * A connection. Its element is its label, and line holds its path and a wider one for the pointer.
 * @typedef {{id: string, from: string, to: string, element: HTMLElement, html: string, line: SVGElement, bends: Point[], lane: number, fansOut: boolean, returns: boolean, label: Point}} Edge
 */
/** @typedef {{items: Map<string, Item>, edges: Map<string, Edge>}} Drawing */

// Past this many items, lines no longer look for a way around them, which would slow a drag.
const mostToAvoid = 200;

/** @param {string} [text] such as "1,2 3,4" */
const points = (text) => (text ? text.split(" ").map((pair) => pair.split(",").map(Number)).map(([x = 0, y = 0]) => ({ x, y })) : []);

/** @type {(tag: string, ...classes: string[]) => SVGElement} */
export function lineOf(tag, ...classes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.classList.add(...classes);
  return element;
}

/** @type {(id: string, element: HTMLElement, html: string) => Item} */
export function newItem(id, element, html) {
  const { kind = "", fontSize, color } = element.dataset;
  if (fontSize) element.style.fontSize = `${fontSize}px`;
  if (color) element.style.setProperty("--tint", color);
  return { id, kind, element, html, placed: false, edges: [], x: 0, y: 0, width: 0, height: 0 };
}

/** @type {(id: string, element: HTMLElement, html: string) => Edge} */
export function newEdge(id, element, html) {
  const line = lineOf("g");
  line.dataset.line = id;
  line.append(lineOf("path", "edge"), lineOf("path", "edge-reach"));
  const { from = "", to = "" } = element.dataset;
  return { id, from, to, element, html, line, bends: [], lane: 0, fansOut: false, returns: false, label: { x: 0, y: 0 } };
}

/** @param {Drawing} drawing */
function link({ items, edges }) {
  for (const item of items.values()) item.edges = [];
  const bySource = Map.groupBy(edges.values(), (edge) => edge.from);
  const arriving = Map.groupBy(edges.values(), (edge) => edge.to);
  for (const [from, leaving] of bySource) {
    const byTarget = Map.groupBy(leaving, ({ to }) => to);
    byTarget.forEach((parallel) => parallel.forEach((edge, i) => {
      // One with bends has a course of its own.
      const lane = parallel.slice(0, i).filter(({ bends }) => !bends.length).length;
      const returns = Boolean(bySource.get(edge.to)?.some(({ to, element }) => to === from && !element.dataset.bends));
      // Where lines meet, a label at the end would not tell whose it is.
      const fansOut = byTarget.size > 1 && arriving.get(edge.to)?.filter((other) => other.from !== other.to).length === 1;
      Object.assign(edge, { lane, returns, fansOut, bends: points(edge.element.dataset.bends) });
      for (const end of new Set([from, edge.to])) items.get(end)?.edges.push(edge);
    }));
  }
}

/**
 * Puts everything where the flow file has it, and what has no position below the rest.
 * @param {Drawing} drawing
 */
export function settle(drawing) {
  link(drawing);
  const items = [...drawing.items.values()];
  for (const item of items) {
    const { dataset, classList } = item.element;
    const [at] = points(dataset.at);
    const [size = classList.contains("junction") ? { x: classList.contains("round") ? 40 : 180, y: 40 } : { x: 240, y: 80 }] = points(dataset.size);
    Object.assign(item, at, { placed: Boolean(at), width: size.x, height: size.y });
  }
  const { placed = [], loose = [] } = Object.groupBy(items, (item) => (item.placed ? "placed" : "loose"));
  const rest = placed.length ? around(placed) : { x: 0, y: -80, height: 0 };
  for (const [id, { x, y }] of loose.length ? arrange(loose, [...drawing.edges.values()]) : []) {
    Object.assign(drawing.items.get(id) ?? {}, { x: rest.x + x, y: rest.y + rest.height + 80 + y });
  }
}

/** @param {Item[]} items */
export function drawItems(items) {
  for (const { element: { style }, x, y, width, height } of items) {
    // A transform on each of a thousand nodes would slow every frame.
    Object.assign(style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  }
}

/**
 * Guesses the size of a connection's label, since measuring it would lay out the page.
 * @param {Edge} edge
 */
const labelSize = ({ element }) => ({ width: Math.min(150, (element.querySelector(".mark") ? 42 : 24) + 6.3 * (element.textContent?.trim().length ?? 0)), height: 22 });

/**
 * Draws some of the connections. Their labels keep clear of the nodes, and of those that are drawn before.
 * @param {Drawing} drawing
 * @param {Edge[]} edges
 */
export function drawEdges({ items }, edges) {
  const nodes = items.size > mostToAvoid ? [] : [...items.values()].filter(({ kind }) => kind !== "labels");
  /** @type {import("./geometry.js").Box[]} */
  const labels = [];
  for (const edge of edges) {
    const [from, to, size] = [items.get(edge.from), items.get(edge.to), labelSize(edge)];
    if (!from || !to) continue;
    const { path, label } = route(from, to, edge, { nodes, labels, size });
    if (nodes.length) labels.push({ x: label.x - size.width / 2, y: label.y - size.height / 2, ...size });
    if (edge.line.firstElementChild?.getAttribute("d") === path && label.x === edge.label.x && label.y === edge.label.y) continue;
    for (const child of edge.line.children) child.setAttribute("d", path);
    edge.label = label;
    edge.element.style.transform = `translate(${Math.round(label.x)}px, ${Math.round(label.y)}px)`;
  }
}

/**
 * Returns the box around everything, or null if there is nothing.
 * @param {Drawing} drawing
 */
export function extentOf({ items, edges }) {
  return items.size ? around([...items.values(), ...[...edges.values()].flatMap(({ label, bends }) => [label, ...bends])]) : null;
}
