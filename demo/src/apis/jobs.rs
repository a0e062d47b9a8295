//! Job executions.

use jiff::Timestamp;

use crate::call::Call;
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::route::{Api, Scopes, operation};
use crate::search::search;
use crate::seed::{self, JOB_EXECUTIONS, JOBS};

const READ: Scopes = &["sfcc.jobs", "sfcc.jobs.rw"];
const WRITE: Scopes = &["sfcc.jobs.rw"];

pub const API: Api = Api {
    id: "operation/jobs/v1",
    description: "Runs of scheduled jobs: start one, or find out why one failed.",
    operations: &[
        operation("searchJobExecutions", "POST /job-execution-search", READ, |call| {
            search(call, &JOB_EXECUTIONS, "")
        }),
        operation("createJobExecution", "POST /jobs/{jobId}/executions", WRITE, start),
        operation("getJobExecution", "GET /jobs/{jobId}/executions/{executionId}", READ, |call| {
            execution(call)?.get(call)
        }),
        operation("deleteJobExecution", "DELETE /jobs/{jobId}/executions/{executionId}", WRITE, |call| {
            execution(call)?.delete(call)
        }),
    ],
};

fn execution(call: &mut Call) -> Answer<Resource> {
    let execution = Resource::new(&JOB_EXECUTIONS, "", call.param(1));
    if execution.read(call)?["jobId"] != call.param(0) {
        return Err(JOB_EXECUTIONS.not_found(&execution.id));
    }
    Ok(execution)
}

/// The job does nothing, and has finished by the time that it is answered.
fn start(call: &mut Call) -> Answer {
    let job_id = call.param(0);
    let job = JOBS.iter().find(|job| job.id == job_id).ok_or_else(|| {
        let known = JOBS.map(|job| job.id).join(", ");
        Reply::problem(404, "job-not-found", &format!("There is no job '{job_id}'. The jobs are {known}."))
    })?;
    let (id, world) = (6000 + call.store.next_serial(), call.store.world);
    let mut execution = seed::execution(world, job, id, world.age_of(Timestamp::now()), None);
    execution["clientId"] = call.claims.sub.clone().into();
    call.store.table(&JOB_EXECUTIONS, "").put(&id.to_string(), execution.clone());
    Reply::ok(&execution)
}
