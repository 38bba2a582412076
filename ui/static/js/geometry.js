// Where nodes and connections lie. Nothing here touches the page.

import { Graph, layout } from "../third_party/dagre.js";

export const nodeWidth = 240;
export const nodeHeight = 80;

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{id: string, from: string, to: string}} Edge */

/**
 * Lays nodes out from left to right, in their given order where that is free.
 * @param {string[]} ids
 * @param {Edge[]} edges
 * @returns {Map<string, Point>} the top left corner of each
 */
export function arrange(ids, edges) {
  const graph = new Graph();
  graph.setGraph({ rankdir: "LR", nodesep: 28, ranksep: 140 });
  // Numbers stand in for the ids, some of which dagre would take for properties of its own objects.
  const keys = new Map(ids.map((id, i) => [id, `n${i}`]));
  const loops = new Set(edges.filter(({ from, to }) => from === to).map(({ from }) => from));
  for (const [id, key] of keys) graph.setNode(key, { width: nodeWidth, height: nodeHeight + (loops.has(id) ? 90 : 0) });
  for (const { from, to } of edges) {
    const [source, target] = [keys.get(from), keys.get(to)];
    if (source && target && source !== target) graph.setEdge(source, target, {});
  }
  layout(graph);
  return new Map([...keys].map(([id, key]) => [id, { x: graph.node(key).x - nodeWidth / 2, y: graph.node(key).y - nodeHeight / 2 }]));
}

/**
 * Returns a connection's curve, and the point for its label.
 * @param {Point} from the top left corner of its source
 * @param {Point} to that of its target
 * @param {number} lane counts the connections with the same ends before this one
 * @returns {{path: string, label: Point}}
 */
export function route(from, to, lane) {
  const [a, b, c, d] = controlPoints(from, to, lane * 36);
  return {
    path: `M${a.x} ${a.y}C${b.x} ${b.y} ${c.x} ${c.y} ${d.x} ${d.y}`,
    label: { x: (a.x + 3 * b.x + 3 * c.x + d.x) / 8, y: (a.y + 3 * b.y + 3 * c.y + d.y) / 8 },
  };
}

/**
 * @param {Point} from
 * @param {Point} to
 * @param {number} shift how far to bow out of the way of other connections
 * @returns {[Point, Point, Point, Point]}
 */
function controlPoints(from, to, shift) {
  /** @type {(corner: Point, across: number, down: number) => Point} */
  const on = (corner, across, down) => ({ x: corner.x + across * nodeWidth, y: corner.y + down * nodeHeight });
  /** @type {(a: Point, d: Point, out: Point, back: Point) => [Point, Point, Point, Point]} */
  const curve = (a, d, out, back) => [a, { x: a.x + out.x, y: a.y + out.y }, { x: d.x + back.x, y: d.y + back.y }, d];
  const gapAcross = to.x - from.x - nodeWidth;
  const gapDown = Math.abs(to.y - from.y) - nodeHeight;
  if (from.x === to.x && from.y === to.y) {
    return curve(on(from, 0.72, 0), on(from, 0.28, 0), { x: 20, y: -48 - shift }, { x: -20, y: -48 - shift });
  }
  if (gapAcross >= 40) {
    const reach = gapAcross * 0.55;
    return curve(on(from, 1, 0.5), on(to, 0, 0.5), { x: reach, y: shift }, { x: -reach, y: shift });
  }
  if (gapDown >= 30) {
    const down = to.y > from.y;
    const [across, reach] = down ? [0.5, gapDown / 2] : [0.9, -gapDown / 2];
    return curve(on(from, across, Number(down)), on(to, across, Number(!down)), { x: 4 * shift, y: reach }, { x: 4 * shift, y: -reach });
  }
  const below = { x: 0, y: 70 + shift };
  return curve(on(from, 0.4, 1), on(to, 0.6, 1), below, below);
}
