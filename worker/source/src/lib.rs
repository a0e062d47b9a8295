//! Turns a program, as it was written, into a script for V8.
//!
//! The text is taken out of its Markdown fence, parsed, stripped of types and wrapped so that it gives
//! its value. Each step is recorded, so that a place in the script can be traced to the text as sent.

mod comments;
mod draft;
mod entry;
mod fence;
mod imports;
mod lines;
mod nesting;
mod outline;
mod syntax;
mod typescript;
mod usage;

use oxc::allocator::Allocator;
use oxc::ast::ast::Statement;
use scapi_protocol::{Failure, Location};

use crate::comments::Comments;
use crate::draft::{Draft, Edit};
pub use crate::imports::Import;
use crate::imports::Role;
pub use crate::nesting::STACK_BYTES;
pub use crate::syntax::hint_for_stray;

/// A program that is ready to compile.
#[derive(Debug, Clone)]
pub struct Prepared(Draft);

impl Prepared {
    /// The program without parsing it, if it may be the documented form: one async arrow function.
    /// When V8 can't compile the body, the guess was wrong and [`prepare`] decides.
    pub fn as_written(text: &str) -> Option<Self> {
        let start = text.len() - text.trim_start_matches(lines::is_space).len();
        let end = lines::end_of_code(text);
        let arrow = text.get(start..end)?;
        let parameters = arrow.strip_prefix("async")?.trim_start_matches(' ');
        let has_parameters = parameters.starts_with('(') || arrow.starts_with("async input ");
        if !has_parameters || arrow.contains("import") || typescript::type_arguments(arrow).next().is_some() {
            return None;
        }
        // The middle of a conditional takes one expression: no comma, and no second statement.
        let edits = vec![
            Edit::replace(0..start, "return (true ? "),
            Edit::replace(end..text.len(), "\n: 0)(input);"),
        ];
        Some(Self(Draft::new(text).edited(edits)))
    }

    /// The body of a plain, sloppy function whose first parameter is `input`. It returns the program's
    /// value or a promise of it. V8 may still find an early error in it, such as a name declared twice.
    pub fn body(&self) -> &str {
        self.0.code()
    }

    /// Traces V8's 1-based line and UTF-16 column in the body to the text as it was sent. The code that
    /// we added has no place there.
    pub fn locate(&self, line: u32, column: u32) -> Option<Location> {
        self.0.locate(lines::offset_of(self.body(), line.checked_sub(1)?, column.checked_sub(1)?)?)
    }
}

/// A JavaScript module that is ready to compile.
#[derive(Debug)]
pub struct Module {
    /// Its body is the module's code.
    pub prepared: Prepared,
    /// The files that it needs.
    pub imports: Vec<Import>,
}

/// The import declarations of a program.
#[derive(Debug)]
pub struct ProgramImports {
    /// Has those declarations alone, and exports all that they bring.
    pub module: Module,
    /// The names under which the program knows its imports.
    pub names: Vec<String>,
}

/// Parses a program in any accepted shape, as JavaScript or else as TypeScript.
///
/// The deepest program that is accepted needs up to [`STACK_BYTES`] of stack.
pub fn prepare(text: &str) -> Result<Prepared, Failure> {
    let (draft, comments) = to_javascript(text)?;
    wrap(&draft, &comments, Role::Text)
}

/// The same for a program from a file, whose relative imports are taken out of its body.
pub fn prepare_with_imports(text: &str) -> Result<(Prepared, Option<ProgramImports>), Failure> {
    let (draft, comments) = to_javascript(text)?;
    let allocator = Allocator::default();
    let program = syntax::parse_javascript(&allocator, &draft)?;
    let (_, imports) = imports::check(&draft, &program, Role::File)?;
    let (mut without_imports, mut only_imports, mut names, mut done) =
        (Vec::new(), Vec::new(), Vec::new(), 0);
    for statement in &program.body {
        let Statement::ImportDeclaration(import) = statement else { continue };
        let (start, end) = (import.span.start as usize, import.span.end as usize);
        without_imports.push(Edit::replace(start..end, ";"));
        only_imports.push(Edit::replace(done..start, ";"));
        names.extend(import.specifiers.iter().flatten().map(|specifier| specifier.local().name.to_string()));
        done = end;
    }
    only_imports
        .push(Edit::replace(done..draft.code().len(), format!(";export {{ {} }};", names.join(", "))));
    let module = Module { prepared: Prepared(draft.edited(only_imports)), imports };
    let body = wrap(&draft.edited(without_imports), &comments, Role::File)?;
    Ok((body, (done > 0).then_some(ProgramImports { module, names })))
}

/// Parses a file that a program imports. It is a standard module, so nothing in it is mended.
pub fn prepare_module(text: &str, is_typescript: bool) -> Result<Module, Failure> {
    let draft = Draft::new(text);
    nesting::check(&draft)?;
    let draft = if is_typescript { syntax::without_types(&draft)? } else { draft };
    let allocator = Allocator::default();
    let (edits, imports) =
        imports::check(&draft, &syntax::parse_javascript(&allocator, &draft)?, Role::Module)?;
    Ok(Module { prepared: Prepared(draft.edited(edits)), imports })
}

fn to_javascript(text: &str) -> Result<(Draft, Comments), Failure> {
    let draft = fence::unwrap(Draft::new(text))?;
    nesting::check(&draft)?;
    syntax::to_javascript(draft)
}

fn wrap(draft: &Draft, comments: &Comments, role: Role) -> Result<Prepared, Failure> {
    let allocator = Allocator::default();
    let program = syntax::parse_javascript(&allocator, draft)?;
    let mut edits = vec![Edit::insert(0, "return (async () => {")];
    edits.extend(imports::check(draft, &program, role)?.0);
    edits.extend(entry::edits(draft, &program, comments)?);
    edits.push(Edit::insert(draft.code().len(), "\n})();"));
    Ok(Prepared(draft.edited(edits)))
}
