// Shared by the examples that import it. Every HTTP status resolves, so a program has to check `ok` itself.

/** The body of a 2xx answer. Any other answer throws, and names `what` was asked for. */
export function checked({ ok, status, data }, what) {
  if (!ok) throw new Error(`${what}: HTTP ${status}. ${data?.detail ?? ""}`);
  return data;
}
