//! The journal, plans and snippets in PostgreSQL.
