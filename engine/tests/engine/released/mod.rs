//! The Rust API of the first release, which every later one keeps. The compiler does the checking: a line
//! here that stops compiling is a host's program that would too, so mend the engine and never the line.
//! A renamed item keeps a deprecated alias.

#![allow(deprecated, dead_code, reason = "nothing here is called, and old names must go on compiling")]

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use scapi_engine::Failure;
use scapi_spec::{Catalog, Parameter};
use secrecy::SecretString;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use url::Url;
use uuid::Uuid;

macro_rules! implements {
    ($type:ty: $($trait:path),+) => {
        const _: fn() = || {
            fn check<T: $($trait +)+>() {}
            check::<$type>();
        };
    };
}

/// Each field is public and has exactly this type.
macro_rules! fields {
    ($type:ty { $($field:ident: $field_type:ty),+ $(,)? }) => {
        $(const _: fn($type) -> $field_type = |value| value.$field;)+
    };
}

/// Likewise, and no field is private, so that `Execution { code, ..Default::default() }` compiles.
macro_rules! public_struct {
    ($type:ty { $($fields:tt)+ }) => {
        fields!($type { $($fields)+ });
        const _: fn($type) -> $type = |value| {
            type Public = $type;
            Public { ..value }
        };
    };
}

macro_rules! variants {
    ($type:ident: $($variant:ident),+) => {
        const _: &[$type] = &[$($type::$variant),+];
    };
}

/// A function with this signature can do its work by calling the engine's.
macro_rules! signature {
    (async $($path:ident)::+($($argument:ident: $type:ty),*) $(-> $result:ty)?) => {
        const _: () = {
            async fn call($($argument: $type),*) $(-> $result)? {
                $($path)::+($($argument),*).await
            }
        };
    };
    ($($path:ident)::+($($argument:ident: $type:ty),*) $(-> $result:ty)?) => {
        const _: () = {
            fn call($($argument: $type),*) $(-> $result)? {
                $($path)::+($($argument),*)
            }
        };
    };
}

mod codes;
mod config;
mod journal;
mod policy;
mod root;
mod snippets;
