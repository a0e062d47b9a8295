//! What less trusted input can and cannot do to policy.
