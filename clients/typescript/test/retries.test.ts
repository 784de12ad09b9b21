import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { waitMs } from "../src/timing.js";
import {
  clients,
  cut,
  drop,
  hang,
  held,
  MISS,
  problem,
  REPLAYED,
  reply,
  serve,
  stall,
  type Step,
  unknown,
  UUID,
} from "./support.js";

describe.each(clients)("$name", ({ client }) => {
  test("each call has a key of its own", async () => {
    const server = await serve(reply(201));
    const post = client();
    await post(server.url, { body: "same" });
    await post(server.url, { body: "same", method: "PATCH" });
    expect(server.keys()).toEqual([expect.stringMatching(UUID), expect.stringMatching(UUID)]);
  });

  test.each(["GET", "PUT", "DELETE"])("%s gets no key and no retry", async (method) => {
    const server = await serve(reply(502));
    expect((await client()(server.url, { method })).status).toBe(502);
    expect(server.seen).toHaveLength(1);
    expect(server.keys()).toEqual([undefined]);
  });

  test("the methods and the header can be chosen", async () => {
    const server = await serve(reply(204, {}, ""));
    await client({ methods: ["DELETE"], header: "Request-Id" })(server.url, { method: "DELETE" });
    expect(server.seen[0]!.headers["request-id"]).toMatch(UUID);
    expect(server.keys()).toEqual([undefined]);
  });

  test.each(["idempotency-key", "X-Idempotency-Key"])("the caller's %s is kept", async (name) => {
    const server = await serve(drop, reply(201));
    await client()(server.url, { headers: { [name]: "mine" } });
    expect(server.keys()).toEqual(["mine"]);
  });

  test.each<readonly [string, Step]>([
    ["a lost response", drop],
    ["a body that is cut", cut],
    ...[406, 408, 425, 429, 499, 500, 502, 503, 504].map((status) => [`${status}`, reply(status)] as const),
    ["409 with Retry-After", reply(409, { "Retry-After": 0 })],
    ["in-progress", problem(409, "in-progress", true)],
    ["outcome-unknown", problem(409, "outcome-unknown", true)],
    ["store-unavailable", problem(503, "store-unavailable", true)],
  ])("%s is retried with one key and one body", async (_, step) => {
    const server = await serve(step, step, reply(201, {}, "paid"));
    expect(await client()(server.url, { body: "500" })).toEqual({ status: 201, body: Buffer.from("paid") });
    expect(server.seen.map(({ body }) => String(body))).toEqual(["500", "500", "500"]);
    expect(server.keys()).toHaveLength(1);
  });

  test.each([
    ["head", hang],
    ["body", stall],
  ])("an attempt times out while it waits for the %s", async (_, step) => {
    const server = await serve(step, reply(201));
    expect((await client({ timeoutMs: 300, attempts: 50 })(server.url)).status).toBe(201);
    expect(server.keys()).toHaveLength(1);
  });

  test.each([
    [400, reply(400)],
    [402, reply(402, {}, "null")],
    [409, reply(409)],
    [409, reply(409, { ...MISS, "Retry-After": 0 })],
    [409, reply(409, MISS, '{"code": "in-progress", "retryable": true}')],
    [429, reply(429, REPLAYED)],
    [400, problem(400, "key-invalid")],
  ])("a refusal with %i is the answer (case %#)", async (status, step) => {
    const server = await serve(step);
    expect((await client()(server.url)).status).toBe(status);
    expect(server.seen).toHaveLength(1);
  });

  test.each([
    [429, reply(429)],
    [503, reply(503, { "Retry-After": 0 })],
    [503, problem(503, "overloaded", true)],
  ])("%i to every attempt is the answer, as nothing ran (case %#)", async (status, step) => {
    const server = await serve(step);
    expect((await client()(server.url)).status).toBe(status);
    expect(server.seen).toHaveLength(3);
  });

  test("giving up says the key and the cause", async () => {
    const server = await serve(drop);
    const error = await unknown(client()(server.url), "no-answer");
    expect(server.seen).toHaveLength(3);
    expect(server.keys()).toEqual([error.key]);
    expect(error.cause).toBeInstanceOf(Error);
  });

  test("a stored 500 is neither retried nor taken for a refusal", async () => {
    const server = await serve(reply(500, REPLAYED));
    expect((await unknown(client()(server.url), "unconfirmed")).response?.status).toBe(500);
    expect(server.seen).toHaveLength(1);
  });

  test("Retry-After is waited for", async () => {
    const server = await serve(reply(429, { "Retry-After": 1 }), reply(201));
    await client()(server.url);
    expect(server.seen[1]!.at - server.seen[0]!.at).toBeGreaterThanOrEqual(995);
  });

  test.each(["3600", new Date(Date.now() + 3_600_000).toUTCString(), "9".repeat(400)])(
    "a Retry-After past the budget ends the call at once (case %#)",
    async (value) => {
      const server = await serve(reply(409, { "Retry-After": value }));
      await unknown(client()(server.url), "unconfirmed");
      expect(server.seen).toHaveLength(1);
    },
  );

  test("the budget cuts an attempt short", async () => {
    const server = await serve(hang);
    await unknown(client({ budgetMs: 50, timeoutMs: Infinity })(server.url), "no-answer");
  });

  test("an abort before the call sends nothing", async () => {
    const server = await serve(reply(201));
    await expect(client()(server.url, { signal: AbortSignal.abort() })).rejects.toThrow(/abort|cancel/);
    expect(server.seen).toEqual([]);
  });

  test("an abort in flight hangs up, and the outcome is unknown", async () => {
    const request = held();
    const server = await serve(request.step);
    const controller = new AbortController();
    const call = client()(server.url, { signal: controller.signal });
    const response = await request.arrived;
    controller.abort("left the page");
    expect(await unknown(call, "aborted")).toMatchObject({ key: server.keys()[0], cause: "left the page" });
    await expect.poll(() => response.destroyed).toBe(true);
    expect(server.seen).toHaveLength(1);
  });

  test("a form is sent with the same bytes, whatever happens to it meanwhile", async () => {
    const form = new FormData();
    form.set("amount", "500");
    form.set("file", new Blob([new Uint8Array([0, 255, 13, 10])]), "receipt.bin");
    const server = await serve((response) => (form.set("amount", "1"), drop(response)), reply(201));
    await client()(server.url, { body: form });
    const [first, second] = server.seen.map(({ body, headers }) => ({ body, type: headers["content-type"]! }));
    expect(second).toEqual(first);
    const received = await new Response(new Uint8Array(second!.body), {
      headers: { "Content-Type": second!.type },
    }).formData();
    expect(received.get("amount")).toBe("500");
    expect((received.get("file") as Blob).size).toBe(4);
  });

  test("so are a buffer and URLSearchParams", async () => {
    const bytes = Buffer.from("a=1");
    const fields = new URLSearchParams("a=1");
    for (const [body, change] of [
      [bytes, () => bytes.fill(0)],
      [fields, () => fields.set("a", "2")],
    ] as const) {
      const server = await serve((response) => (change(), drop(response)), reply(201));
      await client()(server.url, { body });
      expect(server.seen.map(({ body }) => String(body))).toEqual(["a=1", "a=1"]);
    }
  });

  test("a stream is sent once", async () => {
    const server = await serve(drop);
    await unknown(client()(server.url, { body: Readable.from([Buffer.from("500")]) }), "no-answer");
    expect(server.seen.map(({ body }) => String(body))).toEqual(["500"]);
  });

  test.each([{ attempts: 0 }, { timeoutMs: -1 }, { budgetMs: NaN }, { keyTtlMs: 0 }])("%o is refused", (options) => {
    expect(() => client(options)).toThrow("must be above 0");
  });
});

describe("waits", () => {
  test("double up to a bound, with jitter", () => {
    for (const [waits, most] of [100, 200, 400, 800, 1600, 1600].entries()) {
      const samples = Array.from({ length: 100 }, () => waitMs(100, waits, null));
      expect(samples.filter((ms) => ms < most / 2 || ms > most)).toEqual([]);
      expect(new Set(samples).size).toBeGreaterThan(1);
    }
  });

  test("last until a date", () => {
    const until = Math.ceil(Date.now() / 1000) * 1000 + 60_000;
    expect(waitMs(1, 0, new Date(until).toUTCString()) + Date.now()).toBeGreaterThanOrEqual(until);
  });

  test.each(["", "0", "-5", "soon", "Sun, 06 Nov 1994 08:49:37 GMT"])("are the usual ones after %j", (value) => {
    const ms = waitMs(100, 0, value);
    expect(ms >= 50 && ms <= 100).toBe(true);
  });
});
