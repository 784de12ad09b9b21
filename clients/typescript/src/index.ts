export { pendingKey, retireKey } from "./actions.js";
export { withIdempotency } from "./axios.js";
export { OutcomeUnknownError } from "./error.js";
export { createIdempotentFetch, type IdempotentFetch, type IdempotentRequestInit } from "./fetch.js";
export type { KeyStorage, Options } from "./options.js";
