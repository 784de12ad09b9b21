// Checks each delivery's signature and prints its event. It has no code for duplicates.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";

const { WEBHOOK_SECRET: secret, PORT: port = 3000 } = process.env;
const standard = new Webhook(secret);

function verify({ url, headers }, body) {
  if (url === "/webhooks/standard") return standard.verify(body, headers);
  if (url === "/webhooks/stripe") return Stripe.webhooks.constructEvent(body, headers["stripe-signature"], secret);
  throw new Error("no such path");
}

createServer(async (request, response) => {
  let event;
  try {
    event = verify(request, await text(request));
  } catch {
    // A 4xx frees the key, so a forgery cannot use up the id of a real event.
    return response.writeHead(400).end();
  }
  console.log("handled", JSON.stringify(event.type));
  response.writeHead(204).end();
}).listen(port, "127.0.0.1");
