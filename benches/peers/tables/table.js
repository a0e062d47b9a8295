// Streams the rows of `programs/write-table.js` to a file, or reads them as `programs/read-table.js` does.
//
//   node table.js read|write FILE ROWS

import { createReadStream, createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";

const [action, file, rowCount] = process.argv.slice(2);
const COLUMNS = ["sku", "name", "price", "stock", "online"];
let [count, stock] = [0, 0];

function note(row) {
  count++;
  stock += row.stock;
  return row;
}

function* rows() {
  for (let row = 0; row < Number(rowCount); row++) {
    yield note({ sku: `SKU-${row}`, name: `Rain Shell, size ${row % 60}`, price: (row % 30000) / 100, stock: row % 500, online: row % 3 > 0 });
  }
}

const csv = {
  async write() {
    const { stringify } = await import("csv-stringify");
    await pipeline(rows(), stringify({ header: true, columns: COLUMNS, cast: { boolean: String } }), createWriteStream(file));
  },
  async read() {
    const { parse } = await import("csv-parse");
    for await (const row of createReadStream(file).pipe(parse({ columns: true, bom: true }))) {
      note({ ...row, price: Number(row.price), stock: Number(row.stock), online: row.online.toLowerCase() === "true" });
    }
  },
};

const xlsx = {
  async write() {
    const { default: excel } = await import("exceljs");
    // Excel keeps text in a table of shared strings, which is the harder form to read in little memory.
    const workbook = new excel.stream.xlsx.WorkbookWriter({ filename: file, useSharedStrings: true });
    const sheet = workbook.addWorksheet("Rows");
    sheet.columns = COLUMNS.map((key) => ({ header: key, key }));
    for (const row of rows()) {
      sheet.addRow(row).commit();
      // Without a pause, nothing is compressed or written until the end.
      if (count % 1000 === 0) await setImmediate();
    }
    await workbook.commit();
  },
  async read() {
    const { default: excel } = await import("exceljs");
    for await (const sheet of new excel.stream.xlsx.WorkbookReader(file)) {
      for await (const { number, values } of sheet) {
        if (number > 1) note({ sku: values[1], name: values[2], price: values[3], stock: values[4], online: values[5] });
      }
    }
  },
};

await (file.endsWith(".csv") ? csv : xlsx)[action]();
console.log(JSON.stringify([count, stock]));
