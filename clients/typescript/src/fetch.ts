import { guards, type Options, withDefaults } from "./options.js";
import { isStream, perform } from "./retry.js";

export interface IdempotentRequestInit extends RequestInit {
  /** Names what the user is doing, such as `pay:cart-17`. Calls with one name share a key until a definite answer. */
  action?: string;
}

export type IdempotentFetch = (input: RequestInfo | URL, init?: IdempotentRequestInit) => Promise<Response>;

/** Returns a `fetch` that gives each POST and PATCH a key, and retries with it. */
export function createIdempotentFetch(options?: Options & { fetch?: typeof fetch }): IdempotentFetch {
  const settings = withDefaults(options);
  return async (input, given) => {
    const send = options?.fetch ?? fetch;
    const init = { ...given };
    const { action } = init;
    if (!guards(settings, init.method ?? (input as Request).method, action)) return send(input, init);

    // This fixes the body's bytes, and a form's boundary, whatever the app does with them later.
    const request = new Request(input, init);
    const { method, headers, signal, credentials, referrer, referrerPolicy } = request;
    if (request.mode === "no-cors") throw new TypeError("no-cors drops the key");
    const url = new URL(request.url);
    const once = isStream(init.body);
    let bytes: Promise<Blob> | undefined;

    return perform({ method, url, headers, signal, action, once }, settings, async (signal, location) => {
      const response = await send(location ?? request, {
        ...init,
        headers,
        signal,
        credentials,
        referrer,
        referrerPolicy,
        body: location || once ? null : request.body && (await (bytes ??= request.blob())),
        ...(location && {
          method: "get",
          redirect: "manual",
          headers: [...headers].filter(([name]) => !/^content-/i.test(name)),
        }),
      });

      // An answer that breaks off is no answer, so the app gets it only once it is whole.
      const { status, url, redirected } = response;
      const body = await response.arrayBuffer();
      const whole = status ? new Response(body.byteLength ? body : null, response) : response;
      Object.defineProperties(whole, { url: { value: url }, redirected: { value: redirected } });
      return { status, headers: response.headers, body, redirected, response: whole };
    });
  };
}
