//! Nightly jobs, and their runs of the last two weeks.

use serde_json::{Value, json};

use crate::json::{fields, merge};
use crate::store::{Kind, Seed};
use crate::world::{DAY, HOUR, World};

const DAYS: i64 = 14;

pub struct Job {
    pub id: &'static str,
    description: &'static str,
    steps: &'static [&'static str],
    /// The failed runs: how many days ago, at which step, and why.
    failures: &'static [(i64, usize, &'static str)],
}

pub const JOBS: [Job; 5] = [
    Job {
        id: "ImportCatalog",
        description: "Imports the product feed",
        steps: &["DownloadFeed", "ValidateFeed", "ImportProducts"],
        failures: &[(
            3,
            1,
            "catalog.xml is invalid at line 4182: the element 'product' has no 'product-id'.",
        )],
    },
    Job {
        id: "ImportInventory",
        description: "Imports stock levels from the warehouse",
        steps: &["DownloadFeed", "ImportStock"],
        failures: &[
            (1, 0, "The SFTP connection to warehouse.example.com timed out after 30000 ms."),
            (2, 0, "The SFTP connection to warehouse.example.com timed out after 30000 ms."),
            (9, 1, "The inventory list 'outdoor-stock' is locked by another import."),
        ],
    },
    Job {
        id: "ExportOrders",
        description: "Sends new orders to the warehouse",
        steps: &["WriteOrderFile", "UploadOrderFile"],
        failures: &[
            (1, 1, "The warehouse refused the upload: permission denied."),
            (6, 1, "The disk is full."),
        ],
    },
    Job {
        id: "RebuildSearchIndex",
        description: "Rebuilds the product index",
        steps: &["Reindex"],
        failures: &[],
    },
    Job {
        id: "GenerateSitemap",
        description: "Writes the sitemaps",
        steps: &["CreateSitemap"],
        failures: &[],
    },
];

pub const JOB_EXECUTIONS: Kind = Kind {
    name: "job-execution",
    // Unlike its documents, this search spells fields with underscores.
    searchable: "id status job_id=jobId start_time=startTime end_time=endTime",
    seed: |world, _| {
        let runs =
            (1..=DAYS).rev().flat_map(|days| JOBS.iter().zip(1..).map(move |(job, hour)| (job, days, hour)));
        let documents = runs.zip(5001..).map(|((job, days, hour), id)| {
            let failure = job.failures.iter().find(|failure| failure.0 == days);
            execution(world, job, id, days * DAY - hour * HOUR, failure.map(|&(_, step, why)| (step, why)))
        });
        Seed::Documents(documents.collect())
    },
    ..Kind::DEFAULT
};

/// A finished run that began `age` seconds before today.
pub fn execution(world: World, job: &Job, id: usize, age: i64, failure: Option<(usize, &str)>) -> Value {
    let step_seconds = 20 + (id as i64 * 37) % 90;
    let step_count = failure.map_or(job.steps.len(), |(step, _)| step + 1);
    let span = |first: usize, end: usize, error: Option<&str>| {
        let status = if error.is_some() { "ERROR" } else { "OK" };
        json!({
            "executionStatus": "finished",
            "status": status,
            "exitStatus": {"code": status, "status": status.to_lowercase(), "message": error.unwrap_or("")},
            "startTime": world.ago(age - first as i64 * step_seconds),
            "endTime": world.ago(age - end as i64 * step_seconds),
            "duration": (end - first) as i64 * step_seconds * 1000,
        })
    };
    let steps = job.steps[..step_count].iter().enumerate().map(|(index, name)| {
        let step =
            json!({"id": format!("{id}-{index}"), "stepId": name, "stepTypeId": format!("custom.{name}")});
        joined(step, span(index, index + 1, failure.filter(|(step, _)| *step == index).map(|(_, why)| why)))
    });
    let mut run = joined(
        json!({"id": id.to_string(), "jobId": job.id, "jobDescription": job.description}),
        span(0, step_count, failure.map(|(_, why)| why)),
    );
    run["isLogFileExisting"] = true.into();
    run["logFilePath"] = format!("/Sites/LOGS/jobs/{0}/Job-{0}-{id}.log", job.id).into();
    run["stepExecutions"] = steps.collect();
    run
}

fn joined(mut first: Value, second: Value) -> Value {
    merge(&mut first, fields(second));
    first
}
