// The diagnosis: what is stuck and why, with a link to where it is mended.

import { can } from "./access.js";
import { pathOf } from "./api.js";
import { make, redraw } from "./dom.js";
import { here } from "./here.js";
import { status } from "./live.js";

/** @typedef {import("./live.js").Finding} Finding */

/**
 * Returns the cause that a connection waits for, if any.
 * @param {string} id
 */
export const whyWaiting = (id) => status.findings.find(({ queue, behind, kind }) => behind?.includes(id) || (queue === id && kind !== "disk"));

/**
 * A flow that is being built is stopped on purpose, so that counts only once a queue is full. Nor does the canvas nag about the replicas of NATS.
 * @param {Finding} finding
 */
export const isTrouble = ({ severity, kind, behind = [], nodes, processor }) => severity === "error" || ["failing", "hanging", "quarantined"].includes(kind) ||
  (kind === "cluster" && Boolean(nodes ?? processor)) ||
  (severity === "warning" && behind.some((id) => status.queues.get(id)?.full));

/**
 * A name keeps its letter case.
 * @param {Finding} finding
 */
export const sentenceOf = ({ text }) =>
  `${text.replace(here ? /^(the|provenance|on|node|processor|connection|this|revision) / : /^(the|provenance) /, (word) => word.charAt(0).toUpperCase() + word.slice(1))}.`;

/**
 * @param {Finding} finding
 * @returns {[string, string] | undefined} a label and an address
 */
function rootOf({ kind, processor, queue, nodes }) {
  if (kind === "cluster" && (nodes || !processor)) return ["Show the nodes", "cluster"];
  const owner = queue?.match(/^quarantine\/(.*)/s)?.[1];
  if (owner) return can.operate ? ["Open the quarantine", `${pathOf("processors", owner)}/quarantine`] : undefined;
  if (queue) return ["Open the queue", pathOf("connections", queue)];
  if (!processor) return undefined;
  if (kind === "quarantined" && can.operate) return ["Open the quarantine", `quarantine?${new URLSearchParams({ processor })}`];
  if (kind === "invalid" && can.edit) return ["Mend it", `./?${new URLSearchParams({ configure: processor })}`];
  return ["Go to it", pathOf("processors", processor)];
}

/** @param {Finding} finding */
function row(finding) {
  const [label, href] = rootOf(finding) ?? [];
  const isElsewhere = href && new URL(href, document.baseURI).href !== location.href;
  return make("li", { className: finding.severity }, make("span", { title: finding.text }, sentenceOf(finding)), isElsewhere ? make("a", { className: "link", href }, label ?? "") : "");
}

/**
 * @param {HTMLElement} list
 * @param {Finding[]} findings
 * @param {number} [most]
 */
export function showFindings(list, findings, most = 50) {
  const [shown, more] = [findings.slice(0, most), findings.length - most];
  redraw(list, JSON.stringify([shown.map(({ text, severity }) => text + severity), more]), () => [
    ...shown.map(row),
    ...(more > 0 ? [make("li", { className: "info" }, make("span", {}, `And ${more} more.`), make("a", { className: "link", href: "overview" }, "Overview"))] : []),
  ]);
}
