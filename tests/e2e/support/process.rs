//! A process that a test started, and the processes beneath it.

use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);
const UNREAPED: char = 'Z';

/// Killed when dropped.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.0.id() as i32), signal).unwrap();
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        eventually("the server exits", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The live processes beneath `ancestor`, with their states as `ps` spells them.
pub fn descendants(ancestor: u32) -> Vec<(u32, char)> {
    let live: Vec<_> = processes().filter(|(_, (state, _))| *state != UNREAPED).collect();
    let mut found = vec![(ancestor, 'R')];
    let mut visited = 0;
    while let Some(&(parent, _)) = found.get(visited) {
        found.extend(live.iter().filter(|(_, (_, of))| *of == parent).map(|(id, (state, _))| (*id, *state)));
        visited += 1;
    }
    found.split_off(1)
}

/// Every process, with its state and parent. Those that have ended and were not reaped count too.
#[cfg(target_os = "linux")]
pub fn processes() -> impl Iterator<Item = (u32, (char, u32))> {
    std::fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter_map(|id| Some((id, state_and_parent(id)?)))
}

/// A size that Linux keeps for a process, such as `VmHWM` for its peak or `RssAnon` for its anonymous memory.
pub fn memory_kib(id: u32, field: &str) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).unwrap();
    let size = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')).unwrap();
    size.trim_end_matches("kB").trim().parse().unwrap()
}

pub fn is_alive(id: u32) -> bool {
    state_and_parent(id).is_some_and(|(state, _)| state != UNREAPED)
}

#[cfg(target_os = "linux")]
fn state_and_parent(id: u32) -> Option<(char, u32)> {
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.chars().next()?, fields.next()?.parse().ok()?))
}

/// The same where there is no `/proc`.
#[cfg(not(target_os = "linux"))]
pub fn processes() -> impl Iterator<Item = (u32, (char, u32))> {
    let listing = std::process::Command::new("ps").args(["-A", "-opid=", "-ostat=", "-oppid="]).output();
    let read = |line: &str| {
        let mut fields = line.split_whitespace();
        Some((fields.next()?.parse().ok()?, (fields.next()?.chars().next()?, fields.next()?.parse().ok()?)))
    };
    String::from_utf8(listing.unwrap().stdout)
        .unwrap()
        .lines()
        .filter_map(read)
        .collect::<Vec<_>>()
        .into_iter()
}

#[cfg(not(target_os = "linux"))]
fn state_and_parent(id: u32) -> Option<(char, u32)> {
    processes().find_map(|(other, found)| (other == id).then_some(found))
}
