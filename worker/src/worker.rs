//! A worker's life: it confines itself, boots, waits for one program and runs it.

use std::rc::Rc;

use deno_core::v8;
use scapi_frames::control::Settings;
use scapi_frames::{FromWorker, Report, ToWorker};

use crate::confinement::Confinement;
use crate::host::Host;
use crate::{boot, event_loop, link, warm_up};

/// Runs in a new fork, whose stdin is its socket.
pub fn run(settings: Settings, confinement: &Confinement) -> ! {
    let (mut runtime, layers) = confinement.apply(|| {
        boot::start_platform();
        boot::start_runtime(settings)
    });
    deno_core::scope!(scope, runtime);
    let host: Rc<Host> = Host::install(scope);
    let report =
        Report { v8: v8::V8::get_version().to_owned(), build: scapi_v8_link::BUILD.to_owned(), layers };
    host.link.borrow_mut().send(&FromWorker::Ready(report), &[]);

    warm_up::while_idle(scope, &host);
    let (run, payload) = match host.link.borrow_mut().next(None) {
        Some((ToWorker::Run(run), payload)) if run.source_bytes <= payload.len() => (run, payload.to_vec()),
        _ => link::exit(1),
    };
    let (source, input) = payload.split_at(run.source_bytes);
    event_loop::run(scope, &host, run, &String::from_utf8_lossy(source), input);
    link::linger()
}
