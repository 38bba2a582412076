// The page of failures.

import { find } from "./dom.js";
import { follow, status } from "./live.js";
import { livePart } from "./parts.js";

const refresh = livePart(find("#failures"));
follow(({ revision, findings }) => refresh([
  revision, findings.flatMap(({ nodes = [] }) => nodes),
  [...status.processors.values()].filter(({ quarantined }) => quarantined).map(({ quarantined, failed }) => [quarantined, failed]),
]));
