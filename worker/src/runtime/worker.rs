//! A worker's life: it confines itself, boots, waits for one program and runs it.

use deno_core::v8;
use scapi_protocol::control::Settings;
use scapi_protocol::{FromWorker, Report, Run, ToWorker};

use super::state::State;
use super::{boot, event_loop, warm_up};
use crate::process::confinement::Confinement;
use crate::process::{memory, socket};

/// Runs in a new fork, whose stdin is its socket.
pub fn run(settings: Settings, confinement: &Confinement) -> ! {
    memory::use_a_huge_page();
    let (mut runtime, layers) = confinement.apply(|| boot::start_runtime(settings));
    deno_core::scope!(scope, runtime);
    let Some(state) = boot::connect(scope) else { socket::exit(1) };
    let report =
        Report { v8: v8::V8::get_version().to_owned(), build: scapi_v8_link::BUILD.to_owned(), layers };
    state.link.borrow_mut().send(&FromWorker::Ready(report), &[]);

    let (run, payload) = await_program(scope, &state);
    let (source, input) = payload.split_at(run.source_bytes);
    event_loop::run(scope, &state, run, &String::from_utf8_lossy(source), input);
    socket::sleep_until_killed()
}

/// Warms up, a step at a time, for as long as no program comes.
fn await_program(scope: &mut v8::PinScope, state: &State) -> (Run, Vec<u8>) {
    let mut steps = warm_up::STEPS.iter().peekable();
    loop {
        let timeout = steps.peek().map(|step| step.delay());
        let frame = state.link.borrow_mut().next(timeout).map(|(header, payload)| (header, payload.to_vec()));
        match frame {
            Some((ToWorker::Run(run), payload)) if run.source_bytes <= payload.len() => {
                return (run, payload);
            }
            Some((ToWorker::Expect, _)) => {
                state.contracts.borrow_mut().expect(state.link.borrow_mut().descriptor.take());
            }
            Some((ToWorker::Rouse, _)) => warm_up::SHORTEST.run(scope, state),
            Some(_) => socket::exit(1),
            None => steps.next().into_iter().for_each(|step| step.run(scope, state)),
        }
    }
}
