//! The journal, its quotas and `log`.
