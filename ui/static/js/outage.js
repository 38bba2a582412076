// The banner that says why this node cannot work with NATS. It asks for itself, since not every page has the websocket.

import { part } from "./api.js";
import { find, parse } from "./dom.js";

const banner = find("#outage");

async function look() {
  const html = document.hidden ? null : await part("outage");
  const text = html === null ? banner.textContent : parse(`<p>${html}</p>`).textContent;
  if (text !== banner.textContent) banner.textContent = text;
  setTimeout(look, 2000);
}

setTimeout(look, 2000);
