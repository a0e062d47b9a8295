//! Everything that is written for a person. Text from programs and servers is escaped on its way.

mod approval;
mod outcome;
mod plan;
mod print;
mod progress;
mod text;

pub use self::approval::ask;
pub use self::outcome::{report_failure, show_outcome};
pub use self::print::{console_line, interrupted, note, print, print_json, start_debug_log, warning};
pub use self::progress::Progress;
pub use self::text::{counted, escape_lines, table, word};
