import { expect, vi } from "vitest";
import { listedKeys, open, press, sees, test } from "./fixtures.js";

const MARKUP = "<img/src=x/onerror=alert(1)>&amp;#?";

test("a key is found on each path, and opens with its history and response", async ({ page, gateway }) => {
  const body = '{"amount":12345678901234567890}';
  gateway.script = () => ({ status: 201, headers: { Location: "/payments/1" }, body });
  await gateway.post("order-1");
  await gateway.post("order-2");
  // The list is oldest first, and within one millisecond by id.
  const { started_at } = await gateway.find("order-1");
  await vi.waitUntil(() => Date.now() > Date.parse(started_at));
  await gateway.doubt(["order-1"], "/refunds/1");
  await open(page, gateway);

  await press(page, "/");
  await page.getByRole("searchbox").waitFor();
  await page.keyboard.type("order-1\n");
  await sees(page, "2 operations");
  expect(await page.locator(".rows .state").allTextContents()).toEqual(["Done", "In doubt"]);
  await press(page, "ArrowDown", "Enter");
  await sees(page, body);
  await sees(page, "/payments/1");
  expect(await page.locator(".timeline h3").allTextContents()).toEqual([
    "Started",
    expect.stringMatching(/^Result stored \+/),
  ]);

  await page.goBack();
  await sees(page, "2 operations");
});

test("keys, paths, headers, remarks and bodies are shown as text", async ({ page, gateway }) => {
  await gateway.doubt([MARKUP], "/refunds/<b>bold</b>");
  await open(page, gateway, "doubts");
  await sees(page, "1 doubt");
  expect(await listedKeys(page)).toEqual([MARKUP]);
  await sees(page, /^\/refunds\/(<b>|%3Cb%3E)bold/);

  const response = {
    status: 200,
    headers: { "Content-Type": "text/html", Link: MARKUP },
    body: `<script>alert(1)</script>\r\n\tpaid \u202e001\u001b[2J\u200b`,
  };
  const { id } = await gateway.find(MARKUP);
  await gateway.ask(`keys/${id}/resolve`, { outcome: "done", response, note: "<b>seen</b>\u2067" });
  await press(page, "j", "Enter");
  await sees(page, "<b>seen</b>U+2067");
  await sees(page.locator(".headers"), MARKUP);
  expect(await page.locator("pre").textContent()).toBe("<script>alert(1)</script>\r\n\tpaid U+202E001U+001B[2JU+200B");
  expect(await page.locator("main :is(img, script, b)").count()).toBe(0);

  await page.getByRole("link", { name: MARKUP }).click();
  await sees(page, "1 operation");
  expect(await page.getByRole("searchbox").inputValue()).toBe(MARKUP);
});

test("a search follows empty pages, and says so when it is cancelled", async ({ page, gateway }) => {
  await gateway.post("late");
  // Only a large shared store gives empty pages, so these are put in front of the real one.
  let [pages, endless] = [0, true];
  await page.route("**/api/keys?*", async (route) => {
    if (++pages < 3) await route.fulfill({ json: { items: [], next_cursor: "more" } });
    else if (!endless) await route.continue({ url: route.request().url().replace("&cursor=more", "") });
  });
  await open(page, gateway, "search?key=late");
  await sees(page, "Reading… 0 operations in 2 pages so far");
  await page.getByRole("button", { name: "Cancel" }).click();
  await sees(page, "Stopped after 0 operations. There may be more");

  [pages, endless] = [0, false];
  await page.getByRole("button", { name: "Search" }).click();
  await sees(page, "1 operation");
});

test("what is missing or broken is said", async ({ page, gateway }) => {
  await open(page, gateway, "search?key=nobody");
  await sees(page, "No operation has this key");
  for (const [address, text] of /** @type {const} */ ([
    [`operations/${"0".repeat(64)}`, "No such operation"],
    ["operations/../info", /64 hex digits/],
    ["nowhere", "Not found"],
    ["doubts?since=yesterday-ish", /^Failed after 0 doubts/],
  ])) {
    await page.goto(`/#/${address}`);
    await sees(page, text);
  }
  await gateway.kill();
  await page.goto("/#/doubts");
  await sees(page.getByRole("alert"), /The gateway did not answer/);
  await gateway.start();
  await page.getByRole("button", { name: "Try again" }).click();
  await sees(page, "Nothing is in doubt");
});

test("a body that is not text is not shown, and a forgotten key runs again", async ({ page, gateway }) => {
  gateway.script = () => ({ status: 200, body: Buffer.from([0xff, 0xfe, 0]) });
  await gateway.post("once");
  await open(page, gateway, `operations/${(await gateway.find("once")).id}`);
  await sees(page, /^The body is not shown/);
  await page.getByRole("button", { name: "Forget…" }).click();
  await sees(page, /carried out a second time/);
  await press(page, "Tab", "Enter");
  await sees(page, "No such operation");
  expect((await gateway.post("once")).cache).toBe("MISS");
});
