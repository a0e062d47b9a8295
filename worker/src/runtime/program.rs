//! Compiles a program's or a snippet's text into a function.

use deno_core::v8;
use deno_core::v8::script_compiler::{CompileOptions, NoCacheReason, compile_function};
use scapi_protocol::Failure;
use scapi_source::Prepared;

use super::modules;
use super::script::{self, MAIN_SCRIPT_NAME, Script, ScriptFailure};
use crate::process::link::SharedLink;

type Compiled<'s> = (Script, v8::Local<'s, v8::Function>);

/// Gives a function of `parameters` that runs the program. Nothing runs yet.
pub fn compile<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    name: &str,
    text: &str,
    parameters: &[&str],
) -> Result<Compiled<'s>, Failure> {
    if let Some(guess) = Prepared::as_written(text)
        && let Ok(compiled) = compile_body(scope, name, guess, parameters, &[])
    {
        return Ok(compiled);
    }
    compile_body(scope, name, scapi_source::prepare(text)?, parameters, &[])
}

/// The same for a program that may import. Its modules are loaded and linked, and have yet to be evaluated.
pub fn compile_with_imports<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    link: &SharedLink,
    text: &str,
) -> Result<Compiled<'s>, ScriptFailure> {
    let (body, Some(imports)) = scapi_source::prepare_with_imports(text)? else {
        return Ok(compile(scope, MAIN_SCRIPT_NAME, text, &["input"])?);
    };
    // A parameter would hide an import of the same name.
    let parameters: &[&str] = if imports.names.iter().any(|name| name == "input") { &[] } else { &["input"] };
    // The program stays a function, whose outer scope is an object that holds its imports, live.
    let imported = modules::load(scope, link, imports.module)?;
    Ok(compile_body(scope, MAIN_SCRIPT_NAME, body, parameters, &[imported])?)
}

fn compile_body<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    name: &str,
    prepared: Prepared,
    parameters: &[&str],
    outer_scopes: &[v8::Local<'s, v8::Object>],
) -> Result<Compiled<'s>, Failure> {
    v8::tc_scope!(let scope, scope);
    let mut source = script::source_of(scope, name, &prepared, false);
    let parameters: Vec<_> =
        parameters.iter().map(|name| super::strings::to_v8(scope, name).cast()).collect();
    let (options, reason) = (CompileOptions::NoCompileOptions, NoCacheReason::NoReason);
    if let Some(function) = compile_function(scope, &mut source, &parameters, outer_scopes, options, reason) {
        return Ok((Script { name: name.to_owned(), prepared, id: function.script_id() }, function));
    }
    let message = scope.message();
    Err(script::syntax_error(scope, message, &prepared))
}
