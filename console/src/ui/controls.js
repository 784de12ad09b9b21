import { h } from "../lib/dom.js";
import { asText } from "../lib/text.js";
import { icon } from "./icons.js";

/** @import { Attributes, Child } from "../lib/dom.js" */

/** @param {Child} label @param {() => void} onPress @param {Attributes} attributes */
export function button(label, onPress, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", () => onPress());
  return element;
}

/** @param {Attributes} attributes @param {() => void} onSubmit @param {Child[]} children */
export function form(attributes, onSubmit, ...children) {
  const element = h("form", { autocomplete: "off", spellcheck: "false", ...attributes }, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit();
  });
  return element;
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/** A link may name a route that the settings no longer have. @param {string[]} routes @param {string} chosen */
export function routeChoice(routes, chosen) {
  const options = [...new Set(["", ...routes, chosen])].map((route) =>
    h("option", { value: route, selected: route === chosen }, route || "All routes"),
  );
  return h("select", { id: "route", "aria-label": "Route" }, options);
}

/** @param {Child} title @param {Child} subtitle @param {Child[]} actions */
export function heading(title, subtitle, ...actions) {
  const words = h("div", {}, h("h1", { tabindex: -1 }, title), h("p", {}, subtitle));
  return h("div", { class: "heading" }, words, h("div", { class: "actions" }, ...actions));
}

/** @param {"good" | "warn" | "bad" | "busy" | "plain"} tone @param {string} text */
export function badge(tone, text) {
  return h("span", { class: `badge ${tone}` }, text);
}

/** @param {"good" | "warn" | "bad" | "plain"} tone @param {Child[]} children */
export function notice(tone, ...children) {
  const picture = tone === "good" ? "check" : tone === "plain" ? "doubt" : "alert";
  return h("div", { class: `notice ${tone}` }, icon(picture), h("p", {}, ...children));
}

/** @param {string} text */
export function failure(text) {
  return h("div", { role: "alert" }, notice("bad", asText(text)));
}

/** Stands where there is nothing to show. @param {Parameters<typeof icon>[0]} picture @param {string} title @param {Child[]} more */
export function placeholder(picture, title, ...more) {
  return h("div", { class: "placeholder" }, icon(picture), h("h2", {}, title), ...more);
}

/** @param {string} title @param {Child[]} content */
export const card = (title, ...content) =>
  h("section", { class: "card", "aria-label": title }, h("h2", {}, title), ...content);

/** @param {[string, Child][]} entries Those with no value are left out. */
export function facts(entries) {
  const given = entries.filter(([, value]) => value);
  return h(
    "dl",
    { class: "facts" },
    given.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}
