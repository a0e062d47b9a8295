// `scapi.paginate`: reads a list or a search page by page, holding one page at a time.

import {
  Number, bareArray, bareTable, define, includes, isArray, isObject, isSafeInteger, min, push, slice, stringify,
} from "./builtins.js";
import { DateWindows } from "./date_windows.js";
import { captureCallSite, errorWithCode, failureOf, setCallSite } from "./failure.js";
import { unreadLists } from "./hints.js";
import { ops } from "./ops.js";

/** @typedef {(request: unknown, site: Error) => Promise<any>} Send */

/** @type {Paging} For an operation whose contract the worker lacks. */
const USUAL_PAGING = {
  place: "query", limit: "limit", offset: "offset", maxPageSize: null, list: null, cursor: null, offsetCap: null,
  windows: [], alsoInQuery: false,
};
/** What most lists give when no `limit` is asked for. */
const USUAL_PAGE_SIZE = 25;
/** Two pages count as the same when they start with so many equal items. */
const COMPARED_ITEMS = 10;
const MAX_DETAIL_CHARS = 300;

const REQUEST_HINT = "Read it with scapi.request.";
const NARROW_HINT = "Narrow the request, for example by date or status, and read each part.";
const TIE_HINT = "Narrow the request by status, or give the other date as `sortBy`.";
const SHRUNK_HINT =
  "Removing an item from the list moves the later ones up. Collect all items first, and change them afterwards.";

/**
 * @param {Send} send
 * @param {unknown} request
 */
export function paginate(send, request) {
  if (!isObject(request) || isArray(request)) {
    const hint = 'Write `for await (const item of scapi.paginate({method: "GET", path, query}))`.';
    throw errorWithCode({ code: "SCAPI_ARGUMENT_INVALID", message: "scapi.paginate takes a request.", hint });
  }
  unreadLists.count++;
  // Later pages are asked for with none of the program on the stack, so its place is taken now.
  return items(send, { ...request }, captureCallSite());
}

/**
 * @param {Send} send
 * @param {Record<string, any>} request
 * @param {Error} site
 */
async function* items(send, request, site) {
  unreadLists.count--;
  const listing = new Listing(send, request, site);
  do {
    const page = await listing.read();
    for (let index = 0; index < page.length; index++) yield page[index];
  } while (listing.advance());
}

/** One pass over a list. */
class Listing {
  #send;
  #request;
  #site;
  #paging;
  #windows;
  /** @type {Record<string, any>} The query or body of the next page, apart from its offset and limit. */
  #parameters;
  #offset;
  /** @type {any} The page size to ask for. */
  #limit;
  /** @type {number | undefined} The latest that the service gave. */
  #total;
  #itemsRead = 0;
  /** @type {any} The latest answer. */
  #answer;
  #pageLength = 0;
  /** @type {string[][]} How the first page and the latest one start. */
  #pageStarts = bareArray();
  /** @type {Record<string, boolean>} */
  #usedCursors = bareTable();

  /**
   * @param {Send} send
   * @param {Record<string, any>} request
   * @param {Error} site
   */
  constructor(send, request, site) {
    const paging = pagingOf(request, site);
    const given = request[paging.place] ?? {};
    const inQuery = paging.alsoInQuery ? request.query : undefined;
    const offset = Number(given[paging.offset ?? "offset"] ?? inQuery?.offset ?? 0);
    if (!isObject(given) || !isSafeInteger(offset) || offset < 0) {
      const message = `\`${paging.place}\` must be an object, and its \`offset\` a whole number from 0.`;
      throw errorWithCode({ code: "SCAPI_ARGUMENT_INVALID", message }, site);
    }
    this.#send = send;
    this.#request = request;
    this.#site = site;
    this.#paging = paging;
    this.#parameters = { ...given };
    this.#offset = offset;
    if (paging.limit !== null) this.#limit = given[paging.limit] ?? inQuery?.limit ?? paging.maxPageSize ?? undefined;
    this.#windows = DateWindows.of(paging.windows, given);
  }

