/**
 * The chosen items of a list. It holds the items themselves, so what is acted on is what was shown.
 * @template T
 */
export class Selection {
  /** @type {Set<T>} */
  #chosen = new Set();
  /** @type {T | undefined} */
  #anchor;
  #list;
  #onChange;

  /** @param {() => T[]} list @param {() => void} onChange */
  constructor(list, onChange) {
    this.#list = list;
    this.#onChange = onChange;
  }

  get size() {
    return this.#chosen.size;
  }

  /** @param {T} item */
  has(item) {
    return this.#chosen.has(item);
  }

  items() {
    return this.#list().filter((item) => this.has(item));
  }

  /** @param {T} item @param {boolean} asRange Also those between it and the one that was toggled last. */
  toggle(item, asRange = false) {
    const list = this.#list();
    const ends = [list.indexOf(item), list.indexOf(asRange ? (this.#anchor ?? item) : item)];
    const choose = !this.has(item);
    for (const one of list.slice(Math.min(...ends), Math.max(...ends) + 1)) {
      if (choose) this.#chosen.add(one);
      else this.#chosen.delete(one);
    }
    this.#anchor = item;
    this.#onChange();
  }

  /** @param {T[]} items */
  replace(items) {
    this.#chosen = new Set(items);
    this.#anchor = undefined;
    this.#onChange();
  }
}
