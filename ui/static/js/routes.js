// The shapes of connections. Nothing here touches the page.

import { around, on, overlap } from "./geometry.js";

/** @typedef {import("./geometry.js").Point} Point */
/** @typedef {import("./geometry.js").Box} Box */
/**
 * One way to draw a connection. at gives the point that lies a fraction along it, and best is the fraction for its label.
 * @typedef {{path: string, at: (fraction: number) => Point, best: number}} Course
 */
/**
 * lane counts the connections with the same ends before this one, and returns says that one leads the other way.
 * @typedef {{lane?: number, fansOut?: boolean, returns?: boolean, bends?: Point[]}} Shape
 */

/** @type {(a: Point, b: Point) => number} */
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** @type {(a: Point, b: Point, fraction: number) => Point} */
const between = (a, b, fraction) => ({ x: a.x + (b.x - a.x) * fraction, y: a.y + (b.y - a.y) * fraction });

const bendRadius = 14;

/**
 * @param {Point} a
 * @param {Point} d
 * @param {Point} out the direction in which the curve leaves a
 * @param {Point} back that in which it leaves d, going backwards
 * @returns {Course}
 */
function curve(a, d, out, back) {
  /** @type {(t: number, axis: "x" | "y") => number} */
  const along = (t, axis) => a[axis] + (d[axis] - a[axis]) * t * t * (3 - 2 * t) + 3 * t * (1 - t) * (out[axis] * (1 - t) + back[axis] * t);
  return { path: `M${a.x} ${a.y}C${a.x + out.x} ${a.y + out.y} ${d.x + back.x} ${d.y + back.y} ${d.x} ${d.y}`, at: (t) => ({ x: along(t, "x"), y: along(t, "y") }), best: 0.5 };
}

/**
 * Branches part early, so that each label has a stretch of its own.
 * @type {(a: Point, d: Point) => Course}
 */
function branch(a, d) {
  const reach = (d.x - a.x - 100) * 0.6;
  const { path, at } = curve(a, { x: d.x - 100, y: d.y }, { x: reach, y: 0 }, { x: -reach, y: 0 });
  return { path: `${path}H${d.x}`, at: (t) => (t < 0.75 ? at(t / 0.75) : { x: d.x - 400 * (1 - t), y: d.y }), best: 0.855 };
}

/**
 * Returns where the line from a box's centre to a point leaves the box.
 * @param {Box} box
 * @param {Point} toward
 */
function border(box, toward) {
  const centre = on(box, 0.5, 0.5);
  const [dx, dy] = [toward.x - centre.x, toward.y - centre.y];
  const part = Math.min(1, box.width / 2 / Math.abs(dx), box.height / 2 / Math.abs(dy));
  return { x: centre.x + dx * part, y: centre.y + dy * part };
}

/** @type {(from: Box, to: Box, bends: Point[]) => Point[]} */
const corners = (from, to, bends) => [border(from, bends[0] ?? on(to, 0.5, 0.5)), ...bends, border(to, bends.at(-1) ?? on(from, 0.5, 0.5))];

/** @type {(from: Box, to: Box, bends: Point[]) => Course} */
function straight(from, to, bends) {
  const points = corners(from, to, bends);
  const stretches = points.length - 1;
  /** @param {number} t */
  const at = (t) => {
    const i = Math.floor(t * stretches);
    const [a = from, b = a] = points.slice(i, i + 2);
    return between(a, b, t * stretches - i);
  };
  const steps = points.map((point, i) => {
    const [before, after] = [points[i - 1], points[i + 1]];
    if (!before || !after) return `${point.x} ${point.y}`;
    const [a = point, b = point] = [before, after].map((other) => between(point, other, Math.min(0.5, bendRadius / distance(point, other))));
    return `${a.x} ${a.y}Q${point.x} ${point.y} ${b.x} ${b.y}`;
  });
  return { path: `M${steps.join("L")}`, at, best: (Math.floor(bends.length / 2) + 0.5) / stretches };
}

/**
 * Returns the ways to draw a connection, the best first.
 * @param {Box} from
 * @param {Box} to
 * @param {Shape} shape
 */
