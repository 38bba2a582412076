// The drawn lineage, and the step that is chosen in it.

import { part } from "./api.js";
import { showContent } from "./content.js";
import { closest, find, findAll } from "./dom.js";
import { follow, status } from "./live.js";
import { livePart } from "./parts.js";
import { showTimes } from "./times.js";

const [graph, panel] = [find("#graph"), find("#step")];
const focus = find("main").dataset.event;
let chosen = focus;
let isFirst = true;

function mark() {
  for (const box of findAll("[data-event]", graph)) box.ariaCurrent = String(box.dataset.event === chosen);
  if (isFirst) graph.querySelector('[aria-current="true"]')?.scrollIntoView({ block: "center", inline: "center" });
  isFirst = false;
}

async function showStep() {
  const id = chosen;
  const html = await part(`events/${id}`);
  if (id !== chosen) return;
  panel.innerHTML = html ?? "";
  panel.scrollTop = 0;
  if (id === focus) panel.querySelector("#follow")?.remove();
  showTimes(panel);
  showContent(panel);
}

graph.addEventListener("click", (event) => {
  const id = closest(event, "a[data-event]")?.dataset.event;
  if (!id || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  chosen = id;
  mark();
  showStep();
});

const refresh = livePart(graph, mark);
follow(({ totals }) => refresh([totals, [...status.queues.values()].map(({ crossing }) => crossing)]));
showStep();
