import { h } from "../lib/dom.js";
import { Listing } from "../lib/listing.js";
import { go, link, linkToOperation } from "../lib/router.js";
import { form, heading, placeholder } from "../ui/controls.js";
import { Grid } from "../ui/grid.js";
import { COLUMNS } from "./columns.js";
import { results } from "./results.js";

/** @param {string} key */
function notFound(key) {
  return placeholder(
    "search",
    "No operation has this key",
    h("p", {}, "The whole key must match. It may also have expired, or been released because the API declined it."),
    /^[0-9a-f]{64}$/.test(key) && h("a", { href: linkToOperation({ id: key }) }, "Open it as an operation's id"),
  );
}

/** @type {import("../lib/types.js").View} */
export function search({ query, api, signal }) {
  const key = query.get("key") ?? "";
  const input = h("input", {
    id: "key",
    type: "search",
    value: key,
    required: true,
    "aria-label": "Idempotency key",
    "data-start": true,
  });
  const top = [
    heading("Search", "Find what became of a request by its idempotency key."),
    form(
      { class: "search", role: "search" },
      () => go(link("search", { key: input.value.trim() })),
      input,
      h("button", { id: "find", class: "primary" }, "Search"),
    ),
  ];
  if (!key) {
    const hint = h("p", {}, "One key has an operation for each path and caller that used it.");
    return [...top, h("div", { class: "card" }, placeholder("search", "Paste a key", hint))];
  }

  /** @type {Listing} */
  const listing = new Listing(() => found.update());
  const grid = new Grid({
    label: "Operations with this key",
    columns: [COLUMNS.key, COLUMNS.request, COLUMNS.state, COLUMNS.status, COLUMNS.started],
    onOpen: (operation) => go(linkToOperation(operation)),
  });
  const found = results({ listing, grid, noun: "operation", empty: notFound(key) }, signal);
  input.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    grid.move(1);
  });
  void listing.load(api, { key }, signal);
  return [...top, found.element];
}
