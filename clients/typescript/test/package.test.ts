// The package as `npm pack` makes it, in a project outside the checkout.
import { buildSync } from "esbuild";
import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { drop, reply, serve } from "./support.js";

const MAX_GZIPPED_BYTES = 3000;
const here = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const project = mkdtempSync(join(tmpdir(), "semel-client-"));
const run = (program: string, ...args: string[]) => promisify(execFile)(program, args, { cwd: project });

async function compile(name: string, source: string) {
  writeFileSync(join(project, name), source);
  await run(here("node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "--skipDefaultLibCheck", name);
}

beforeAll(async () => {
  writeFileSync(join(project, "package.json"), '{"type": "module"}');
  // `npm test` has built it already, and other tests are reading that build.
  await run("npm", "pack", "--ignore-scripts", here(""));
  const tarball = readdirSync(project).find((name) => name.endsWith(".tgz"))!;
  await run("npm", "install", "--offline", "--no-audit", tarball);
});

afterAll(() => rmSync(project, { recursive: true }));

test("it installs nothing else", () => {
  expect(readdirSync(join(project, "node_modules")).filter((name) => !name.startsWith("."))).toEqual(["@semel"]);
});

test("all of it is under 3 kB, minified and gzipped", () => {
  const { outputFiles } = buildSync({
    stdin: { contents: 'export * from "@semel/client"', resolveDir: project },
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  expect(outputFiles[0]!.text).toContain("withIdempotency");
  expect(gzipSync(outputFiles[0]!.contents, { level: 9 }).length).toBeLessThan(MAX_GZIPPED_BYTES);
});

test("it compiles and runs without axios", async () => {
  const server = await serve(drop, reply(201));
  await compile(
    "pay.ts",
    `import { createIdempotentFetch } from "@semel/client";
     // @ts-expect-error
     createIdempotentFetch({ follow: "yes" });
     console.log((await createIdempotentFetch()("${server.url}", { method: "POST", action: "pay" })).status);`,
  );
  expect((await run(process.execPath, "pay.js")).stdout).toMatch("201");
});

test("its types add `action` to axios", async () => {
  symlinkSync(here("node_modules/axios"), join(project, "node_modules/axios"));
  await compile(
    "with-axios.ts",
    `import { withIdempotency } from "@semel/client";
     import axios from "axios";
     const api = withIdempotency(axios.create());
     api.post("/pay", {}, { action: "pay" });
     // @ts-expect-error
     api.post("/pay", {}, { action: 1 });`,
  );
});

test.each(["package-lock.json", "../../examples/recipes/package-lock.json"])("%s names no registry", (path) => {
  expect(readFileSync(here(path), "utf8")).not.toContain('"resolved"');
});
