import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { asCode, asText } from "../lib/text.js";
import { timeline } from "../ui/timeline.js";
import { statusBadge } from "./columns.js";

/** @import { Entry } from "../ui/timeline.js" */

/** @type {Record<string, [Entry["tone"], string]>} */
const HAPPENINGS = {
  started: ["busy", "Started"],
  kept: ["good", "Result stored"],
  doubted: ["warn", "Fell in doubt"],
  asked: ["plain", "Asked the API about it"],
  "found-done": ["good", "Resolved as done"],
  "found-not-done": ["plain", "Resolved as not done"],
};

/** @type {Record<string, string>} */
const ACTORS = { operator: " by an operator", reconciler: " by reconciling" };

/** @param {import("../lib/types.js").OperationInFull} operation */
export function historyOf({ history }) {
  return timeline(
    history.map(({ at, what, by, attempt, status, times, remark }, index) => {
      const [tone, title] = HAPPENINGS[what] ?? ["plain", what];
      return {
        at,
        tone,
        title: what === "asked" ? `${title} ${counted(times ?? 1, "time")}` : title + (ACTORS[by] ?? ""),
        details: [
          attempt !== history[index - 1]?.attempt && ["Attempt ", asCode(attempt)],
          status ? ["Status ", statusBadge(status)] : null,
          remark && h("span", { class: "remark" }, asText(remark)),
        ],
      };
    }),
  );
}
