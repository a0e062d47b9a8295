//! The start of a span of time, as a person gives it.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// `1d` is a day ago. A date or a time without an offset is in UTC.
pub fn parse(text: &str) -> Result<Timestamp, &'static str> {
    let text = text.trim();
    let ago = |age| Timestamp::now().checked_sub(age).unwrap_or(Timestamp::MIN);
    (text.parse().ok())
        .or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
        .or_else(|| humantime::parse_duration(text).ok().map(ago))
        .ok_or(
            "give an age such as 12h or 7d, a date such as 2026-03-01, or a time such as 2026-03-01T09:00Z",
        )
}
