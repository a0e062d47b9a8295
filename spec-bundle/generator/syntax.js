// Reads the SDK's files as syntax trees. None of its code is run.

import { readFileSync } from "node:fs";
import ts from "typescript";

/** @param {string} file */
export function parse(file) {
  return ts.createSourceFile(file, readFileSync(file, "utf8"), ts.ScriptTarget.Latest, true);
}

/**
 * Every node under `root` that passes `test`, in source order.
 * @template {ts.Node} T
 * @param {ts.Node} root
 * @param {(node: ts.Node) => node is T} test
 * @returns {T[]}
 */
export function descendants(root, test) {
  /** @type {T[]} */
  const found = [];
  root.forEachChild(function visit(node) {
    if (test(node)) found.push(node);
    node.forEachChild(visit);
  });
  return found;
}

/**
 * The member `name` of the first type literal under `root` that has one.
 * @param {ts.Node} root
 * @param {string} name
 */
export function property(root, name) {
  return descendants(root, ts.isPropertySignature).find((member) => member.name.text === name);
}
