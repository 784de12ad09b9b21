import { ApiError } from "../lib/api.js";
import { reason } from "../lib/format.js";

/** @import { Api } from "../lib/api.js" */
/** @import { Operation, Verdict } from "../lib/types.js" */

const MAX_BATCH = 500;
const MAX_BATCH_BYTES = 4 * 1024 * 1024;
const ID_AND_ATTEMPT_BYTES = 200;

/**
 * `result` is the gateway's word, or "refused", "unknown" or "not-sent" where it gave none.
 * @typedef {{operation: Operation, result: string, detail: string}} Outcome
 */

/**
 * Gives one verdict on many operations, a batch at a time, and stops at the first batch that fails.
 * @param {Pick<Api, "resolve">} api
 * @param {Operation[]} operations
 * @param {Verdict} verdict
 * @param {AbortSignal} stop Takes effect between batches, so that the fate of each one is known.
 * @param {(finished: number) => void} onProgress
 */
export async function sendInBatches(api, operations, verdict, stop, onProgress) {
  const bytesEach = new Blob([JSON.stringify(verdict)]).size + ID_AND_ATTEMPT_BYTES;
  const size = Math.max(1, Math.min(MAX_BATCH, Math.floor(MAX_BATCH_BYTES / bytesEach)));
  /** @type {Outcome[]} */
  const outcomes = [];
  while (outcomes.length < operations.length && !stop.aborted) {
    const batch = operations.slice(outcomes.length, outcomes.length + size);
    try {
      const answers = new Map((await api.resolve(batch, verdict)).map((answer) => [answer.id, answer]));
      for (const operation of batch) {
        const answer = answers.get(operation.id);
        outcomes.push({ operation, result: answer?.result ?? "unknown", detail: answer?.detail ?? "" });
      }
    } catch (error) {
      const refused = error instanceof ApiError && error.status !== null && error.status < 500;
      for (const operation of batch)
        outcomes.push({ operation, result: refused ? "refused" : "unknown", detail: reason(error) });
      break;
    }
    onProgress(outcomes.length);
  }
  return outcomes.concat(
    operations.slice(outcomes.length).map((operation) => ({ operation, result: "not-sent", detail: "" })),
  );
}
