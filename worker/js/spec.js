// The `spec` global.

import { Number, ObjectPrototype, Proxy, create, defineProperty, max, min, setPrototypeOf } from "./builtins.js";
import { errorWithCode, serialize } from "./failure.js";
import { ops } from "./ops.js";
import { computedMember, loadPaths } from "./spec_paths.js";

const DEFAULT_HITS = 10;
const MAX_HITS = 50;
const MEMBERS_HINT =
  "spec has `apis` (an array), `paths` (spec.paths[path][method] is an operation), `resolve(value, apiId)` and " +
  "`await search(words, {limit})`.";

const { get: reflectGet } = Reflect;
const { trunc } = Math;

/** As a prototype, this sees only the reads of members that `spec` lacks. */
const unknownMembers = new Proxy(
  {},
  setPrototypeOf(
    {
      /** @type {(target: object, key: string | symbol, receiver: unknown) => unknown} */
      get(target, key, receiver) {
        const isProbe = typeof key === "symbol" || key === "then" || key === "toJSON";
        if (isProbe || key in ObjectPrototype) return reflectGet(target, key, receiver);
        const message = `spec has no member "${key}".`;
        throw errorWithCode({ code: "SCAPI_SPEC_UNKNOWN_MEMBER", message, hint: MEMBERS_HINT });
      },
    },
    null,
  ),
);

export const spec = create(unknownMembers);

/** @type {object | undefined} No warm-up may change it, or read a heavy member. */
let pathsAhead;

/** Lists the paths of the contracts that the program is expected to have. */
export function listPathsAhead() {
  pathsAhead = loadPaths();
}

/**
 * Forgets what a warm-up read, since the program may have other contracts.
 * @param {boolean} seesExpectedContracts
 */
export function resetSpec(seesExpectedContracts) {
  defineLazy("apis", () => ops.op_spec_apis());
  defineLazy("paths", () => (seesExpectedContracts && pathsAhead) || loadPaths());
}

/**
 * Gives `spec` a member that is computed when it is first read.
 * @param {string} name
 * @param {() => unknown} compute
 */
function defineLazy(name, compute) {
  /** @type {unknown} */
  let value;
  defineProperty(spec, name, computedMember(name, () => (value ??= compute())));
}

resetSpec(false);

/**
 * @param {unknown} value
 * @param {unknown} apiId
 */
spec.resolve = (value, apiId) => {
  if (typeof apiId !== "string") {
    const hint = "Pass the operation's `api`, as in spec.resolve(schema, operation.api).";
    throw errorWithCode({ code: "SCAPI_ARGUMENT_INVALID", message: "spec.resolve needs the id of an API.", hint });
  }
  return value === undefined ? value : ops.op_spec_resolve(serialize(value, "value", "SCAPI_ARGUMENT_INVALID"), apiId);
};

/**
 * @param {unknown} query
 * @param {{limit?: unknown} | null} [options]
 */
spec.search = async (query = "", options) => {
  if (typeof query !== "string") {
    const hint = 'Write await spec.search("take a product offline", {limit: 5}).';
    throw errorWithCode({ code: "SCAPI_ARGUMENT_INVALID", message: "spec.search takes its words as a string.", hint });
  }
  const asked = trunc(Number(options?.limit ?? DEFAULT_HITS));
  return ops.op_spec_search(query, max(1, min(asked, MAX_HITS)) || DEFAULT_HITS);
};
