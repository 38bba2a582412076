// The page of datasets.

import { request } from "./api.js";
import { find, findAll } from "./dom.js";
import { ask } from "./prompts.js";

/**
 * @param {string} line
 * @param {object} [body]
 */
async function change(line, body) {
  const { ok, detail } = await request(line, body);
  if (ok) location.reload();
  else Object.assign(find("#refusal"), { hidden: false, textContent: detail.charAt(0).toUpperCase() + detail.slice(1) });
}

const form = /** @type {HTMLFormElement} */ (find("#new-dataset"));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  change("POST datasets", { name: [...new FormData(form).values()].map((part) => String(part).trim()).join("/") });
});

for (const rows of findAll("[data-dataset]")) {
  const name = rows.dataset.dataset ?? "";
  const path = `datasets/${name.split("/").map(encodeURIComponent).join("/")}`;
  const warning = "Records that it has seen will pass as new. This cannot be undone.";
  find('[data-action="clear"]', rows).addEventListener("click", async () => {
    if (await ask(`Clear ${name}?`, warning, "Clear")) change(`POST ${path}/clear`);
  });
  find('[data-action="delete"]', rows).addEventListener("click", async () => {
    if (await ask(`Delete ${name}?`, `${warning} A processor that uses it will fail unless it may create it.`, "Delete")) change(`DELETE ${path}`);
  });
}
