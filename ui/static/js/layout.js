// Automatic layout, from left to right. Nothing here touches the page.

import { Graph, layout } from "../third_party/dagre.js";
import { snap } from "./geometry.js";

/** @typedef {import("./geometry.js").Point} Point */
/** @typedef {{id: string, width: number, height: number}} Sized */
/** @typedef {{from: string, to: string}} Ends */

const columnGap = 160;
const rowGap = 40;
// Past this many nodes, dagre takes seconds.
const mostForDagre = 150;

/**
 * @param {Sized[]} nodes
 * @param {Ends[]} edges
 * @returns {Map<string, Point>} the top left corner of each node, from 0, 0
 */
export function arrange(nodes, edges) {
  const ids = new Set(nodes.map(({ id }) => id));
  const inner = edges.filter(({ from, to }) => ids.has(from) && ids.has(to));
  const centres = (nodes.length > mostForDagre ? inColumns : byDagre)(nodes, inner);
  const corners = nodes.map(({ id, width, height }, i) => ({ id, x: (centres[i]?.x ?? 0) - width / 2, y: (centres[i]?.y ?? 0) - height / 2 }));
  const [left, top] = [Math.min(...corners.map(({ x }) => x)), Math.min(...corners.map(({ y }) => y))];
  return new Map(corners.map(({ id, x, y }) => [id, { x: snap(x - left), y: snap(y - top) }]));
}

/**
 * @param {Sized[]} nodes
 * @param {Ends[]} edges
 * @returns {Point[]}
 */
function byDagre(nodes, edges) {
  const graph = new Graph();
  graph.setGraph({ rankdir: "LR", nodesep: rowGap, ranksep: columnGap });
  // Numbers stand in for the ids, some of which dagre would take for properties of its own objects.
  const keys = new Map(nodes.map(({ id }, i) => [id, `n${i}`]));
  const loops = new Set(edges.filter(({ from, to }) => from === to).map(({ from }) => from));
  nodes.forEach(({ id, width, height }, i) => graph.setNode(`n${i}`, { width, height: height + (loops.has(id) ? 80 : 0) }));
  // It puts the last connection on top.
  for (const { from, to } of edges.toReversed()) {
    if (from !== to) graph.setEdge(keys.get(from) ?? "", keys.get(to) ?? "", {});
  }
  layout(graph);
  return nodes.map((_, i) => graph.node(`n${i}`));
}

/**
 * Puts each node one column past those that feed it, near their row. The nodes must be in flow order.
 * @param {Sized[]} nodes
 * @param {Ends[]} edges
 * @returns {Point[]}
 */
function inColumns(nodes, edges) {
  const feeders = Map.groupBy(edges, ({ to }) => to);
  /** @type {Map<string, {column: number, row: number}>} */
  const cells = new Map();
  /** @type {number[]} */
  const freeRows = [];
  let rows = 0;
  return nodes.map(({ id }) => {
    const before = (feeders.get(id) ?? []).flatMap(({ from }) => cells.get(from) ?? []);
    const column = Math.max(-1, ...before.map((cell) => cell.column)) + 1;
    const row = Math.max(freeRows[column] ?? 0, before[0]?.row ?? rows);
    cells.set(id, { column, row });
    freeRows[column] = row + 1;
    rows = Math.max(rows, row + 1);
    return { x: column * (240 + columnGap), y: row * (80 + rowGap) };
  });
}
