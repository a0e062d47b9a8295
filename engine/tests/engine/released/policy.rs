//! What the first release exported from `scapi_engine::policy`.

use scapi_engine::policy::*;

use super::*;

implements!(Request<'static>: Debug, Clone, Copy);
public_struct!(Request<'static> {
    method: &'static str, path: &'static str, api: &'static str, operation_id: Option<&'static str>,
});

implements!(Action: Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, DeserializeOwned);
variants!(Action: Allow, Confirm, Block);
signature!(Action::name(this: Action) -> &'static str);

implements!(Verdict: Debug, Clone, PartialEq, Eq);
public_struct!(Verdict { action: Action, reason: String, hint: Option<String> });

implements!(Policy: Debug, Clone, Default);
signature!(Policy::new(sides: impl IntoIterator<Item = Terms>) -> Policy);
signature!(Policy::read_only(this: Policy, read_only: bool) -> Policy);
signature!(Policy::production(this: Policy, production: bool) -> Policy);
signature!(Policy::retaining(this: Policy, other: Policy) -> Policy);
signature!(Policy::judge(this: &Policy, request: &Request<'_>) -> Verdict);
signature!(Policy::describe(this: &Policy) -> Vec<Side>);
signature!(Policy::has_rules(this: &Policy) -> bool);
signature!(Policy::warnings(this: &Policy, operations: &[Request<'_>]) -> Vec<String>);
signature!(Policy::notes(this: &Policy) -> Vec<String>);

implements!(Matchers: Debug, Clone, Default);
public_struct!(Matchers {
    command: Option<String>, job: Option<String>, method: Option<String>, path: Option<String>,
    operation_id: Option<String>, api: Option<String>, read_only_search: Option<bool>,
});

implements!(Rule: Debug, Clone);
signature!(
    Rule::new(action: Action, written: Matchers, source: impl Into<String>) -> Result<Rule, RuleError>
);

implements!(RuleError: Debug, Clone, Copy, PartialEq, Eq);
public_struct!(RuleError { key: &'static str, problem: &'static str });

implements!(Level: Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord);
variants!(Level: None, NoDelete, NoUpdate, ReadOnly);
const _: [Level; 4] = Level::ALL;
signature!(Level::parse(text: &str) -> Option<Level>);
signature!(Level::name(this: Level) -> &'static str);

implements!(Side: Debug, Clone, PartialEq, Eq, Serialize);
public_struct!(Side { name: String, level: String, confirm: bool, sources: Vec<String>, rules: Vec<String> });

implements!(Terms: Debug, Clone);
signature!(Terms::new(name: impl Into<String>, rules_home: impl Into<String>) -> Terms);
signature!(Terms::add(this: &mut Terms, source: &str, level: Option<Level>, confirm: bool, rules: Vec<Rule>));

implements!(Rule: Display);
// It has no default, so a host writes every field.
const _: Request<'static> = Request { method: "", path: "", api: "", operation_id: None };
signature!(is_search(request: &Request<'_>) -> bool);
signature!(is_write(request: &Request<'_>) -> bool);
