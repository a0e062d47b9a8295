//! Whether a large history slows anything down, and how much disk a recorded write takes.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Instant;

use scapi_engine::storage::{Backend, Durability, Sqlite, Store};
use scapi_postgres::Postgres;
use serde_json::Value;
use tempfile::TempDir;

use crate::Result;
use crate::figures::{Figures, Unit, name};
use crate::stage::{Stage, executable, new_home, rivals};

pub const EMPTY: &str = "empty history";
pub const FULL: &str = "2,000,000 writes in 50,000 runs";
pub const OUR_DISK: &str = "disk for each write";
pub const BASELINE_DISK: &str = "disk for each write, baseline";

/// A server on which the harness may create and drop databases, with no query in the URL.
const SERVER_VARIABLE: &str = "SCAPI_BENCH_DATABASE_URL";
const RUNS: usize = 50_000;
const RUNS_PER_TRANSACTION: usize = 500;
const WRITES_PER_RUN: usize = 40;
const SAMPLES: usize = 21;
const WRITES_FOR_DISK: usize = 5000;

/// Copies the first apply, its plan and its calls, once for each of `FIRST` to `LAST`. They spread over 170 days,
/// and over 100,000 products.
const COPY: &str = "
    WITH RECURSIVE copies (copy) AS (SELECT FIRST UNION ALL SELECT copy + 1 FROM copies WHERE copy < LAST)
    INSERT INTO scapi_runs (id, execution_id, started_at, caller, author, organization_id, origin, project_directory,
        is_dry_run, is_simulated, applies_plan, machine, process_id, keep_for, state, changed_at, changed_minute,
        is_audited, ended_at, calls, writes_ok, changes, bytes)
    SELECT -copy, (10000000 + copy) || substr(execution_id, 9), started_at - copy * 290000000000, caller, author,
        organization_id, origin, project_directory, false, false, 'copy' || copy, machine, process_id, 0, state,
        changed_at - copy * 290000000000, changed_minute - copy * 290 / 60, true, ended_at - copy * 290000000000,
        calls, writes_ok, changes, bytes
    FROM copies, scapi_runs WHERE id = TEMPLATE;

    INSERT INTO scapi_plans (id, author, organization_id, is_true_undo, saved_at, writes, checks, bytes, state, last_run)
    SELECT applies_plan, author, organization_id, false, started_at, calls, 0, 0, 'applied', id
    FROM scapi_runs WHERE id BETWEEN -LAST AND -FIRST;

    INSERT INTO scapi_calls
    SELECT copy.id, number, copy.started_at, kind, method,
        replace(path, resource, 'SKU-' || (100000 + (number - copy.id * 40) % 100000)), operation, is_write, is_for_plan,
        verdict, reason, approval, status, http_status, attempts, duration_ms, correlation_id, call.code, body,
        change_number, write_number, 'SKU-' || (100000 + (number - copy.id * 40) % 100000), unredacted_path, delivery, change
    FROM scapi_runs AS copy, scapi_calls AS call WHERE copy.id BETWEEN -LAST AND -FIRST AND call.run = TEMPLATE";

/// A home, and a database of its own on the server if there is one.
struct Site<'a> {
    stage: &'a Stage,
    executable: OsString,
    home: TempDir,
    database: Option<ScratchDatabase>,
}

struct ScratchDatabase {
    server: Postgres,
    name: String,
    url: String,
}

pub fn on_sqlite(stage: &Stage, figures: &mut Figures) -> Result<()> {
    at_size(stage, None, figures)
}

pub fn on_postgres(stage: &Stage, figures: &mut Figures) -> Result<()> {
    server(figures).map_or(Ok(()), |server| at_size(stage, Some(&server), figures))
}

fn at_size(stage: &Stage, server: Option<&str>, figures: &mut Figures) -> Result<()> {
    let mut sites = Vec::new();
    for subject in [EMPTY, FULL] {
        let site = Site::new(stage, &executable(), server)?;
        let plan = site.json(&["plan", "-e", &rebrand(101, WRITES_PER_RUN, subject)])?;
        site.json(&["apply", plan["planId"].as_str().ok_or("no plan")?, "--yes"])?;
        if subject == FULL {
            site.fill()?;
        }
        site.json(&["plan", "-e", &rebrand(3, 1, "Waiting")])?;
        let run =
            site.json(&["-e", &rebrand(1, 1, subject)])?["executionId"].as_str().ok_or("no run")?.to_owned();
        sites.push((subject, site, run));
    }
    for sample in 0..SAMPLES {
        for (subject, site, run) in &sites {
            let write = rebrand(2, 1, &format!("{subject} {sample}"));
            // Each gives a list of one.
            let questions: [(&str, &[&str], &str); 4] = [
                ("one run", &["log", &run[..8]], "/calls"),
                ("one path", &["log", "--path", "products/SKU-00001"], ""),
                ("the waiting plans", &["plans"], ""),
                ("a small write", &["-e", &write], "/operations"),
            ];
            for (question, arguments, list) in questions {
                let began = Instant::now();
                let answer = site.json(arguments)?;
                let time = began.elapsed().as_secs_f64() * 1000.0;
                if answer.pointer(list).and_then(Value::as_array).map(Vec::len) != Some(1) {
                    return Err(format!("{question} gave {answer}").into());
                }
                figures.add(name(format!("{}: {question}", site.kind())), subject, Unit::Milliseconds, time);
            }
        }
    }
    Ok(())
}

