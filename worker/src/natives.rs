//! Everything that the worker's JavaScript can ask of Rust, apart from the web globals' ops.
//! `js/types.d.ts` has the signatures.
//!
//! These are made at boot and not as ops in the snapshot, so that the build script needs none of their code.

use deno_core::v8::{self, FunctionCallbackArguments as Arguments, MapFnTo, PinScope, ReturnValue};
use scapi_protocol::{Call, Code, Failure, FromWorker, Level, MAX_ARGUMENT_BYTES, MAX_LOG_BYTES};
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StringDeserializer};
use serde_json::value::RawValue;

use crate::host::Host;
use crate::program::Program;
use crate::{link, memory, outcome, strings};

pub fn object<'s>(scope: &mut PinScope<'s, '_>) -> Option<v8::Local<'s, v8::Object>> {
    let natives: [(&str, v8::FunctionCallback); 8] = [
        ("call", call.map_fn_to()),
        ("log", log.map_fn_to()),
        ("startTimer", start_timer.map_fn_to()),
        ("stopTimer", stop_timer.map_fn_to()),
        ("compileSnippet", compile_snippet.map_fn_to()),
        ("askContracts", ask_contracts.map_fn_to()),
        ("fail", fail.map_fn_to()),
        ("outOfMemory", out_of_memory.map_fn_to()),
    ];
    let object = v8::Object::new(scope);
    for (name, callback) in natives {
        let function = v8::Function::new_raw(scope, callback)?;
        object.set(scope, strings::to_v8(scope, name), function.into())?;
    }
    Some(object)
}

fn text(scope: &PinScope, arguments: &Arguments, index: i32) -> String {
    strings::from_v8(scope, arguments.get(index)).unwrap_or_default()
}

fn number(arguments: &Arguments, index: i32) -> f64 {
    arguments.get(index).try_cast::<v8::Number>().map_or(0.0, |number| number.value())
}

/// The variant of an enum that an argument names.
fn variant<T: DeserializeOwned>(scope: &PinScope, arguments: &Arguments, index: i32) -> Option<T> {
    T::deserialize(StringDeserializer::<Error>::new(text(scope, arguments, index))).ok()
}

fn refuse(scope: &PinScope, mut returned: ReturnValue, failure: &Failure) {
    returned.set(strings::to_v8(scope, serde_json::to_string(failure).unwrap_or_default()));
}

fn call(scope: &mut PinScope, arguments: Arguments, returned: ReturnValue) {
    let host = Host::of(scope);
    let json = text(scope, &arguments, 2);
    if json.len() > MAX_ARGUMENT_BYTES {
        let message =
            format!("The call's arguments take {} bytes; the limit is {MAX_ARGUMENT_BYTES}.", json.len());
        let failure = Failure::new(Code::ArgumentInvalid, message)
            .with_hint("Large data belongs in `body`. Split a long list of ids over several requests.");
        return refuse(scope, returned, &failure);
    }
    let (Some(method), Ok(json)) = (variant(scope, &arguments, 1), RawValue::from_string(json)) else {
        return refuse(
            scope,
            returned,
            &Failure::new(Code::ArgumentInvalid, "The call's arguments are not JSON."),
        );
    };
    let payload = text(scope, &arguments, 3);
    let oversized = Some(payload.len()).filter(|&size| size > host.run.borrow().max_request_bytes);
    let payload = if oversized.is_some() { "" } else { &payload };
    let id = number(&arguments, 0) as u64;
    let call = Call { id, method, arguments: json, oversized, reads_only: arguments.get(4).is_true() };
    host.unanswered.update(|count| count + 1);
    host.link.borrow_mut().send(&FromWorker::Call(call), payload.as_bytes());
}

fn log(scope: &mut PinScope, arguments: Arguments, _: ReturnValue) {
    let level = variant(scope, &arguments, 0).unwrap_or(Level::Log);
    let line = outcome::shorten(text(scope, &arguments, 1), MAX_LOG_BYTES);
    Host::of(scope).link.borrow_mut().send(&FromWorker::Log(level), line.as_bytes());
}

fn start_timer(scope: &mut PinScope, arguments: Arguments, _: ReturnValue) {
    Host::of(scope).timers.borrow_mut().start(number(&arguments, 0) as u64, number(&arguments, 1));
}

fn stop_timer(scope: &mut PinScope, arguments: Arguments, _: ReturnValue) {
    Host::of(scope).timers.borrow_mut().stop(number(&arguments, 0) as u64);
}

fn compile_snippet(scope: &mut PinScope, arguments: Arguments, mut returned: ReturnValue) {
    let (name, code) = (text(scope, &arguments, 0), text(scope, &arguments, 1));
    match Program::compile(scope, &name, &code, &["input", "scapi", "codemode", "auth"]) {
        Ok((_, function)) => returned.set(function.into()),
        Err(failure) => refuse(scope, returned, &failure),
    }
}

fn ask_contracts(scope: &mut PinScope, arguments: Arguments, mut returned: ReturnValue) {
    let host = Host::of(scope);
    let [question, first, second] = [0, 1, 2].map(|index| text(scope, &arguments, index));
    let answer = host.contracts.borrow_mut().answer(&host.run.borrow(), &question, &first, &second);
    match answer {
        Ok(json) => returned.set(strings::to_v8(scope, json)),
        Err(failure) => {
            let json = strings::to_v8(scope, serde_json::to_string(&failure).unwrap_or_default());
            scope.throw_exception(json);
        }
    }
}

fn fail(scope: &mut PinScope, arguments: Arguments, _: ReturnValue) {
    let host = Host::of(scope);
    let code = variant(scope, &arguments, 0).unwrap_or(Code::ProgramError);
    let mut failure = Failure::new(code, text(scope, &arguments, 1));
    failure.hint = strings::from_v8(scope, arguments.get(2));
    if let Some(program) = &*host.program.borrow() {
        failure.location =
            (3..arguments.length()).find_map(|index| program.locate(scope, arguments.get(index)));
    }
    outcome::fail(&host, failure, "");
    link::linger()
}

fn out_of_memory(_: &mut PinScope, _: Arguments, _: ReturnValue) {
    memory::exhausted()
}
