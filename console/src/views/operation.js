import { ApiError } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { counted, moment, reason } from "../lib/format.js";
import { link, linkToJob, reload } from "../lib/router.js";
import { asCode, asText } from "../lib/text.js";
import { resolveDoubts } from "../resolve/flow.js";
import { forgetResult } from "../resolve/forget.js";
import { button, card, facts, failure, heading, placeholder } from "../ui/controls.js";
import { shortcut } from "../ui/shortcuts.js";
import { requestLine, stateBadge, statusBadge } from "./columns.js";
import { historyOf } from "./operation-history.js";
import { refreshButton } from "./results.js";

/** @import { Operation, OperationInFull, StoredResponse, View, ViewContext } from "../lib/types.js" */

/** @type {Record<Operation["state"], string>} */
const NEXT_RETRY = {
  running: "A retry gets 409 until the API has answered.",
  done: "A retry is not run again.",
  "in-doubt": "A retry gets 409 until this is resolved.",
  released: "The key is free, so a retry runs.",
};

/** The body is never reformatted: parsing JSON here would round its large numbers. @param {StoredResponse} response */
function storedResponse({ status, headers, size, body, truncated }) {
  const lines = Object.entries(headers).flatMap(([name, values]) =>
    values.map((value) => h("li", {}, h("span", {}, asText(name), ": "), asText(value))),
  );
  return [
    h("p", {}, statusBadge(status), ` ${counted(size, "byte")}`, truncated && ", of which the start is shown"),
    lines.length > 0 && h("ul", { class: "headers" }, lines),
    body && h("pre", { tabindex: 0, role: "group", "aria-label": "Body" }, asText(body, { lines: true })),
    body === null && h("p", { class: "hint" }, "The body is not shown, as it is not text."),
  ];
}

/** @param {OperationInFull} one */
function details(one) {
  const missing = one.state === "done" ? "It ran, but its response was not kept." : "There is none.";
  const summary = facts([
    ["Key", h("a", { href: link("search", { key: one.key }) }, asCode(one.key))],
    ["Request", requestLine(one)],
    ["Route", asCode(one.route)],
    ["API's status", one.status ? statusBadge(one.status) : null],
    ["Cause", one.cause && asText(one.cause)],
    ["Started", moment(one.started_at)],
    ["In doubt since", one.doubted_at && moment(one.doubted_at)],
    ["Expires", one.expires_at ? moment(one.expires_at) : "Never"],
    ["Attempt", asCode(one.attempt)],
    ["Trace", one.trace_id && asCode(one.trace_id)],
    ["Store", asCode(one.store)],
    ["Id", asCode(one.id)],
  ]);
  return [
    h(
      "section",
      { class: "card wide", "aria-label": "Summary" },
      h(
        "p",
        { class: "standing" },
        stateBadge(one),
        one.job && one.state !== "done" ? "A retry gets 202 until its job has ended." : NEXT_RETRY[one.state],
      ),
      summary,
    ),
    card("History", historyOf(one)),
    card("Stored response", one.response ? storedResponse(one.response) : h("p", { class: "hint" }, missing)),
  ];
}

/** What an operator can do with it, if anything. @param {ViewContext} context @param {Operation} one */
function action({ api, signal }, one) {
  const reloadIf = (/** @type {boolean} */ changed) => {
    if (changed && !signal.aborted) reload();
  };
  if (one.state === "done") return button("Forget…", () => void forgetResult(api, one, signal).then(reloadIf));
  if (one.state !== "in-doubt" || one.job) return null;
  const resolve = () => void resolveDoubts(api, [one], signal).then((sent) => reloadIf(sent.length > 0));
  shortcut(signal, ["r"], "Resolve this doubt", resolve);
  return button("Resolve…", resolve, { class: "primary" });
}

/** @type {View} */
export function operation(context) {
  const { id, api, signal } = context;
  const [subject, actions] = [h("span", { role: "status" }, "Loading…"), h("span")];
  const content = h("div", { class: "details" });

  async function load() {
    try {
      if (!/^[0-9a-f]{64}$/i.test(id))
        throw new Error("An operation's id is 64 hex digits. The link may have been cut.");
      const one = await api.operation(id, signal);
      fill(subject, asCode(one.key));
      fill(
        actions,
        one.job && h("a", { class: "button", href: linkToJob(one) }, "Open its job"),
        " ",
        action(context, one),
      );
      fill(content, details(one));
    } catch (error) {
      const hint = h("p", {}, "It may have expired, or been released or forgotten.");
      const absent = error instanceof ApiError && error.status === 404;
      fill(subject, asCode(id));
      fill(
        content,
        h(
          "div",
          { class: "card wide" },
          absent ? placeholder("search", "No such operation", hint) : failure(reason(error)),
        ),
      );
    }
  }

  void load();
  return [heading("Operation", subject, refreshButton(signal), actions), content];
}
