// scapi-run call
// oxlint-disable-next-line no-unused-expressions
async ({ operation, params, query, headers, bodyJson, paginates, givesRows }) => {
  // A large number keeps the digits that were typed: 9007199254740993 would be rounded otherwise.
  const keepDigits = (_, value, { source }) =>
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? JSON.rawJSON(source) : value;
  const options = { params, query, headers, body: bodyJson === null ? undefined : JSON.parse(bodyJson, keepDigits) };
  if (paginates) return Array.fromAsync(scapi.paginate(operation, options));

  const { ok, status, data, diagnostic } = await scapi.call(operation, options);
  if (!ok) console.error(diagnostic ? `HTTP ${status}. ${diagnostic.message}` : `HTTP ${status}`);
  if (!ok || !givesRows || Array.isArray(data)) return data;

  const items = data?.data ?? data?.hits;
  if (!Array.isArray(items)) return data === null || data.total === 0 ? [] : [data];
  // Some lists, such as that of orders, give no total.
  if (data.total === undefined ? items.length > 0 : data.total > items.length) {
    console.warn(`This is one page, with ${items.length} items. Add --paginate for the whole list.`);
  }
  return items;
};
