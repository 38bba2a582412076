// What is particular to the pages of a node in a cluster.

import { find } from "./dom.js";
import { tell } from "./prompts.js";

/** The name of this node, or "" outside a cluster. */
export const here = find(".app").dataset.here ?? "";

/**
 * Returns a bulletin's message, with its node if it has one.
 * @param {import("./live.js").Bulletin} bulletin
 */
export const messageOf = ({ node, message }) => (node ? `On ${node}: ${message}` : message);

/**
 * Warns of the nodes that a drop or a replay has not reached, and returns whether there are any.
 * @param {{ok: boolean, text: string}} answer
 * @param {string} [done] what it did on the others
 */
export function tellMissed({ ok, text }, done = "") {
  const { missed = [] } = /** @type {{missed?: {node: string, why: string}[]}} */ (ok ? JSON.parse(text) : {});
  const sentences = [...Map.groupBy(missed, ({ why }) => why)].map(([why, all]) => `Missed ${all.map(({ node }) => node).join(", ")}: ${why}.`);
  if (missed.length) tell([done, ...sentences].join(" ").trim(), { label: "Show the nodes", run: () => location.assign("cluster") });
  return missed.length > 0;
}
