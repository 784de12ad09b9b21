// What an operator reads before a verdict is sent.

import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { asCode } from "../lib/text.js";
import { facts, notice } from "../ui/controls.js";
import { requestLine } from "../views/columns.js";

/** @import { Operation, Verdict } from "../lib/types.js" */

/** Names one operation, or counts many by route. @param {Operation[]} operations */
export function targets(operations) {
  const [only] = operations;
  if (only && operations.length === 1) {
    return facts([
      ["Key", asCode(only.key)],
      ["Request", requestLine(only)],
      ["Attempt", asCode(only.attempt)],
    ]);
  }
  /** @type {Map<string, number>} */
  const byRoute = new Map();
  for (const { route } of operations) byRoute.set(route, (byRoute.get(route) ?? 0) + 1);
  return facts([...byRoute].map(([route, amount]) => [`${count(amount)} on`, asCode(route)]));
}

/** @param {number} amount @param {Verdict} verdict */
export function consequences(amount, { response }) {
  const many = amount > 1;
  const keys = many ? `these ${count(amount)} keys` : "this key";
  const effect = response
    ? `Every retry of ${keys} will get status ${String(response.status)} with the body you gave (${counted(new Blob([response.body]).size, "byte")}), and will not run.`
    : `The next retry of ${keys} will be sent to the API and run.`;
  const risk = response
    ? `If the API did not carry ${many ? "one" : "it"} out, its caller is misled.${many ? " All callers get the same body, so put nothing in it that belongs to one." : ""}`
    : `If the API did carry ${many ? "one" : "it"} out, it will be carried out twice.`;
  return [
    h("p", {}, effect),
    notice("warn", risk),
    h("p", { class: "hint" }, "An operation that has been settled or retried since it was shown is left as it is."),
  ];
}
