// Timers and microtasks. Rust keeps the time.

import { Number, Promise, TypeError, apply, bareTable } from "./builtins.js";
import { fail } from "./failure.js";
import { ops } from "./ops.js";

/** @type {Record<number, {callback: Function, args: unknown[], period: number | undefined}>} */
const timers = bareTable();
let lastId = 0;

/** @type {(callback: unknown) => asserts callback is Function} */
const checkCallback = (callback) => {
  if (typeof callback !== "function")
    throw new TypeError("The callback must be a function. To wait, use `await sleep(ms)`.");
};

/**
 * @param {unknown} callback
 * @param {unknown} delay
 * @param {unknown[]} args
 * @param {boolean} repeats
 */
function start(callback, delay, args, repeats) {
  checkCallback(callback);
  const milliseconds = Number(delay);
  const id = ++lastId;
  // An interval of no length would spin.
  timers[id] = { callback, args, period: repeats ? (milliseconds > 1 ? milliseconds : 1) : undefined };
  ops.op_start_timer(id, milliseconds);
  return id;
}

/** @param {unknown} id */
function stop(id) {
  if (typeof id !== "number" || !(id in timers)) return;
  delete timers[id];
  ops.op_stop_timer(id);
}

/** @param {number} id */
export function fireTimer(id) {
  const { callback, args, period } = timers[id];
  if (period === undefined) delete timers[id];
  else ops.op_start_timer(id, period);
  apply(callback, undefined, args);
}

/** Work that waits behind a timer would otherwise vanish from a run that looks complete. */
export function warnOfDroppedTimers() {
  let count = 0;
  for (const id in timers) if (timers[id].period === undefined) count++;
  if (count === 0) return;
  const timersWere = count === 1 ? "1 timer was" : `${count} timers were`;
  ops.op_log("warn", `The program returned while ${timersWere} still set. Code that waited there did not run.`);
}

/** @param {Function} callback */
async function runSoon(callback) {
  await undefined;
  try {
    callback();
  } catch (thrown) {
    fail(thrown);
  }
}

/** @typedef {(callback: unknown, delay?: unknown, ...args: unknown[]) => number} SetTimer */

export const timerGlobals = {
  /** @type {SetTimer} */
  setTimeout: (callback, delay, ...args) => start(callback, delay, args, false),
  /** @type {SetTimer} */
  setInterval: (callback, delay, ...args) => start(callback, delay, args, true),
  /** @type {(callback: unknown, ...args: unknown[]) => number} */
  setImmediate: (callback, ...args) => start(callback, 0, args, false),
  clearTimeout: stop,
  clearInterval: stop,
  clearImmediate: stop,
  /** @param {unknown} [milliseconds] */
  sleep: (milliseconds) => new Promise((resolve) => start(resolve, milliseconds, [], false)),
  /** @param {unknown} callback */
  queueMicrotask(callback) {
    checkCallback(callback);
    void runSoon(callback);
  },
};
