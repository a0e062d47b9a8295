//! Decides whether a resource is still as a plan found it, and whether a write took.

use scapi_spec::behaviour::{Effect, EffectKind};
use serde_json::Value;

use super::diff::{field_name, fields, holds, listed, same, value_at};

pub(super) enum Drift {
    /// Each touched field has its planned earlier value, or its new one.
    AsPlanned,
    AlreadyInPlace,
    /// Somebody else changed it. This completes "Conflict: ...".
    Conflict(String),
}

/// What a plan knows of a resource before a write.
pub(super) struct Expectation<'a> {
    /// `None` if the plan could not read it.
    pub exists: Option<bool>,
    pub before: Option<&'a Value>,
    /// What an earlier PUT of the same plan left there. The plan could not foresee the defaults in it.
    pub left_by_plan: Option<&'a Value>,
    /// Whether this very write may have been sent already.
    pub may_have_landed: bool,
}

pub(super) fn drift(effect: &Effect, expected: &Expectation<'_>, document: Option<&Value>) -> Drift {
    let (now, intended) = (effect.touched(document), effect.intended());
    let (now, intended) = (now.as_ref(), intended.as_ref());
    let is_as_planned = |path: &[&str]| {
        let planned = value_at(expected.before, path).or_else(|| value_at(expected.left_by_plan, path));
        same(value_at(now, path), value_at(expected.before, path)) || same(value_at(now, path), planned)
    };
    let is_new = |path: &[&str]| intended.is_some() && same(value_at(now, path), value_at(intended, path));
    let is_untouched = now.is_some() == expected.before.is_some()
        && fields(now, expected.before).iter().all(|path| is_as_planned(path));

    let is_in_place = if expected.may_have_landed && !is_untouched {
        not_taken(effect, document).is_empty()
    } else {
        // A PUT drops what its body leaves out, while the service adds defaults that no plan shows.
        let is_default = |path: &[&str]| {
            effect.kind() == EffectKind::Replaces
                && value_at(intended, path).is_none()
                && value_at(expected.before, path).is_none()
        };
        now.is_some() == intended.is_some()
            && fields(now, intended).iter().all(|path| is_new(path) || is_default(path))
            && effect.ignored_differences(document).is_empty()
    };
    if is_in_place {
        return Drift::AlreadyInPlace;
    }
    let edited =
        fields(now, expected.before).into_iter().filter(|path| !is_as_planned(path) && !is_new(path));
    let edited: Vec<_> = edited.map(|path| field_name(&path)).collect();
    match (expected.exists, now) {
        (None, _) => Drift::Conflict("the plan does not know its earlier values".to_owned()),
        (Some(true), None) => Drift::Conflict("it was deleted since the plan was made".to_owned()),
        (Some(false), Some(_)) => Drift::Conflict("it was created since the plan was made".to_owned()),
        _ if edited.is_empty() => Drift::AsPlanned,
        _ => Drift::Conflict(format!("somebody else changed {}", listed(&edited))),
    }
}

/// What the write asked for that `document` doesn't hold. The service answers 200 to fields that it ignores.
pub(super) fn not_taken(effect: &Effect, document: Option<&Value>) -> Vec<String> {
    let (now, intended) = (effect.touched(document), effect.intended());
    let (now, intended) = (now.as_ref(), intended.as_ref());
    if now.is_some() != intended.is_some() {
        return vec![if now.is_some() { "the deletion" } else { "the whole resource" }.to_owned()];
    }
    // A merge also clears fields, while what a PUT leaves out may come back as a default.
    let asked = fields(intended, now.filter(|_| effect.kind() != EffectKind::Replaces));
    let missing = asked.into_iter().filter(|path| !holds(value_at(now, path), value_at(intended, path)));
    missing.map(|path| field_name(&path)).chain(effect.ignored_differences(document)).collect()
}
