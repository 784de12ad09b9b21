import { expect, onTestFinished, test, vi } from "vitest";
import { createIdempotentFetch } from "../src/index.js";
import { drop, QUICK, reply, serve, unknown, UUID } from "./support.js";

const safeFetch: typeof fetch = createIdempotentFetch(QUICK);
const method = "POST";

test("a Request is resent whole", async () => {
  const server = await serve(drop, reply(201));
  const request = new Request(server.url, { method, body: "500", headers: { "X-Shop": "1" } });
  await safeFetch(request);
  expect(server.seen.map(({ body, headers }) => [String(body), headers["x-shop"]])).toEqual([
    ["500", "1"],
    ["500", "1"],
  ]);
  expect(server.keys()).toEqual([expect.stringMatching(UUID)]);
  expect(request.headers.has("Idempotency-Key")).toBe(false);
});

test("a Request's signal and redirect mode count", async () => {
  const controller = new AbortController();
  const server = await serve(reply(303, { Location: "/receipt" }), () => controller.abort());
  expect((await safeFetch(new Request(server.url, { method, redirect: "manual" }))).status).toBe(303);
  const request = new Request(server.url, { method, signal: controller.signal });
  await unknown(safeFetch(request), "aborted");
  expect(request.signal.aborted).toBe(true);
});

test("headers that the app reuses do not take the key to its next call", async () => {
  const server = await serve(reply(201));
  const init = { method, headers: new Headers() };
  await safeFetch(server.url, init);
  await safeFetch(new URL(server.url), init);
  expect(server.keys()).toHaveLength(2);
});

test("a ReadableStream is sent once", async () => {
  const server = await serve(reply(502));
  const init = { method, body: new Blob(["500"]).stream(), duplex: "half" };
  await unknown(safeFetch(server.url, init), "unconfirmed");
  expect(server.seen.map(({ body }) => String(body))).toEqual(["500"]);
});

test("the response is as fetch gives it, and so is an error's", async () => {
  const server = await serve(reply(303, { Location: "/receipt" }), reply(200, { ETag: "1" }), reply(500, {}, "oops"));
  const response = await safeFetch(server.url, { method });
  expect(response).toMatchObject({ url: `${server.origin}/receipt`, redirected: true, statusText: "OK" });
  expect([response.headers.get("ETag"), await response.json()]).toEqual(["1", {}]);
  const error = await unknown<Response>(safeFetch(server.url, { method }), "unconfirmed");
  expect(await error.response?.text()).toBe("oops");
});

test("an abort ends a wait, and is a plain abort if nothing can have run", async () => {
  const server = await serve(reply(429, { "Retry-After": 3600 }));
  const controller = new AbortController();
  const abortInWait: typeof fetch = async (...request) => {
    const { status, headers } = await fetch(...request);
    setTimeout(() => controller.abort("enough"), 50);
    return new Response(null, { status, headers });
  };
  const patient = createIdempotentFetch({ fetch: abortInWait, budgetMs: Infinity });
  await expect(patient(server.url, { method, signal: controller.signal })).rejects.toBe("enough");
  expect(server.seen).toHaveLength(1);
});

test("a fetch that ignores its signal cannot hold the call", async () => {
  const deaf = createIdempotentFetch({ ...QUICK, timeoutMs: 1, fetch: () => new Promise(() => {}) });
  await unknown(deaf((await serve(drop)).url, { method }), "no-answer");
});

test("no-cors, which would drop the key, is refused", async () => {
  const server = await serve(reply(201));
  await expect(safeFetch(server.url, { method, mode: "no-cors" })).rejects.toThrow("no-cors");
  expect(server.seen).toEqual([]);
});

test("keys are UUIDs without crypto.randomUUID too", async () => {
  const server = await serve(reply(201));
  vi.stubGlobal("crypto", {});
  onTestFinished(() => void vi.unstubAllGlobals());
  await safeFetch(server.url, { method });
  await safeFetch(server.url, { method });
  expect(server.keys()).toEqual([expect.stringMatching(UUID), expect.stringMatching(UUID)]);
});
