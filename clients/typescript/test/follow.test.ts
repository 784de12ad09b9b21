import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { pendingKey } from "../src/index.js";
import { clients, drop, newAction, REPLAYED, reply, serve, unknown } from "./support.js";

const JOB = "/.semel/operations/1";
const accepted = reply(202, { Location: JOB });
const job = (status: string) => reply(200, {}, JSON.stringify({ status, steps: [], response: null }));

describe.each(clients)("$name", ({ client }) => {
  const post = client({ follow: true, attempts: 1 });

  test("a 202 is the answer unless it is to be followed", async () => {
    const server = await serve(accepted);
    expect((await client()(server.url)).status).toBe(202);
  });

  test("Semel's job is polled, and then the request fetches its exact bytes", async () => {
    const body = Buffer.from([0, 255, 128]);
    const polls = [job("started"), drop, reply(503), job("running"), job("completed")];
    const server = await serve(accepted, ...polls, reply(201, REPLAYED, body));
    const headers = { Authorization: "Bearer ann", "Content-Type": "text/plain" };
    const action = newAction();
    expect(await post(`${server.url}?a=1`, { body: "500", headers, action })).toEqual({ status: 201, body });
    expect(server.lines()).toEqual(["POST /pay?a=1", ...polls.map(() => `GET ${JOB}`), "POST /pay?a=1"]);
    expect(server.seen.map(({ body }) => String(body))).toEqual(["500", ...polls.map(() => ""), "500"]);
    expect(server.seen[1]!.headers.authorization).toBe("Bearer ann");
    expect(server.seen[1]!.headers["content-type"]).toBeUndefined();
    expect(server.keys()).toHaveLength(1);
    expect(pendingKey(action)).toBeUndefined();
  });

  test("a job that failed gives its refusal", async () => {
    const server = await serve(accepted, job("compensating"), job("failed"), reply(402, REPLAYED));
    expect((await post(server.url)).status).toBe(402);
  });

  test.each([
    ["needs_attention", job("needs_attention")],
    ["unconfirmed", reply(401)],
    ["unconfirmed", reply(404)],
  ])("the key outlives a poll that ends in %s (case %#)", async (code, step) => {
    const server = await serve(accepted, step);
    const action = newAction();
    const { key } = await unknown(post(server.url, { action }), code);
    expect(pendingKey(action)).toBe(key);
    expect(server.seen).toHaveLength(2);
  });

  test("the budget bounds the polling", async () => {
    const server = await serve(accepted, job("running"));
    const call = client({ follow: true, budgetMs: 200 })(server.url);
    await expect(call).rejects.toMatchObject({ name: "OutcomeUnknownError" });
  });

  test("a stream is not sent again for the result", async () => {
    const server = await serve(accepted, job("completed"));
    await unknown(post(server.url, { body: Readable.from([Buffer.from("500")]) }), "completed");
    expect(server.lines()).toEqual(["POST /pay", `GET ${JOB}`]);
  });

  test("another server's location is polled for as long as it says 202", async () => {
    const moved = reply(202, { Location: "2" });
    const server = await serve(reply(202, { Location: "/jobs/1" }), reply(202), moved, reply(200, {}, "done"));
    expect(String((await post(server.url)).body)).toBe("done");
    expect(server.lines()).toEqual(["POST /pay", "GET /jobs/1", "GET /jobs/1", "GET /jobs/2"]);
  });

  test("nothing goes to another origin", async () => {
    const other = await serve(reply(200));
    const there = { Location: other.url };
    const schemeless = { Location: other.url.replace("http:", "") };
    for (const steps of [
      [reply(202, there)],
      [reply(202, schemeless)],
      [accepted, reply(202, there)],
      [accepted, reply(303, there)],
    ]) {
      const server = await serve(...steps);
      await unknown(post(server.url, { headers: { "X-Api-Key": "secret" } }), "unconfirmed");
    }
    expect(other.seen).toEqual([]);
  });

  test.each([{}, { Location: "http://" }])("a 202 with %o is not taken for the result", async (headers) => {
    const server = await serve(reply(202, headers));
    expect((await unknown(post(server.url), "unconfirmed")).response?.status).toBe(202);
  });
});
