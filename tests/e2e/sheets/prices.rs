//! Prices: books, currencies, quantities and dates.

use scapi_demo::Options;
use serde_json::{Value, json};

use super::{BOOKS, apply, edit, export, import, read, review, write, writes};
use crate::support::{World, assert_fails};

const LIST: &str = "usd-list-prices";
const SALE: &str = "usd-sale-prices";
const EURO: &str = "eur-list-prices";

/// Each tier of an entry, as its dates, its quantity and its price.
fn tiers(world: &World, book: &str, sku: &str) -> Value {
    let entry = read(world, &format!("{BOOKS}/{book}/price-book-entries/{sku}"));
    let mut tiers = Vec::new();
    for table in entry["priceTables"].as_array().into_iter().flatten() {
        for tier in table["tiers"].as_array().unwrap() {
            tiers.push(json!([
                table["validFrom"],
                table["validTo"],
                tier["quantity"],
                tier["amount"]["value"]
            ]));
        }
    }
    tiers.into()
}

fn set_tiers(world: &World, book: &str, sku: &str, prices: &[(u8, f64)]) {
    let tier = |(quantity, value): &(u8, f64)| json!({"type": "amount", "quantity": quantity, "amount": {"currencyMnemonic": "USD", "value": value}});
    let entry =
        json!({"productId": sku, "priceTables": [{"tiers": prices.iter().map(tier).collect::<Vec<_>>()}]});
    write(world, "PUT", &format!("{BOOKS}/{book}/price-book-entries/{sku}"), entry);
}

#[test]
fn an_edited_price_meets_only_edits_of_that_price() {
    let world = World::new();
    set_tiers(&world, LIST, "SKU-00005", &[(1, 20.5), (10, 18.5)]);
    set_tiers(&world, SALE, "SKU-00006", &[(1, 5.5)]);
    export(&world, &format!("prices --book {LIST},{SALE} -o a.csv"));
    set_tiers(&world, LIST, "SKU-00001", &[(1, 164.99), (10, 140.5)]);
    set_tiers(&world, LIST, "SKU-00002", &[(1, 55.5)]);
    set_tiers(&world, SALE, "SKU-00003", &[(1, 130.5)]);
    edit(
        &world,
        "a.csv",
        "const [, , list, sale, quantity] = columns;
         row('SKU-00001')[list] = 160.5;
         row('SKU-00002')[list] = 50.5;
         row('SKU-00003')[sale] = 120.5;
         rows.push({...row('SKU-00005'), [quantity]: 50, [list]: 15.5});
         rows.find((row) => row[quantity] === '10')[quantity] = 12;
         delete row('SKU-00006')[sale];",
    );
    apply(&world, &import(&world, "a.csv"), json!({"applied": 3, "conflict": 2}));
    assert_eq!(tiers(&world, LIST, "SKU-00001"), json!([[null, null, 1, 160.5], [null, null, 10, 140.5]]));
    assert_eq!(tiers(&world, LIST, "SKU-00002"), json!([[null, null, 1, 55.5]]));
    assert_eq!(tiers(&world, SALE, "SKU-00003"), json!([[null, null, 1, 130.5]]));
    assert_eq!(
        tiers(&world, LIST, "SKU-00005"),
        json!([[null, null, 1, 20.5], [null, null, 12, 18.5], [null, null, 50, 15.5]])
    );
    assert_eq!(tiers(&world, SALE, "SKU-00006"), json!([]));
}

#[test]
fn a_lookups_error_that_is_passed_over_deletes_no_price() {
    let world = World::new();
    export(&world, &format!("prices --book {LIST} --category tents -o a.csv"));
    edit(&world, "a.csv", "rows[0][columns[2]] = 'n/a'");
    assert_fails(&import(&world, "a.csv"), "SCAPI_TABLE_INVALID", &["--blank n/a"]);
    assert_eq!(writes(&import(&world, "a.csv --blank n/a")), [] as [Value; 0]);
    assert_fails(
        &import(&world, &format!("a.csv --book {SALE}")),
        "SCAPI_USAGE_INVALID",
        &["was exported with"],
    );
}

