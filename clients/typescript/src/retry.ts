// The life of one call, for both fetch and axios.
import { find, keep, newKey, retireKey } from "./actions.js";
import { type Answer, judge, locationOf, readJson, type Verdict } from "./answers.js";
import { OutcomeUnknownError } from "./error.js";
import type { Settings } from "./options.js";
import { waitMs, within } from "./timing.js";

export interface Call {
  method: string;
  url: URL;
  /** The key is added to these. */
  headers: { get(name: string): unknown; set(name: string, value: string): unknown };
  signal: AbortSignal | undefined;
  action: string | undefined;
  /** The body is a stream, which cannot be sent again. */
  once: boolean;
}

/** Sends the request. Given `location`, sends a GET there instead, with the same credentials and no redirects. */
export type Send<R> = (signal: AbortSignal, location?: URL) => Promise<Answer<R>>;

export function isStream(body: unknown) {
  const stream = body as Partial<ReadableStream & AsyncIterable<unknown> & { pipe: unknown }> | undefined;
  return !!(stream?.getReader ?? stream?.pipe ?? stream?.[Symbol.asyncIterator]);
}

export async function perform<R>(call: Call, settings: Settings, send: Send<R>): Promise<R> {
  const { method, url, headers, signal, action, once } = call;
  signal?.throwIfAborted();
  const deadline = Date.now() + settings.budgetMs;
  const given = (headers.get(settings.header) ?? headers.get(`X-${settings.header}`)) as string | undefined;
  const target = method + url.origin + url.pathname;
  const pending = action && find(action, settings);
  const operation = pending || { key: given || newKey(), target, since: Date.now(), doubt: false, calls: 0 };
  const { key } = operation;

  // In both cases the server would see a new operation, and run it.
  if (operation.target !== target || (given && given !== key)) throw new OutcomeUnknownError(key, "action-mismatch");
  if (pending && deadline > pending.since + settings.keyTtlMs) throw new OutcomeUnknownError(key, "key-expired");

  headers.set(settings.header, key);
  if (action) keep(action, operation, settings);
  operation.calls++;

  let attemptsLeft = once ? 1 : settings.attempts;
  let location: URL | undefined;
  for (let waits = 0; ; waits++) {
    let failure: unknown;
    if (!location) attemptsLeft--;
    const answer = await within(Math.min(settings.timeoutMs, deadline - Date.now()), signal, (signal) =>
      send(signal, location).catch((error) => void (failure = error)),
    );
    let verdict: Verdict = { retry: true, doubt: true, code: "no-answer" };
    if (answer?.status === 202 && settings.follow) {
      location = locationOf(answer, location, url);
      // A poll carries the request's credentials, so it never goes to another origin.
      verdict = { retry: location?.origin === url.origin, doubt: true };
    } else if (answer?.status === 200 && location?.pathname.includes("/.semel/")) {
      const { status } = await readJson(answer);
      verdict = { retry: status !== "needs_attention", doubt: true, code: status };
      if (status === "completed" || status === "failed") {
        // Semel gives the result, with its exact bytes, to the request itself.
        location = undefined;
        waits = 0;
        if (!once) attemptsLeft++;
      }
    } else if (answer) {
      verdict = await judge(answer);
    }
    operation.doubt ||= verdict.doubt;

    const ms = waitMs(settings.delayMs, waits, answer?.headers.get("Retry-After"));
    if (verdict.retry && (location || attemptsLeft > 0) && Date.now() + ms < deadline) {
      await within(ms, signal);
      if (!signal?.aborted) continue;
    }

    operation.calls--;
    if (answer && !verdict.doubt && (verdict.conclusive || !operation.doubt)) {
      // While the other half of a double click is still retrying, a third click must not get a new key.
      if (action && !operation.calls) retireKey(action, key, settings);
      if (verdict.retry) signal?.throwIfAborted();
      return answer.response;
    }
    // Another tab may have retired the key meanwhile, on an answer that knew nothing of these attempts.
    if (action) keep(action, operation, settings);
    const code = signal?.aborted ? "aborted" : (verdict.code ?? "unconfirmed");
    throw new OutcomeUnknownError(key, code, answer?.response, signal?.reason ?? failure);
  }
}