  /** The items of the next page. */
  async read() {
    const response = await this.#fetch();
    const { ok, status, data, diagnostic } = response;
    if (!ok) {
      const detail = typeof data === "string" ? data : (data?.detail ?? data?.title ?? data?.message);
      const why = typeof detail === "string" ? `: ${slice(detail, 0, MAX_DETAIL_CHARS)}` : ".";
      const hint = status === 400 && this.#isAtCap() ? NARROW_HINT : diagnostic?.message;
      const error = this.#stopped(`HTTP ${status}${why}`, hint);
      define(error, "response", response);
      throw error;
    }
    const answer = data ?? {};
    const page = listIn(answer, this.#paging.list);
    if (!page) throw this.#stopped("the response has no `data` or `hits` list.", REQUEST_HINT);
    if (page.length > 0 && typeof answer.offset === "number" && answer.offset !== this.#offset) {
      throw this.#stopped(`the service answered offset ${this.#offset} with offset ${answer.offset}.`, REQUEST_HINT);
    }
    this.#noteTotal(answer.total, page.length);
    if (page.length > 0) this.#refuseRepeat(page);
    this.#answer = answer;
    this.#pageLength = page.length;
    this.#offset += page.length;
    const fresh = this.#windows?.withoutRepeats(page) ?? page;
    this.#itemsRead += fresh.length;
    return fresh;
  }

  /** Moves on to the next page, and says whether there is one. It throws if the rest can't be reached. */
  advance() {
    const { cursor, offset, offsetCap } = this.#paging;
    if (cursor) return this.#followCursor(cursor);
    if (this.#total !== undefined && this.#offset >= this.#total) return false;
    if (this.#total === undefined && this.#pageLength === 0) return false;
    if (offset === null) {
      if (this.#total === undefined && !(this.#pageLength >= this.#limit)) return false;
      throw this.#stopped("the page is not the whole list, and the operation takes no `offset`.", NARROW_HINT);
    }
    if (this.#pageLength === 0) throw this.#stopped(`a page was empty, though \`total\` is ${this.#total}.`);
    if (!this.#isAtCap()) return true;
    const bound = this.#windows?.next();
    if (!bound) throw this.#stopped(`a query gives at most ${offsetCap}, and dates can't split this one.`, TIE_HINT);
    this.#parameters = { ...this.#parameters, ...bound };
    this.#offset = 0;
    this.#total = undefined;
    this.#pageStarts = bareArray();
    return true;
  }

  /** Asks for the page, and again for half as many items for as long as the answer is too large. */
  async #fetch() {
    const { place, limit, offset, offsetCap, alsoInQuery } = this.#paging;
    for (;;) {
      const parameters = { ...this.#parameters };
      // A page that would straddle the cap is cut short, since the service refuses it whole.
      const room = offsetCap === null ? 0 : offsetCap - this.#offset;
      const size = room > 0 && this.#limit > room ? room : this.#limit;
      if (limit !== null) define(parameters, limit, size);
      if (offset !== null) define(parameters, offset, this.#offset);
      const request = { ...this.#request, [place]: parameters };
      if (alsoInQuery) define(request, "query", { ...request.query, limit: size, offset: this.#offset });
      try {
        return await this.#send(request, this.#site);
      } catch (thrown) {
        const failure = failureOf(thrown);
        if (failure?.code !== "SCAPI_RESPONSE_TOO_LARGE" && failure?.code !== "SCAPI_CALL_LIMIT") throw thrown;
        // Smaller pages don't help against the limit on all of a run's responses together.
        const isPageTooLarge = failure.code === "SCAPI_RESPONSE_TOO_LARGE" && !includes(failure.message, "together");
        const half = Number(size ?? USUAL_PAGE_SIZE) >> 1;
        const canShrink = isPageTooLarge && limit !== null && half >= 1;
        if (!canShrink) throw this.#stopped(failure.message, failure.hint, failure.code);
        this.#limit = half;
      }
    }
  }

  /**
   * A page without a `total` keeps the earlier one, so that an empty answer can't pass for the end.
   * @param {unknown} given
   * @param {number} pageLength
   */
  #noteTotal(given, pageLength) {
    const total = typeof given === "number" || (typeof given === "string" && given !== "") ? Number(given) : NaN;
    if (this.#paging.cursor || !isSafeInteger(total)) return;
    if (this.#total !== undefined && total < this.#total) {
      throw this.#stopped(`\`total\` fell from ${this.#total} to ${total}, so items could be skipped.`, SHRUNK_HINT);
    }
    // A `total` below what has come already, such as 0 or -1 for "not counted", says nothing about the end.
    this.#total = pageLength > 0 && total < this.#offset + pageLength ? undefined : total;
  }

  /**
   * A service that ignores the offset repeats its first page, and one that clamps it repeats its last.
   * @param {unknown[]} page
   */
  #refuseRepeat(page) {
    // A `select` such as `(data.(brand))` may leave out all that tells items apart.
    const select = this.#parameters.select;
    if (this.#total !== undefined && typeof select === "string" && !includes(select, "**")) return;
    /** @type {string[]} */
    const start = bareArray();
    for (let index = 0; index < min(page.length, COMPARED_ITEMS); index++) push(start, stringify(page[index]));
    const starts = this.#pageStarts;
    for (let index = 0; index < starts.length; index++) {
      if (startAlike(start, starts[index])) throw this.#stopped("the service sent the same page again.", REQUEST_HINT);
    }
    starts[min(starts.length, 1)] = start;
  }

  /** @param {NonNullable<Paging["cursor"]>} cursor */
  #followCursor({ parameter, next, more }) {
    const token = this.#answer[next];
    const hasToken = typeof token === "string" && token !== "";
    if (more === null ? !hasToken : this.#answer[more] === false) return false;
    if (!hasToken || token in this.#usedCursors) {
      throw this.#stopped(`the list goes on, but the service gave no new \`${next}\`.`, REQUEST_HINT);
    }
    this.#usedCursors[token] = true;
    define(this.#parameters, parameter, token);
    return true;
  }

  #isAtCap() {
    return this.#paging.offsetCap !== null && this.#offset >= this.#paging.offsetCap;
  }

  /** @type {(why: string, hint?: string, code?: string) => Error} */
  #stopped = (why, hint, code = "SCAPI_PAGINATION_FAILED") =>
    errorWithCode({ code, message: `Paging stopped after ${this.#itemsRead} items: ${why}`, hint }, this.#site);
}

/** @type {(left: string[], right: string[]) => boolean} */
function startAlike(left, right) {
  for (let index = 0; index < min(left.length, right.length); index++) if (left[index] !== right[index]) return false;
  return true;
}

/**
 * An answer's items. The service may leave an empty list out.
 * @param {unknown} answer
 * @param {string | null} name The member that holds them, if the contract says.
 * @returns {unknown[] | undefined}
 */
function listIn(answer, name) {
  if (isArray(answer)) return answer;
  if (!isObject(answer)) return undefined;
  const list = (name === null ? undefined : answer[name]) ?? answer.data ?? answer.hits;
  if (list !== undefined) return isArray(list) ? list : undefined;
  if (answer.total === 0 || answer.offset >= answer.total) return [];
  // Such a list is one member of a larger document, as a categorization job's `productIds` are.
  if (name !== null && name !== "data" && name !== "hits") return [];
  for (const key in answer) {
    if (key !== "limit" && key !== "offset" && key !== "total" && key !== "query" && key !== "sorts") return undefined;
  }
  return [];
}

/**
 * @param {Record<string, any>} request
 * @param {Error} site
 */
function pagingOf({ operation, method, path }, site) {
  try {
    return ops.op_spec_paging(operation, method, path) ?? USUAL_PAGING;
  } catch (thrown) {
    setCallSite(thrown, site);
    throw thrown;
  }
}
