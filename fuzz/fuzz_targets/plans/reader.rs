//! An engine that opens plan files for one tenant, whose policy blocks deletions. Reviewing sends nothing.

use std::fs;

use scapi_engine::changes::{Changes, PlanLocation, Review};
use scapi_engine::config::{Launch, Selection};
use scapi_engine::{Caller, Engine, Failure, Limits, Options};
use tempfile::NamedTempFile;
use tokio::runtime::{Builder, Runtime};

pub const ORGANIZATION: &str = "f_ecom_demo_001";

pub struct Reader {
    runtime: Runtime,
    changes: Changes,
}

impl Reader {
    pub fn new() -> Self {
        let environment = [
            ("SFCC_TENANT_ID", "demo_001"),
            ("SFCC_SHORTCODE", "demo0001"),
            ("SFCC_SCAPI_BASE_URL", "http://127.0.0.1:9"),
            ("SFCC_SITE_ID", "RefArch"),
            ("SFCC_SAFETY_LEVEL", "NO_DELETE"),
        ];
        let environment = environment.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        let launch = Launch { environment, isolated: true, ..Launch::default() };
        let mut options = Options::new(launch, Limits::ASSISTANT);
        options.simulated = true;
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let changes =
            async { Engine::new(options).changes(Caller::named("sam"), &Selection::default()).await };
        Self { changes: runtime.block_on(changes).unwrap(), runtime }
    }

    pub fn open(&self, content: &[u8]) -> Result<Review, Failure> {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, content).unwrap();
        self.runtime.block_on(self.changes.review(PlanLocation::File(file.path().into())))
    }

    /// What `--out` would write.
    pub fn copy(&self, review: &Review) -> String {
        let file = NamedTempFile::new().unwrap();
        self.runtime.block_on(review.save_to(file.path())).unwrap();
        fs::read_to_string(file.path()).unwrap()
    }
}
