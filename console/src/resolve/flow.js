import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { button } from "../ui/controls.js";
import { Dialog, footer } from "../ui/dialog.js";
import { sendInBatches } from "./batches.js";
import { report } from "./report.js";
import { verdictForm } from "./verdict-form.js";
import { consequences, targets } from "./wording.js";

/** @import { Operation, Verdict } from "../lib/types.js" */

/**
 * Asks for a verdict, has it confirmed, sends it and reports. Returns nothing if it was called off.
 * @param {import("../lib/api.js").Api} api
 * @param {Operation[]} operations
 * @param {AbortSignal} signal
 */
export async function resolveDoubts(api, operations, signal) {
  const dialog = new Dialog(signal);
  const these = counted(operations.length, "doubt");
  const question = verdictForm(confirm, () => dialog.close());
  const stopper = new AbortController();
  /** @type {import("./batches.js").Outcome[]} */
  let outcomes = [];

  function ask() {
    dialog.show(`Resolve ${these}`, targets(operations), question);
  }

  /** @param {Verdict} verdict */
  function confirm(verdict) {
    const deed = `Resolve ${these} as ${verdict.outcome === "done" ? "done" : "not done"}`;
    dialog.show(
      `${deed}?`,
      targets(operations),
      consequences(operations.length, verdict),
      footer(
        button("Back", ask, { "data-start": true }),
        button(deed, () => void send(verdict), { class: "danger" }),
      ),
    );
  }

  /** @param {Verdict} verdict */
  async function send(verdict) {
    const bar = h("progress", { max: operations.length, value: 0, "aria-label": "Progress" });
    const status = h("p", {}, "Sending…");
    const stop = () => stopper.abort();
    dialog.onEscape = stop;
    dialog.show(`Resolving ${these}`, bar, status, footer(button("Stop", stop, { "data-start": true })));
    outcomes = await sendInBatches(api, operations, verdict, stopper.signal, (finished) => {
      bar.value = finished;
      status.textContent = `${count(finished)} of ${count(operations.length)}`;
    });
    const { title, content } = report(outcomes);
    dialog.onEscape = null;
    dialog.show(title, content, footer(button("Close", () => dialog.close(), { "data-start": true })));
  }

  ask();
  await dialog.closed;
  stopper.abort();
  return outcomes;
}
