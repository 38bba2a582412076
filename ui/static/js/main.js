// Wires the editor together.

import "./commands.js";
import { find } from "./dom.js";
import { inTurn } from "./edits.js";
import { showFigures } from "./figures.js";
import { refresh } from "./inspector.js";
import { follow } from "./live.js";
import { showMessages } from "./messages.js";
import { scene, sync } from "./scene.js";
import { fit } from "./viewport.js";

document.addEventListener("scene", (event) => {
  find("#gallery").hidden = scene.index.length > 0;
  if (event instanceof CustomEvent && event.detail.entered) fit();
  showFigures();
  document.body.dataset.revision = String(scene.revision);
});
addEventListener("hashchange", sync);

await sync();
follow((message) => {
  // This tab's own edit is fetched anyway, before the turn comes.
  if (message.revision !== scene.revision) inTurn(async () => (message.revision > scene.revision || message.type === "snapshot") && sync());
  showFigures(message);
  showMessages(message);
  refresh();
});
