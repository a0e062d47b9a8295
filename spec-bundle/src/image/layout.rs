//! How an image is laid out, and how it is read in place.
//!
//! An image is a table of sections, and each section is a table with one item per API, in order of
//! id. Items never point outside their own API, so merging images only copies bytes. Like items lie
//! together, so listing or searching a mapped image touches few pages.

use std::collections::BTreeMap;

use super::action::Action;
use super::auth::{Access, AuthTypes};
use super::operation::{Operation, ShopperKind};
use super::table::{self, Table};

/// The version of the compiled form. An image of any other version is refused.
pub const IMAGE_VERSION: u32 = 3;
pub const MAGIC: &[u8; 8] = b"SCAPIIMG";
pub const HEADER_BYTES: usize = MAGIC.len() + 4;

/// Where a contract came from. For the same API, a later variant beats an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// The bundle inside the executable.
    Builtin,
    /// The tenant's contract, as stored by `spec sync`.
    Synced,
    /// The tenant's contract, as fetched by this process.
    Live,
    /// A file or URL that the user named.
    Local,
}

impl Origin {
    /// The name that programs and people see.
    pub fn as_str(self) -> &'static str {
        ["builtin", "synced", "live", "local"][self as usize]
    }
}

/// What the image holds for each API.
#[derive(Clone, Copy)]
pub enum Section {
    /// `family/name/version`.
    Id,
    /// One byte.
    Origin,
    /// The manifest entry, as JSON.
    Entry,
    /// A [`Row`] per operation.
    Rows,
    /// The search terms, sorted.
    Terms,
    /// For each term, the operations that have it.
    Postings,
    /// An [`Operation`] per operation, as JSON.
    Facts,
    /// For each operation a table of its members, each a name and a template.
    Members,
    /// The names of the request headers that its operations declare, in lower case and sorted.
    Headers,
    /// For a built-in API, its annotations as JSON.
    Annotations,
    /// The JSON pointers that references may name, sorted.
    Pointers,
    /// For each pointer, a template.
    Targets,
}

pub const SECTIONS: usize = Section::Targets as usize + 1;

/// A whole image.
#[derive(Clone, Copy)]
pub struct Image<'a>(pub Table<'a>);

impl<'a> Image<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Table::new(bytes.get(HEADER_BYTES..).unwrap_or_default()))
    }

    pub fn ids(self) -> Table<'a> {
        self.0.table(Section::Id as usize)
    }

    pub fn api(self, position: usize) -> Api<'a> {
        Api { sections: self.0, position }
    }

    pub fn apis(self) -> impl Iterator<Item = Api<'a>> {
        (0..self.ids().len()).map(move |position| self.api(position))
    }

    pub fn find(self, id: &str) -> Option<Api<'a>> {
        self.ids().find(id).map(|position| self.api(position))
    }
}

/// One API of an image.
#[derive(Clone, Copy)]
pub struct Api<'a> {
    pub(super) sections: Table<'a>,
    pub position: usize,
}

impl<'a> Api<'a> {
    pub fn bytes(self, section: Section) -> &'a [u8] {
        self.sections.table(section as usize).bytes(self.position)
    }

    pub fn table(self, section: Section) -> Table<'a> {
        Table::new(self.bytes(section))
    }

    pub fn id(self) -> &'a str {
        self.sections.table(Section::Id as usize).text(self.position)
    }

    pub fn origin(self) -> Origin {
        [Origin::Synced, Origin::Live, Origin::Local]
            .into_iter()
            .find(|&origin| self.bytes(Section::Origin) == [origin as u8])
            .unwrap_or(Origin::Builtin)
    }

    pub fn row(self, operation: usize) -> Row<'a> {
        Row(self.table(Section::Rows).table(operation))
    }

    /// The position of an operation among the API's own.
    pub fn number_of(self, operation: &Operation) -> Option<usize> {
        self.rows().position(|row| row.path() == operation.path && row.method() == operation.method)
    }

    pub fn rows(self) -> impl Iterator<Item = Row<'a>> {
        self.table(Section::Rows).tables().map(Row)
    }
}

/// What listing, routing and ranking need of an operation, with no parsing.
#[derive(Clone, Copy)]
pub struct Row<'a>(Table<'a>);

impl<'a> Row<'a> {
    pub fn write(facts: &Operation, access: &Access, alias: &str, purpose: &str) -> Vec<u8> {
        let Operation { method, path, operation_id, .. } = facts;
        let id = operation_id.as_deref().unwrap_or_default();
        let [is_common, is_rare] = ["@common", "@rare"].map(|tag| purpose.contains(tag).into());
        let flags = [access.types.0, access.is_callable.into(), is_common, is_rare];
        let tagged = Action::ALL.into_iter().filter(|action| purpose.contains(action.tag()));
        let actions: Vec<_> =
            tagged.chain(Action::of(facts).iter().copied()).map(|action| action as u8).collect();
        let shopper = serde_json::to_vec(&access.shopper).unwrap_or_default();
        let [method, path, id, alias] = [method.as_str(), path, id, alias].map(str::as_bytes);
        table::write([method, path, id, &flags, alias, &shopper, &actions])
    }

    /// In upper case.
    pub fn method(self) -> &'a str {
        self.0.text(0)
    }

    pub fn path(self) -> &'a str {
        self.0.text(1)
    }

    /// Empty when there is none.
    pub fn operation_id(self) -> &'a str {
        self.0.text(2)
    }

    /// The id that the built-in contract gives the same route, where that differs. Otherwise empty.
    pub fn alias(self) -> &'a str {
        self.0.text(4)
    }

    pub fn shopper_need(self) -> Option<(ShopperKind, Vec<String>)> {
        serde_json::from_slice(self.0.bytes(5)).ok()?
    }

    pub fn auth_types(self) -> AuthTypes {
        AuthTypes(self.0.bytes(3).first().copied().unwrap_or(0))
    }

    pub fn executable(self) -> bool {
        self.0.bytes(3).get(1) == Some(&1)
    }

    /// Whether it is everyday work, such as changing a price.
    pub fn is_common(self) -> bool {
        self.0.bytes(3).get(2) == Some(&1)
    }

    /// Whether few teams ever need it, such as discarding an export of SKU exclusions.
    pub fn is_rare(self) -> bool {
        self.0.bytes(3).get(3) == Some(&1)
    }

    pub fn actions(self) -> impl Iterator<Item = Action> {
        self.0.bytes(6).iter().filter_map(|&number| Action::ALL.get(usize::from(number)).copied())
    }
}

/// Joins APIs into an image. Of two with one id, the higher origin wins, and then the later.
pub fn assemble(mut apis: Vec<Api>) -> Vec<u8> {
    apis.sort_by_key(|api| api.origin());
    let by_id: BTreeMap<&str, Api> = apis.into_iter().map(|api| (api.id(), api)).collect();
    let sections: Vec<Vec<u8>> = (0..SECTIONS)
        .map(|section| {
            table::write(by_id.values().map(|api| api.sections.table(section).bytes(api.position)))
        })
        .collect();
    [MAGIC.as_slice(), &IMAGE_VERSION.to_le_bytes(), &table::write(sections)].concat()
}
