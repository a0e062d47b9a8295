// Reads a list or a search page by page, holding one page at a time.

import { Number, define, isArray, isObject, isSafeInteger, min, slice, stringify, toLowerCase } from "./builtins.js";
import { errorWithCode, failureOf, captureCallSite } from "./failure.js";
import { ops } from "./ops.js";

/** @typedef {(request: unknown, site?: Error) => Promise<any>} Send */
/** @typedef {(why: string, hint?: string, code?: string) => Error} Failed */
/** @typedef {{place: "query" | "body", isPaged: boolean, maxPageSize: number | null}} Paging */

/** The service refuses an `offset` and `limit` that add up to more, on the lists that have a cap. */
const OFFSET_CAP = 10_000;
const CAP_HINT =
  `The service pages through at most ${OFFSET_CAP} items of such a list. Narrow the request, for example by ` +
  "date, and read each part.";
const SHRUNK_HINT =
  "Removing an item from the list moves the later ones up. Collect all items first, and change them afterwards.";
const MAX_DETAIL_CHARS = 300;

/** @type {Record<string, unknown>} The failures that would leave a list unfinished. */
const LIMITS = { __proto__: null, SCAPI_CALL_LIMIT: true, SCAPI_RESPONSE_TOO_LARGE: true };

/**
 * @param {Send} send
 * @param {unknown} request
 */
export function paginate(send, request) {
  if (!isObject(request) || isArray(request)) {
    const hint = 'Write `for await (const item of scapi.paginate({method: "GET", path, query}))`.';
    throw errorWithCode({ code: "SCAPI_ARGUMENT_INVALID", message: "scapi.paginate takes a request.", hint });
  }
  // Later pages are asked for with none of the program on the stack, so its place is taken now.
  return items(send, { ...request }, captureCallSite());
}

/**
 * @param {Send} send
 * @param {Record<string, any>} request
 * @param {Error} site
 */
async function* items(send, request, site) {
  const { place, isPaged, maxPageSize } = pagingOf(request);
  const given = request[place] ?? {};
  const limit = given.limit ?? maxPageSize ?? undefined;
  const start = Number(given.offset ?? 0);
  if (!isObject(given) || !isSafeInteger(start) || start < 0) {
    const message = `\`${place}\` must be an object, and its \`offset\` a whole number from 0.`;
    throw errorWithCode({ code: "SCAPI_ARGUMENT_INVALID", message }, site);
  }
  let offset = start;
  /** @type {Failed} */
  const failed = (why, hint, code = "SCAPI_PAGINATION_FAILED") =>
    errorWithCode({ code, message: `Paging stopped after ${offset - start} items: ${why}`, hint }, site);

  let previous;
  let earlierTotal = 0;
  for (;;) {
    // A page that would straddle the cap is cut short, so that every item below the cap is read.
    const size = offset < OFFSET_CAP && typeof limit === "number" ? min(limit, OFFSET_CAP - offset) : limit;
    const asked = { ...request, [place]: isPaged ? { ...given, limit: size, offset } : { ...given, limit } };
    const { page, total } = await readPage(send, asked, offset, site, failed);
    if (total !== undefined && total < earlierTotal) {
      throw failed(`\`total\` fell from ${earlierTotal} to ${total}, so items could be skipped.`, SHRUNK_HINT);
    }
    earlierTotal = total ?? 0;
    if (total === undefined && page.length > 0) {
      const text = stringify(page);
      if (text === previous) throw failed("the service sent the same page again.", "Read it with scapi.request.");
      previous = text;
    }
    for (let index = 0; index < page.length; index++) yield page[index];
    offset += page.length;
    const isShortSinglePage = !isPaged && !(page.length >= limit);
    if (total === undefined ? page.length === 0 || isShortSinglePage : offset >= total) return;
    if (!isPaged)
      throw failed("the page is not the whole list, and the operation takes no `offset`.", "Narrow the request.");
    if (page.length === 0) {
      throw failed(`a page was empty, though \`total\` is ${total}.`, offset >= OFFSET_CAP ? CAP_HINT : undefined);
    }
  }
}

/**
 * @param {Send} send
 * @param {unknown} request
 * @param {number} offset
 * @param {Error} site
 * @param {Failed} failed
 * @returns {Promise<{page: unknown[], total: number | undefined}>}
 */
async function readPage(send, request, offset, site, failed) {
  let response;
  try {
    response = await send(request, site);
  } catch (thrown) {
    const failure = failureOf(thrown);
    throw failure && LIMITS[failure.code] ? failed(failure.message, failure.hint, failure.code) : thrown;
  }
  const { ok, status, data, diagnostic } = response;
  if (!ok) {
    const detail = typeof data === "string" ? data : (data?.detail ?? data?.title);
    const why = typeof detail === "string" ? `: ${slice(detail, 0, MAX_DETAIL_CHARS)}` : ".";
    const error = failed(
      `HTTP ${status}${why}`,
      status === 400 && offset >= OFFSET_CAP ? CAP_HINT : diagnostic?.message,
    );
    define(error, "response", response);
    throw error;
  }
  const page = listIn(data ?? {});
  if (!page) throw failed("the response has no `data` or `hits` list.", "Read it with scapi.request.");
  if (page.length > 0 && typeof data.offset === "number" && data.offset !== offset) {
    throw failed(
      `the service answered offset ${offset} with offset ${data.offset}.`,
      "Read it with scapi.request.",
    );
  }
  return { page, total: typeof data?.total === "number" ? data.total : undefined };
}

/**
 * A response's items. The service may leave an empty list out.
 * @param {unknown} data
 * @returns {unknown[] | undefined}
 */
function listIn(data) {
  if (isArray(data)) return data;
  if (!isObject(data)) return undefined;
  const list = data.data ?? data.hits;
  if (list !== undefined) return isArray(list) ? list : undefined;
  if (data.total === 0 || data.offset >= data.total) return [];
  for (const key in data) {
    if (key !== "limit" && key !== "offset" && key !== "total" && key !== "query" && key !== "sorts")
      return undefined;
  }
  return [];
}

/**
 * How the contract pages this request. Without one, a POST is taken for a search and the rest for lists.
 * @param {Record<string, any>} request
 * @returns {Paging}
 */
function pagingOf({ operation, method, path }) {
  const verb = typeof method === "string" ? toLowerCase(method) : "get";
  const isById = typeof operation === "string";
  const known = ops.op_spec_paging(isById ? operation : typeof path === "string" ? path : "", isById ? "" : verb);
  return known ?? { place: verb === "post" ? "body" : "query", isPaged: true, maxPageSize: null };
}
