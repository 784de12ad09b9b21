// The parts that need no browser.

import { expect, test } from "vitest";
import { ApiError } from "../src/lib/api.js";
import { parseMetrics } from "../src/metrics/parse.js";
import { growthBetween } from "../src/metrics/recorder.js";
import { inSteps, latencyQuantile, perSecond } from "../src/metrics/series.js";
import { sendInBatches } from "../src/resolve/batches.js";

/** @import { Operation } from "../src/lib/types.js" */
/** @import { Interval } from "../src/metrics/recorder.js" */

const HITS = "idempotency_hit_total";

/** @param {number} from @param {number} to @param {string} growth @returns {Interval} */
const interval = (from, to, growth) => ({ from, to, growth: [...parseMetrics(growth).values()] });

test("labels may hold braces, quotes and spaces", () => {
  const [sample] = parseMetrics(`# HELP a b\n${HITS}{route="/a} \\"b\\\\n",le="+Inf"} 1e+03\n`).values();
  expect(sample).toEqual({
    name: HITS,
    value: 1000,
    labels: new Map(Object.entries({ route: '/a} "b\\n', le: "+Inf" })),
  });
});

test("a restart shows in a counter that fell, or in the start time though none did", () => {
  const reading = (/** @type {number} */ hits, started = 1) =>
    parseMetrics(`${HITS} ${hits}\nprocess_start_time_seconds ${started}`);
  expect(growthBetween(reading(5), reading(8))).toMatchObject([{ name: HITS, value: 3 }]);
  expect(growthBetween(reading(5), reading(4))).toBeNull();
  expect(growthBetween(reading(5), reading(8, 2))).toBeNull();
});

test("a rate is of the time that was measured", () => {
  /** @type {Interval[]} */
  const intervals = [
    interval(0, 1000, `${HITS}{route="a"} 10\n${HITS}{route="b"} 2`),
    { from: 1000, to: 5000, growth: [], gap: "no answer" },
    interval(5000, 7000, `${HITS}{route="a"} 3`),
    interval(7000, 8000, `${HITS}{route="a"} 1`),
  ];
  expect([perSecond(intervals, HITS, ""), perSecond(intervals, HITS, "b")]).toEqual([4, 0.5]);
  expect(inSteps(intervals, 60_000).map((step) => perSecond(step.intervals, HITS, "a"))).toEqual([10, null, 4 / 3]);
});

test("a quantile is interpolated in its bucket, over all stores", () => {
  const buckets = ['store="a",le="2"} 5', 'store="a",le="+Inf"} 5', 'store="b",le="2"} 3', 'store="b",le="+Inf"} 5'];
  const calls = [interval(0, 1, buckets.map((rest) => `idempotency_store_latency_seconds_bucket{${rest}`).join("\n"))];
  expect([0.4, 0.99].map((share) => latencyQuantile(calls, [1, 2, Infinity], share))).toEqual([1.5, 2]);
  expect(latencyQuantile([], [1, 2, Infinity], 0.5)).toBeNull();
});

test.for([
  { ending: "no answer", second: "unknown", error: new ApiError(null, "") },
  { ending: "a refusal", second: "refused", error: new ApiError(400, "") },
  { ending: "Stop", second: "resolved", error: null },
])("after $ending in the second batch, the rest is not sent", async ({ second, error }) => {
  const operations = Array.from({ length: 1200 }, (_, id) => /** @type {Operation} */ ({ id: String(id) }));
  const stopper = new AbortController();
  let batches = 0;
  const resolve = async (/** @type {Operation[]} */ batch) => {
    if (++batches === 2 && error) throw error;
    if (batches === 2) stopper.abort();
    return batch.map(({ id }) => ({ id, result: "resolved" }));
  };
  const outcomes = await sendInBatches({ resolve }, operations, { outcome: "not_done" }, stopper.signal, () => {});
  expect(outcomes.map(({ operation }) => operation)).toEqual(operations);
  expect([499, 500, 999, 1000].map((index) => outcomes[index]?.result)).toEqual([
    "resolved",
    second,
    second,
    "not-sent",
  ]);
  expect(batches).toBe(2);
});
