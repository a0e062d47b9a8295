//! Finds things in an OpenAPI document that is held as plain JSON.

use std::collections::HashSet;

use serde_json::Value;

/// In the order in which `spec.paths` lists them.
pub const METHODS: [&str; 7] = ["get", "head", "post", "put", "patch", "delete", "options"];
pub const ORGANIZATION: &str = "/organizations/{organizationId}";
/// No real chain of references comes near this, and it ends a circular one.
pub const MAX_HOPS: usize = 32;

/// An array's items; nothing for any other value.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// An object's members; nothing for any other value.
pub fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(name, member)| (name.as_str(), member))
}

/// A version as text. YAML reads an unquoted `1.0` as a number.
pub fn version_text(version: &Value) -> String {
    match version {
        Value::Number(number) => number.to_string(),
        other => other.as_str().unwrap_or_default().into(),
    }
}

/// The JSON pointer of a reference into the same document.
pub fn pointer(value: &Value) -> Option<&str> {
    value.get("$ref")?.as_str()?.strip_prefix('#').filter(|pointer| pointer.starts_with('/'))
}

/// What `value` stands for. A reference that leads nowhere is returned as a reference.
pub fn follow<'a>(document: &'a Value, mut value: &'a Value) -> &'a Value {
    for _ in 0..MAX_HOPS {
        match pointer(value).and_then(|pointer| document.pointer(pointer)) {
            Some(target) => value = target,
            None => break,
        }
    }
    value
}

/// A schema and all those that it combines, through references, `allOf`, `oneOf` and `anyOf`.
pub fn parts<'a>(
    schemas: impl IntoIterator<Item = &'a Value>,
    target: impl Fn(&str) -> Option<&'a Value>,
) -> Vec<&'a Value> {
    let mut pending: Vec<&Value> = schemas.into_iter().collect();
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    while let Some(schema) = pending.pop() {
        if let Some((pointer, schema)) = pointer(schema).and_then(|at| Some((at, target(at)?))) {
            pending.extend(seen.insert(pointer).then_some(schema));
        } else if !schema.is_null() {
            found.push(schema);
            pending.extend(["allOf", "oneOf", "anyOf"].iter().flat_map(|key| items(&schema[key])));
        }
    }
    found
}

/// A media type without its parameters, in lower case.
pub fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// The JSON entry in the `content` of a request body or a response.
pub fn json_content(holder: &Value) -> Option<&Value> {
    members(&holder["content"]).find(|(name, _)| essence(name) == "application/json").map(|(_, media)| media)
}

/// An operation where it stands in its document.
pub struct Declared<'a> {
    pub document: &'a Value,
    /// The key in the document's `paths`.
    pub template: &'a str,
    /// In lower case.
    pub method: &'static str,
    pub path_item: &'a Value,
    pub operation: &'a Value,
}

impl<'a> Declared<'a> {
    pub fn all(document: &'a Value) -> impl Iterator<Item = Self> {
        let paths = members(&document["paths"]).filter(|(template, _)| template.starts_with('/'));
        paths.flat_map(move |(template, path_item)| {
            let path_item = follow(document, path_item);
            METHODS.into_iter().filter_map(move |method| {
                Some(Self { document, template, method, path_item, operation: path_item.get(method)? })
            })
        })
    }

    /// The path's parameters and then the operation's, as written.
    pub fn parameters(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        items(&self.path_item["parameters"]).iter().chain(items(&self.operation["parameters"]))
    }

    pub fn security(&self) -> &'a Value {
        self.operation.get("security").filter(|own| own.is_array()).unwrap_or(&self.document["security"])
    }

    pub fn request_body(&self) -> &'a Value {
        follow(self.document, &self.operation["requestBody"])
    }

    pub fn successes(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        let document = self.document;
        members(&self.operation["responses"])
            .filter(|(status, _)| status.starts_with('2'))
            .map(move |(_, response)| follow(document, response))
    }

    pub fn parts(&self, schema: &'a Value) -> Vec<&'a Value> {
        parts([schema], |pointer| self.document.pointer(pointer))
    }

    /// The top-level fields of a request body or a response.
    pub fn fields(&self, holder: &'a Value) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        let parts = json_content(holder).map(|media| self.parts(&media["schema"])).unwrap_or_default();
        parts.into_iter().flat_map(|part| members(&part["properties"]))
    }
}

/// Splits an id into `family/name` and a version that sorts by its number, `v2` before `v10`.
pub fn split_version(id: &str) -> (&str, (u64, &str)) {
    let (name, version) = id.rsplit_once('/').unwrap_or((id, ""));
    let number = version.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok());
    (name, (number.unwrap_or(0), version))
}
