// Wires the flow page together.

import { post, processorPath } from "./api.js";
import { draw, nodes, queues, showProcessor, showQueue } from "./canvas.js";
import { closest, find } from "./dom.js";
import { exact, size } from "./format.js";
import { refresh, select } from "./inspector.js";
import { follow, status } from "./live.js";
import { showMessages } from "./messages.js";

/** @param {import("./live.js").Message} message */
function isAnotherFlow({ type, processors, queues: queued }) {
  const ids = Object.keys(processors);
  return type === "snapshot" &&
    (ids.length !== nodes.size || ids.some((id) => !nodes.has(id)) || [...queues.keys()].some((id) => !Object.hasOwn(queued, id)));
}

function showSummary() {
  if (!nodes.size) return;
  const running = [...status.processors.values()].filter(({ state }) => state === "running").length;
  let [count, bytes] = [0, 0];
  for (const queue of status.queues.values()) [count, bytes] = [count + queue.count, bytes + queue.bytes];
  find("#summary").textContent = `${running} of ${nodes.size} running · ${count ? `${exact(count)} queued, ${size(bytes)}` : "nothing queued"}`;
  find("#start-all").toggleAttribute("disabled", running === nodes.size);
  find("#stop-all").toggleAttribute("disabled", running === 0);
}

document.addEventListener("click", (event) => {
  const command = closest(event, "[data-post]")?.dataset.post;
  const { id, state } = closest(event, ".node")?.dataset ?? {};
  if (command) post(command);
  else if (id && closest(event, "[data-toggle]")) post(`${processorPath(id)}/${state === "running" ? "stop" : "start"}`);
  else if (id) select(id);
});

document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter" && target instanceof HTMLElement && target.dataset.id) select(target.dataset.id);
});

draw();
follow((message) => {
  if (isAnotherFlow(message)) location.reload();
  for (const [id, processor] of Object.entries(message.processors)) showProcessor(id, processor);
  for (const [id, queue] of Object.entries(message.queues)) showQueue(id, queue);
  showMessages(message);
}, () => {
  showSummary();
  refresh();
});
