//! A set of compiled contracts.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock, RwLock};

use crate::contract::Contract;
use crate::image::auth::SLAS_APIS;
use crate::image::document::split_version;
use crate::image::operation::{Operation, ShopperKind};
use crate::image::{
    self, Api, Compiled, HEADER_BYTES, IMAGE_VERSION, Image, MAGIC, Origin, Row, SECTIONS, Section,
};
use crate::path_template::Routes;
use crate::schemas::{ParsedSchemas, Schemas};

/// Changes whenever the built-in bundle or its compiled form does, so it suits cache keys.
pub const BUILTIN_FINGERPRINT: &str = env!("SCAPI_BUILTIN_FINGERPRINT");

static BUILTIN_IMAGE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/builtin.image"));

/// Contracts, ready for routing and search. Clones share everything.
#[derive(Clone)]
pub struct Catalog(Arc<Shared>);

struct Shared {
    image: Arc<dyn AsRef<[u8]> + Send + Sync>,
    /// One slot per API.
    parsed: OnceLock<Vec<ParsedApi>>,
    /// What each id that was asked for stands for. Finding that out reads every operation's row.
    by_id: RwLock<HashMap<String, Arc<Operation>>>,
}

#[derive(Default)]
struct ParsedApi {
    routes: OnceLock<Routes>,
    schemas: OnceLock<ParsedSchemas>,
}

/// Why bytes are not a catalog's image.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImageError {
    /// They are something else, or were cut short.
    #[error("the compiled contracts are damaged")]
    Damaged,
    /// Another release wrote them.
    #[error("the compiled contracts have version {0}, and this release reads version {IMAGE_VERSION}")]
    Version(u32),
}

impl Catalog {
    /// The bundle inside the executable. None of it is read until it is used.
    pub fn builtin() -> Self {
        static BUILTIN: LazyLock<Catalog> = LazyLock::new(|| Catalog::new(Arc::new(BUILTIN_IMAGE)));
        BUILTIN.clone()
    }

    /// Compiles contracts. Of two with one id, the higher origin wins, and then the later.
    pub fn compile(contracts: Vec<Contract>) -> Self {
        let annotations = |id: &str| {
            let builtin = Image::new(BUILTIN_IMAGE).find(id)?;
            serde_json::from_slice(builtin.bytes(Section::Annotations)).ok()
        };
        let compiled: Vec<_> = contracts
            .iter()
            .map(|contract| contract.compile(&annotations(contract.id()).unwrap_or_default()))
            .collect();
        Self::new(Arc::new(image::assemble(compiled.iter().map(Compiled::api).collect())))
    }

    /// Joins catalogs by copying bytes, with the precedence of [`Catalog::compile`].
    pub fn merge(catalogs: &[&Catalog]) -> Self {
        match catalogs {
            [only] => (*only).clone(),
            _ => Self::new(Arc::new(image::assemble(
                catalogs.iter().flat_map(|one| one.read().apis()).collect(),
            ))),
        }
    }

    /// Uses the bytes of [`Catalog::image`] in place. Only their frame is checked: damage further in
    /// gives missing or wrong answers, never a panic.
    pub fn from_image(image: Arc<dyn AsRef<[u8]> + Send + Sync>) -> Result<Self, ImageError> {
        let catalog = Self::new(image);
        let header = catalog.image().get(..HEADER_BYTES).and_then(|header| header.strip_prefix(MAGIC));
        let version = u32::from_le_bytes(*header.and_then(<[u8]>::first_chunk).ok_or(ImageError::Damaged)?);
        if version != IMAGE_VERSION {
            return Err(ImageError::Version(version));
        }
        let sections = catalog.read().0;
        if sections.len() != SECTIONS || !sections.is_whole() {
            return Err(ImageError::Damaged);
        }
        Ok(catalog)
    }

    /// The compiled form, to store or to hand to a worker.
    pub fn image(&self) -> &[u8] {
        (*self.0.image).as_ref()
    }

    /// Where an API's contract came from, if it is loaded.
    pub fn origin_of(&self, api_id: &str) -> Option<Origin> {
        self.read().find(api_id).map(Api::origin)
    }

