// The functions of worker/src/natives.rs, and the values that cross with them.

/** `Failure` of protocol. */
interface Failure {
  code: string;
  message: string;
  hint?: string;
  location?: { line: number; column: number; source: string };
}

/** `Method` of protocol. */
type Method = "Request" | "AuthSlas" | "AuthAccountManager" | "SnippetSearch" | "SnippetDescribe" | "SnippetLoad";

/** What worker/src/contracts.rs answers. */
type Question = "apis" | "index" | "head" | "member" | "resolve" | "search" | "paging";

interface Natives {
  /** Sends a call. Gives a {@link Failure} as JSON if it can't. */
  call(id: number, method: Method, json: string, payload: string, readsOnly: boolean): string | undefined;
  log(level: "log" | "warn" | "error", line: string): void;
  startTimer(id: number, milliseconds: number): void;
  stopTimer(id: number): void;
  /** Gives a function of `input`, `scapi`, `codemode` and `auth`, or a {@link Failure} as JSON. */
  compileSnippet(name: string, code: string): Function | string;
  /** Gives JSON, or throws a {@link Failure} as JSON. */
  askContracts(question: Question, first: string, second: string): string;
  /** Ends the run. The first of `errors` whose stack touches the program gives the location. */
  fail(code: string, message: string, hint: string | undefined, ...errors: unknown[]): never;
  outOfMemory(): never;
}

/** Who makes a call: the program, or a snippet. */
interface Caller {
  readsOnly: boolean;
}
