//! Calls from JavaScript into Rust. Each function's name starts with `op_`; `js/boundary.d.ts` describes them.
//!
//! Unlike the ops of `web`, these are bound at boot, so that the build script needs none of their code.

use deno_core::v8::{self, FunctionCallbackArguments, MapFnTo, ReturnValue};
use scapi_protocol::{
    Call, Code, Failure, FromWorker, Level, MAX_ARGUMENT_BYTES, MAX_LOG_BYTES, MAX_ROWS_BYTES, Method,
};
use scapi_spec::View;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::modules::Modules;
use super::script::{self, MAIN_SCRIPT_NAME, ScriptFailure};
use super::state::State;
use super::strings::{self, Value};
use super::{contracts, program, tables};
use crate::process::{memory, socket};

/// No system opens a longer path.
const MAX_PATH_BYTES: usize = 4096;
const MAX_WARNING_BYTES: usize = 4096;
/// Enough of a message to name its cause.
const MAX_REPORTED_BYTES: usize = 1000;

type Scope<'s, 'i> = v8::PinScope<'s, 'i>;
/// What an op returns, where `None` is `undefined`. A failure is thrown as an error with its code.
type Answer<'s> = Result<Option<Value<'s>>, Failure>;

/// Pairs each op's name with a V8 callback that calls it.
macro_rules! bind {
    ($($op:ident)+) => {[$({
        fn callback<'s>(scope: &mut Scope<'s, '_>, given: FunctionCallbackArguments<'s>, returned: ReturnValue) {
            let answer = $op(scope, std::array::from_fn(|index| given.get(index as i32)));
            respond(scope, answer, returned);
        }
        (stringify!($op), callback.map_fn_to())
    }),+]};
}

/// An object that holds the ops under their names.
pub fn object<'s>(scope: &mut Scope<'s, '_>) -> Option<v8::Local<'s, v8::Object>> {
    let ops: [(&str, v8::FunctionCallback); _] = bind! {
        op_send_call op_log op_start_timer op_stop_timer op_compile_snippet op_fail op_out_of_memory op_spec_apis
        op_spec_heads op_spec_member op_spec_resolve op_spec_search op_spec_paging
        op_open_table op_read_rows op_close_table op_evaluate_imports op_set_exit_code op_warn
        op_report_failure op_changes_store op_read_headings
    };
    let object = v8::Object::new(scope);
    for (name, callback) in ops {
        let function = v8::Function::new_raw(scope, callback)?;
        object.set(scope, strings::to_v8(scope, name), function.into())?;
    }
    Some(object)
}

fn respond<'s>(scope: &mut Scope<'s, '_>, answer: Answer<'s>, mut returned: ReturnValue) {
    match answer {
        Ok(value) => returned.set(value.unwrap_or_else(|| v8::undefined(scope).into())),
        Err(failure) => {
            let json = strings::to_v8(scope, serde_json::to_string(&failure).unwrap_or_default());
            let (Ok(error) | Err(error)) =
                State::of(scope).hooks.call(scope, "hook_error_from_json", &[json]);
            scope.throw_exception(error);
        }
    }
}

fn text(scope: &Scope, value: Value) -> String {
    strings::from_v8(scope, value).unwrap_or_default()
}

fn number(value: Value) -> f64 {
    value.try_cast::<v8::Number>().map_or(0.0, |number| number.value())
}

/// The variant of an enum that a string names.
fn variant<T: DeserializeOwned>(scope: &Scope, name: Value) -> Option<T> {
    serde_json::from_value(text(scope, name).into()).ok()
}

fn op_send_call<'s>(
    scope: &Scope<'s, '_>,
    [method, arguments, payload, reads_only]: [Value; 4],
) -> Answer<'s> {
    let (state, json, payload) = (State::of(scope), text(scope, arguments), text(scope, payload));
    if json.len() > MAX_ARGUMENT_BYTES {
        let message =
            format!("The call's arguments take {} bytes; the limit is {MAX_ARGUMENT_BYTES}.", json.len());
        let hint = "Large data belongs in `body`. Split a long list of ids over several requests.";
        return Err(Failure::new(Code::ArgumentInvalid, message).with_hint(hint));
    }
    let (Some(method), Ok(arguments)) = (variant(scope, method), RawValue::from_string(json)) else {
        return Err(Failure::new(Code::ArgumentInvalid, "The call's arguments are not JSON."));
    };
    let limit = match method {
        Method::File | Method::Stash => MAX_ROWS_BYTES,
        _ => state.run.borrow().max_request_bytes,
    };
    let oversized = Some(payload.len()).filter(|&size| size > limit);
    let payload = if oversized.is_some() { "" } else { &payload };
    let id = state.link.borrow_mut().next_call_id();
    let call = Call { id, method, arguments, oversized, reads_only: reads_only.is_true() };
    state.unanswered_calls.update(|count| count + 1);
    state.link.borrow_mut().send(&FromWorker::Call(call), payload.as_bytes());
    Ok(Some(v8::Number::new(scope, id as f64).into()))
}

