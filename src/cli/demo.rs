//! `scapi-run demo`: the simulated tenant, for other processes to use.

use std::net::SocketAddr;

use scapi_demo::{Options, Tenant};
use scapi_engine::Failure;
use serde_json::{Map, json};

use super::exit::{Exit, usage};
use super::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// A loopback address and port [default: a free port on 127.0.0.1]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// How many products to seed [default: 300]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    products: Option<u32>,
}

pub async fn run(arguments: &Arguments, json: bool) -> Result<Exit, Failure> {
    let defaults = Options::default();
    let listen = arguments.listen.unwrap_or(defaults.listen);
    if !listen.ip().is_loopback() {
        return Err(usage(
            format!("{listen} is not a loopback address."),
            "Its credentials are public, so use 127.0.0.1:PORT.",
        ));
    }
    let products = arguments.products.map_or(defaults.products, |products| products as usize);
    let stopped = terminal::interrupted()?;
    let tenant = start(Options { listen, products, ..defaults })?;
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

pub fn start(options: Options) -> Result<Tenant, Failure> {
    let listen = options.listen;
    Tenant::start(Options { record: false, ..options }).map_err(|error| {
        usage(
            format!("The simulated tenant can't listen on {listen}: {error}."),
            "Choose another port with `demo --listen`.",
        )
    })
}
