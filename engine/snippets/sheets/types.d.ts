// The types of `builtin/export` and `builtin/import`.

/** `spec types` adds these from the contracts. Here, requests are not checked. */
interface ScapiOperations extends Record<string, { params: any; query: any; body: any; response: any }> {}
interface ScapiPaths {}

/** What a cell holds. A time is ISO 8601 in UTC, and `null` clears a field. */
type Cell = string | number | boolean | null;
/** Cells by their columns' fields. */
type Cells = Record<string, Cell>;
/** Stands for a long text: its start, and its hash. */
type Digest = [start: string, hash: string];
/** A row's values when it was exported. A field that had no value is absent. */
type Baseline = Record<string, Cell | Digest>;

type CellType = "text" | "markup" | "json" | "number" | "money" | "boolean" | "datetime";

interface Column {
  /** Where a document has the value: `brand`, or one level down, as in `name.de-DE`. */
  field: string;
  heading: string;
  /** Other headings that people give it, the likeliest first. */
  aliases?: string[];
  type: CellType;
  /**
   * A `key` names the resource, such as a product. A `part` names a part of it, such as a price's quantity, so that
   * editing one moves that part. A `value` is what gets written. A `reference` only helps the reader.
   */
  role: "key" | "part" | "value" | "reference";
  /** The field is a map, and each of its keys gets a column. */
  keyedBy?: "locale" | "site";
  /** For a key or a part: what a blank cell stands for. */
  fallback?: Cell;
  /** A value that belongs to the old place when its row moves, such as a position in a category. */
  staysBehind?: boolean;
  /** An export leaves it empty, since entering the present value again means something. */
  startsBlank?: boolean;
  /** A row must keep a value here. */
  cannotClear?: boolean;
  /** Only sheets that people make have it. */
  isImportOnly?: boolean;
  /** Further members of the column for `files.read`, such as `currency`. */
  reading?: Partial<Scapi.Column>;
}

/** The input of either snippet. */
interface Options extends Scapi.ReadOptions {
  kind?: string;
  file: string;
  fields?: string[];
  book?: string[];
  list?: string;
  catalog?: string;
  category?: string;
  coupon?: string;
  objectType?: string;
  perSite?: boolean;
  siteId?: string;
  month?: string;
  status?: string;
  from?: string;
  to?: string;
  headings?: "words" | "fields";
  clear?: boolean;
  columns?: Record<string, { header?: string; letter?: string; type?: CellType } | null>;
}

/** The options that an export keeps for its import. */
type Scope = Pick<Options, "book" | "list" | "catalog" | "objectType" | "perSite" | "siteId">;

/** What the heading of an export's last column says. */
interface Stamp {
  kind: string;
  scope: Scope;
  tenant?: string;
  timeZone?: string;
  /** The patterns of the fields that were exported, such as `name.*`. */
  fields: string[];
  /** The type of each custom attribute. */
  types: Record<string, CellType>;
}

/** What one row asks for. */
interface Edit {
  row: number;
  /** Its keys and parts. */
  place: Cells;
  /** The values to write. */
  values: Cells;
  /** For those of them that were exported: what they were, with `null` for no value. */
  expected: Baseline;
  /** Whether the export showed that something is at that place. */
  existed: boolean;
  /** The row has moved away from `place`. Each of its `values` is `null`. */
  isRemoval?: boolean;
}

interface Write {
  operation: string;
  request: { params: object; query?: object; body?: unknown; expected?: object | null };
  outcome: "changed" | "added" | "removed";
  /** What it is about, such as a SKU. */
  id: string;
  rows: number[];
}

/** One kind of data, in the price books, list or catalog that the options name. */
interface Table {
  columns: Column[];
  /** The patterns of the fields that are exported unless others are asked for. */
  usualFields: string[];
  /** Those that are exported in any case, besides keys and parts. */
  fixedFields?: string[];
  scope: Scope;
  /** The name of the sheet, where that is not the kind's. */
  name?: string;
  /** One document for each row, which has the columns' fields. */
  documents(fields: string[]): AsyncIterable<Record<string, any>>;
  /** For a kind that has `c_` attributes: how one is stored, if that can be found out. */
  describeAttribute?(name: string): Promise<{ type: CellType; isLocalized?: boolean } | undefined>;
  /** A row says that its parts exist, even if it has no value. */
  rowsAreMembers?: boolean;
  /** Whether its writes must be sent one after the other. */
  writesInTurn?: boolean;
  /** The requests that carry the edits out. It may read, but sends no write. */
  writes?(edits: Edit[], columns: Column[], faults: import("./faults.js").Faults): Promise<Write[]>;
}

interface Kind {
  /** The options that it takes, besides those of every kind. */
  takes: (keyof Options)[];
  /** Headings by which its header is found below a title. */
  landmarks: string[];
  /** `stamp` is given for a sheet that comes from an export. */
  open(options: Options, job: { isExport: boolean; stamp?: Stamp }): Promise<Table>;
}