fn op_log<'s>(scope: &Scope, [level, line]: [Value; 2]) -> Answer<'s> {
    let header = FromWorker::Log(variant(scope, level).unwrap_or(Level::Log));
    let line = strings::shorten(text(scope, line), MAX_LOG_BYTES);
    State::of(scope).link.borrow_mut().send(&header, line.as_bytes());
    Ok(None)
}

fn op_start_timer<'s>(scope: &Scope, [id, milliseconds]: [Value; 2]) -> Answer<'s> {
    State::of(scope).timers.borrow_mut().start(number(id) as u64, number(milliseconds));
    Ok(None)
}

fn op_stop_timer<'s>(scope: &Scope, [id]: [Value; 1]) -> Answer<'s> {
    State::of(scope).timers.borrow_mut().stop(number(id) as u64);
    Ok(None)
}

fn op_compile_snippet<'s>(scope: &mut Scope<'s, '_>, [name, code]: [Value; 2]) -> Answer<'s> {
    let (name, code) = (text(scope, name), text(scope, code));
    let compiled = program::compile(scope, &name, &code, &["input", "scapi", "codemode", "auth"]);
    compiled.map(|(_, function)| Some(function.into())).map_err(|Failure { message, location, .. }| {
        let place = location.map(|at| format!(" at line {}, column {}", at.line, at.column));
        let message = format!("{name} has an error{}: {message}", place.unwrap_or_default());
        Failure::new(Code::SnippetInvalid, message)
    })
}

fn op_fail<'s>(scope: &Scope, [code, message, hint, errors @ ..]: [Value; 6]) -> Answer<'s> {
    let state = State::of(scope);
    let mut failure = Failure::new(variant(scope, code).unwrap_or(Code::ProgramError), text(scope, message));
    failure.hint = strings::from_v8(scope, hint);
    let (program, modules) = (state.program.borrow(), Modules::of(scope));
    let scripts: Vec<_> =
        program.iter().chain(modules.iter().flat_map(|modules| modules.scripts())).collect();
    let (script, location) =
        errors.into_iter().find_map(|error| script::locate(scope, &scripts, error)).unzip();
    failure.location = location;
    state.send_script_failure(ScriptFailure::new(failure, script.map_or(MAIN_SCRIPT_NAME, |it| &it.name)));
    socket::sleep_until_killed()
}

fn op_report_failure<'s>(scope: &Scope, [code, message]: [Value; 2]) -> Answer<'s> {
    let message = strings::shorten(text(scope, message), MAX_REPORTED_BYTES);
    let failure = Failure::new(variant(scope, code).unwrap_or(Code::ProgramError), message);
    State::of(scope).link.borrow_mut().send(&FromWorker::Raised(failure), b"");
    Ok(None)
}

fn op_out_of_memory<'s>(_: &Scope, []: [Value; 0]) -> Answer<'s> {
    memory::exit_out_of_memory()
}

fn op_evaluate_imports<'s>(scope: &Scope<'s, '_>, []: [Value; 0]) -> Answer<'s> {
    Ok(Modules::of(scope).and_then(|modules| modules.evaluate(scope)))
}

/// The parent judges the code. Anything but a number reaches it as `null`.
fn op_set_exit_code<'s>(scope: &Scope, [code]: [Value; 1]) -> Answer<'s> {
    let code = code.try_cast::<v8::Int32>().ok().map(|code| code.value());
    State::of(scope).link.borrow_mut().ask(Method::SetExitCode, &code).map(|_| None)
}

/// It waits for the parent's answer, so that a program need not await it.
fn op_warn<'s>(scope: &Scope<'s, '_>, [warning, level]: [Value; 2]) -> Answer<'s> {
    let arguments = [warning, level].map(|value| strings::shorten(text(scope, value), MAX_WARNING_BYTES));
    State::of(scope).link.borrow_mut().ask(Method::Warn, &arguments).map(|_| None)
}

fn op_read_headings<'s>(scope: &Scope<'s, '_>, [path, options]: [Value; 2]) -> Answer<'s> {
    let path = strings::shorten(text(scope, path), MAX_PATH_BYTES);
    let json = tables::headings(&State::of(scope).link, &path, &tables::options(&text(scope, options))?)?;
    Ok(v8::json::parse(scope, strings::to_v8(scope, json).cast()))
}

