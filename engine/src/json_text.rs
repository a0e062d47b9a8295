//! Looks at the strings and numbers of a JSON text as they are written, which parsing it would lose.

use std::fmt;

/// Any decimal of this many digits survives a trip through a 64-bit float.
const SAFE_DIGITS: usize = 15;

/// Where a string or number stands: the names of the members around it, still in their JSON spelling.
pub(crate) struct Field<'json>(Vec<Option<&'json str>>);

impl Field<'_> {
    /// The innermost name: `price` for `data.price`.
    pub fn name(&self) -> &str {
        self.0.iter().rev().flatten().next().unwrap_or(&"")
    }
}

impl fmt::Display for Field<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.iter().flatten().copied().collect::<Vec<_>>().join("."))
    }
}

/// Copies valid JSON. `replace` gets each name, string and number as written, and may give another text for it.
pub(crate) fn replace_scalars(
    json: &str,
    mut replace: impl FnMut(&Field<'_>, &str) -> Option<String>,
) -> String {
    let (bytes, mut field) = (json.as_bytes(), Field(Vec::new()));
    let (mut output, mut copied, mut start) = (String::new(), 0, 0);
    while let Some(&first) = bytes.get(start) {
        let mut end = start + 1;
        match first {
            b'{' | b'[' => field.0.push(None),
            b'}' | b']' => drop(field.0.pop()),
            b'"' => {
                while bytes.get(end).is_some_and(|byte| *byte != b'"') {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                end = bytes.len().min(end + 1);
                let is_name = json[end..].trim_start().starts_with(':');
                if let Some(name) = field.0.last_mut().filter(|_| is_name) {
                    *name = json.get(start + 1..end - 1);
                }
            }
            b'-' | b'0'..=b'9' => {
                end += bytes[end..].iter().take_while(|byte| b"0123456789.eE+-".contains(byte)).count();
            }
            _ => {}
        }
        if matches!(first, b'"' | b'-' | b'0'..=b'9')
            && let Some(replacement) = replace(&field, &json[start..end])
        {
            output.extend([&json[copied..start], &replacement]);
            copied = end;
        }
        start = end;
    }
    output + &json[copied..]
}

/// Calls `visit` for each number that a 64-bit float, which is all that JavaScript has, would change.
pub(crate) fn visit_inexact_numbers(json: &str, mut visit: impl FnMut(&Field<'_>, &str)) {
    if may_hold_inexact_number(json.as_bytes()) {
        replace_scalars(json, |field, scalar| {
            (!scalar.starts_with('"') && !survives_float(scalar)).then(|| visit(field, scalar));
            None
        });
    }
}

/// Whether `serde_json::Value`, which also has 64-bit integers, holds this number exactly.
pub(crate) fn is_whole_64_bits(number: &str) -> bool {
    number.parse::<i64>().is_ok() || number.parse::<u64>().is_ok()
}

/// A quick look that spares most responses the full scan: a long run of digits, or an exponent such as `1e400`.
fn may_hold_inexact_number(json: &[u8]) -> bool {
    let mut run = 0;
    json.iter().any(|byte| {
        run = match byte {
            b'0'..=b'9' | b'.' => run + 1,
            // The exponent's third digit then makes the run too long.
            b'e' | b'E' if run > 0 => SAFE_DIGITS - 2,
            b'+' | b'-' if run == SAFE_DIGITS - 2 => run,
            _ => 0,
        };
        run > SAFE_DIGITS
    })
}

fn survives_float(number: &str) -> bool {
    let significant_digits = |text: &str| {
        let digits = text.split(['e', 'E']).next().unwrap_or_default().replace(['-', '.'], "");
        digits.trim_matches('0').to_owned()
    };
    number
        .parse::<f64>()
        .is_ok_and(|float| significant_digits(&format!("{float:e}")) == significant_digits(number))
}
