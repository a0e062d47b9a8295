// Turns a sheet's rows into edits: for an exported row the cells that differ from its baseline, and for any other all
// that are filled.

import { hashOf, parseBaseline, withPlainLineBreaks } from "./baseline.js";
import { quoted } from "./faults.js";
import { isCovered } from "./fields.js";
import { shownAmount } from "./write-sheet.js";

/** @typedef {{number: number, cells: Cells, baseline?: Baseline, isHidden: boolean}} Row */

const SORTED_APART =
  'If it is a new row, empty its cell in the column "Do not edit". If the rows were sorted without that column, export again.';

export class EditFinder {
  /** @type {Edit[]} */
  edits = [];
  /** The rows that ask for nothing: exported ones that were left alone, and others that have no value. */
  untouched = 0;
  blank = 0;
  /** @type {number[]} Edited rows that a filter hides. */
  hiddenRows = [];

  #table;
  #columns;
  #placeColumns;
  #faults;
  #exportedFields;
  #isText;
  #blankClears;
  /** @type {Map<string, {row: number, values: string}>} The row that stands at each place. */
  #taken = new Map();
  /** @type {Row[]} Rows that are not at the place for which their baseline was written. */
  #displaced = [];

  /**
   * @param {Table} table
   * @param {Column[]} columns Those that the sheet has.
   * @param {Options} options
   * @param {Stamp | undefined} stamp
   * @param {import("./faults.js").Faults} faults
   */
  constructor(table, columns, options, stamp, faults) {
    this.#table = table;
    this.#columns = columns;
    this.#placeColumns = table.columns.filter(({ role }) => role === "key" || role === "part");
    this.#faults = faults;
    this.#exportedFields = new Set(columns.map(({ field }) => field).filter((field) => isCovered(stamp?.fields ?? [], field)));
    this.#isText = !/\.xlsx$/i.test(options.file);
    // A cell that `blank` leaves out, such as a lookup's #N/A, looks just like an emptied one.
    this.#blankClears = !options.blank?.length;
  }

