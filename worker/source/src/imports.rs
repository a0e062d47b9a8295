//! Refuses imports before anything runs, and names what to use in their place.

use oxc::ast::ast::{
    ExportAllDeclaration, ExportFromDeclaration, Expression, IfStatement, ImportDeclaration,
    ImportExpression, ImportMeta, Program,
};
use oxc::ast_visit::{Visit, walk};
use oxc::span::{GetSpan, Span};
use scapi_protocol::{Code, Failure};

use crate::draft::{Draft, Edit};

const NETWORK_MODULES: &[&str] = &[
    "axios",
    "cross-fetch",
    "dgram",
    "dns",
    "got",
    "http",
    "http2",
    "https",
    "ky",
    "net",
    "node-fetch",
    "request",
    "superagent",
    "tls",
    "undici",
    "ws",
];
/// How Node and Deno scripts ask whether they are the one being run, without spaces.
const MAIN_TESTS: &[&str] = &[
    "import.meta.main",
    "require.main===module",
    "require.main==module",
    "import.meta.url===`file://${process.argv[1]}`",
];

/// Fails on the first import. The edits make each test for being the main script pass.
pub fn check(draft: &Draft, program: &Program) -> Result<Vec<Edit>, Failure> {
    let mut search = Search { draft, failure: None, edits: Vec::new() };
    search.visit_program(program);
    search.failure.map_or(Ok(search.edits), Err)
}

struct Search<'d> {
    draft: &'d Draft,
    failure: Option<Failure>,
    edits: Vec<Edit>,
}

impl Search<'_> {
    fn refuse(&mut self, span: Span, code: Code, message: String, hint: &str) {
        let draft = self.draft;
        self.failure.get_or_insert_with(|| draft.failure(code, message, span.start as usize).with_hint(hint));
    }

    fn refuse_module(&mut self, span: Span, specifier: &str) {
        let name = specifier.trim_start_matches("node:").trim_start_matches("npm:");
        let name = name.split('/').next().unwrap_or(name);
        let shown: String = specifier.chars().take(100).collect();
        let message = format!("A program can't import {shown:?}: there are no modules.");
        if NETWORK_MODULES.contains(&name) {
            let hint = "Remove the import and send requests with `scapi.request({ method, path })`.";
            return self.refuse(span, Code::DirectNetworkDisabled, message, hint);
        }
        self.refuse(span, Code::RuntimeRestricted, message, replacement(name));
    }
}

fn replacement(module: &str) -> &'static str {
    match module {
        "url" | "querystring" => "Remove the import: `URL` and `URLSearchParams` are globals.",
        "buffer" => "Remove the import: `Buffer`, `atob` and `btoa` are globals.",
        "crypto" | "uuid" => {
            "Remove the import: `crypto.randomUUID` and `crypto.getRandomValues` are globals."
        }
        "timers" => "Remove the import: `sleep` and `setTimeout` are globals.",
        "util" => "Remove the import: `TextEncoder`, `TextDecoder` and `structuredClone` are globals.",
        "perf_hooks" => "Remove the import: `performance.now` is a global.",
        "fs" | "path" | "os" | "process" | "child_process" | "dotenv" => {
            "A program has no files or environment. Pass data in as `input`, and return the result."
        }
        _ => {
            "Remove the import and write the helper in the program. `scapi`, `spec` and `input` are globals."
        }
    }
}

impl<'a> Visit<'a> for Search<'_> {
    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        self.refuse_module(import.span, &import.source.value);
    }

    fn visit_export_from_declaration(&mut self, export: &ExportFromDeclaration<'a>) {
        self.refuse_module(export.span, &export.source.value);
    }

    fn visit_export_all_declaration(&mut self, export: &ExportAllDeclaration<'a>) {
        self.refuse_module(export.span, &export.source.value);
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        match &import.source {
            Expression::StringLiteral(specifier) => self.refuse_module(import.span, &specifier.value),
            computed => self.refuse_module(import.span, computed.span().source_text(self.draft.code())),
        }
    }

    fn visit_import_meta(&mut self, meta: &ImportMeta) {
        let message = "A program is not a module, so it has no `import.meta`.".to_owned();
        self.refuse(meta.span, Code::RuntimeRestricted, message, "Pass what the program needs as `input`.");
    }

    fn visit_if_statement(&mut self, statement: &IfStatement<'a>) {
        let span = statement.test.span();
        let test = || span.source_text(self.draft.code()).chars().filter(|character| *character != ' ');
        if statement.alternate.is_none() && MAIN_TESTS.iter().any(|known| test().eq(known.chars())) {
            self.edits.push(Edit::replace(span.start as usize..span.end as usize, "true"));
            self.visit_statement(&statement.consequent);
        } else {
            walk::walk_if_statement(self, statement);
        }
    }
}
