//! Starts the executable that is soaked.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::world::World;

/// Names an executable to soak in place of the one that Cargo built with this test.
const EXECUTABLE_VARIABLE: &str = "SCAPI_SOAK_EXECUTABLE";

fn path() -> PathBuf {
    match std::env::var_os(EXECUTABLE_VARIABLE) {
        Some(path) => fs::canonicalize(path).expect("SCAPI_SOAK_EXECUTABLE names a file"),
        None => env!("CARGO_BIN_EXE_scapi-run").into(),
    }
}

/// Like the world's own command, with a temporary folder in which nothing else leaves a file.
pub fn command(world: &World) -> Command {
    let (usual, temporary_folder) = (world.command(), world.home().join("temporary"));
    fs::create_dir_all(&temporary_folder).unwrap();
    let mut command = Command::new(path());
    command
        .env_clear()
        .envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .env("TMPDIR", temporary_folder)
        .current_dir(world.project());
    command
}
