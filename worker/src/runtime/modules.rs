//! The files that a program imports, as V8's own modules. The parent decides which it may have.

use std::collections::HashMap;
use std::rc::Rc;

use deno_core::v8;
use scapi_protocol::{Failure, FileCall, LoadedModule};
use scapi_source::{Import, Module};

use super::script::{self, MAIN_SCRIPT_NAME, Script, ScriptFailure};
use super::strings::{self, Value};
use crate::process::link::SharedLink;

/// The first stands for the program: it has only the program's imports, and exports them again.
pub struct Modules(Vec<Compiled>);

struct Compiled {
    script: Script,
    module: v8::Global<v8::Module>,
    unresolved: Vec<Import>,
    /// The index of the module that each specifier means.
    resolved: HashMap<String, usize>,
}

impl Modules {
    /// `None` unless the program imports.
    pub fn of(isolate: &v8::Isolate) -> Option<Rc<Self>> {
        isolate.get_slot::<Rc<Self>>().cloned()
    }

    pub fn scripts(&self) -> impl Iterator<Item = &Script> {
        self.0.iter().map(|compiled| &compiled.script)
    }

    /// Runs the modules' own statements, and gives a promise of their end.
    pub fn evaluate<'s>(&self, scope: &v8::PinScope<'s, '_>) -> Option<Value<'s>> {
        v8::Local::new(scope, &self.0.first()?.module).evaluate(scope)
    }
}

/// Loads and links all that `imports` needs, and gives the object that holds its exports.
pub fn load<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    link: &SharedLink,
    imports: Module,
) -> Result<v8::Local<'s, v8::Object>, ScriptFailure> {
    let mut all = vec![compile(scope, MAIN_SCRIPT_NAME, imports)?];
    let mut index = 0;
    while index < all.len() {
        let importer = all[index].script.name.clone();
        for Import { specifier, location } in std::mem::take(&mut all[index].unresolved) {
            let call = FileCall::LoadModule {
                importer: (index > 0).then(|| importer.clone()),
                specifier: specifier.clone(),
            };
            let loaded = link.borrow_mut().ask_for_json(&call);
            let LoadedModule { name, code } =
                loaded.map_err(|failure| ScriptFailure::new(Failure { location, ..failure }, &importer))?;
            let position = all.iter().position(|known| known.script.name == name).unwrap_or(all.len());
            if position == all.len() {
                let module = scapi_source::prepare_module(&code, name.ends_with("ts"));
                all.push(compile(
                    scope,
                    &name,
                    module.map_err(|failure| ScriptFailure::new(failure, &name))?,
                )?);
            }
            all[index].resolved.insert(specifier, position);
        }
        index += 1;
    }
    let modules = Rc::new(Modules(all));
    scope.set_slot(modules.clone());

    v8::tc_scope!(let scope, scope);
    let first = v8::Local::new(scope, &modules.0[0].module);
    if first.instantiate_module(scope, resolve).is_some() {
        return Ok(v8::Local::new(scope, first.get_module_namespace()).cast());
    }
    let message = scope.message();
    let name = message.and_then(|message| strings::from_v8(scope, message.get_script_resource_name(scope)?));
    let script =
        modules.scripts().find(|script| Some(&script.name) == name.as_ref()).unwrap_or(&modules.0[0].script);
    Err(ScriptFailure::new(script::syntax_error(scope, message, &script.prepared), &script.name))
}

fn compile(
    scope: &mut v8::PinScope,
    name: &str,
    Module { prepared, imports }: Module,
) -> Result<Compiled, ScriptFailure> {
    v8::tc_scope!(let scope, scope);
    let mut source = script::source_of(scope, name, &prepared, true);
    let Some(module) = v8::script_compiler::compile_module(scope, &mut source) else {
        let message = scope.message();
        return Err(ScriptFailure::new(script::syntax_error(scope, message, &prepared), name));
    };
    let script = Script { name: name.to_owned(), prepared, id: module.script_id().unwrap_or_default() };
    Ok(Compiled {
        script,
        module: v8::Global::new(scope, module),
        unresolved: imports,
        resolved: HashMap::new(),
    })
}

fn resolve<'s>(
    context: v8::Local<'s, v8::Context>,
    specifier: v8::Local<'s, v8::String>,
    _: v8::Local<'s, v8::FixedArray>,
    importer: v8::Local<'s, v8::Module>,
) -> Option<v8::Local<'s, v8::Module>> {
    // SAFETY: V8 calls this on the isolate's thread, with the context entered.
    v8::callback_scope!(unsafe scope, context);
    let modules = Modules::of(scope)?;
    let importer = modules.0.iter().find(|compiled| compiled.module == importer)?;
    let index = importer.resolved.get(&specifier.to_rust_string_lossy(scope))?;
    Some(v8::Local::new(scope, &modules.0[*index].module))
}
