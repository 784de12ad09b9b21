import { reason } from "./format.js";

/** @import { Api } from "./api.js" */
/** @import { Operation } from "./types.js" */

/** Bounds the tab's memory. */
export const MAX_LISTED = 200_000;

/** @param {string} a @param {string} b */
const compare = (a, b) => Number(a > b) - Number(a < b);

/** @param {Operation} a @param {Operation} b */
export const oldestFirst = (a, b) => compare(a.started_at, b.started_at) || compare(a.id, b.id);

/** The operations that match some filters, oldest first, as they were when they were read. */
export class Listing {
  /** @type {Operation[]} */
  items = [];
  pages = 0;
  /** @type {"loading" | "complete" | "stopped" | "full" | "failed"} */
  state = "loading";
  problem = "";
  #stopper = new AbortController();
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** @param {Api} api @param {Record<string, string>} filters @param {AbortSignal} leaving */
  async load(api, filters, leaving) {
    const signal = AbortSignal.any([leaving, this.#stopper.signal]);
    /** A store's scan may meet a row twice. @type {Set<string>} */
    const seen = new Set();
    try {
      for await (const page of api.pages(filters, signal)) {
        this.pages++;
        this.items.push(...page.filter(({ id }) => !seen.has(id) && seen.add(id)));
        this.items.sort(oldestFirst);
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
