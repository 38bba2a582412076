// The overview: the diagnosis, the totals, and a table each of processors and connections.

import { request } from "./api.js";
import { showCharts } from "./charts.js";
import { showState } from "./control.js";
import { find, findAll, setField } from "./dom.js";
import { showBulletins } from "./feed.js";
import { showFindings, sentenceOf, whyWaiting } from "./findings.js";
import { counted, rough, short, size } from "./format.js";
import { here } from "./here.js";
import { status } from "./live.js";
import { followPage } from "./parts.js";
import { sortable } from "./sorting.js";

/** @typedef {Record<string, number[]>} Lines */

/** @param {string} selector */
const tableOf = (selector) => ({
  rows: new Map(findAll(`${selector} tbody tr`).map((row) => [row.dataset.id ?? "", row])), sort: sortable(find(selector)),
});
const [processors, connections] = [tableOf("#processors"), tableOf("#connections")];

/**
 * @param {HTMLElement} row
 * @param {Record<string, number>} figures
 * @param {(value: number) => string} format
 */
function setFigures(row, figures, format) {
  for (const [name, value] of Object.entries(figures)) {
    Object.assign(find(`[data-field="${name}"]`, row), { textContent: format(value) }).dataset.value = String(value);
  }
}

/**
 * @param {HTMLElement} parent
 * @param {number[]} values
 */
function drawSparkline(parent, values = [0, 0]) {
  const most = Math.max(...values) || 1;
  const points = values.map((value, i) => `${(i * 59) / (values.length - 1)} ${(19 - (18 * value) / most).toFixed(1)}`);
  find(".sparkline path", parent).setAttribute("d", `M${points.join("L")}`);
}

/**
 * @param {string} name
 * @param {string} figure
 * @param {string} detail
 * @param {boolean} [isAlarming]
 */
function showTile(name, figure, detail, isAlarming = false) {
  const tile = find(`[data-tile="${name}"]`);
  setField(tile, "figure", figure);
  setField(tile, "detail", detail);
  tile.classList.toggle("alarming", isAlarming);
}

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

async function showSparklines() {
  const { ok, text } = await request("GET sparklines");
  if (!ok) return;
  const lines = /** @type {Record<"flow" | "processors" | "connections", Lines>} */ (JSON.parse(text));
  const own = (/** @type {Lines} */ all, /** @type {string} */ id) => (Object.hasOwn(all, id) ? all[id] : undefined);
  for (const [id, row] of processors.rows) drawSparkline(row, own(lines.processors, id));
  for (const [id, row] of connections.rows) drawSparkline(row, own(lines.connections, id));
  const { flow } = lines;
  const errors = (flow.errors ?? flow.failed)?.map((_, i) => (flow.errors?.[i] ?? 0) + (flow.failed?.[i] ?? 0));
  for (const tile of findAll("[data-tile]")) drawSparkline(tile, { ...flow, errors }[tile.dataset.tile ?? ""]);
  showTile("processed", `${rough(flow.processed?.at(-1) ?? 0)}/s`, `${size(flow.processedBytes?.at(-1) ?? 0)}/s`);
}

/** @param {import("./live.js").Message} message */
function showTotals({ totals, disk, memory, findings }) {
  const queues = [...status.queues.values()];
  const quarantined = sum([...status.processors.values()].map((processor) => processor.quarantined));
  const { holder, free, ...parts } = disk;
  showTile("queued", short(sum(queues.map(({ count }) => count))), size(sum(queues.map(({ bytes }) => bytes))));
  showTile("errors", short(totals.failed + totals.errors), here ? "since each start" : "since the start");
  showTile("quarantined", short(quarantined), "", quarantined > 0);
  showTile("disk", size(sum(Object.values(parts))), `${size(free)} free`, findings.some(({ kind, nodes }) => kind === "disk" && (nodes?.includes(here) ?? true)));
  showTile("memory", size(memory), "");
  find('[data-tile="disk"]').title = Object.entries(parts).map(([part, bytes]) => `${part}: ${size(bytes)}`).join("\n");
  showFindings(find("#holder"), [here ? { ...holder, text: `on ${here}, ${holder.text}` } : holder]);
}

let sampled = -1;
followPage((message) => {
  showFindings(find("#findings"), message.findings);
  showTotals(message);
  for (const [id, processor] of Object.entries(message.processors)) {
    const row = processors.rows.get(id);
    if (!row) continue;
    const { out, bytesOut, failed, errors, quarantined } = processor;
    showState(find('[data-field="state"]', row), processor);
    setFigures(row, { in: processor.in, out, failed, errors, quarantined }, short);
    setFigures(row, { bytesOut }, size);
  }
  for (const [id, { count, bytes, maxCount, maxBytes, passed, expired, full }] of Object.entries(message.queues)) {
    const row = connections.rows.get(id);
    if (!row) continue;
    setFigures(row, { count, passed, expired }, short);
    setFigures(row, { bytes }, size);
    setFigures(row, { full: Math.max(maxCount && count / maxCount, maxBytes && bytes / maxBytes) }, (share) => `${Math.floor(100 * share)}%`);
    const why = whyWaiting(id);
    row.title = why ? sentenceOf(why) : `${counted(count, "FlowFile")} queued.`;
    row.classList.toggle("full", full);
  }
  processors.sort();
  connections.sort();
  showBulletins(find("#feed"));
  showCharts(message);
  if (message.sampled !== sampled) showSparklines();
  sampled = message.sampled;
});

const filter = /** @type {HTMLInputElement} */ (find("#filter"));
filter.addEventListener("input", () => {
  for (const row of [...processors.rows.values(), ...connections.rows.values()]) {
    const words = findAll("th, td:not(.figure)", row).map(({ textContent }) => textContent).join(" ");
    row.hidden = !`${row.dataset.id} ${words}`.toLowerCase().includes(filter.value.trim().toLowerCase());
  }
});
