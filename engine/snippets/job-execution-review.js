async ({ from, to, jobId, offset = 0, limit = 20 }) => {
  if (Date.parse(from) > Date.parse(to)) throw new RangeError("`from` is later than `to`.");
  // This search names its fields in snake case, unlike its results.
  const jobs = jobId ? { termQuery: { fields: ["job_id"], operator: "is", values: [jobId] } } : { matchAllQuery: {} };
  const query = { filteredQuery: { query: jobs, filter: { rangeFilter: { field: "start_time", from, to } } } };
  const sorts = [{ field: "start_time", sortOrder: "desc" }];
  const found = await scapi.call("operation/jobs/searchJobExecutions", { body: { query, sorts, offset, limit } });
  if (!found.ok) return { stage: "search", ...found };

  const { hits = [], total } = found.data;
  const statusesOnPage = {};
  for (const { status } of hits) statusesOnPage[status] = (statusesOnPage[status] ?? 0) + 1;
  return {
    ok: true,
    total,
    statusesOnPage,
    executions: hits.map((run) => ({
      jobId: run.jobId,
      executionId: run.id,
      status: run.status,
      executionStatus: run.executionStatus,
      startTime: run.startTime,
      duration: run.duration,
    })),
    nextOffset: hits.length > 0 && offset + hits.length < total ? offset + hits.length : null,
  };
};
