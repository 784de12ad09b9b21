import { h, uniqueId } from "../lib/dom.js";

const ROW_PX = 40;
const SPARE_ROWS = 8;

/**
 * @template T
 * @typedef {{title: string, name: string, cell: (item: T) => import("../lib/dom.js").Child}} Column `name` is its CSS class.
 */

/**
 * A table of any length, of which only the rows in sight exist. It is one tab stop, with a cursor inside.
 * @template T
 */
export class Grid {
  /** @type {T[]} */
  #items = [];
  /** @type {T | undefined} */
  current;
  /** @type {Map<T, HTMLElement>} */
  #rows = new Map();
  #body = h("div", { role: "rowgroup", class: "rows" });
  #options;

  /**
   * @param {object} options
   * @param {string} options.label
   * @param {Column<T>[]} options.columns
   * @param {(item: T) => void} options.onOpen
   * @param {{has: (item: T) => boolean, toggle: (item: T, asRange: boolean) => void}} [options.selection]
   */
  constructor(options) {
    this.#options = options;
    const { label, columns, selection } = options;
    const titles = columns.map(({ title, name }) => h("div", { role: "columnheader", class: name }, title));
    const tick =
      selection && h("div", { role: "columnheader", class: "tick" }, h("span", { class: "spoken" }, "Selected"));
    this.element = h(
      "div",
      { role: "grid", class: "grid", tabindex: 0, "aria-label": label, "aria-multiselectable": selection && "true" },
      h("div", { role: "row", class: "titles", "aria-rowindex": 1 }, tick, titles),
      this.#body,
    );
    this.element.style.setProperty("--row", `${String(ROW_PX)}px`);
    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("keydown", (event) => this.#onKey(event));
  }

  /** @param {T[]} items */
  show(items) {
    this.#items = items;
    if (this.current !== undefined && !items.includes(this.current)) this.current = undefined;
    this.element.ariaRowCount = String(items.length + 1);
    this.#body.style.height = `${String(items.length * ROW_PX)}px`;
    this.draw();
  }

  /** Moves the cursor, and takes the focus. @param {number} rows */
  move(rows) {
    this.pointAt((this.current === undefined ? -1 : this.#items.indexOf(this.current)) + rows);
    this.element.focus();
  }

  /** Puts the cursor on the nearest row there is, and brings it into sight. @param {number} wanted */
  pointAt(wanted) {
    const index = Math.max(0, Math.min(this.#items.length - 1, wanted));
    const { scrollTop, clientHeight } = this.element;
    this.current = this.#items[index];
    this.element.scrollTop = Math.min(index * ROW_PX, Math.max(scrollTop, (index + 2) * ROW_PX - clientHeight));
    this.draw();
  }

  draw() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW_PX) - SPARE_ROWS);
    const inSight = this.#items.slice(first, first + Math.ceil(innerHeight / ROW_PX) + 2 * SPARE_ROWS);
    this.#rows = new Map(inSight.map((item) => [item, this.#rows.get(item) ?? this.#newRow(item)]));
    this.element.removeAttribute("aria-activedescendant");
    let rowIndex = first + 1;
    for (const [item, row] of this.#rows) {
      row.ariaRowIndex = String(++rowIndex);
      row.classList.toggle("current", item === this.current);
      if (item === this.current) this.element.setAttribute("aria-activedescendant", row.id);
      if (this.#options.selection) row.ariaSelected = String(this.#options.selection.has(item));
    }
    const [rows, drawn] = [[...this.#rows.values()], this.#body.children];
    this.#body.style.paddingTop = `${String(first * ROW_PX)}px`;
    // Rows that stay are left in place, or a click that has begun on one would be lost.
    if (rows.length !== drawn.length || rows.some((row, index) => row !== drawn[index]))
      this.#body.replaceChildren(...rows);
  }

  /** @param {T} item */
  #newRow(item) {
    const { columns, selection } = this.#options;
    const cells = columns.map(({ name, cell }) => h("div", { role: "gridcell", class: name }, cell(item)));
    const tick = selection && h("div", { role: "gridcell", class: "tick" }, h("span", { class: "box" }));
    const row = h("div", { role: "row", id: uniqueId() }, tick, cells);
    row.addEventListener("click", ({ target, shiftKey }) => {
      this.current = item;
      if (!(target instanceof Element && target.closest("a"))) selection?.toggle(item, shiftKey);
      this.draw();
    });
    return row;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const page = Math.floor(this.element.clientHeight / ROW_PX) - 1;
    const rows = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[
      event.key
    ];
    if (rows !== undefined) this.move(rows);
    else if (this.current === undefined) return;
    else if (event.key === "Enter") this.#options.onOpen(this.current);
    else if (event.key === " ") this.#options.selection?.toggle(this.current, event.shiftKey);
    else return;
    event.preventDefault();
  }
}
