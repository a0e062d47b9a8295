//! A home folder with a project in it, and the configuration that they lead to.

mod calls;
mod files;
mod hosts;
mod other_instance;
mod precedence;
mod safety;
mod unread;

use std::fs;
use std::path::PathBuf;

use scapi_engine::config::{AdminCredential, Config, Launch, Selection, resolve};
use scapi_engine::policy::Action;
use scapi_protocol::{Code, Failure};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tempfile::TempDir;

const SAFETY_JSON: &str = ".config/b2c/safety.json";

struct Home {
    folder: TempDir,
    launch: Launch,
}

impl Home {
    /// The working directory is `shop`.
    fn new() -> Self {
        let mut home = Self { folder: TempDir::new().unwrap(), launch: Launch::default() };
        home.launch.working_directory = home.path("shop");
        fs::create_dir(home.path("shop")).unwrap();
        let path = home.folder.path().to_str().unwrap().to_owned();
        home.env("HOME", &path)
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    fn env(mut self, name: &str, value: &str) -> Self {
        self.launch.environment.insert(name.to_owned(), value.to_owned());
        self
    }

    fn file(self, relative: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    fn json(self, relative: &str, content: Value) -> Self {
        self.file(relative, format!("{content:#}"))
    }

    fn dw(self, content: Value) -> Self {
        self.json("shop/dw.json", content)
    }

    fn dotenv(self, content: &str) -> Self {
        self.file("shop/.env", content)
    }

    fn global(self, content: Value) -> Self {
        self.json(".config/b2c/settings.json", json!({"defaultConfigPath": "global.json"}))
            .json(".config/b2c/global.json", content)
    }

    fn project(&self, relative: &str) -> Selection {
        Selection { project_directory: Some(self.path(relative)), ..Selection::default() }
    }

    fn call(&self, selection: &Selection) -> Result<Config, Failure> {
        resolve(&self.launch, selection)
    }

    #[track_caller]
    fn config(&self) -> Config {
        self.call(&Selection::default()).unwrap()
    }

    #[track_caller]
    fn error(&self) -> String {
        refusal(self.call(&Selection::default()))
    }
}

fn instance(name: &str) -> Selection {
    Selection { instance_name: Some(name.to_owned()), ..Selection::default() }
}

fn config_path(path: impl Into<PathBuf>) -> Selection {
    Selection { config_path: Some(path.into()), ..Selection::default() }
}

/// The message and the hint.
#[track_caller]
fn refusal(result: Result<Config, Failure>) -> String {
    let failure = result.unwrap_err();
    assert_eq!(failure.code, Code::ConfigInvalid);
    format!("{} {}", failure.message, failure.hint.unwrap())
}

fn tenant(config: &Config) -> Option<&str> {
    config.tenant.as_ref().map(|tenant| tenant.id())
}

/// The Admin client's id and secret.
fn client(config: &Config) -> Option<(&str, Option<&str>)> {
    let admin = config.admin.as_ref()?;
    let secret = match &admin.credential {
        AdminCredential::Secret { secret, .. } => Some(secret.expose_secret()),
        _ => None,
    };
    Some((&admin.id, secret))
}

/// What happens to this method on a product.
fn action(config: &Config, method: &str) -> Action {
    crate::policy::judge(&config.policy, method, "products/a")
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
