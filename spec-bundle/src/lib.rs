//! SCAPI's contracts: loading, routing, classification, search and types.
//!
//! A [`Contract`] is one checked OpenAPI document. A [`Catalog`] is a set of them, compiled into a
//! flat image that is used in place, so that it can be embedded, cached or mapped into a worker. The
//! parent routes requests with it, and a program sees it through a [`View`].

pub mod behaviour;
mod catalog;
mod check;
mod contract;
mod declarations;
mod files;
mod image;
mod lookup;
mod path_template;
mod schemas;
mod search;
mod suggest;
mod unknown_fields;
mod view;

pub use catalog::{BUILTIN_FINGERPRINT, Catalog, ImageError};
pub use contract::{Contract, ContractError};
pub use declarations::declarations;
pub use files::{Listing, Loaded, list_files, load_files};
pub use image::operation::{Body, Flow, Operation, Parameter, ParameterLocation, ShopperKind, Unsupported};
pub use image::{IMAGE_VERSION, Origin};
pub use lookup::Route;
pub use search::Hit;
pub use suggest::{NotFound, NotFoundKind};
pub use view::{Filter, FilterError, ResolveError, View};
