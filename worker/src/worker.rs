//! A worker's life: it confines itself, boots, waits for one program and runs it.

use std::rc::Rc;

use deno_core::v8;
use scapi_protocol::control::Settings;
use scapi_protocol::{FromWorker, Report, Run, ToWorker};

use crate::confinement::Confinement;
use crate::host::Host;
use crate::{boot, event_loop, link, memory, warm_up};

/// Runs in a new fork, whose stdin is its socket.
pub fn run(settings: Settings, confinement: &Confinement) -> ! {
    memory::use_a_huge_page();
    let (mut runtime, layers) = confinement.apply(|| {
        boot::start_platform();
        boot::start_runtime(settings)
    });
    deno_core::scope!(scope, runtime);
    let host: Rc<Host> = Host::install(scope);
    let report =
        Report { v8: v8::V8::get_version().to_owned(), build: scapi_v8_link::BUILD.to_owned(), layers };
    host.link.borrow_mut().send(&FromWorker::Ready(report), &[]);

    let (run, payload) = await_program(scope, &host);
    let (source, input) = payload.split_at(run.source_bytes);
    event_loop::run(scope, &host, run, &String::from_utf8_lossy(source), input);
    link::linger()
}

/// Warms up, a step at a time, for as long as no program comes.
fn await_program(scope: &mut v8::PinScope, host: &Host) -> (Run, Vec<u8>) {
    let mut steps = warm_up::STEPS.iter().peekable();
    loop {
        let patience = steps.peek().map(|step| step.idleness());
        let frame = host.link.borrow_mut().next(patience).map(|(header, payload)| (header, payload.to_vec()));
        match frame {
            Some((ToWorker::Run(run), payload)) if run.source_bytes <= payload.len() => {
                return (run, payload);
            }
            Some((ToWorker::Expect, _)) => {
                host.contracts.borrow_mut().expect(host.link.borrow_mut().descriptor.take());
            }
            Some((ToWorker::Rouse, _)) => warm_up::SHORTEST.take(scope, host),
            Some(_) => link::exit(1),
            None => steps.next().into_iter().for_each(|step| step.take(scope, host)),
        }
    }
}
