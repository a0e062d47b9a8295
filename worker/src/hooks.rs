//! The JavaScript functions that Rust calls. `js/main.js` defines and documents them.

use deno_core::v8;

use crate::host::Host;
use crate::{natives, strings};

/// In the order in which `js/main.js` lists them.
#[derive(Clone, Copy)]
pub enum Hook {
    Start,
    Resolve,
    Reject,
    FireTimer,
    Serialize,
    Fail,
    RefuseImport,
    ReadAhead,
}

pub struct Hooks(v8::Global<v8::Array>);

type Value<'s> = v8::Local<'s, v8::Value>;

impl Hooks {
    /// Trades the native functions for the hooks.
    pub fn connect(scope: &mut v8::PinScope) -> Option<Self> {
        let global = scope.get_current_context().global(scope);
        let connect = global.get(scope, strings::to_v8(scope, "connect"))?.try_cast::<v8::Function>().ok()?;
        let natives = natives::object(scope)?;
        let hooks = connect.call(scope, global.into(), &[natives.into()])?.try_cast::<v8::Array>().ok()?;
        Some(Self(v8::Global::new(scope, hooks)))
    }

    /// What the hook returns, or else what it throws.
    pub fn call<'s>(
        &self,
        scope: &mut v8::PinScope<'s, '_>,
        hook: Hook,
        arguments: &[Value<'s>],
    ) -> Result<Value<'s>, Value<'s>> {
        v8::tc_scope!(let scope, scope);
        let undefined = v8::undefined(scope).into();
        let function = v8::Local::new(scope, &self.0).get_index(scope, hook as u32);
        let returned =
            function.and_then(|function| function.cast::<v8::Function>().call(scope, undefined, arguments));
        returned.ok_or_else(|| scope.exception().unwrap_or(undefined))
    }
}

/// Rejects `import()`, which a program can reach through `eval`.
pub fn refuse_imports(isolate: &mut v8::Isolate) {
    fn plain<'s>(
        scope: &mut v8::PinScope<'s, '_>,
        _: v8::Local<'s, v8::Data>,
        _: Value<'s>,
        _: v8::Local<'s, v8::String>,
        _: v8::Local<'s, v8::FixedArray>,
    ) -> Option<v8::Local<'s, v8::Promise>> {
        let resolver = v8::PromiseResolver::new(scope)?;
        let error =
            Host::of(scope).hooks.call(scope, Hook::RefuseImport, &[]).unwrap_or_else(|thrown| thrown);
        resolver.reject(scope, error)?;
        Some(resolver.get_promise(scope))
    }
    fn phased<'s>(
        scope: &mut v8::PinScope<'s, '_>,
        options: v8::Local<'s, v8::Data>,
        referrer: Value<'s>,
        specifier: v8::Local<'s, v8::String>,
        _: v8::ModuleImportPhase,
        attributes: v8::Local<'s, v8::FixedArray>,
    ) -> Option<v8::Local<'s, v8::Promise>> {
        plain(scope, options, referrer, specifier, attributes)
    }
    isolate.set_host_import_module_dynamically_callback(plain);
    isolate.set_host_import_module_with_phase_dynamically_callback(phased);
}
