//! The trusted parent: configuration, policy, tokens, limits and workers.
