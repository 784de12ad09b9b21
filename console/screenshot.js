// Makes docs/console.png: `node console/screenshot.js`. It sends the real gateway a minute of traffic, in which the
// API has a slow spell, and needs build/release/semel, Chromium, and Debian's fonts-inter and fonts-jetbrains-mono.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Gateway, launchChromium } from "./test/rig.js";

const SECONDS = 72;
const TICK_MS = 50;
const IMPATIENT_AFTER_MS = 150;
const ROUTES = ["/payments", "/payments/*/refund", "/payouts"];

const gateway = await new Gateway(ROUTES.map((path) => `[[route]]\npath = "${path}"\n`).join("")).start();
const browser = await launchChromium();
const began = Date.now();
const elapsed = () => (Date.now() - began) / 1000;
const trouble = () => Math.exp(-(((elapsed() - 50) / 5) ** 2));

gateway.script = async () => {
  const slow = Math.random() < 0.004 + 0.12 * trouble();
  await sleep(slow ? 400 : 5);
  return { status: slow && Math.random() < 0.15 * trouble() ? 500 : 201, body: "{}" };
};

/** A client that retries when it has waited too long, or has lost the answer. */
async function pay() {
  const path = Math.random() < 0.75 ? "/payments" : Math.random() < 0.6 ? "/payments/p1/refund" : "/payouts";
  const key = randomUUID();
  const first = gateway.post(key, path);
  const late = await Promise.race([first.then(() => false), sleep(IMPATIENT_AFTER_MS, true)]);
  if (late) await gateway.post(key, path);
  await first;
  if (late || Math.random() < 0.02) await gateway.post(key, path);
  if (Math.random() < 0.002) await gateway.post(key, path, '{"amount":1}');
}

try {
  const page = await browser.newPage({ viewport: { width: 1360, height: 880 } });
  await page.goto(`${gateway.admin}/#token=${gateway.token}`);
  const payments = [];
  while (elapsed() < SECONDS) {
    const clients = 22 + 4 * Math.sin(elapsed() / 7) + 6 * Math.random();
    for (let client = 0; client < clients; client++) payments.push(pay());
    await sleep(TICK_MS);
  }
  await page.screenshot({ path: fileURLToPath(new URL("../docs/console.png", import.meta.url)) });
  await Promise.all(payments);
} finally {
  await browser.close();
  await gateway.stop();
}
