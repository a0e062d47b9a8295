//! What the first release exported from `scapi_engine::config`.

use scapi_engine::config::*;
use scapi_engine::policy::Policy;

use super::*;

implements!(Config: Debug, Clone);
fields!(Config {
    tenant: Option<Tenant>, scapi_origin: Option<Url>, site_id: Option<String>, admin: Option<AdminClient>,
    slas: Option<SlasClient>, schemas: Vec<SchemaSource>, policy: Policy, resolution: Resolution,
    settings: Vec<Setting>, warnings: Vec<String>,
});
signature!(Config::target(this: &Config) -> Result<(&Tenant, &Url), Failure>);
signature!(Config::secrets(this: &Config) -> Vec<&str>);

implements!(SchemaSource: Debug, Clone, PartialEq, Eq, Hash);

implements!(Setting: Debug, Clone, PartialEq, Eq, Serialize);
public_struct!(Setting { name: String, value: String, source: String });

implements!(Resolution: Debug, Clone, PartialEq, Eq, Serialize);
public_struct!(Resolution { project_directory: ProjectDirectory, configuration: Configuration });

implements!(ProjectDirectory: Debug, Clone, PartialEq, Eq, Serialize);
public_struct!(ProjectDirectory { path: String, source: &'static str });

implements!(Configuration: Debug, Clone, PartialEq, Eq, Serialize);
public_struct!(Configuration {
    path: Option<String>, source: &'static str, instance_name: Option<String>, hostname: Option<String>,
});

implements!(AdminClient: Debug, Clone);
public_struct!(AdminClient { id: String, token_url: Url, scopes: Vec<String>, credential: AdminCredential });

implements!(AdminCredential: Debug, Clone);
variants!(AdminCredential: BrowserOnly);

implements!(ClientAuthMethod: Debug, Clone, Copy, PartialEq, Eq);
variants!(ClientAuthMethod: Basic, BasicUnencoded, Body);

implements!(SlasClient: Debug, Clone);
public_struct!(SlasClient { id: String, secret: Option<SecretString> });

implements!(Launch: Clone, Default);
public_struct!(Launch {
    environment: BTreeMap<String, String>, working_directory: PathBuf, selection: Selection,
    dotenv_file: Option<PathBuf>, scapi_schemas: Vec<String>, read_only: bool, isolated: bool,
});
signature!(Launch::from_process() -> Launch);

implements!(Selection: Debug, Clone, Default, PartialEq, Eq);
public_struct!(Selection {
    project_directory: Option<PathBuf>, config_path: Option<PathBuf>, instance_name: Option<String>,
});

implements!(Folders: Debug, Clone, Default, PartialEq, Eq);
public_struct!(Folders { data: Option<PathBuf>, cache: Option<PathBuf>, snippets: Option<PathBuf> });
signature!(Folders::of(launch: &Launch) -> Folders);

implements!(Tenant: Debug, Clone, PartialEq, Eq, Hash);
signature!(Tenant::parse(text: &str) -> Option<Tenant>);
signature!(Tenant::id(this: &Tenant) -> &str);
signature!(Tenant::organization_id(this: &Tenant) -> &str);
signature!(Tenant::is_production(this: &Tenant) -> bool);

implements!(Launch: Debug);
const _: fn(PathBuf) -> SchemaSource = SchemaSource::Path;
const _: fn(Url) -> SchemaSource = SchemaSource::Url;
const _: fn(SecretString, ClientAuthMethod) -> AdminCredential =
    |secret, method| AdminCredential::Secret { secret, method };
const _: fn(PathBuf, Option<SecretString>) -> AdminCredential =
    |key_path, passphrase| AdminCredential::Jwt { key_path, passphrase };
signature!(resolve(launch: &Launch, call: &Selection) -> Result<Config, Failure>);
