import { svg } from "../lib/dom.js";

const RING = "M10 2.5a7.5 7.5 0 1 0 0 15a7.5 7.5 0 1 0 0-15";

const PATHS = {
  chart: "M2.5 10.5h3l2.5-6 4 11 2.5-5h3",
  doubt: `${RING}M7.9 8a2.1 2.1 0 1 1 3.2 1.8c-.7.4-1.1.8-1.1 1.5M10 13.9v.1`,
  steps: "M4 5h.1M4 10h.1M4 15h.1M8 5h8.5M8 10h8.5M8 15h5",
  search: "M9 3.5a5.5 5.5 0 1 0 0 11a5.5 5.5 0 1 0 0-11M13 13l4 4",
  check: `${RING}M6.8 10.2l2.2 2.2 4.2-4.6`,
  alert: "M10 3l7.5 13.5h-15zM10 8.5v3.3M10 14.1v.1",
  keyboard: "M2.5 5h15v10h-15zM5.5 8h.1M8.5 8h.1M11.5 8h.1M14.5 8h.1M6.5 12h7",
  theme: "M16.5 12A7 7 0 1 1 8 3.5a6.2 6.2 0 0 0 8.5 8.5",
  leave: "M8 3.5H4v13h4M8.5 10H17M14 7l3 3-3 3",
  refresh: "M16.5 10a6.5 6.5 0 1 1-2.2-4.9M15 2.5v3h-3",
};

/** @param {keyof typeof PATHS} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
