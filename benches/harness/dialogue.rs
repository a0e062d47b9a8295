//! A child process that answers a line of JSON with a line of JSON.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value;

use crate::Result;

pub struct Dialogue {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Dialogue {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().ok_or("it has no output")?);
        Ok(Self { child, output })
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    pub fn send(&mut self, message: &Value) -> Result<()> {
        let input = self.child.stdin.as_mut().ok_or("it has no input")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }

    pub fn receive(&mut self) -> Result<Value> {
        let mut line = String::new();
        if self.output.read_line(&mut line)? == 0 {
            return Err("its process ended".into());
        }
        Ok(serde_json::from_str(&line)?)
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        // This closes its input, which tells it to stop.
        let _ = self.child.wait();
    }
}
