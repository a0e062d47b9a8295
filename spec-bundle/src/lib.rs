//! SCAPI contracts: loading, routing, classification and search.
