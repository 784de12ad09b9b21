import { h } from "../lib/dom.js";
import { go, link } from "../lib/router.js";
import { field, form, routeChoice } from "../ui/controls.js";

const NAMES = ["route", "status", "key", "since", "until"];

/** The filters of an address, which are named as in the admin API. @param {URLSearchParams} query */
export function filtersIn(query) {
  return Object.fromEntries([...query].filter(([name, value]) => NAMES.includes(name) && value));
}

/** @param {string} id @param {string | undefined} time */
function timeInput(id, time = "") {
  const input = h("input", { id, type: "datetime-local", step: 1 });
  // The number of such an input is its digits read as UTC, whatever the browser's zone.
  input.valueAsNumber = Math.floor(Date.parse(time) / 1000) * 1000;
  return input;
}

/** @param {HTMLInputElement} input */
const timeIn = (input) => input.value && new Date(input.valueAsNumber).toISOString().replace(".000", "");

/** @param {Record<string, string>} filters @param {string[]} routes */
export function filterForm(filters, routes) {
  const route = routeChoice(routes, filters.route ?? "");
  const status = h("input", {
    id: "status",
    type: "number",
    min: 200,
    max: 599,
    placeholder: "Any",
    value: filters.status,
  });
  const key = h("input", { id: "key", placeholder: "Any", value: filters.key });
  const [since, until] = [timeInput("since", filters.since), timeInput("until", filters.until)];
  const apply = () => {
    const times = { since: timeIn(since), until: timeIn(until) };
    go(link("doubts", { route: route.value, status: status.value, key: key.value.trim(), ...times }));
  };
  route.addEventListener("change", apply);
  return form(
    { class: "filters", "aria-label": "Filters" },
    apply,
    field("Route", route),
    field("Status", status),
    field("Key", key),
    field("Since (UTC)", since),
    field("Until (UTC)", until),
    h("button", { id: "apply" }, "Filter"),
    Object.keys(filters).length > 0 && h("a", { class: "button", href: link("doubts") }, "Clear"),
  );
}
