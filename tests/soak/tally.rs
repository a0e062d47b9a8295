//! How the errands ended, and what counts as a right answer.

use std::collections::BTreeMap;

use serde_json::Value;

const WRONG_ANSWERS_SHOWN: usize = 5;

/// The kind of right ending, or what was wrong.
pub type Ending = Result<&'static str, String>;

#[derive(Default)]
pub struct Tally {
    pub kills: usize,
    /// The executions that reported a killed worker.
    pub killed: usize,
    right: BTreeMap<&'static str, usize>,
    wrong: usize,
}

impl Tally {
    pub fn record(&mut self, number: usize, ending: Ending) {
        match ending {
            Ok(kind) => *self.right.entry(kind).or_default() += 1,
            Err(fault) => {
                self.wrong += 1;
                if self.wrong <= WRONG_ANSWERS_SHOWN {
                    eprintln!("Execution {number} is wrong: {fault}\n");
                }
            }
        }
    }

    pub fn check(&self) {
        for (kind, count) in &self.right {
            println!("{count:>7} {kind}");
        }
        println!("{:>7} wrong\n", self.wrong);
        println!("Workers killed: {}, of which {} had a program", self.kills, self.killed);
        assert_eq!(self.wrong, 0, "the first wrong answers are above");
        assert!(self.killed <= self.kills, "a kill costs one execution at most");
    }
}

pub fn was_killed(envelope: &Value) -> bool {
    envelope["code"] == "SCAPI_EXECUTION_EXITED"
}

/// `found` may have more members than `wanted`, at any depth of objects. `null` stands for none.
pub fn expect(found: &Value, wanted: Value) -> Result<(), String> {
    fn holds(found: &Value, wanted: &Value) -> bool {
        match wanted {
            Value::Object(members) => members.iter().all(|(name, member)| holds(&found[name], member)),
            _ => found == wanted,
        }
    }
    if holds(found, &wanted) { Ok(()) } else { Err(format!("expected {wanted}\ngot {found}")) }
}
