// The side panel of the processor that was clicked.

import { can } from "./access.js";
import { part, pathOf, send } from "./api.js";
import { actOn, showActions } from "./control.js";
import { closest, debounced, find, setField } from "./dom.js";
import { showBulletins } from "./feed.js";
import { counted, short, size } from "./format.js";
import { tellMissed } from "./here.js";
import { status } from "./live.js";
import { scene } from "./scene.js";
import { onlyItem } from "./selection.js";
import { pan } from "./viewport.js";

const panel = find("#inspector");
let selected = "";
let sampledAt = -1;

/** @param {string} id a processor, or "" for none */
async function show(id) {
  selected = id;
  const html = id && (await part(pathOf("inspector", id)));
  if (id !== selected) return;
  panel.innerHTML = html ?? "";
  panel.hidden = !html;
  sampledAt = -1;
  refresh();
}

/** Pans the selected node out from under the panel. */
function uncover() {
  const [node, cover] = [onlyItem()?.element.getBoundingClientRect(), panel.getBoundingClientRect()];
  if (node && !panel.hidden && node.right > cover.left && node.top < cover.bottom) pan(cover.left - node.right - 24, 0);
}

/** @param {Record<string, number>} counters */
function showCounters(counters) {
  const cell = (/** @type {string} */ tag, /** @type {string} */ textContent) => Object.assign(document.createElement(tag), { textContent });
  const cells = Object.entries(counters).flatMap(([name, value]) => [cell("dt", name), cell("dd", value.toLocaleString("en"))]);
  find('[data-field="counters"]', panel).hidden = !cells.length;
  find(".counters", panel).replaceChildren(...cells);
}

/** Brings the panel up to date with the status. */
export async function refresh() {
  const id = selected;
  const processor = status.processors.get(id);
  if (panel.hidden || !processor) return;
  setField(panel, "in", `${short(processor.in)} · ${size(processor.bytesIn)}`);
  setField(panel, "out", `${short(processor.out)} · ${size(processor.bytesOut)}`);
  setField(panel, "failed", short(processor.failed));
  showCounters(processor.counters ?? {});
  showActions(panel, processor);
  find('[data-field="bulletins"]', panel).hidden = !showBulletins(find(".feed", panel), id, 3);
  setField(panel, "problem", processor.problem);
  find('[data-field="problem"]', panel).hidden = !processor.problem;
  const quarantine = find('[data-field="quarantine"]', panel);
  quarantine.hidden = !processor.quarantined;
  setField(quarantine, "reason", processor.quarantineReason);
  find("strong", quarantine).textContent = `${counted(processor.quarantined, "FlowFile")} in quarantine`;
  if (!can.operate || sampledAt === processor.out) return;
  sampledAt = processor.out;
  const html = await part(pathOf("sample", id));
  const sample = panel.querySelector('[data-field="sample"]');
  // Leaving the same content alone keeps its scroll position and selection.
  if (html && id === selected && sample instanceof HTMLElement && sample.dataset.html !== html) {
    sample.innerHTML = sample.dataset.html = html;
  }
}

panel.addEventListener("click", async (event) => {
  if (closest(event, "[data-close]")) show("");
  if (closest(event, "[data-replay]")) tellMissed(await send(`POST ${pathOf("processors", selected)}/quarantine/replay`));
  await actOn(event, selected);
});

// The wait keeps the panel from coming between the two clicks of a double click.
document.addEventListener("inspect", debounced(() => {
  const item = onlyItem();
  if (item?.kind === "processors" && !scene.frozen && !document.querySelector("dialog[open]")) show(item.id).then(uncover);
}, 350));
document.addEventListener("selection", () => selected && onlyItem()?.id !== selected && show(""));
document.addEventListener("scene", () => selected && show(selected));
