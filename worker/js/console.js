// The `console` global. Each call is one frame, sent at once.

import { formatLog } from "ext:scapi_web/format.js";
import { String, bareTable, indexOf, now, repeat, slice } from "./builtins.js";
import { ops } from "./ops.js";

/** @type {Record<string, number>} */
const counts = bareTable();
/** @type {Record<string, number>} */
const startTimes = bareTable();
let depth = 0;

/** @param {string} text */
function indented(text) {
  if (depth === 0) return text;
  const indent = repeat("  ", depth);
  let lines = indent;
  let done = 0;
  for (let at; (at = indexOf(text, "\n", done)) >= 0; done = at + 1) lines += slice(text, done, at + 1) + indent;
  return lines + slice(text, done);
}

/** @param {"log" | "warn" | "error"} level */
const printer =
  (level) =>
  (/** @type {unknown[]} */ ...args) =>
    ops.op_log(level, indented(formatLog(args)));

const log = printer("log");
const warn = printer("warn");
const error = printer("error");

/** @param {unknown[]} args */
function group(...args) {
  if (args.length > 0) log(formatLog(args));
  depth++;
}

/** @param {unknown[]} args */
function timeLog(label = "default", ...args) {
  const name = String(label);
  if (!(name in startTimes)) return warn(`No console.time("${name}") is running.`);
  return log(`${name}: ${now() - startTimes[name]}ms${args.length > 0 ? ` ${formatLog(args)}` : ""}`);
}

export const console = {
  log,
  info: log,
  debug: log,
  trace: log,
  warn,
  error,
  /** @param {unknown} value */
  dir: (value) => log(value),
  /** @param {unknown} rows */
  table: (rows) => log(rows),
  /** @type {(condition?: unknown, ...args: unknown[]) => void} */
  assert(condition, ...args) {
    if (!condition) error(args.length > 0 ? `Assertion failed: ${formatLog(args)}` : "Assertion failed");
  },
  group,
  groupCollapsed: group,
  groupEnd() {
    if (depth > 0) depth--;
  },
  count(label = "default") {
    log(`${String(label)}: ${(counts[label] = (counts[label] ?? 0) + 1)}`);
  },
  countReset(label = "default") {
    delete counts[label];
  },
  time(label = "default") {
    startTimes[label] = now();
  },
  timeLog,
  timeEnd(label = "default") {
    timeLog(label);
    delete startTimes[label];
  },
  clear() {},
};
