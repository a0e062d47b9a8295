//! What native code can't do under each layer. Every denial has an unconfined control that succeeds.
//!
//! Run as root, each test covers root and an unprivileged user; otherwise, only the user who runs it.

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::process::Command;

use nix::errno::Errno::{self, EACCES, EAGAIN, EFBIG, ENOMEM, EPERM};
use tempfile::TempDir;

use crate::root::skip_without_root;
use crate::skip::skip;
use crate::support::HOST;

const ESCAPES: [&str; 10] = [
    "open",
    "create",
    "write",
    "connect",
    "connect-unix",
    "connect-abstract",
    "fork",
    "exec",
    "signal",
    "trace",
];

/// A file and three listeners that any user could reach.
struct Targets {
    folder: TempDir,
    tcp: TcpListener,
    _unix: [UnixListener; 2],
}

impl Targets {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("secret"), "canary").unwrap();
        let abstract_name = SocketAddr::from_abstract_name(folder.path().to_str().unwrap()).unwrap();
        let unix =
            [UnixListener::bind(folder.path().join("socket")), UnixListener::bind_addr(&abstract_name)];
        for name in ["", "secret", "socket"] {
            fs::set_permissions(folder.path().join(name), Permissions::from_mode(0o777)).unwrap();
        }
        Self { folder, tcp: TcpListener::bind("127.0.0.1:0").unwrap(), _unix: unix.map(Result::unwrap) }
    }

    /// The act's `errno`, 0 for success, and the layer's report.
    fn probe(&self, user: &str, layer: &str, act: &str) -> (i32, String) {
        let port = self.tcp.local_addr().unwrap().port().to_string();
        let output = Command::new(HOST)
            .args(["probe", user, layer, act])
            .arg(self.folder.path())
            .arg(port)
            .output()
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    }

    fn assert_denied(&self, users: &[&str], layer: &str, act: &str, errno: Errno) {
        for user in users {
            assert_eq!(self.probe(user, "none", act).0, 0, "unconfined, {user} can't {act}");
            assert_eq!(
                Errno::from_raw(self.probe(user, layer, act).0),
                errno,
                "{user} tried to {act} under {layer}"
            );
        }
    }
}

fn users() -> &'static [&'static str] {
    if nix::unistd::geteuid().is_root() { &["root", "unprivileged"] } else { &["unprivileged"] }
}

#[test]
fn the_whole_confinement_denies_every_escape() {
    let targets = Targets::new();
    for act in ESCAPES {
        targets.assert_denied(users(), "all", act, EPERM);
    }
    targets.assert_denied(users(), "all", "allocate", ENOMEM);
}

#[test]
fn seccomp_alone_denies_every_escape() {
    let targets = Targets::new();
    for act in ESCAPES {
        targets.assert_denied(users(), "seccomp", act, EPERM);
    }
}

#[test]
fn landlock_alone_denies_what_its_version_knows() {
    let targets = Targets::new();
    let (_, report) = targets.probe("unprivileged", "landlock", "open");
    if report.starts_with("missing") {
        #[expect(unsafe_code, reason = "asks the kernel itself, and not the code under test")]
        // SAFETY: with the flag 1, this only returns Landlock's version, and reads through no pointer.
        let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0_usize, 0_usize, 1) };
        return skip(&format!("Landlock is {report}"), version > 0);
    }
    let abi: u32 = report.strip_prefix("ABI ").unwrap().split(':').next().unwrap().parse().unwrap();
    for (act, since, errno) in [
        ("open", 1, EACCES),
        ("create", 1, EACCES),
        ("write", 1, EACCES),
        ("exec", 1, EACCES),
        ("trace", 1, EPERM),
        ("connect", 4, EACCES),
        ("connect-abstract", 6, EPERM),
        ("signal", 6, EPERM),
        ("connect-unix", 9, EACCES),
    ] {
        if abi >= since {
            targets.assert_denied(users(), "landlock", act, errno);
        } else {
            skip(&format!("Landlock's ABI {abi} does not cover {act}"), false);
        }
    }
}

#[test]
fn limits_alone_bound_memory_files_and_processes() {
    let targets = Targets::new();
    targets.assert_denied(users(), "rlimits", "allocate", ENOMEM);
    targets.assert_denied(users(), "rlimits", "write", EFBIG);
    targets.assert_denied(&["unprivileged"], "rlimits", "fork", EAGAIN);
}

#[test]
fn dropping_privileges_alone_makes_root_an_ordinary_owner() {
    if !users().contains(&"root") {
        return skip_without_root("losing capabilities");
    }
    let targets = Targets::new();
    fs::set_permissions(targets.folder.path().join("secret"), Permissions::from_mode(0o000)).unwrap();
    targets.assert_denied(&["root"], "privileges", "open", EACCES);
    targets.assert_denied(&["root"], "privileges", "trace", EPERM);
}

#[test]
fn dropping_privileges_alone_keeps_other_processes_out() {
    Targets::new().assert_denied(users(), "privileges", "be-read", EACCES);
}

#[test]
fn only_jitless_denies_executable_memory() {
    let targets = Targets::new();
    for act in ["map-code", "make-code"] {
        targets.assert_denied(users(), "jitless", act, EPERM);
        assert_eq!(targets.probe("unprivileged", "all", act).0, 0);
    }
}
