//! The time and the memory of a process and those beneath it, as Linux accounts them.

use std::fs;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde_json::Value;

use crate::Result;

const SAMPLING_INTERVAL: Duration = Duration::from_millis(100);

/// A process that has ended. Memory is in MiB, and zero where there is no `/proc`.
pub struct Watched {
    /// What it printed.
    pub answer: Value,
    pub seconds: f64,
    /// Of all its processes.
    pub cpu_seconds: f64,
    /// Its own peak of resident memory.
    pub parent_peak: f64,
    /// The peaks of all its processes, added up. Pages that they share count once for each.
    pub sum_of_peaks: f64,
}

/// Runs `command`, which must print JSON. It may fail, since a report of lost writes is a figure too.
pub fn watch(command: &mut Command) -> Result<Watched> {
    let (began, cpu_before) = (Instant::now(), cpu_seconds_of_ended_children()?);
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let parent = child.id();
    let waiter = thread::spawn(move || (child.wait_with_output(), began.elapsed()));
    let (mut parent_peak, mut sum_of_peaks) = (0f64, 0f64);
    while !waiter.is_finished() {
        // A process may end at any moment, and then it has no figure.
        let peak = |id: &u32| mebibytes(&[*id], "status", "VmHWM:").unwrap_or_default();
        let fork_servers = children(&[parent]).unwrap_or_default();
        let workers = children(&fork_servers).unwrap_or_default();
        parent_peak = parent_peak.max(peak(&parent));
        sum_of_peaks =
            sum_of_peaks.max(parent_peak + fork_servers.iter().chain(&workers).map(peak).sum::<f64>());
        thread::sleep(SAMPLING_INTERVAL);
    }
    let (output, time) = waiter.join().map_err(|_| "waiting for a process failed")?;
    let output = output?;
    let answer = serde_json::from_slice(&output.stdout).map_err(|_| {
        format!("it ended with {}: {}", output.status, String::from_utf8_lossy(&output.stderr))
    })?;
    let cpu_seconds = cpu_seconds_of_ended_children()? - cpu_before;
    Ok(Watched { answer, seconds: time.as_secs_f64(), cpu_seconds, parent_peak, sum_of_peaks })
}

/// It tells one child's time only while no other ends.
fn cpu_seconds_of_ended_children() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

pub fn children(parents: &[u32]) -> Result<Vec<u32>> {
    let mut found = Vec::new();
    for parent in parents {
        for thread in fs::read_dir(format!("/proc/{parent}/task"))? {
            let list = fs::read_to_string(thread?.path().join("children")).unwrap_or_default();
            found.extend(list.split_whitespace().filter_map(|id| id.parse::<u32>().ok()));
        }
    }
    Ok(found)
}

/// The sum of the lines that begin with `prefix` in a file of `/proc`, over `processes`.
pub fn mebibytes(processes: &[u32], file: &str, prefix: &str) -> Result<f64> {
    let mut kibibytes = 0.0;
    for id in processes {
        let text = fs::read_to_string(format!("/proc/{id}/{file}"))?;
        for line in text.lines().filter(|line| line.starts_with(prefix)) {
            kibibytes += line.split_whitespace().nth(1).unwrap_or_default().parse::<f64>()?;
        }
    }
    Ok(kibibytes / 1024.0)
}
