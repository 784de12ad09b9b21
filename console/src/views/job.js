import { orderJob, VERBS } from "../jobs/order.js";
import { stepsOf } from "../jobs/steps.js";
import { jobBadge, STATUSES } from "../jobs/wording.js";
import { fill, h } from "../lib/dom.js";
import { moment, reason } from "../lib/format.js";
import { linkToOperation, reload } from "../lib/router.js";
import { asCode } from "../lib/text.js";
import { button, card, facts, failure, heading } from "../ui/controls.js";
import { shortcut } from "../ui/shortcuts.js";
import { requestLine } from "./columns.js";
import { refreshButton } from "./results.js";

/** @import { JobInFull, Verb, View, ViewContext } from "../lib/types.js" */

/** @type {[Verb, string][]} */
const VERB_KEYS = [
  ["retry", "t"],
  ["compensate", "c"],
  ["resolve", "r"],
];

/** @param {JobInFull} one */
function details(one) {
  const summary = facts([
    ["Key", h("a", { href: linkToOperation(one) }, asCode(one.key))],
    ["Request", requestLine(one)],
    ["Route", asCode(one.route)],
    ["Saga", one.saga && asCode(one.saga)],
    ["Expires", one.expires_at ? moment(one.expires_at) : "Not before it has ended"],
    ["Trace", one.trace_id && asCode(one.trace_id)],
    ["Store", asCode(one.store)],
    ["Id", asCode(one.id)],
  ]);
  return [
    card("Steps", stepsOf(one)),
    card("Summary", h("p", { class: "standing" }, jobBadge(one), STATUSES[one.status][2]), summary),
  ];
}

/** @param {ViewContext} context @param {JobInFull} one */
function actions({ api, signal }, one) {
  const { stoppage } = one;
  if (!stoppage) return null;
  return VERB_KEYS.map(([verb, key]) => {
    const order = () =>
      void orderJob(api, one, stoppage, verb, signal).then((sent) => {
        if (sent && !signal.aborted) reload();
      });
    shortcut(signal, [key], `${VERBS[verb]} this job`, order);
    return button(`${VERBS[verb]}…`, order);
  });
}

/** @type {View} */
export function job(context) {
  const { id, api, signal } = context;
  const [subject, verbs] = [h("span", { role: "status" }, "Loading…"), h("span", { class: "actions" })];
  const content = h("div", { class: "details" });

  async function load() {
    try {
      const one = await api.job(id, signal);
      fill(subject, asCode(one.key));
      fill(verbs, actions(context, one));
      fill(content, details(one));
    } catch (error) {
      fill(subject, asCode(id));
      fill(content, h("div", { class: "card wide" }, failure(reason(error))));
    }
  }

  void load();
  return [heading("Job", subject, refreshButton(signal), verbs), content];
}
