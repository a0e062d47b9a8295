//! Starts V8 from the snapshot that the build made.

use std::rc::Rc;

use deno_core::{JsRuntime, RuntimeOptions, v8};
use scapi_protocol::control::Settings;

use super::hooks::Hooks;
use super::ops;
use super::state::State;
use super::strings::Value;
use crate::process::{memory, socket};
use crate::web;

static SNAPSHOT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/snapshot.bin"));

/// One is enough for the optimizing compilers and the collector's background work.
const HELPER_THREADS: u32 = 1;

/// The part that forks can share, since it starts no thread and draws no random number.
pub fn prepare(settings: Settings) {
    if let Err(message) = scapi_v8_link::load() {
        eprintln!("{message}");
        socket::exit(1);
    }
    if settings.jitless {
        v8::V8::set_flags_from_string("--jitless");
    }
    // V8 would read `/dev/urandom` and, when Landlock refuses, seed itself from the clock.
    v8::V8::set_entropy_source(|bytes| getrandom::fill(bytes).is_ok());
    memory::prepare(settings);
}

/// Starts V8's threads and the one isolate. The event loop is ours, so we replace `deno_core`'s callbacks.
pub fn start_runtime(settings: Settings) -> JsRuntime {
    JsRuntime::init_platform(Some(v8::new_default_platform(HELPER_THREADS, false).make_shared()));
    let mut runtime = JsRuntime::new(RuntimeOptions {
        startup_snapshot: Some(SNAPSHOT),
        skip_op_registration: true,
        extensions: vec![web::scapi_web::init()],
        create_params: Some(memory::isolate_parameters(settings)),
        ..RuntimeOptions::default()
    });
    let isolate = runtime.v8_isolate();
    memory::watch(isolate);
    isolate.set_promise_reject_callback(record_rejection);
    isolate.set_host_import_module_dynamically_callback(refuse_import);
    isolate.set_host_import_module_with_phase_dynamically_callback(refuse_import_with_phase);
    runtime
}

/// Gives the snapshot's JavaScript its ops, and takes its hooks.
pub fn connect(scope: &mut v8::PinScope) -> Option<Rc<State>> {
    let global = scope.get_current_context().global(scope);
    let ops = ops::object(scope)?;
    let hooks = Hooks(v8::Global::new(scope, global)).call(scope, "hook_connect", &[ops.into()]).ok()?;
    let hooks = Hooks(v8::Global::new(scope, hooks.try_cast::<v8::Object>().ok()?));
    Some(State::install(scope, hooks))
}

extern "C" fn record_rejection(message: v8::PromiseRejectMessage) {
    // SAFETY: V8 calls this on the isolate's thread, with the promise's context entered.
    v8::callback_scope!(unsafe scope, &message);
    let promise = v8::Global::new(scope, message.get_promise());
    State::of(scope).rejections.borrow_mut().record(message.get_event(), promise);
}

/// Rejects `import()`, which a program can reach through `eval`.
fn refuse_import<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    _: v8::Local<'s, v8::Data>,
    _: Value<'s>,
    _: v8::Local<'s, v8::String>,
    _: v8::Local<'s, v8::FixedArray>,
) -> Option<v8::Local<'s, v8::Promise>> {
    let resolver = v8::PromiseResolver::new(scope)?;
    let (Ok(error) | Err(error)) = State::of(scope).hooks.call(scope, "hook_import_error", &[]);
    resolver.reject(scope, error)?;
    Some(resolver.get_promise(scope))
}

/// The same for `import.source()`.
fn refuse_import_with_phase<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    options: v8::Local<'s, v8::Data>,
    referrer: Value<'s>,
    specifier: v8::Local<'s, v8::String>,
    _: v8::ModuleImportPhase,
    attributes: v8::Local<'s, v8::FixedArray>,
) -> Option<v8::Local<'s, v8::Promise>> {
    refuse_import(scope, options, referrer, specifier, attributes)
}
