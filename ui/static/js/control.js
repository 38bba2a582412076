// Starting, stopping and cancelling one processor, by the buttons with data-act.

import { pathOf, send } from "./api.js";
import { closest, findAll } from "./dom.js";
import { here } from "./here.js";
import { ask } from "./prompts.js";

/** @typedef {import("./live.js").Processor} Processor */

/**
 * Shows the buttons that suit a processor's state.
 * @param {ParentNode} root
 * @param {Processor} processor
 */
export function showActions(root, { state, resumes }) {
  const suits = new Map(Object.entries({
    start: state === "stopped", stop: state === "running" || resumes, "run-once": state === "stopped", cancel: state === "running" || state === "stopping",
  }));
  for (const button of findAll("[data-act]", root)) button.hidden = !suits.get(button.dataset.act ?? "");
}

/**
 * @param {Event} click
 * @param {string} id the processor's
 */
export async function actOn(click, id) {
  const act = closest(click, "[data-act]")?.dataset.act;
  const warning = "It is stopped at once, and the FlowFiles in its hands are queued again. What it has already done outside Weir is not undone." +
    (here && ` That is on ${here}. On the other nodes it is stopped as usual, so if it hangs there, cancel it there.`);
  if (act && (act !== "cancel" || (await ask("Cancel this processor's work?", warning, "Cancel its work")))) await send(`POST ${pathOf("processors", id)}/${act}`);
}

/**
 * @param {HTMLElement} tag
 * @param {Processor} processor
 */
export function showState(tag, { state, problem }) {
  const isStuck = state === "running" && problem !== "";
  tag.textContent = isStuck ? "stuck" : state;
  tag.className = `tag ${isStuck ? "bad" : { running: "good", invalid: "warning", stopping: "warning", stopped: "", disabled: "" }[state]}`;
}
