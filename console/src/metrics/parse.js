/** @typedef {{name: string, labels: Map<string, string>, value: number}} Sample */

const LINE = /^([a-zA-Z_:][\w:]*)(?:\{(.*)\})? +(\S+)/s;
const LABEL = /(\w+)="((?:[^"\\]|\\.)*)"/gs;

/** @param {string} value */
const unescaped = (value) => value.replace(/\\(.)/g, (_, /** @type {string} */ next) => (next === "n" ? "\n" : next));

/** @param {string} text */
export const toNumber = (text) => (text === "+Inf" ? Infinity : Number(text));

/**
 * Reads Prometheus's text format. Each sample is filed under its name and labels as they were written.
 * @param {string} text
 */
export function parseMetrics(text) {
  /** @type {Map<string, Sample>} */
  const samples = new Map();
  for (const line of text.split("\n")) {
    const [, name, written = "", value = ""] = LINE.exec(line) ?? [];
    if (!name) continue;
    const labels = new Map([...written.matchAll(LABEL)].map(([, label = "", held = ""]) => [label, unescaped(held)]));
    samples.set(`${name}{${written}}`, { name, labels, value: toNumber(value) });
  }
  return samples;
}
