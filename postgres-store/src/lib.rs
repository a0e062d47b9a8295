//! Keeps the journal, plans, undo records and snippets in PostgreSQL.
