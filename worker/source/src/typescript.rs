//! Turns TypeScript into JavaScript. Types are removed, never checked.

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

/// The type keywords that directly follow a `<`, found without parsing.
pub fn type_arguments(code: &str) -> impl Iterator<Item = &str> {
    let words =
        code.split('<').skip(1).filter_map(|rest| rest.split(|it: char| !it.is_alphanumeric()).next());
    words.filter(|word| TYPE_KEYWORDS.contains(word))
}

/// Whether JavaScript took `new Set<string>(ids)` for comparisons, which could only throw: nothing
/// defines `string`.
pub fn is_misread(program: &Program) -> bool {
    let mut words = type_arguments(program.source_text).peekable();
    if words.peek().is_none() {
        return false;
    }
    let scoping = SemanticBuilder::new().build(program).semantic.into_scoping();
    let is_undefined = |word: &&str| {
        let references = scoping.root_unresolved_references().get(*word);
        references.is_some_and(|all| all.iter().all(|id| !scoping.get_reference(*id).is_write()))
    };
    let undefined: Vec<&str> = TYPE_KEYWORDS.iter().copied().filter(is_undefined).collect();
    words.any(|word| undefined.contains(&word))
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
