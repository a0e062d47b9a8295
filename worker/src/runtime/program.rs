//! Compiles a program's text, and traces errors back to it.

use deno_core::v8;
use deno_core::v8::script_compiler::{CompileOptions, NoCacheReason, Source, compile_function};
use scapi_protocol::{Code, Failure, Location};
use scapi_source::Prepared;

use super::strings::{self, Value};

/// The name of the script that the parent sent. A snippet's script has the snippet's name.
pub const MAIN_SCRIPT_NAME: &str = "program";

pub struct Program {
    prepared: Prepared,
    script_id: i32,
}

type Compiled<'s> = Result<(Program, v8::Local<'s, v8::Function>), Failure>;

impl Program {
    /// Gives a function of `parameters` that runs the program. Nothing runs yet.
    pub fn compile<'s>(
        scope: &mut v8::PinScope<'s, '_>,
        name: &str,
        text: &str,
        parameters: &[&str],
    ) -> Compiled<'s> {
        if let Some(guess) = Prepared::as_written(text)
            && let Ok(compiled) = Self::compile_body(scope, name, guess, parameters)
        {
            return Ok(compiled);
        }
        Self::compile_body(scope, name, scapi_source::prepare(text)?, parameters)
    }

    fn compile_body<'s>(
        scope: &mut v8::PinScope<'s, '_>,
        name: &str,
        prepared: Prepared,
        parameters: &[&str],
    ) -> Compiled<'s> {
        v8::tc_scope!(let scope, scope);
        let name = strings::to_v8(scope, name);
        let origin = v8::ScriptOrigin::new(scope, name, 0, 0, false, 0, None, false, false, false, None);
        let mut source = Source::new(strings::to_v8(scope, prepared.body()).cast(), Some(&origin));
        let parameters: Vec<_> = parameters.iter().map(|name| strings::to_v8(scope, name).cast()).collect();
        let (options, reason) = (CompileOptions::NoCompileOptions, NoCacheReason::NoReason);
        if let Some(function) = compile_function(scope, &mut source, &parameters, &[], options, reason) {
            return Ok((Self { prepared, script_id: function.script_id() }, function));
        }
        let mut failure = Failure::new(Code::SyntaxError, "The program can't be compiled.");
        if let Some(message) = scope.message() {
            let text = message.get(scope).to_rust_string_lossy(scope);
            failure.message =
                text.trim_start_matches("Uncaught ").trim_start_matches("SyntaxError: ").to_owned();
            let column = (message.get_start_column() as u32).wrapping_add(1);
            failure.location =
                message.get_line_number(scope).and_then(|line| prepared.locate(line as u32, column));
            let stopped_at =
                failure.location.as_ref().and_then(|at| at.source.chars().nth(at.offset_in_source()));
            failure.hint = stopped_at.and_then(scapi_source::hint_for_stray);
        }
        Err(failure)
    }

    /// The innermost place in this program that was on the stack when `error` was made.
    pub fn locate(&self, scope: &v8::PinScope, error: Value) -> Option<Location> {
        let stack = v8::Exception::get_stack_trace(scope, error)?;
        (0..stack.get_frame_count())
            .filter_map(|index| stack.get_frame(scope, index))
            .filter(|frame| frame.get_script_id() == self.script_id as usize)
            .find_map(|frame| self.prepared.locate(frame.get_line_number() as u32, frame.get_column() as u32))
            .or_else(|| self.locate_in_text(scope, error))
    }

    /// Only the text of `error.stack` has the places of a stack that overflowed, and of awaiting callers.
    fn locate_in_text(&self, scope: &v8::PinScope, error: Value) -> Option<Location> {
        let stack = error.try_cast::<v8::Object>().ok()?.get(scope, strings::to_v8(scope, "stack"))?;
        strings::from_v8(scope, stack)?.lines().skip(1).find_map(|frame| {
            let (line, column) = frame
                .trim_end_matches(')')
                .rsplit_once(&format!("{MAIN_SCRIPT_NAME}:"))?
                .1
                .split_once(':')?;
            self.prepared.locate(line.parse().ok()?, column.parse().ok()?)
        })
    }
}
