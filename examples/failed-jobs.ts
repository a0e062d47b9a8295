// Which jobs failed lately, at which step, and why. Input: {"days": 7}. Scope: sfcc.jobs.
interface Execution {
  id: string;
  jobId: string;
  startTime: string;
  logFilePath?: string;
  exitStatus?: { message?: string };
  stepExecutions?: { stepId: string; status: string; exitStatus?: { message?: string } }[];
}

export default async (input?: { days?: number }) => {
  const since = new Date(Date.now() - (input?.days ?? 7) * 86_400_000).toISOString();
  const failures: Execution[] = [];
  for await (const execution of scapi.paginate({
    operation: "operation/jobs/searchJobExecutions",
    body: {
      query: {
        filteredQuery: {
          query: { termQuery: { fields: ["status"], operator: "is", values: ["ERROR"] } },
          filter: { rangeFilter: { field: "start_time", from: since } },
        },
      },
      sorts: [{ field: "start_time", sortOrder: "desc" }],
    },
  })) {
    failures.push(execution as Execution);
  }

  // Only each job's latest failure is read in full.
  const jobs = Map.groupBy(failures, (execution) => execution.jobId);
  return Promise.all(
    [...jobs].map(async ([jobId, runs]) => {
      const response = await scapi.call("operation/jobs/getJobExecution", {
        params: { jobId, executionId: runs[0].id },
      });
      if (!response.ok) throw new Error(`Reading a run of ${jobId} gave ${response.status}`);
      const latest = response.data as Execution;
      const step = latest.stepExecutions?.find(({ status }) => status === "ERROR");
      return {
        jobId,
        failures: runs.length,
        lastFailed: latest.startTime,
        step: step?.stepId,
        reason: step?.exitStatus?.message ?? latest.exitStatus?.message,
        log: latest.logFilePath,
      };
    }),
  );
};
