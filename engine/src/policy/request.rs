//! A request as a policy sees it.

use scapi_spec::behaviour::{Access, access};

use super::certainty::Certainty;
use super::path::{Segments, Spellings};

/// A request as it would be sent.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// In upper case.
    pub method: &'a str,
    /// Percent-encoded, with no query.
    pub path: &'a str,
    /// The API's id, such as `product/products/v1`.
    pub api: &'a str,
    /// The contract's name for the operation.
    pub operation_id: Option<&'a str>,
}

/// What else is known of a request. Each contract that describes it may give its operation another name.
#[derive(Debug, Clone, Copy, Default)]
pub struct Circumstances<'a> {
    /// Percent-encoded, with no `?`.
    pub query: &'a str,
    /// The operation's whole path, with placeholders such as `{productId}`. Only hints use it.
    pub template: &'a str,
    /// The operation's ids in the built-in, synced and live contracts, and in those that the user named.
    pub trusted_names: &'a [String],
    /// Its ids in a project's contracts, and in those that the program registered by reading them.
    pub untrusted_names: &'a [String],
}

/// Whether the request is a POST that only reads, in its canonical spelling.
pub fn is_search(request: &Request<'_>) -> bool {
    Facts::of(request, &Circumstances::default()).searches() == Certainty::Certainly
}

/// Whether the request may change something: it is neither a read nor a search.
pub fn is_write(request: &Request<'_>) -> bool {
    Facts::of(request, &Circumstances::default()).writes()
}

/// A request with its circumstances and the readings of its path, worked out once for all rules.
pub(super) struct Facts<'a> {
    pub request: Request<'a>,
    pub circumstances: Circumstances<'a>,
    pub path: Spellings<'a>,
}

impl<'a> Facts<'a> {
    pub fn of(request: &Request<'a>, circumstances: &Circumstances<'a>) -> Self {
        Self { request: *request, circumstances: *circumstances, path: Spellings::of(request.path) }
    }

    pub fn has_read_method(&self) -> bool {
        matches!(self.request.method, "GET" | "HEAD" | "OPTIONS")
    }

    fn access(&self) -> Access {
        access(self.request.method, self.request.path, self.circumstances.query)
    }

    pub fn writes(&self) -> bool {
        self.access() != Access::Reads
    }

    pub fn searches(&self) -> Certainty {
        if self.request.method != "POST" {
            return Certainty::No;
        }
        let reads = |path: &str| access("POST", path, self.circumstances.query) == Access::Reads;
        if reads(self.request.path) {
            return Certainty::Certainly;
        }
        // Only a canonical path reads, so a decoded id such as `a b` is replaced by a plain one.
        let is_plain =
            |segment: &str| segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        let reading_reads = |reading: &Segments| {
            let segments: Vec<_> =
                reading.iter().map(|it| if is_plain(it) { it.as_str() } else { "id" }).collect();
            reads(&segments.join("/"))
        };
        Certainty::of(false, self.path.readings().iter().any(reading_reads))
    }

    pub fn destroys(&self) -> Certainty {
        let possibly = self.access() == Access::Destroys;
        Certainty::of(possibly && self.path.canonical().is_some(), possibly)
    }
}
