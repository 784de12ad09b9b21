// What the admin API sends and takes, as /api/openapi.json describes it, and what a view is given.

/**
 * @typedef {object} Operation
 * @property {string} id
 * @property {string} key
 * @property {"running" | "done" | "in-doubt" | "released"} state
 * @property {string} route
 * @property {string} method
 * @property {string} path
 * @property {string} attempt
 * @property {string} started_at
 * @property {string} updated_at
 * @property {string | null} expires_at
 * @property {string | null} doubted_at
 * @property {number | null} status
 * @property {string | null} cause
 * @property {string | null} trace_id
 * @property {string} store
 * @property {{status: JobStatus, saga: string | null} | null} job
 */

/**
 * @typedef {object} Happening
 * @property {string} at
 * @property {string} what
 * @property {string} by
 * @property {string} attempt
 * @property {number | null} status
 * @property {number | null} times
 * @property {string | null} remark
 */

/**
 * @typedef {object} StoredResponse
 * @property {number} status
 * @property {Record<string, string[]>} headers
 * @property {number} size
 * @property {string | null} body
 * @property {boolean} truncated
 */

/** @typedef {Operation & {history: Happening[], response: StoredResponse | null}} OperationInFull */
/** @typedef {{version: string, namespace: string, stores: string[], routes: string[]}} Info */

/** @typedef {{status: number, headers: Record<string, string[]>, body: string}} GivenResponse */
/** @typedef {{outcome: "done" | "not_done", response?: GivenResponse, note?: string}} Verdict */
/** @typedef {{id: string, result: string, detail?: string | null}} VerdictResult */

/** @typedef {"started" | "running" | "compensating" | "completed" | "failed" | "needs_attention"} JobStatus */

/**
 * @typedef {object} JobProgress
 * @property {JobStatus} status
 * @property {string | null} saga
 * @property {string | null} step
 * @property {"action" | "compensation" | null} direction
 * @property {number | null} response_status
 */

/** @typedef {Omit<Operation, "state" | "attempt" | "doubted_at" | "status" | "job"> & JobProgress} Job */

/**
 * @typedef {object} Call
 * @property {string} state
 * @property {string | null} url
 * @property {number} tries
 * @property {string | null} began_at
 * @property {string | null} heard_at
 * @property {number | null} status
 * @property {string | null} cause
 */

/** @typedef {"retry" | "compensate" | "resolve"} Verb */
/** @typedef {{name: string, status: string, idempotent: boolean, action: Call, compensation: Call}} Step */
/** @typedef {{at: string, verb: Verb, step: string, note: string | null}} Intervention */
/** @typedef {{id: string, may_have_run: boolean, effects: Record<string, string[]>}} Stoppage */
/** @typedef {Job & {steps: Step[], interventions: Intervention[], stoppage: Stoppage | null}} JobInFull */
/** @typedef {{stoppage: string, not_done?: boolean, response?: GivenResponse, note?: string}} Order */

/**
 * @typedef {object} ViewContext
 * @property {string} id The address's second segment.
 * @property {URLSearchParams} query
 * @property {import("./api.js").Api} api
 * @property {Info} info
 * @property {import("../metrics/recorder.js").Recorder} recorder
 * @property {AbortSignal} signal Aborts when the view is left.
 */

/** @typedef {(context: ViewContext) => Node[]} View */

export {};
