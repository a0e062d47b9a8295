//! Finding and keeping to a tenant's rate.
