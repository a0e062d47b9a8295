//! The JSON that `scapi_execute` and `scapi_search` return, and that `--json` prints.

mod parts;

use scapi_engine::{Code, Failure, Operation, Outcome, WriteFate, preview};
use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use uuid::Uuid;

/// Where a model reads how to use the tools.
pub const SKILL_URI: &str = "skill://mcp/b2c-mcp-scapi/SKILL.md";
/// What an envelope may take beyond the result limit, under MCP.
pub const OVERHEAD_BYTES: usize = 8 * 1024;

/// The failures that the skill's section on authentication helps with.
const AUTHENTICATION_CODES: [Code; 13] = [
    Code::AdminAuthFailed,
    Code::AdminAuthUnsupported,
    Code::AdminConfigMissing,
    Code::AdminCredentialsRejected,
    Code::AuthAm,
    Code::AuthInput,
    Code::AuthSlas,
    Code::AuthUnsupported,
    Code::RegisteredShopperUnsupported,
    Code::ScopeMissing,
    Code::ShopperAuthFailed,
    Code::ShopperAuthUnsupported,
    Code::ShopperConfigMissing,
];
/// Room for a part to say that it was left out.
const SMALLEST_PART_BYTES: usize = 120;

/// An envelope's keys, in their order. As released, `executionId` stands before `resolution`
/// after a success, and behind it after a failure.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    preview: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    skill_references: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema_source: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warnings: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema_failures: Option<Box<RawValue>>,
    #[serde(rename = "executionId", skip_serializing_if = "Option::is_none")]
    completed_id: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resolution: Option<Value>,
    #[serde(rename = "executionId", skip_serializing_if = "Option::is_none")]
    failed_id: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    writes: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "serialize_operations")]
    operations: Option<Vec<&'a Operation>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    operations_omitted: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    logs: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<Box<RawValue>>,
}

impl<'a> Envelope<'a> {
    /// For a failure before any program ran.
    pub fn of_failure(failure: &'a Failure) -> Self {
        Self {
            error: Some(failure.to_string()),
            code: Some(failure.code.as_str()),
            hint: failure.hint.as_deref(),
            location: failure.location.as_ref().map(parts::location),
            skill_references: AUTHENTICATION_CODES
                .contains(&failure.code)
                .then(|| json!([{ "uri": SKILL_URI, "section": "authentication" }])),
            ..Self::default()
        }
    }

    /// For a discovery program.
    pub fn of_search(outcome: &'a Outcome) -> Self {
        let ending = match &outcome.result {
            Ok(result) => Self { result: Some(result), ..Self::default() },
            Err(failure) => Self::of_failure(failure),
        };
        Self {
            preview: outcome.preview.clone(),
            schema_source: outcome.schema_source,
            warnings: list(&outcome.warnings),
            schema_failures: list(
                &outcome.schema_failures.iter().map(parts::schema_failure).collect::<Vec<_>>(),
            ),
            resolution: outcome.resolution.as_ref().map(parts::resolution),
            logs: list(&outcome.logs),
            ..ending
        }
    }

    /// For a program that may send requests.
    pub fn of_execution(outcome: &'a Outcome) -> Self {
        let plan = outcome.plan.as_ref().map(|plan| plan.iter().map(parts::plan_item).collect::<Vec<_>>());
        Self {
            completed_id: outcome.result.is_ok().then_some(outcome.id),
            failed_id: outcome.result.is_err().then_some(outcome.id),
            status: Some(outcome.status()),
            writes: outcome.writes().map(parts::writes),
            operations: Some(outcome.operations.iter().collect()),
            plan: plan.and_then(|plan| to_raw_value(&plan).ok()),
            ..Self::of_search(outcome)
        }
    }

    /// The envelope as compact JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// The same within `max_bytes`. The result and the counts of writes are never cut; what is cut says so.
    pub fn into_json_within(mut self, max_bytes: usize) -> String {
        let whole = self.to_json();
        if whole.len() <= max_bytes {
            return whole;
        }
        let mut excess = whole.len() - max_bytes;
        let Self { logs, schema_failures, warnings, plan, preview, .. } = &mut self;
        let mut shrinkable: Vec<_> =
            [logs, schema_failures, warnings, plan, preview].into_iter().flatten().collect();
        // Small parts stay whole, and large ones share what room is left.
        shrinkable.sort_by_key(|part| part.get().len());
        let mut room = shrinkable.iter().map(|part| part.get().len()).sum::<usize>().saturating_sub(excess);
        let count = shrinkable.len();
        for (index, part) in shrinkable.into_iter().enumerate() {
            shrink(part, (room / (count - index)).max(SMALLEST_PART_BYTES));
            room = room.saturating_sub(part.get().len());
        }
        excess = self.to_json().len().saturating_sub(max_bytes);
        if excess > 0 {
            self.omit_operations(excess);
            excess = self.to_json().len().saturating_sub(max_bytes);
        }
        if let Some(error) = self.error.as_mut().filter(|_| excess > 0) {
            let kept = error.len().saturating_sub(excess + '…'.len_utf8()).max(SMALLEST_PART_BYTES);
            error.truncate(error.floor_char_boundary(kept));
            error.push('…');
        }
        self.to_json()
    }

    /// Leaves out reads before writes, and writes of unknown fate last. The journal has them all.
    fn omit_operations(&mut self, excess: usize) {
        let Some(operations) = &mut self.operations else { return };
        let listed = operations.len();
        let mut wanted = excess + r#","operationsOmitted":18446744073709551615"#.len();
        let least_needed_first = [
            None,
            Some(WriteFate::NotSent),
            Some(WriteFate::Ok),
            Some(WriteFate::Failed),
            Some(WriteFate::Unknown),
        ];
        for fate in least_needed_first {
            operations.retain(|operation| {
                let omit = wanted > 0 && operation.write_fate() == fate;
                if omit {
                    let json = to_raw_value(&parts::operation(operation));
                    wanted = wanted.saturating_sub(json.map_or(0, |json| json.get().len()));
                }
                !omit
            });
        }
        self.operations_omitted = Some(listed - operations.len()).filter(|omitted| *omitted > 0);
    }
}

fn serialize_operations<S: Serializer>(listed: &Option<Vec<&Operation>>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(listed.iter().flatten().map(|operation| parts::operation(operation)))
}

fn list<T: Serialize>(items: &[T]) -> Option<Box<RawValue>> {
    if items.is_empty() { None } else { to_raw_value(items).ok() }
}

fn shrink(part: &mut Box<RawValue>, max_bytes: usize) {
    if let Ok(smaller) = RawValue::from_string(preview(part.get(), max_bytes)) {
        *part = smaller;
    }
}
