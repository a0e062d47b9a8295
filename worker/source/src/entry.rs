//! Decides what gives a program its value: a function that we call once, or its own last statement.

use std::collections::HashSet;

use oxc::ast::ast::{Expression, Program, Statement, UnaryOperator};
use oxc::semantic::SemanticBuilder;
use oxc::span::GetSpan;
use scapi_protocol::{Code, Failure};

use crate::comments::Comments;
use crate::draft::{Draft, Edit};
use crate::outline::{ENTRY, Outline};
use crate::usage::Usage;

/// The edits that make `program` the body of an async function which returns the program's value.
pub fn edits(draft: &Draft, program: &Program, comments: &Comments) -> Result<Vec<Edit>, Failure> {
    let scoping = SemanticBuilder::new().build(program).semantic.into_scoping();
    let mut outline = Outline::of(program, &scoping);
    let mut edits = std::mem::take(&mut outline.edits);
    if outline.end == 0 && outline.offers.is_empty() {
        // A program that is only a string is a directive to the grammar.
        let directive = program.directives.last().ok_or_else(empty_program)?;
        edits.push(Edit::insert(directive.span.start as usize, "return "));
        return Ok(edits);
    }
    let mut statements = program.body.iter().filter(|it| !matches!(it, Statement::EmptyStatement(_)));
    let is_one_statement = statements.nth(1).is_none();
    let usage = Usage::of(program, &scoping, &outline);
    let finder = EntryFinder { draft, comments, outline: &outline, usage: &usage, is_one_statement };
    let entry = match (finder.entry()?, outline.last_action) {
        (Some(name), _) => Some(name),
        (None, Some(action)) if finder.ends_with(action) => match finder.function_in(action) {
            Some(value) => {
                // Only where they are needed, since V8 would report some errors at the bracket.
                let is_sequence = matches!(value, Expression::SequenceExpression(_));
                let (open, close) = if is_sequence { ("(", ")") } else { ("", "") };
                let (start, value) = (action.span().start as usize, value.span());
                edits.push(Edit::replace(start..value.start as usize, format!(";const {ENTRY} = {open}")));
                edits.push(Edit::insert(value.end as usize, close));
                Some(ENTRY)
            }
            None => {
                return_value(action, &mut edits);
                None
            }
        },
        (None, _) => None,
    };
    if let Some(name) = entry {
        comments.refuse_bare_brackets()?;
        // The program may have declared an `input` of its own.
        let call = format!("\n;return typeof {name} === \"function\" ? {name}(arguments[0]) : {name};");
        edits.push(Edit::insert(draft.code().len(), call));
    }
    Ok(edits)
}

fn empty_program() -> Failure {
    Failure::new(Code::SyntaxError, "The program is empty.").with_hint(
        "Send a function, such as `async () => { return 1; }`, or statements that end in `return`.",
    )
}

struct EntryFinder<'c, 'a> {
    draft: &'c Draft,
    comments: &'c Comments,
    outline: &'c Outline<'c, 'a>,
    usage: &'c Usage,
    is_one_statement: bool,
}

