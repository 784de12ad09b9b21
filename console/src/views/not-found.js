import { h } from "../lib/dom.js";
import { link } from "../lib/router.js";
import { heading } from "../ui/controls.js";

/** @type {import("../lib/types.js").View} */
export function notFound() {
  return [heading("Not found", ["The console has no such page. ", h("a", { href: link("") }, "Go to the overview.")])];
}
