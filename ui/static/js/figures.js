// Shows the status on the nodes and connections.

import { find, make, setField } from "./dom.js";
import { sentenceOf, whyWaiting } from "./findings.js";
import { counted, exact, short, size } from "./format.js";
import { here, messageOf } from "./here.js";
import { status } from "./live.js";
import { scene } from "./scene.js";

/** @typedef {import("./scene.js").Item} Item */

/** @type {Map<string, {out: number, timer: number}>} */
const glows = new Map();

/**
 * Lights up the connections out of a processor for a moment, when it has put something out.
 * @param {Item} item
 * @param {number} out
 */
function glow({ id, edges }, out) {
  const last = glows.get(id) ?? { out, timer: 0 };
  if (out > last.out) {
    const lit = edges.filter(({ from, element }) => from === id && element.firstElementChild?.textContent !== "failure");
    for (const { line } of lit) line.classList.add("active");
    clearTimeout(last.timer);
    last.timer = setTimeout(() => lit.forEach(({ line }) => line.classList.remove("active")), 700);
  }
  glows.set(id, { out, timer: last.timer });
}

/**
 * @param {HTMLElement} node
 * @param {string} state
 * @param {string} text
 * @param {{problem: string, quarantined: number}} trouble
 */
function showState(node, state, text, { problem, quarantined }) {
  node.dataset.state = state;
  const toggle = node.querySelector("[data-toggle]");
  if (!(toggle instanceof HTMLElement)) return;
  toggle.title = state === "running" ? "Stop" : "Start";
  toggle.ariaLabel = `${toggle.title} ${node.ariaLabel}`;
  if (node.classList.contains("invalid")) {
    toggle.title = "It runs again once it is valid. Click to keep it stopped.";
    return;
  }
  node.classList.toggle("troubled", problem !== "");
  setField(node, "state", text);
  // An outage is no fault of the flow, and ends by itself.
  const isOutage = problem && status.findings.some(({ kind, processor }) => kind === "unavailable" && processor === node.dataset.id);
  Object.assign(find(".trouble", node), {
    hidden: !problem && !quarantined, title: problem, textContent: isOutage ? "Retrying" : problem ? "Error" : `${short(quarantined)} quarantined`,
  });
}

/** @param {Item} item */
function showProcessor(item) {
  const processor = status.processors.get(item.id);
  if (!processor) return;
  const text = { running: "Running", stopping: "Stopping", stopped: "Stopped", disabled: "Disabled", invalid: "" }[processor.state];
  showState(item.element, processor.resumes ? "running" : processor.state, text, processor);
  setField(item.element, "in", short(processor.recentIn));
  setField(item.element, "out", short(processor.recentOut));
  glow(item, processor.out);
}

/** @param {Item} item */
function showGroup({ element }) {
  const members = /** @type {string[]} */ (JSON.parse(element.dataset.members ?? "[]")).flatMap((id) => status.processors.get(id) ?? []);
  const { running = [], invalid = [] } = Object.groupBy(members, ({ state }) => state);
  const text = `${running.length} of ${members.length} running${invalid.length ? `, ${invalid.length} invalid` : ""}`;
  showState(element, running.length || invalid.some(({ resumes }) => resumes) ? "running" : "stopped", text, {
    problem: running.find(({ problem }) => problem)?.problem ?? "", quarantined: members.reduce((sum, { quarantined }) => sum + quarantined, 0),
  });
}

/** @param {import("./scene.js").Edge} edge */
function showQueue({ id, element, line }) {
  const queue = status.queues.get(id);
  if (!queue) return;
  const { count, bytes, maxCount, maxBytes, full, crossing, expired, problem } = queue;
  setField(element, "count", short(count));
  const limits = [maxCount && counted(maxCount, "FlowFile"), maxBytes && size(maxBytes)].filter(Boolean).join(" or ");
  const sentences = [
    `${counted(count, "FlowFile")} queued, ${size(bytes)}.`, crossing && `${exact(crossing)} waiting to cross to their node.`,
    limits && `It is full at ${limits}${here && ", of which each node has its share"}.`, expired && `${exact(expired)} expired.`,
  ];
  const why = whyWaiting(id);
  element.title = problem || [...sentences, why && sentenceOf(why)].filter(Boolean).join(" ");
  element.classList.toggle("holding", count > 0);
  element.classList.toggle("full", full || problem !== "");
  element.style.setProperty("--fill", String(Math.min(1, Math.max(maxCount && count / maxCount, maxBytes && bytes / maxBytes))));
  line.classList.toggle("full", full);
}

/** @type {Set<Element>} */
let marks = new Set();

/** Marks the nodes, and the groups, that have had something to say in the last five minutes. */
function markBulletins() {
  const since = Date.now() - 5 * 60_000;
  const groups = new Map(status.bulletins.length ? scene.index.map(({ id, group }) => [id, group]) : []);
  /** @param {string} id */
  const shownAs = (id) => {
    while (id && !scene.items.has(id)) id = groups.get(id) ?? "";
    return scene.items.get(id)?.element;
  };
  const old = marks;
  marks = new Set();
  for (const [node, bulletins] of Map.groupBy(status.bulletins.filter(({ time }) => Date.parse(time) > since), ({ processor }) => shownAs(processor))) {
    if (!node) continue;
    const mark = node.querySelector(".bulletin") ?? node.appendChild(make("span", {}));
    marks.add(Object.assign(mark, {
      className: `bulletin${bulletins.some(({ level }) => level === "ERROR") ? " severe" : ""}`,
      textContent: String(bulletins.length), title: bulletins.slice(0, 5).map(messageOf).join("\n"),
    }));
  }
  for (const mark of old) if (!marks.has(mark)) mark.remove();
}

function showSummary() {
  const { running = [], stopped = [], invalid = [] } = Object.groupBy(
    scene.index.filter(({ detail }) => !["Funnel", "InputPort", "OutputPort"].includes(detail)).flatMap(({ id }) => status.processors.get(id) ?? []),
    ({ state }) => state,
  );
  let [count, bytes] = [0, 0];
  for (const queue of status.queues.values()) [count, bytes] = [count + queue.count, bytes + queue.bytes];
  find("#summary").textContent = [
    running.length && `${running.length} running`, stopped.length && `${stopped.length} stopped`, invalid.length && `${invalid.length} invalid`,
    count && `${exact(count)} queued, ${size(bytes)}`,
  ].filter(Boolean).join(" · ");
  find('[data-command="startAll"]').toggleAttribute("disabled", !stopped.length);
  find('[data-command="stopAll"]').toggleAttribute("disabled", !running.length && !invalid.some(({ resumes }) => resumes));
}

/** @param {import("./live.js").Message} [message] limits the work to what it has changed */
export function showFigures(message) {
  for (const item of scene.items.values()) {
    if (item.kind === "groups") showGroup(item);
    else if (!message || Object.hasOwn(message.processors, item.id)) showProcessor(item);
  }
  for (const edge of scene.edges.values()) {
    if (!message || Object.hasOwn(message.queues, edge.id) || edge.element.classList.contains("holding")) showQueue(edge);
  }
  markBulletins();
  showSummary();
}
