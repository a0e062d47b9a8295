//! Starts V8 from the snapshot that the build made.

use std::rc::Rc;

use deno_core::{JsRuntime, RuntimeOptions, v8};
use scapi_protocol::control::Settings;

use super::hooks::Hooks;
use super::ops;
use super::state::State;
use super::strings::Value;
use crate::process::memory;
use crate::web;

static SNAPSHOT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/snapshot.bin"));

/// V8 gets no thread of its own, since a fork would lose it. The memory reducer would fall due while the fork
/// server waits, and then cost every worker a full collection.
const FLAGS: [&str; 2] = ["--single-threaded", "--no-memory-reducer"];

/// Loads V8's code and sets its flags, which is safe to do before a fork on any system.
pub fn load(settings: Settings) -> Result<(), String> {
    scapi_v8_link::load()?;
    // Unlike a string of flags, a command line gives back what V8 did not take. Its first word is skipped.
    let words = ["scapi-run"].into_iter().chain(FLAGS).chain(settings.jitless.then_some("--jitless"));
    if let [_, refused, ..] = &v8::V8::set_flags_from_command_line(words.map(String::from).collect())[..] {
        return Err(format!("V8 does not take the flag {refused}."));
    }
    // V8 would read `/dev/urandom` and, where that is missing, seed itself from the clock.
    v8::V8::set_entropy_source(|bytes| getrandom::fill(bytes).is_ok());
    memory::prepare(settings);
    Ok(())
}

/// Starts the one isolate. The event loop is ours, so we replace `deno_core`'s callbacks.
pub fn start_runtime(settings: Settings) -> JsRuntime {
    // `deno_core` adds flags here, and conda-forge's V8 drops them from `--js-float16array` on. We need none of those.
    JsRuntime::init_platform(Some(v8::new_single_threaded_default_platform(false).make_shared()));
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
