// The page of a connection, or of a quarantine.

import { find, findAll, setField } from "./dom.js";
import { showFindings, whyWaiting } from "./findings.js";
import { exact, size } from "./format.js";
import { status } from "./live.js";
import { followPage, livePart } from "./parts.js";

const page = find("main");
const id = page.dataset.id ?? "";
const parts = findAll("#listing, #spread").map((element) => livePart(element));

/**
 * The findings tell of a node that has gone or come.
 * @param {unknown[]} key
 */
const refresh = (key) => parts.forEach((fetchAgain) => fetchAgain([key, status.findings.filter(({ kind }) => kind === "cluster")]));

if ("quarantine" in page.dataset) {
  followPage(() => refresh([status.processors.get(id)?.quarantined, status.processors.get(id)?.failed]));
} else {
  const { showCharts } = await import("./charts.js");
  followPage((message) => {
    const { count = 0, bytes = 0, maxCount = 0, maxBytes = 0, crossing = 0, passed = 0, expired = 0 } = status.queues.get(id) ?? {};
    for (const [name, value] of Object.entries({ count, passed, expired })) setField(page, name, exact(value));
    setField(page, "bytes", size(bytes));
    setField(page, "limit", [maxCount && exact(maxCount), maxBytes && size(maxBytes)].filter(Boolean).join(" or ") || "no limit");
    showFindings(find("#findings"), [whyWaiting(id) ?? []].flat());
    showCharts(message);
    refresh([count, crossing, passed]);
  });
}
