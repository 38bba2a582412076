// Requests to the server.

import { find } from "./dom.js";

const toast = find("#toast");
let toastTimer = 0;

/** @param {string} message */
export function tell(message) {
  toast.textContent = message;
  toast.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), 6000);
}

/**
 * Sends a command, and tells the user if it fails.
 * @param {string} path below /api/v1/
 */
export async function post(path) {
  try {
    const response = await fetch(`/api/v1/${path}`, { method: "POST", headers: { "X-CSRF-Token": find(".app").dataset.csrf ?? "" } });
    if (response.status === 401) location.assign("/login");
    else if (!response.ok) tell((await response.json()).detail);
  } catch {
    tell("Weir cannot be reached.");
  }
}

/**
 * Returns HTML that the server has rendered, or null.
 * @param {string} path below /parts/
 */
export async function part(path) {
  const response = await fetch(`/parts/${path}`).catch(() => null);
  return response?.ok ? response.text() : null;
}

/** @param {string} id */
export const processorPath = (id) => `processors/${encodeURIComponent(id)}`;
