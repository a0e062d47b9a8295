//! Skipping a test that takes root. The end-to-end tests include this file too.

use std::process::Command;

/// Says that the running test skips. In CI that fails if the tests run as root, or `sudo` would let them.
pub fn skip_without_root(what: &str) {
    let sudo_works =
        || Command::new("sudo").args(["-n", "true"]).output().is_ok_and(|it| it.status.success());
    let means_are_there =
        nix::unistd::geteuid().is_root() || (std::env::var_os("CI").is_some() && sudo_works());
    super::skip(&format!("{what} takes root with its usual capabilities"), means_are_there);
}
