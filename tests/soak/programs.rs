//! The programs that take one call and no file, and the one right answer to each. A sound program's holds its own
//! number.

use scapi_demo::{Effect, Fault, Tenant};
use serde_json::{Value, json};

use crate::session::Session;
use crate::tally::{Ending, expect, was_killed};

const HELPERS: &str = r#"const sku = (n) => `SKU-${String(n % 200 + 1).padStart(5, "0")}`;
const product = (operation) => (productId, body) =>
  scapi.call(`product/products/${operation}Product`, {params: {productId}, body});
const [read, update, remove] = ["get", "update", "delete"].map(product);"#;

/// Each with the code that must end it.
const MISBEHAVING: [(&str, &str); 13] = [
    ("throw new Error('no')", "SCAPI_PROGRAM_ERROR"),
    ("const deeper = () => 1 + deeper(); deeper()", "SCAPI_PROGRAM_ERROR"),
    ("return (", "SCAPI_SYNTAX_ERROR"),
    ("await new Promise(() => {})", "SCAPI_PROGRAM_STALLED"),
    ("const kept = []; for (;;) kept.push(new Array(1e5).fill(1.5))", "SCAPI_MEMORY_LIMIT"),
    ("return 'x'.repeat(1e6)", "SCAPI_RESULT_TOO_LARGE"),
    ("for (;;) console.log('x'.repeat(1000))", "SCAPI_CONSOLE_LIMIT"),
    (
        "await Promise.all(Array.from({length: 21}, () => scapi.request({}).catch(() => {}))); await remove(sku(n))",
        "SCAPI_CALL_LIMIT",
    ),
    ("await fetch('http://127.0.0.1:9')", "SCAPI_DIRECT_NETWORK_DISABLED"),
    ("await remove(sku(n))", "SCAPI_SAFETY_BLOCKED"),
    ("read('STALL'); return 1", "SCAPI_MISSING_AWAIT"),
    ("await read('ENDLESS')", "SCAPI_RESPONSE_TOO_LARGE"),
    ("await update('RESET', {c_number: n})", "SCAPI_NETWORK_ERROR"),
];
const ENDLESS: [&str; 2] = ["for (;;);", "await read('STALL')"];
/// They are rare, since each holds one of the server's slots, and perhaps a core, until its time is up.
const EXECUTIONS_PER_ENDLESS: usize = 2500;

pub struct Program {
    number: usize,
    /// The parameters of its `tools/call`.
    call: Value,
    /// Its result, or the code of its failure.
    expected: Result<Value, &'static str>,
}

pub fn inject_faults(tenant: &Tenant) {
    tenant.inject(Fault::new(Effect::Stall).path("/STALL"));
    tenant.inject(Fault::new(Effect::EndlessBody).path("/ENDLESS"));
    // Not the read before the write too, whose retries would hold a slot for seconds.
    tenant.inject(Fault::new(Effect::Reset).path("/RESET").method("PATCH"));
}

impl Program {
    pub fn choose(number: usize, random: &mut fastrand::Rng) -> Self {
        if number % EXECUTIONS_PER_ENDLESS == 9 {
            let body = ENDLESS[number / EXECUTIONS_PER_ENDLESS % ENDLESS.len()];
            Self::new(number, body, Err("SCAPI_EXECUTION_TIMEOUT"))
        } else if number % 10 == 9 {
            let (body, code) = random.choice(MISBEHAVING).unwrap();
            Self::new(number, body, Err(code))
        } else {
            Self::sound(number, random)
        }
    }

    pub async fn run(self, session: &Session<'_>) -> Ending {
        let envelope = session.execute(self.call).await;
        let operations = envelope["operations"].as_array().into_iter().flatten();
        for write in operations.filter(|operation| operation["method"] == "PATCH") {
            session.writes.borrow_mut().note_reported(self.number, write["status"].as_str().unwrap());
        }
        match self.expected {
            _ if was_killed(&envelope) => Ok("a program whose worker was killed"),
            Ok(result) => expect(&envelope, json!({ "result": result })).map(|()| "returned"),
            Err(code) => expect(&envelope, json!({ "code": code })).map(|()| code),
        }
    }

    fn sound(n: usize, random: &mut fastrand::Rng) -> Self {
        let sku = |n: usize| format!("SKU-{:05}", n % 200 + 1);
        let returning = |body: &str, result: Value| {
            Self::new(n, &format!("return [n, await (async () => {{{body}}})()]"), Ok(json!([n, result])))
        };
        match random.usize(..10) {
            0 => returning(
                "const found = [globalThis.left, [].left]; globalThis.left = Array.prototype.left = n; return found",
                json!([null, null]),
            ),
            1 => returning(
                "enum Unit { Dozen = 12 } const times = (a: number, b: Unit): number => a * b; return times(n, Unit.Dozen)",
                json!(n * 12),
            ),
            2 => returning("return (await read(sku(n))).data.id", json!(sku(n))),
            3 => returning(
                "return Promise.all([0, 1, 2, 3, 4, 5].map(async (step) => (await read(sku(n + step))).data.id))",
                (n..n + 6).map(sku).collect(),
            ),
            4 => returning(
                r#"const query = {termQuery: {fields: ["id"], operator: "is", values: [sku(n)]}};
                return (await scapi.call("product/products/searchProducts", {body: {query}})).data.hits.map((hit) => hit.id)"#,
                json!([sku(n)]),
            ),
            5 => returning(
                r#"return (await scapi.call("product/shopper-products/getProduct", {params: {id: sku(0)}})).data.id"#,
                json!(sku(0)),
            ),
            6 => returning("return (await update(sku(n), {c_number: n})).data.c_number", json!(n)),
            7 => {
                let mut program =
                    returning("return (await update(sku(n), {c_number: n})).dryRun", json!(true));
                program.call["arguments"]["dryRun"] = true.into();
                program
            }
            // It stops while further pages are being read ahead.
            8 => returning(
                r#"let count = 0;
                for await (const order of scapi.paginate("getOrders", {query: {limit: 5}})) if (++count === 14) break;
                return count"#,
                json!(14),
            ),
            _ => {
                let mut program = returning(
                    r#"const [{path}] = await spec.search("get a campaign"); return path in spec.paths"#,
                    json!(true),
                );
                program.call["name"] = "scapi_search".into();
                program
            }
        }
    }

    fn new(number: usize, body: &str, expected: Result<Value, &'static str>) -> Self {
        Self {
            number,
            call: crate::client::execution(&format!("const n = {number};\n{HELPERS}\n{body}")),
            expected,
        }
    }
}
