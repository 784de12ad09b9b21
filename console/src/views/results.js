import { fill, h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { MAX_LISTED } from "../lib/listing.js";
import { reload } from "../lib/router.js";
import { button, failure, placeholder } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { shortcut } from "../ui/shortcuts.js";

/** @import { Listed, Listing } from "../lib/listing.js" */
/** @import { Grid } from "../ui/grid.js" */

/** @param {AbortSignal} signal */
export function refreshButton(signal) {
  shortcut(signal, ["."], "Refresh", reload);
  return button([icon("refresh"), "Refresh"], reload, { id: "refresh" });
}

/** Says how far a listing got, so that a part is never taken for the whole. @param {Pick<Listing<Listed>, "state" | "items" | "pages">} listing @param {string} noun */
function progress({ state, items, pages }, noun) {
  const found = counted(items.length, noun);
  return {
    loading: `Reading… ${found} in ${counted(pages, "page")} so far`,
    complete: found,
    stopped: `Stopped after ${found}. There may be more`,
    failed: `Failed after ${found}. There may be more`,
    full: `Stopped at the limit of ${count(MAX_LISTED)}. Narrow the filters to see the rest`,
  }[state];
}

/**
 * A listing in a card, with its progress and its empty and failed states.
 * @template {Listed} T
 * @param {object} parts
 * @param {Listing<T>} parts.listing
 * @param {Grid<T>} parts.grid
 * @param {string} parts.noun
 * @param {HTMLElement} parts.empty Shown where the whole listing has nothing.
 * @param {HTMLElement[]} [parts.tools]
 * @param {AbortSignal} signal
 */
export function results({ listing, grid, noun, empty, tools = [] }, signal) {
  const status = h("p", { role: "status", tabindex: -1 });
  const cancel = button("Cancel", () => listing.stop(), { class: "small" });
  const spinner = h("span", { class: "spinner" });
  const [problem, nothing] = [h("div", { class: "problem" }), h("div", { class: "nothing" })];
  shortcut(signal, ["j"], "Next row (Enter opens it)", () => grid.move(1));
  shortcut(signal, ["k"], "Previous row", () => grid.move(-1));

  function update() {
    const { state, items } = listing;
    if (state !== "loading" && document.activeElement === cancel) status.focus();
    cancel.hidden = spinner.hidden = state !== "loading";
    status.textContent = progress(listing, noun);
    status.ariaBusy = String(state === "loading");
    fill(problem, state === "failed" && [failure(listing.problem), button("Try again", reload)]);
    const unfinished = placeholder("search", state === "loading" ? "Looking…" : "Nothing was found that far");
    fill(nothing, !items.length && (state === "complete" ? empty : unfinished));
    if (!items.length && document.activeElement === grid.element) status.focus();
    grid.element.hidden = !items.length;
    grid.show(items);
  }

  const bar = h("div", { class: "toolbar" }, spinner, status, cancel, h("div", { class: "actions" }, tools));
  update();
  return { element: h("div", { class: "card results" }, bar, problem, grid.element, nothing), update };
}
