/** The request may have run. Ask again with the same key or action, and never with a new one. */
export class OutcomeUnknownError<R = unknown> extends Error {
  override name = "OutcomeUnknownError";
  declare readonly key: string;
  /** Why the client stopped: the `code` of Semel's error, or one of the client's own, which the README lists. */
  declare readonly code: string;
  /** The answer to the last attempt, if it had one. Otherwise `cause` says what failed. */
  declare readonly response?: R;

  constructor(key: string, code: string, response?: R, cause?: unknown) {
    super(`May have run (${code}): retry with the same key`, { cause });
    Object.assign(this, { key, code, response });
  }
}
