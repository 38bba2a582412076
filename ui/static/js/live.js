// The flow's status, kept current over the websocket.

import { find } from "./dom.js";

/**
 * @typedef {object} Processor
 * @property {"running" | "stopping" | "stopped" | "invalid" | "disabled"} state
 * @property {number} in
 * @property {number} bytesIn
 * @property {number} out
 * @property {number} bytesOut
 * @property {number} recentIn
 * @property {number} recentOut
 * @property {boolean} resumes
 * @property {string} quarantineReason
 * @property {number} failed
 * @property {number} errors
 * @property {number} tasks
 * @property {number} quarantined
 * @property {string} problem
 * @property {Record<string, number>} [counters]
 */
/** @typedef {{count: number, bytes: number, maxCount: number, maxBytes: number, full: boolean, crossing?: number, passed: number, expired: number, problem: string, orphaned: boolean}} Queue */
/** @typedef {{id: number, time: string, level: string, processor: string, message: string, node?: string}} Bulletin */
/** @typedef {{severity: "error" | "warning" | "info", kind: string, processor?: string, queue?: string, text: string, behind?: string[], nodes?: string[]}} Finding */
/**
 * @typedef {object} Message
 * @property {"snapshot" | "change"} type
 * @property {number} revision
 * @property {Record<string, Processor>} processors
 * @property {Record<string, Queue>} queues
 * @property {Bulletin[]} bulletins
 * @property {Finding[]} findings
 * @property {{in: number, out: number, failed: number, errors: number}} totals
 * @property {Record<"queued" | "archive" | "provenance" | "database" | "datasets" | "scratch" | "free", number> & {holder: Finding}} disk
 * @property {number} memory
 * @property {number} sampled
 */

const keptBulletins = 200;

export const status = {
  /** @type {Map<string, Processor>} */
  processors: new Map(),
  /** @type {Map<string, Queue>} */
  queues: new Map(),
  /**
   * The newest first.
   * @type {Bulletin[]}
   */
  bulletins: [],
  /** @type {Finding[]} */
  findings: [],
};

/**
 * Connects, and connects again whenever the connection is lost.
 * @param {(message: Message) => void} listener is called once a message has been merged into status
 */
export function follow(listener) {
  const socket = new WebSocket(new URL("api/v1/live", document.baseURI).href.replace("http", "ws"));
  socket.addEventListener("message", (event) => {
    const message = /** @type {Message} */ (JSON.parse(event.data));
    find("#offline").hidden = true;
    if (message.type === "snapshot") {
      status.processors.clear();
      status.queues.clear();
      status.bulletins = [];
    }
    status.findings = message.findings;
    if (message.bulletins.length) status.bulletins = [...message.bulletins.toReversed(), ...status.bulletins].slice(0, keptBulletins);
    for (const [id, processor] of Object.entries(message.processors)) status.processors.set(id, processor);
    for (const [id, queue] of Object.entries(message.queues)) status.queues.set(id, queue);
    listener(message);
  });
  socket.addEventListener("close", () => setTimeout(retry, 500));

  // A websocket does not tell why it failed, so a plain request finds out first.
  async function retry() {
    const response = await fetch("api/v1/status").catch(() => null);
    if (response?.status === 401) return location.assign("login");
    find("#offline").hidden = false;
    if (response?.ok) follow(listener);
    else setTimeout(retry, 1000);
  }
}
