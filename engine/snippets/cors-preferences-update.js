async ({ siteId, clientId, add = [], remove = [] }) => {
  const both = add.find((origin) => remove.includes(origin));
  if (both) throw new RangeError(`${both} is in both \`add\` and \`remove\`.`);
  const query = { siteId };
  const clientsOf = ({ data }) => data?.corsClientPreferences ?? [];
  const originsOf = (clients, id) => clients.find((client) => client.clientId === id)?.origins ?? [];
  const isListed = (clients, id) => clients.some((client) => client.clientId === id);
  const same = (left, right) => new Set(left).symmetricDifference(new Set(right)).size === 0;

  const current = await scapi.call("configuration/cors/getCorsPreferences", { query });
  if (!current.ok) return { stage: "read", ...current };
  const clients = clientsOf(current);
  const before = originsOf(clients, clientId);
  const origins = [...new Set([...before, ...add])].filter((origin) => !remove.includes(origin));
  if (same(before, origins)) return { ok: true, changed: false, before, origins, enabled: isListed(clients, clientId) };

  // The PUT replaces the preferences of every client, so the others are sent back as they were.
  // A client with no origins still has CORS on, for the site's own domains. Only an absent one has it off.
  const enabled = origins.length > 0;
  const wanted = isListed(clients, clientId)
    ? clients.flatMap((client) => (client.clientId !== clientId ? [client] : enabled ? [{ ...client, origins }] : []))
    : [...clients, { clientId, origins }];
  const body = { corsClientPreferences: wanted };
  const written = await scapi.call("configuration/cors/updateCorsPreferences", { query, body });
  if (!written.ok) return { stage: "write", ...written };
  if (written.dryRun) return { ok: true, dryRun: true, changed: false, before, origins, enabled };

  const readBack = await scapi.call("configuration/cors/getCorsPreferences", { query });
  if (!readBack.ok) return { stage: "verify", changed: true, ...readBack };
  const stored = clientsOf(readBack);
  const isStored = ({ clientId: id, origins: sent }) => isListed(stored, id) && same(sent, originsOf(stored, id));
  const kept = wanted.every(isStored) && isListed(stored, clientId) === enabled;
  if (!kept) return { stage: "verify", ok: false, changed: true, wanted, stored };
  return { ok: true, changed: true, before, origins, enabled };
};
