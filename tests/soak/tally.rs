//! What the executions answered, and whether the tenant agrees.

use std::collections::{BTreeMap, HashMap, HashSet};

use scapi_demo::Request;
use serde_json::Value;

use crate::programs::Program;

#[derive(Default)]
pub struct Tally {
    pub kills: usize,
    /// The executions that reported a killed worker.
    killed: usize,
    /// The right answers, by their code.
    right: BTreeMap<&'static str, usize>,
    wrong: Vec<String>,
    /// How far each program says that its write got.
    writes: HashMap<usize, String>,
}

impl Tally {
    pub fn record(&mut self, program: &Program, envelope: &Value) {
        let operations = envelope["operations"].as_array().into_iter().flatten();
        for write in operations.filter(|operation| operation["method"] == "PATCH") {
            self.writes.insert(program.number, write["status"].as_str().unwrap().to_owned());
        }
        match &program.expected {
            Ok(result) if envelope["result"] == *result => *self.right.entry("returned").or_default() += 1,
            Err(code) if envelope["code"] == *code => *self.right.entry(code).or_default() += 1,
            _ if envelope["code"] == "SCAPI_EXECUTION_EXITED" => self.killed += 1,
            expected => self.wrong.push(format!("{}\nexpected {expected:?}\ngot {envelope}", program.call)),
        }
    }

    pub fn check_answers(&self) {
        for (ending, count) in &self.right {
            println!("{count:>7} {ending}");
        }
        println!("{:>7} SCAPI_EXECUTION_EXITED, of {} workers killed", self.killed, self.kills);
        println!("{:>7} wrong\n", self.wrong.len());
        assert!(self.wrong.is_empty(), "the first:\n{}", self.wrong[..self.wrong.len().min(5)].join("\n\n"));
        assert!(self.killed <= self.kills, "a kill costs one execution at most");
    }

    pub fn check_writes(&self, requests: &[Request]) {
        let mut arrived = HashSet::new();
        for write in requests.iter().filter(|it| it.method != "GET" && !it.path.ends_with("-search")) {
            assert_eq!(write.method, "PATCH", "policy blocks every other write");
            let number = write.json()["c_number"].as_u64().unwrap() as usize;
            assert!(arrived.insert(number), "write {number} arrived twice");
            let status = self.writes.get(&number).map(String::as_str);
            assert!(matches!(status, Some("completed" | "unknown")), "write {number} arrived as {status:?}");
        }
        for (number, status) in &self.writes {
            assert!(status != "completed" || arrived.contains(number), "write {number} never arrived");
        }
        println!(
            "Requests: {}, of which {} writes, each sent once and reported",
            requests.len(),
            arrived.len()
        );
    }
}
