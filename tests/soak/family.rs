//! The server's processes, as `/proc` shows them.

use std::fs;
use std::path::PathBuf;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

/// What the allocator may still take after the first quarter. Over 600,000 executions, a leak of 7
/// bytes for each is more.
const MAX_GROWTH_KIB: usize = 2048;
/// The server's memory rises most over about this many executions, whatever follows.
const WARM_UP_EXECUTIONS: usize = 5000;

/// The anonymous resident memory of the server and of the fork server, in KiB.
pub type Footprint = [usize; 2];

pub struct Family {
    server: u32,
    pub fork_server: u32,
}

impl Family {
    pub fn of(server: u32) -> Self {
        let [fork_server] = children(server)[..] else { panic!("the server has one child") };
        Self { server, fork_server }
    }

    /// Those that have ended and were not reaped count too.
    pub fn workers(&self) -> Vec<u32> {
        assert_eq!(children(self.server), [self.fork_server]);
        children(self.fork_server)
    }

    /// Booting, spare or running. Says whether there was one.
    pub fn kill_a_worker(&self, random: &mut fastrand::Rng) -> bool {
        random
            .choice(self.workers())
            .is_some_and(|id| kill(Pid::from_raw(id as i32), Signal::SIGKILL).is_ok())
    }

    /// Without the database's, whose pool keeps a few connections open.
    pub fn descriptors(&self) -> [usize; 2] {
        [self.server, self.fork_server].map(|id| {
            let (pooled, others): (Vec<_>, Vec<_>) =
                open_files(id).partition(|file| format!("{file:?}").contains(".sqlite"));
            assert!(pooled.len() <= 64, "{pooled:?}");
            others.len()
        })
    }

    pub fn footprint(&self) -> Footprint {
        [self.server, self.fork_server].map(|id| crate::process::memory_kib(id, "RssAnon"))
    }
}

/// The first quarter warms up. The last may not need more than the second.
pub fn check_memory(footprints: &[Footprint], executions: usize) {
    let is_judged = executions / 4 >= WARM_UP_EXECUTIONS;
    for (index, name) in ["server", "fork server"].into_iter().enumerate() {
        let median = |quarter: &[Footprint]| {
            let mut sizes: Vec<_> = quarter.iter().map(|footprint| footprint[index]).collect();
            sizes.sort_unstable();
            sizes[sizes.len() / 2]
        };
        let medians: Vec<_> = footprints.chunks_exact(footprints.len() / 4).map(median).collect();
        println!("Memory of the {name}, median of each quarter: {medians:?} KiB");
        assert!(!is_judged || medians[3] <= medians[1] + MAX_GROWTH_KIB, "the {name} grows");
    }
    if !is_judged {
        println!("Memory was not judged: that takes {} executions", 4 * WARM_UP_EXECUTIONS);
    }
}

fn open_files(id: u32) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(format!("/proc/{id}/fd")).unwrap().filter_map(|entry| fs::read_link(entry.ok()?.path()).ok())
}

fn children(parent: u32) -> Vec<u32> {
    crate::process::processes().filter(|(_, (_, of))| *of == parent).map(|(id, _)| id).collect()
}
