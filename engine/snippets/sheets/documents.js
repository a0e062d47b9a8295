// The writes for kinds in which a row is one document, and a cell one of its fields.

import { hashOf } from "./baseline.js";
import { cellOf, documentOf } from "./fields.js";
import { mapConcurrently, readIfAny } from "./requests.js";

/**
 * @typedef {object} Resource
 * @property {string} read
 * @property {string} update
 * @property {string} [create] Without it, a row can only change a document that exists.
 * @property {(place: Cells) => {id: string, params: object, query?: object, body?: object}} address Its `body` is what
 *   every write must repeat.
 * @property {(edit: Edit, field: string, document: any) => boolean} [isNeededAgain] Whether a value must be sent
 *   though the document has it.
 */

/**
 * @param {Edit[]} edits
 * @param {Column[]} columns
 * @param {Resource} resource
 * @returns {Promise<Write[]>}
 */
export async function documentWrites(edits, columns, resource) {
  return (await mapConcurrently(edits, (edit) => documentWrite(edit, columns, resource))).flat();
}

/**
 * @param {Edit} edit
 * @param {Column[]} columns
 * @param {Resource} resource
 * @returns {Promise<Write[]>} None, if the document is known to be so already.
 */
async function documentWrite(edit, columns, resource) {
  const { id, params, query, body: repeated } = resource.address(edit.place);
  const mayBeNew = resource.create !== undefined && !edit.existed;
  const needsRead = mayBeNew || resource.isNeededAgain !== undefined || Object.values(edit.expected).some(Array.isArray);
  const current = needsRead ? await readIfAny(resource.read, { params, query }) : undefined;
  const rows = [edit.row];

  if (resource.create !== undefined && !edit.existed && current === undefined) {
    const values = Object.fromEntries(Object.entries(edit.values).filter(([, value]) => value !== null));
    const request = { params, query, body: { ...repeated, ...documentOf(values, columns) }, expected: null };
    return [{ operation: resource.create, request, outcome: "added", id, rows }];
  }

  /** @type {Cells} */
  const values = {};
  /** @type {Cells} */
  const expected = {};
  for (const column of columns.filter(({ field }) => field in edit.values)) {
    const { field } = column;
    const now = current && (cellOf(current, column) ?? null);
    if (now === edit.values[field] && !resource.isNeededAgain?.(edit, field, current)) continue;
    values[field] = edit.values[field];
    if (field in edit.expected) expected[field] = expectedCell(edit.expected[field], now, column);
  }
  if (Object.keys(values).length === 0) return [];
  const body = { ...repeated, ...documentOf(values, columns) };
  const request = { params, query, body, expected: Object.keys(expected).length > 0 ? documentOf(expected, columns) : undefined };
  return [{ operation: resource.update, request, outcome: "changed", id, rows }];
}

/**
 * Of a long text, the sheet has only a digest. If the tenant's text doesn't fit that, the digest's start stands in
 * for the exported one, which makes the write a conflict.
 * @param {Cell | Digest} exported
 * @param {Cell | undefined} now
 * @param {Column} column
 */
function expectedCell(exported, now, column) {
  if (!Array.isArray(exported)) return exported;
  if (typeof now === "string" && hashOf(now) === exported[1]) return now;
  return column.type === "json" ? JSON.stringify(`${exported[0]}…`) : `${exported[0]}…`;
}
