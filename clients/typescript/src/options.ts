export type KeyStorage = Pick<Storage, "getItem" | "setItem" | "removeItem">;

export interface Options {
  /** The most times that one call sends its request. Default: 10. */
  attempts?: number;
  /** How long one attempt may take, to the end of the answer's body. Default: 30 s. */
  timeoutMs?: number;
  /** How long the whole call may take, waits and polls included. Default: 60 s. */
  budgetMs?: number;
  /** The first wait. It doubles up to 16 times that, and jitter takes off up to half. Default: 250 ms. */
  delayMs?: number;
  /** How long the server remembers a key. An action's key that is older is not sent. Default: 24 h. */
  keyTtlMs?: number;
  /** Follow a 202 to the final result. Default: false. */
  follow?: boolean;
  /** The header that carries the key. Default: `Idempotency-Key`. */
  header?: string;
  /** The methods, in upper case, that get a key and retries even with no `action`. Default: POST and PATCH. */
  methods?: readonly string[];
  /** Where actions keep their keys. Default: `sessionStorage` and `localStorage`. */
  storage?: KeyStorage;
}

export type Settings = ReturnType<typeof withDefaults>;

export function withDefaults(options: Options = {}) {
  const {
    attempts = 10,
    timeoutMs = 30_000,
    budgetMs = 60_000,
    delayMs = 250,
    keyTtlMs = 86_400_000,
    header = "Idempotency-Key",
    methods = ["POST", "PATCH"],
  } = options;
  const least = Math.min(attempts, timeoutMs, budgetMs, delayMs, keyTtlMs);
  if (!(least > 0)) throw new TypeError("attempts and times must be above 0");
  return { ...options, attempts, timeoutMs, budgetMs, delayMs, keyTtlMs, header, methods };
}

export const guards = (settings: Settings, method = "GET", action?: string) =>
  action || settings.methods.includes(method.toUpperCase());
