//! Every setting, and the names that it goes by.

/// One setting.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Field {
    /// Its keys in `dw.json`, the usual one first.
    pub keys: &'static [&'static str],
    /// Strongest first.
    pub variables: &'static [&'static str],
    /// Storefront Next's variable, which is a fallback.
    pub storefront: Option<&'static str>,
    pub kind: Kind,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Text,
    List,
    Secret,
}

impl Field {
    const fn new(kind: Kind, keys: &'static [&'static str], variables: &'static [&'static str]) -> Self {
        Self { keys, variables, storefront: None, kind }
    }

    const fn or(self, storefront: &'static str) -> Self {
        Self { storefront: Some(storefront), ..self }
    }

    pub fn name(&self) -> &'static str {
        self.keys[0]
    }

    pub fn all_variables(&self) -> impl Iterator<Item = &'static str> {
        self.variables.iter().copied().chain(self.storefront)
    }
}

use Kind::{List, Secret, Text};

pub(super) const SHORT_CODE: &Field =
    &Field::new(Text, &["short-code", "scapi-shortcode"], &["SFCC_SHORTCODE", "SFCC_SHORT_CODE"])
        .or("PUBLIC__app__commerce__api__shortCode");
pub(super) const TENANT_ID: &Field =
    &Field::new(Text, &["tenant-id"], &["SFCC_TENANT_ID"]).or("PUBLIC__app__commerce__api__organizationId");
pub(super) const TENANT_GROUP_ID: &Field = &Field::new(Text, &["tenant-group-id"], &["SFCC_TENANT_GROUP_ID"]);
pub(super) const SITE_ID: &Field =
    &Field::new(Text, &["site-id"], &["SFCC_SITE_ID"]).or("PUBLIC__app__defaultSiteId");
pub(super) const CLIENT_ID: &Field =
    &Field::new(Text, &["client-id"], &["SFCC_CLIENT_ID", "SFCC_OAUTH_CLIENT_ID"]);
pub(super) const CLIENT_SECRET: &Field =
    &Field::new(Secret, &["client-secret"], &["SFCC_CLIENT_SECRET", "SFCC_OAUTH_CLIENT_SECRET"]);
pub(super) const SLAS_CLIENT_ID: &Field = &Field::new(Text, &["slas-client-id"], &["SFCC_SLAS_CLIENT_ID"])
    .or("PUBLIC__app__commerce__api__clientId");
pub(super) const SLAS_CLIENT_SECRET: &Field =
    &Field::new(Secret, &["slas-client-secret"], &["SFCC_SLAS_CLIENT_SECRET"]).or("COMMERCE_API_SLAS_SECRET");
pub(super) const OAUTH_SCOPES: &Field = &Field::new(List, &["oauth-scopes"], &["SFCC_OAUTH_SCOPES"]);
pub(super) const ACCOUNT_MANAGER_HOST: &Field =
    &Field::new(Text, &["account-manager-host"], &["SFCC_ACCOUNT_MANAGER_HOST", "SFCC_LOGIN_URL"]);
pub(super) const AUTH_METHODS: &Field = &Field::new(List, &["auth-methods"], &["SFCC_AUTH_METHODS"]);
pub(super) const CLIENT_AUTH_METHOD: &Field =
    &Field::new(Text, &["client-auth-method"], &["SFCC_CLIENT_AUTH_METHOD"]);
pub(super) const JWT_CERT: &Field = &Field::new(Text, &["jwt-cert-path"], &["SFCC_JWT_CERT"]);
pub(super) const JWT_KEY: &Field = &Field::new(Text, &["jwt-key-path"], &["SFCC_JWT_KEY"]);
pub(super) const JWT_PASSPHRASE: &Field = &Field::new(Secret, &["jwt-passphrase"], &["SFCC_JWT_PASSPHRASE"]);
pub(super) const SCHEMAS: &Field = &Field::new(List, &["scapi-schemas"], &["SFCC_SCAPI_SCHEMAS"]);
pub(super) const BASE_URL: &Field = &Field::new(Text, &["scapi-base-url"], &["SFCC_SCAPI_BASE_URL"]);
pub(super) const HOSTNAME: &Field = &Field::new(Text, &["hostname", "server"], &["SFCC_SERVER"]);
/// The WebDAV password is never used, only kept out of output.
const PASSWORD: &Field = &Field::new(Secret, &["password"], &["SFCC_PASSWORD"]);

/// In the order in which `doctor` lists them.
pub(super) const ALL: [&Field; 18] = [
    SHORT_CODE,
    TENANT_ID,
    TENANT_GROUP_ID,
    SITE_ID,
    HOSTNAME,
    BASE_URL,
    ACCOUNT_MANAGER_HOST,
    CLIENT_ID,
    CLIENT_SECRET,
    CLIENT_AUTH_METHOD,
    AUTH_METHODS,
    OAUTH_SCOPES,
    JWT_CERT,
    JWT_KEY,
    JWT_PASSPHRASE,
    SLAS_CLIENT_ID,
    SLAS_CLIENT_SECRET,
    SCHEMAS,
];

pub(super) const SECRETS: [&Field; 4] = [CLIENT_SECRET, SLAS_CLIENT_SECRET, JWT_PASSPHRASE, PASSWORD];

pub(super) fn secret_variables() -> impl Iterator<Item = &'static str> {
    SECRETS.into_iter().flat_map(Field::all_variables)
}

/// `package.json` is published, so it supplies nothing secret.
pub(super) const IN_PACKAGE: [&Field; 4] = [SHORT_CODE, CLIENT_ID, SITE_ID, ACCOUNT_MANAGER_HOST];
