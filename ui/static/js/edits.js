// Sends edits one after another, and undoes and redoes this tab's own.

import { tell } from "./prompts.js";
import { positionsOf, scene, sync } from "./scene.js";
import { select } from "./selection.js";
import { saveStacks, stacks, submit } from "./submit.js";

saveStacks();

/** @type {Promise<unknown>} */
let turn = Promise.resolve();

/**
 * Runs work after the edits before it, so that each starts from the last one's revision.
 * @template T
 * @param {() => Promise<T>} work
 */
export function inTurn(work) {
  const result = turn.then(work);
  /** @type {Promise<unknown>} */
  const done = result.catch(() => {}).then(() => turn === done && document.body.removeAttribute("aria-busy"));
  turn = done;
  document.body.ariaBusy = "true";
  return result;
}

/**
 * Makes an edit that can be undone, and leaves any refusal to the caller.
 * @param {string} line such as "POST processors"
 * @param {object} body
 * @param {number} revision
 */
export async function record(line, body, revision) {
  // What only the layout has placed is saved where it is, or it would jump when the flow changes.
  const pin = positionsOf([...scene.items.values()].filter(({ placed }) => !placed));
  const answer = await submit(line, { ...body, pin }, revision, "undo");
  await sync();
  return answer;
}

/**
 * Makes an edit, and selects what it adds. If the flow has changed meanwhile, it offers to make the edit again.
 * @param {string} line
 * @param {object} body
 * @returns {Promise<import("./submit.js").Edited | undefined>}
 */
export const edit = (line, body) => inTurn(async () => {
  const { edited, status, detail } = await record(line, body, scene.revision);
  if (edited?.created) select(edited.created);
  if (status === 409) tell(`${detail} Yours was not applied.`, { label: "Apply mine too", run: () => edit(line, body) });
  else if (!edited && detail) tell(detail);
  return edited;
});

/**
 * @param {"undo" | "redo"} from
 * @param {"undo" | "redo"} to
 */
const revert = (from, to) => inTurn(async () => {
  if (!stacks[from].length) return;
  await sync();
  const { edited, status, detail } = await submit(`POST revisions/${stacks[from].at(-1)}/revert`, {}, scene.revision, to);
  await sync();
  if (edited || status === 409 || status === 404) stacks[from].pop();
  if (!edited && detail) tell(detail);
  saveStacks();
});

export const undo = () => revert("undo", "redo");
export const redo = () => revert("redo", "undo");