  /**
   * @param {number} number
   * @param {Cells} cells
   * @param {string | undefined} baselineText
   * @param {boolean} isHidden
   */
  add(number, cells, baselineText, isHidden) {
    // Emptying a whole row is like deleting it.
    if (Object.keys(cells).length === 0) return;
    const baseline = baselineText === undefined ? undefined : parseBaseline(baselineText);
    if (baselineText !== undefined && baseline === undefined) {
      return this.#faults.add(number, 'its cell in the column "Do not edit" was changed. Copy that cell from a new export.');
    }
    for (const column of this.#placeColumns) {
      const exported = baseline?.[column.field];
      // A key or a part that was left alone takes its exact form again. One whose column was deleted still holds.
      const isInSheet = this.#columns.some(({ field }) => field === column.field);
      if (exported !== undefined && (!isInSheet || this.#isUntouched(cells[column.field], exported, column))) {
        cells[column.field] = /** @type {Cell} */ (exported);
      }
      if (column.role === "key" && (cells[column.field] ?? column.fallback ?? null) === null) {
        return this.#faults.add(number, "the cell needs a value. Fill it in, or delete the row.", column);
      }
    }
    const row = { number, cells, baseline, isHidden };
    if (baseline === undefined) this.#addNew(row);
    else if (this.#placeName(cells) === this.#placeName(baseline)) this.#addExported(row, baseline);
    else this.#displaced.push(row);
  }

  /** Settles the rows that were copied, moved, or sorted apart from their baselines. That takes the whole sheet. */
  finish() {
    /** @type {Map<string, Baseline>} */
    const strays = new Map();
    /** @param {Row} row */
    const hasOtherKey = ({ cells, baseline = {} }) => this.#placeName(cells, "key") !== this.#placeName(baseline, "key");
    for (const { baseline = {} } of this.#displaced) {
      if (!this.#taken.has(this.#placeName(baseline))) strays.set(this.#placeName(baseline), baseline);
    }
    const isSortedApart = this.#displaced.some((row) => hasOtherKey(row) && strays.has(this.#placeName(row.cells)));
    const filledPlaces = new Set(this.#displaced.map(({ cells }) => this.#placeName(cells)));

    for (const row of this.#displaced) {
      const { number, cells, baseline = {} } = row;
      const ownBaseline = isSortedApart ? strays.get(this.#placeName(cells)) : undefined;
      const isCopy = !strays.has(this.#placeName(baseline));
      if (ownBaseline) {
        this.#addExported(row, ownBaseline);
      } else if (isSortedApart || (hasOtherKey(row) && !isCopy)) {
        this.#faults.add(number, `it is about ${this.#placeText(cells)}, but was exported for ${this.#placeText(baseline)}. ${SORTED_APART}`);
      } else {
        for (const column of this.#columns.filter(({ staysBehind }) => staysBehind)) {
          if (this.#isUntouched(cells[column.field], baseline[column.field], column)) delete cells[column.field];
        }
        this.#addNew(row);
        if (!isCopy && !filledPlaces.has(this.#placeName(baseline))) this.#addRemoval(row, baseline);
        filledPlaces.add(this.#placeName(baseline));
      }
    }
    this.edits.sort((one, other) => one.row - other.row);
  }

  /** @param {Row} row */
  #addNew(row) {
    const filled = this.#columns.filter(({ role, field }) => role === "value" && field in row.cells);
    const values = Object.fromEntries(filled.map(({ field }) => [field, row.cells[field]]));
    const place = this.#placeOf(row.cells);
    if (this.#table.rowsAreMembers ? Object.values(place).includes(null) : filled.length === 0) this.blank++;
    else if (this.#takePlace(row, values)) this.#record(row, { row: row.number, place, values, expected: {}, existed: false });
  }

  /**
   * @param {Row} row
   * @param {Baseline} baseline
   */
  #addExported(row, baseline) {
    /** @type {Edit} */
    const edit = { row: row.number, place: this.#placeOf(row.cells), values: {}, expected: {}, existed: this.#existed(baseline) };
    for (const column of this.#columns) {
      const { field, role } = column;
      const cell = row.cells[field];
      if (role === "key" || role === "part" || this.#isUntouched(cell, baseline[field], column)) continue;
      if (cell === undefined && (!this.#blankClears || role === "reference")) continue;
      if (this.#isText && column.type === "text" && wasMadeADate(baseline[field], cell)) {
        const text = `a spreadsheet seems to have made the date ${quoted(cell)} of ${quoted(baseline[field])}. Export to xlsx instead.`;
        this.#faults.add(row.number, text, column);
      } else if (role === "value") {
        edit.values[field] = cell ?? null;
        if (this.#exportedFields.has(field)) edit.expected[field] = baseline[field] ?? null;
      } else if (this.#exportedFields.has(field)) {
        this.#faults.add(row.number, "it was edited, but is only there to be read. Undo the edit, or delete the column.", column);
      }
    }
    if (!this.#takePlace(row, edit.values)) return;
    if (Object.keys(edit.values).length === 0) this.untouched++;
    else this.#record(row, edit);
  }

  /**
   * @param {Row} row
   * @param {Baseline} baseline
   */
  #addRemoval(row, baseline) {
    if (!this.#existed(baseline)) return;
    /** @type {Edit} */
    const edit = { row: row.number, place: this.#placeOf(baseline), values: {}, expected: {}, existed: true, isRemoval: true };
    for (const { field } of this.#columns.filter(({ role, field }) => role === "value" && field in baseline)) {
      edit.values[field] = null;
      edit.expected[field] = baseline[field];
    }
    this.edits.push(edit);
    if (row.isHidden) this.hiddenRows.push(row.number);
  }

  /**
   * @param {Row} row
   * @param {Edit} edit
   */
  #record(row, edit) {
    for (const column of this.#columns.filter(({ field }) => field in edit.values)) {
      const value = edit.values[column.field];
      if (value === null && column.cannotClear) {
        this.#faults.add(row.number, "it can't be left without a value. Enter one, or delete the row.", column);
      } else if (value !== null && column.type === "json" && !isJson(String(value))) {
        this.#faults.add(row.number, `${quoted(value)} is no JSON. Write a list as ["one", "two"].`, column);
      }
    }
    this.edits.push(edit);
    if (row.isHidden) this.hiddenRows.push(row.number);
  }

  /**
   * False if an earlier row is about the same place, which is a fault unless the two agree.
   * @param {Row} row
   * @param {Cells} values
   */
  #takePlace({ number, cells }, values) {
    const name = this.#placeName(cells);
    const earlier = this.#taken.get(name);
    const text = JSON.stringify(values);
    if (earlier === undefined) {
      this.#taken.set(name, { row: number, values: text });
    } else if (earlier.values !== text) {
      this.#faults.add([earlier.row, number], `both are about ${this.#placeText(cells)}, and they differ. Delete one.`);
    }
    return earlier === undefined;
  }

  /** @param {Baseline} baseline */
  #existed(baseline) {
    return this.#table.rowsAreMembers || this.#columns.some(({ role, field }) => role === "value" && field in baseline);
  }

  /**
   * @param {Baseline} cells
   * @returns {Cells}
   */
  #placeOf(cells) {
    return Object.fromEntries(this.#placeColumns.map(({ field, fallback }) => [field, /** @type {Cell} */ (cells[field] ?? fallback ?? null)]));
  }

  /**
   * @param {Baseline} cells
   * @param {"key"} [onlyRole]
   */
  #placeName(cells, onlyRole) {
    const columns = this.#placeColumns.filter(({ role }) => role === (onlyRole ?? role));
    return JSON.stringify(columns.map(({ field, fallback }) => cells[field] ?? fallback ?? null));
  }

  /** @param {Baseline} cells */
  #placeText(cells) {
    const stated = this.#placeColumns.filter(({ field, fallback }) => (cells[field] ?? fallback) !== fallback);
    return stated.map(({ field, heading }) => `${heading} ${quoted(cells[field])}`).join(", ");
  }

  /**
   * Whether a cell still holds what was exported, in the form in which a spreadsheet saves that.
   * @param {Cell | undefined} cell
   * @param {Cell | Digest | undefined} exported
   * @param {Column} column
   */
  #isUntouched(cell, exported, column) {
    if (column.startsBlank) return cell === undefined;
    if ((cell ?? "") === (exported ?? "")) return true;
    if (Array.isArray(exported)) return typeof cell === "string" && hashOf(cell) === exported[1];
    if (typeof exported === "number" && typeof cell === "number") {
      // Excel keeps 15 digits.
      return cell === shownAmount(exported, column) || cell.toPrecision(15) === exported.toPrecision(15);
    }
    if (typeof exported !== "string") return false;
    const text = withPlainLineBreaks(String(cell ?? ""));
    if (column.type === "datetime") {
      // LibreOffice can drop a time's milliseconds, and Excel's CSV its seconds.
      const lost = Date.parse(exported) - Date.parse(text);
      return (Math.abs(lost) < 1000 && text.endsWith(".000Z")) || (this.#isText && lost > 0 && lost < 60_000 && text.endsWith(":00.000Z"));
    }
    if (text === withPlainLineBreaks(exported)) return true;
    // Opening a CSV file and saving it turns `0042` into `42`, `12.50` into `12.5` and `true` into `TRUE`.
    return this.#isText && (text === withPlainLineBreaks(exported).trim() || isResavedAs(exported, text));
  }
}

/**
 * @param {string} exported
 * @param {string} text
 */
function isResavedAs(exported, text) {
  if (/^\d+(\.\d+)?$/.test(exported)) return text === String(Number(exported));
  if (/^[\d.]+%$/.test(exported)) return text === `${parseFloat(exported).toFixed(2)}%`;
  return /^(true|false)$/i.test(exported) && text === exported.toUpperCase();
}

/**
 * Whether a text such as the size `3-4` or `1/2` has become a date such as `4-Mar` or `01/02/27`.
 * @param {unknown} exported
 * @param {unknown} cell
 */
function wasMadeADate(exported, cell) {
  /** @param {unknown} text */
  const shape = (text) => String(text).replace(/\d+/g, "0").replace(/\p{L}{3}/u, "M");
  const isDate = /^(0[-/.]0[-/.]0|0[-. ]+M|M[- ]0)$/.test(shape(cell));
  return isDate && /^0[-/.]0([-/.]0)?$/.test(shape(exported)) && shape(cell) !== shape(exported);
}

/** @param {string} text */
function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
