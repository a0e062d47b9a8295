//! Everything that is written for a person. Text from programs and servers is escaped on its way.

mod approval;
mod flush;
mod long_output;
mod outcome;
mod plan;
mod print;
mod progress;
mod report;
mod stop;
mod text;

pub use self::approval::{ask, confirm};
pub use self::flush::flush;
pub use self::long_output::{LongOutput, print_long};
pub use self::outcome::{report_failure, show_failure, show_files, show_outcome};
pub use self::plan::{describe_change, describe_write};
pub use self::print::{
    console_line, interrupted, json_text, note, print, print_json, start_debug_log, warning,
};
pub use self::progress::{Progress, StatusLine};
pub use self::report::show_report;
pub use self::stop::{unless_interrupted, unless_stopped};
pub use self::text::{counted, escape_lines, table, word};
