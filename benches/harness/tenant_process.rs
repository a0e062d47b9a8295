//! `scapi-run demo`, which is as well optimized as the executable, however the harness was built.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::process::{Child, Stdio};

use serde::Deserialize;

use crate::Result;
use crate::stage::{Stage, scapi_run};

pub struct TenantProcess {
    process: Child,
    /// Points a client at it.
    pub environment: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct Greeting {
    environment: BTreeMap<String, String>,
}

impl TenantProcess {
    pub fn start(stage: &Stage, products: usize, orders: usize) -> Result<Self> {
        let mut demo = scapi_run(stage.home());
        demo.args(["demo", "--json", "--products", &products.to_string(), "--orders", &orders.to_string()]);
        let mut tenant = Self { process: demo.stdout(Stdio::piped()).spawn()?, environment: Vec::new() };
        let output = BufReader::new(tenant.process.stdout.as_mut().ok_or("it has no output")?);
        let greeting = Greeting::deserialize(&mut serde_json::Deserializer::from_reader(output))?;
        tenant.environment.extend(greeting.environment);
        Ok(tenant)
    }
}

impl Drop for TenantProcess {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
