// Starts the programs that `./dev` has built, each on a free port.
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

/** @returns {Promise<{url: string, stop: () => Promise<void>}>} */
function start(name, args, readyLine) {
  const program = fileURLToPath(new URL(`../../build/release/${name}`, import.meta.url));
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  const closed = new Promise((resolve) => child.on("close", resolve));
  const stop = async () => {
    child.kill();
    await closed;
  };
  return new Promise((resolve, reject) => {
    let lastLine = "";
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        lastLine = line;
        const url = readyLine.exec(line)?.[1];
        if (url) resolve({ url, stop });
      });
    }
    child.on("error", (cause) => reject(new Error(`Cannot run ${program}. Build it with ./dev demo`, { cause })));
    closed.then(() => reject(new Error(`${name} stopped: ${lastLine}`)));
  });
}

export const startPaymentsApi = () => start("payments-api", ["0"], /listening on (\S+)/);

/** Semel with a store of its own, which `stop` removes. */
export async function startSemel(upstream, settings = "") {
  const folder = mkdtempSync(join(tmpdir(), "semel-"));
  const remove = () => rmSync(folder, { recursive: true });
  const config = join(folder, "semel.toml");
  writeFileSync(config, `drain_timeout = "1s"\n${settings}`);
  const flags = { upstream, config, store: join(folder, "data"), listen: "127.0.0.1:0", admin: "127.0.0.1:0" };
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  try {
    const { url, stop } = await start("semel", ["serve", ...args], /is ready.* listen=(\S+)/);
    return { url, stop: () => stop().then(remove) };
  } catch (error) {
    remove();
    throw error;
  }
}
