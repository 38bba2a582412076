// The search of the provenance.

import { find, findAll } from "./dom.js";
import { follow, status } from "./live.js";
import { livePart } from "./parts.js";

const form = /** @type {HTMLFormElement} */ (find("#search"));
const results = find("#results");

// The address has instants, and the form the browser's local times.
const times = /** @type {HTMLInputElement[]} */ (findAll("[data-time]", form));
for (const input of times) {
  const time = new Date(input.dataset.time ?? "");
  if (time.getTime()) input.valueAsNumber = time.getTime() - time.getTimezoneOffset() * 60_000;
}
form.addEventListener("formdata", ({ formData }) => {
  for (const { name, value } of times) formData.set(name, value && new Date(value).toISOString());
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

const first = results.dataset.part;
const refresh = livePart(results, () => {
  const rest = /** @type {HTMLElement | null} */ (results.querySelector("[data-continue]"))?.dataset.continue;
  if (!rest) return;
  results.dataset.part = rest;
  results.dispatchEvent(new Event("reload"));
});

// Only the newest page can change.
follow(({ totals }) => results.dataset.part === first && !first?.includes("before=") && refresh([totals, [...status.queues.values()].map(({ count, crossing }) => [count, crossing])]));
