import axe from "axe-core";
import { expect } from "vitest";
import { checkAccess, focused, open, press, sees, test } from "./fixtures.js";

test("every view has labels and contrast, and fits a narrow window", async ({ page, gateway }) => {
  await gateway.doubt(["a", "b".repeat(255)]);
  await gateway.post("done");
  await page.addInitScript(axe.source);
  await page.goto("/");
  await checkAccess(page);
  await open(page, gateway);
  await sees(page, "2 operations in doubt.");
  await checkAccess(page);
  await page.goto("/#/search?key=done");
  await sees(page, "1 operation");
  await checkAccess(page);
  await press(page, "ArrowDown", "Enter");
  await sees(page, "Stored response");
  await checkAccess(page);
  await press(page, "g", "d");
  await sees(page, "2 doubts");
  await press(page, "j", "x");
  await checkAccess(page);
  await press(page, "r", "ArrowDown");
  await checkAccess(page);
  await press(page, "Enter");
  await sees(page, "Back");
  await checkAccess(page);
});

test("a dialog keeps the focus, and gives it back", async ({ page, gateway }) => {
  await gateway.doubt(["a"]);
  await open(page, gateway, "doubts");
  await sees(page, "1 doubt");
  await press(page, "j");
  for (const opening of [["?"], ["r"], ["r", "ArrowDown"]]) {
    await press(page, ...opening);
    for (const key of [...Array(8).fill("Shift+Tab"), ...Array(8).fill("Tab")]) {
      await press(page, key);
      expect(await page.evaluate(() => document.querySelector("dialog :focus-visible") !== null)).toBe(true);
    }
    await press(page, "Escape");
    await page.locator("dialog").waitFor({ state: "detached" });
    expect(await focused(page)).toBe("Operations in doubt");
  }
});

test("the theme and the shortcuts can be switched, and stay so", async ({ page, gateway }) => {
  const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  await open(page, gateway);
  const light = await background();
  await page.getByRole("button", { name: "Switch light and dark" }).click();
  await press(page, "?");
  await page.getByLabel("Use single-key shortcuts").uncheck();
  await page.reload();
  await sees(page, "Connected");
  await press(page, "?");
  expect(await page.locator("dialog").count()).toBe(0);
  expect(await background()).not.toBe(light);
});