    /// The ids of the APIs, sorted.
    pub fn api_ids(&self) -> Vec<String> {
        self.read().apis().map(|api| api.id().to_owned()).collect()
    }

    /// Every operation, in the order of `spec.paths`.
    pub fn operations(&self) -> Vec<Arc<Operation>> {
        let places =
            self.read().apis().flat_map(|api| (0..api.rows().count()).map(move |number| (api, number)));
        places.filter_map(|(api, number)| self.operation_at(api, number)).collect()
    }

    /// The least trusted shopper whose token the operation takes, and the scopes of which that token needs
    /// one. The operation may take an Admin token too. It corrects `Operation::flow`, which says `Guest`
    /// for any `ShopperToken`, also where the service wants a registered shopper.
    pub fn shopper_need(&self, operation: &Operation) -> Option<(ShopperKind, Vec<String>)> {
        self.row_of(operation)?.shopper_need()
    }

    /// `op.auth.executable`: whether a program can call it, if need be through `scapi.shopper`.
    pub fn is_callable(&self, operation: &Operation) -> bool {
        self.row_of(operation).is_some_and(Row::executable)
    }

    /// Whether an API other than SLAS's two declares a request header of this name, in any case.
    pub fn declares_request_header(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        let declares = |api: Api| api.table(Section::Headers).find(&name).is_some();
        self.read().apis().any(|api| declares(api) && !SLAS_APIS.contains(&api.id()))
    }

    fn row_of(&self, operation: &Operation) -> Option<Row<'_>> {
        let api = self.read().find(&operation.api)?;
        Some(api.row(api.number_of(operation)?))
    }

    fn new(image: Arc<dyn AsRef<[u8]> + Send + Sync>) -> Self {
        Self(Arc::new(Shared { image, parsed: OnceLock::new(), by_id: RwLock::default() }))
    }

    pub(crate) fn read(&self) -> Image<'_> {
        Image::new(self.image())
    }

    fn parsed(&self, api: Api) -> &ParsedApi {
        &self.0.parsed.get_or_init(|| self.read().apis().map(|_| ParsedApi::default()).collect())
            [api.position]
    }

    pub(crate) fn routes(&self, api: Api) -> &Routes {
        self.parsed(api).routes.get_or_init(|| Routes::new(api))
    }

    pub(crate) fn schemas<'a>(&'a self, api: Api<'a>) -> Schemas<'a> {
        Schemas::new(api, self.parsed(api).schemas.get_or_init(|| ParsedSchemas::new(api)))
    }

    /// The schemas of an operation's API, and the operation's number there.
    pub(crate) fn schemas_of(&self, operation: &Operation) -> Option<(Schemas<'_>, usize)> {
        let api = self.read().find(&operation.api)?;
        Some((self.schemas(api), api.number_of(operation)?))
    }

    pub(crate) fn operations_by_id(&self) -> &RwLock<HashMap<String, Arc<Operation>>> {
        &self.0.by_id
    }

    /// An API's nth operation, parsed once.
    pub(crate) fn operation_at(&self, api: Api, number: usize) -> Option<Arc<Operation>> {
        self.routes(api).slot(number)?.get_or_init(|| self.decode(api, number).map(Arc::new)).clone()
    }

    pub(crate) fn decode(&self, api: Api, number: usize) -> Option<Operation> {
        let operation = serde_json::from_slice(api.table(Section::Facts).bytes(number)).ok()?;
        Some(Operation { superseded: self.later_versions(api).next().is_some(), ..operation })
    }

    pub(crate) fn later_versions<'a>(&'a self, api: Api<'a>) -> impl Iterator<Item = Api<'a>> {
        let version = split_version(api.id()).1;
        self.versions(api).filter(move |other| split_version(other.id()).1 > version)
    }

    /// Every version of an API, itself included.
    pub(crate) fn versions<'a>(&'a self, api: Api<'a>) -> impl Iterator<Item = Api<'a>> {
        let (image, prefix) = (self.read(), format!("{}/", split_version(api.id()).0));
        (image.ids().lower_bound(prefix.as_bytes())..image.ids().len())
            .map(move |position| image.api(position))
            .take_while(move |other| other.id().starts_with(&prefix))
    }
}

impl fmt::Debug for Catalog {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Catalog").field(&self.api_ids()).finish()
    }
}
