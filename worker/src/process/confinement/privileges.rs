//! Gives up what the user, root included, could otherwise do.

#![expect(unsafe_code, reason = "`capset` has no safe wrapper")]

use nix::errno::Errno;
use nix::sys::prctl;

use super::status::Status::{self, Active, Missing};

const CAPABILITY_VERSION_3: u32 = 0x2008_0522;

/// Binds the calling thread and those that it starts later.
pub fn apply() -> Status {
    let steps = [
        ("dropping capabilities", drop_capabilities()),
        ("no_new_privs", prctl::set_no_new_privs()),
        // Keeps the user's other processes, sibling workers among them, out of this one's memory.
        ("turning dumps off", prctl::set_dumpable(false)),
    ];
    match steps.into_iter().find_map(|(step, result)| Some((step, result.err()?))) {
        Some((step, errno)) => Missing(format!("{step} failed: {errno}")),
        None => Active("no capabilities, no new privileges, not dumpable".to_owned()),
    }
}

fn drop_capabilities() -> nix::Result<()> {
    let mut version_and_thread = [CAPABILITY_VERSION_3, 0];
    let empty_sets = [0_u32; 6];
    // SAFETY: the arrays have the layouts of the header and the two data structures of version 3.
    let result =
        unsafe { libc::syscall(libc::SYS_capset, version_and_thread.as_mut_ptr(), empty_sets.as_ptr()) };
    Errno::result(result).map(drop)
}
