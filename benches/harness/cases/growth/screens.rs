//! What each screen of the review page asks its server, on a change to every product. A screen draws one page of rows.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use data_encoding::BASE64;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::trial::{Trial, expect, product_id, text};
use crate::Result;

const ORGANIZATION: &str = "f_ecom_demo_001";
const POLLING_INTERVAL: Duration = Duration::from_millis(50);

pub fn measure(trial: &mut Trial) -> Result<()> {
    let (size, page) = (trial.size, Page::open(trial)?);
    let mut ask =
        |case: &str, operation: &str, input: Value| trial.time(case, || page.ask(operation, &input));

    let sheet: String = (1..=size).map(|number| format!("{},Edited\n", product_id(number))).collect();
    let upload = json!({
        "organizationId": ORGANIZATION, "input": { "kind": "products" }, "title": "Brands",
        "name": "brands.csv", "base64": BASE64.encode(format!("SKU,Brand\n{sheet}").as_bytes()),
    });
    let plan = &ask("Page: upload a sheet", "import", upload)?["planId"];
    expect(ask("Page: the waiting plans", "plans", json!({}))?["plans"][0]["writes"].clone(), size)?;
    let opened = ask("Page: open a plan", "plan", json!({ "planId": plan }))?;
    let sorted = ask("Page: sort its rows", "rows", rows_of("plan", plan, "", "before"))?;
    expect(sorted["matching"].clone(), size)?;
    let found = ask("Page: search its rows", "rows", rows_of("plan", plan, &product_id(size), "problems"))?;
    expect(found["matching"].clone(), 1)?;
    text(&ask("Page: download its workbook", "sheet", json!({ "planId": plan }))?, "base64")?;

    let checks = opened["findings"].as_array().into_iter().flatten().map(|finding| &finding["code"]);
    let choices = json!({
        "planId": plan, "ticket": opened["ticket"], "overwrites": false,
        "accepted": checks.collect::<Vec<_>>(), "leftOutFindings": [], "leftOutWrites": [1],
    });
    expect(ask("Page: leave a row out", "weigh", choices.clone())?["writes"].clone(), size - 1)?;
    let run = &trial.time("Page: approve, and follow to the end", || page.approve_and_follow(&choices))?;

    let mut ask =
        |case: &str, operation: &str, input: Value| trial.time(case, || page.ask(operation, &input));
    let changed = ask("Page: a run's rows", "rows", rows_of("run", run, "", "problems"))?;
    expect(changed["matching"].clone(), size - 1)?;
    expect(ask("Page: history", "history", json!({ "limit": 20 }))?["runs"][0]["written"].clone(), size - 1)?;
    let past =
        ask("Page: one product's history", "changesOf", json!({ "id": product_id(size), "limit": 20 }))?;
    expect(past["changes"].as_array().map(Vec::len), Some(1))?;
    text(&ask("Page: plan an undo", "undo", json!({ "runId": run, "writes": [] }))?, "planId")?;
    let export = json!({ "organizationId": ORGANIZATION, "input": { "kind": "products" } });
    text(&ask("Page: export products", "export", export)?, "base64").map(drop)
}

fn rows_of(source: &str, id: &Value, search: &str, order: &str) -> Value {
    json!({ source: id, "search": search, "filter": "", "order": order, "descending": false, "offset": 0, "limit": 50 })
}

/// `scapi-run review`, and a session with it.
struct Page {
    server: Child,
    origin: String,
    session: String,
    client: reqwest::Client,
    runtime: Runtime,
}

impl Page {
    fn open(trial: &Trial) -> Result<Self> {
        let (client, runtime) = (reqwest::Client::builder().no_proxy().build()?, Runtime::new()?);
        let server = trial.scapi_run(&["review"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut page = Self { server, origin: String::new(), session: String::new(), client, runtime };
        let mut link = String::new();
        BufReader::new(page.server.stdout.as_mut().ok_or("it has no output")?).read_line(&mut link)?;
        let (origin, key) = link.trim().split_once("/#/?key=").ok_or("it printed no link")?;
        page.origin = origin.to_owned();
        page.session = text(&page.post("sign-in/finish", &json!({ "link": key }))?, "session")?.to_owned();
        Ok(page)
    }

    fn ask(&self, operation: &str, input: &Value) -> Result<Value> {
        self.post(&format!("operations/{operation}"), input)
    }

    /// Gives the run's id.
    fn approve_and_follow(&self, choices: &Value) -> Result<Value> {
        let mut run = self.ask("approve", choices)?;
        loop {
            match text(&self.ask("run", &run)?, "state")? {
                "running" => sleep(POLLING_INTERVAL),
                state => return expect(state, "done").map(|()| run["runId"].take()),
            }
        }
    }

    fn post(&self, path: &str, input: &Value) -> Result<Value> {
        let request = self.client.post(format!("{}/page/{path}", self.origin));
        let request =
            request.header("origin", &self.origin).bearer_auth(&self.session).body(input.to_string());
        let body = self.runtime.block_on(async { request.send().await?.bytes().await })?;
        let answer: Value = serde_json::from_slice(&body)?;
        if answer["error"].is_null() { Ok(answer) } else { Err(answer.to_string().into()) }
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
