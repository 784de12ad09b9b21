// Usage: node idle_server.js COUNT MODE. Listens on COUNT free ports and prints them as JSON.
// Each server has an idle time-out of 2 s, and answers with how often it has seen the request's key.
const http = require("node:http");

const [count, mode] = process.argv.slice(2);
const IDLE_MS = 2000;
const seen = new Map();

function answer(request, response) {
  const key = request.headers["idempotency-key"];
  seen.set(key, (seen.get(key) ?? 0) + 1);
  // Node leaves out its Keep-Alive hint when Connection is set by hand.
  if (mode === "no-hint") response.setHeader("Connection", "keep-alive");
  // Newer versions wait a second longer than they say, and not all of them let that be turned off.
  if (mode !== "stock") response.on("finish", () => request.socket.setTimeout(IDLE_MS));
  request.resume().on("end", () => response.end(String(seen.get(key))));
}

function listen() {
  const server = http.createServer(answer);
  server.keepAliveTimeout = IDLE_MS;
  return new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(server.address().port)));
}

Promise.all(Array.from({ length: Number(count) }, listen)).then((ports) => console.log(JSON.stringify(ports)));
