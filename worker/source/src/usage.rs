//! Finds out which top-level functions a program uses, and which of them it starts by itself.

use std::collections::HashMap;

use oxc::ast::ast::{
    AwaitExpression, CallExpression, IdentifierReference, NewExpression, Program, TaggedTemplateExpression,
};
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::{Scoping, SymbolId};
use oxc::span::Span;

use crate::outline::{Definition, Outline};

/// What is known of one top-level function.
#[derive(Default, Clone)]
pub struct Use {
    /// The other functions that it names.
    pub helpers: Vec<usize>,
    /// Whether another function names it.
    pub is_helper: bool,
    /// The last offset at which top-level code names it.
    pub named_at: Option<u32>,
    /// Whether a call in top-level code leads to it.
    pub is_started: bool,
}

pub struct Usage {
    /// In the order of the definitions.
    pub uses: Vec<Use>,
    /// Whether code outside the functions awaits anything.
    pub awaits: bool,
}

impl Usage {
    pub fn of(program: &Program, scoping: &Scoping, outline: &Outline) -> Self {
        let functions = &outline.functions;
        let mut visitor = UsageVisitor {
            scoping,
            functions,
            indexes: functions.iter().enumerate().map(|(index, function)| (function.symbol, index)).collect(),
            bare_exports: &outline.bare_exports,
            open_calls: 0,
            stored: Vec::new(),
            started: Vec::new(),
            usage: Self { uses: vec![Use::default(); functions.len()], awaits: false },
        };
        visitor.visit_program(program);
        let UsageVisitor { mut started, mut usage, .. } = visitor;
        while let Some(index) = started.pop() {
            if !std::mem::replace(&mut usage.uses[index].is_started, true) {
                started.extend(&usage.uses[index].helpers);
            }
        }
        usage
    }
}

struct UsageVisitor<'s> {
    scoping: &'s Scoping,
    functions: &'s [Definition<'s>],
    indexes: HashMap<SymbolId, usize>,
    bare_exports: &'s [Span],
    open_calls: usize,
    /// Functions that went into a variable, as in `const jobs = [run]`.
    stored: Vec<usize>,
    started: Vec<usize>,
    usage: Usage,
}

impl UsageVisitor<'_> {
    fn is_in_bare_export(&self, span: Span) -> bool {
        let index = self.bare_exports.partition_point(|export| export.end <= span.start);
        self.bare_exports.get(index).is_some_and(|export| export.contains_inclusive(span))
    }

    fn function_around(&self, span: Span) -> Option<usize> {
        let index = self.functions.partition_point(|function| function.span.end <= span.start);
        self.functions.get(index)?.span.contains_inclusive(span).then_some(index)
    }
}

impl<'a> Visit<'a> for UsageVisitor<'_> {
    fn visit_identifier_reference(&mut self, identifier: &IdentifierReference<'a>) {
        let symbol = identifier.reference_id.get().and_then(|id| self.scoping.get_reference(id).symbol_id());
        let Some(symbol) = symbol else { return };
        let user = self.function_around(identifier.span);
        let Some(&named) = self.indexes.get(&symbol) else {
            // This variable may hold one of them, and running a program twice is the worse mistake.
            if user.is_none() && self.open_calls > 0 {
                self.started.append(&mut self.stored);
            }
            return;
        };
        match user {
            Some(user) if user == named => {}
            Some(user) => {
                self.usage.uses[user].helpers.push(named);
                self.usage.uses[named].is_helper = true;
            }
            None => {
                self.usage.uses[named].named_at = Some(identifier.span.start);
                if self.open_calls > 0 {
                    self.started.push(named);
                } else if !self.is_in_bare_export(identifier.span) {
                    self.stored.push(named);
                }
            }
        }
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.open_calls += 1;
        walk::walk_call_expression(self, call);
        self.open_calls -= 1;
    }

    fn visit_new_expression(&mut self, call: &NewExpression<'a>) {
        self.open_calls += 1;
        walk::walk_new_expression(self, call);
        self.open_calls -= 1;
    }

    fn visit_tagged_template_expression(&mut self, call: &TaggedTemplateExpression<'a>) {
        self.open_calls += 1;
        walk::walk_tagged_template_expression(self, call);
        self.open_calls -= 1;
    }

    fn visit_await_expression(&mut self, expression: &AwaitExpression<'a>) {
        self.usage.awaits |= self.function_around(expression.span).is_none();
        walk::walk_await_expression(self, expression);
    }
}
