//! Tokens: how they are got, shared, renewed and kept from programs.

mod admin;
mod exports;
mod logins;
mod shopper;

use scapi_demo::{Client as ApiClient, Options, Request};
use serde_json::Value;

use crate::support::{Client, World, finish};

fn with_clients(clients: Vec<ApiClient>) -> World {
    World::with(Options { clients, ..Options::default() })
}

/// The envelope of `code`, with these variables changed. An empty one counts as unset.
fn execute(world: &World, variables: &[(&str, &str)], code: &str) -> Value {
    finish(world.command().envs(variables.iter().copied()).args(["--json", "-e", code])).json()
}

fn server(world: &World, variables: &[(&str, &str)]) -> Client {
    let mut command = world.command();
    command.envs(variables.iter().copied());
    Client::serve(command, &[])
}

fn logins(world: &World) -> Vec<Request> {
    world.tenant.requests().into_iter().filter(Request::is_oauth).collect()
}

/// One form field of each request to a token endpoint.
fn asked(world: &World, field: &str) -> Vec<String> {
    logins(world).iter().filter_map(|request| request.form_value(field)).collect()
}
