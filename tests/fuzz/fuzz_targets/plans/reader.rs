//! An engine that opens plan files for one tenant, whose policy blocks all that deletes. Reviewing sends nothing.

use std::fs;

use scapi_engine::config::{Launch, Selection};
use scapi_engine::plans::{Changes, Names, PlanLocation, Review, Row};
use scapi_engine::{Caller, Engine, Failure, Limits, Options};
use tempfile::{NamedTempFile, TempDir};
use tokio::runtime::{Builder, Runtime};

pub const ORGANIZATION: &str = "f_ecom_demo_001";

pub struct Reader {
    runtime: Runtime,
    changes: Changes,
}

impl Reader {
    pub fn new() -> Self {
        // The level `NO_DELETE` would let a POST that deletes through, and a rule can only come from a file.
        let project = TempDir::new().unwrap();
        let policy = r#"{"rules": [{"destructive": true, "action": "block"}]}"#;
        fs::write(project.path().join("safety.json"), policy).unwrap();
        let environment = [
            ("SFCC_TENANT_ID", "demo_001"),
            ("SFCC_SHORTCODE", "demo0001"),
            ("SFCC_SCAPI_BASE_URL", "http://127.0.0.1:9"),
            ("SFCC_SITE_ID", "RefArch"),
            ("SFCC_SAFETY_CONFIG", "safety.json"),
        ];
        let environment = environment.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        let launch = Launch { environment, working_directory: project.path().into(), ..Launch::default() };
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
        self.runtime.block_on(self.changes.review_as_owner(PlanLocation::File(file.path().into())))
    }

    /// What the page and the sheet would list.
    pub fn rows(&self, review: &Review) -> Vec<Row> {
        let mut batches = review.rows(0, Names::Known);
        std::iter::from_fn(|| self.runtime.block_on(batches.next_batch()).unwrap()).flatten().collect()
    }

    /// What `--out` would write.
    pub fn copy(&self, review: &Review) -> String {
        let file = NamedTempFile::new().unwrap();
        self.runtime.block_on(review.save_to(file.path())).unwrap();
        fs::read_to_string(file.path()).unwrap()
    }
}
