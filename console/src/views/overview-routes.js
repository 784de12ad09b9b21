import { h } from "../lib/dom.js";
import { count, rate } from "../lib/format.js";
import { asCode } from "../lib/text.js";
import { doubtsNow, perSecond } from "../metrics/series.js";

/** @import { Interval, Recorder } from "../metrics/recorder.js" */

/** @type {[title: string, counters: string[]][]} */
const RATES = [
  ["Requests/s", ["requests"]],
  ["First runs/s", ["miss"]],
  ["Replays/s", ["hit"]],
  ["Conflicts/s", ["pending", "mismatch", "caller_mismatch"]],
  ["Released/s", ["key_deleted"]],
];

/** @param {Interval[]} intervals @param {string[]} counters @param {string} route */
function sumOfRates(intervals, counters, route) {
  const rates = counters.map((name) => perSecond(intervals, `idempotency_${name}_total`, route));
  return rates.includes(null) ? "–" : rate(rates.reduce((/** @type {number} */ sum, one) => sum + (one ?? 0), 0));
}

/**
 * Averages for each route. Only the figures are replaced, so a link keeps the focus.
 * @param {Recorder} recorder @param {string[]} routes @param {(route: string) => string} address
 */
export function routeTable(recorder, routes, address) {
  const rows = routes.map((route) => {
    const rates = RATES.map(([, counters]) => ({ counters, cell: h("td") }));
    const doubts = h("td");
    const name = h("th", { scope: "row" }, h("a", { href: address(route) }, asCode(route)));
    return {
      route,
      rates,
      doubts,
      element: h(
        "tr",
        {},
        name,
        rates.map(({ cell }) => cell),
        doubts,
      ),
    };
  });
  const titles = ["Route", ...RATES.map(([title]) => title), "In doubt"].map((title) =>
    h("th", { scope: "col" }, title),
  );
  const table = h(
    "table",
    {},
    h("thead", {}, h("tr", {}, titles)),
    h(
      "tbody",
      {},
      rows.map(({ element }) => element),
    ),
  );
  return {
    element: h("section", { class: "card routes", "aria-label": "Averages by route" }, table),
    /** @param {Interval[]} intervals */
    update(intervals) {
      for (const { route, rates, doubts } of rows) {
        for (const { counters, cell } of rates) cell.textContent = sumOfRates(intervals, counters, route);
        const open = doubtsNow(recorder, route);
        doubts.textContent = open ? count(open.count) : "–";
        doubts.classList.toggle("attention", Boolean(open?.count));
      }
    },
  };
}
