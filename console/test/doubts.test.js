import { expect } from "vitest";
import { focused, listedKeys, open, press, sees, test } from "./fixtures.js";

/** @import { Page } from "playwright-core" */

/** @param {number} amount */
const keys = (amount) => Array.from({ length: amount }, (_, index) => `key-${index}`);

/** From the list to the report, by keyboard. @param {Page} page @param {string} these */
async function resolveAsNotDone(page, these) {
  await press(page, "r", "Space", "Tab", "Enter");
  await sees(page, `Resolve ${these} as not done?`);
  await press(page, "Tab", "Enter");
}

/** @param {Page} page */
async function closeReport(page) {
  await press(page, "Enter");
  await page.locator("dialog").waitFor({ state: "detached" });
}

test("one doubt is resolved as done, by keyboard", async ({ page, gateway }) => {
  await gateway.doubt(["paid"]);
  await open(page, gateway, "doubts");
  await sees(page, "1 doubt");
  await press(page, "j", "Enter");
  await sees(page, /^Fell in doubt/);

  await press(page, "r", "ArrowDown", "Tab");
  await page.keyboard.type("201");
  await press(page, "Tab", "Control+End");
  await page.keyboard.type("\nX-Receipt: 1\nX-Receipt 2");
  await press(page, "Tab");
  await page.keyboard.type('{"id":"é"}');
  await press(page, "Tab");
  await page.keyboard.type("in the ledger\n");
  expect(await page.locator("textarea:focus:invalid").count()).toBe(1);
  await press(page, "Control+End", "ArrowLeft", "ArrowLeft", ":", "Tab", "Tab", "Enter");
  await sees(page, /will get status 201 with the body you gave \(11 bytes\)/);
  expect((await gateway.post("paid")).status).toBe(409);

  await press(page, "Tab", "Enter");
  await sees(page, "Resolved 1 of 1");
  await closeReport(page);
  await sees(page, /^Resolved as done by an operator/);
  await sees(page, "in the ledger");
  expect(await gateway.post("paid")).toMatchObject({
    status: 201,
    cache: "HIT",
    headers: { "content-type": "application/json", "x-receipt": "1, 2" },
    body: '{"id":"é"}',
  });
});

test("the selected doubts are resolved as not done, and no others", async ({ page, gateway }) => {
  await gateway.doubt(keys(6));
  await open(page, gateway, "doubts");
  await sees(page, "6 doubts");
  const shown = await listedKeys(page);
  await press(page, "j", "x", "j", "j", "j", "k", "Space", "j", "j", "X");
  await resolveAsNotDone(page, "4 doubts");
  await sees(page, "Resolved 4 of 4");
  await closeReport(page);
  await sees(page, "2 doubts");
  expect(await focused(page)).toBe("Operations in doubt");
  const retries = await Promise.all(shown.map(async (key) => (await gateway.post(key)).cache));
  expect(retries).toEqual(["MISS", "PENDING", "MISS", "MISS", "MISS", "PENDING"]);
});

test("nothing is sent without an answer and a confirmation", async ({ page, gateway }) => {
  await gateway.doubt(["open"]);
  await open(page, gateway, "doubts");
  await sees(page, "1 doubt");
  await press(page, "j", "r", "Enter");
  await sees(page, "Resolve 1 doubt");
  await press(page, "Space", "Enter");
  await sees(page, "If the API did carry it out, it will be carried out twice.");
  expect(await focused(page)).toBe("Back");
  await press(page, "Enter", "Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
  expect((await gateway.find("open")).state).toBe("in-doubt");
});

test("a result or an attempt that arrives meanwhile is left alone, and reported", async ({ page, gateway }) => {
  await gateway.doubt(["answered", "retried", "untouched"]);
  await open(page, gateway, "doubts");
  await sees(page, "3 doubts");

  const response = { status: 201, headers: {}, body: "first" };
  await gateway.ask(`keys/${(await gateway.find("answered")).id}/resolve`, { outcome: "done", response });
  await gateway.ask(`keys/${(await gateway.find("retried")).id}/resolve`, { outcome: "not_done" });
  await gateway.doubt(["retried"]);

  await press(page, "a");
  await resolveAsNotDone(page, "3 doubts");
  await sees(page, "Resolved 1 of 3");
  const rows = await page.locator("dialog .rows [role=row]").allTextContents();
  expect(rows.sort()).toEqual([
    expect.stringMatching(/^answeredConflict./),
    expect.stringMatching(/^retriedConflict./),
  ]);
  expect(await gateway.post("answered")).toMatchObject({ cache: "HIT", body: "first" });
  expect((await gateway.post("retried")).cache).toBe("PENDING");
  expect((await gateway.post("untouched")).cache).toBe("MISS");

  await closeReport(page);
  await sees(page, "1 doubt");
  expect(await listedKeys(page)).toEqual(["retried"]);
});

test("a verdict that gets no answer is not called resolved", async ({ page, gateway }) => {
  await gateway.doubt(keys(2));
  await open(page, gateway, "doubts");
  await sees(page, "2 doubts");
  await gateway.kill();
  await press(page, "a");
  await resolveAsNotDone(page, "2 doubts");
  await sees(page, /^2 operations: may or may not have been resolved/);
  await closeReport(page);
  await sees(page, "Resolve 2 selected…");
});

test("filters are part of the link, with times in UTC", async ({ page, gateway }) => {
  await gateway.doubt(["a", "b"], "/refunds/1", 502);
  await gateway.doubt(["c"], "/refunds/1");
  await gateway.doubt(["d"], "/payments", 502);
  await open(page, gateway, "doubts");
  await page.getByLabel("Route").selectOption("/refunds/**");
  await sees(page, "3 doubts");
  await page.getByLabel("Status").fill("502");
  await page.getByLabel("Since").fill("2020-01-02T03:04:05");
  await page.getByRole("button", { name: "Filter" }).click();
  await sees(page, "2 doubts");
  expect(await focused(page)).toBe("Filter");
  expect(decodeURIComponent(page.url())).toContain("#/doubts?route=/refunds/**&status=502&since=2020-01-02T03:04:05Z");

  await page.reload();
  await sees(page, "2 doubts");
  expect(await page.getByLabel("Since").inputValue()).toBe("2020-01-02T03:04:05");
  await page.getByLabel("Until").fill("2020-01-03T00:00:01");
  await press(page, "Enter");
  await sees(page, "No doubt matches these filters");
});

test("thousands are listed a screenful at a time, and all that match are resolved", async ({ page, gateway }) => {
  await gateway.doubt(keys(2500));
  await gateway.doubt(["other"], "/refunds/1");
  await open(page, gateway, "doubts?route=/payments");
  await sees(page, "2,500 doubts");
  await press(page, "j", "End", "k");
  expect(await page.getByRole("row").count()).toBeLessThan(50);

  await press(page, "Enter");
  await sees(page, "History");
  await page.goBack();
  await page.locator(".current[aria-rowindex]").waitFor();
  expect(Number(await page.locator(".current").getAttribute("aria-rowindex"))).toBe(2500);

  await press(page, "a");
  await resolveAsNotDone(page, "2,500 doubts");
  await sees(page, "Resolved 2,500 of 2,500");
  await closeReport(page);
  await page.getByRole("link", { name: "Clear" }).click();
  await sees(page, "1 doubt");
  expect(await listedKeys(page)).toEqual(["other"]);
});
