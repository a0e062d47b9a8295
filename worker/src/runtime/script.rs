//! One text that V8 has compiled, and the tracing of errors back to it.

use deno_core::v8;
use scapi_protocol::{Code, Failure, Location};
use scapi_source::Prepared;

use super::strings::{self, Value};

/// The name of the script that the parent sent. A snippet's script has the snippet's name, and a module's its path.
pub const MAIN_SCRIPT_NAME: &str = "program";

pub struct Script {
    pub name: String,
    pub prepared: Prepared,
    pub id: i32,
}

/// A failure, with the module that its location is in, if that is not the program.
pub struct ScriptFailure {
    pub failure: Box<Failure>,
    pub module: Option<String>,
}

impl ScriptFailure {
    pub fn new(failure: Failure, script_name: &str) -> Self {
        Self {
            failure: Box::new(failure),
            module: (script_name != MAIN_SCRIPT_NAME).then(|| script_name.to_owned()),
        }
    }
}

impl From<Failure> for ScriptFailure {
    fn from(failure: Failure) -> Self {
        Self::new(failure, MAIN_SCRIPT_NAME)
    }
}

pub fn source_of(
    scope: &v8::PinScope,
    name: &str,
    prepared: &Prepared,
    is_module: bool,
) -> v8::script_compiler::Source {
    let name = strings::to_v8(scope, name);
    let origin = v8::ScriptOrigin::new(scope, name, 0, 0, false, 0, None, false, false, is_module, None);
    v8::script_compiler::Source::new(strings::to_v8(scope, prepared.body()).cast(), Some(&origin))
}

/// The failure for what V8 said when it could not compile or link `prepared`.
pub fn syntax_error(
    scope: &v8::PinScope,
    message: Option<v8::Local<v8::Message>>,
    prepared: &Prepared,
) -> Failure {
    let mut failure = Failure::new(Code::SyntaxError, "The program can't be compiled.");
    if let Some(message) = message {
        let text = message.get(scope).to_rust_string_lossy(scope);
        failure.message = text.trim_start_matches("Uncaught ").trim_start_matches("SyntaxError: ").to_owned();
        let column = (message.get_start_column() as u32).wrapping_add(1);
        failure.location =
            message.get_line_number(scope).and_then(|line| prepared.locate(line as u32, column));
        let stopped_at =
            failure.location.as_ref().and_then(|at| at.source.chars().nth(at.offset_in_source()));
        failure.hint = stopped_at.and_then(scapi_source::hint_for_stray);
    }
    failure
}

/// The innermost place in one of `scripts` that was on the stack when `error` was made.
pub fn locate<'a>(
    scope: &v8::PinScope,
    scripts: &[&'a Script],
    error: Value,
) -> Option<(&'a Script, Location)> {
    let stack = v8::Exception::get_stack_trace(scope, error)?;
    let mut frames = (0..stack.get_frame_count()).filter_map(|index| stack.get_frame(scope, index));
    let place = frames.find_map(|frame| {
        let script = scripts.iter().find(|script| script.id as usize == frame.get_script_id())?;
        Some((*script, script.prepared.locate(frame.get_line_number() as u32, frame.get_column() as u32)?))
    });
    place.or_else(|| locate_in_text(scope, scripts, error))
}

/// Only the text of `error.stack` has the places of a stack that overflowed, and of awaiting callers.
fn locate_in_text<'a>(
    scope: &v8::PinScope,
    scripts: &[&'a Script],
    error: Value,
) -> Option<(&'a Script, Location)> {
    let stack = error.try_cast::<v8::Object>().ok()?.get(scope, strings::to_v8(scope, "stack"))?;
    strings::from_v8(scope, stack)?.lines().skip(1).find_map(|frame| {
        let (rest, column) = frame.trim_end_matches(')').rsplit_once(':')?;
        let (rest, line) = rest.rsplit_once(':')?;
        let is_named =
            |script: &&&Script| rest.strip_suffix(&script.name).is_some_and(|it| it.ends_with(['(', ' ']));
        let script = scripts.iter().find(is_named)?;
        Some((*script, script.prepared.locate(line.parse().ok()?, column.parse().ok()?)?))
    })
}
