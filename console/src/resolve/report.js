import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { go, linkToOperation } from "../lib/router.js";
import { asText } from "../lib/text.js";
import { badge, notice } from "../ui/controls.js";
import { Grid } from "../ui/grid.js";
import { COLUMNS } from "../views/columns.js";

/** @import { Outcome } from "./batches.js" */

const UNSURE = "may or may not have been resolved. It is safe to resolve again.";

/** For each result, its label and what it means. @type {Record<string, [string, string]>} */
const RESULTS = {
  conflict: ["Conflict", "changed after being shown, and so left alone."],
  "not-found": ["Gone", "no longer in the store."],
  invalid: ["Invalid", "not changed, as the verdict was not accepted."],
  refused: ["Refused", "not changed, as the request was refused."],
  unavailable: ["Store down", UNSURE],
  unknown: ["Unknown", UNSURE],
  "not-sent": ["Not sent", "not sent, and so not changed."],
};

/** @param {string} result */
const wordsFor = (result) => RESULTS[result] ?? [result, "not resolved."];

/** @param {Outcome[]} others */
function table(others) {
  /** @type {Grid<Outcome>} */
  const grid = new Grid({
    label: "Not resolved",
    columns: [
      { ...COLUMNS.key, cell: ({ operation }) => COLUMNS.key.cell(operation) },
      { title: "Result", name: "state", cell: ({ result }) => badge("warn", wordsFor(result)[0]) },
      { title: "Detail", name: "detail", cell: ({ detail }) => h("span", { title: detail }, asText(detail)) },
    ],
    onOpen: ({ operation }) => go(linkToOperation(operation)),
  });
  grid.show(others);
  return grid.element;
}

/** How many were resolved, and each one that was not. @param {Outcome[]} outcomes */
export function report(outcomes) {
  const others = outcomes.filter(({ result }) => result !== "resolved");
  const resolved = outcomes.length - others.length;
  const notices = [...new Set(others.map(({ result }) => result))].map((kind) => {
    const amount = others.filter(({ result }) => result === kind).length;
    return notice("warn", `${counted(amount, "operation")}: ${wordsFor(kind)[1]}`);
  });
  return {
    title: `Resolved ${count(resolved)} of ${count(outcomes.length)}`,
    content: [
      resolved > 0 && notice("good", `${counted(resolved, "operation")} resolved.`),
      ...notices,
      others.length > 0 && table(others),
    ],
  };
}
