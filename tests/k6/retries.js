// Retries under load, through Semel to the sample payments API. Nobody else may use that API meanwhile.
//
//   build/release/payments-api &
//   build/release/semel serve --upstream http://127.0.0.1:3000 &
//   k6 run --no-usage-report tests/k6/retries.js     # --env URL=... for another address
/* global __ENV */
import { check, sleep } from "k6";
import execution from "k6/execution";
import http from "k6/http";
import { Counter } from "k6/metrics";

const url = __ENV.URL ?? "http://127.0.0.1:8080";
const USERS = 10;
const MIXED_KEYS = 500;
// Users that come one after another send the same key, so they race for it.
const USERS_FOR_EACH_KEY = 3;
// Each mixed key pays one cent, so the wallet shows how often each scenario was charged.
const ONE_KEY_CENTS = 1_000_000;
const MOST_TRIES = 500;
const JSON_BODY = { "Content-Type": "application/json" };

const inProgress = new Counter("in_progress");
const replays = new Counter("replays");
const executions = new Counter("executions");

export const options = {
  scenarios: {
    one_key: { executor: "constant-vus", exec: "oneKey", vus: USERS, duration: "5s" },
    // The API holds its first answer back until then, so that the others meet a running original.
    release: { executor: "shared-iterations", exec: "release", startTime: "1s" },
    mixed: {
      executor: "shared-iterations",
      exec: "mixed",
      startTime: "5s",
      vus: USERS,
      iterations: MIXED_KEYS * USERS_FOR_EACH_KEY,
    },
  },
  thresholds: {
    checks: ["rate == 1"],
    "executions{of:one_key}": ["count == 1"],
    "executions{of:mixed}": [`count == ${MIXED_KEYS}`],
    "in_progress{scenario:one_key}": ["count > 0"],
    "replays{scenario:one_key}": ["count > 0"],
    "replays{scenario:mixed}": ["count > 0"],
  },
};

http.setResponseCallback(http.expectedStatuses(200, 201, 409));

// The receipts that this user has had, by key.
const receipts = new Map();

function pay(key, amount) {
  const headers = { ...JSON_BODY, "Idempotency-Key": key };
  const response = http.post(`${url}/payments`, JSON.stringify({ amount }), { headers });
  const { status, body } = response;
  if (status === 201 && !receipts.has(key)) receipts.set(key, body);
  check(response, {
    "201, or 409 in-progress": () => status === 201 || (status === 409 && response.json("code") === "in-progress"),
    "one receipt for one key": () => status !== 201 || body === receipts.get(key),
  });
  if (status === 409) inProgress.add(1);
  if (response.headers["Idempotent-Replayed"]) replays.add(1);
  return status;
}

function payUntilAnswered(key) {
  for (let tries = 1; pay(key, 1) === 409 && tries < MOST_TRIES; tries++) sleep(0.01);
  check(key, { "each key gets its receipt": () => receipts.has(key) });
}

const hold = (on) => http.put(`${url}/hold`, JSON.stringify({ on }), { headers: JSON_BODY });

export function setup() {
  const plenty = JSON.stringify({ amount: 1_000_000 * ONE_KEY_CENTS });
  const { balance } = http.post(`${url}/wallet/top-up`, plenty, { headers: JSON_BODY }).json();
  hold(true);
  return { run: crypto.randomUUID(), balance };
}

export function oneKey({ run }) {
  pay(run, ONE_KEY_CENTS);
  sleep(0.01);
}

export function release() {
  hold(false);
}

export function mixed({ run }) {
  const newest = Math.floor(execution.scenario.iterationInTest / USERS_FOR_EACH_KEY);
  payUntilAnswered(`${run}-${newest}`);
  payUntilAnswered(`${run}-${Math.floor(Math.random() * newest)}`);
}

export function teardown({ balance }) {
  const spent = balance - http.get(`${url}/wallet`).json("balance");
  executions.add(Math.floor(spent / ONE_KEY_CENTS), { of: "one_key" });
  executions.add(spent % ONE_KEY_CENTS, { of: "mixed" });
}
