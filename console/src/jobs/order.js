import { fill, h } from "../lib/dom.js";
import { counted, reason } from "../lib/format.js";
import { asCode, asText } from "../lib/text.js";
import { noteInput, responseFields } from "../resolve/verdict-form.js";
import { button, facts, failure, field, form, notice } from "../ui/controls.js";
import { Dialog, footer } from "../ui/dialog.js";
import { requestLine } from "../views/columns.js";
import { callName } from "./wording.js";

/** @import { Job, Order, Stoppage, Verb } from "../lib/types.js" */

/** @type {Record<Verb, string>} */
export const VERBS = { retry: "Retry", compensate: "Compensate", resolve: "Resolve" };

/** @param {Job} job */
const subject = (job) =>
  facts([
    ["Key", asCode(job.key)],
    ["Request", requestLine(job)],
    ["Stuck at", asText(callName(job.step ?? "", job.direction))],
  ]);

/** @param {Job} job @param {Stoppage} stoppage @param {Verb} verb @param {(order: Order) => void} onOrder @param {() => void} onCancel */
function orderForm(job, stoppage, verb, onOrder, onCancel) {
  const note = noteInput();
  const notDone = h("input", { type: "checkbox" });
  const fields = verb === "resolve" ? responseFields(job.saga ? 299 : 599) : null;
  const check = h("label", { class: "check" }, notDone, "I have checked: the stuck call did not run, and never will");

  function submit() {
    const common = { stoppage: stoppage.id, note: note.value.trim() || undefined };
    const response = fields?.read();
    if (!fields) onOrder({ ...common, not_done: notDone.checked });
    else if (response) onOrder({ ...common, response });
  }

  const element = form(
    {},
    submit,
    fields?.element ?? (stoppage.may_have_run && check),
    field("Note for the history (optional)", note),
    footer(button("Cancel", onCancel), h("button", { class: "primary" }, "Review…")),
  );
  element.querySelector("input")?.setAttribute("data-start", "");
  return element;
}

/**
 * Asks for an order, has it confirmed, and sends it. Returns whether that was tried.
 * @param {import("../lib/api.js").Api} api
 * @param {Job} job @param {Stoppage} stoppage @param {Verb} verb @param {AbortSignal} signal
 */
export async function orderJob(api, job, stoppage, verb, signal) {
  const dialog = new Dialog(signal);
  const deed = `${VERBS[verb]} this job`;
  const question = orderForm(job, stoppage, verb, confirm, () => dialog.close());
  const ask = () => dialog.show(deed, subject(job), question);
  const sent = { yet: false };

  /** @param {Order} order */
  function confirm(order) {
    const { response, not_done } = order;
    const effects = stoppage.effects[not_done ? `${verb}_not_done` : verb] ?? [];
    dialog.show(
      `${deed}?`,
      subject(job),
      notice("warn", asText(effects.join(" "))),
      response &&
        h(
          "p",
          {},
          `You give status ${String(response.status)} and ${counted(new Blob([response.body]).size, "byte")}.`,
        ),
      h("p", { class: "hint" }, "A job that has moved since it was shown is left as it is."),
      footer(
        button("Back", ask, { "data-start": true }),
        button(deed, () => void send(order), { class: "danger" }),
      ),
    );
  }

  /** @param {Order} order */
  async function send(order) {
    sent.yet = true;
    const outcome = h("div", {}, "Sending…");
    dialog.show(deed, outcome, footer(button("Close", () => dialog.close(), { "data-start": true })));
    try {
      await api.order(job.id, verb, order);
      dialog.close();
    } catch (error) {
      fill(outcome, failure(reason(error)));
    }
  }

  ask();
  await dialog.closed;
  return sent.yet;
}
