//! The simulated tenant, over real HTTP on loopback.
#![allow(clippy::unwrap_used)]

mod admin;
mod client;
mod contracts;
mod faults;
mod oauth;
mod paging;
mod search;
mod shopper;
