//! Job executions.

use crate::call::Call;
use crate::collection::Collection;
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::route::{Api, special, standard};
use crate::seed::{self, JOB_EXECUTIONS, JOBS};

const EXECUTION: Collection = Collection::of(&JOB_EXECUTIONS);

#[rustfmt::skip]
pub const API: Api = Api {
    id: "operation/jobs/v1",
    description: "Runs of scheduled jobs: start one, or find out why one failed.",
    scopes: "sfcc.jobs sfcc.jobs.rw",
    operations: &[
        standard("searchJobExecutions", "POST /job-execution-search", &EXECUTION),
        special("createJobExecution", "POST /jobs/{jobId}/executions", start),
        special("getJobExecution", "GET /jobs/{jobId}/executions/{executionId}", |call| execution(call)?.get(call)),
        special("deleteJobExecution", "DELETE /jobs/{jobId}/executions/{executionId}",
            |call| execution(call)?.delete(call)),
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
    let (id, world) = (6000 + call.store.next_serial(&JOB_EXECUTIONS), call.store.world);
    let mut execution = seed::execution(world, job, id, world.age_of(call.now), None);
    execution["clientId"] = call.claims.sub.clone().into();
    call.store.table(&JOB_EXECUTIONS, "").put(&id.to_string(), execution.clone());
    Reply::ok(&execution)
}
