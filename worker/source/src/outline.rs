//! Sorts a program's top-level statements: its functions, its exports and the code that runs by itself.

use std::collections::HashMap;

use oxc::ast::ast::{
    AssignmentOperator, BindingIdentifier, BindingPattern, Declaration, ExportDefaultDeclarationKind,
    Expression, Function, Program, PropertyKey, PropertyKind, Statement,
};
use oxc::semantic::{Scoping, SymbolId};
use oxc::span::{GetSpan, Span};

use crate::draft::Edit;

/// Our name for a function or export that has none.
pub const ENTRY: &str = "$entry$";

/// A named function at the top level.
pub struct Definition<'a> {
    pub name: &'a str,
    pub symbol: SymbolId,
    pub span: Span,
    pub is_async: bool,
}

/// Something that the program puts forward to be run.
pub struct Offer<'a> {
    pub name: &'a str,
    pub offset: usize,
}

#[derive(Default)]
pub struct Outline<'p, 'a> {
    /// In source order.
    pub functions: Vec<Definition<'a>>,
    /// Each name's index in `functions`.
    positions: HashMap<&'a str, usize>,
    /// Default exports and functions without a name.
    pub offers: Vec<Offer<'a>>,
    /// The names of other exports.
    pub exported: Vec<&'a str>,
    /// The last statement that does more than declare or export.
    pub last_action: Option<&'p Statement<'a>>,
    /// Where the last statement ends, bare exports aside.
    pub end: u32,
    /// The statements that only export a name.
    pub bare_exports: Vec<Span>,
    /// What turns the exports into plain statements.
    pub edits: Vec<Edit>,
}

impl<'p, 'a> Outline<'p, 'a> {
    pub fn of(program: &'p Program<'a>, scoping: &Scoping) -> Self {
        let mut outline = Self::default();
        let is_free = |name: &str| scoping.get_root_binding(name.into()).is_none();
        let has_commonjs = is_free("module") && is_free("exports");
        for statement in &program.body {
            if outline.add(statement, program.source_text, has_commonjs) {
                outline.end = statement.span().end;
            }
        }
        outline
    }

    /// Returns whether anything of the statement stays.
    fn add(&mut self, statement: &'p Statement<'a>, code: &str, has_commonjs: bool) -> bool {
        let span = statement.span();
        match statement {
            Statement::EmptyStatement(_) => return false,
            Statement::ExportDeclaration(export) => {
                self.replace(span.start, export.declaration.span().start, ";");
                let known = self.functions.len();
                self.declare(&export.declaration);
                self.exported.extend(self.functions[known..].iter().map(|function| function.name));
            }
            Statement::ExportNamedDeclaration(export) => {
                for specifier in &export.specifiers {
                    let name = specifier.local.name().as_str();
                    if specifier.exported.name() == "default" {
                        self.offer(name, span);
                    } else {
                        self.exported.push(name);
                    }
                }
                return self.remove(span);
            }
            Statement::ExportDefaultDeclaration(export) => match &export.declaration {
                ExportDefaultDeclarationKind::FunctionDeclaration(function)
                    if let Some(id) = &function.id =>
                {
                    self.replace(span.start, function.span.start, ";");
                    self.define_function(function);
                    self.offer(id.name.as_str(), span);
                }
                other => match other.as_expression() {
                    Some(value) => return self.export_default(span, value),
                    None => self.bind(span, other.span()),
                },
            },
            Statement::ExpressionStatement(it) if it.expression.without_parentheses().is_function() => {
                self.bind(span, it.expression.span());
            }
            Statement::ExpressionStatement(it)
                if let Expression::AssignmentExpression(assignment) = &it.expression
                    && has_commonjs
                    && assignment.operator == AssignmentOperator::Assign
                    && let Some(member) = export_target(assignment.left.span().source_text(code)) =>
            {
                match &assignment.right {
                    Expression::Identifier(it) if !matches!(member, "" | ".default") => {
                        self.exported.push(it.name.as_str());
                        return self.remove(span);
                    }
                    value => return self.export_default(span, value),
                }
            }
            _ => match statement.as_declaration() {
                Some(declaration) => self.declare(declaration),
                None => self.last_action = Some(statement),
            },
        }
        true
    }

