// The three-step saga as a DBOS Transact workflow. Arguments: its port, the API's port, and PostgreSQL's URL.
import { Agent, createServer, request } from "node:http";
import process from "node:process";
import { json } from "node:stream/consumers";

import { DBOS } from "@dbos-inc/dbos-sdk";

const [port, apiPort, databaseUrl] = process.argv.slice(2);
const agent = new Agent({ keepAlive: true, maxSockets: 256 });

function post(step, key, body) {
  const headers = { "Content-Type": "application/json", "Idempotency-Key": key };
  return new Promise((resolve, reject) => {
    request({ agent, host: "127.0.0.1", port: apiPort, method: "POST", path: `/${step}`, headers }, (response) =>
      resolve(json(response)),
    )
      .on("error", reject)
      .end(JSON.stringify(body));
  });
}

const order = DBOS.registerWorkflow(
  async (input) => {
    const operation = DBOS.workflowID;
    const steps = {};
    for (const name of ["reserve", "charge", "ship"]) {
      steps[name] = await DBOS.runStep(() => post(name, `${operation}-${name}`, { operation, input, steps }), { name });
    }
    return steps.ship;
  },
  { name: "order" },
);

DBOS.setConfig({ name: "peer", systemDatabaseUrl: databaseUrl, logLevel: "error", runAdminServer: false });
await DBOS.launch();

createServer(async (incoming, response) => {
  const input = await json(incoming).catch(() => null);
  if (input === null) return;
  const workflowID = incoming.headers["idempotency-key"];
  await DBOS.startWorkflow(order, { workflowID })(input);
  response.writeHead(202, { Location: `/operations/${workflowID}`, "Content-Length": 0 }).end();
}).listen(Number(port), "127.0.0.1");
