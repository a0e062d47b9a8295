//! Calls from JavaScript into Rust. Each function's name starts with `op_`; `js/boundary.d.ts` describes them.
//!
//! Unlike the ops of `web`, these are bound at boot, so that the build script needs none of their code.

use deno_core::v8::{self, FunctionCallbackArguments, MapFnTo, ReturnValue};
use scapi_protocol::{Call, Code, Failure, FromWorker, Level, MAX_ARGUMENT_BYTES, MAX_LOG_BYTES};
use scapi_spec::View;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::contracts;
use super::program::Program;
use super::state::State;
use super::strings::{self, Value};
use crate::process::{memory, socket};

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
        op_spec_index op_spec_head op_spec_member op_spec_resolve op_spec_search op_spec_paging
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

fn op_send_call<'s>(scope: &Scope, [id, method, arguments, payload, reads_only]: [Value; 5]) -> Answer<'s> {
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
    let oversized = Some(payload.len()).filter(|&size| size > state.run.borrow().max_request_bytes);
    let payload = if oversized.is_some() { "" } else { &payload };
    let call = Call { id: number(id) as u64, method, arguments, oversized, reads_only: reads_only.is_true() };
    state.unanswered_calls.update(|count| count + 1);
    state.link.borrow_mut().send(&FromWorker::Call(call), payload.as_bytes());
    Ok(None)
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
    let compiled = Program::compile(scope, &name, &code, &["input", "scapi", "codemode", "auth"]);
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
    failure.location = errors.into_iter().find_map(|it| state.program.borrow().as_ref()?.locate(scope, it));
    state.send_failure(failure, "");
    socket::sleep_until_killed()
}

fn op_out_of_memory<'s>(_: &Scope, []: [Value; 0]) -> Answer<'s> {
    memory::exit_out_of_memory()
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

fn op_spec_index<'s>(scope: &Scope<'s, '_>, []: [Value; 0]) -> Answer<'s> {
    read_view(scope, |view| Ok(view.index_json()))
}

fn op_spec_head<'s>(scope: &Scope<'s, '_>, [index]: [Value; 1]) -> Answer<'s> {
    read_view(scope, |view| Ok(view.operation_head_json(number(index) as usize).unwrap_or("null".into())))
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
