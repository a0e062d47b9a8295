//! Calls from Rust into JavaScript. Each function's name starts with `hook_`, and `js/main.js` lists them.

use deno_core::v8;

use super::strings::{self, Value};

/// An object that holds hooks under their names.
pub struct Hooks(pub v8::Global<v8::Object>);

impl Hooks {
    /// What the hook returns, or else what it throws.
    pub fn call<'s>(
        &self,
        scope: &mut v8::PinScope<'s, '_>,
        name: &str,
        arguments: &[Value<'s>],
    ) -> Result<Value<'s>, Value<'s>> {
        v8::tc_scope!(let scope, scope);
        let undefined = v8::undefined(scope).into();
        let hook = v8::Local::new(scope, &self.0).get(scope, strings::to_v8(scope, name));
        let returned =
            hook.and_then(|it| it.try_cast::<v8::Function>().ok()?.call(scope, undefined, arguments));
        returned.ok_or_else(|| scope.exception().unwrap_or(undefined))
    }
}
