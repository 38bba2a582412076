// The latest warnings and errors, as a list.

import { pathOf } from "./api.js";
import { make, redraw } from "./dom.js";
import { messageOf } from "./here.js";
import { status } from "./live.js";

/**
 * Returns how many it shows.
 * @param {HTMLElement} list
 * @param {string} [only] a processor
 * @param {number} [most]
 */
export function showBulletins(list, only, most = Infinity) {
  const shown = status.bulletins.filter(({ processor }) => !only || processor === only).slice(0, most);
  redraw(list, shown.map(({ time }) => time).join(), () => shown.map((bulletin) => row(bulletin, only)));
  return shown.length;
}

/**
 * @param {import("./live.js").Bulletin} bulletin
 * @param {string} [only]
 */
function row(bulletin, only) {
  const { time, level, processor } = bulletin;
  return make("li", { className: level === "ERROR" ? "severe" : "" },
    make("time", { title: new Date(time).toLocaleString() }, new Date(time).toLocaleTimeString([], { hour12: false })),
    only ? "" : make("a", { className: "link", href: pathOf("processors", processor) }, processor),
    make("span", {}, messageOf(bulletin)));
}
