// The list of warnings and errors below the canvas.

import { find, setField } from "./dom.js";
import { counted } from "./format.js";

const kept = 50;
const panel = find("#messages");
const list = find("ol", panel);
const template = /** @type {HTMLTemplateElement} */ (find("template", panel));

/** @param {import("./live.js").Message} message */
export function showMessages({ type, bulletins, queues }) {
  if (type === "snapshot") {
    list.replaceChildren();
    for (const [id, { count, problem }] of Object.entries(queues)) {
      if (problem) add({ id: 0, time: new Date().toISOString(), level: "ERROR", processor: id, message: `${counted(count, "FlowFile")}: ${problem}` });
    }
  }
  bulletins.forEach(add);
  panel.hidden = !list.childElementCount;
  setField(panel, "count", counted(list.childElementCount, "message"));
}

/** @param {import("./live.js").Bulletin} bulletin */
function add({ time, level, processor, message }) {
  const row = find("li", document.importNode(template.content, true));
  row.classList.toggle("error", level === "ERROR");
  find("time", row).textContent = new Date(time).toLocaleTimeString([], { hour12: false });
  find("a", row).setAttribute("href", `#${encodeURIComponent(processor)}`);
  setField(row, "source", processor);
  setField(row, "message", message);
  setField(panel, "latest", `${processor}: ${message}`);
  list.prepend(row);
  list.children[kept]?.remove();
}
