import { fill, h } from "../lib/dom.js";
import { latency, percent, rate } from "../lib/format.js";
import { inSteps, latencyBounds, latencyQuantile, perSecond } from "../metrics/series.js";
import { Chart } from "../ui/chart.js";

/** @import { Interval, Recorder } from "../metrics/recorder.js" */

const STEPS = 60;

/**
 * @typedef {object} Card
 * @property {string} title
 * @property {string} meaning
 * @property {{name: string, colour: string, measure: (intervals: Interval[]) => number | null}[]} lines
 * @property {(value: number) => string} format
 * @property {number} least
 * @property {(intervals: Interval[]) => [string, string] | null} summary A figure for the whole period, and its caption.
 */

/**
 * @param {string} title @param {string} meaning @param {string} route
 * @param {[name: string, colour: string, counter: string][]} counters
 * @returns {Card}
 */
function rateCard(title, meaning, route, counters) {
  const lines = counters.map(([name, colour, counter]) => ({
    name,
    colour,
    measure: (/** @type {Interval[]} */ intervals) => perSecond(intervals, counter, route),
  }));
  /** @type {Card["summary"]} */
  const summary = (intervals) => {
    const requests = perSecond(intervals, "idempotency_requests_total", route);
    if (requests === null) return null;
    const all = lines.reduce((sum, { measure }) => sum + (measure(intervals) ?? 0), 0);
    return [`${rate(all)}/s`, requests ? `average, ${percent(all / requests)} of requests` : "no requests"];
  };
  return { title, meaning, lines, format: (value) => `${rate(value)}/s`, least: 1, summary };
}

/** @param {Recorder} recorder @returns {Card} */
function latencyCard(recorder) {
  const quantile = (/** @type {number} */ share) => (/** @type {Interval[]} */ intervals) =>
    latencyQuantile(intervals, latencyBounds(recorder), share);
  return {
    title: "Store latency",
    meaning: "Reads and writes of all routes, estimated",
    lines: [
      { name: "Median", colour: "sky", measure: quantile(0.5) },
      { name: "99th percentile", colour: "violet", measure: quantile(0.99) },
    ],
    format: latency,
    least: 0.001,
    summary(intervals) {
      const slow = quantile(0.99)(intervals);
      return slow === null ? null : [latency(slow), "99th percentile"];
    },
  };
}

/** @param {Card} card */
function drawn({ title, meaning, lines, format, least, summary }) {
  const chart = new Chart(lines, format, least);
  const figure = h("p", { class: "figure" });
  const top = h("div", { class: "top" }, h("div", {}, h("h2", {}, title), h("p", {}, meaning)), figure);
  return {
    element: h("section", { class: "card", "aria-label": title }, top, chart.element),
    /** @param {number} from @param {number} to @param {Interval[]} intervals */
    update(from, to, intervals) {
      const [value, caption] = summary(intervals) ?? ["–", "nothing measured"];
      fill(figure, h("b", {}, value), " ", caption);
      const steps = inSteps(intervals, (to - from) / STEPS).map((step) => ({
        ...step,
        values: lines.map(({ measure }) => measure(step.intervals)),
      }));
      chart.draw({ from, to, steps });
    },
  };
}

/** @param {Recorder} recorder @param {string} route Empty for all. */
export function chartCards(recorder, route) {
  const cards = [
    rateCard("First runs", "New keys, sent on to the API", route, [["First runs", "indigo", "idempotency_miss_total"]]),
    rateCard("Replays", "Retries answered from the store", route, [["Replays", "teal", "idempotency_hit_total"]]),
    rateCard("Conflicts", "Keys that were busy, in doubt or misused", route, [
      ["Pending", "amber", "idempotency_pending_total"],
      ["Other payload", "rose", "idempotency_mismatch_total"],
      ["Other caller", "slate", "idempotency_caller_mismatch_total"],
    ]),
    latencyCard(recorder),
  ].map(drawn);
  return {
    element: h(
      "div",
      { class: "charts" },
      cards.map(({ element }) => element),
    ),
    /** @param {number} from @param {number} to @param {Interval[]} intervals */
    update(from, to, intervals) {
      for (const card of cards) card.update(from, to, intervals);
    },
  };
}