#[test]
fn several_books_are_filled_from_one_sheet_in_each_layout() {
    let world = World::new();
    let both = format!(" --book {SALE},{EURO}");
    for (sheet, flags) in [
        (format!("SKU;Price book;Price\nSKU-00001;{SALE};$150\nSKU-00001;{EURO};139,50 €\n"), ""),
        (format!("SKU;Price ({SALE});{EURO}\nSKU-00001;150;139,50\n"), ""),
        ("SKU;Currency;Price\nSKU-00001;USD;150\nSKU-00001;eur;139,50\n".to_owned(), &both),
        ("SKU;USD;Price (EUR)\nSKU-00001;150;139,50\n".to_owned(), &both),
    ] {
        world.write("a.csv", &sheet);
        let amount = |write: &Value| write[2]["priceTables"][0]["tiers"][0]["amount"].clone();
        let amounts: Vec<_> =
            writes(&import(&world, &format!("prices a.csv{flags}"))).iter().map(amount).collect();
        let wanted =
            json!([{"currencyMnemonic": "USD", "value": 150}, {"currencyMnemonic": "EUR", "value": 139.5}]);
        assert_eq!(Value::from(amounts), wanted, "{sheet}");
    }
    world.write("a.csv", "SKU,Price\nSKU-00001,5\n");
    assert_fails(
        &import(&world, &format!("prices a.csv{both}")),
        "SCAPI_TABLE_INVALID",
        &["row 2", "which price book"],
    );
    world.write("a.csv", include_str!("../tables/fixtures/mishaps/currency-column.csv"));
    let words = ["row 2", "\"JPY\", but usd-list-prices is in USD", "row 3"];
    assert_fails(&import(&world, &format!("prices a.csv --book {LIST}")), "SCAPI_TABLE_INVALID", &words);
}

#[test]
fn a_rows_quantity_and_dates_make_that_tier_on_those_days() {
    let world = World::new();
    world.write("a.csv", include_str!("../tables/fixtures/mishaps/quantity-and-dates.csv"));
    let arguments = format!("prices a.csv --book {LIST}");
    assert_fails(&import(&world, &arguments), "SCAPI_TABLE_INVALID", &["has no time zone", "--time-zone"]);
    apply(
        &world,
        &import(&world, &format!("{arguments} --time-zone America/New_York")),
        json!({"applied": 1}),
    );
    let (from, to) = ("2027-11-26T05:00:00.000Z", "2027-11-30T05:00:00.000Z");
    assert_eq!(
        tiers(&world, LIST, "SKU-00001"),
        json!([[null, null, 1, 164.99], [from, to, 1, 164.99], [from, to, 10, 99]])
    );
}

#[test]
fn a_sale_keeps_the_standing_price_and_minds_daylight_saving() {
    let world = World::new();
    export(&world, &format!("prices --book {LIST} --time-zone Europe/Berlin -o a.csv"));
    edit(&world, "a.csv", "row('SKU-00001')[columns[2]] = 140");
    for (flags, words) in [
        ("--from 2027-03-28T02:30", "doesn't occur in Europe/Berlin"),
        ("--from 2027-10-31T02:30", "occurs twice"),
        ("--from 2027-02-30", "is no time"),
        ("--from 2027-11-26 --to 2027-11-25", "`--to` must be later"),
    ] {
        assert_fails(&import(&world, &format!("a.csv {flags}")), "SCAPI_USAGE_INVALID", &[words]);
    }
    apply(&world, &import(&world, "a.csv --from 2027-10-29T09:00 --to 2027-10-31"), json!({"applied": 1}));
    let sale = json!(["2027-10-29T07:00:00.000Z", "2027-10-31T23:00:00.000Z", 1, 140]);
    assert_eq!(tiers(&world, LIST, "SKU-00001"), json!([[null, null, 1, 164.99], sale]));
    assert_eq!(tiers(&world, LIST, "SKU-00002"), json!([[null, null, 1, 56.99]]));
}

