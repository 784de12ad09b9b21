import { fill, h, uniqueId } from "../lib/dom.js";

/** @import { Child } from "../lib/dom.js" */

/** A modal dialog of one or more steps. It keeps the focus while open, and returns it when closed. */
export class Dialog {
  #title = h("h2", { id: uniqueId() });
  #content = h("div", { class: "content" });
  #element = h("dialog", { "aria-labelledby": this.#title.id, tabindex: -1 }, this.#title, this.#content);
  /** While set, Escape calls this and does not close. @type {(() => void) | null} */
  onEscape = null;
  /** @type {Promise<void>} */
  closed;

  /** @param {AbortSignal} [signal] Closes it. */
  constructor(signal) {
    this.#element.addEventListener("keydown", (event) => this.#onKey(event));
    // Nor may the second half of a double click fall on the next step's button.
    this.#element.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
    this.closed = new Promise((resolve) => {
      this.#element.addEventListener("close", () => {
        this.#element.remove();
        resolve();
      });
    });
    signal?.addEventListener("abort", () => this.close());
    document.body.append(this.#element);
    this.#element.showModal();
  }

  /** Shows a step, with the focus on its element marked `data-start`. @param {string} title @param {Child[]} content */
  show(title, ...content) {
    this.#title.textContent = title;
    fill(this.#content, ...content);
    const start = this.#content.querySelector("[data-start]");
    (start instanceof HTMLElement ? start : this.#element).focus();
  }

  close() {
    this.#element.close();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    // A key that is held down must not run through a question and its confirmation.
    if (event.key === "Enter" && event.repeat && !(event.target instanceof HTMLTextAreaElement)) event.preventDefault();
    if (event.key === "Escape" && this.onEscape) {
      event.preventDefault();
      this.onEscape();
    }
    if (event.key === "Tab") this.#wrapFocus(event);
  }

  /** The browser would let Tab go on to its own toolbar. @param {KeyboardEvent} event */
  #wrapFocus(event) {
    const stops = [...this.#content.querySelectorAll("*")]
      .filter((one) => one instanceof HTMLElement)
      .filter((one) => one.tabIndex >= 0 && one.checkVisibility() && !one.matches(":disabled"));
    if (event.shiftKey) stops.reverse();
    const [edge, active] = [stops.at(-1), document.activeElement];
    // Radio buttons of one name are one stop.
    const inEdgeGroup = edge?.matches("[type=radio]") && edge.getAttribute("name") === active?.getAttribute("name");
    if (active !== edge && active !== this.#element && !inEdgeGroup) return;
    event.preventDefault();
    (stops[0]?.matches("[type=radio]")
      ? (stops.find((one) => one.matches(":checked")) ?? stops[0])
      : stops[0]
    )?.focus();
  }
}

/** @param {Child[]} buttons */
export function footer(...buttons) {
  return h("div", { class: "footer" }, ...buttons);
}
