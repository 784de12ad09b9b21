import axios, { type AxiosResponse, isAxiosError } from "axios";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type OutgoingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { createIdempotentFetch, type Options, OutcomeUnknownError, withIdempotency } from "../src/index.js";

export const UUID = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;
export const QUICK = { delayMs: 1, attempts: 3 };
export const MISS = { "X-Idempotency-Cache-Status": "MISS" };
export const REPLAYED = { "Idempotent-Replayed": "true" };

let actions = 0;
export const newAction = () => `pay:${++actions}`;

export type Step = (response: ServerResponse) => void;

export const reply =
  (status: number, headers: OutgoingHttpHeaders = {}, body: string | Buffer = "{}"): Step =>
  (response) =>
    response.writeHead(status, headers).end(body);

export const problem = (status: number, code: string, retryable = false) =>
  reply(status, {}, JSON.stringify({ type: `urn:semel:error:${code}`, code, retryable }));

export const drop: Step = (response) => response.destroy();
export const hang: Step = () => {};
export const stall: Step = (response) => response.writeHead(201, { "Content-Length": 100 }).write("{");
export const cut: Step = (response) =>
  response.writeHead(201, { "Content-Length": 100 }).write("{", () => response.destroy());

/** A step that the test finishes when it likes. */
export function held() {
  let step!: Step;
  const arrived = new Promise<ServerResponse>((resolve) => (step = resolve));
  return { step, arrived, answer: async (how: Step) => how(await arrived) };
}

interface Seen {
  line: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
  at: number;
}

/** A server on loopback that answers its requests with `steps` in turn, and repeats the last. */
export async function serve(...steps: Step[]) {
  const seen: Seen[] = [];
  const server = createServer((request, response) => {
    response.shouldKeepAlive = false;
    buffer(request).then(
      (body) => {
        seen.push({ line: `${request.method} ${request.url}`, headers: request.headers, body, at: Date.now() });
        steps[Math.min(seen.length, steps.length) - 1]!(response);
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    origin,
    url: `${origin}/pay`,
    seen,
    lines: () => seen.map(({ line }) => line),
    keys: () => [...new Set(seen.map(({ headers }) => headers["idempotency-key"]))],
  };
}

export interface Sending {
  method?: string;
  body?: unknown;
  headers?: Record<string, string>;
  action?: string;
  signal?: AbortSignal;
}

export type Post = (url: string, sending?: Sending) => Promise<{ status: number; body: Buffer }>;

function withFetch(options?: Options): Post {
  const send = createIdempotentFetch({ ...QUICK, ...options });
  return async (url, sending) => {
    const response = await send(url, { method: "POST", duplex: "half", ...sending } as RequestInit);
    return { status: response.status, body: Buffer.from(await response.arrayBuffer()) };
  };
}

function withAxios(adapter: string, options?: Options): Post {
  const api = withIdempotency(axios.create({ adapter, responseType: "arraybuffer" }), { ...QUICK, ...options });
  return async (url, { body, ...rest } = {}) => {
    const { status, data } = await api
      .request<ArrayBuffer>({ url, method: "POST", data: body, ...rest })
      .catch((error) => {
        if (isAxiosError(error) && error.response) return error.response as AxiosResponse<ArrayBuffer>;
        throw error;
      });
    return { status, body: Buffer.from(data) };
  };
}

/** What is true of one has to be true of all. */
export const clients = [
  { name: "fetch", client: withFetch },
  { name: "axios", client: (options?: Options) => withAxios("http", options) },
  { name: "axios on fetch", client: (options?: Options) => withAxios("fetch", options) },
];

/** The error of a call that must end without knowing the outcome. */
export async function unknown<R = { status: number }>(call: Promise<unknown>, code: string) {
  const error = await call.catch((error: unknown) => error);
  expect(error).toBeInstanceOf(OutcomeUnknownError);
  expect(error).toMatchObject({ name: "OutcomeUnknownError", code });
  return error as OutcomeUnknownError<R>;
}