/// Real writes, by this build and by the first of the rivals, with all that they leave on the disk.
pub fn disk(stage: &Stage, figures: &mut Figures) -> Result<()> {
    let mut builds = vec![(OUR_DISK, executable())];
    match rivals() {
        Ok(baseline) => builds.extend(baseline.into_iter().take(1).map(|path| (BASELINE_DISK, path.into()))),
        Err(reason) => figures.skip("The baseline's disk", &reason.to_string()),
    }
    for server in [Some(None), server(figures).map(Some)].into_iter().flatten() {
        for (subject, executable) in &builds {
            let site = Site::new(stage, executable, server.as_deref())?;
            site.json(&["-e", "1"])?;
            let before = site.bytes()?;
            site.json(&["-e", &rebrand(1, WRITES_FOR_DISK, "Acme")])?;
            // The next command empties SQLite's write-ahead log.
            site.json(&["log"])?;
            let bytes = site.bytes()?.saturating_sub(before) as f64 / WRITES_FOR_DISK as f64;
            figures.add(name(format!("{}: a program's writes", site.kind())), subject, Unit::Bytes, bytes);
        }
    }
    Ok(())
}

fn server(figures: &mut Figures) -> Option<String> {
    let server = std::env::var(SERVER_VARIABLE).ok();
    if server.is_none() {
        figures.skip("PostgreSQL", &format!("{SERVER_VARIABLE} names no server"));
    }
    server
}

/// Makes `count` writes to the products from `first` on, eight at a time. After the 250th it begins again.
fn rebrand(first: usize, count: usize, brand: &str) -> String {
    format!(
        "let next = 0;
        await Promise.all(Array.from({{length: 8}}, async () => {{
          for (let n; (n = next++) < {count};) {{
            const productId = 'SKU-' + String(({first} - 1 + n) % 250 + 1).padStart(5, '0');
            await scapi.call('product/products/updateProduct', {{params: {{productId}}, body: {{brand: '{brand} ' + n}}}});
          }}
        }}))"
    )
}

impl<'a> Site<'a> {
    fn new(stage: &'a Stage, executable: &OsStr, server: Option<&str>) -> Result<Self> {
        let database = server.map(ScratchDatabase::on).transpose()?;
        Ok(Self { stage, executable: executable.to_owned(), home: new_home()?, database })
    }

    fn kind(&self) -> &'static str {
        if self.database.is_some() { "History in PostgreSQL" } else { "History on this machine" }
    }

    fn json(&self, arguments: &[&str]) -> Result<Value> {
        let mut command: Command = self.stage.rival(&self.executable, self.home.path(), None);
        command.envs(self.database.as_ref().map(|database| ("SCAPI_DATABASE_URL", &database.url)));
        let output = command.args(arguments).arg("--json").stdin(Stdio::null()).output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into());
        }
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    fn fill(&self) -> Result<()> {
        let file = self.home.path().join(".local/share/scapi-run/journal/journal.sqlite");
        let store = match &self.database {
            Some(database) => Store::new(Arc::new(Postgres::new(&database.url)?)),
            None => Store::new(Arc::new(Sqlite::new(Some(file)))),
        };
        let number = |statement| -> Result<usize> { Ok(store.query(statement, Vec::new())?[0].plain()?) };
        let copy = COPY.replace("TEMPLATE", &number("SELECT min(run) FROM scapi_applies")?.to_string());
        for first in (1..=RUNS).step_by(RUNS_PER_TRANSACTION) {
            let last = first + RUNS_PER_TRANSACTION - 1;
            let copy = copy.replace("FIRST", &first.to_string()).replace("LAST", &last.to_string());
            store.transaction(Durability::Kill, |connection| connection.script(&copy))?;
        }
        if self.database.is_some() {
            // A history that had grown over months would have been analyzed long ago.
            store.with_connection(|connection| connection.script("ANALYZE"))?;
        }
        let writes = number("SELECT count(*) FROM scapi_calls WHERE run < 0")?;
        if writes == RUNS * WRITES_PER_RUN {
            Ok(())
        } else {
            Err(format!("{writes} writes were loaded").into())
        }
    }

    fn bytes(&self) -> Result<u64> {
        let Some(database) = &self.database else {
            return bytes_beneath(&self.home.path().join(".local/share/scapi-run/journal"));
        };
        let size = "SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class WHERE relkind = 'r' AND relname LIKE 'scapi%'";
        let mut bytes = 0;
        Postgres::new(&database.url)?.with_connection(&mut |connection| {
            bytes = connection.query(size, Vec::new())?[0].plain()?;
            Ok(())
        })?;
        Ok(bytes)
    }
}

impl ScratchDatabase {
    fn on(server_url: &str) -> Result<Self> {
        let name = format!("scapi_bench_{}", fastrand::u64(..));
        let (address, _) = server_url.rsplit_once('/').ok_or("the server's URL names no database")?;
        let server = Postgres::new(server_url)?;
        server.with_connection(&mut |connection| connection.script(&format!("CREATE DATABASE {name}")))?;
        Ok(Self { server, url: format!("{address}/{name}"), name })
    }
}

impl Drop for ScratchDatabase {
    fn drop(&mut self) {
        let statement = format!("DROP DATABASE {} WITH (FORCE)", self.name);
        if let Err(error) = self.server.with_connection(&mut |connection| connection.script(&statement)) {
            eprintln!("{} may be left: {error}", self.name);
        }
    }
}

fn bytes_beneath(path: &Path) -> Result<u64> {
    if !path.is_dir() {
        return Ok(path.metadata()?.len());
    }
    std::fs::read_dir(path)?.map(|entry| bytes_beneath(&entry?.path())).sum()
}
