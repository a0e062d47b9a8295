//! Runs a program to its end, feeding it answers and timers.

use deno_core::v8;
use scapi_protocol::{Code, Failure, Run, ToWorker};

use super::modules::Modules;
use super::script::MAIN_SCRIPT_NAME;
use super::state::State;
use super::strings::{self, Value};
use super::{program, tables};
use crate::process::socket;

/// Sends exactly one `Returned` or `Failed`. When the program throws, it does not return.
pub fn run(scope: &mut v8::PinScope, state: &State, run: Run, source: &str, input: &[u8]) {
    let compiled = if run.may_import && source.contains("import") {
        program::compile_with_imports(scope, &state.link, source)
    } else {
        program::compile(scope, MAIN_SCRIPT_NAME, source, &["input"]).map_err(Into::into)
    };
    let (program, function) = match compiled {
        Ok(compiled) => compiled,
        Err(failure) => return state.send_script_failure(failure),
    };
    let input = match run.input_table.as_deref().map(|name| tables::read_input(&state.link, name)) {
        None => strings::to_v8(scope, input),
        Some(Ok(rows)) => strings::to_v8(scope, rows),
        Some(Err(failure)) => return state.send_failure(failure, ""),
    };
    let sees_expected_contracts =
        state.contracts.borrow_mut().begin(&run, state.link.borrow_mut().descriptor.take());
    let arguments = [
        function.into(),
        input,
        strings::optional_to_v8(scope, run.organization_id.as_deref()),
        strings::optional_to_v8(scope, run.site_id.as_deref()),
        v8::Boolean::new(scope, run.has_auth).into(),
        v8::Boolean::new(scope, sees_expected_contracts).into(),
        v8::Boolean::new(scope, Modules::of(scope).is_some()).into(),
    ];
    state.program.replace(Some(program));
    state.run.replace(run);
    let promise = call_hook(scope, state, "hook_start", &arguments).cast::<v8::Promise>();
    // Timers and answers take turns, so that neither a busy interval nor a stream of answers starves the other.
    let mut is_timers_turn = false;
    loop {
        scope.perform_microtask_checkpoint();
        let can_go_on = state.unanswered_calls.get() > 0 || state.timers.borrow().time_left().is_some();
        if promise.state() != v8::PromiseState::Pending || !can_go_on {
            return finish(scope, state, promise);
        }
        v8::scope!(let scope, scope);
        if is_timers_turn {
            fire_timer(scope, state)
        } else {
            await_answer(scope, state)
        }
        is_timers_turn = !is_timers_turn;
    }
}

fn fire_timer(scope: &mut v8::PinScope, state: &State) {
    let due = state.timers.borrow_mut().take_due();
    if let Some(id) = due {
        let id = v8::Number::new(scope, id as f64).into();
        call_hook(scope, state, "hook_fire_timer", &[id]);
    }
}

/// Delivers the next answer, unless a timer falls due first.
fn await_answer(scope: &mut v8::PinScope, state: &State) {
    // The collector leaves some of its work to this thread.
    while v8::Platform::pump_message_loop(&v8::V8::get_current_platform(), scope, false) {}
    let timeout = state.timers.borrow().time_left();
    let answer =
        state.link.borrow_mut().next(timeout).map(|(header, payload)| read_answer(scope, header, payload));
    if let Some((hook, arguments)) = answer {
        state.unanswered_calls.update(|count| count.saturating_sub(1));
        call_hook(scope, state, hook, &arguments);
    }
}

fn read_answer<'s>(
    scope: &v8::PinScope<'s, '_>,
    header: ToWorker,
    payload: &[u8],
) -> (&'static str, [Value<'s>; 3]) {
    let (hook, id, json) = match header {
        ToWorker::Resolve { id, response } => {
            ("hook_resolve_call", id, response.map(|json| json.get().to_owned()))
        }
        ToWorker::Reject { id, failure } => ("hook_reject_call", id, serde_json::to_string(&failure).ok()),
        _ => socket::exit(1),
    };
    let id = v8::Number::new(scope, id as f64).into();
    (hook, [id, strings::optional_to_v8(scope, json.as_deref()), strings::to_v8(scope, payload)])
}

fn finish<'s>(scope: &mut v8::PinScope<'s, '_>, state: &State, promise: v8::Local<'s, v8::Promise>) {
    if promise.state() == v8::PromiseState::Rejected {
        let thrown = promise.result(scope);
        fail(scope, state, thrown, false);
    }
    let unhandled = state.rejections.borrow().first(scope);
    if let Some(reason) = unhandled {
        fail(scope, state, reason, true);
    }
    if promise.state() == v8::PromiseState::Pending {
        let message = "The program awaits a promise that nothing can settle.";
        let hint = "No request or timer is pending. Check that each `new Promise` calls resolve or reject.";
        return state.send_failure(Failure::new(Code::ProgramStalled, message).with_hint(hint), "");
    }
    let result = promise.result(scope);
    let is_table = v8::Boolean::new(scope, state.run.borrow().result_is_table).into();
    let json = call_hook(scope, state, "hook_serialize_result", &[result, is_table]);
    state.send_result(&strings::from_v8(scope, json).unwrap_or_else(|| "null".to_owned()));
}

/// Calls a hook. What it throws ends the run.
fn call_hook<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    state: &State,
    hook: &str,
    arguments: &[Value<'s>],
) -> Value<'s> {
    state.hooks.call(scope, hook, arguments).unwrap_or_else(|thrown| fail(scope, state, thrown, false))
}

fn fail<'s>(scope: &mut v8::PinScope<'s, '_>, state: &State, thrown: Value<'s>, is_unhandled: bool) -> ! {
    let is_unhandled = v8::Boolean::new(scope, is_unhandled).into();
    // The hook ends the run itself, unless looking at the value throws again.
    let _ = state.hooks.call(scope, "hook_fail", &[thrown, is_unhandled]);
    state.send_failure(Failure::new(Code::ProgramError, "The program threw a value that can't be read."), "");
    socket::sleep_until_killed()
}
