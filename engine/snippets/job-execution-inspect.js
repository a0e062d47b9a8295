async ({ jobId, executionId, offset = 0, limit = 10 }) => {
  const response = await scapi.call("operation/jobs/getJobExecution", { params: { jobId, executionId } });
  if (!response.ok) return { stage: "execution", ...response };

  const progress = ({ status, executionStatus, startTime, endTime, duration, exitStatus }) => ({
    status,
    executionStatus,
    startTime,
    endTime,
    duration,
    message: exitStatus?.message,
  });
  const { stepExecutions: steps = [], logFilePath, isLogFileExisting } = response.data;
  return {
    ok: true,
    jobId,
    executionId,
    ...progress(response.data),
    logFilePath,
    isLogFileExisting,
    totalSteps: steps.length,
    steps: steps
      .slice(offset, offset + limit)
      .map((step) => ({ stepId: step.stepId, stepTypeId: step.stepTypeId, ...progress(step) })),
    nextOffset: offset + limit < steps.length ? offset + limit : null,
  };
};