function courses(from, to, { lane = 0, fansOut = false, returns = false, bends = [] }) {
  const shift = lane * 36;
  if (bends.length) return [straight(from, to, bends)];
  if (from === to) return [curve(on(from, 0.72, 0), on(from, 0.28, 0), { x: 20, y: -48 - shift }, { x: -20, y: -48 - shift })];
  const [gapRight, gapLeft] = [to.x - from.x - from.width, from.x - to.x - to.width];
  const gapDown = Math.max(to.y - from.y - from.height, from.y - to.y - to.height);
  /** @type {Course[]} */
  const list = [];
  if (gapRight >= 40) {
    const [a, d] = [on(from, 1, 0.5), on(to, 0, 0.5)];
    if (fansOut && !lane && gapRight >= 150) list.push(branch(a, d));
    list.push(curve(a, d, { x: gapRight * 0.55, y: shift }, { x: -gapRight * 0.55, y: shift }));
  }
  if (gapDown >= 30) {
    const down = to.y > from.y;
    const [across, reach] = [!down && returns ? 0.9 : 0.5, down ? gapDown / 2 : -gapDown / 2];
    list.push(curve(on(from, across, Number(down)), on(to, across, Number(!down)), { x: 4 * shift, y: reach }, { x: 4 * shift, y: -reach }));
  }
  if (gapLeft >= 40 && !returns) {
    // It stops short of the dot on the target's edge, which would hide its arrow.
    const leftward = curve(on(from, 0, 0.5), on(to, 1 + 7 / (to.width || Infinity), 0.5), { x: -gapLeft * 0.55, y: shift }, { x: gapLeft * 0.55, y: shift });
    list.splice(gapLeft > 3 * gapDown ? 0 : list.length, 0, leftward);
  }
  if (!lane && !returns && !overlap(from, to)) list.push(straight(from, to, []));
  const below = { x: 0, y: 70 + shift };
  return [...list, curve(on(from, 0.4, 1), on(to, 0.6, 1), below, below)];
}

const fractions = Array.from({ length: 39 }, (_, i) => (i + 1) / 40);

/** @type {(centre: Point, size: {width: number, height: number}) => Box} */
const boxAt = ({ x, y }, { width, height }) => ({ x: x - width / 2, y: y - height / 2, width, height });

/** @type {(a: Box, b: Box) => number} */
const shared = (a, b) => Math.max(0, Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x)) * Math.max(0, Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y));

/**
 * Returns a connection's line, and the point for its label. Where they can, both keep clear of what is in the way.
 * @param {Box} from
 * @param {Box} to
 * @param {Shape} [shape]
 * @param {{nodes: Box[], labels: Box[], size: {width: number, height: number}}} [surroundings] size is that of its own label
 * @returns {{path: string, label: Point}}
 */
export function route(from, to, shape = {}, { nodes, labels, size } = { nodes: [], labels: [], size: { width: 0, height: 0 } }) {
  // No course strays farther from its ends and bends.
  const [area, stray] = [around([from, to, ...(shape.bends ?? [])]), 120 + 110 * (shape.lane ?? 0)];
  const near = boxAt(on(area, 0.5, 0.5), { width: area.width + 2 * stray, height: area.height + 2 * stray });
  const others = nodes.filter((node) => node !== from && node !== to && overlap(node, near));
  const taken = [...nodes, ...labels].filter((box) => overlap(box, near));
  /** @param {Point} point */
  const hidden = (point) => taken.reduce((sum, box) => sum + shared(box, boxAt(point, size)), 0);
  let chosen = { path: "", label: { x: 0, y: 0 }, cost: Infinity };
  for (const { path, at, best } of courses(from, to, shape)) {
    const line = others.length ? fractions.map((t) => boxAt(at(t), { width: 8, height: 8 })) : [];
    // To pass behind a node is worse than to hide a whole label.
    const crossings = 4000 * others.filter((node) => line.some((point) => overlap(node, point))).length;
    for (const t of hidden(at(best)) ? [best, ...fractions.toSorted((a, b) => Math.abs(a - best) - Math.abs(b - best))] : [best]) {
      const cost = crossings + hidden(at(t));
      if (cost < chosen.cost) chosen = { path, label: at(t), cost };
    }
    if (!chosen.cost) break;
  }
  return chosen;
}

/**
 * Returns the bends with one more, at the place where it lengthens the line least.
 * @param {Box} from
 * @param {Box} to
 * @param {Point[]} bends
 * @param {Point} point
 */
export function withBend(from, to, bends, point) {
  const detours = corners(from, to, bends).flatMap((a, i, all) => {
    const b = all[i + 1];
    return b ? distance(a, point) + distance(point, b) - distance(a, b) : [];
  });
  return bends.toSpliced(detours.indexOf(Math.min(...detours)), 0, point);
}
