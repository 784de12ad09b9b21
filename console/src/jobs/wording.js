import { badge } from "../ui/controls.js";

/** @import { JobStatus } from "../lib/types.js" */

/** Each status's tone and label, and what it means. @type {Record<JobStatus, [...Parameters<typeof badge>, string]>} */
export const STATUSES = {
  needs_attention: ["warn", "Needs attention", "It has stopped, and waits for you. Retries get 202."],
  started: ["plain", "Started", "It is stored, and no worker has begun."],
  running: ["busy", "Running", "Its steps are being done."],
  compensating: ["busy", "Compensating", "Its steps are being undone."],
  completed: ["good", "Completed", "Retries get its response."],
  failed: ["bad", "Failed", "Retries get its response."],
};

/** @param {{status: JobStatus}} job */
export const jobBadge = ({ status }) => badge(STATUSES[status][0], STATUSES[status][1]);

/** @param {string} step @param {string | null} direction */
export const callName = (step, direction) => (direction === "compensation" ? `Undo ${step}` : step);