impl<'a> EntryFinder<'_, 'a> {
    /// The name of what we call, unless the program runs by itself.
    fn entry(&self) -> Result<Option<&'a str>, Failure> {
        match self.outline.offers.as_slice() {
            [] => {
                let name = self.uncalled_function()?;
                name.map_or(Ok(()), |name| self.comments.refuse_call_of(name))?;
                Ok(name)
            }
            [offer] => Ok(Some(offer.name).filter(|name| !self.is_started(name))),
            [_, second, ..] => {
                let message = "The program offers more than one function to run.";
                let hint = "Give the helpers names, and leave one function unnamed or exported.";
                Err(self.draft.failure(Code::SyntaxError, message, second.offset).with_hint(hint))
            }
        }
    }

    fn is_started(&self, name: &str) -> bool {
        self.outline.position(name).is_some_and(|index| self.usage.uses[index].is_started)
    }

    /// Whether no variable or class is declared after `action`. Functions are hoisted, so they may be.
    fn ends_with(&self, action: &Statement) -> bool {
        action.span().end == self.outline.end || self.last_function().is_some()
    }

    /// The function that the program's last statement defines.
    fn last_function(&self) -> Option<usize> {
        let last = self.outline.functions.last()?;
        let rest = self.draft.code().get(last.span.end as usize..self.outline.end as usize)?;
        rest.chars()
            .all(|it| it.is_whitespace() || matches!(it, ')' | ';'))
            .then(|| self.usage.uses.len() - 1)
    }

    /// The function that a closing `run`, a `return () => {}` or a lone expression may hand over.
    fn function_in<'s>(&self, action: &'s Statement<'a>) -> Option<&'s Expression<'a>> {
        match action {
            Statement::ExpressionStatement(it) if self.is_one_statement => {
                Some(without_discard(&it.expression))
            }
            Statement::ExpressionStatement(it) => Some(&it.expression).filter(|value| {
                value.get_identifier_reference().is_some_and(|name| !self.is_started(&name.name))
            }),
            Statement::ReturnStatement(it) => it.argument.as_ref().filter(|value| {
                let is_idle = |name: &str| self.outline.position(name).is_some() && !self.is_started(name);
                value.without_parentheses().is_function()
                    || value.get_identifier_reference().is_some_and(|it| is_idle(&it.name))
            }),
            _ => None,
        }
    }

    fn uncalled_function(&self) -> Result<Option<&'a str>, Failure> {
        let Outline { functions, last_action, exported, end, .. } = self.outline;
        let exported: HashSet<&str> = exported.iter().copied().collect();
        let uses = &self.usage.uses;
        let mut action_uses_function = false;
        if let Some(action) = last_action {
            let span = action.span();
            let is_used =
                |index: &usize| uses[*index].named_at.is_some_and(|at| span.start <= at && at < span.end);
            let mut used = (0..uses.len()).filter(is_used);
            action_uses_function = used.clone().next().is_some();
            let relies_on_hoisting = used.any(|index| functions[index].span.start >= span.end);
            if span.end == *end || relies_on_hoisting || matches!(action, Statement::ReturnStatement(_)) {
                return Ok(None);
            }
        }
        // A `main` that another function wraps counts as that function's helper.
        match self.outline.position("main").map(|main| &uses[main]) {
            Some(main) if main.is_started => return Ok(None),
            Some(main) if !main.is_helper => return Ok(Some("main")),
            _ => {}
        }

        let is_exported = |index: &usize| exported.contains(functions[*index].name);
        let idle: Vec<usize> = (0..uses.len()).filter(|index| !uses[*index].is_started).collect();
        let is_unused = |index: &usize| uses[*index].named_at.is_none() || is_exported(index);
        let mut candidates: Vec<usize> =
            idle.iter().copied().filter(|index| !uses[*index].is_helper).filter(is_unused).collect();
        if candidates.iter().any(is_exported) {
            candidates.retain(is_exported);
        } else if self.last_function().is_none() && (self.usage.awaits || last_action.is_some()) {
            return Ok(None);
        } else if candidates.is_empty() {
            // Functions that call each other.
            candidates.extend(self.last_function().filter(|last| idle.contains(last) && is_unused(last)));
        }
        match candidates.as_slice() {
            [] => Ok(None),
            [others @ .., last] if !action_uses_function && self.follows_helpers(*last, others) => {
                Ok(Some(functions[*last].name))
            }
            [.., last] => Err(self.ambiguous(&candidates, *last)),
        }
    }

    /// Whether `others` pass for unused helpers of `last`. An async one could be a program itself.
    fn follows_helpers(&self, last: usize, others: &[usize]) -> bool {
        let functions = &self.outline.functions;
        let leads = functions[last].is_async || !self.usage.uses[last].helpers.is_empty();
        others.is_empty() || (leads && others.iter().all(|other| !functions[*other].is_async))
    }

    fn ambiguous(&self, candidates: &[usize], last: usize) -> Failure {
        let functions = &self.outline.functions;
        let names: Vec<String> =
            candidates.iter().take(8).map(|it| format!("`{}`", functions[*it].name)).collect();
        let message = format!("It is unclear what to run: nothing calls {}.", names.join(" or "));
        let hint = format!(
            "End the program with a call, such as `return {}(input)`, or name one function `main`.",
            functions[last].name
        );
        self.draft.failure(Code::SyntaxError, message, functions[last].span.start as usize).with_hint(hint)
    }
}

/// Puts `return` before each expression that `statement` can end with.
fn return_value(statement: &Statement, edits: &mut Vec<Edit>) {
    let mut return_last = |block: &[Statement]| {
        let last = block.iter().rfind(|it| !matches!(it, Statement::EmptyStatement(_)));
        last.into_iter().for_each(|last| return_value(last, edits));
    };
    match statement {
        Statement::ExpressionStatement(it) => {
            let value = without_discard(&it.expression).span();
            edits.push(Edit::prefix(it.span.start as usize..value.start as usize, "return "));
        }
        Statement::BlockStatement(block) => return_last(&block.body),
        Statement::TryStatement(it) => {
            return_last(&it.block.body);
            it.handler.iter().for_each(|handler| return_last(&handler.body.body));
        }
        Statement::IfStatement(it) => {
            return_value(&it.consequent, edits);
            it.alternate.iter().for_each(|alternate| return_value(alternate, edits));
        }
        _ => {}
    }
}

/// The call in `void main()` or `!function () {}()`, whose operator is only there for form.
fn without_discard<'e, 'a>(expression: &'e Expression<'a>) -> &'e Expression<'a> {
    let Expression::UnaryExpression(unary) = expression else { return expression };
    let Expression::CallExpression(call) = unary.argument.without_parentheses() else { return expression };
    match unary.operator {
        UnaryOperator::Void => &unary.argument,
        UnaryOperator::LogicalNot if call.callee.without_parentheses().is_function() => &unary.argument,
        _ => expression,
    }
}
