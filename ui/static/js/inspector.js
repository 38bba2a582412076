// The side panel for the processor that the address names after its #.

import { part, post, processorPath } from "./api.js";
import { nodes } from "./canvas.js";
import { closest, find, setField } from "./dom.js";
import { counted, short, size } from "./format.js";
import { status } from "./live.js";

const panel = find("#inspector");
let selected = "";
let sampledAt = -1;

/** @param {string} id a processor, or "" for none */
export function select(id) {
  location.hash = encodeURIComponent(id);
}

async function open() {
  const id = [...nodes.keys()].find((key) => location.hash === `#${encodeURIComponent(key)}`) ?? "";
  nodes.get(selected)?.classList.remove("selected");
  nodes.get(id)?.classList.add("selected");
  selected = id;
  const html = id && (await part(processorPath(id)));
  if (id !== selected) return;
  panel.innerHTML = html ?? "";
  panel.hidden = !html;
  sampledAt = -1;
  refresh();
}

/** Brings the panel up to date with the status. */
export async function refresh() {
  const id = selected;
  const processor = status.processors.get(id);
  if (panel.hidden || !processor) return;
  setField(panel, "in", `${short(processor.in)} · ${size(processor.bytesIn)}`);
  setField(panel, "out", `${short(processor.out)} · ${size(processor.bytesOut)}`);
  setField(panel, "failed", short(processor.failed));
  setField(panel, "problem", processor.problem);
  find('[data-field="problem"]', panel).hidden = !processor.problem;
  const quarantine = find('[data-field="quarantine"]', panel);
  quarantine.hidden = !processor.quarantined;
  find("span", quarantine).textContent = `${counted(processor.quarantined, "FlowFile")} in quarantine`;
  if (sampledAt === processor.out) return;
  sampledAt = processor.out;
  const html = await part(`${processorPath(id)}/sample`);
  const sample = panel.querySelector('[data-field="sample"]');
  // Leaving the same content alone keeps its scroll position and selection.
  if (html && id === selected && sample instanceof HTMLElement && sample.dataset.html !== html) {
    sample.innerHTML = sample.dataset.html = html;
  }
}

panel.addEventListener("click", (event) => {
  if (closest(event, "[data-close]")) select("");
  if (closest(event, "[data-replay]")) post(`${processorPath(selected)}/quarantine/replay`);
});
addEventListener("keydown", (event) => event.key === "Escape" && selected && select(""));
addEventListener("hashchange", open);
open();
