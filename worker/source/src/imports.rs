//! Lists a file's relative imports. It refuses any other before anything runs, and names what to use in its place.

use oxc::ast::ast::{
    ExportAllDeclaration, ExportFromDeclaration, Expression, IfStatement, ImportDeclaration,
    ImportExpression, ImportMeta, Program,
};
use oxc::ast_visit::{Visit, walk};
use oxc::span::{GetSpan, Span};
use scapi_protocol::{Code, Failure, Location};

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

/// What a text is, which decides what it may import.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A program that has no file, and so no neighbours.
    Text,
    /// A program from a file.
    File,
    /// A file that is imported.
    Module,
}

/// A file that another one needs.
#[derive(Debug)]
pub struct Import {
    /// Such as `./prices.js`.
    pub specifier: String,
    /// Where it is asked for.
    pub location: Option<Location>,
}

/// Fails on the first import that is not allowed. The edits answer each test for being the main script.
pub fn check(draft: &Draft, program: &Program, role: Role) -> Result<(Vec<Edit>, Vec<Import>), Failure> {
    let mut search = Search { draft, role, imports: Vec::new(), failure: None, edits: Vec::new() };
    search.visit_program(program);
    search.failure.map_or(Ok((search.edits, search.imports)), Err)
}

fn is_relative(specifier: &str) -> bool {
    specifier.starts_with("./") || specifier.starts_with("../")
}

struct Search<'d> {
    draft: &'d Draft,
    role: Role,
    imports: Vec<Import>,
    failure: Option<Failure>,
    edits: Vec<Edit>,
}

impl Search<'_> {
    fn refuse(&mut self, span: Span, code: Code, message: String, hint: &str) {
        let draft = self.draft;
        self.failure.get_or_insert_with(|| draft.failure(code, message, span.start as usize).with_hint(hint));
    }

    fn import(&mut self, span: Span, specifier: &str, is_allowed: bool) {
        if !is_allowed || !is_relative(specifier) {
            return self.refuse_module(span, specifier);
        }
        self.imports.push(Import {
            specifier: specifier.to_owned(),
            location: self.draft.locate(span.start as usize),
        });
    }

    fn refuse_module(&mut self, span: Span, specifier: &str) {
        let name = specifier.trim_start_matches("node:").trim_start_matches("npm:");
        let name = name.split('/').next().unwrap_or(name);
        let shown: String = specifier.chars().take(100).collect();
        let why = "only a static import of a relative .js or .ts file works, in a program that is a file";
        let message = format!("A program can't import {shown:?}: {why}.");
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
        "." | ".." => {
            "A program that is run as `scapi-run FILE` can have `import { name } from \"./file.js\"` at its top level."
        }
        "fs" | "csv" | "csv-parse" | "papaparse" | "exceljs" | "xlsx" => {
            "`files.read` and `files.write` handle CSV and xlsx. Pass other data in as `input`, and return the result."
        }
        "path" | "os" | "process" | "child_process" | "dotenv" => {
            "A program has no files or environment. Pass data in as `input`, and return the result."
        }
        _ => {
            "Remove the import and write the helper in the program. `scapi`, `spec` and `input` are globals."
        }
    }
}

impl<'a> Visit<'a> for Search<'_> {
    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        self.import(import.span, &import.source.value, self.role != Role::Text && import.phase.is_none());
    }

    fn visit_export_from_declaration(&mut self, export: &ExportFromDeclaration<'a>) {
        self.import(export.span, &export.source.value, self.role == Role::Module);
    }

    fn visit_export_all_declaration(&mut self, export: &ExportAllDeclaration<'a>) {
        self.import(export.span, &export.source.value, self.role == Role::Module);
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
            let is_main = self.role != Role::Module;
            self.edits.push(Edit::replace(span.start as usize..span.end as usize, is_main.to_string()));
            if is_main {
                self.visit_statement(&statement.consequent);
            }
        } else {
            walk::walk_if_statement(self, statement);
        }
    }
}
