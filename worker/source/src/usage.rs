//! Finds out which top-level functions a program uses, and which of them it starts by itself.

use std::collections::HashMap;

use oxc::ast::ast::{AwaitExpression, CallExpression, IdentifierReference, NewExpression, Program};
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::{Scoping, SymbolId};
use oxc::span::Span;

use crate::outline::Definition;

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
    pub fn of(program: &Program, scoping: &Scoping, functions: &[Definition]) -> Self {
        let mut search = Search {
            scoping,
            functions,
            indexes: functions.iter().enumerate().map(|(index, function)| (function.symbol, index)).collect(),
            open_calls: 0,
            started: Vec::new(),
            usage: Self { uses: vec![Use::default(); functions.len()], awaits: false },
        };
        search.visit_program(program);
        let Search { mut started, mut usage, .. } = search;
        while let Some(index) = started.pop() {
            if !std::mem::replace(&mut usage.uses[index].is_started, true) {
                started.extend(&usage.uses[index].helpers);
            }
        }
        usage
    }
}

struct Search<'s> {
    scoping: &'s Scoping,
    functions: &'s [Definition<'s>],
    indexes: HashMap<SymbolId, usize>,
    open_calls: usize,
    started: Vec<usize>,
    usage: Usage,
}

impl Search<'_> {
    fn function_around(&self, span: Span) -> Option<usize> {
        let index = self.functions.partition_point(|function| function.span.end <= span.start);
        self.functions.get(index)?.span.contains_inclusive(span).then_some(index)
    }
}

impl<'a> Visit<'a> for Search<'_> {
    fn visit_identifier_reference(&mut self, identifier: &IdentifierReference<'a>) {
        let symbol = identifier.reference_id.get().and_then(|id| self.scoping.get_reference(id).symbol_id());
        let Some(&named) = symbol.and_then(|symbol| self.indexes.get(&symbol)) else { return };
        match self.function_around(identifier.span) {
            Some(user) if user == named => {}
            Some(user) => {
                self.usage.uses[user].helpers.push(named);
                self.usage.uses[named].is_helper = true;
            }
            None => {
                self.usage.uses[named].named_at = Some(identifier.span.start);
                self.started.extend((self.open_calls > 0).then_some(named));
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

    fn visit_await_expression(&mut self, expression: &AwaitExpression<'a>) {
        self.usage.awaits |= self.function_around(expression.span).is_none();
        walk::walk_await_expression(self, expression);
    }
}
