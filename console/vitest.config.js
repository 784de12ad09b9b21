import { defineConfig } from "vitest/config";

// Only a failing test waits this long.
const patienceMs = 60_000;

export default defineConfig({
  test: {
    // The files share one Chromium for each worker.
    isolate: false,
    maxWorkers: 2,
    testTimeout: patienceMs,
    hookTimeout: patienceMs,
    expect: { poll: { timeout: patienceMs / 2 } },
  },
});
