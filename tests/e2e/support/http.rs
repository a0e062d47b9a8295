//! `scapi-run mcp --http`, and what a test needs to call it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};

use nix::sys::signal::Signal;
use tokio::runtime::Runtime;

use super::process::Process;

pub const TOKENS: [&str; 2] = ["first-caller-4f1c9a7e", "second-caller-b83d20c6"];

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub struct HttpServer {
    pub url: String,
    process: Process,
    log: Arc<Mutex<Vec<String>>>,
}

impl HttpServer {
    /// Listens on a free port, for [`TOKENS`].
    pub fn start(mut command: Command) -> Arc<Self> {
        command.env("SCAPI_MCP_TOKENS", TOKENS.join(", "));
        Self::start_without_tokens(command)
    }

    /// Listens on a free port. The command says who may call, as with `--team`.
    pub fn start_without_tokens(mut command: Command) -> Arc<Self> {
        command.args(["--http", "0"]);
        let mut process = Process(command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
        let log = Arc::new(Mutex::new(Vec::new()));
        let (lines, kept) = (BufReader::new(process.0.stderr.take().unwrap()).lines(), log.clone());
        let mut lines = lines.map_while(Result::ok).inspect(move |line| {
            eprintln!("{line}");
            kept.lock().unwrap().push(line.clone());
        });
        let url = lines.find_map(|line| {
            line.split([' ', '"'])
                .find(|word| word.starts_with("http://") && word.ends_with("/mcp"))
                .map(String::from)
        });
        std::thread::spawn(move || lines.for_each(drop));
        Arc::new(Self { url: url.expect("the server says where it listens"), process, log })
    }

    /// The lines of its standard error so far.
    pub fn log(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }

    pub fn signal(&self, signal: Signal) {
        self.process.signal(signal);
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
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}
