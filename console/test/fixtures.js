import { test as base, expect } from "vitest";
import { Gateway, launchChromium } from "./rig.js";

/** @import { Browser, Locator, Page } from "playwright-core" */

const SETTINGS = `
[[route]]
path = "/payments"

[[route]]
path = "/refunds/**"
`;

/**
 * Each test has a gateway and a tab of its own. It fails if the console throws, breaks its Content-Security-Policy,
 * or asks another origin for anything.
 * @param {string} settings
 */
export const testWith = (settings) =>
  /** @type {typeof base.extend<{browser: Browser, gateway: Gateway, page: Page}>} */ (base.extend)({
    browser: [
      // eslint-disable-next-line no-empty-pattern -- Vitest reads a fixture's needs from this pattern.
      async ({}, use) => {
        const browser = await launchChromium();
        await use(browser);
        await browser.close();
      },
      { scope: "worker" },
    ],
    // eslint-disable-next-line no-empty-pattern -- As above.
    gateway: async ({}, use) => {
      const gateway = await new Gateway(settings).start();
      await use(gateway);
      await gateway.stop();
    },
    page: async ({ browser, gateway }, use) => {
      const context = await browser.newContext({ baseURL: gateway.admin, timezoneId: "Asia/Tokyo" });
      const page = await context.newPage();
      /** @type {string[]} */
      const faults = [];
      page.on("pageerror", (error) => faults.push(String(error.stack)));
      page.on("console", (line) => /Content.Security.Policy|Trusted/.test(line.text()) && faults.push(line.text()));
      page.on("request", (request) => new URL(request.url()).origin !== gateway.admin && faults.push(request.url()));
      await use(page);
      await context.close();
      expect(faults).toEqual([]);
    },
  });

export const test = testWith(SETTINGS);

/** Follows a shared link, and signs in. @param {Page} page @param {Gateway} gateway */
export async function open(page, gateway, address = "") {
  await page.goto(`/#/${address}`);
  await page.getByLabel("Admin token").fill(gateway.token);
  await press(page, "Enter");
  await page.getByRole("navigation").waitFor();
}

/** @param {Page} page @param {string[]} keys */
export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Waits for text to be on the screen. @param {Page | Locator} place @param {string | RegExp} text */
export async function sees(place, text) {
  await place.getByText(text, { exact: true }).filter({ visible: true }).first().waitFor();
}

/** The name of whatever has the focus. @param {Page} page */
export function focused(page) {
  return page.evaluate(() => document.activeElement?.ariaLabel ?? document.activeElement?.textContent);
}

/** @param {Page} page */
export const listedKeys = (page) => page.locator("main .rows .key").allTextContents();

/** Checks labels, roles and contrast in both themes, and that a phone need not scroll sideways. @param {Page} page */
export async function checkAccess(page) {
  const run = async (/** @type {import("axe-core").RunOptions} */ options) => {
    const { violations } = await page.evaluate((given) => Reflect.get(window, "axe").run(given), options);
    const found = /** @type {import("axe-core").Result[]} */ (violations).flatMap(({ nodes }) => nodes);
    expect(found.map(({ html, failureSummary }) => `${html}: ${failureSummary}`)).toEqual([]);
  };
  await run({});
  await page.emulateMedia({ colorScheme: "dark" });
  await run({ runOnly: ["color-contrast"] });
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize({ width: 360, height: 720 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
  await page.setViewportSize({ width: 1280, height: 720 });
}
