//! Where the journal, plans, undo records and snippets are kept.
