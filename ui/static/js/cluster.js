// The page of the cluster's nodes.

import { part, pathOf, send } from "./api.js";
import { closest, find, findAll, make, parse, patch } from "./dom.js";
import { counted } from "./format.js";
import { follow } from "./live.js";
import { ask, tell } from "./prompts.js";
import { sortable } from "./sorting.js";
import { showTimes } from "./times.js";

const body = find("#members tbody");
const filter = /** @type {HTMLInputElement} */ (find("#filter"));
const sort = sortable(find("#members"));
/** @type {Set<string>} */
const expanded = new Set();
/**
 * The most that each node has been seen to hold during its drain.
 * @type {Map<string, number>}
 */
const peaks = new Map();

/**
 * Gives a row what only this page knows.
 * @param {HTMLElement} row
 */
function dress(row) {
  const { node = "", state, queued } = row.dataset;
  row.hidden = !`${node} ${row.children[1]?.textContent}`.toLowerCase().includes(filter.value.trim().toLowerCase());
  row.querySelector("[data-expand]")?.setAttribute("aria-expanded", String(expanded.has(node)));
  peaks.set(node, state === "draining" ? Math.max(peaks.get(node) ?? 0, Number(queued)) : 0);
  const [progress, peak = 0] = [row.querySelector("progress"), peaks.get(node)];
  if (progress && peak > 0) progress.value = 1 - Number(queued) / peak;
}

/** @param {HTMLElement[]} fresh */
function showRows(fresh) {
  const shown = new Map(findAll("tr", body).map((row) => [row.dataset.node, row]));
  fresh.forEach(dress);
  if (shown.size !== fresh.length || !fresh.every(({ dataset }) => shown.has(dataset.node))) body.replaceChildren(...fresh);
  else for (const row of fresh) patch(shown.get(row.dataset.node) ?? row, row);
  sort();
}

let [turn, timer] = [0, 0];
async function load() {
  clearTimeout(timer);
  const mine = ++turn;
  const html = document.hidden ? null : await part("cluster");
  if (mine !== turn) return;
  timer = setTimeout(load, 1000);
  if (!html) return;
  const fresh = parse(`<div>${html}</div>`);
  showTimes(fresh);
  for (const id of ["#totals", "#nats"]) patch(find(id), find(id, fresh));
  showRows(findAll("tbody tr", fresh));
}

/** @param {string[]} texts */
const paragraphs = (...texts) => make("div", { className: "paragraphs" }, ...texts.filter(Boolean).map((text) => make("p", {}, text)));

/** @param {HTMLElement} row */
async function drain({ dataset: { node = "", queued, partitions } }) {
  const what = paragraphs(
    `Its processors stop, and the other nodes get its ${counted(Number(queued), "FlowFile")}, with those in quarantine, and its ${counted(Number(partitions), "partition")}. If it is the primary, another takes over.`,
    "Its dedup history, caches and provenance stay on its disk, so what only it has seen will pass as new on the others.");
  if (await ask(`Drain ${node}?`, what, "Drain")) await send(`POST ${pathOf("cluster/nodes", node)}/drain`);
}

/** @param {HTMLElement} row */
async function remove({ dataset: { node = "", state, queued, partitions } }) {
  const held = Number(queued) ? `the ${counted(Number(queued), "FlowFile")} that it had when it was last heard` : "any FlowFiles that it had taken";
  const what = state === "drained" ? paragraphs("It has handed over all of its FlowFiles. Its dedup history, caches and provenance are only on its disk.") : paragraphs(
    `The cluster loses what is on its disk: ${held}, its dedup history, its caches and its provenance.`,
    `Another node gets its ${counted(Number(partitions), "partition")}, and what was on its way to it. If it can be started again, do that and drain it instead.`);
  if (await ask(`Remove ${node}?`, what, "Remove")) await send(`DELETE ${pathOf("cluster/nodes", node)}`);
}

async function rebalance() {
  const what = paragraphs("The partitions are spread evenly over the active nodes, so some keys go to another node from now on.",
    "Their state does not move. A record that dedup has seen may pass again, and FlowFiles that belong together may be merged in two parts.");
  const answer = (await ask("Rebalance the partitions?", what, "Rebalance")) && (await send("POST cluster/rebalance"));
  if (!answer || !answer.ok) return;
  const { moved } = /** @type {{moved: number}} */ (JSON.parse(answer.text));
  tell(moved ? `Moved ${counted(moved, "partition")}.` : "The partitions are spread evenly already.");
}

find("main").addEventListener("click", async (event) => {
  const [row, act] = [closest(event, "[data-node]"), closest(event, "[data-act]")?.dataset.act];
  const node = row?.dataset.node ?? "";
  if (row && closest(event, "[data-expand]")) {
    if (!expanded.delete(node)) expanded.add(node);
    dress(row);
  }
  if (act === "rebalance") await rebalance();
  else if (row && act === "drain") await drain(row);
  else if (row && act === "remove") await remove(row);
  else if (act === "resume") await send(`POST ${pathOf("cluster/nodes", node)}/resume`);
  if (act) load();
});
filter.addEventListener("input", () => findAll("tr", body).forEach(dress));
document.addEventListener("visibilitychange", load);

// The websocket only tells when this node itself is gone.
follow(() => {});
load();
