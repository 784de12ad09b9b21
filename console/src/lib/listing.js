import { reason } from "./format.js";

/** @import { Api } from "./api.js" */
/** @typedef {{id: string, started_at: string}} Listed */

/** Bounds the tab's memory. */
export const MAX_LISTED = 200_000;

/** @param {string} a @param {string} b */
const compare = (a, b) => Number(a > b) - Number(a < b);

/** @param {Listed} a @param {Listed} b */
export const oldestFirst = (a, b) => compare(a.started_at, b.started_at) || compare(a.id, b.id);

/**
 * The operations or jobs that match some filters, as they were when they were read.
 * @template {Listed} [T=import("./types.js").Operation]
 */
export class Listing {
  /** @type {T[]} */
  items = [];
  pages = 0;
  /** @type {"loading" | "complete" | "stopped" | "full" | "failed"} */
  state = "loading";
  problem = "";
  #stopper = new AbortController();
  #onChange;
  #of;
  #order;

  /** @param {() => void} onChange @param {"keys" | "jobs"} of @param {(a: T, b: T) => number} order */
  constructor(onChange, of = "keys", order = oldestFirst) {
    this.#of = of;
    this.#order = order;
    this.#onChange = onChange;
  }

  /** @param {Api} api @param {Record<string, string>} filters @param {AbortSignal} leaving */
  async load(api, filters, leaving) {
    const signal = AbortSignal.any([leaving, this.#stopper.signal]);
    /** A store's scan may meet a row twice. @type {Set<string>} */
    const seen = new Set();
    try {
      for await (const page of api.pages(this.#of, filters, signal)) {
        this.pages++;
        this.items.push(.../** @type {T[]} */ (page).filter(({ id }) => !seen.has(id) && seen.add(id)));
        this.items.sort(this.#order);
        if (this.items.length >= MAX_LISTED) break;
        this.#onChange();
      }
      this.state = this.items.length >= MAX_LISTED ? "full" : "complete";
    } catch (error) {
      this.state = signal.aborted ? "stopped" : "failed";
      this.problem = reason(error);
    }
    if (!leaving.aborted) this.#onChange();
  }

  stop() {
    this.#stopper.abort();
  }
}
