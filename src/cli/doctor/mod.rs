//! `scapi-run doctor`: checks everything that a run depends on, and changes nothing.

mod findings;
mod show;

use scapi_engine::Failure;

use self::findings::Findings;
use super::context::Context;
use super::exit::Exit;
use super::terminal;

pub async fn run(context: &Context) -> Result<Exit, Failure> {
    let findings = Findings::gather(context).await;
    if context.json {
        terminal::print_json(&findings)?
    } else {
        terminal::print(&show::describe(&findings))?
    }
    Ok(findings.errors.first().map_or(Exit::SUCCESS, Exit::of))
}
