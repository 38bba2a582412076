// Places the nodes and connections, and shows their status.

import { byData, find, setField } from "./dom.js";
import { counted, exact, short, size } from "./format.js";
import { arrange, nodeHeight, nodeWidth, route } from "./geometry.js";
import { status } from "./live.js";
import { fit } from "./viewport.js";

export const nodes = byData("id");
export const queues = byData("queue");
const paths = byData("edge");
const edges = [...queues].map(([id, { dataset }]) => ({ id, from: dataset.from ?? "", to: dataset.to ?? "" }));

/** Returns the flow file's positions, with the nodes that have none laid out below them. */
function positions() {
  /** @type {Map<string, import("./geometry.js").Point>} */
  const at = new Map();
  for (const [id, { dataset }] of nodes) {
    if (dataset.x) at.set(id, { x: Number(dataset.x), y: Number(dataset.y) });
  }
  const given = [...at.values()];
  const left = given.length ? Math.min(...given.map(({ x }) => x)) : 0;
  const top = given.length ? Math.max(...given.map(({ y }) => y)) + 2 * nodeHeight : 0;
  for (const [id, { x, y }] of arrange([...nodes.keys()].filter((id) => !at.has(id)), edges)) at.set(id, { x: left + x, y: top + y });
  return at;
}

/**
 * @param {HTMLElement | undefined} element
 * @param {import("./geometry.js").Point} point
 */
function place(element, { x, y }) {
  element?.style.setProperty("transform", `translate(${Math.round(x)}px, ${Math.round(y)}px)`);
}

export function draw() {
  const at = positions();
  const extent = [...at.values()].flatMap((corner) => [corner, { x: corner.x + nodeWidth, y: corner.y + nodeHeight }]);
  for (const [id, point] of at) place(nodes.get(id), point);
  /** @type {Map<string, number>} */
  const lanes = new Map();
  for (const { id, from, to } of edges) {
    const [source, target, lane] = [at.get(from), at.get(to), lanes.get(`${from}/${to}`) ?? 0];
    if (!source || !target) continue;
    lanes.set(`${from}/${to}`, lane + 1);
    const { path, label } = route(source, target, lane);
    paths.get(id)?.setAttribute("d", path);
    place(queues.get(id), label);
    extent.push(label);
  }
  if (extent.length) {
    const [xs, ys] = [extent.map(({ x }) => x), extent.map(({ y }) => y)];
    const [x, y] = [Math.min(...xs), Math.min(...ys)];
    fit(new DOMRect(x, y, Math.max(...xs) - x, Math.max(...ys) - y));
  }
  find("#world").classList.add("placed");
}

/** @type {Map<string, number>} */
const glowTimers = new Map();

/**
 * Lights up the connections out of a processor for a moment.
 * @param {string} source
 */
function glow(source) {
  const lit = edges.filter(({ id, from }) => from === source && queues.get(id)?.firstElementChild?.textContent !== "failure");
  for (const { id } of lit) paths.get(id)?.classList.add("active");
  clearTimeout(glowTimers.get(source));
  glowTimers.set(source, setTimeout(() => lit.forEach(({ id }) => paths.get(id)?.classList.remove("active")), 700));
}

/**
 * @param {string} id
 * @param {import("./live.js").Processor} processor
 */
export function showProcessor(id, processor) {
  const node = nodes.get(id);
  if (!node) return;
  if (processor.out > (status.processors.get(id)?.out ?? Infinity)) glow(id);
  node.dataset.state = processor.state;
  node.classList.toggle("troubled", processor.problem !== "");
  setField(node, "state", { running: "Running", stopping: "Stopping", stopped: "Stopped" }[processor.state]);
  setField(node, "in", short(processor.in));
  setField(node, "out", short(processor.out));
  const trouble = find(".trouble", node);
  trouble.hidden = !processor.problem && !processor.quarantined;
  trouble.textContent = processor.problem ? "Error" : `${short(processor.quarantined)} quarantined`;
  trouble.title = processor.problem;
  const toggle = find("[data-toggle]", node);
  toggle.title = processor.state === "running" ? "Stop" : "Start";
  toggle.ariaLabel = `${toggle.title} ${node.ariaLabel}`;
}

/**
 * @param {string} id
 * @param {import("./live.js").Queue} queue
 */
export function showQueue(id, { count, bytes, maxCount, maxBytes, full, problem }) {
  const label = queues.get(id);
  if (!label) return;
  setField(label, "count", short(count));
  label.title = problem || `${counted(count, "FlowFile")} queued, ${size(bytes)}`;
  if (!problem && maxCount && maxBytes) label.title += `. It is full at ${exact(maxCount)} or ${size(maxBytes)}.`;
  label.classList.toggle("holding", count > 0);
  label.classList.toggle("full", full || problem !== "");
  label.style.setProperty("--fill", String(Math.min(1, Math.max(maxCount && count / maxCount, maxBytes && bytes / maxBytes))));
  paths.get(id)?.classList.toggle("full", full);
}
