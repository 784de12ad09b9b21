import { h } from "../lib/dom.js";
import { count, moment } from "../lib/format.js";
import { asCode, asText } from "../lib/text.js";
import { timeline } from "../ui/timeline.js";
import { statusBadge } from "../views/columns.js";
import { callName } from "./wording.js";

/** @import { Call, Intervention, JobInFull, Step } from "../lib/types.js" */
/** @import { Entry } from "../ui/timeline.js" */

/** @type {Record<string, [Entry["tone"], string]>} */
const CALL_STATES = {
  trying: ["busy", "being tried"],
  polling: ["busy", "being polled"],
  done: ["good", "done"],
  resolved: ["good", "taken as done"],
  refused: ["bad", "refused"],
  given_up: ["bad", "given up"],
  stuck: ["warn", "stuck"],
};

const INTERVENTIONS = { retry: "Told to retry", compensate: "Told to compensate", resolve: "Resolved" };

/** @param {Step} step @param {"action" | "compensation"} direction @returns {Entry[]} */
function entryOfCall(step, direction) {
  /** @type {Call} */
  const { state, url, tries, began_at, heard_at, status, cause } = step[direction];
  if (!began_at) return [];
  const [tone, standing] = CALL_STATES[state] ?? ["plain", state];
  const details = [
    [tries === 1 ? "1 try" : `${count(tries)} tries`, heard_at && `, last news at ${moment(heard_at)}`],
    url && asCode(url),
    status ? ["Status ", statusBadge(status)] : null,
    cause && h("span", { class: "remark" }, asText(cause)),
  ];
  return [{ at: began_at, tone, title: `${callName(step.name, direction)}: ${standing}`, details }];
}

/** @param {Intervention} intervention @returns {Entry} */
function entryOfIntervention({ at, verb, step, note }) {
  const details = [note && h("span", { class: "remark" }, asText(note))];
  return { at, tone: "plain", title: `${INTERVENTIONS[verb]} at ${step}`, details };
}

/** The calls are in the order of the plan, as the clocks of two workers may disagree. @param {JobInFull} job */
export function stepsOf({ steps, interventions, started_at, updated_at, status, response_status }) {
  const entries = [
    ...steps.flatMap((step) => entryOfCall(step, "action")),
    ...[...steps].reverse().flatMap((step) => entryOfCall(step, "compensation")),
  ];
  for (const entry of interventions.map(entryOfIntervention)) {
    const next = entries.findIndex(({ at, tone }) => tone !== "plain" && at >= entry.at);
    entries.splice(next < 0 ? entries.length : next, 0, entry);
  }
  entries.unshift({ at: started_at, tone: "plain", title: "Accepted", details: [] });
  if (response_status) {
    const details = [["Retries get ", statusBadge(response_status)]];
    const good = status === "completed";
    entries.push({ at: updated_at, tone: good ? "good" : "bad", title: good ? "Completed" : "Failed", details });
  }
  const waiting = steps.filter(({ action }) => !action.began_at).map(({ name }) => name);
  return [
    timeline(entries),
    waiting.length > 0 && h("p", { class: "hint" }, "Not begun: ", asText(waiting.join(", "))),
  ];
}
