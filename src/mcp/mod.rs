//! The MCP server: the engine as tools, on standard streams or Streamable HTTP.
//!
//! A message goes from `stdio` or `http` to `handler`, and on to one of `tools`, which uses `caller`.

mod caller;
mod fingerprint;
mod handler;
mod http;
mod input;
mod message;
mod open_requests;
mod server;
mod skill;
mod stdio;
mod tools;

use std::net::SocketAddr;

use scapi_engine::{Code, Engine, Failure};

use self::server::Server;
use self::tools::arguments::SERVER_PATHS;

/// The flags that only `mcp` takes.
#[derive(Debug, Clone, clap::Args)]
pub struct Arguments {
    /// Serve Streamable HTTP at /mcp, for the bearer tokens in SCAPI_MCP_TOKENS [default: 127.0.0.1:8787]
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "8787")]
    #[arg(value_parser = http::parse_address)]
    http: Option<SocketAddr>,
    /// Ask for no token. Only on a loopback address
    #[arg(long, requires = "http")]
    no_auth: bool,
    /// Offer these tools, comma-separated [env: SFCC_TOOLS] [default: all]
    #[arg(long, value_name = "NAMES")]
    tools: Vec<String>,
    /// Offer every tool if one of these is SCAPI, PWAV3, STOREFRONTNEXT or all [env: SFCC_TOOLSETS]
    #[arg(long, value_name = "NAMES")]
    toolsets: Vec<String>,
    /// Common in configurations of Salesforce's server. No tool here needs it.
    #[arg(long = "allow-non-ga-tools", hide = true)]
    _allow_non_ga_tools: bool,
}

/// Serves until the input ends or a signal comes, and then shuts the engine down.
pub async fn serve(engine: Engine, arguments: Arguments) -> Result<(), Failure> {
    let served = serve_until_stopped(&engine, arguments).await;
    if served.is_err() {
        engine.shutdown().await;
    }
    served
}

async fn serve_until_stopped(engine: &Engine, arguments: Arguments) -> Result<(), Failure> {
    let unable = |error| Failure::new(Code::ConfigInvalid, format!("The MCP server can't start: {error}."));
    let all_tools = tools::define_all(&engine.options().limits);
    let mut tools = tools::selection::select(all_tools, &arguments.tools, &arguments.toolsets)?;
    if arguments.http.is_some() {
        for tool in &mut tools {
            tool.properties.retain(|name, _| !SERVER_PATHS.contains(&name.as_str()));
        }
    }
    let server = Server::new(engine.clone(), tools);
    let stop = crate::signals::stop_requested().map_err(unable)?;
    match arguments.http {
        Some(address) => http::serve(&server, address, arguments.no_auth, stop).await,
        None => stdio::serve(&server, stop).await.map_err(unable),
    }
}
