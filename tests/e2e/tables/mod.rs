//! Tables in and out, and modules.
