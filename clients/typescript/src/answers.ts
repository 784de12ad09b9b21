// What one answer says about the operation.

/** A whole answer, from fetch or axios. `response` is what the app gets. */
export interface Answer<R = unknown> {
  status: number;
  headers: { get(name: string): string | null | undefined };
  body: BodyInit | null;
  redirected: boolean;
  response: R;
}

export interface Verdict {
  retry: boolean;
  /** The request may have run, and this is not its result. */
  doubt: boolean;
  /** This is the result for the key, whatever became of earlier attempts. */
  conclusive?: boolean;
  code?: string;
}

/** Semel's errors for a key that has been used. With all its others, nothing was sent to the API. */
const KEY_WAS_USED = /in-progress|outcome-unknown|mismatch|not-kept/;

/** Frameworks send these 4xx during or after the work. */
const NOT_REFUSALS = [406, 408, 499];

/** The members that Semel's errors and status documents have. */
export const readJson = async (answer: Answer) =>
  Object(await new Response(answer.body).json().catch(() => {})) as Record<"type" | "code" | "status", string> & {
    retryable: boolean;
  };

export async function judge(answer: Answer): Promise<Verdict> {
  const { status, headers, redirected } = answer;
  if (status >= 400) {
    const { type, code, retryable } = await readJson(answer);
    if (type === `urn:semel:error:${code}`) return { retry: retryable, doubt: KEY_WAS_USED.test(code), code };
  }

  const replayed = headers.get("Idempotent-Replayed") === "true";
  // Without this, a refusal may be from a login check or a rate limiter that knows nothing of earlier attempts.
  const keyWasChecked = replayed || headers.get("X-Idempotency-Cache-Status") === "MISS";
  const retryAfter = headers.get("Retry-After");
  const declined = status === 425 || status === 429 || (status === 503 && !!retryAfter);
  const failed = !declined && (status >= 500 || NOT_REFUSALS.includes(status));
  const running = !keyWasChecked && status === 409 && !!retryAfter;
  // After a redirect, an error may be about the receipt and not the payment, and a 200 may be the login page.
  const strayed = !keyWasChecked && status >= 400 && redirected;
  return {
    retry: !replayed && (declined || failed || running),
    doubt: failed || running || strayed,
    conclusive: keyWasChecked || (!redirected && status >= 200 && status < 300),
  };
}

/** Where a 202 says to ask next. One that answers a poll need not say it again. */
export function locationOf(answer: Answer, polled: URL | undefined, url: URL) {
  const location = answer.headers.get("Location");
  try {
    return location ? new URL(location, polled ?? url) : polled;
  } catch {
    return undefined;
  }
}
