import { h } from "../lib/dom.js";
import { button } from "./controls.js";
import { Dialog, footer } from "./dialog.js";

const SWITCHED_OFF = "semel-shortcuts-off";
const TAKES_KEYS = "input:not([type=checkbox]), textarea, select";

/** @type {Set<{keys: string[], purpose: string, act: () => void}>} */
const active = new Set();
let previous = "";

/**
 * Binds keys until `signal` aborts, and lists them in the help.
 * @param {AbortSignal} signal
 * @param {string[]} keys Any of these does it. "g d" is one key after the other.
 * @param {string} purpose
 * @param {() => void} act
 */
export function shortcut(signal, keys, purpose, act) {
  const entry = { keys, purpose, act };
  active.add(entry);
  signal.addEventListener("abort", () => active.delete(entry));
}

/** @param {string} pressed */
const bound = (pressed) => [...active].find(({ keys }) => keys.includes(pressed));

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.target instanceof HTMLElement && event.target.matches(TAKES_KEYS)) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (localStorage.getItem(SWITCHED_OFF)) return;
  const entry = bound(`${previous} ${event.key}`) ?? bound(event.key);
  previous = entry ? "" : event.key;
  if (!entry) return;
  event.preventDefault();
  entry.act();
});

/** @param {string[]} keys @param {string} purpose */
function row(keys, purpose) {
  const caps = (/** @type {string} */ sequence) => sequence.split(" ").map((key) => h("kbd", {}, key));
  const drawn = keys.flatMap((sequence, index) => [index > 0 && " or ", ...caps(sequence)]);
  return h("div", {}, h("dt", {}, purpose), h("dd", {}, drawn));
}

export function showShortcuts() {
  // Speech input types single letters by accident.
  const enabled = h("input", { type: "checkbox", checked: !localStorage.getItem(SWITCHED_OFF) });
  enabled.addEventListener("change", () => localStorage.setItem(SWITCHED_OFF, enabled.checked ? "" : "yes"));
  const dialog = new Dialog();
  dialog.show(
    "Keyboard shortcuts",
    h(
      "dl",
      { class: "shortcuts" },
      [...active].map(({ keys, purpose }) => row(keys, purpose)),
      row(["Esc"], "Leave a field, or close a dialog"),
    ),
    footer(
      h("label", { class: "check" }, enabled, "Use single-key shortcuts"),
      button("Close", () => dialog.close(), { "data-start": true }),
    ),
  );
}
