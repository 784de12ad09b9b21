import { h } from "../lib/dom.js";
import { button, field, form } from "../ui/controls.js";
import { footer } from "../ui/dialog.js";

/** @import { Verdict } from "../lib/types.js" */

const HEADER_LINE = /^([\w!#$%&'*+.^`|~-]+):[ \t]*([\t -~]*)$/;

/** The headers on these lines, or else the number of the first bad line. @param {string} text */
export function parseHeaders(text) {
  /** @type {Map<string, string[]>} */
  const headers = new Map();
  for (const [index, line] of text.split("\n").entries()) {
    if (!line.trim()) continue;
    const [, name, value = ""] = HEADER_LINE.exec(line.trim()) ?? [];
    if (!name) return index + 1;
    headers.set(name, [...(headers.get(name) ?? []), value]);
  }
  return Object.fromEntries(headers);
}

/** @param {string} title @param {string} meaning */
function choice(title, meaning) {
  const input = h("input", { type: "radio", name: "outcome", required: true });
  return { input, element: h("label", { class: "choice" }, input, h("b", {}, title), " ", h("span", {}, meaning)) };
}

export const noteInput = () => h("input", { maxlength: 200, placeholder: "Who checked, and where" });

/** The fields of a response. `read` gives it, or else points out the mistake. @param {number} highestStatus */
export function responseFields(highestStatus) {
  const status = h("input", { type: "number", min: 200, max: highestStatus, required: true, value: 200 });
  const headers = h("textarea", { rows: 2 }, "Content-Type: application/json");
  const body = h("textarea", { rows: 4 });
  headers.addEventListener("input", () => headers.setCustomValidity(""));

  function read() {
    const parsed = parseHeaders(headers.value);
    if (typeof parsed !== "number") return { status: status.valueAsNumber, headers: parsed, body: body.value };
    headers.setCustomValidity(`Write line ${String(parsed)} as Name: value, in ASCII.`);
    headers.reportValidity();
    return null;
  }

  const fields = [field("Status", status), field("Headers, one a line", headers), field("Body", body)];
  return { element: h("fieldset", { class: "response", "aria-label": "Response" }, fields), read };
}

/**
 * Asks what happened. Neither answer is the default.
 * @param {(verdict: Verdict) => void} onVerdict @param {() => void} onCancel
 */
export function verdictForm(onVerdict, onCancel) {
  const notDone = choice("Not done", "The API did not carry it out, and never will. A retry runs.");
  const done = choice("Done", "The API carried it out. A retry gets the response that you give here.");
  const note = noteInput();
  const { element: response, read } = responseFields(599);
  response.hidden = response.disabled = true;

  function submit() {
    const noted = { note: note.value.trim() || undefined };
    const given = done.input.checked && read();
    if (notDone.input.checked) onVerdict({ outcome: "not_done", ...noted });
    else if (given) onVerdict({ outcome: "done", response: given, ...noted });
  }

  const element = form(
    {},
    submit,
    h(
      "fieldset",
      { class: "choices" },
      h("legend", {}, "What do the API's records say?"),
      notDone.element,
      done.element,
    ),
    response,
    field("Note for the history (optional)", note),
    footer(button("Cancel", onCancel), h("button", { class: "primary" }, "Review…")),
  );
  notDone.input.dataset.start = "";
  element.addEventListener("input", () => {
    response.hidden = response.disabled = !done.input.checked;
    notDone.input.toggleAttribute("data-start", !done.input.checked);
    done.input.toggleAttribute("data-start", done.input.checked);
  });
  return element;
}
