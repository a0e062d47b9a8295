//! A simulated B2C Commerce tenant: real HTTP and OAuth on loopback, over a seeded store.
//!
//! [`Tenant::start`] serves it, [`Tenant::environment`] points scapi-run at it, and [`Tenant::inject`]
//! makes it slow, throttled or broken. `docs/demo.md` lists its data and its operations.

mod apis;
mod auth;
mod call;
mod fault;
mod options;
mod paging;
mod reply;
mod request;
mod resource;
mod route;
mod search;
mod seed;
mod service;
mod store;
mod tenant;
mod traffic;
mod wire;

pub use fault::{Effect, Fault};
pub use options::{Client, ClientKind, Options};
pub use request::Request;
pub use tenant::Tenant;

/// The header that marks every response as simulated.
pub const SIMULATED_HEADER: &str = "x-scapi-simulated";
/// The tenant's short code.
pub const SHORT_CODE: &str = "demo0001";
/// The site that has the orders, campaigns and customers.
pub const SITE_ID: &str = "RefArch";
/// The login of a registered shopper.
pub const SHOPPER_LOGIN: &str = "shopper1@example.com";
/// The password of every registered shopper.
pub const SHOPPER_PASSWORD: &str = "demo-shopper-password";
