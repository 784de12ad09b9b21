import { callName, jobBadge, STATUSES } from "../jobs/wording.js";
import { h } from "../lib/dom.js";
import { Listing, oldestFirst } from "../lib/listing.js";
import { go, link, linkToJob } from "../lib/router.js";
import { asCode, asText } from "../lib/text.js";
import { field, form, heading, placeholder, routeChoice } from "../ui/controls.js";
import { Grid } from "../ui/grid.js";
import { shortcut } from "../ui/shortcuts.js";
import { requestLine, startedAt } from "./columns.js";
import { job } from "./job.js";
import { refreshButton, results } from "./results.js";

/** @import { Job, View } from "../lib/types.js" */

/** @type {import("../ui/grid.js").Column<Job>[]} */
const JOB_COLUMNS = [
  { title: "Key", name: "key", cell: (one) => h("a", { href: linkToJob(one), tabindex: -1 }, asCode(one.key)) },
  { title: "Request", name: "request", cell: requestLine },
  { title: "Status", name: "job-status", cell: jobBadge },
  { title: "Step", name: "cause", cell: ({ step, direction }) => asText(step ? callName(step, direction) : "–") },
  { title: "Accepted (UTC)", name: "started", cell: startedAt },
];

/** @param {Job} a @param {Job} b */
const stuckFirst = (a, b) =>
  Number(b.status === "needs_attention") - Number(a.status === "needs_attention") || oldestFirst(a, b);

/** @param {{status: string, route: string, key: string}} chosen @param {string[]} routes */
function filterForm(chosen, routes) {
  const labels = Object.entries(STATUSES).map(([status, [, label]]) => [status, label]);
  const options = [["unfinished", "Not ended"], ...labels, ["all", "All"]].map(([value, label]) =>
    h("option", { value, selected: value === chosen.status }, label),
  );
  const status = h("select", { id: "status" }, options);
  const route = routeChoice(routes, chosen.route);
  const key = h("input", { id: "key", placeholder: "Any", value: chosen.key });
  const apply = () => go(link("jobs", { status: status.value, route: route.value, key: key.value.trim() }));
  for (const choice of [status, route]) choice.addEventListener("change", apply);
  return form(
    { class: "filters", "aria-label": "Filters" },
    apply,
    field("Status", status),
    field("Route", route),
    field("Key", key),
    h("button", { id: "apply" }, "Filter"),
  );
}

/** @type {View} */
export function jobs(context) {
  if (context.id) return job(context);
  const { query, api, info, signal } = context;
  const chosen = {
    status: query.get("status") ?? "unfinished",
    route: query.get("route") ?? "",
    key: query.get("key") ?? "",
  };
  /** @type {Listing<Job>} */
  const listing = new Listing(() => list.update(), "jobs", stuckFirst);
  const grid = new Grid({ label: "Jobs", columns: JOB_COLUMNS, onOpen: (one) => go(linkToJob(one)) });
  const list = results({ listing, grid, noun: "job", empty: placeholder("steps", "No job matches") }, signal);
  shortcut(signal, ["f"], "Go to the filters", () => document.getElementById("status")?.focus());

  void listing.load(api, { ...chosen, status: chosen.status === "all" ? "" : chosen.status }, signal);
  return [
    heading("Jobs", "Long work and sagas. Those that need attention come first.", refreshButton(signal)),
    filterForm(chosen, info.routes),
    list.element,
  ];
}
