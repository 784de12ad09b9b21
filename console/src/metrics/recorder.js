import { parseMetrics } from "./parse.js";

/** @import { Sample } from "./parse.js" */

const POLL_MS = 1000;
const PATIENCE_MS = 5000;
export const KEPT_MS = 15 * 60_000;

/**
 * The time between two readings. `growth` has the counters that grew, and by how much. With a `gap` it is not known.
 * @typedef {{from: number, to: number, growth: Sample[], gap?: "no answer" | "restarted"}} Interval
 */

/** @param {Sample} sample */
const isCounter = ({ name }) => /^idempotency_.*_(total|bucket)$/.test(name);

/**
 * What grew between two readings, or null if the counters started again in between.
 * @param {Map<string, Sample>} before @param {Map<string, Sample>} after
 */
export function growthBetween(before, after) {
  const growth = [];
  for (const [series, sample] of after) {
    const change = sample.value - (before.get(series)?.value ?? 0);
    if (sample.name === "process_start_time_seconds" && change !== 0) return null;
    if (!isCounter(sample)) continue;
    if (change < 0) return null;
    if (change > 0) growth.push({ ...sample, value: change });
  }
  return growth;
}

/** Polls /metrics for as long as somebody is signed in, so that the charts have a past when they are opened. */
export class Recorder {
  /** @type {Interval[]} */
  intervals = [];
  /** The last reading. @type {Map<string, Sample> | null} */
  latest = null;
  /** Set while the gateway does not answer. @type {number | null} */
  silentSince = null;
  startedAt = Date.now();
  #polledAt = this.startedAt;
  #events = new EventTarget();

  /** @param {AbortSignal} signal */
  constructor(signal) {
    void this.#run(signal);
  }

  /** Calls `listener` now and after every poll. @param {AbortSignal} signal @param {() => void} listener */
  watch(signal, listener) {
    this.#events.addEventListener("poll", listener, { signal });
    listener();
  }

  /** @param {AbortSignal} signal */
  async #run(signal) {
    while (!signal.aborted) {
      this.#record(await read(), Date.now());
      this.#events.dispatchEvent(new Event("poll"));
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }

  /** @param {Map<string, Sample> | null} reading @param {number} now */
  #record(reading, now) {
    const times = { from: this.#polledAt, to: now };
    const growth = reading && this.latest ? growthBetween(this.latest, reading) : [];
    if (!growth) this.intervals.push({ ...times, growth: [], gap: "restarted" });
    else if (!reading || this.silentSince) this.intervals.push({ ...times, growth: [], gap: "no answer" });
    else if (this.latest && now > times.from) this.intervals.push({ ...times, growth });
    this.intervals = this.intervals.filter(({ to }) => to > now - KEPT_MS);
    this.silentSince = reading ? null : (this.silentSince ?? times.from);
    this.latest = reading ?? this.latest;
    this.#polledAt = now;
  }
}

async function read() {
  try {
    const response = await fetch("metrics", { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
    return response.ok ? parseMetrics(await response.text()) : null;
  } catch {
    return null;
  }
}
