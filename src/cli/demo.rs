//! `scapi-run demo`: the simulated tenant, for other processes to use.

use scapi_demo::Options;
use scapi_engine::Failure;
use serde_json::{Map, json};

use super::context::start_simulated_tenant;
use super::exit::{Exit, usage};
use super::flags::DemoFlags;
use super::terminal;

pub async fn run(flags: &DemoFlags, json: bool) -> Result<Exit, Failure> {
    let defaults = Options::default();
    let listen = flags.listen.unwrap_or(defaults.listen);
    if !listen.ip().is_loopback() {
        return Err(usage(
            format!("{listen} is not a loopback address."),
            "Its credentials are public, so use 127.0.0.1:PORT.",
        ));
    }
    let products = flags.products.map_or(defaults.products, |products| products as usize);
    let stopped = terminal::interrupted()?;
    let tenant = start_simulated_tenant(Options { listen, products, ..defaults })?;
    let environment = tenant.environment();
    if json {
        let environment: Map<_, _> =
            environment.into_iter().map(|(name, value)| (name, value.into())).collect();
        terminal::print_json(
            &json!({ "simulated": true, "origin": tenant.origin(), "environment": environment }),
        )?;
    } else {
        terminal::note(&format!("A simulated tenant serves {} until Ctrl-C. To use it:", tenant.origin()));
        let exports: Vec<_> =
            environment.iter().map(|(name, value)| format!("export {name}='{value}'")).collect();
        terminal::print(&exports.join("\n"))?;
    }
    stopped.await;
    Ok(Exit::SUCCESS)
}
