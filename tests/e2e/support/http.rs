//! `scapi-run mcp --http`, and what a test needs to call it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock};

use tokio::runtime::Runtime;

use super::process::Process;

pub const TOKENS: [&str; 2] = ["first-caller-4f1c9a7e", "second-caller-b83d20c6"];

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub struct HttpServer {
    pub url: String,
    process: Process,
}

impl HttpServer {
    /// Listens on a free port, for [`TOKENS`].
    pub fn start(mut command: Command) -> Arc<Self> {
        command.args(["--http", "0"]).env("SCAPI_MCP_TOKENS", TOKENS.join(", "));
        let mut process = Process(command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(process.0.stderr.take().unwrap()).lines().map_while(Result::ok);
        let url = lines.by_ref().inspect(|line| eprintln!("{line}")).find_map(|line| {
            line.split(' ')
                .find(|word| word.starts_with("http://") && word.ends_with("/mcp"))
                .map(String::from)
        });
        std::thread::spawn(move || lines.for_each(|line| eprintln!("{line}")));
        Arc::new(Self { url: url.expect("the server says where it listens"), process })
    }

    pub fn id(&self) -> u32 {
        self.process.0.id()
    }

    pub fn address(&self) -> &str {
        self.url.trim_start_matches("http://").trim_end_matches("/mcp")
    }

    pub fn into_process(self: Arc<Self>) -> Process {
        Arc::into_inner(self).expect("no client is left").process
    }

    /// A POST with no token, session or version.
    pub fn post(&self, http: &reqwest::Client, body: &impl ToString) -> reqwest::RequestBuilder {
        http.post(&self.url)
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .body(body.to_string())
    }
}

pub fn http_client() -> reqwest::Client {
    #[expect(deprecated, reason = "reqwest wants a provider even for plain HTTP")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}
