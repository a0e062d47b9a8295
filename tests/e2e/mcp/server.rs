//! The server's process, and the processes beneath it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::runtime::Runtime;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const TOKENS: [&str; 2] = ["first-caller-4f1c9a7e", "second-caller-b83d20c6"];

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// Killed when dropped.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.0.id() as i32), signal).unwrap();
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        eventually("the server exits", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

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

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The live processes beneath `ancestor`, with their states as `ps` spells them.
pub fn descendants(ancestor: u32) -> Vec<(u32, char)> {
    let all: Vec<_> = std::fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter_map(|id| Some((id, state_and_parent(id)?)))
        .collect();
    let mut found = vec![(ancestor, 'R')];
    let mut visited = 0;
    while let Some(&(parent, _)) = found.get(visited) {
        found.extend(all.iter().filter(|(_, (_, of))| *of == parent).map(|(id, (state, _))| (*id, *state)));
        visited += 1;
    }
    found.split_off(1)
}

pub fn is_alive(id: u32) -> bool {
    state_and_parent(id).is_some()
}

fn state_and_parent(id: u32) -> Option<(char, u32)> {
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.chars().next().filter(|state| *state != 'Z')?, fields.next()?.parse().ok()?))
}
