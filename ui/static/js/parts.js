// Keeps the server's HTML current, and sends what the buttons in it ask for.

import { part, send } from "./api.js";
import { closest, find } from "./dom.js";
import { counted } from "./format.js";
import { here, tellMissed } from "./here.js";
import { follow } from "./live.js";
import { ask, tell } from "./prompts.js";
import { showTimes } from "./times.js";

const leastPause = 1000;

/**
 * follow for a page that was made for one revision of the flow, and is loaded again after an edit.
 * @param {(message: import("./live.js").Message) => void} listener
 */
export function followPage(listener) {
  follow((message) => {
    if (String(message.revision) === find("main").dataset.revision) listener(message);
    else location.reload();
    document.body.dataset.revision = String(message.revision);
  });
}

/**
 * Fills an element with the part that its data-part names, at once and again after each request of a button.
 * Returns a function that fetches it again whenever it is given a new key, though not too often.
 * @param {HTMLElement} element
 * @param {() => unknown} [shown]
 * @returns {(key: unknown) => void}
 */
export function livePart(element, shown) {
  let [html, lastKey, latest, isStale, isWaiting] = ["", "", 0, false, false];

  async function load() {
    const [turn, began] = [++latest, performance.now()];
    [isStale, isWaiting] = [false, true];
    const fresh = await part(element.dataset.part ?? "");
    if (turn !== latest) return;
    if (fresh !== null && fresh !== html) {
      element.innerHTML = html = fresh;
      showTimes(element);
      shown?.();
    }
    // A part that is costly to make is asked for less often.
    setTimeout(() => turn === latest && ((isWaiting = false), catchUp()), Math.max(leastPause, 10 * (performance.now() - began)));
  }

  function catchUp() {
    // What the user is about to click, or to copy, must stay where it is.
    const isInUse = element.querySelector("a:hover, button:hover") || document.getSelection()?.toString() || document.hidden;
    if (isStale && !isWaiting && isInUse) setTimeout(catchUp, 200);
    else if (isStale && !isWaiting) load();
  }

  document.addEventListener("requested", load);
  element.addEventListener("reload", load);
  load();
  return (key) => {
    const wasStale = isStale;
    [isStale, lastKey] = [isStale || JSON.stringify(key) !== lastKey, JSON.stringify(key)];
    if (!wasStale) catchUp();
  };
}

/**
 * Tells the user what a request has done, and the page that it has.
 * @param {string} done a sentence in which # stands for the FlowFiles
 * @param {string} answer
 */
export function report(done, answer) {
  const { count = 0, busy = 0 } = /** @type {{count?: number, busy?: number}} */ (JSON.parse(answer));
  const spared = busy ? ` A processor has ${counted(busy, "more FlowFile")} in hand${here && ", or they are being sent to another node"}. Stop it to drop those too.` : "";
  const sentences = done.replace("#", counted(count, "FlowFile")) + spared;
  if (!tellMissed({ ok: true, text: answer }, sentences)) tell(sentences);
  document.dispatchEvent(new Event("requested"));
}

document.addEventListener("click", async (event) => {
  const { request, question, answer, done = "" } = closest(event, "[data-request]")?.dataset ?? {};
  if (!request || (question && !(await (answer ? ask(`${answer} this step?`, question, answer) : ask(question, "They leave the flow for good.", "Drop"))))) return;
  const { ok, text } = await send(request);
  if (ok) report(done, text);
});
