// The warnings and errors below the canvas, and the queues that the flow no longer has.

import { can } from "./access.js";
import { pathOf, send } from "./api.js";
import { reveal } from "./commands.js";
import { find, make, setField } from "./dom.js";
import { counted } from "./format.js";
import { messageOf, tellMissed } from "./here.js";
import { status } from "./live.js";
import { ask } from "./prompts.js";

const remedy = can.edit ? "Undo that, or restore a revision that has it, to get them back." : "An administrator can get them back.";
const panel = find("#messages");
let orphansShown = "";

/** @param {import("./live.js").Bulletin} bulletin */
const bulletinRow = (bulletin) => make("li", { className: bulletin.level === "ERROR" ? "severe" : "" },
  make("time", {}, new Date(bulletin.time).toLocaleTimeString([], { hour12: false })),
  make("button", { className: "link", onclick: () => reveal(bulletin.processor) }, bulletin.processor),
  make("span", {}, messageOf(bulletin)));

/** @param {[string, import("./live.js").Queue]} entry */
function orphanRow([id, { count }]) {
  const drop = async () => (await ask(`Drop ${counted(count, "FlowFile")}?`, "This cannot be undone.", "Drop")) && tellMissed(await send(`DELETE ${pathOf("orphans", id)}`));
  return make("li", {},
    make("span", {}, `${id} was removed with ${counted(count, "FlowFile")} in it. ${remedy}`),
    can.operate ? make("button", { className: "link", onclick: drop }, "Drop them") : "");
}

/** @param {import("./live.js").Message} message */
export function showMessages({ type, bulletins: fresh }) {
  const orphans = [...status.queues].filter(([, { orphaned }]) => orphaned);
  const key = JSON.stringify(orphans.map(([id, { count }]) => [id, count]));
  if (type !== "snapshot" && !fresh.length && key === orphansShown) return;
  orphansShown = key;
  const rows = [...orphans.map(orphanRow), ...status.bulletins.map(bulletinRow)];
  find("ol", panel).replaceChildren(...rows);
  panel.hidden = !rows.length;
  setField(panel, "count", counted(rows.length, "message"));
  setField(panel, "latest", rows[0]?.querySelector("span")?.textContent ?? "");
}
