//! Runs a program to its end, feeding it answers and timers.

use deno_core::v8;
use scapi_protocol::{Code, Failure, Run, ToWorker};

use crate::hooks::Hook;
use crate::host::Host;
use crate::program::{self, Program};
use crate::{link, outcome, strings};

type Value<'s> = v8::Local<'s, v8::Value>;

/// Sends exactly one `Returned` or `Failed`. When the program throws, it does not return.
pub fn run(scope: &mut v8::PinScope, host: &Host, run: Run, source: &str, input: &[u8]) {
    let (program, function) = match Program::compile(scope, program::MAIN, source, &["input"]) {
        Ok(compiled) => compiled,
        Err(failure) => return outcome::fail(host, failure, ""),
    };
    let is_as_expected = host.contracts.borrow_mut().begin(&run, host.link.borrow_mut().descriptor.take());
    let arguments = [
        function.into(),
        strings::to_v8(scope, input),
        strings::optional_to_v8(scope, run.organization_id.as_deref()),
        strings::optional_to_v8(scope, run.site_id.as_deref()),
        v8::Boolean::new(scope, run.has_auth).into(),
        v8::Boolean::new(scope, is_as_expected).into(),
    ];
    host.program.replace(Some(program));
    host.run.replace(run);
    let promise = call(scope, host, Hook::Start, &arguments).cast::<v8::Promise>();
    // Timers and answers take turns, so that neither a busy interval nor a stream of answers starves the other.
    let mut is_timers_turn = false;
    loop {
        scope.perform_microtask_checkpoint();
        let can_go_on = host.unanswered.get() > 0 || host.timers.borrow().time_left().is_some();
        if promise.state() != v8::PromiseState::Pending || !can_go_on {
            return finish(scope, host, promise);
        }
        v8::scope!(let scope, scope);
        if is_timers_turn {
            fire_timer(scope, host)
        } else {
            await_answer(scope, host)
        }
        is_timers_turn = !is_timers_turn;
    }
}

fn fire_timer(scope: &mut v8::PinScope, host: &Host) {
    let due = host.timers.borrow_mut().take_due();
    if let Some(id) = due {
        let id = v8::Number::new(scope, id as f64).into();
        call(scope, host, Hook::FireTimer, &[id]);
    }
}

/// Delivers the next answer, unless a timer falls due first.
fn await_answer(scope: &mut v8::PinScope, host: &Host) {
    // The collector leaves some of its work to this thread.
    while v8::Platform::pump_message_loop(&v8::V8::get_current_platform(), scope, false) {}
    let patience = host.timers.borrow().time_left();
    let answer =
        host.link.borrow_mut().next(patience).map(|(header, payload)| read_answer(scope, header, payload));
    if let Some((hook, arguments)) = answer {
        host.unanswered.update(|count| count.saturating_sub(1));
        call(scope, host, hook, &arguments);
    }
}

fn read_answer<'s>(scope: &v8::PinScope<'s, '_>, header: ToWorker, payload: &[u8]) -> (Hook, [Value<'s>; 3]) {
    let (hook, id, json) = match header {
        ToWorker::Resolve { id, response } => (Hook::Resolve, id, response.map(|json| json.get().to_owned())),
        ToWorker::Reject { id, failure } => (Hook::Reject, id, serde_json::to_string(&failure).ok()),
        ToWorker::Expect | ToWorker::Rouse | ToWorker::Run(_) => link::exit(1),
    };
    let id = v8::Number::new(scope, id as f64).into();
    (hook, [id, strings::optional_to_v8(scope, json.as_deref()), strings::to_v8(scope, payload)])
}

fn finish<'s>(scope: &mut v8::PinScope<'s, '_>, host: &Host, promise: v8::Local<'s, v8::Promise>) {
    if promise.state() == v8::PromiseState::Rejected {
        let thrown = promise.result(scope);
        fail(scope, host, thrown, false);
    }
    let unhandled = host.rejections.borrow().first(scope);
    if let Some(reason) = unhandled {
        fail(scope, host, reason, true);
    }
    if promise.state() == v8::PromiseState::Pending {
        let failure =
            Failure::new(Code::ProgramStalled, "The program awaits a promise that nothing can settle.")
                .with_hint(
                    "No request or timer is pending. Check that each `new Promise` calls resolve or reject.",
                );
        return outcome::fail(host, failure, "");
    }
    let result = promise.result(scope);
    let json = call(scope, host, Hook::Serialize, &[result]);
    outcome::succeed(host, &strings::from_v8(scope, json).unwrap_or_else(|| "null".to_owned()));
}

/// Calls a hook. What it throws ends the run.
fn call<'s>(scope: &mut v8::PinScope<'s, '_>, host: &Host, hook: Hook, arguments: &[Value<'s>]) -> Value<'s> {
    host.hooks.call(scope, hook, arguments).unwrap_or_else(|thrown| fail(scope, host, thrown, false))
}

fn fail<'s>(scope: &mut v8::PinScope<'s, '_>, host: &Host, thrown: Value<'s>, is_unhandled: bool) -> ! {
    let is_unhandled = v8::Boolean::new(scope, is_unhandled).into();
    // The hook ends the run itself, unless looking at the value throws again.
    let _ = host.hooks.call(scope, Hook::Fail, &[thrown, is_unhandled]);
    outcome::fail(
        host,
        Failure::new(Code::ProgramError, "The program threw a value that can't be read."),
        "",
    );
    link::linger()
}
