import { h } from "../lib/dom.js";
import { latency, moment, span } from "../lib/format.js";

/**
 * @typedef {object} Entry
 * @property {string} at In RFC 3339, UTC.
 * @property {"good" | "warn" | "bad" | "busy" | "plain"} tone
 * @property {string} title
 * @property {import("../lib/dom.js").Child[]} details A line each.
 */

/** @param {string} from @param {string} to */
function elapsed(from, to) {
  const seconds = Math.max(0, Date.parse(to) - Date.parse(from)) / 1000;
  return `+${seconds < 10 ? latency(seconds) : span(seconds)}`;
}

/** Things that happened, first to last. It knows nothing of what they are. @param {Entry[]} entries */
export function timeline(entries) {
  const items = entries.map(({ at, tone, title, details }, index) => {
    const before = entries[index - 1];
    return h(
      "li",
      { class: tone },
      h("h3", {}, title, before && h("span", {}, ` ${elapsed(before.at, at)}`)),
      h("time", { datetime: at }, moment(at)),
      details.filter(Boolean).map((line) => h("p", {}, line)),
    );
  });
  return h("ol", { class: "timeline" }, items);
}
