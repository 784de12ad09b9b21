// Times plain fetch and the client in alternating turns. Its arguments: the URL, the request's bytes, and seconds.
const [url, bytes, seconds] = process.argv.slice(2);
const body = JSON.stringify("x".repeat(bytes - 2));
// Long enough that each collects mostly its own garbage.
const TURN_MS = 250;
const WARM_UP_MS = 1000;

let calls = 0;

async function turn(send, times) {
  const end = performance.now() + TURN_MS;
  for (let began = performance.now(); began < end; began = performance.now()) {
    const response = await send(url, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    await response.json();
    times.push((performance.now() - began) * 1000);
    calls++;
    if (response.status !== 201) throw new Error(`status ${response.status}`);
  }
}

async function alternate(senders, ms) {
  const times = senders.map(() => []);
  for (const end = performance.now() + ms; performance.now() < end;) {
    for (const [index, send] of senders.entries()) await turn(send, times[index]);
  }
  return times;
}

const median = (times) => times.sort((a, b) => a - b)[times.length >> 1];

async function main() {
  const { createIdempotentFetch } = await import("../clients/typescript/dist/index.js");
  const senders = [fetch, createIdempotentFetch()];
  await alternate(senders, WARM_UP_MS);
  const [plain, client] = await alternate(senders, seconds * 1000);
  console.log(JSON.stringify({ calls, plain_us: median(plain), client_us: median(client) }));
}

main();
