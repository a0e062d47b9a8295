async ({ catalogId, categoryId, execute = false, statusOnly = false, polls = 6, offset = 0, limit = 10 }) => {
  const POLL_INTERVAL_MS = 2000;
  const params = { catalogId, categoryId };
  const status = () => scapi.call("product/catalogs/getCategorizationStatus", { params, query: { offset, limit } });
  // The contract says `inProgress`, and the live service `in_progress`. Any status that is not an end counts.
  const running = ({ data }) => !["success", "error", "unavailable", undefined].includes(data.jobStatus);
  const report = ({ data }, started) => {
    const next = offset + (data.productIds?.length ?? 0);
    return {
      ok: data.jobStatus !== "error",
      started,
      finished: data.jobStatus === "success" || data.jobStatus === "error",
      job: data,
      nextOffset: next > offset && next < data.matchedCount ? next : null,
    };
  };

  const before = await status();
  if (!before.ok) return { stage: "status", ...before };
  if (statusOnly) return report(before, false);
  if (running(before)) return { stage: "busy", ...report(before, false), ok: false };
  const submitted = await scapi.call("product/catalogs/runCategoryRules", { params, body: { evaluation: !execute } });
  if (!submitted.ok) return { stage: "start", ...submitted };
  if (submitted.dryRun) return { ok: true, dryRun: true, started: false };

  // The status is of the latest job, which at first may still be the previous one.
  let ours = null;
  for (let poll = 0; poll < polls && (!ours || running(ours)); poll++) {
    if (poll > 0) await sleep(POLL_INTERVAL_MS);
    const latest = await status();
    if (!latest.ok) return { stage: "poll", started: true, ...latest };
    if (ours || JSON.stringify(latest.data) !== JSON.stringify(before.data)) ours = latest;
  }
  return ours ? report(ours, true) : { ok: true, started: true, finished: false };
};
