//! A sheet of each kind that somebody made: imported, applied, exported, and imported again untouched.

use std::fs;

use super::trial::{Trial, expect, product_id};
use crate::Result;

struct Kind {
    /// Its name, and the flags that say where it goes.
    arguments: &'static [&'static str],
    headings: &'static str,
    row: fn(usize) -> String,
}

const KINDS: [Kind; 6] = [
    Kind {
        arguments: &["products"],
        headings: "SKU,Brand,Name (de-DE)",
        row: |number| format!("{},Edited,Artikel {number}", product_id(number)),
    },
    Kind {
        arguments: &["prices", "--book", "usd-list-prices"],
        headings: "SKU,Price",
        row: |number| format!("{},{}.37", product_id(number), 20 + number % 200),
    },
    Kind {
        arguments: &["stock", "--list", "outdoor-stock"],
        headings: "SKU,Allocation",
        row: |number| format!("{},{}", product_id(number), 5000 + number % 900),
    },
    Kind {
        arguments: &["categories"],
        headings: "SKU,Category",
        row: |number| format!("{},sale", product_id(number)),
    },
    Kind {
        arguments: &["coupon-codes", "--coupon", "THANKYOU"],
        headings: "Code",
        row: |number| format!("THANKS-N{number}"),
    },
    Kind {
        arguments: &["custom-objects", "--object-type", "NewsletterSubscription"],
        headings: "Key,c_source",
        row: |number| format!("reader{number}@example.com,footer"),
    },
];

pub fn measure(trial: &mut Trial) -> Result<()> {
    for Kind { arguments, headings, row } in KINDS {
        let kind = arguments[0];
        let rows: Vec<_> = (1..=trial.size).map(row).collect();
        fs::write(trial.path("made.csv"), format!("{headings}\n{}\n", rows.join("\n")))?;
        let planned = trial
            .report(&format!("import {kind}"), &[&["import", kind, "made.csv"], &arguments[1..]].concat())?;
        trial.apply(&format!("apply {kind}"), &planned)?;
        let exported = trial
            .report(&format!("export {kind}"), &[&["export", "-o", "export.xlsx"], arguments].concat())?;
        // The store had some of its own.
        expect(exported["result"]["rows"].as_u64() >= Some(trial.size as u64), true)?;
        let untouched = trial.report(&format!("import {kind}, untouched"), &["import", "export.xlsx"])?;
        expect(&untouched["result"]["unchanged"], &exported["result"]["rows"])?;
    }
    let all_days = ["--time-zone", "UTC", "--from", "2020-01-01", "--to", "2100-01-01"];
    let orders = trial
        .report("export orders", &[&["export", "orders", "-o", "orders.xlsx"], &all_days[..]].concat())?;
    expect(orders["result"]["rows"].clone(), trial.size)
}
