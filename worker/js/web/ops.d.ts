// The ops of worker/src/web, and those of deno_core that the web globals use.

type WebEncoding = "ascii" | "base64" | "base64url" | "hex" | "latin1" | "utf8" | "utf16le";
type WebUrlPart =
  | "protocol" | "username" | "password" | "host" | "hostname" | "port" | "pathname" | "search" | "hash";
type WebUrlParts = Record<WebUrlPart | "href" | "origin", string>;

declare module "ext:core/ops" {
  export function op_web_atob(text: string): string | null;
  export function op_web_bytes_from_text(text: string, encoding: WebEncoding): Uint8Array<ArrayBuffer>;
  export function op_web_text_from_bytes(bytes: Uint8Array, encoding: WebEncoding): string;
  export function op_web_decoder_name(label: string): string | null;
  export function op_web_decoder_open(name: string, keepsBom: boolean): number;
  export function op_web_decoder_read(
    stream: number, bytes: Uint8Array, isFatal: boolean, isLast: boolean,
  ): string | null;
  export function op_web_now(): number;
  export function op_web_random_fill(bytes: Uint8Array): boolean;
  export function op_web_random_uuid(): string;
  export function op_web_query_parse(query: string): [string, string][];
  export function op_web_query_print(pairs: [string, string][]): string;
  export function op_web_url_parse(text: string, base: string | null): WebUrlParts | null;
  export function op_web_url_set(href: string, part: WebUrlPart, value: string): WebUrlParts | null;

  export function op_get_constructor_name(value: object): string;
  export function op_get_promise_details(promise: object): [state: 0 | 1 | 2, value: unknown];
  export function op_is_any_array_buffer(value: unknown): value is ArrayBufferLike;
  export function op_is_boxed_primitive(value: unknown): boolean;
  export function op_is_date(value: unknown): boolean;
  export function op_is_map(value: unknown): boolean;
  export function op_is_native_error(value: unknown): boolean;
  export function op_is_promise(value: unknown): boolean;
  export function op_is_reg_exp(value: unknown): boolean;
  export function op_is_set(value: unknown): boolean;
  export function op_structured_clone<T>(value: T, deserializers?: object): T;
}
