// The functions of worker/src/runtime/ops.rs, and the values that cross with them. Those of worker/src/web are in
// web/ops.d.ts, and the functions that Rust calls are listed in main.js.

/** `Failure` of the protocol. An op that fails throws an error with these members. */
interface Failure {
  code: string;
  message: string;
  hint?: string;
}

/** `Method` of the protocol. */
type Method =
  | "Request" | "ShopperLogin" | "AuthSlas" | "AuthAccountManager" | "SnippetSearch" | "SnippetDescribe" | "SnippetLoad"
  | "File" | "Stash" | "Unstash" | "ReadPageAhead" | "TakePage" | "DropPage";

/** `Paging` of spec-bundle/src/behaviour, which explains it. The strings are names of parameters and members. */
interface Paging {
  place: "query" | "body";
  limit: string | null;
  offset: string | null;
  maxPageSize: number | null;
  list: string | null;
  cursor: { parameter: string; next: string; more: string | null } | null;
  offsetCap: number | null;
  windows: DateWindow[];
  key: string[][];
  /** Added by the worker. `searchCustomObjects` takes an offset in both places, and doesn't say which one wins. */
  alsoInQuery: boolean;
}
type DateWindow = Record<"sortBy" | "field" | "from" | "to", string>;

interface Ops {
  /** Gives the call's id. The answer comes later, through `hook_resolve_call` or `hook_reject_call`. */
  op_send_call(method: Method, argumentsJson: string, payload: string, readsOnly: boolean): number;
  op_log(level: "log" | "warn" | "error", line: string): void;
  op_start_timer(id: number, milliseconds: number): void;
  op_stop_timer(id: number): void;
  /** Gives a function of `input`, `scapi`, `codemode` and `auth`. */
  op_compile_snippet(name: string, code: string): Function;
  /** Ends the run. The first of `errors` whose stack touches the program gives the location. */
  op_fail(code: string, message: string, hint: string | undefined, ...errors: [unknown, unknown, unknown]): never;
  /** Tells the parent of an error that the program is about to get. */
  op_report_failure(code: string, message: string): void;
  op_out_of_memory(): never;
  /** Runs the statements of the modules that the program imports. */
  op_evaluate_imports(): Promise<void>;
  op_set_exit_code(code: unknown): void;
  /** The parent refuses an empty text, and any level but `check` and `note`. */
  op_warn(text: string, level: string): void;
  /** Checks the whole table, and gives a number for it. */
  op_open_table(path: string, optionsJson: string): number;
  /** The headings of that table. */
  op_read_headings(path: string, optionsJson: string): string[];
  /** The next rows, and none at the end. */
  op_read_rows(table: number): object[];
  op_close_table(table: number): void;
  op_spec_apis(): object[];
  /** Each operation with its light members, and the names of its heavy ones. */
  op_spec_heads(): [path: string, method: string, operation: object, ...heavy: string[]][];
  op_spec_member(index: number, name: string): unknown;
  op_spec_resolve(json: string, api: string): unknown;
  op_spec_search(words: string, limit: number): object[];
  /** For the operation with this id, or else at this path. It throws for one that writes. */
  op_spec_paging(id: unknown, method: unknown, path: unknown): Paging | undefined;
  /** Whether that operation would be sent, and may change the store. */
  op_changes_store(id: unknown, method: unknown, path: unknown): boolean;
}
