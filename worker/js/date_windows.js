// Passes the cap of 10,000 on the offset of `getOrders`. At the cap, the query starts again from the date of the
// last order that was read. The two windows overlap at that date, so orders of one instant aren't lost, and those
// that come twice are left out by their number.

import { bareArray, bareTable, push, toISOString } from "./builtins.js";

const { Date } = globalThis;
const { parse: parseDate } = Date;

export class DateWindows {
  #window;
  #isAscending;
  /** @type {Record<string, boolean>} The numbers of this window's orders. */
  #seen = bareTable();
  /** @type {Record<string, boolean>} Those of the window before it. */
  #seenBefore = bareTable();
  /** @type {number | undefined} The date of this window's first order, in milliseconds. */
  #firstDate;
  #lastDate = NaN;
  #bound = NaN;

  /**
   * @param {DateWindow} window
   * @param {boolean} isAscending
   */
  constructor(window, isAscending) {
    this.#window = window;
    this.#isAscending = isAscending;
  }

  /**
   * The windows along the date by which a query sorts, if the list has any.
   * @param {DateWindow[]} windows The first is the default order.
   * @param {Record<string, unknown>} query
   */
  static of(windows, { sortBy, sortOrder }) {
    for (let index = 0; index < windows.length; index++) {
      const window = windows[index];
      if (sortBy == null || sortBy === window.sortBy) return new DateWindows(window, sortOrder === "asc");
    }
    return undefined;
  }

  /**
   * Notes a page, and gives its orders that have not come before. A new order moves the others down by one, so
   * that repeats happen within a window too.
   * @param {any[]} page
   */
  withoutRepeats(page) {
    const fresh = bareArray();
    for (let index = 0; index < page.length; index++) {
      const orderNo = page[index]?.orderNo;
      if (orderNo === undefined || !(orderNo in this.#seen || orderNo in this.#seenBefore)) push(fresh, page[index]);
      this.#seen[orderNo] = true;
    }
    if (page.length > 0) {
      this.#firstDate ??= parseDate(page[0]?.[this.#window.field]);
      this.#lastDate = parseDate(page[page.length - 1]?.[this.#window.field]);
    }
    return fresh;
  }

  /** The query parameter that starts the next window, or nothing if it would hold all of this one again. */
  next() {
    const { from, to } = this.#window;
    const first = this.#firstDate ?? NaN;
    const last = this.#lastDate;
    // `from` takes its own instant in, and `to` leaves it out. A date in whole seconds may have been cut.
    const bound = this.#isAscending ? last : last + (last % 1000 === 0 ? 1000 : 1);
    // A bound that leaves this window's first order out is tighter than one that the program gave, and replaces it.
    const leavesFirstOut = this.#isAscending ? first < bound : first >= bound;
    if (!leavesFirstOut || bound === this.#bound) return undefined;
    this.#bound = bound;
    this.#firstDate = undefined;
    this.#seenBefore = this.#seen;
    this.#seen = bareTable();
    return { [this.#isAscending ? from : to]: toISOString(new Date(bound)) };
  }
}
