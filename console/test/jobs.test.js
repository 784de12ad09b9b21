import axe from "axe-core";
import { expect, vi } from "vitest";
import { checkAccess, focused, listedKeys, open, press, sees, testWith } from "./fixtures.js";

/** @import { Page } from "playwright-core" */
/** @import { Gateway } from "./rig.js" */

const MARKUP = "<img/src=x/onerror=alert(1)>";
const STEPS = ["reserve", "charge", "ship"].map(
  (name) => `[[saga.step]]
name = "${name}"
action = "API_URL/${name}"
compensate = "API_URL/undo-${name}"
idempotent = false
`,
);
const SETTINGS = `[[route]]
path = "/payments"
saga = "order"
authorize = "none"
[[saga]]
name = "order"
${STEPS.join("")}`;

const test = testWith(SETTINGS);

/** Waits for the key's job to have this status. @param {Gateway} gateway @param {string} key @param {string} status */
async function reaches(gateway, key, status) {
  await vi.waitUntil(async () => (await gateway.find(key)).job?.status === status, { timeout: 20_000 });
  return gateway.ask(`jobs/${(await gateway.find(key)).id}`);
}

/** Leaves a job stuck at `charge`. `calls` gets the later ones. @param {Gateway} gateway @param {string} key */
async function stuck(gateway, key) {
  gateway.script = ({ url }) => ({ status: url === "/charge" ? 500 : 200 });
  await gateway.post(key);
  const job = await reaches(gateway, key, "needs_attention");
  /** @type {unknown[]} */
  const calls = [];
  gateway.script = ({ url }) => (calls.push(url), { status: 200 });
  return { job, calls };
}

/** @param {Page} page */
const titles = async (page) =>
  (await page.locator(".timeline h3").allTextContents()).map((title) => title.replace(/ \+.*/, ""));

test("a stuck job comes first, and is retried by keyboard after a warning", async ({ page, gateway }) => {
  await gateway.post("older");
  await reaches(gateway, "older", "completed");
  const { calls } = await stuck(gateway, MARKUP);
  await page.addInitScript(axe.source);
  await open(page, gateway, "jobs?status=all");
  await sees(page, "2 jobs");
  expect(await listedKeys(page)).toEqual([MARKUP, "older"]);
  await checkAccess(page);
  await page.goto("/#/search");
  await page.getByRole("searchbox").waitFor();
  await press(page, "Escape", "g", "j");
  await sees(page, "1 job");
  await press(page, "j", "Enter");
  await sees(page, "Not begun: ship");
  expect(await titles(page)).toEqual(["Accepted", "reserve: done", "charge: stuck"]);
  await checkAccess(page);

  await press(page, "t", "Tab");
  await page.keyboard.type("<b>why</b>\n");
  await sees(page, /is not idempotent, so it may run twice/);
  await checkAccess(page);
  expect([await focused(page), calls]).toEqual(["Back", []]);
  await press(page, "Tab", "Enter");
  await reaches(gateway, MARKUP, "completed");
  await sees(page, "<b>why</b>");
  await press(page, ".");
  await sees(page, "Completed");
  expect(calls).toEqual(["/charge", "/ship"]);
  expect((await titles(page)).slice(2)).toEqual(["charge: done", "Told to retry at charge", "ship: done", "Completed"]);
  expect(await page.locator("main :is(img, b)").count()).toBe(0);
});

test("compensating says what is undone, and leaves out a step that did not run", async ({ page, gateway }) => {
  const { job, calls } = await stuck(gateway, "a");
  await open(page, gateway, `jobs/${job.id}`);
  await sees(page, "Compensate…");
  await press(page, "c", "Enter");
  await sees(page, /Semel undoes "charge", then "reserve"\./);
  await press(page, "Enter", "Space", "Enter");
  await sees(page, /Semel undoes "reserve"\./);
  await press(page, "Tab", "Enter");
  await reaches(gateway, "a", "failed");
  expect(calls).toEqual(["/undo-reserve"]);
});

test("a resolved step is not called again", async ({ page, gateway }) => {
  const { job, calls } = await stuck(gateway, "a");
  await open(page, gateway, `operations/${job.id}`);
  await page.getByRole("link", { name: "Open its job" }).click();
  await sees(page, "Retry…");
  await press(page, "r", "Enter");
  await sees(page, /The job goes on with "ship"/);
  await press(page, "Tab", "Enter");
  await reaches(gateway, "a", "completed");
  expect(calls).toEqual(["/ship"]);
});

test("an order does not fall on a later stoppage", async ({ page, gateway }) => {
  const { job } = await stuck(gateway, "a");
  await open(page, gateway, `jobs/${job.id}`);
  await sees(page, "Retry…");
  await press(page, "t", "Enter");
  gateway.script = () => ({ status: 500 });
  await gateway.ask(`jobs/${job.id}/resolve`, { stoppage: job.stoppage.id });
  await reaches(gateway, "a", "needs_attention");
  await press(page, "Tab", "Enter");
  await sees(page, /stopped again/);
  await press(page, "Enter");
  await sees(page, /^ship: stuck/);
  expect((await gateway.ask(`jobs/${job.id}`)).interventions).toHaveLength(1);
});
