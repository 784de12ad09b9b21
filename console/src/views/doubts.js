import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { Listing, oldestFirst } from "../lib/listing.js";
import { go, linkToOperation, reload } from "../lib/router.js";
import { Selection } from "../lib/selection.js";
import { resolveDoubts } from "../resolve/flow.js";
import { button, heading, placeholder } from "../ui/controls.js";
import { Grid } from "../ui/grid.js";
import { shortcut } from "../ui/shortcuts.js";
import { COLUMNS } from "./columns.js";
import { filterForm, filtersIn } from "./doubt-filters.js";
import { refreshButton, results } from "./results.js";

/** @import { Operation, View } from "../lib/types.js" */

/**
 * Where the cursor was when the list was left, so that Back from an operation returns to it or to the next one.
 * @type {{address?: string, row?: Operation}}
 */
let leftAt = {};

/** @type {View} */
export function doubts({ query, api, info, signal }) {
  const filters = filtersIn(query);
  /** @type {Listing} */
  const listing = new Listing(update);
  const selection = new Selection(() => listing.items, update);
  /** @type {Grid<Operation>} */
  const grid = new Grid({
    label: "Operations in doubt",
    columns: [COLUMNS.key, COLUMNS.request, COLUMNS.status, COLUMNS.cause, COLUMNS.started],
    onOpen: (operation) => go(linkToOperation(operation)),
    selection,
  });

  const allChosen = () => selection.size > 0 && selection.size === listing.items.length;
  const toggleAll = () => selection.replace(allChosen() ? [] : listing.items);

  async function resolve() {
    const chosen = selection.size ? selection.items() : listing.items.filter((one) => one === grid.current);
    if (!chosen.length) return;
    const outcomes = await resolveDoubts(api, chosen, signal);
    if (!outcomes.length || signal.aborted) return;
    const resolved = new Set(outcomes.filter(({ result }) => result === "resolved").map(({ operation }) => operation));
    // A conflict shows that the list is out of date, and only a fresh one can say that nothing is left.
    const stale = outcomes.some(({ result }) => result === "conflict" || result === "not-found");
    if (stale || resolved.size === listing.items.length) reload();
    else remove(resolved);
  }

  /** @param {Set<Operation>} resolved */
  function remove(resolved) {
    const place = listing.items.findIndex((one) => resolved.has(one));
    listing.items = listing.items.filter((one) => !resolved.has(one));
    selection.replace(selection.items());
    grid.pointAt(place);
    grid.element.focus();
  }

  const selectAll = button("", toggleAll, { class: "small" });
  const resolveChosen = button("", () => void resolve(), { class: "small primary" });
  const empty = Object.keys(filters).length
    ? placeholder("search", "No doubt matches these filters")
    : placeholder("check", "Nothing is in doubt", h("p", {}, "Every operation that has ended has a known outcome."));
  const list = results({ listing, grid, noun: "doubt", empty, tools: [selectAll, resolveChosen] }, signal);

  function update() {
    const all = `Select all ${count(listing.items.length)}${listing.state === "complete" ? "" : " read so far"}`;
    selectAll.textContent = allChosen() ? "Select none" : all;
    resolveChosen.textContent = selection.size ? `Resolve ${count(selection.size)} selected…` : "Resolve…";
    resolveChosen.disabled = !selection.size;
    selectAll.hidden = resolveChosen.hidden = !listing.items.length;
    list.update();
  }

  const toggleRow = (/** @type {boolean} */ asRange) => grid.current && selection.toggle(grid.current, asRange);
  shortcut(signal, ["x"], "Select the row (so does Space)", () => toggleRow(false));
  shortcut(signal, ["X"], "Select from the last selected row to this one", () => toggleRow(true));
  shortcut(signal, ["a"], "Select all that match, or none", toggleAll);
  shortcut(signal, ["r"], "Resolve the selection, or else the row", () => void resolve());
  shortcut(signal, ["f"], "Go to the filters", () => document.getElementById("route")?.focus());

  async function load() {
    const address = location.hash;
    const row = leftAt.address === address && leftAt.row;
    signal.addEventListener("abort", () => (leftAt = { address, row: grid.current }));
    await listing.load(api, { ...filters, state: "in-doubt" }, signal);
    if (row && !grid.current) grid.pointAt(listing.items.findIndex((one) => oldestFirst(one, row) >= 0));
  }

  update();
  void load();
  return [
    heading(
      "Doubts",
      "The API may or may not have carried these out. Check its records, then say which.",
      refreshButton(signal),
    ),
    filterForm(filters, info.routes),
    list.element,
  ];
}
