//! Runs a program as the worker does, with `tick()` counting how often it runs.

use std::sync::Once;

use scapi_protocol::{Failure, Location};
use scapi_source::{Prepared, prepare};

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Returned { json: String, ticks: u32 },
    Threw(Option<Location>),
    Refused(Failure),
}

/// Tries the program as written, then parsed. `input` is `{ n: 7 }`.
pub fn run(text: &str) -> Outcome {
    Prepared::as_written(text).and_then(|it| execute(&it).ok()).unwrap_or_else(|| run_parsed(text))
}

pub fn run_parsed(text: &str) -> Outcome {
    match prepare(text) {
        Ok(prepared) => execute(&prepared).unwrap_or_else(|error| panic!("{error} in:\n{}", prepared.body())),
        Err(failure) => Outcome::Refused(failure),
    }
}

/// Fails if V8 can't compile the body.
fn execute(prepared: &Prepared) -> Result<Outcome, String> {
    static START: Once = Once::new();
    START.call_once(|| {
        scapi_v8_link::load().unwrap();
        v8::V8::initialize_platform(v8::new_unprotected_default_platform(1, false).make_shared());
        v8::V8::initialize();
    });
    let isolate = &mut v8::Isolate::new(v8::CreateParams::default());
    v8::scope!(let scope, isolate);
    let context = v8::Context::new(scope, v8::ContextOptions::default());
    let scope = &mut v8::ContextScope::new(scope, context);
    v8::tc_scope!(let scope, scope);

    let script = format!(
        "var ticks = 0, tick = () => ++ticks; (async () => (function (input) {{\n{}\n}})({{ n: 7 }}))()\
         .then((value) => `${{ticks}} ${{JSON.stringify(value)}}`)",
        prepared.body()
    );
    let script = v8::String::new(scope, &script).unwrap();
    let Some(script) = v8::Script::compile(scope, script, None) else {
        return Err(scope.exception().unwrap().to_rust_string_lossy(scope));
    };
    let promise = script.run(scope).unwrap().cast::<v8::Promise>();
    scope.perform_microtask_checkpoint();
    let value = promise.result(scope);
    if promise.state() == v8::PromiseState::Rejected {
        let message = v8::Exception::create_message(scope, value);
        let line = message.get_line_number(scope).unwrap() as u32;
        return Ok(Outcome::Threw(prepared.locate(line - 1, message.get_start_column() as u32 + 1)));
    }
    let text = value.to_rust_string_lossy(scope);
    let (ticks, json) = text.split_once(' ').unwrap();
    Ok(Outcome::Returned { json: json.to_owned(), ticks: ticks.parse().unwrap() })
}

/// `code` in each of the ways that it arrives.
pub fn deliveries(code: &str) -> Vec<String> {
    vec![
        code.to_owned(),
        format!("\n\n  {code}  \n\n"),
        format!("\u{feff}{}\r\n", code.replace('\n', "\r\n")),
        format!("#!/usr/bin/env scapi-run\n{code}\n"),
        format!("// Counts é.\n/* a 😀 */\n{code} // done"),
        format!("```js\n{code}\n```"),
        format!("\u{feff}```\r\n{}\r\n```\r\n", code.replace('\n', "\r\n")),
        format!("Here's the `program`:\n\n```typescript\n{code}\n```\n\nIt prints:\n\n```json\n7\n```\n"),
    ]
}