fn op_open_table<'s>(scope: &Scope<'s, '_>, [path, options]: [Value; 2]) -> Answer<'s> {
    let (state, path) = (State::of(scope), strings::shorten(text(scope, path), MAX_PATH_BYTES));
    let reader = tables::open(&state.link, &path, &tables::options(&text(scope, options))?)?;
    let mut tables = state.tables.borrow_mut();
    tables.push(Some(reader));
    Ok(Some(v8::Number::new(scope, (tables.len() - 1) as f64).into()))
}

fn op_read_rows<'s>(scope: &Scope<'s, '_>, [table]: [Value; 1]) -> Answer<'s> {
    let state = State::of(scope);
    let json = match state.tables.borrow_mut().get_mut(number(table) as usize) {
        Some(Some(reader)) => reader.next_batch()?,
        _ => return Ok(None),
    };
    Ok(v8::json::parse(scope, strings::to_v8(scope, json).cast()))
}

fn op_close_table<'s>(scope: &Scope, [table]: [Value; 1]) -> Answer<'s> {
    State::of(scope).tables.borrow_mut().get_mut(number(table) as usize).and_then(Option::take);
    Ok(None)
}

/// Parses the JSON that `read` takes from the run's contracts.
fn read_view<'s>(scope: &Scope<'s, '_>, read: impl FnOnce(&View) -> Result<String, Failure>) -> Answer<'s> {
    let state = State::of(scope);
    let json = read(state.contracts.borrow_mut().view(&state.run.borrow())?)?;
    Ok(v8::json::parse(scope, strings::to_v8(scope, json).cast()))
}

fn op_spec_apis<'s>(scope: &Scope<'s, '_>, []: [Value; 0]) -> Answer<'s> {
    read_view(scope, |view| Ok(view.apis_json()))
}

/// One by one, since a single curly quote makes V8 keep a whole text in two bytes for each character.
fn op_spec_heads<'s>(scope: &Scope<'s, '_>, []: [Value; 0]) -> Answer<'s> {
    let state = State::of(scope);
    let mut contracts = state.contracts.borrow_mut();
    let heads = contracts.view(&state.run.borrow())?.heads_json();
    let heads: Option<Vec<_>> =
        heads.map(|json| v8::json::parse(scope, strings::to_v8(scope, json).cast())).collect();
    Ok(heads.map(|heads| v8::Array::new_with_elements(scope, &heads).into()))
}

fn op_spec_member<'s>(scope: &Scope<'s, '_>, [index, name]: [Value; 2]) -> Answer<'s> {
    let (index, name) = (number(index) as usize, text(scope, name));
    read_view(scope, |view| Ok(view.operation_member_json(index, &name).unwrap_or("null".into())))
}

fn op_spec_resolve<'s>(scope: &Scope<'s, '_>, [json, api]: [Value; 2]) -> Answer<'s> {
    read_view(scope, |view| {
        let resolved = view.resolve_json(&text(scope, json), &text(scope, api));
        resolved.map_err(|error| Failure::new(Code::SchemaInvalid, error.to_string()))
    })
}

fn op_spec_search<'s>(scope: &Scope<'s, '_>, [words, limit]: [Value; 2]) -> Answer<'s> {
    let (state, words, limit) = (State::of(scope), text(scope, words), number(limit) as usize);
    state.contracts.borrow_mut().count_search(&state.run.borrow())?;
    read_view(scope, |view| {
        let hits = contracts::mark_unsimulated(view.search(&words, limit), &state.run.borrow());
        Ok(serde_json::to_string(&hits).unwrap_or("null".into()))
    })
}

fn op_spec_paging<'s>(scope: &Scope<'s, '_>, [id, method, path]: [Value; 3]) -> Answer<'s> {
    let state = State::of(scope);
    let catalog = state.contracts.borrow_mut().catalog(&state.run.borrow())?.clone();
    let (id, method) = (strings::from_v8(scope, id), strings::from_v8(scope, method));
    let Some(operation) = contracts::find(&catalog, id, method, &text(scope, path)) else { return Ok(None) };
    let json = contracts::paging(&catalog, &operation)?.to_string();
    Ok(v8::json::parse(scope, strings::to_v8(scope, json).cast()))
}

fn op_changes_store<'s>(scope: &Scope<'s, '_>, [id, method, path]: [Value; 3]) -> Answer<'s> {
    let state = State::of(scope);
    let catalog = state.contracts.borrow_mut().catalog(&state.run.borrow())?.clone();
    let (id, method) = (strings::from_v8(scope, id), strings::from_v8(scope, method));
    let is_get = method.as_deref().is_some_and(|method| method.eq_ignore_ascii_case("GET"));
    // Only the parent has the contract of a Custom API that the program registered.
    let operation = contracts::find(&catalog, id, method, &text(scope, path));
    let is_write = operation.map_or(!is_get, |operation| contracts::is_write(&operation));
    Ok(Some(v8::Boolean::new(scope, is_write && !state.run.borrow().is_dry_run).into()))
}
