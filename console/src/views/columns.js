// How an operation's members look wherever they are shown.

import { h } from "../lib/dom.js";
import { toTheSecond } from "../lib/format.js";
import { linkToOperation } from "../lib/router.js";
import { asCode, asText } from "../lib/text.js";
import { badge } from "../ui/controls.js";

/** @import { Operation } from "../lib/types.js" */

/** @type {Record<Operation["state"], Parameters<typeof badge>>} */
const STATES = {
  running: ["busy", "Running"],
  done: ["good", "Done"],
  "in-doubt": ["warn", "In doubt"],
  released: ["plain", "Released"],
};

/** @param {Operation} operation */
export const stateBadge = ({ state }) => badge(...STATES[state]);

/** @param {number} status */
export const statusBadge = (status) => badge(status >= 500 ? "bad" : status >= 400 ? "warn" : "good", String(status));

/** @param {{method: string, path: string}} operation */
export const requestLine = ({ method, path }) => [h("span", { class: "method" }, asText(method)), " ", asCode(path)];

/** @param {{started_at: string}} operation */
export const startedAt = ({ started_at }) => h("code", {}, toTheSecond(started_at));

/** @satisfies {Record<string, import("../ui/grid.js").Column<Operation>>} */
export const COLUMNS = {
  key: {
    title: "Key",
    name: "key",
    cell: (one) => h("a", { href: linkToOperation(one), tabindex: -1 }, asCode(one.key)),
  },
  request: { title: "Request", name: "request", cell: requestLine },
  state: { title: "State", name: "state", cell: stateBadge },
  status: { title: "Status", name: "status", cell: ({ status }) => (status ? statusBadge(status) : "–") },
  cause: { title: "Cause", name: "cause", cell: ({ cause }) => asText(cause ?? "–") },
  started: { title: "Started (UTC)", name: "started", cell: startedAt },
};
