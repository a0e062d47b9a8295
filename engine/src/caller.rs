//! Who asks.

use std::sync::LazyLock;

use nix::unistd::{Uid, User};

static SYSTEM_USER: LazyLock<String> = LazyLock::new(|| {
    let id = Uid::current();
    User::from_uid(id).ok().flatten().map_or_else(|| format!("uid {id}"), |user| user.name)
});

/// Who asks for a run, a plan or an apply. The default is the operating system's user.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Caller {
    /// The name that a server knows this caller by.
    name: Option<String>,
    /// The program through which they ask, such as an MCP host's name.
    pub client: Option<String>,
}

impl Caller {
    /// One of a server's callers. They see only their own runs and plans, and have their own guest shoppers.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), client: None }
    }

    /// The name that journals and plans record.
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_else(|| &SYSTEM_USER)
    }

    /// Whether they may look at a run or a plan of `author`.
    pub(crate) fn may_see(&self, author: Option<&str>) -> bool {
        self.name.is_none() || self.name.as_deref() == author
    }
}
