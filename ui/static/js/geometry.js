// Points and boxes. Nothing here touches the page.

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
