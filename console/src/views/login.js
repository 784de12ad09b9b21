import { ApiError } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { reason } from "../lib/format.js";
import { failure, field, form } from "../ui/controls.js";

const WRONG = "That is not this gateway's admin token.";

/**
 * @param {{token?: string | null, problem?: string}} start
 * @param {(token: string) => Promise<void>} signIn Replaces this screen, or throws.
 */
export function showLogin({ token, problem }, signIn) {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const message = h("div", {}, problem && failure(problem));

  /** @param {string} given */
  async function attempt(given) {
    fill(message, h("p", { role: "status" }, "Signing in…"));
    try {
      // Anything else cannot be sent in a header.
      if (!/^[ -~]+$/.test(given)) throw new Error(WRONG);
      await signIn(given);
    } catch (error) {
      fill(message, failure(error instanceof ApiError && error.status === 401 ? WRONG : reason(error)));
      input.select();
    }
  }

  const card = form(
    { class: "card" },
    () => void attempt(input.value.trim()),
    h("h1", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "Semel"),
    h("p", {}, `Sign in to the gateway at ${location.host}.`),
    field("Admin token", input),
    message,
    h("button", { class: "primary" }, "Sign in"),
    h(
      "p",
      { class: "hint" },
      "The token is the gateway's ",
      h("code", {}, "SEMEL_ADMIN_TOKEN"),
      ". On its machine, ",
      h("code", {}, "semel console"),
      " prints a link that signs in. This tab keeps the token until it is closed.",
    ),
  );
  document.title = "Sign in · Semel";
  document.body.replaceChildren(h("main", { class: "login" }, card));
  input.value = token ?? "";
  input.focus();
  if (token) void attempt(token);
}
