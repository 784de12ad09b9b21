import { fill, h, svg } from "../lib/dom.js";
import { clock } from "../lib/format.js";

/** @typedef {{from: number, to: number, gap?: string, values: (number | null)[]}} Step A value for each line. */
/** @typedef {{from: number, to: number, steps: Step[]}} Period */

/** The next round number whose half is round too. @param {number} value */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 1.2, 1.6, 2, 3, 4, 6, 8].find((digits) => digits * unit >= value) ?? 10);
}

/** The stretches between steps that have no value. @param {Step[]} steps @param {number} line */
function stretches(steps, line) {
  /** @type {[number, number][][]} */
  const found = [[]];
  for (const { from, to, values } of steps) {
    const [value, open] = [values[line] ?? null, found.at(-1) ?? []];
    if (value === null) found.push([]);
    else if (open.length) open.push([to, value]);
    else open.push([from, value], [to, value]);
  }
  return found.filter((points) => points.length);
}

/** Lines over time, in a square of 100 by 100 that CSS stretches. Nothing is drawn across time that was not measured. */
export class Chart {
  #lines;
  #format;
  #least;
  #plot = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" });
  #scale = h("div", { class: "scale", "aria-hidden": "true" });
  #times = h("div", { class: "times", "aria-hidden": "true" });
  #marks = h("div", { class: "marks" });
  #legend = h("p", { class: "legend" });
  /** @type {Period} */
  #period = { from: 0, to: 1, steps: [] };
  /** Where the pointer is, from 0 to 1. @type {number | null} */
  #pointer = null;

  /**
   * @param {{name: string, colour: string}[]} lines
   * @param {(value: number) => string} format
   * @param {number} least The lowest that the top of the scale may be.
   */
  constructor(lines, format, least) {
    this.#lines = lines;
    this.#format = format;
    this.#least = least;
    const area = h("div", { class: "area" }, this.#plot, this.#marks);
    area.addEventListener("pointermove", ({ clientX }) => {
      const { left, width } = area.getBoundingClientRect();
      this.#pointer = (clientX - left) / width;
      this.draw(this.#period);
    });
    area.addEventListener("pointerleave", () => {
      this.#pointer = null;
      this.draw(this.#period);
    });
    this.element = h("div", { class: "chart" }, this.#scale, area, this.#times, this.#legend);
  }

  /** @param {Period} period */
  draw(period) {
    this.#period = period;
    const { from, to, steps } = period;
    const top = ceiling(Math.max(this.#least, ...steps.flatMap(({ values }) => values.map((value) => value ?? 0))));
    const x = (/** @type {number} */ time) => (100 * (time - from)) / (to - from);
    const y = (/** @type {number} */ value) => 100 - (100 * value) / top;

    const paths = this.#lines.flatMap(({ colour }, line) =>
      stretches(steps, line).map((points) => {
        const trace = points.map(([time, value]) => `${x(time).toFixed(2)},${y(value).toFixed(2)}`).join("L");
        const under = `M${trace}V100H${x(points[0]?.[0] ?? from).toFixed(2)}Z`;
        return svg("g", { class: colour }, svg("path", { class: "under", d: under }), svg("path", { d: `M${trace}` }));
      }),
    );
    fill(this.#plot, paths.reverse());
    fill(
      this.#scale,
      [top, top / 2, 0].map((value) => h("span", {}, this.#format(value))),
    );
    fill(
      this.#times,
      [from, (from + to) / 2, to].map((time) => h("span", {}, clock(time))),
    );

    const pointedAt = this.#pointer === null ? Infinity : from + this.#pointer * (to - from);
    const pointed = steps.find((step) => step.from <= pointedAt && pointedAt <= step.to);
    const gaps = steps.flatMap((step) => (step.gap ? [mark("gap", x(step.from), x(step.to), step.gap)] : []));
    fill(this.#marks, gaps, pointed && mark("cursor", x(pointed.to), x(pointed.to), ""));
    this.#describe(pointed ?? steps.at(-1));
  }

  /** @param {Step | undefined} step */
  #describe(step) {
    const entries = this.#lines.map(({ name, colour }, line) => {
      const value = step?.values[line] ?? null;
      return h(
        "span",
        { class: `entry ${colour}` },
        `${name} `,
        h("b", {}, value === null ? "–" : this.#format(value)),
      );
    });
    fill(this.#legend, entries, step && h("span", { class: "when" }, step.gap ?? `at ${clock(step.to)}`));
  }
}

/** @param {string} kind @param {number} left @param {number} right @param {string} label */
function mark(kind, left, right, label) {
  const element = h("div", { class: kind }, h("span", {}, label));
  element.style.left = `${String(Math.max(0, left))}%`;
  element.style.right = `${String(100 - right)}%`;
  return element;
}
