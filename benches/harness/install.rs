//! Installs the peers from npm, once.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;

pub struct Installed {
    pub folder: PathBuf,
    /// The `node` on `PATH`, behind any version manager's script, or why no peer can run.
    pub node: std::result::Result<PathBuf, String>,
}

pub fn peers(folder: PathBuf) -> Installed {
    let node = install(&folder).map_err(|error| format!("Node and npm are needed ({error})"));
    Installed { folder, node }
}

/// The path and the version of Node.
pub fn node() -> Result<(PathBuf, String)> {
    let found = tool("node").args(["-p", "process.execPath + '\\n' + process.version"]).output()?;
    let found = String::from_utf8(found.stdout)?;
    let (path, version) = found.trim_end().split_once('\n').ok_or("node printed nothing")?;
    Ok((path.into(), version.to_owned()))
}

fn install(folder: &Path) -> Result<PathBuf> {
    let (node, version) = node()?;
    let lock = fs::read_to_string(folder.join("package-lock.json"))?;
    let wanted = format!("{}\n{version}\n{lock}", node.display());
    let marker = folder.join("node_modules/.installed");
    if fs::read_to_string(&marker).is_ok_and(|installed| installed == wanted) {
        return Ok(node);
    }
    eprintln!("Installing the peers of {}, once.", folder.display());
    run(tool("npm").arg("ci").current_dir(folder))?;
    if folder.join("node_modules/isolated-vm").exists()
        && let Err(error) = compile_isolated_vm(folder, &node)
    {
        eprintln!("isolated-vm can't be built: {error}. Remove {} to try again.", marker.display());
    }
    fs::write(marker, wanted)?;
    Ok(node)
}

fn compile_isolated_vm(folder: &Path, node: &Path) -> Result<()> {
    eprintln!("Compiling isolated-vm, which takes some minutes.");
    let mut npm = tool("npm");
    npm.args(["run", "rebuild"]).current_dir(folder.join("node_modules/isolated-vm"));
    // With headers beside Node, the build needs no download.
    if let Some(prefix) = node.ancestors().nth(2).filter(|prefix| prefix.join("include/node").is_dir()) {
        npm.env("npm_config_nodedir", prefix);
    }
    run(&mut npm)
}

/// Cargo's library path holds our V8 and its libraries, which another Node must not load.
fn tool(name: &str) -> Command {
    let mut command = Command::new(name);
    command.env_remove("LD_LIBRARY_PATH");
    command
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.stdin(Stdio::null()).output()?;
    if output.status.success() {
        return Ok(());
    }
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    Err(format!("npm ended with {}", output.status).into())
}
