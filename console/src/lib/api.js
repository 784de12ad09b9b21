/** @import { Info, JobInFull, Operation, OperationInFull, Order, Verb, Verdict, VerdictResult } from "./types.js" */

const PATIENCE_MS = 60_000;
const PAGE_SIZE = 1000;

export class ApiError extends Error {
  /** @param {number | null} status Null where no answer came. @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** @param {number} status @param {string} text */
function refusal(status, text) {
  try {
    /** @type {unknown} */
    const problem = JSON.parse(text);
    if (problem instanceof Object && "detail" in problem) return new ApiError(status, String(problem.detail));
  } catch {
    // Not Semel's own answer, but that of a proxy in between.
  }
  return new ApiError(status, `The answer had status ${String(status)}.`);
}

/** The admin API. Addresses are relative, so the console also works below a proxy's path. */
export class Api {
  #token;
  #onRefused;

  /** @param {string} token @param {() => void} [onRefused] Told when the gateway does not accept the token. */
  constructor(token, onRefused) {
    this.#token = token;
    this.#onRefused = onRefused;
  }

  /** @param {AbortSignal} signal */
  info(signal) {
    return /** @type {Promise<Info>} */ (this.#call("info", signal));
  }

  /**
   * Every page of a listing. A page may be empty and still not be the last.
   * @param {"keys" | "jobs"} of @param {Record<string, string>} filters @param {AbortSignal} signal
   */
  async *pages(of, filters, signal) {
    const query = new URLSearchParams({ ...filters, limit: String(PAGE_SIZE) });
    for (;;) {
      const page = /** @type {{items: unknown[], next_cursor: string | null}} */ (
        await this.#call(`${of}?${query.toString()}`, signal)
      );
      yield page.items;
      if (!page.next_cursor) return;
      query.set("cursor", page.next_cursor);
    }
  }

  /** @param {string} id @param {AbortSignal} signal */
  operation(id, signal) {
    return /** @type {Promise<OperationInFull>} */ (this.#call(`keys/${encodeURIComponent(id)}`, signal));
  }

  /**
   * Names each operation's attempt, so that the verdict cannot fall on a later one that nobody has looked at.
   * @param {Operation[]} operations @param {Verdict} verdict
   */
  async resolve(operations, verdict) {
    const verdicts = operations.map(({ id, attempt }) => ({ id, attempt, ...verdict }));
    return /** @type {{results: VerdictResult[]}} */ (await this.#call("keys/resolve", null, { verdicts })).results;
  }

  /** @param {Operation} operation @param {string} [note] */
  async forget({ id, attempt }, note) {
    await this.#call(`keys/${id}/forget`, null, { attempt, note });
  }

  /** @param {string} id @param {AbortSignal} signal */
  job(id, signal) {
    return /** @type {Promise<JobInFull>} */ (this.#call(`jobs/${encodeURIComponent(id)}`, signal));
  }

  /** @param {string} id @param {Verb} verb @param {Order} order */
  async order(id, verb, order) {
    await this.#call(`jobs/${id}/${verb}`, null, order);
  }

  /**
   * @param {string} path
   * @param {AbortSignal | null} signal A change has none: its answer is always awaited.
   * @param {object} [change]
   * @returns {Promise<unknown>}
   */
  async #call(path, signal, change) {
    let response, text;
    try {
      response = await fetch(`api/${path}`, {
        method: change ? "POST" : "GET",
        headers: { Authorization: `Bearer ${this.#token}`, ...(change && { "Content-Type": "application/json" }) },
        body: change ? JSON.stringify(change) : null,
        cache: "no-store",
        signal: AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...(signal ? [signal] : [])]),
      });
      text = await response.text();
    } catch {
      signal?.throwIfAborted();
      throw new ApiError(null, "The gateway did not answer. Check that it runs and can be reached from here.");
    }
    signal?.throwIfAborted();
    if (response.status === 401) this.#onRefused?.();
    if (!response.ok) throw refusal(response.status, text);
    return JSON.parse(text);
  }
}
