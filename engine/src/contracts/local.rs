//! Finds the contracts that a project names, and notices when their files change.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use reqwest::Method;
use scapi_protocol::{Code, Failure};
use scapi_spec::{Catalog, Contract, Listing, Origin};
use url::Url;

use crate::config::SchemaSource;
use crate::http::{self, BodyError, Http};
use crate::lock;
use crate::private_files::digest;

/// Files are looked at again after this long, so that a burst of calls doesn't pay for each.
const LISTING_STANDS: Duration = Duration::from_secs(1);
/// File times can be this coarse, so a folder that changed more lately may change again unseen.
const SETTLING_TIME: Duration = Duration::from_secs(2);
/// How many projects' listings are kept.
const MAX_LISTINGS: usize = 64;
const FETCH_TIMEOUT: Duration = Duration::from_secs(30);
/// The largest real contract takes about one.
pub(crate) const MAX_CONTRACT_BYTES: usize = 32 * 1024 * 1024;

pub(super) struct Files {
    pub listing: Arc<Listing>,
    pub stamp: String,
    /// While it stays the same, the folders need not be read again.
    folders_stamp: Option<String>,
    checked: Instant,
}

pub(super) struct Local {
    http: Http,
    listings: Mutex<HashMap<Vec<SchemaSource>, Arc<Files>>>,
    /// Kept until the process ends.
    fetched: Mutex<HashMap<Url, Catalog>>,
}

/// Changes whenever the file does.
pub(super) fn stamp_of(path: &Path) -> Option<String> {
    Some(stamp(path, &path.metadata().ok()?))
}

fn stamp(path: &Path, file: &Metadata) -> String {
    format!("{} {} {} {}.{}", path.display(), file.ino(), file.size(), file.ctime(), file.ctime_nsec())
}

/// `None` if a folder is gone or has just changed.
fn settled_stamp(folders: &[PathBuf], now: SystemTime) -> Option<String> {
    let settled = (now - SETTLING_TIME).duration_since(UNIX_EPOCH).ok()?.as_secs() as i64;
    let stamps = folders.iter().map(|path| {
        path.metadata().ok().filter(|folder| folder.ctime() < settled).map(|folder| stamp(path, &folder))
    });
    stamps.collect()
}

impl Files {
    fn list(sources: &[SchemaSource]) -> Result<Self, Failure> {
        let named = sources.iter().filter_map(|source| match source {
            SchemaSource::Path(path) => Some(path.clone()),
            SchemaSource::Url(_) => None,
        });
        let began = SystemTime::now();
        let listing =
            scapi_spec::list_files(&named.collect::<Vec<_>>()).map_err(|error| invalid(error.to_string()))?;
        Ok(Self {
            stamp: digest(listing.files.iter().filter_map(|path| stamp_of(path))),
            folders_stamp: settled_stamp(&listing.folders, began),
            listing: Arc::new(listing),
            checked: Instant::now(),
        })
    }

    /// The same files as they are now, unless there may be others.
    fn recheck(&self) -> Option<Self> {
        let folders_stamp = settled_stamp(&self.listing.folders, SystemTime::now());
        folders_stamp.as_ref().filter(|_| folders_stamp == self.folders_stamp)?;
        let stamps: Option<Vec<_>> = self.listing.files.iter().map(|path| stamp_of(path)).collect();
        let (listing, checked) = (self.listing.clone(), Instant::now());
        Some(Self { listing, stamp: digest(stamps?), folders_stamp, checked })
    }
}

impl Local {
    pub fn new(http: Http) -> Self {
        Self { http, listings: Mutex::default(), fetched: Mutex::default() }
    }

    pub fn files(&self, sources: &[SchemaSource]) -> Result<Arc<Files>, Failure> {
        let mut listings = lock(&self.listings);
        let files = match listings.get(sources) {
            Some(files) if files.checked.elapsed() < LISTING_STANDS => return Ok(files.clone()),
            known => known.and_then(|files| files.recheck()).map_or_else(|| Files::list(sources), Ok)?,
        };
        if listings.len() > MAX_LISTINGS {
            listings.clear();
        }
        let files = Arc::new(files);
        listings.insert(sources.to_vec(), files.clone());
        Ok(files)
    }

    pub async fn fetched(&self, sources: &[SchemaSource]) -> Result<Vec<Catalog>, Failure> {
        let mut catalogs = Vec::new();
        for source in sources {
            let SchemaSource::Url(url) = source else { continue };
            let known = lock(&self.fetched).get(url).cloned();
            let catalog = match known {
                Some(catalog) => catalog,
                None => Catalog::compile(vec![self.fetch(url).await?]),
            };
            lock(&self.fetched).insert(url.clone(), catalog.clone());
            catalogs.push(catalog);
        }
        Ok(catalogs)
    }

    /// The request carries no token: a contract's host is not the tenant.
    async fn fetch(&self, url: &Url) -> Result<Contract, Failure> {
        // The query, or a user in the address, may be a secret.
        let name = format!("{}{}", url.origin().ascii_serialization(), url.path());
        let failed = |cause: String| invalid(format!("Can't fetch {name}: {cause}."));
        let sent = self.http.request(Method::GET, url.clone())?.timeout(FETCH_TIMEOUT).send().await;
        let mut response = sent.map_err(|error| failed(http::describe(error)))?;
        if !response.status().is_success() {
            return Err(failed(format!("HTTP {}", response.status())));
        }
        let body = http::read_body(&mut response, |_, total| total <= MAX_CONTRACT_BYTES).await.map_err(
            |error| {
                failed(match error {
                    BodyError::TooLarge => format!("it is over {MAX_CONTRACT_BYTES} bytes"),
                    BodyError::Network(error) => http::describe(error),
                })
            },
        )?;
        Contract::parse(&String::from_utf8_lossy(&body), &name, Origin::Local)
            .map_err(|error| invalid(error.to_string()))
    }
}

fn invalid(message: String) -> Failure {
    Failure::new(Code::LocalSchemaInvalid, message)
        .with_hint("Check --scapi-schemas, SFCC_SCAPI_SCHEMAS or `scapi-schemas` in dw.json.")
}
