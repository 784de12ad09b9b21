import { fill, h } from "../lib/dom.js";
import { clock, counted, span } from "../lib/format.js";
import { go, link } from "../lib/router.js";
import { doubtsNow } from "../metrics/series.js";
import { heading, notice, routeChoice } from "../ui/controls.js";
import { chartCards } from "./overview-charts.js";
import { routeTable } from "./overview-routes.js";

/** @import { Recorder } from "../metrics/recorder.js" */

const MINUTES = [1, 5, 15];
const FRESH_SECONDS = 30;

/** What most needs saying. @param {Recorder} recorder @param {string} route */
function headline(recorder, route) {
  if (recorder.silentSince) {
    const since = `The gateway has not answered since ${clock(recorder.silentSince)} UTC.`;
    return notice("bad", h("b", {}, since), " Nothing is known of that time. The console keeps asking.");
  }
  const doubts = doubtsNow(recorder, route);
  if (!doubts) return notice("plain", "Waiting for the gateway to count the doubts…");
  const stale = doubts.countedSecondsAgo > FRESH_SECONDS && ` They were counted ${span(doubts.countedSecondsAgo)} ago.`;
  if (!doubts.count) return notice(stale ? "plain" : "good", h("b", {}, "No operations in doubt."), stale);
  const oldest = ` The oldest has waited ${span(doubts.oldestSeconds)}. Retries get 409 until they are resolved.`;
  return notice("warn", h("b", {}, `${counted(doubts.count, "operation")} in doubt.`), oldest, stale);
}

/** @type {import("../lib/types.js").View} */
export function overview({ query, info, recorder, signal }) {
  const route = query.get("route") ?? "";
  const minutes = MINUTES.find((choice) => String(choice) === query.get("minutes")) ?? 1;
  const address = (/** @type {string} */ name, length = minutes) => link("", { route: name, minutes: String(length) });

  const routes = routeChoice(info.routes, route);
  routes.addEventListener("change", () => go(address(routes.value)));
  const lengths = MINUTES.map((length) => {
    const attributes = { id: `minutes-${String(length)}`, "aria-current": length === minutes && "true" };
    return h("a", { href: address(route, length), ...attributes }, `${String(length)} min`);
  });

  const message = h("div");
  const review = h("a", { class: "button", href: link("doubts", { route }) }, "Review doubts");
  const cards = chartCards(recorder, route);
  const table = routeTable(recorder, info.routes, address);
  recorder.watch(signal, () => {
    const to = Date.now();
    const from = to - minutes * 60_000;
    const intervals = recorder.intervals.filter((interval) => interval.to > from);
    fill(message, headline(recorder, route));
    review.hidden = !doubtsNow(recorder, route)?.count;
    cards.update(from, to, intervals);
    table.update(intervals);
  });

  return [
    heading(
      "Overview",
      `This gateway's traffic, recorded by this tab since ${clock(recorder.startedAt)}. Times are UTC.`,
      routes,
      h("div", { class: "segments", role: "group", "aria-label": "Period" }, lengths),
    ),
    h("div", { class: "headline" }, message, review),
    cards.element,
    table.element,
  ];
}
