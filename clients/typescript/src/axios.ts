import type { AxiosInstance, AxiosResponse, InternalAxiosRequestConfig } from "axios";
import { guards, type Options, type Settings, withDefaults } from "./options.js";
import { isStream, perform } from "./retry.js";

declare module "axios" {
  interface AxiosRequestConfig {
    /** Names what the user is doing, such as `pay:cart-17`. Calls with one name share a key until a definite answer. */
    action?: string;
  }
}

/**
 * Makes an axios instance give each POST and PATCH a key, and retry with it. Returns the instance.
 * Its type is spelt out so that the package's types hold where axios is not installed.
 */
export function withIdempotency<T extends { interceptors: object; defaults: object }>(axios: T, options?: Options): T {
  const settings = withDefaults(options);
  const instance = axios as unknown as AxiosInstance;
  // Attempts go through an instance with no interceptors and no defaults, so the app's own apply once for each call.
  const bare = instance.create();
  for (const name in bare.defaults) delete bare.defaults[name as keyof typeof bare.defaults];

  instance.interceptors.request.use(
    (config) => {
      const { adapter } = config;
      if (guards(settings, config.method, config.action)) {
        // The app's adapter is put back, for an interceptor that sends this config again.
        config.adapter = (final) => retrying(bare, Object.assign(final, { adapter }), settings);
      }
      return config;
    },
    null,
    { synchronous: true },
  );
  return axios;
}

async function retrying(bare: AxiosInstance, config: InternalAxiosRequestConfig, settings: Settings) {
  if (config.responseType === "stream") throw new TypeError("responseType stream cannot retry");
  const { headers, action, validateStatus } = config;
  const data: unknown = config.data;
  const signal = (config.signal ?? config.cancelToken?.toAbortSignal()) as AbortSignal | undefined;
  const method = config.method!.toUpperCase();
  const uri = bare.getUri(config);
  // Only with `socketPath` is there neither a whole URL nor a page.
  const url = new URL(uri, globalThis.location?.href ?? "http://localhost");
  const once = isStream(data);

  // This fixes the body's bytes, and a form's boundary, whatever the app does with them later.
  const mutable = data instanceof FormData || (data as ArrayBuffer | undefined)?.byteLength;
  const copy = mutable && new Response(data as BodyInit);
  let bytes: Promise<ArrayBuffer> | undefined;
  let rejection: Error | undefined;

  const response = await perform({ method, url, headers, signal, action, once }, settings, async (signal, location) => {
    let whole = false;
    const sent = headers.concat(copy ? Object.fromEntries(copy.headers) : {});
    if (location) sent.clear(/^content-/i);

    rejection = undefined;
    const response = await bare
      .request<BodyInit>({
        ...config,
        url: location?.href ?? uri,
        baseURL: undefined,
        params: undefined,
        headers: sent,
        signal,
        data: location ? null : copy ? await (bytes ??= copy.arrayBuffer()) : data,
        ...(location && { method: "get", maxRedirects: 0 }),
        // XMLHttpRequest cannot be told not to follow a redirect.
        adapter: location && globalThis.XMLHttpRequest ? "fetch" : config.adapter,
        transformRequest: [],
        transformResponse: [],
        // Axios asks this only of a whole answer. The error for one that broke off has a `response` too.
        validateStatus: (status) => {
          whole = true;
          return validateStatus?.(status) ?? true;
        },
        // Its fetch adapter would leave no trace of having followed one.
        fetchOptions: { ...config.fetchOptions, redirect: "manual" },
      })
      .catch((error: Error & { response: AxiosResponse<BodyInit> }) => {
        if (!whole || signal.aborted) throw error;
        rejection = Object.assign(error, { config });
        return error.response;
      });

    const request = response.request as { responseURL?: string; res?: { responseUrl?: string } } | undefined;
    const redirected =
      !location && new URL(request?.responseURL ?? request?.res?.responseUrl ?? url).pathname !== url.pathname;
    response.config = config;
    return { status: response.status, headers: response.headers as never, body: response.data, redirected, response };
  }).finally(() => {
    // Axios would put its CanceledError, which has no key, in place of ours.
    if (signal?.aborted) config.signal = config.cancelToken = undefined;
  });
  if (rejection) throw rejection;
  return response;
}
