import Stripe from "stripe";

const { hostname, port, protocol } = new URL(process.env.SEMEL_URL);
const stripe = new Stripe(process.env.API_KEY, {
  host: hostname,
  port,
  protocol: protocol.replace(":", ""),
  maxNetworkRetries: 2,
});

const payment = await stripe.paymentIntents.create({ amount: 500, currency: "usd" });
console.log(payment.id);
