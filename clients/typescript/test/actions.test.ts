// A second charge needs a second key. These are the ways in which an action could come by one.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { type KeyStorage, pendingKey, retireKey } from "../src/index.js";
import { clients, cut, drop, held, MISS, newAction, problem, REPLAYED, reply, serve, unknown } from "./support.js";

function mapStorage(items = new Map<string, string>()): KeyStorage {
  return {
    getItem: (name) => items.get(name) ?? null,
    setItem: (name, value) => void items.set(name, value),
    removeItem: (name) => void items.delete(name),
  };
}

describe.each(clients)("$name", ({ client }) => {
  test.each([201, 402, 409])("%i retires the key", async (status) => {
    const server = await serve(reply(status));
    const [action, items] = [newAction(), new Map<string, string>()];
    const post = client({ storage: mapStorage(items) });
    await post(server.url, { action });
    await post(server.url, { action });
    expect(server.keys()).toHaveLength(2);
    expect(items.size).toBe(0);
  });

  test.each([
    ["a lost response", "no-answer", [drop]],
    ["a body that is cut", "no-answer", [cut]],
    ["the API's 500", "unconfirmed", [reply(500, MISS)]],
    ["a proxy's 502", "unconfirmed", [reply(502, {}, "<h1>Bad Gateway</h1>")]],
    ["a proxy's 504", "unconfirmed", [reply(504)]],
    ["a bare 503", "unconfirmed", [reply(503)]],
    ["the API's 408", "unconfirmed", [reply(408, MISS)]],
    ["in-progress", "in-progress", [problem(409, "in-progress", true)]],
    ["outcome-unknown", "outcome-unknown", [problem(409, "outcome-unknown", true)]],
    ["caller-mismatch", "caller-mismatch", [problem(403, "caller-mismatch")]],
    ["payload-mismatch", "payload-mismatch", [problem(422, "payload-mismatch")]],
    ["response-not-kept", "response-not-kept", [problem(410, "response-not-kept")]],
    ["a loss and then 401", "unconfirmed", [drop, reply(401)]],
    ["a loss and then 409", "unconfirmed", [drop, reply(409)]],
    ["a loss and then 429", "unconfirmed", [drop, reply(429)]],
    ["a loss and then caller-unknown", "caller-unknown", [drop, problem(401, "caller-unknown")]],
    ["a loss and then overloaded", "overloaded", [drop, problem(503, "overloaded", true)]],
  ])("the key outlives %s", async (_, code, steps) => {
    const server = await serve(...steps);
    const action = newAction();
    const { key } = await unknown(client()(server.url, { action }), code);
    expect(pendingKey(action)).toBe(key);
    await unknown(client()(server.url, { action }), code);
    expect(server.keys()).toEqual([key]);
  });

  test.each([MISS, REPLAYED])("a refusal with %o ends the doubt", async (headers) => {
    const server = await serve(drop, reply(402, headers));
    const action = newAction();
    expect((await client()(server.url, { action })).status).toBe(402);
    expect(pendingKey(action)).toBeUndefined();
  });

  test("a redirect to the login page does not end the doubt", async () => {
    const server = await serve(drop, reply(302, { Location: "/login" }), reply(200));
    await unknown(client()(server.url), "unconfirmed");
  });

  test("a double click shares the key, which lasts until both halves are answered", async () => {
    const [first, second] = [held(), held()];
    const server = await serve(first.step, second.step);
    const action = newAction();
    const calls = [client()(server.url, { action }), client()(server.url, { action })];
    await second.arrived;
    await first.answer(reply(402, MISS));
    await Promise.race(calls);
    expect(server.keys()).toEqual([pendingKey(action)]);
    await second.answer(reply(201));
    await Promise.all(calls);
    expect(pendingKey(action)).toBeUndefined();
  });

  test("one half's 401 does not end the other half's doubt", async () => {
    const first = held();
    const server = await serve(first.step, drop);
    const action = newAction();
    const call = client()(server.url, { action });
    await first.arrived;
    const { key } = await unknown(client()(server.url, { action }), "no-answer");
    await first.answer(reply(401));
    await unknown(call, "unconfirmed");
    expect(pendingKey(action)).toBe(key);
  });

  test("an unsettled action is not sent to another path, nor with another key", async () => {
    const server = await serve(drop);
    const [action, post] = [newAction(), client({ attempts: 1 })];
    const { key } = await unknown(post(server.url, { action }), "no-answer");
    expect((await unknown(post(`${server.origin}/other`, { action }), "action-mismatch")).key).toBe(key);
    await unknown(post(server.url, { action, method: "PUT" }), "action-mismatch");
    await unknown(post(server.url, { action, headers: { "Idempotency-Key": "new" } }), "action-mismatch");
    expect(server.seen).toHaveLength(1);
  });

  test("a key that the server may have forgotten is not sent, until the app retires it", async () => {
    const server = await serve(drop, reply(201));
    const [action, post] = [newAction(), client({ attempts: 1 })];
    const { key } = await unknown(post(server.url, { action }), "no-answer");
    vi.setSystemTime(Date.now() + 24 * 3_600_000);
    onTestFinished(() => void vi.useRealTimers());
    await unknown(post(server.url, { action }), "key-expired");
    retireKey(action, "another key");
    await unknown(post(server.url, { action }), "key-expired");
    expect(server.seen).toHaveLength(1);
    retireKey(action, key);
    expect((await post(server.url, { action })).status).toBe(201);
    expect(server.keys()).toHaveLength(2);
  });

  test("after a reload in mid-call, the key is the same and a 401 proves nothing", async () => {
    const [action, items] = [newAction(), new Map<string, string>()];
    let atReload!: typeof items;
    const server = await serve((response) => ((atReload = new Map(items)), reply(201)(response)), reply(401));
    await client({ storage: mapStorage(items) })(server.url, { action });
    await unknown(client({ storage: mapStorage(atReload) })(server.url, { action }), "unconfirmed");
    expect(server.keys()).toHaveLength(1);
  });

  const fail = () => {
    throw new Error("blocked");
  };
  test.each([
    ["throws", { getItem: fail, setItem: fail, removeItem: fail }],
    ["holds rubbish", { ...mapStorage(), getItem: () => "{" }],
  ])("with storage that %s, the page still remembers", async (_, storage) => {
    const server = await serve(drop, reply(201));
    const [action, post] = [newAction(), client({ attempts: 1, storage })];
    await unknown(post(server.url, { action }), "no-answer");
    await post(server.url, { action });
    expect(server.keys()).toHaveLength(1);
    expect(pendingKey(action, { storage })).toBeUndefined();
  });
});

// With its fetch adapter, axios is told to follow no redirect.
describe.each(clients.slice(0, 2))("$name after a redirect", ({ client }) => {
  const toReceipt = reply(303, { Location: "/receipt" });

  test("the receipt is the answer", async () => {
    const server = await serve(toReceipt, reply(200));
    expect((await client()(server.url)).status).toBe(200);
  });

  test("an error from the receipt is not a refusal of the payment", async () => {
    const server = await serve(toReceipt, reply(404));
    await unknown(client()(server.url), "unconfirmed");
  });

  test("307 takes the key and the body along", async () => {
    const server = await serve(drop, reply(307, { Location: "/moved" }), reply(201, REPLAYED));
    expect((await client()(server.url, { body: "500" })).status).toBe(201);
    expect(String(server.seen[2]!.body)).toBe("500");
    expect(server.keys()).toHaveLength(1);
  });
});
