// Panning and zooming.

import { closest, find } from "./dom.js";

const canvas = find("#canvas");
const world = find("#world");
const view = { x: 0, y: 0, scale: 1 };
let bounds = new DOMRect();
// The flow is kept fitted until the user moves the view.
let fitted = true;

function apply() {
  world.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
  canvas.style.backgroundPosition = `${view.x}px ${view.y}px`;
}

/** @param {DOMRect} [area] what to keep in view, in the flow's coordinates */
export function fit(area = bounds) {
  const margin = 48;
  const { width, height } = canvas.getBoundingClientRect();
  bounds = area;
  fitted = true;
  view.scale = Math.max(0.05, Math.min(1.15, (width - 2 * margin) / area.width, (height - 2 * margin) / area.height));
  view.x = Math.round(width / 2 - (area.x + area.width / 2) * view.scale);
  view.y = Math.round(height / 2 - (area.y + area.height / 2) * view.scale);
  apply();
}

/**
 * Zooms around a point of the canvas.
 * @param {number} factor
 */
function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const scale = Math.min(2.5, Math.max(0.05, view.scale * factor));
  const change = scale / view.scale;
  view.scale = scale;
  pan((x - view.x) * (1 - change), (y - view.y) * (1 - change));
}

/**
 * @param {number} dx
 * @param {number} dy
 */
function pan(dx, dy) {
  view.x += dx;
  view.y += dy;
  fitted = false;
  apply();
}

canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { left, top } = canvas.getBoundingClientRect();
  zoom(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 600)), event.clientX - left, event.clientY - top);
}, { passive: false });

canvas.addEventListener("pointerdown", (event) => {
  if (event.button > 1 || closest(event, ".node, button")) return;
  canvas.setPointerCapture(event.pointerId);
  canvas.classList.add("panning");
});
canvas.addEventListener("pointermove", (event) => {
  if (canvas.hasPointerCapture(event.pointerId)) pan(event.movementX, event.movementY);
});
canvas.addEventListener("lostpointercapture", () => canvas.classList.remove("panning"));

canvas.addEventListener("click", (event) => {
  const action = closest(event, "[data-zoom]")?.dataset.zoom;
  if (action === "fit") fit();
  else if (action) zoom(action === "in" ? 1.25 : 0.8);
});

new ResizeObserver(() => fitted && fit()).observe(canvas);
