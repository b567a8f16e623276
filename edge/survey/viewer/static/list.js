// A list that grows as it is scrolled, with one row selected.

import { el, fill } from "./dom.js";

const PAGE = 100;
const LONGEST = 5000;

export class List {
  rows = [];
  selected = null;
  #nodes = new Map();
  #complete = true;
  #loads = 0;
  #growing = false;
  #gap = 0; // where the selected row would be, if the list lacks it

  /** `load(limit)` fetches the first rows; `key`, `render` and `onSelect` take a row. */
  constructor({ load, key, render, onSelect, nothing }) {
    Object.assign(this, { load, key, render, onSelect, nothing });
    this.node = el(".list", { role: "listbox", onscroll: () => this.#growIfNear() });
    this.keys = { j: () => this.move(1), k: () => this.move(-1) };
    Object.assign(this.keys, { ArrowDown: this.keys.j, ArrowUp: this.keys.k });
  }

  /** Starts again from the top, and selects the row with this key, else `standIn`, else the first. */
  async open(wanted, standIn) {
    if (!(await this.#fetch(PAGE, (rows) => rows))) return;
    const mayLieBeyond = wanted && !standIn && !this.#complete && !this.find(wanted);
    if (mayLieBeyond && !(await this.#fetch(LONGEST, (rows) => rows))) return;
    this.node.scrollTop = this.#gap = 0;
    this.select(this.find(wanted) ?? standIn ?? this.rows[0] ?? null);
  }

  /** Takes in what has changed, and leaves the selection where it is. */
  async refresh() {
    const keepingPlace = (rows) => {
      const above = new Set(this.rows.slice(0, this.#index ?? this.#gap).map(this.key));
      this.#gap = rows.findLastIndex((row) => above.has(this.key(row))) + 1;
      return rows;
    };
    if (!(await this.#fetch(Math.max(PAGE, this.rows.length), keepingPlace))) return;
    if (this.selected) this.mark(this.find(this.key(this.selected)) ?? this.selected, false);
    else if (this.rows.length) this.select(this.rows[0]);
  }

  find(key) {
    return this.rows.find((row) => this.key(row) === key);
  }

  select(row) {
    this.mark(row);
    this.onSelect(row);
  }

  mark(row, reveal = true) {
    this.node.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", false);
    this.selected = row;
    const node = row && this.#nodes.get(this.key(row));
    node?.setAttribute("aria-selected", true);
    if (reveal) node?.scrollIntoView({ block: "nearest" });
  }

  /** False at either end. */
  move(step) {
    const from = this.#index ?? (step > 0 ? this.#gap - 1 : this.#gap);
    const next = this.rows[from + step];
    if (next) this.select(next);
    return Boolean(next);
  }

  update(key, changes) {
    const row = this.find(key);
    if (row) fill(this.#nodes.get(key), this.render(Object.assign(row, changes)));
  }

  /** Of the selected row. Null if the list lacks it. */
  get #index() {
    const row = this.selected && this.find(this.key(this.selected));
    return row ? this.rows.indexOf(row) : null;
  }

  async #growIfNear() {
    const { scrollTop, scrollHeight, clientHeight } = this.node;
    if (this.#complete || this.#growing || scrollHeight - scrollTop > 3 * clientHeight) return;
    this.#growing = true;
    // Reviews reorder and shorten the list on the server, so an offset would skip rows.
    const extended = (rows) => [...this.rows, ...rows.filter((row) => !this.#nodes.has(this.key(row)))];
    await this.#fetch(this.rows.length + PAGE, extended).finally(() => (this.#growing = false));
    this.mark(this.selected, false);
  }

  async #fetch(wanted, combine) {
    const [turn, limit] = [++this.#loads, Math.min(wanted, LONGEST)];
    const rows = await this.load(limit);
    if (turn !== this.#loads || !this.node.isConnected) return false;
    this.rows = combine(rows);
    this.#complete = rows.length < limit || limit === LONGEST;
    const node = (row) => el(".row", { role: "option", onclick: () => this.select(row) }, this.render(row));
    this.#nodes = new Map(this.rows.map((row) => [this.key(row), node(row)]));
    const cut = rows.length === LONGEST && el("p.end", "Use the filters to see beyond these.");
    fill(this.node, this.rows.length ? [...this.#nodes.values(), cut] : this.nothing());
    return true;
  }
}

/** A row's two lines, each with something at the left and something at the right. */
export function twoLines(title, figure, detail, state) {
  return [el(".title", title), el(".figure", figure), el(".detail", detail), el(".state", state)];
}
