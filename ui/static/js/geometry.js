// The shapes of connections. Nothing here touches the page.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */

export const grid = 20;

/** @param {number} n */
export const snap = (n) => Math.round(n / grid) * grid;

/**
 * Returns the point that lies the given fractions across and down a box.
 * @param {Box} box
 * @param {number} across
 * @param {number} down
 */
export const on = (box, across, down) => ({ x: box.x + across * box.width, y: box.y + down * box.height });

/** @param {(Point & Partial<Box>)[]} things at least one */
export function around(things) {
  let [x, y, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const thing of things) {
    [x, y] = [Math.min(x, thing.x), Math.min(y, thing.y)];
    [right, bottom] = [Math.max(right, thing.x + (thing.width ?? 0)), Math.max(bottom, thing.y + (thing.height ?? 0))];
  }
  return { x, y, width: right - x, height: bottom - y };
}

/**
 * @param {Box} a
 * @param {Box} b
 */
export const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** @typedef {{path: string, label: Point}} Route */

/**
 * @param {Point} a
 * @param {Point} d
 * @param {Point} out the direction in which the curve leaves a
 * @param {Point} back that in which it leaves d, going backwards
 * @returns {Route}
 */
function curve(a, d, out, back) {
  return {
    path: `M${a.x} ${a.y}C${a.x + out.x} ${a.y + out.y} ${d.x + back.x} ${d.y + back.y} ${d.x} ${d.y}`,
    label: { x: (a.x + d.x) / 2 + (3 * (out.x + back.x)) / 8, y: (a.y + d.y) / 2 + (3 * (out.y + back.y)) / 8 },
  };
}

/**
 * Returns a connection's line, and the point for its label.
 * @param {Box} from
 * @param {Box} to
 * @param {{lane?: number, fansOut?: boolean, bends?: Point[]}} [shape] lane counts the connections with the same ends before this one
 * @returns {Route}
 */
export function route(from, to, { lane = 0, fansOut = false, bends = [] } = {}) {
  if (bends.length) return throughBends(from, to, bends);
  const shift = lane * 36;
  const gapAcross = to.x - from.x - from.width;
  const gapDown = Math.max(to.y - from.y - from.height, from.y - to.y - to.height);
  if (from === to) return curve(on(from, 0.72, 0), on(from, 0.28, 0), { x: 20, y: -48 - shift }, { x: -20, y: -48 - shift });
  if (gapAcross >= 40) {
    const [a, d] = [on(from, 1, 0.5), on(to, 0, 0.5)];
    if (!fansOut || lane || gapAcross < 150) return curve(a, d, { x: gapAcross * 0.55, y: shift }, { x: -gapAcross * 0.55, y: shift });
    // Branches part early, so that each label has a stretch of its own.
    const reach = (gapAcross - 100) * 0.6;
    return { path: `${curve(a, { x: d.x - 100, y: d.y }, { x: reach, y: 0 }, { x: -reach, y: 0 }).path}H${d.x}`, label: { x: d.x - 58, y: d.y } };
  }
  if (gapDown >= 30) {
    const down = to.y > from.y;
    const [across, reach] = down ? [0.5, gapDown / 2] : [0.9, -gapDown / 2];
    return curve(on(from, across, Number(down)), on(to, across, Number(!down)), { x: 4 * shift, y: reach }, { x: 4 * shift, y: -reach });
  }
  const below = { x: 0, y: 70 + shift };
  return curve(on(from, 0.4, 1), on(to, 0.6, 1), below, below);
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

/**
 * @param {Box} from
 * @param {Box} to
 * @param {Point[]} bends
 */
const corners = (from, to, bends) => [border(from, bends[0] ?? on(to, 0.5, 0.5)), ...bends, border(to, bends.at(-1) ?? on(from, 0.5, 0.5))];

/**
 * @param {Box} from
 * @param {Box} to
 * @param {Point[]} bends
 * @returns {Route}
 */
function throughBends(from, to, bends) {
  const points = corners(from, to, bends);
  const middle = Math.floor(bends.length / 2);
  return { path: `M${points.map(({ x, y }) => `${x} ${y}`).join("L")}`, label: on(around(points.slice(middle, middle + 2)), 0.5, 0.5) };
}

/**
 * Returns the bends with one more, at the place where it lengthens the line least.
 * @param {Box} from
 * @param {Box} to
 * @param {Point[]} bends
 * @param {Point} point
 */
export function withBend(from, to, bends, point) {
  /** @type {(a: Point, b: Point) => number} */
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  const detours = corners(from, to, bends).flatMap((a, i, all) => {
    const b = all[i + 1];
    return b ? distance(a, point) + distance(point, b) - distance(a, b) : [];
  });
  return bends.toSpliced(detours.indexOf(Math.min(...detours)), 0, point);
}
