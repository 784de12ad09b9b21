/** Timers overflow a little past this, and then fire at once. */
const MAX_TIMER_MS = 2e9;
const MAX_DOUBLINGS = 4;

/** The result of `work`, or nothing once `ms` have passed or `outer` aborts, even if `work` ignores its signal. */
export function within<T>(ms: number, outer?: AbortSignal, work?: (signal: AbortSignal) => Promise<T>) {
  return new Promise<T | void>((resolve) => {
    const controller = new AbortController();
    const end = (result?: T) => {
      clearTimeout(timer);
      outer?.removeEventListener("abort", stop);
      resolve(result);
    };
    const stop = () => end(void controller.abort());
    const timer = setTimeout(stop, Math.min(ms, MAX_TIMER_MS));
    outer?.addEventListener("abort", stop);
    if (outer?.aborted) stop();
    else void work?.(controller.signal).then(end);
  });
}

/** The back-off comes on top of `Retry-After`, so that clients that were told the same time do not return together. */
export function waitMs(delayMs: number, waitsSoFar: number, retryAfter?: string | null) {
  const seconds = +retryAfter!;
  const askedMs = seconds >= 0 ? seconds * 1000 : Date.parse(retryAfter!) - Date.now();
  return (askedMs > 0 ? askedMs : 0) + delayMs * 2 ** Math.min(waitsSoFar, MAX_DOUBLINGS) * (1 - Math.random() / 2);
}
