// Writes a table's documents as a sheet.

import { baselineText, headingOfStamp } from "./baseline.js";
import { attributeColumn, cellOf, columnForKey, isCovered, isMap, patternOf, splitField, typeOfValue } from "./fields.js";
import { shownEnd } from "./times.js";

/** The field of each row that holds its baseline. No document has one of this name. */
const BASELINE_FIELD = "#exported";

/**
 * @param {string} kind
 * @param {Table} table
 * @param {Options} options
 */
export async function writeSheet(kind, table, options) {
  const asked = options.fields?.map((field) => patternOf(field, table)) ?? table.usualFields;
  const fields = [...new Set([...asked, ...(table.fixedFields ?? [])])];
  const { columns, documents } = await chooseColumns(table, fields);

  const timeZone = options.timeZone ?? "UTC";
  /** @type {Record<string, Scapi.WrittenColumn>} */
  const written = {};
  for (const column of columns) {
    written[column.field] = options.headings === "fields" ? { type: "any" } : writtenColumn(column, timeZone);
  }
  if (table.writes) {
    const types = Object.fromEntries(columns.filter(({ field }) => field.startsWith("c_")).map(({ field, type }) => [field, type]));
    const stamp = { kind, scope: table.scope, tenant: organizationId, timeZone: options.timeZone, fields, types };
    written[BASELINE_FIELD] = { type: "text", header: headingOfStamp(stamp), muted: true };
  }

  async function* rows() {
    for await (const document of documents) {
      /** @type {Cells} */
      const cells = {};
      for (const column of columns) {
        const cell = cellOf(document, column);
        if (cell !== undefined) cells[column.field] = cell;
      }
      if (table.writes) cells[BASELINE_FIELD] = baselineText(cells, columns);
      for (const column of columns) {
        const cell = cells[column.field];
        if (column.startsBlank) delete cells[column.field];
        else if (typeof cell === "number") cells[column.field] = shownAmount(cell, column);
        else if (typeof cell === "string" && column.reading?.endOfDay) cells[column.field] = shownEnd(cell, timeZone);
      }
      yield cells;
    }
  }
  const layout = { columns: written, sheet: table.name ?? kind, filter: true, delimiter: /** @type {"," | ";"} */ (options.delimiter) };
  return files.write(options.file, rows(), layout);
}

/** @type {Map<string, number>} */
const centsInUnit = new Map();

/**
 * A feed can leave fractions of a cent in a price. A sheet shows whole cents.
 * @param {number} amount
 * @param {Column} column
 */
export function shownAmount(amount, column) {
  const currency = column.reading?.currency;
  if (currency === undefined) return amount;
  let cents = centsInUnit.get(currency);
  if (cents === undefined) {
    const format = new Intl.NumberFormat("en", { style: "currency", currency });
    cents = 10 ** (format.resolvedOptions().maximumFractionDigits ?? 2);
    centsInUnit.set(currency, cents);
  }
  return Math.round(amount * cents) / cents;
}

/**
 * @param {Column} column
 * @param {string} timeZone
 * @returns {Scapi.WrittenColumn}
 */
function writtenColumn({ type, heading, reading }, timeZone) {
  // In a cell that is formatted with hours, a day that somebody types would become that day's start.
  if (reading?.endOfDay) return { type: "text", header: `${heading} (${timeZone})` };
  if (type === "datetime") return { type, header: `${heading} (${timeZone})`, timeZone };
  return { type: type === "markup" || type === "json" ? "text" : type, header: heading, currency: reading?.currency };
}

/**
 * The columns for these patterns. Only the documents tell which locales and attributes there are, so for a pattern
 * such as `name.*` all are read first, and their chosen fields wait in memory.
 * @param {Table} table
 * @param {string[]} fields
 */
async function chooseColumns(table, fields) {
  /** @type {Map<string, Column>} */
  const found = new Map();
  for (const column of table.columns.filter((column) => !column.isImportOnly)) {
    if (column.keyedBy) {
      for (const [, key] of fields.map(splitField).filter(([name]) => name === column.field)) {
        const keyed = columnForKey(column, key === "*" || key === undefined ? "default" : key);
        found.set(keyed.field, keyed);
      }
    } else if (column.role === "key" || column.role === "part" || fields.includes(column.field)) {
      found.set(column.field, column);
    }
  }
  if (!fields.some((field) => field.endsWith("*") || field.startsWith("c_"))) {
    return { columns: inOrder([...found.values()], table), documents: table.documents(fields) };
  }

  const fixedNames = new Set([...found.keys()].map((field) => splitField(field)[0]));
  /** @type {string[]} As JSON, which takes far less memory than objects. */
  const waiting = [];
  for await (const document of table.documents(fields)) {
    /** @type {Record<string, unknown>} */
    const kept = {};
    for (const name of Object.keys(document)) {
      if (!fixedNames.has(name) && !name.startsWith("c_")) continue;
      const chosen = columnsOfField(name, document[name], table).filter(({ field }) => isCovered(fields, field));
      for (const column of chosen) {
        const isMixed = (found.get(column.field) ?? column).type !== column.type;
        found.set(column.field, isMixed ? { ...column, type: "json" } : column);
      }
      if (chosen.length > 0 || fixedNames.has(name)) kept[name] = document[name];
    }
    waiting.push(JSON.stringify(kept));
  }
  for (const field of fields.filter((field) => field.startsWith("c_") && !field.endsWith("*"))) {
    if ([...found.keys()].some((other) => isCovered([field], other))) continue;
    const column = await describedAttribute(...splitField(field), table);
    found.set(column.field, column);
  }
  async function* documents() {
    for (const json of waiting) yield JSON.parse(json);
  }
  return { columns: inOrder([...found.values()], table), documents: documents() };
}

/**
 * The column of a custom attribute that no exported value has shown the type of.
 * @param {string} name
 * @param {string | undefined} key
 * @param {Table} table
 * @param {CellType} [statedType]
 */
export async function describedAttribute(name, key, table, statedType) {
  const described = statedType ? { type: statedType } : await table.describeAttribute?.(name);
  const column = attributeColumn(name, described?.type ?? "text");
  const usedKey = key ?? (described?.isLocalized ? "default" : undefined);
  return usedKey === undefined ? column : columnForKey(column, usedKey);
}

/**
 * The columns that one field of one document would fill, if it is a map or a custom attribute.
 * @param {string} name
 * @param {unknown} value
 * @param {Table} table
 */
function columnsOfField(name, value, table) {
  if (value === null || value === undefined) return [];
  if (!name.startsWith("c_")) {
    const column = table.columns.find(({ field, keyedBy }) => field === name && keyedBy);
    return column && isMap(value) ? Object.keys(value).map((key) => columnForKey(column, key)) : [];
  }
  if (!isMap(value) || typeOfValue(value) === "markup") return [attributeColumn(name, typeOfValue(value))];
  const filled = Object.entries(value).filter(([, member]) => member !== null);
  return filled.map(([key, member]) => columnForKey(attributeColumn(name, typeOfValue(member)), key));
}

/**
 * In the table's order, with custom attributes last, and each map's default first.
 * @param {Column[]} columns
 * @param {Table} table
 */
function inOrder(columns, table) {
  /** @param {Column} column */
  const rank = ({ field }) => {
    const index = table.columns.findIndex((other) => other.field === (other.keyedBy ? splitField(field)[0] : field));
    return index < 0 ? table.columns.length : index;
  };
  /** @param {Column} column */
  const name = ({ field }) => field.replace(/\.default$/, "");
  return columns.sort((one, other) => rank(one) - rank(other) || name(one).localeCompare(name(other)));
}
