import { expect } from "vitest";
import { open, sees, test } from "./fixtures.js";

/** @import { Page } from "playwright-core" */

/** @param {Page} page @param {string} name */
const card = (page, name) => page.getByRole("region", { name, exact: true });

/** Whether any line has left the bottom of its chart. @param {Page} page @param {string} name */
function hasRisen(page, name) {
  const lines = card(page, name).locator(".area path:not(.under)");
  return lines.evaluateAll((all) => all.some((line) => /** @type {SVGPathElement} */ (line).getBBox().y < 99));
}

test("the charts move with the traffic, for all routes or one", async ({ page, gateway }) => {
  await open(page, gateway);
  await sees(card(page, "First runs"), /no requests$/);
  expect(await hasRisen(page, "First runs")).toBe(false);

  await gateway.post("a");
  await gateway.post("a");
  await gateway.post("a", "/payments", '{"other":1}');
  await gateway.doubt(["b"], "/refunds/1");
  await sees(card(page, "First runs"), /50\.0% of requests$/);
  await sees(card(page, "Replays"), /25\.0% of requests$/);
  await sees(card(page, "Conflicts"), /25\.0% of requests$/);
  for (const name of ["First runs", "Replays", "Conflicts", "Store latency"]) {
    expect(await hasRisen(page, name), name).toBe(true);
  }
  await sees(page, /^1 operation in doubt\. The oldest has waited \d+ s\./);

  await page.getByRole("link", { name: "/refunds/**" }).click();
  await sees(card(page, "First runs"), /100\.0% of requests$/);
  expect(await hasRisen(page, "Replays")).toBe(false);
});

test("a gateway that goes away and starts again leaves a gap, and no false rate", async ({ page, gateway }) => {
  await gateway.post("before");
  await open(page, gateway);
  await sees(card(page, "First runs"), /no requests$/);
  await gateway.kill();
  await sees(page, /^The gateway has not answered since/);
  await sees(page, "Not answering");
  await gateway.start();
  await sees(page, "Connected");
  expect(await card(page, "First runs").locator(".gap").allTextContents()).toEqual(["no answer", "restarted"]);
  await sees(card(page, "First runs"), /^0\/s no requests$/);

  await gateway.post("after");
  await sees(card(page, "First runs"), /100\.0% of requests$/);
  expect(await card(page, "First runs").locator(".area g").count()).toBe(2);
});
