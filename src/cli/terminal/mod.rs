//! Everything that is written for a person. Text from programs and servers is escaped on its way.

mod approval;
mod flush;
mod outcome;
mod plan;
mod print;
mod progress;
mod text;

pub use self::approval::ask;
pub use self::flush::flush;
pub use self::outcome::{report_failure, show_outcome};
pub use self::print::{console_line, interrupted, note, print, print_json, start_debug_log, warning};
#[allow(unused_imports, reason = "for commands that show their own progress")]
pub use self::progress::{Progress, StatusLine};
pub use self::text::{counted, escape_lines, table, word};
