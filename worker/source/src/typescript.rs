//! Turns TypeScript into JavaScript. Types are removed, never checked.

use std::collections::HashSet;
use std::path::Path;

use oxc::allocator::Allocator;
use oxc::ast::ast::Program;
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::diagnostics::OxcDiagnostic;
use oxc::semantic::SemanticBuilder;
use oxc::transformer::{TransformOptions, Transformer};

use crate::draft::{Draft, Mapping};

const TYPE_KEYWORDS: &[&str] =
    &["any", "bigint", "boolean", "never", "number", "object", "string", "unknown"];

/// The names that look like a call's type argument, found without parsing: a type keyword directly
/// after a `<`, or a capitalized name as in `<Order>(`.
pub fn type_arguments(code: &str) -> impl Iterator<Item = &str> {
    code.split('<').skip(1).filter_map(|rest| {
        let (word, after) = rest.split_at(rest.find(|it: char| !it.is_alphanumeric())?);
        let is_type_name = word.starts_with(char::is_uppercase) && !matches!(word, "Infinity" | "NaN");
        (TYPE_KEYWORDS.contains(&word) || (is_type_name && after.starts_with(">("))).then_some(word)
    })
}

/// Whether JavaScript took `new Set<string>(ids)` or `new Set<Date>(days)` for comparisons with a
/// name that the program doesn't define. Those could only throw, or compare with a class.
pub fn is_misread(program: &Program) -> bool {
    let mut words = type_arguments(program.source_text).peekable();
    if words.peek().is_none() {
        return false;
    }
    let scoping = SemanticBuilder::new().build(program).semantic.into_scoping();
    let is_undefined = |word: &str| {
        let references = scoping.root_unresolved_references().get(word);
        references.is_some_and(|all| all.iter().all(|id| !scoping.get_reference(*id).is_write()))
    };
    words.collect::<HashSet<_>>().into_iter().any(is_undefined)
}

/// Prints `program`, which was parsed from `draft`, without its types.
pub fn strip<'a>(
    allocator: &'a Allocator,
    draft: &Draft,
    mut program: Program<'a>,
) -> Result<Draft, OxcDiagnostic> {
    // oxc wants a name for its source map. No file is opened.
    let path = Path::new("program.ts");
    let scoping = SemanticBuilder::new().with_enum_eval(true).build(&program).semantic.into_scoping();
    let transformed = Transformer::new(allocator, path, &TransformOptions::default())
        .build_with_scoping(scoping, &mut program);
    if let Some(error) = transformed.diagnostics.errors().next() {
        return Err(error.clone());
    }
    let options = CodegenOptions {
        source_map_path: Some(path.to_owned()),
        comments: CommentOptions::disabled(),
        indent_width: 0,
        ..CodegenOptions::default()
    };
    let printed = Codegen::new().with_options(options).build(&program);
    let mappings = printed.map.iter().flat_map(|map| map.get_tokens()).map(|token| Mapping {
        printed: (token.get_dst_line(), token.get_dst_col()),
        source: (token.get_src_line(), token.get_src_col()),
    });
    let mappings = mappings.collect();
    Ok(draft.printed(printed.code, mappings))
}