#[test]
fn the_cost_follows_the_sheet() {
    let world = World::with(Options { products: 50_000, ..Options::default() });
    let rows: String = (1..=45).map(|number| format!("SKU-{number:05},9.99\n")).collect();
    world.write("a.csv", format!("SKU,Price\n{rows}"));
    assert_eq!(import(&world, &format!("prices a.csv --book {LIST}"))["result"]["changed"], 45);
    let reads = world
        .tenant
        .api_requests()
        .iter()
        .filter(|request| request.path.contains("price-book-entries"))
        .count();
    assert!(reads <= 50, "{reads}");
}

#[test]
fn an_exported_end_is_the_last_day_as_it_was_typed_and_the_review_tells_of_a_move_and_a_removal() {
    let world = World::new();
    let ends = ["2099-11-29", "2099-11-29", "2099-11-29 18:30:00", "2099-11-01T05:30:00.000Z"];
    let rows: String =
        (1..).zip(ends).map(|(number, end)| format!("SKU-0000{number},50,2099-10-26,{end}\n")).collect();
    world.write("sale.csv", format!("SKU,Price,From,To\n{rows}"));
    let zone = "--time-zone America/New_York";
    apply(&world, &import(&world, &format!("prices sale.csv --book {LIST} {zone}")), json!({"applied": 4}));

    for file in ["a.csv", "a.xlsx"] {
        export(&world, &format!("prices --book {LIST} {zone} -o {file}"));
        assert_eq!(writes(&import(&world, file)), [] as [Value; 0]);
        assert_eq!(edit(&world, file, "return rows.flatMap((row) => row[columns[5]] ?? [])"), json!(ends));
    }
    edit(
        &world,
        "a.csv",
        "const sales = rows.filter((row) => row[columns[5]]);
         sales[0][columns[5]] = '2099-12-01';
         delete sales[1][columns[2]];",
    );
    let planned = import(&world, "a.csv");
    let shown = review(&world, &planned);
    for words in
        ["1 gets other dates or quantities. 1 is removed.", "until 2099-12-02", "50.00 USD -> (none)"]
    {
        assert!(shown.contains(words), "no {words} in {shown}");
    }
    apply(&world, &planned, json!({"applied": 2}));
    assert_eq!(tiers(&world, LIST, "SKU-00001")[1][1], "2099-12-02T05:00:00.000Z");
}

#[test]
fn the_hint_at_an_open_check_names_the_write_to_skip_and_not_its_row() {
    let world = World::new();
    world.write("a.csv", "SKU,Price\nSKU-00001,160\nSKU-00002,4.95\n");
    let planned = import(&world, &format!("prices a.csv --book {LIST}"));
    let apply = ["apply", planned["planId"].as_str().unwrap(), "--yes", "--json"];
    assert_fails(&world.run(&apply).json(), "SCAPI_FINDINGS_OPEN", &["with --skip 2,"]);
    let summary = &world.run(&[&apply[..], &["--skip", "2"]].concat()).json()["summary"];
    assert_eq!((&summary["applied"], &summary["skipped"]), (&json!(1), &json!(1)));
}

#[test]
fn a_standing_price_that_gives_way_to_a_sale_counts_as_removed() {
    let world = World::new();
    let program = "const params = {priceBookId: 'usd-list-prices', productId: 'SKU-00001'};
        const {priceTables} = (await scapi.call('getPriceBookEntry', {params})).data;
        Object.assign(priceTables[0], {validFrom: '2099-11-26T00:00:00Z', validTo: '2099-11-29T00:00:00Z'});
        await scapi.call('updatePriceBookEntry', {params, body: {productId: 'SKU-00001', priceTables}})";
    let planned = world.run(&["plan", "--json", "-e", program]).json();
    let headline = planned["summary"]["headlines"][0].as_str().unwrap();
    assert!(headline.ends_with("1 is dated. 1 is removed."), "{headline}");
}
