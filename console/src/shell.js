import { h } from "./lib/dom.js";
import { count } from "./lib/format.js";
import { followAddress, link } from "./lib/router.js";
import { asText } from "./lib/text.js";
import { Recorder } from "./metrics/recorder.js";
import { doubtsNow } from "./metrics/series.js";
import { button } from "./ui/controls.js";
import { icon } from "./ui/icons.js";
import { shortcut, showShortcuts } from "./ui/shortcuts.js";
import { toggleTheme } from "./ui/theme.js";
import { doubts } from "./views/doubts.js";
import { jobs } from "./views/jobs.js";
import { notFound } from "./views/not-found.js";
import { operation } from "./views/operation.js";
import { overview } from "./views/overview.js";
import { search } from "./views/search.js";

/** @import { Info, View } from "./lib/types.js" */
/** @import { Api } from "./lib/api.js" */

/**
 * Every view, by the first segment of its address. One with a `menu` is in the navigation.
 * @type {{path: string, title: string, view: View, menu?: {icon: Parameters<typeof icon>[0], keys: string}}[]}
 */
const PAGES = [
  { path: "", title: "Overview", view: overview, menu: { icon: "chart", keys: "g o" } },
  { path: "doubts", title: "Doubts", view: doubts, menu: { icon: "doubt", keys: "g d" } },
  { path: "jobs", title: "Jobs", view: jobs, menu: { icon: "steps", keys: "g j" } },
  { path: "search", title: "Search", view: search, menu: { icon: "search", keys: "/" } },
  { path: "operations", title: "Operation", view: operation },
];

/** @param {Recorder} recorder @param {AbortSignal} signal */
function navigation(recorder, signal) {
  const waiting = h("span", { class: "tally" });
  recorder.watch(signal, () => {
    const open = doubtsNow(recorder)?.count;
    waiting.textContent = open ? count(open) : "";
  });
  const entries = PAGES.flatMap(({ path, title, menu }) => {
    if (!menu) return [];
    const entry = h("a", { href: link(path) }, icon(menu.icon), title, path === "doubts" && waiting);
    shortcut(signal, [menu.keys], `Go to ${title}`, () => {
      if (entry.ariaCurrent) focusView();
      else entry.click();
    });
    return [entry];
  });
  return h("nav", { "aria-label": "Views" }, entries);
}

/** @param {Recorder} recorder @param {AbortSignal} signal */
function connection(recorder, signal) {
  const line = h("p", { class: "connection", role: "status" });
  recorder.watch(signal, () => {
    const text = recorder.silentSince ? "Not answering" : "Connected";
    line.classList.toggle("lost", Boolean(recorder.silentSince));
    if (line.textContent !== text) line.textContent = text;
  });
  return line;
}

/** A view says where its keyboard focus starts with `data-start`. */
function focusView() {
  const start = document.querySelector("main [data-start]") ?? document.querySelector("main h1");
  if (start instanceof HTMLElement) start.focus();
  if (start instanceof HTMLInputElement) start.select();
}

/**
 * The frame around every view.
 * @param {{api: Api, info: Info}} gateway
 * @param {AbortSignal} signal
 * @param {() => void} signOut
 */
export function showShell({ api, info }, signal, signOut) {
  const recorder = new Recorder(signal);
  const nav = navigation(recorder, signal);
  const main = h("main");
  shortcut(signal, ["?"], "Show these shortcuts", showShortcuts);
  document.body.replaceChildren(
    h(
      "header",
      { class: "sidebar" },
      button("Skip to the content", focusView, { class: "skip" }),
      h("p", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "Semel"),
      nav,
      h(
        "div",
        { class: "about" },
        connection(recorder, signal),
        h("p", {}, location.host),
        h("p", {}, "Namespace ", asText(info.namespace)),
        h("p", {}, "Version ", asText(info.version)),
      ),
      h(
        "div",
        { class: "tools" },
        button(icon("keyboard"), showShortcuts, {
          "aria-label": "Keyboard shortcuts",
          title: "Keyboard shortcuts (?)",
        }),
        button(icon("theme"), toggleTheme, { "aria-label": "Switch light and dark", title: "Switch light and dark" }),
        button(icon("leave"), () => signOut(), { "aria-label": "Sign out", title: "Sign out" }),
      ),
    ),
    main,
  );

  followAddress(signal, (place, leaving) => {
    const page = PAGES.find(({ path }) => path === place.path);
    // A change of filters builds the view anew, and the control that was in use keeps the focus.
    const inUse = main.dataset.path === place.path ? document.activeElement?.id : "";
    document.title = `${page?.title ?? "Not found"} · Semel`;
    for (const entry of nav.querySelectorAll("a")) {
      entry.ariaCurrent = entry.getAttribute("href") === link(place.path) ? "page" : null;
    }
    main.dataset.path = place.path;
    main.replaceChildren(...(page?.view ?? notFound)({ ...place, api, info, recorder, signal: leaving }));
    const again = inUse && document.getElementById(inUse);
    if (again) again.focus();
    else focusView();
  });
}
