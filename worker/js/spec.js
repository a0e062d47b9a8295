// The `spec` global.

import { Number, ObjectPrototype, Proxy, create, max, min, setPrototypeOf } from "./builtins.js";
import { coded, serialize } from "./failure.js";
import { askContracts, defineLazy, loadPaths } from "./operations.js";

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
        throw coded({
          code: "SCAPI_SPEC_UNKNOWN_MEMBER",
          message: `spec has no member "${key}".`,
          hint: MEMBERS_HINT,
        });
      },
    },
    null,
  ),
);

export const spec = create(unknownMembers);

/** @type {object | undefined} No rehearsal may change it, or fill in one of its operations. */
let pathsAhead;

/** Lists the paths of the contracts that the program is expected to have. */
export function readAhead() {
  pathsAhead = loadPaths();
}

/**
 * Forgets what a rehearsal read, since the program may have other contracts.
 * @param {boolean} isAsExpected
 */
export function resetSpec(isAsExpected) {
  defineLazy(spec, "apis", () => askContracts("apis"));
  defineLazy(spec, "paths", () => (isAsExpected && pathsAhead) || loadPaths());
}

resetSpec(false);

/**
 * @param {unknown} value
 * @param {unknown} apiId
 */
spec.resolve = (value, apiId) => {
  if (typeof apiId !== "string") {
    const hint = "Pass the operation's `api`, as in spec.resolve(schema, operation.api).";
    throw coded({ code: "SCAPI_ARGUMENT_INVALID", message: "spec.resolve needs the id of an API.", hint });
  }
  return value === undefined
    ? value
    : askContracts("resolve", serialize(value, "value", "SCAPI_ARGUMENT_INVALID"), apiId);
};

/**
 * @param {unknown} query
 * @param {{limit?: unknown} | null} [options]
 */
spec.search = async (query = "", options) => {
  if (typeof query !== "string") {
    const hint = 'Write await spec.search("take a product offline", {limit: 5}).';
    throw coded({ code: "SCAPI_ARGUMENT_INVALID", message: "spec.search takes its words as a string.", hint });
  }
  const asked = trunc(Number(options?.limit ?? DEFAULT_HITS));
  return askContracts("search", `${max(1, min(asked, MAX_HITS)) || DEFAULT_HITS}`, query);
};
