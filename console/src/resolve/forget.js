import { fill, h } from "../lib/dom.js";
import { reason } from "../lib/format.js";
import { button, failure, field, notice } from "../ui/controls.js";
import { Dialog, footer } from "../ui/dialog.js";
import { noteInput } from "./verdict-form.js";
import { targets } from "./wording.js";

/**
 * Asks, then deletes a finished operation. Returns whether that was tried.
 * @param {import("../lib/api.js").Api} api
 * @param {import("../lib/types.js").Operation} operation
 * @param {AbortSignal} signal
 */
export async function forgetResult(api, operation, signal) {
  const dialog = new Dialog(signal);
  const [note, problem] = [noteInput(), h("div")];
  const cancel = button("Cancel", () => dialog.close(), { "data-start": true });
  const confirm = button("Forget it", () => void forget(), { class: "danger" });

  async function forget() {
    cancel.textContent = "Close";
    cancel.focus();
    confirm.disabled = true;
    try {
      await api.forget(operation, note.value.trim() || undefined);
      dialog.close();
    } catch (error) {
      fill(problem, failure(reason(error)));
    }
  }

  dialog.show(
    "Forget this operation?",
    targets([operation]),
    notice("warn", "Its stored response is deleted. The next retry of this key will be carried out a second time."),
    field("Note for the audit trail (optional)", note),
    problem,
    footer(cancel, confirm),
  );
  await dialog.closed;
  return confirm.disabled;
}
