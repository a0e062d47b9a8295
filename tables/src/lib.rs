//! Reads and writes CSV, TSV, xlsx and JSON Lines.