    fn export_default(&mut self, statement: Span, value: &Expression<'a>) -> bool {
        if let Expression::Identifier(identifier) = value {
            self.offer(identifier.name.as_str(), statement);
            self.remove(statement)
        } else if let Some(names) = self.listed_functions(value) {
            self.exported.extend(names);
            self.remove(statement)
        } else {
            if !self.offer_methods(statement, value) {
                self.bind(statement, value.span());
            }
            true
        }
    }

    /// Offers the functions in `{ async run() {} }`, and returns whether there are any.
    fn offer_methods(&mut self, statement: Span, value: &Expression<'a>) -> bool {
        let Expression::ObjectExpression(object) = value else { return false };
        let properties = object.properties.iter().filter_map(|property| property.as_property());
        let methods: Vec<_> = properties
            .filter(|it| it.kind == PropertyKind::Init && it.value.is_function())
            .filter_map(|it| match &it.key {
                PropertyKey::StaticIdentifier(key) => Some((key.name.as_str(), it.span)),
                _ => None,
            })
            .collect();
        let Some((name, _)) = methods.iter().find(|(name, _)| *name == "main").or(methods.first()) else {
            return false;
        };
        self.replace(
            statement.start,
            object.span.start,
            &format!(";const {ENTRY} = ((it) => it.{name}.bind(it))("),
        );
        self.replace(object.span.end, object.span.end, ");");
        let offered = methods.iter().filter(|(other, _)| *name != "main" || other == name);
        offered.for_each(|(_, span)| self.offer(ENTRY, *span));
        true
    }

    /// The names in `{ main, helper }`, if all are functions.
    fn listed_functions(&self, value: &Expression<'a>) -> Option<Vec<&'a str>> {
        let Expression::ObjectExpression(object) = value else { return None };
        let names = object.properties.iter().map(|property| {
            let name = property.as_property()?.value.get_identifier_reference()?.name.as_str();
            self.position(name).map(|_| name)
        });
        names.collect::<Option<Vec<_>>>().filter(|names| !names.is_empty())
    }

    /// The index in `functions` of the one with this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    fn declare(&mut self, declaration: &Declaration<'a>) {
        match declaration {
            Declaration::FunctionDeclaration(function) => self.define_function(function),
            Declaration::VariableDeclaration(variables) => {
                for variable in &variables.declarations {
                    let BindingPattern::BindingIdentifier(id) = &variable.id else { continue };
                    match variable.init.as_ref().map(Expression::without_parentheses) {
                        Some(Expression::ArrowFunctionExpression(it)) => self.define(id, it.span, it.r#async),
                        Some(Expression::FunctionExpression(it)) => self.define(id, it.span, it.r#async),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }

    fn define_function(&mut self, function: &Function<'a>) {
        let Some(id) = &function.id else { return };
        self.define(id, function.span, function.r#async);
        if id.name == ENTRY {
            self.offer(ENTRY, function.span);
        }
    }

    fn define(&mut self, id: &BindingIdentifier<'a>, span: Span, is_async: bool) {
        self.positions.insert(id.name.as_str(), self.functions.len());
        self.functions.push(Definition { name: id.name.as_str(), symbol: id.symbol_id(), span, is_async });
    }

    fn offer(&mut self, name: &'a str, statement: Span) {
        if name == ENTRY || self.offers.last().is_none_or(|offer| offer.name != name) {
            self.offers.push(Offer { name, offset: statement.start as usize });
        }
    }

    /// Keeps a statement's value under our name.
    fn bind(&mut self, statement: Span, value: Span) {
        self.replace(statement.start, value.start, &format!(";const {ENTRY} = "));
        self.replace(value.end, value.end, ";");
        self.offer(ENTRY, statement);
    }

    fn remove(&mut self, statement: Span) -> bool {
        self.replace(statement.start, statement.end, ";");
        self.bare_exports.push(statement);
        false
    }

    fn replace(&mut self, start: u32, end: u32, text: &str) {
        self.edits.push(Edit::replace(start as usize..end as usize, text));
    }
}

/// What follows `module.exports` or `exports` in the target of an assignment.
fn export_target(target: &str) -> Option<&str> {
    let member = target.strip_prefix("module.").unwrap_or(target).strip_prefix("exports")?;
    (member.is_empty() || member.starts_with('.')).then_some(member)
}
