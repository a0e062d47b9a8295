//! A simulated B2C Commerce tenant on loopback.
