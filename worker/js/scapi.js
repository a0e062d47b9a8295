// The `scapi` and `auth` globals.

import { call, encodeCall } from "./bridge.js";
import { isArray, isObject } from "./builtins.js";
import { errorWithCode } from "./failure.js";
import { paginate } from "./paginate.js";

/** @param {unknown} request */
function encodeRequest(request) {
  if (!isObject(request) || isArray(request)) {
    const hint = 'Pass one object: scapi.request({method: "GET", path, query, body}).';
    throw errorWithCode({ code: "SCAPI_ARGUMENT_INVALID", message: "A request must be an object.", hint });
  }
  const { body, ...rest } = request;
  return encodeCall(rest, "request", body, "body");
}

/**
 * @param {unknown} operation
 * @param {unknown} options
 */
function encodeOperation(operation, options) {
  if (typeof operation !== "string" || !isObject(options) || isArray(options)) {
    const message = "scapi.call takes an operation id and an object.";
    const hint = 'Write scapi.call("product/products/getProduct", {params, query, body}).';
    throw errorWithCode({ code: "SCAPI_ARGUMENT_INVALID", message, hint });
  }
  return encodeRequest({ ...options, operation });
}

/** @param {boolean} readsOnly */
export function scapiFor(readsOnly) {
  /** @type {import("./paginate.js").Send} */
  const send = (request, site) => call(readsOnly, "Request", () => encodeRequest(request), site);
  return {
    /** @param {unknown} request */
    request: (request) => send(request),
    /**
     * @param {unknown} operation
     * @param {unknown} [options]
     */
    call: (operation, options) => call(readsOnly, "Request", () => encodeOperation(operation, options ?? {})),
    /**
     * @param {unknown} request
     * @param {object} [options] For a `request` that is an operation id, as in `call`.
     */
    paginate: (request, options) =>
      paginate(send, typeof request === "string" ? { ...options, operation: request } : request),
  };
}

/** @param {boolean} readsOnly */
export const authFor = (readsOnly) => ({
  /** @param {unknown} [options] */
  slas: (options) => call(readsOnly, "AuthSlas", () => encodeCall(options, "options")),
  /** @param {unknown} [options] */
  accountManager: (options) => call(readsOnly, "AuthAccountManager", () => encodeCall(options, "options")),
});
