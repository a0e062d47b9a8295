//! Starts V8 from the snapshot that the build made.

use deno_core::{JsRuntime, RuntimeOptions, v8};
use scapi_protocol::control::Settings;

use crate::{hooks, link, memory, rejections, web};

static SNAPSHOT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/snapshot.bin"));

/// One is enough for the optimizing compilers and the collector's background work.
const HELPER_THREADS: u32 = 1;

/// The part that forks can share, since it starts no thread and draws no random number.
pub fn prepare(settings: Settings) {
    if let Err(message) = scapi_v8_link::load() {
        eprintln!("{message}");
        link::exit(1);
    }
    if settings.jitless {
        v8::V8::set_flags_from_string("--jitless");
    }
    // V8 would read `/dev/urandom` and, when Landlock refuses, seed itself from the clock.
    v8::V8::set_entropy_source(|bytes| getrandom::fill(bytes).is_ok());
    memory::prepare(settings);
}

/// Starts the platform and its threads.
pub fn start_platform() {
    JsRuntime::init_platform(Some(v8::new_default_platform(HELPER_THREADS, false).make_shared()));
}

/// Makes the one isolate. Its event loop is ours, so the callbacks that need `deno_core`'s are replaced.
pub fn start_runtime(settings: Settings) -> JsRuntime {
    let mut runtime = JsRuntime::new(RuntimeOptions {
        startup_snapshot: Some(SNAPSHOT),
        skip_op_registration: true,
        extensions: vec![web::scapi_web::init()],
        create_params: Some(memory::isolate_parameters(settings)),
        ..RuntimeOptions::default()
    });
    let isolate = runtime.v8_isolate();
    memory::watch(isolate);
    isolate.set_promise_reject_callback(rejections::track);
    hooks::refuse_imports(isolate);
    runtime
}
