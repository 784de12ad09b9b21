import { expect, onTestFinished } from "vitest";
import { open, press, sees, test } from "./fixtures.js";
import { serve } from "./rig.js";

const WRONG = "That is not this gateway's admin token.";

test("a wrong token is refused, and the right one lasts until signing out", async ({ page, gateway }) => {
  await page.goto("/#/doubts");
  for (const token of ["wrong", "ключ"]) {
    await page.getByLabel("Admin token").fill(token);
    await press(page, "Enter");
    await sees(page.getByRole("alert"), WRONG);
  }
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);

  await page.keyboard.insertText(gateway.token);
  await press(page, "Enter");
  await sees(page, "Nothing is in doubt");
  await page.reload();
  await sees(page, "Nothing is in doubt");
  expect(await page.context().storageState()).toEqual({ cookies: [], origins: [] });

  await page.getByRole("button", { name: "Sign out" }).click();
  await sees(page, "Admin token");
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
});

test("a token in the address signs in, and stays neither there nor behind Back", async ({ page, gateway }) => {
  await page.goto("/#token=wrong");
  await sees(page, WRONG);
  await page.goto(`/#token=${gateway.token}`);
  await sees(page, "Connected");
  const browser = await page.context().newCDPSession(page);
  const { entries } = await browser.send("Page.getNavigationHistory");
  expect(entries.map(({ url }) => url).filter((url) => url.includes("token"))).toEqual([]);
  expect(page.url()).toBe(`${gateway.admin}/#/`);
});

test("a token that stops working leads back to signing in", async ({ page, gateway }) => {
  await open(page, gateway);
  await gateway.kill();
  gateway.token = "another-token-of-some-length";
  await gateway.start();
  await press(page, "g", "d");
  await sees(page, /no longer accepts that token/);
});

test("every file comes with the headers that confine it", async ({ gateway }) => {
  for (const path of ["/", "/main.js", "/styles/theme.css", "/icon.svg"]) {
    const { status, headers } = await fetch(gateway.admin + path);
    expect(status).toBe(200);
    expect(headers.get("Content-Security-Policy")).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
    expect(headers.get("Content-Security-Policy")).not.toMatch(/unsafe|\*|:/);
    expect([headers.get("X-Content-Type-Options"), headers.get("Referrer-Policy")]).toEqual(["nosniff", "no-referrer"]);
  }
});

test("a page on another origin can neither frame the console nor drive the API", async ({ page, gateway }) => {
  await gateway.doubt(["wanted"]);
  const { id } = await gateway.find("wanted");
  await open(page, gateway);
  const site = await serve((_, response) => response.setHeader("Content-Type", "text/html").end("<p>Elsewhere"));
  onTestFinished(site.stop);
  const other = await page.context().newPage();
  await other.goto(site.url);

  await other.setContent(`<iframe src="${gateway.admin}/"></iframe>`);
  expect(await other.frames()[1]?.evaluate(() => location.protocol)).toBe("chrome-error:");

  const ends = await other.evaluate(
    async ({ admin, token, id }) => {
      const [url, body] = [`${admin}/api/keys/${id}/resolve`, '{"outcome":"not_done"}'];
      const calls = await Promise.allSettled([
        fetch(url, { method: "POST", body, credentials: "include" }),
        fetch(url, { method: "POST", body, credentials: "include", mode: "no-cors" }),
        fetch(url, { method: "POST", body, headers: { Authorization: `Bearer ${token}` } }),
        fetch(`${admin}/metrics`),
      ]);
      return calls.map(({ status }) => status);
    },
    { admin: gateway.admin, token: gateway.token, id },
  );
  expect(ends).toEqual(["rejected", "rejected", "rejected", "rejected"]);
  expect((await gateway.find("wanted")).state).toBe("in-doubt");

  // A window that it opens has no token, and cannot be steered afterwards.
  const opening = other.waitForEvent("popup");
  const handle = await other.evaluateHandle((admin) => ({ window: window.open(admin) }), gateway.admin);
  await sees(await opening, "Admin token");
  await expect.poll(() => handle.evaluate(({ window }) => window?.closed)).toBe(true);
});
