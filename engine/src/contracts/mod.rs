//! Which contracts a run sees, and fetching them: local ones beat live ones, those beat synced ones, and those
//! the built-in bundle.

mod compiled;
mod library;
mod live;
mod loaded;
mod local;
mod synced;
pub(crate) mod tenant;

pub(crate) use self::library::{ContractLibrary, Shown};
pub use self::loaded::Contracts;
pub use self::tenant::{SchemaFailure, Synced};
