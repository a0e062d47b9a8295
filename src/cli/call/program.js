// scapi-run call
// oxlint-disable-next-line no-unused-expressions
async ({ operation, params, query, headers, bodyJson, paginates }) => {
  // A large number keeps the digits that were typed: 9007199254740993 would be rounded otherwise.
  const keepDigits = (_, value, { source }) =>
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? JSON.rawJSON(source) : value;
  const options = { params, query, headers, body: bodyJson === null ? undefined : JSON.parse(bodyJson, keepDigits) };
  if (paginates) return Array.fromAsync(scapi.paginate(operation, options));

  const { ok, status, data, diagnostic } = await scapi.call(operation, options);
  if (!ok) console.error(diagnostic ? `HTTP ${status}. ${diagnostic.message}` : `HTTP ${status}`);
  return data;
};
