//! The life of the fork server, which boots V8, and of each fork of it, which confines itself and runs one program.

use deno_core::v8;
use scapi_protocol::control::{Platform, Settings};
use scapi_protocol::{FromWorker, Layer, Report, Run, ToWorker};

use super::state::State;
use super::{boot, event_loop, warm_up};
use crate::process::confinement::Confinement;
use crate::process::{fork_server, inheritance, socket};

/// Is the fork server and, after each fork, a worker.
pub fn serve(settings: Settings) -> ! {
    boot::load(settings).unwrap_or_else(|cause| give_up(&cause));
    let confinement = Confinement::new(settings);
    // For one program, copying a booted V8's pages costs more than it saves. And only Linux is known to let
    // V8's locks and compiled code survive a fork.
    let shares_booted_v8 = settings.serves_many && settings.platform == Platform::Linux;
    if !shares_booted_v8 {
        fork_server::fork_workers();
    }
    let mut runtime = boot::start_runtime(settings);
    deno_core::scope!(scope, runtime);
    let state = boot::connect(scope).unwrap_or_else(|| give_up("V8's snapshot has no hooks."));
    if shares_booted_v8 {
        warm_up::before_forking(scope, &state);
        inheritance::hand_down_all_memory()
            .unwrap_or_else(|error| give_up(&format!("/proc/self/maps can't be read: {error}.")));
        fork_server::fork_workers();
    }
    work(scope, &state, confinement.apply())
}

fn give_up(cause: &str) -> ! {
    eprintln!("{cause}");
    socket::exit(1)
}

fn work(scope: &mut v8::PinScope, state: &State, layers: Vec<Layer>) -> ! {
    let report =
        Report { v8: v8::V8::get_version().to_owned(), build: scapi_v8_link::BUILD.to_owned(), layers };
    state.link.borrow_mut().send(&FromWorker::Ready(report), &[]);

    let (run, payload) = await_program(scope, state);
    let (source, input) = payload.split_at(run.source_bytes);
    event_loop::run(scope, state, run, &String::from_utf8_lossy(source), input);
    socket::sleep_until_killed()
}

/// Warms up, a step at a time, for as long as no program comes.
fn await_program(scope: &mut v8::PinScope, state: &State) -> (Run, Vec<u8>) {
    let mut steps = warm_up::WHILE_IDLE.iter().peekable();
    loop {
        let timeout = steps.peek().map(|_| warm_up::IDLE_TIME);
        let frame = state.link.borrow_mut().next(timeout).map(|(header, payload)| (header, payload.to_vec()));
        match frame {
            Some((ToWorker::Run(run), payload)) if run.source_bytes <= payload.len() => {
                return (run, payload);
            }
            Some((ToWorker::Expect, _)) => {
                state.contracts.borrow_mut().expect(state.link.borrow_mut().descriptor.take());
            }
            Some((ToWorker::Rouse, _)) => warm_up::fill_caches(scope, state),
            Some(_) => socket::exit(1),
            None => steps.next().into_iter().for_each(|step| step(scope, state)),
        }
    }
}
