// The real gateway, in front of an API that counts its calls.
import { describe, expect, onTestFinished, test } from "vitest";
import { startSemel } from "../../../examples/checkout/programs.js";
import { startBadNetwork } from "../../../examples/checkout/shop.js";
import { pendingKey } from "../src/index.js";
import { clients, drop, held, newAction, reply, serve, type Step, unknown } from "./support.js";

async function guarded(settings: string, ...steps: Step[]) {
  const api = await serve(...steps);
  const semel = await startSemel(api.origin, `store_timeout = "30s"\n[defaults]\n${settings}`);
  onTestFinished(semel.stop);
  const network = { toLose: 0 };
  const { url, stop } = await startBadNetwork(semel.url, network);
  onTestFinished(stop);
  return { api, network, url: `${url}/pay` };
}

// In one piece, so that it is stored before its head can be lost. Or a quick retry might find it still running.
const paid = reply(201, { "Content-Length": 4 }, "paid");
const PAID = { status: 201, body: Buffer.from("paid") };

describe.each(clients.slice(0, 2))("$name", ({ client }) => {
  test("lost responses make one charge", async () => {
    const { api, network, url } = await guarded('fingerprint = "bytes"', paid);
    const body = new FormData();
    body.set("amount", "500");
    network.toLose = 2;
    expect(await client()(url, { body })).toEqual(PAID);
    expect([api.seen.length, network.toLose]).toEqual([1, 0]);
  });

  test("a slow answer is waited for, through 504 and 409", async () => {
    const work = held();
    // Connecting to the API must fit into the time-out too.
    const { api, url } = await guarded('timeout = "2s"', work.step);
    const action = newAction();
    const impatient = client({ attempts: 1 });
    expect((await unknown(impatient(url, { action }), "in-progress")).response?.status).toBe(504);
    expect((await unknown(impatient(url, { action }), "in-progress")).response?.status).toBe(409);
    const call = client({ attempts: 30 })(url, { action });
    await work.answer(paid);
    expect(await call).toEqual(PAID);
    expect(api.seen).toHaveLength(1);
  });

  test("the API's own 409 is the answer, even after a loss", async () => {
    const { api, network, url } = await guarded("", reply(409, { "Retry-After": 0 }));
    network.toLose = 1;
    expect((await client()(url)).status).toBe(409);
    expect(api.seen).toHaveLength(2);
  });

  test.each([
    ["fails", reply(500)],
    ["hangs up", drop],
  ])("an API that %s leaves the action in doubt", async (_, step) => {
    const { api, url } = await guarded("", step);
    const [action, post] = [newAction(), client({ budgetMs: 25_000 })];
    await unknown(post(url, { action }), "outcome-unknown");
    await unknown(post(url, { action }), "outcome-unknown");
    expect(api.seen).toHaveLength(1);
  });

  test("after a loss, neither an edit nor another login makes a second charge", async () => {
    const { api, network, url } = await guarded("", paid);
    const post = client({ attempts: 1 });
    const order = { action: newAction(), body: "500", headers: { Authorization: "Bearer old" } };
    network.toLose = 1;
    await unknown(post(url, order), "no-answer");
    await unknown(post(url, { ...order, body: "600" }), "payload-mismatch");
    await unknown(post(url, { ...order, headers: { Authorization: "Bearer new" } }), "caller-mismatch");
    expect(await post(url, order)).toEqual(PAID);
    expect([api.seen.length, pendingKey(order.action)]).toEqual([1, undefined]);
  });

  test("a response that was not kept is not taken for a refusal", async () => {
    const { network, url } = await guarded("keep_response = false", paid);
    network.toLose = 1;
    await unknown(client()(url), "response-not-kept");
  });

  describe("on an async route", () => {
    const ASYNC = 'mode = "async"';
    const order = { body: "500", headers: { Authorization: "Bearer ann" } };

    test("a lost 202 is asked for again, and followed to the exact bytes", async () => {
      const work = held();
      const { api, network, url } = await guarded(ASYNC, work.step);
      const [action, body] = [newAction(), Buffer.from([0, 255, 128])];
      network.toLose = 1;
      const call = client({ follow: true })(url, { ...order, action });
      await expect.poll(() => network.toLose).toBe(0);
      expect((await client()(url, { ...order, action })).status).toBe(202);
      await work.answer(reply(201, {}, body));
      expect(await call).toEqual({ status: 201, body });
      expect([api.seen.length, pendingKey(action)]).toEqual([1, undefined]);
    });

    test("a refusal is the result, and is not run again", async () => {
      const { api, url } = await guarded(ASYNC, reply(402));
      expect((await client({ follow: true })(url, order)).status).toBe(402);
      expect(api.seen).toHaveLength(1);
    });

    test("a job in doubt keeps its action's key", async () => {
      const { api, url } = await guarded(ASYNC, drop);
      const [action, post] = [newAction(), client({ follow: true })];
      await unknown(post(url, { ...order, action }), "needs_attention");
      await unknown(post(url, { ...order, action }), "needs_attention");
      expect(api.seen).toHaveLength(1);
    });
  });
});
