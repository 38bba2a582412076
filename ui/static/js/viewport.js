// Panning, zooming and the minimap.

import { find } from "./dom.js";
import { around, overlap } from "./geometry.js";
import { extent, scene } from "./scene.js";

/** @typedef {import("./geometry.js").Point} Point */

export const canvas = find("#canvas");
const world = find("#world");
const minimap = /** @type {HTMLCanvasElement} */ (find("#minimap"));
const view = { x: 60, y: 80, scale: 1 };
const [leastScale, mostScale] = [0.04, 2.5];

function apply() {
  world.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
  world.classList.toggle("far", view.scale < 0.3);
  canvas.style.backgroundPosition = `${view.x}px ${view.y}px`;
  const spacing = 20 * view.scale * 2 ** Math.max(0, Math.ceil(Math.log2(0.7 / view.scale)));
  canvas.style.backgroundSize = `${spacing}px ${spacing}px`;
  cull();
  drawMinimapSoon();
}

// In a larger scene, only what is in or near the view is rendered.
const mostUnculled = 150;

function cull() {
  const { x, y, width, height } = visible();
  const margin = 300;
  const near = { x: x - margin, y: y - margin, width: width + 2 * margin, height: height + 2 * margin };
  const culls = scene.items.size > mostUnculled;
  for (const item of scene.items.values()) item.element.classList.toggle("culled", culls && !overlap(item, near));
  for (const { from, to, bends, label, element, line } of scene.edges.values()) {
    const culled = culls && !overlap(around([scene.items.get(from) ?? label, scene.items.get(to) ?? label, ...bends]), near);
    element.classList.toggle("culled", culled);
    line.classList.toggle("culled", culled);
  }
}

/**
 * Returns the point of the flow that is under the pointer.
 * @param {{clientX: number, clientY: number}} event
 */
export function pointAt({ clientX, clientY }) {
  const { left, top } = canvas.getBoundingClientRect();
  return { x: (clientX - left - view.x) / view.scale, y: (clientY - top - view.y) / view.scale };
}

/** Returns the part of the flow that can be seen. */
export const visible = () => ({ x: -view.x / view.scale, y: -view.y / view.scale, width: canvas.clientWidth / view.scale, height: canvas.clientHeight / view.scale });

/**
 * @param {Point} point
 * @param {number} scale
 */
export function centreOn({ x, y }, scale = view.scale) {
  Object.assign(view, { scale, x: Math.round(canvas.clientWidth / 2 - x * scale), y: Math.round(canvas.clientHeight / 2 - y * scale) });
  apply();
}

export function fit() {
  fitRightOf(0);
  const { left, right, top, bottom } = find(".controls").getBoundingClientRect();
  const covered = around([pointAt({ clientX: left, clientY: top }), pointAt({ clientX: right, clientY: bottom })]);
  if (canvas.clientWidth > 4 * (right - left) && [...scene.items.values()].some((item) => overlap(item, covered))) fitRightOf(right - left);
}

/** @param {number} left how much of the canvas to leave free */
function fitRightOf(left) {
  const margin = 40;
  const area = extent() ?? { x: 0, y: 0, width: 600, height: 300 };
  const about = find("#about").offsetHeight;
  const scale = Math.max(leastScale, Math.min(1, (canvas.clientWidth - 2 * margin - left) / area.width, (canvas.clientHeight - 2 * margin - about) / area.height));
  // It moves off the middle only as far as the description needs.
  const lowered = Math.max(0, margin + about - (canvas.clientHeight - area.height * scale) / 2);
  centreOn({ x: area.x + area.width / 2 - left / 2 / scale, y: area.y + area.height / 2 - lowered / scale }, scale);
}

/**
 * Zooms around a point of the canvas.
 * @param {number} factor
 */
export function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const scale = Math.min(mostScale, Math.max(leastScale, view.scale * factor));
  const change = scale / view.scale;
  view.scale = scale;
  pan((x - view.x) * (1 - change), (y - view.y) * (1 - change));
}

/**
 * @param {number} dx
 * @param {number} dy
 */
export function pan(dx, dy) {
  view.x += dx;
  view.y += dy;
  apply();
}

canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { left, top } = canvas.getBoundingClientRect();
  zoom(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 600)), event.clientX - left, event.clientY - top);
}, { passive: false });

// What the minimap shows: its top left corner in the flow, and its pixels per unit.
const map = { x: 0, y: 0, scale: 1, due: false, held: false };

function drawMinimapSoon() {
  if (!map.due) setTimeout(drawMinimap, 80);
  map.due = true;
}

function drawMinimap() {
  map.due = false;
  const [context, seen, all] = [minimap.getContext("2d"), visible(), extent()];
  minimap.hidden = !all;
  if (!context || !all) return;
  if (!map.held) {
    const area = around([seen, all]);
    map.scale = 0.92 * Math.min(minimap.width / area.width, minimap.height / area.height);
    map.x = area.x + (area.width - minimap.width / map.scale) / 2;
    map.y = area.y + (area.height - minimap.height / map.scale) / 2;
  }
  const style = getComputedStyle(minimap);
  context.reset();
  context.setTransform(map.scale, 0, 0, map.scale, -map.x * map.scale, -map.y * map.scale);
  context.fillStyle = style.color;
  for (const { x, y, width, height } of scene.items.values()) context.fillRect(x, y, width, height);
  context.strokeStyle = style.caretColor;
  context.lineWidth = 2 / map.scale;
  context.strokeRect(seen.x, seen.y, seen.width, seen.height);
}

/** @param {PointerEvent} event */
function steer(event) {
  const pixels = minimap.width / minimap.clientWidth / map.scale;
  if (map.held) centreOn({ x: map.x + event.offsetX * pixels, y: map.y + event.offsetY * pixels });
}

minimap.addEventListener("pointerdown", (event) => {
  minimap.setPointerCapture(event.pointerId);
  map.held = true;
  steer(event);
});
minimap.addEventListener("pointermove", steer);
minimap.addEventListener("lostpointercapture", () => {
  map.held = false;
  drawMinimapSoon();
});
document.addEventListener("moved", drawMinimapSoon);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawMinimapSoon);
document.addEventListener("scene", cull);
new ResizeObserver(apply).observe(canvas);
