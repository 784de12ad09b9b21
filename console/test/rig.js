// The real gateway in front of a scripted API, and Chromium. `SEMEL_BIN` and `CHROMIUM` name the programs.

import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import http from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BINARY = resolve(ROOT, process.env.SEMEL_BIN ?? "build/release/semel");

export function launchChromium() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath });
}

/** @param {http.RequestListener} answer */
export async function serve(answer) {
  const server = http.createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}`, stop: () => server.close().closeAllConnections() };
}

/** @typedef {{status: number, headers?: Record<string, string>, body?: string | Buffer}} Reply */

export class Gateway {
  token = `${randomUUID()}+/=`;
  url = "http://127.0.0.1:0";
  admin = "http://127.0.0.1:0";
  /** How the API answers. @type {(request: http.IncomingMessage) => Reply | Promise<Reply>} */
  script = () => ({ status: 201, body: "{}" });
  #folder = mkdtempSync(join(tmpdir(), "semel-console-"));
  #agent = new http.Agent({ keepAlive: true, maxSockets: 64 });
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #process;
  #api = serve(async (request, response) => {
    await text(request);
    const { status, headers, body } = await this.script(request);
    response.writeHead(status, headers).end(body);
  });

  #settings;

  /** @param {string} settings In which `API_URL` stands for the scripted API. */
  constructor(settings) {
    this.#settings = settings;
  }

  /** A second start keeps the store and the admin address. */
  async start() {
    writeFileSync(join(this.#folder, "semel.toml"), this.#settings.replaceAll("API_URL", (await this.#api).url));
    const addresses = ["--listen=127.0.0.1:0", `--admin=${new URL(this.admin).host}`];
    const flags = [...addresses, `--upstream=${(await this.#api).url}`, "--config=semel.toml", "--log-format=json"];
    // No test here is about a slow store, and a busy disk can take longer than the default.
    const env = { SEMEL_ADMIN_TOKEN: this.token, SEMEL_STORE_TIMEOUT: "30s" };
    const child = spawn(BINARY, ["serve", ...flags], { cwd: this.#folder, env });
    this.#process = child;
    let log = "";
    await new Promise((ready, failed) => {
      child.on("error", failed).on("close", () => failed(new Error(`semel ended: ${log}`)));
      child.stderr.on("data", function read(/** @type {Buffer} */ piece) {
        log += piece.toString();
        const [, url, admin] = /"listen":"([^"]+)".*"admin":"([^"]+)"/.exec(log) ?? [];
        if (!admin) return;
        child.stderr.off("data", read).resume();
        ready({ url, admin });
      });
    }).then((announced) => Object.assign(this, announced));
    return this;
  }

  async kill() {
    if (this.#process?.kill("SIGKILL")) await once(this.#process, "exit");
  }

  async stop() {
    await this.kill();
    (await this.#api).stop();
    this.#agent.destroy();
    rmSync(this.#folder, { recursive: true });
  }

  /** A client's request. Not by fetch, which would escape the path. @param {string} key */
  async post(key, path = "/payments", body = "{}") {
    const headers = { "Idempotency-Key": key, "Content-Type": "application/json" };
    const request = http.request(this.url, { method: "POST", path, headers, agent: this.#agent }).end(body);
    const [response] = /** @type {[http.IncomingMessage]} */ (await once(request, "response"));
    const cache = response.headers["x-idempotency-cache-status"];
    return { status: response.statusCode, cache, headers: response.headers, body: await text(response) };
  }

  /** Leaves these keys in doubt. @param {string[]} keys */
  async doubt(keys, path = "/payments", status = 500) {
    const { script } = this;
    this.script = () => ({ status });
    await Promise.all(keys.map((key) => this.post(key, path)));
    this.script = script;
  }

  /** Another operator's call. @param {string} path @param {object} [change] @returns {Promise<any>} */
  async ask(path, change) {
    const response = await fetch(`${this.admin}/api/${path}`, {
      headers: { Authorization: `Bearer ${this.token}`, "Content-Type": "application/json" },
      ...(change && { method: "POST", body: JSON.stringify(change) }),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  /** @param {string} key @returns {Promise<import("../src/lib/types.js").Operation>} */
  async find(key) {
    return (await this.ask(`keys?key=${encodeURIComponent(key)}`)).items[0];
  }
}
