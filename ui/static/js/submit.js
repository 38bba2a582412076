// Sending one edit, and remembering it for undo.

import { request } from "./api.js";
import { ask } from "./prompts.js";

/** @typedef {{where: string, property?: string, message: string}} Problem */
/** @typedef {{revision: number, created?: string[], problems: Problem[]}} Edited */

/**
 * The revisions that this tab can revert. They outlast a reload.
 * @type {{undo: number[], redo: number[]}}
 */
export const stacks = JSON.parse(sessionStorage.getItem("revisions") ?? '{"undo": [], "redo": []}');

export function saveStacks() {
  sessionStorage.setItem("revisions", JSON.stringify(stacks));
  for (const [name, { length }] of Object.entries(stacks)) document.querySelector(`[data-command="${name}"]`)?.toggleAttribute("disabled", !length);
}

/**
 * Sends an edit, and asks first if it would remove FlowFiles. detail is empty if the user then declines.
 * @param {string} line
 * @param {object} body
 * @param {number} revision
 * @param {"undo" | "redo"} stack where a new revision goes
 * @returns {Promise<{edited?: Edited, status: number, detail: string}>}
 */
export async function submit(line, body, revision, stack) {
  let answer = await request(line, { ...body, revision });
  if (answer.status === 428) {
    const confirmed = await ask("Remove queued FlowFiles from the flow?", answer.detail, "Remove");
    answer = confirmed ? await request(line, { ...body, revision, confirmed: true }) : { ...answer, detail: "" };
  }
  const edited = answer.ok ? /** @type {Edited} */ (JSON.parse(answer.text)) : undefined;
  if (edited && edited.revision !== revision) {
    stacks[stack].push(edited.revision);
    if (!line.endsWith("/revert")) stacks.redo = [];
    saveStacks();
  }
  return { ...answer, edited };
}
