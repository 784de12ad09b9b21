import Stripe from "stripe";

const { hostname, port, protocol } = new URL(process.env.SEMEL_URL);
const stripe = new Stripe(process.env.API_KEY, {
  host: hostname,
  port,
  protocol: protocol.replace(":", ""),
  maxNetworkRetries: 2,
});

const payment = await stripe.paymentIntents.create({ amount: 500, currency: "usd" });
// stripe-node throws only for a body with an `error` member, and Semel's own errors have none.
if (payment.lastResponse.statusCode >= 400) throw new Error(`${payment.code}: ${payment.detail}`);
console.log(payment.id);
