// Turns what the recorder holds into the figures that are shown.

import { toNumber } from "./parse.js";

/** @import { Sample } from "./parse.js" */
/** @import { Interval, Recorder } from "./recorder.js" */

const LATENCY = "idempotency_store_latency_seconds_bucket";

/** @param {Iterable<Sample>} samples @param {string} name @param {string} route Empty for all. */
function select(samples, name, route = "") {
  return [...samples].filter((one) => one.name === name && (!route || one.labels.get("route") === route));
}

/** @param {Sample[]} samples */
const total = (samples) => samples.reduce((sum, { value }) => sum + value, 0);

/** @param {Interval[]} intervals @param {string} name @param {string} route */
const grown = (intervals, name, route) => intervals.flatMap(({ growth }) => select(growth, name, route));

/** Null if none of that time was measured. @param {Interval[]} intervals @param {string} name @param {string} route */
export function perSecond(intervals, name, route) {
  const seconds = intervals.reduce((sum, { from, to, gap }) => sum + (gap ? 0 : to - from), 0) / 1000;
  return seconds ? total(grown(intervals, name, route)) / seconds : null;
}

/**
 * A quantile of the store's latency, interpolated within its bucket as Prometheus does. Null if there was no call.
 * @param {Interval[]} intervals @param {number[]} bounds @param {number} share
 */
export function latencyQuantile(intervals, bounds, share) {
  /** @type {Map<number, number>} */
  const callsUpTo = new Map();
  for (const { labels, value } of grown(intervals, LATENCY, "")) {
    const bound = toNumber(labels.get("le") ?? "");
    callsUpTo.set(bound, (callsUpTo.get(bound) ?? 0) + value);
  }
  const rank = share * (callsUpTo.get(Infinity) ?? 0);
  if (!rank) return null;
  let lower = 0;
  for (const upper of bounds.filter(Number.isFinite)) {
    const [below, within] = [callsUpTo.get(lower) ?? 0, callsUpTo.get(upper) ?? 0];
    if (within >= rank) return lower + ((upper - lower) * (rank - below)) / (within - below);
    lower = upper;
  }
  return lower;
}

/** @param {Recorder} recorder */
export function latencyBounds({ latest }) {
  const bounds = select(latest?.values() ?? [], LATENCY).map(({ labels }) => toNumber(labels.get("le") ?? ""));
  return [...new Set(bounds)].sort((a, b) => a - b);
}

/** The gateway's last count of the doubts, or null if there is none. @param {Recorder} recorder */
export function doubtsNow({ latest, silentSince }, route = "") {
  if (!latest || silentSince) return null;
  const [countAge] = select(latest.values(), "idempotency_in_doubt_count_age_seconds");
  if (!countAge || countAge.value === Infinity) return null;
  const ages = select(latest.values(), "idempotency_in_doubt_oldest_age_seconds", route);
  return {
    count: total(select(latest.values(), "idempotency_in_doubt", route)),
    oldestSeconds: Math.max(0, ...ages.map(({ value }) => value)),
    countedSecondsAgo: countAge.value,
  };
}

/**
 * Joins neighbouring intervals into steps of about `stepMs`. A gap is never joined with measured time.
 * @param {Interval[]} intervals @param {number} stepMs
 */
export function inSteps(intervals, stepMs) {
  /** @type {{from: number, to: number, gap: Interval["gap"], intervals: Interval[]}[]} */
  const steps = [];
  for (const interval of intervals) {
    const { from, to, gap } = interval;
    const last = steps.at(-1);
    if (last && last.gap === gap && (gap ?? Math.floor(last.to / stepMs) === Math.floor(to / stepMs))) {
      last.to = to;
      last.intervals.push(interval);
    } else {
      steps.push({ from, to, gap, intervals: [interval] });
    }
  }
  return steps;
}
