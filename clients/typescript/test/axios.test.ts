import axios, { type AxiosError, type AxiosResponse, type CreateAxiosDefaults } from "axios";
import { expect, test, vi } from "vitest";
import { type OutcomeUnknownError, pendingKey, withIdempotency } from "../src/index.js";
import { drop, newAction, QUICK, REPLAYED, reply, serve, unknown } from "./support.js";

const create = (defaults?: CreateAxiosDefaults) => withIdempotency(axios.create(defaults), QUICK);

test("transforms and interceptors run once for a call", async () => {
  const server = await serve(drop, reply(502), reply(201, {}, "paid"));
  const api = create({
    transformRequest: (data) => `[${data}]`,
    transformResponse: (data) => `(${data})`,
  });
  const interceptor = vi.fn(<T>(value: T) => value);
  api.interceptors.request.use(interceptor as never);
  api.interceptors.response.use(interceptor as never);
  expect((await api.post(server.url, "500")).data).toBe("(paid)");
  expect(server.seen.map(({ body }) => String(body))).toEqual(["[500]", "[500]", "[500]"]);
  expect(interceptor).toHaveBeenCalledTimes(2);
});

test("defaults apply once, and an interceptor can still take one away", async () => {
  const server = await serve(drop, reply(201));
  const api = create({ baseURL: `${server.origin}/v1`, params: { a: 1 }, headers: { "X-Shop": "1" } });
  api.interceptors.request.use((config) => (config.headers.delete("X-Shop"), config));
  await api.post("/pay", { amount: 500 }, { params: { b: 2 } });
  await api.post("/pay");
  expect(server.lines()).toEqual(["POST /v1/pay?a=1&b=2", "POST /v1/pay?a=1&b=2", "POST /v1/pay?a=1"]);
  expect(server.seen[1]!.headers).toMatchObject({ "content-type": "application/json" });
  expect(server.seen[1]!.headers["x-shop"]).toBeUndefined();
  expect(server.keys()).toHaveLength(2);
});

test("a refusal is an AxiosError unless validateStatus says otherwise", async () => {
  const server = await serve(reply(402, {}, '{"error": "short"}'));
  const refusal = { isAxiosError: true, response: { status: 402, data: { error: "short" } } };
  await expect(create().post(server.url)).rejects.toMatchObject(refusal);
  expect((await create({ validateStatus: null }).post(server.url)).status).toBe(402);
});

test("validateStatus cannot pass an unknown outcome as an answer", async () => {
  const server = await serve(reply(500, {}, '{"error": "oops"}'));
  const error = await unknown<AxiosResponse>(create({ validateStatus: () => true }).post(server.url), "unconfirmed");
  expect(error.response?.data).toEqual({ error: "oops" });
});

test("an interceptor that refreshes a token and resends keeps the key", async () => {
  const server = await serve(drop, reply(401), reply(201, REPLAYED));
  const api = create();
  api.interceptors.response.use(null, (error: AxiosError | OutcomeUnknownError<AxiosResponse>) => {
    const { config } = error.response!;
    config.headers.setAuthorization("Bearer new");
    return api.request(config);
  });
  const action = newAction();
  expect((await api.post(server.url, { amount: 500 }, { action })).status).toBe(201);
  expect(server.keys()).toHaveLength(1);
  expect(server.seen[2]).toMatchObject({ body: server.seen[0]!.body, headers: { authorization: "Bearer new" } });
  expect(pendingKey(action)).toBeUndefined();
});

test("resending a config does not nest the retries", async () => {
  const server = await serve(reply(429));
  const api = create();
  const { config } = (await api.post(server.url).catch((error: unknown) => error)) as AxiosError;
  await expect(api.request(config!)).rejects.toMatchObject({ status: 429 });
  expect(server.seen).toHaveLength(2 * QUICK.attempts);
});

test("a cancel token counts as an abort", async () => {
  const source = axios.CancelToken.source();
  const server = await serve(() => source.cancel());
  await unknown(create().post(server.url, null, { cancelToken: source.token }), "aborted");
});

test("a call's own adapter sends each attempt", async () => {
  const server = await serve(drop, reply(201));
  const adapter = vi.fn(axios.getAdapter("http"));
  await create().post(server.url, null, { adapter });
  expect(adapter).toHaveBeenCalledTimes(2);
});

test("a streamed response, which could break off unseen, is refused", async () => {
  const server = await serve(reply(201));
  await expect(create().post(server.url, null, { responseType: "stream" })).rejects.toThrow("responseType");
  expect(server.seen).toEqual([]);
});
