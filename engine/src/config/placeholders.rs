//! Recognises a placeholder, such as `${SFCC_CLIENT_SECRET}`, that an MCP host or a CI system didn't fill in.

/// What stands around a name in shells, MCP hosts, CI systems and templates.
const BRACKETS: [(&str, &str); 6] =
    [("${", "}"), ("{{", "}}"), ("$(", ")"), ("{env:", "}"), ("{file:", "}"), ("$env:", "")];

/// Whether the whole text is one placeholder. A real secret may well hold `$` or `%`, so parts don't count.
pub fn is_placeholder(text: &str) -> bool {
    let between = |(open, close): (&str, &str)| text.strip_prefix(open)?.strip_suffix(close);
    // As in `${env:NAME}`, `${NAME:-default}` and `${{ secrets.NAME }}`.
    let is_reference = |inner: &str| {
        !inner.is_empty() && inner.chars().all(|it| it.is_ascii_alphanumeric() || "_:.-?/~{} ".contains(it))
    };
    // `$NAME` and `%NAME%` are nearer to a password, so `$ecret` and `$3CR3T` pass as they are.
    let is_variable = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_uppercase())
            && name
                .chars()
                .all(|it| it.is_ascii_uppercase() || it == '_' || (it.is_ascii_digit() && name.contains('_')))
    };
    BRACKETS.into_iter().filter_map(between).any(is_reference)
        || [("$", ""), ("%", "%")].into_iter().filter_map(between).any(is_variable)
}

/// The same for a value that is no secret, where a part counts too, as in `f_ecom_${REALM}_001`.
pub(super) fn holds_placeholder(text: &str) -> bool {
    let holds =
        |(open, close): (&str, &str)| text.split_once(open).is_some_and(|(_, rest)| rest.contains(close));
    is_placeholder(text) || [("${", "}"), ("{{", "}}")].into_iter().any(holds)
}
