async ({ siteId, slotId, context, offset = 0, limit = 25 }) => {
  const must = Object.entries({ slotId, context })
    .filter(([, value]) => value !== undefined)
    .map(([field, value]) => ({ termQuery: { fields: [field], operator: "is", values: [value] } }));
  const query = must.length > 0 ? { boolQuery: { must } } : { matchAllQuery: {} };
  const found = await scapi.call("experience/experiences/searchSlotConfigurations", {
    query: { siteId },
    body: { query, offset, limit },
  });
  if (!found.ok) return { stage: "search", ...found };

  const { hits = [], total } = found.data;
  return {
    ok: true,
    total,
    configurations: hits.map(({ slotContent: content = {}, assignmentInformation: assignments, ...configuration }) => ({
      slotId: configuration.slotId,
      configurationId: configuration.configurationId,
      context: configuration.context,
      contextId: configuration.contextId,
      enabled: configuration.enabled,
      default: configuration.default,
      rank: configuration.rank,
      schedule: configuration.schedule,
      customerGroups: configuration.customerGroups,
      contentType: content.type,
      contentIds: content.contentAssetIds ?? content.productIds ?? content.categoryIds,
      activeCampaigns: assignments?.activeCampaignAssignments?.map(({ campaignId }) => campaignId),
    })),
    nextOffset: hits.length > 0 && offset + hits.length < total ? offset + hits.length : null,
  };
};
