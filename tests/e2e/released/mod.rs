//! What the first release offered and stored still works.
