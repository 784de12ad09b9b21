// The checkout page in Chromium, which `CHROMIUM` names. The page and the gateway are on different origins.
import type { AxiosStatic } from "axios";
import { fileURLToPath } from "node:url";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openShop } from "../../../examples/checkout/shop.js";
import type * as client from "../src/index.js";
import { reply, serve, type Step, UUID } from "./support.js";

declare const axios: AxiosStatic;
declare const semel: typeof client;

const PAID = /^Paid/;
const UNKNOWN = /may have gone through/;
const PLAIN_HTTP_HOST = "shop.test";

describe.skipIf(!process.env.CHROMIUM)("in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    const args = [`--host-resolver-rules=MAP ${PLAIN_HTTP_HOST} 127.0.0.1`, "--no-proxy-server"];
    browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args });
  });
  afterAll(() => browser.close());

  async function visit() {
    const shop = await openShop();
    onTestFinished(shop.close);
    const context = await browser.newContext();
    onTestFinished(() => context.close());
    const open = async (url = shop.pageUrl) => {
      const page = await context.newPage();
      await page.goto(url);
      return page;
    };
    const ask = async (path: string, init?: RequestInit) =>
      (await (await fetch(shop.paymentsUrl + path, init)).json()) as Record<string, number>;
    return {
      shop,
      open,
      charges: async () => (await ask("/wallet")).charges,
      hold: (on: boolean) => ask("/hold", { method: "PUT", body: JSON.stringify({ on }) }),
      waiting: async () => (await ask("/hold")).waiting,
    };
  }

  const says = (page: Page, text: RegExp) => expect.poll(() => page.textContent("#status")).toMatch(text);
  const attempts = async (page: Page) =>
    (await page.locator("#attempts li").allTextContents()).map((line) => line.split(": ")[1]);

  async function lose(page: Page, label: string) {
    await page.waitForSelector("#pay:enabled");
    await Promise.all([page.waitForResponse(/\/lose\//), page.selectOption("#lose", { label })]);
  }

  async function loadLibraries(page: Page) {
    await page.addScriptTag({ path: fileURLToPath(new URL("../node_modules/axios/dist/axios.js", import.meta.url)) });
    await page.evaluate('import("@semel/client").then((client) => { window.semel = client; })');
  }

  test("lost responses make one charge, and the next order another", async () => {
    const { open, charges } = await visit();
    const page = await open();
    await lose(page, "the next two responses");
    await page.click("#pay");
    await says(page, PAID);
    expect(await attempts(page)).toEqual(["no answer", "no answer", "201 HIT"]);
    expect(await charges()).toBe(1);
    await page.click("#again");
    await page.click("#pay");
    await expect.poll(charges).toBe(2);
  });

  test("a double click makes one charge", async () => {
    const { open, charges, hold } = await visit();
    const page = await open();
    await hold(true);
    await page.dblclick("#pay");
    await expect.poll(() => attempts(page)).toContain("409 PENDING");
    await hold(false);
    await expect.poll(() => attempts(page)).toEqual(expect.arrayContaining(["201 MISS", "201 HIT"]));
    await says(page, PAID);
    expect(await charges()).toBe(1);
    expect(await page.isDisabled("#pay")).toBe(true);
  });

  test("a reload in mid-payment makes one charge", async () => {
    const { open, charges, hold, waiting } = await visit();
    const page = await open();
    await hold(true);
    await page.fill("#amount", "700");
    await page.click("#pay");
    await expect.poll(waiting).toBe(1);
    await page.reload();
    await says(page, UNKNOWN);
    await hold(false);
    await page.click("#pay");
    await says(page, PAID);
    expect(await charges()).toBe(1);
  });

  test("a second tab learns the result, and the others still cannot pay again", async () => {
    const { open, charges } = await visit();
    const first = await open();
    await lose(first, "every response");
    await first.click("#pay");
    await says(first, UNKNOWN);
    const second = await open();
    const third = await open();
    await says(third, UNKNOWN);
    for (const page of [second, first, third]) {
      await page.reload();
      await says(page, UNKNOWN);
      await page.click("#pay");
      await says(page, PAID);
    }
    expect(await charges()).toBe(1);
  });

  test("a refusal frees the form", async () => {
    const { open, charges } = await visit();
    const page = await open();
    await page.fill("#amount", "999999");
    await page.click("#pay");
    await says(page, /^Not paid/);
    await page.fill("#amount", "500");
    await page.click("#pay");
    await says(page, PAID);
    expect(await charges()).toBe(1);
  });

  test("axios on XMLHttpRequest makes one charge", async () => {
    const { shop, open, charges } = await visit();
    const page = await open();
    await lose(page, "the next two responses");
    await loadLibraries(page);
    const cacheStatus = await page.evaluate(async (baseURL) => {
      const api = semel.withIdempotency(axios.create({ baseURL }), { delayMs: 1 });
      return (await api.post("/payments", { amount: 500 })).headers["x-idempotency-cache-status"] as string;
    }, shop.apiUrl);
    expect([cacheStatus, await charges()]).toEqual(["HIT", 1]);
  });

  /** Lets any page in, and then answers with `steps`. */
  function serveOpenly(...steps: Step[]) {
    return serve((response) => {
      for (const name of ["Allow-Origin", "Allow-Headers", "Expose-Headers"]) {
        response.setHeader(`Access-Control-${name}`, "*");
      }
      (response.req.method === "OPTIONS" ? reply(200) : steps.shift()!)(response);
    });
  }

  test("a poll follows no redirect to another origin", async () => {
    const page = await (await visit()).open();
    await loadLibraries(page);
    const other = await serveOpenly(reply(200), reply(200));
    const steps = [reply(202, { Location: "/job" }), reply(303, { Location: other.url })];
    const server = await serveOpenly(...steps, ...steps);
    const errors = await page.evaluate(async (url) => {
      const options = { follow: true, delayMs: 1 };
      const name = (error: Error) => error.name;
      return [
        await semel.createIdempotentFetch(options)(url, { method: "POST" }).catch(name),
        await semel.withIdempotency(axios.create(), options).post(url).catch(name),
      ];
    }, server.url);
    expect(errors).toEqual(["OutcomeUnknownError", "OutcomeUnknownError"]);
    expect(server.lines().filter((line) => line === "GET /job")).toHaveLength(2);
    expect(other.seen).toEqual([]);
  });

  test("a page that is no secure context gets keys, and resends a form", async () => {
    const { shop, open } = await visit();
    const page = await open(shop.pageUrl.replace("127.0.0.1", PLAIN_HTTP_HOST));
    await loadLibraries(page);
    const server = await serveOpenly(reply(502), reply(201), reply(502), reply(201));
    const secure = await page.evaluate(async (url) => {
      const body = new FormData();
      body.set("amount", "500");
      await semel.createIdempotentFetch({ delayMs: 1 })(url, { method: "POST", body });
      await semel.withIdempotency(axios.create(), { delayMs: 1 }).post(url, body);
      return isSecureContext;
    }, server.url);
    expect(secure).toBe(false);
    const posts = server.seen
      .filter(({ line }) => line === "POST /pay")
      .map(({ headers, body }) => ({ key: headers["idempotency-key"], type: headers["content-type"]!, body }));
    expect([posts[1], posts[3]]).toEqual([posts[0], posts[2]]);
    for (const { key, type, body } of posts) {
      expect(key).toMatch(UUID);
      expect(String(body)).toContain(`--${type.split("boundary=")[1]}--`);
    }
  });
});
