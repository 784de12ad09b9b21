import { createIdempotentFetch, OutcomeUnknownError, pendingKey } from "@semel/client";

const element = (id) => document.getElementById(id);
const api = await (await fetch("/api")).text();
const safeFetch = createIdempotentFetch({ attempts: 4, fetch: fetchAndList });

// A real shop names the action after its cart, and has the cart's total on its server.
const action = "pay:cart-1";

async function pay() {
  const amount = element("amount").valueAsNumber;
  if (!pendingKey(action)) localStorage.setItem("amount", amount);
  show("Paying…", { locked: true });
  try {
    const response = await safeFetch(`${api}/payments`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ amount }),
      action,
    });
    // The key is retired now, so another click would be another payment.
    element("pay").disabled = response.ok;
    const result = await response.json();
    if (response.ok) show(`Paid. Payment ${result.id}`, { locked: true, paid: true });
    else show(`Not paid: ${result.error ?? result.detail}`);
  } catch (error) {
    if (!(error instanceof OutcomeUnknownError)) throw error;
    showUnknown();
  }
  await showCharges();
}

/** The amount is locked, because only the same request can learn what became of the first. */
function showUnknown() {
  element("amount").value = localStorage.getItem("amount");
  show("This payment may have gone through. Checking cannot charge you twice.", { locked: true, button: "Check" });
}

// The button stays live during a payment, to show that a double click is safe.
function show(text, { locked = false, paid = false, button = "Pay" } = {}) {
  element("status").textContent = text;
  element("amount").disabled = locked;
  element("pay").textContent = button;
  element("pay").disabled = paid;
  element("again").hidden = !paid;
}

async function setLosses() {
  await fetch(`/lose/${element("lose").value}`, { method: "PUT" });
}

async function showCharges() {
  const wallet = await (await fetch(`${api}/wallet`)).json();
  element("charges").textContent = wallet.charges;
}

async function fetchAndList(input, init) {
  const line = element("attempts").appendChild(document.createElement("li"));
  line.textContent = `key ${init.headers.get("Idempotency-Key").slice(0, 8)}: `;
  try {
    const response = await fetch(input, init);
    line.append(`${response.status} ${response.headers.get("X-Idempotency-Cache-Status") ?? ""}`);
    return response;
  } catch (error) {
    line.append("no answer");
    throw error;
  }
}

element("order").addEventListener("submit", (event) => {
  event.preventDefault();
  pay();
});
element("again").addEventListener("click", () => location.reload());
element("lose").addEventListener("change", setLosses);

await setLosses();
if (pendingKey(action)) showUnknown();
else show("");
await showCharges();
