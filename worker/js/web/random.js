// `Math.random`, from the system's randomness. V8 seeds its own when it boots, so all forks would draw the same numbers.

import { op_web_random_fill } from "ext:core/ops";
import { namedError } from "./bytes.js";

/** Enough that the system call is a small part of each number's cost. */
const WORDS = 1024;
const words = new Uint32Array(WORDS);
const wordsAsBytes = new Uint8Array(words.buffer);
/** Nothing may draw a number before the fork, or all workers would get the rest of these. */
let unused = 0;

/** @param {Uint8Array} bytes */
export function fillRandomly(bytes) {
  if (!op_web_random_fill(bytes)) throw namedError("OperationError", "The system gave no random bytes.");
}

export const random = () => {
  if (unused === 0) {
    fillRandomly(wordsAsBytes);
    unused = WORDS;
  }
  unused -= 2;
  // The 53 bits that a number can hold.
  return ((words[unused] >>> 11) * 2 ** 32 + words[unused + 1]) / 2 ** 53;
};
