const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const ROUGH = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const SHORT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation: "compact" });

/** @param {number} value */
export const count = (value) => WHOLE.format(value);

/** @param {number} value */
export const rate = (value) => (value < 1000 ? ROUGH : SHORT).format(value);

/** @param {number} share */
export const percent = (share) => `${(share * 100).toFixed(1)}%`;

/** @param {number} amount @param {string} noun */
export const counted = (amount, noun) => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {number} seconds */
export const latency = (seconds) => (seconds < 1 ? `${ROUGH.format(seconds * 1000)} ms` : `${ROUGH.format(seconds)} s`);

/** @param {number} seconds */
export function span(seconds) {
  if (seconds < 120) return `${count(Math.max(0, Math.floor(seconds)))} s`;
  if (seconds < 2 * 3600) return `${count(Math.floor(seconds / 60))} min`;
  if (seconds < 2 * 86400) return `${count(Math.floor(seconds / 3600))} h`;
  return `${count(Math.floor(seconds / 86400))} d`;
}

/** The time of day in UTC, as in the gateway's logs. @param {number} milliseconds */
export const clock = (milliseconds) => new Date(milliseconds).toISOString().slice(11, 19);

/** @param {string} time In RFC 3339, UTC. */
export const moment = (time) => time.replace("T", " ").replace("Z", " UTC");

/** @param {string} time In RFC 3339, UTC. */
export const toTheSecond = (time) => moment(time).slice(0, 19);

/** @param {unknown} error */
export const reason = (error) => (error instanceof Error ? error.message : String(error));
