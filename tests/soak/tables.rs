//! A program that reads a table from a granted folder and writes another, which must be there whole or not at all.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::client::execution;
use crate::session::Session;
use crate::tally::{Ending, expect, was_killed};

const ROWS: usize = 20;
const OLD_CONTENT: &[u8] = b"what was there before\n";

/// Returns what it reads back from its own file.
const DOUBLE: &str = r#"async ({ source, destination, fails }) => {
  const columns = { sku: "text", stock: "number" }, rows = [], written = [];
  for await (const { sku, stock } of files.read(source, { columns })) rows.push({ sku, stock: 2 * stock });
  await files.write(destination, rows);
  if (fails) throw new Error("after the write");
  for await (const { sku, stock } of files.read(destination, { columns })) written.push([sku, stock]);
  return written;
}"#;

pub async fn write_into_granted_folder(
    session: &Session<'_>,
    number: usize,
    random: &mut fastrand::Rng,
) -> Ending {
    let name = format!("out/stock-{number}.{}", random.choice(["csv", "tsv", "xlsx", "jsonl"]).unwrap());
    let (path, fails) = (session.world.project().join(&name), random.usize(..5) == 0);
    let before = random.bool().then(|| OLD_CONTENT.to_vec());
    before.iter().for_each(|content| fs::write(&path, content).unwrap());

    let envelope = double_stock(session, number, &name, fails).await;
    let after = fs::read(&path).ok();
    after.iter().for_each(|_| fs::remove_file(&path).unwrap());
    if !fails && !was_killed(&envelope) {
        let content = after.ok_or_else(|| format!("{name} is missing: {envelope}"))?;
        return expect_whole(&envelope, number, &path, &content).map(|()| "a table read, and one written");
    }
    if after != before {
        return Err(format!("a run that failed changed {name}: {envelope}"));
    }
    if !was_killed(&envelope) {
        expect(&envelope, json!({ "code": "SCAPI_PROGRAM_ERROR", "files": null }))?;
    }
    Ok("a table not written, since its program failed or was killed")
}

pub async fn export(session: &Session<'_>, number: usize, random: &mut fastrand::Rng) -> Ending {
    let name = format!("stock-{number}.{}", random.choice(["csv", "xlsx"]).unwrap());
    let envelope = double_stock(session, number, &name, false).await;
    if was_killed(&envelope) {
        return expect(&envelope, json!({ "files": null })).map(|()| "an export whose worker was killed");
    }
    let path = Path::new(envelope["files"][0]["path"].as_str().unwrap_or_default());
    let content = fs::read(path).map_err(|error| format!("{error}: {envelope}"))?;
    // Whatever is left among the exports at the end was never reported.
    fs::remove_file(path).unwrap();
    expect_whole(&envelope, number, path, &content).map(|()| "a table read, and one exported")
}

async fn double_stock(session: &Session<'_>, number: usize, destination: &str, fails: bool) -> Value {
    let source = format!("in/stock-{number}.csv");
    let lines: String = rows(number, 1).map(|(sku, stock)| format!("{sku},{stock}\n")).collect();
    let path = session.world.write(&source, format!("sku,stock\n{lines}"));
    let mut call = execution(DOUBLE);
    call["arguments"]["input"] = json!({ "source": source, "destination": destination, "fails": fails });
    let envelope = session.execute(call).await;
    fs::remove_file(path).unwrap();
    envelope
}

fn rows(number: usize, factor: usize) -> impl Iterator<Item = (String, usize)> {
    (0..ROWS).map(move |row| (format!("Café-{number}-{row}"), factor * (number + row)))
}

fn expect_whole(envelope: &Value, number: usize, path: &Path, content: &[u8]) -> Result<(), String> {
    expect(envelope, json!({ "result": rows(number, 2).collect::<Vec<_>>() }))?;
    expect(&envelope["files"][0], json!({ "rows": ROWS, "bytes": content.len() }))?;
    let delimited = |delimiter| {
        let lines: String =
            rows(number, 2).map(|(sku, stock)| format!("{sku}{delimiter}{stock}\n")).collect();
        format!("\u{feff}sku{delimiter}stock\n{lines}")
    };
    let wanted = match path.extension().unwrap().to_str().unwrap() {
        "csv" => delimited(','),
        "tsv" => delimited('\t'),
        "jsonl" => rows(number, 2)
            .map(|(sku, stock)| format!("{}\n", json!({ "sku": sku, "stock": stock })))
            .collect(),
        // The program has read its cells back. A zip archive is whole if it ends with this record, of 22 bytes.
        _ if content.last_chunk::<22>().is_some_and(|end| end.starts_with(b"PK\x05\x06")) => return Ok(()),
        _ => return Err(format!("{} is no whole workbook", path.display())),
    };
    expect(&json!(String::from_utf8_lossy(content)), json!(wanted))
}
