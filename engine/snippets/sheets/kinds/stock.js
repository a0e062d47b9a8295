// Stock: the records of one inventory list.

import { PRODUCT_NAME_COLUMN, SKU_COLUMN, SKU_HEADINGS, productNamesOf } from "../catalog.js";
import { documentWrites } from "../documents.js";
import { inputError, quoted, rowsInWords } from "../faults.js";
import { PAGE_SIZE, mapConcurrently, readIfAny, readNamed } from "../requests.js";

const INVENTORY_API = "product/inventory-lists";
const COUNT_HEADINGS = ["Allocation", "Count", "On hand", "Stock", "Quantity", "Qty"];
const HANDLINGS = ["none", "preorder", "backorder"];

/** @type {Column[]} */
const STOCK_COLUMNS = [
  SKU_COLUMN,
  PRODUCT_NAME_COLUMN,
  { field: "allocation.amount", heading: "Counted", aliases: COUNT_HEADINGS, type: "number", role: "value", startsBlank: true, cannotClear: true },
  { field: "lastAllocation", heading: "Last allocation", type: "number", role: "reference" },
  { field: "stockLevel", heading: "Left after sales", type: "number", role: "reference" },
  { field: "ats", heading: "Available to sell", type: "number", role: "reference" },
  { field: "perpetualFlag", heading: "Never runs out", aliases: ["Perpetual"], type: "boolean", role: "value", cannotClear: true },
  { field: "preOrderBackOrderHandling", heading: "Preorder or backorder", type: "text", role: "value", cannotClear: true },
  { field: "preOrderBackOrderAllocation", heading: "Preorder or backorder units", type: "number", role: "value" },
  { field: "inStockDate", heading: "Back in stock", aliases: ["In stock date"], type: "datetime", role: "value" },
];

/** @type {Kind} */
export const STOCK = {
  takes: ["list", "catalog", "category"],
  landmarks: [...SKU_HEADINGS, "Counted", ...COUNT_HEADINGS],
  async open(options) {
    const inventoryListId = options.list;
    if (inventoryListId === undefined) throw inputError('Name the inventory list, as in `list: "my-stock"`.');
    await readNamed(`inventory list ${quoted(inventoryListId)}`, `${INVENTORY_API}/getInventoryList`, { params: { inventoryListId } });
    return {
      columns: STOCK_COLUMNS,
      usualFields: ["name", "allocation.amount", "lastAllocation", "stockLevel", "perpetualFlag"],
      scope: { list: inventoryListId },
      documents: () => stockDocuments(inventoryListId, options),
      writes: (edits, columns, faults) => stockWrites(inventoryListId, edits, columns, faults),
    };
  },
};

/**
 * The API can't list records, so each product takes a read.
 * @param {string} inventoryListId
 * @param {Options} options
 */
async function* stockDocuments(inventoryListId, options) {
  const products = [...(await productNamesOf(options))];
  for (let start = 0; start < products.length; start += PAGE_SIZE) {
    yield* await mapConcurrently(products.slice(start, start + PAGE_SIZE), async ([sku, name]) => {
      const record = await readIfAny(`${INVENTORY_API}/getProductInventoryRecord`, { params: { inventoryListId, productId: sku } });
      return { ...record, sku, name, lastAllocation: record?.allocation?.amount };
    });
  }
}

/**
 * @param {string} inventoryListId
 * @param {Edit[]} edits
 * @param {Column[]} columns
 * @param {import("../faults.js").Faults} faults
 */
async function stockWrites(inventoryListId, edits, columns, faults) {
  for (const { row, values } of edits) {
    if (Object.values(values).some((value) => typeof value === "number" && value < 0)) faults.add(row, "stock can't be below 0.");
    const handling = values.preOrderBackOrderHandling;
    if (typeof handling === "string" && !HANDLINGS.includes(handling)) faults.add(row, `${quoted(handling)} is none of ${HANDLINGS.join(", ")}.`);
  }
  faults.check();
  /** @type {number[]} */
  const soldSince = [];
  const writes = await documentWrites(edits, columns, {
    read: `${INVENTORY_API}/getProductInventoryRecord`,
    update: `${INVENTORY_API}/updateProductInventoryRecord`,
    create: `${INVENTORY_API}/createOrUpdateProductInventoryRecord`,
    address: ({ sku }) => ({ id: String(sku), params: { inventoryListId, productId: sku }, body: { productId: sku } }),
    // A count of 100 is news if the allocation is 100, of which 5 were sold.
    isNeededAgain({ row }, field, record) {
      const isRestock = field === "allocation.amount" && record.inventoryTurnover > 0;
      if (isRestock) soldSince.push(row);
      return isRestock;
    },
  });
  for (const { outcome, request, id, rows } of writes) {
    const { allocation, perpetualFlag, preOrderBackOrderHandling = "none" } = /** @type {any} */ (request).body;
    // Such a record would make the product sold out.
    if (outcome === "added" && !allocation && !perpetualFlag && preOrderBackOrderHandling === "none") {
      faults.add(rows, `${quoted(id)} has no record in this list yet. Give it a count in the column "Counted", or delete the row.`);
    }
  }
  if (soldSince.length > 0) {
    const what = "the count is the allocation already, and units were sold since. If this sheet was imported before";
    scapi.warn(`In ${rowsInWords(soldSince)}, ${what}, applying it again puts those units back.`);
  }
  return writes;
}
