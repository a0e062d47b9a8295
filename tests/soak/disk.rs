//! What the server leaves on the disk.

use std::fs;
use std::path::{Path, PathBuf};

use crate::executable;
use crate::world::{World, finish};

/// Deletes old runs and plans from another process, as an operator does. Records of real writes are otherwise kept
/// for 30 days, and a server that lists ever more of them would hide a leak in its memory.
pub fn prune(world: &World, age: &str) {
    let pruned = finish(executable::command(world).args(["log", "--prune", "--older-than", age]));
    assert_eq!(pruned.code, Some(0), "{pruned:?}");
}

/// The errands remove the files that they were told of, and pruning spares drafts and whatever is still locked.
pub fn check_nothing_is_left(world: &World) {
    prune(world, "0s");
    let left: Vec<_> =
        [world.home(), world.project()].iter().flat_map(|folder| files_beneath(folder)).collect();
    assert!(left.is_empty(), "{} files are left, such as {:?}", left.len(), left.first());
    println!("Files left in the granted, temporary and data folders, after the journal was pruned: none");
}

fn files_beneath(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_beneath(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}
