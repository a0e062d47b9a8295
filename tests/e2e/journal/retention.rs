//! How long records stay, what happens when there is no room, and `log --prune`.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use uuid::Uuid;

use super::{files, folder, log, updates};
use crate::support::{Client, World, assert_fails, eventually, finish};

const GIB: u64 = 1 << 30;

/// Makes an entry that last changed `days` ago. It is sparse, so its size costs nothing.
fn entry(world: &World, subfolder: &str, name: &str, days: f64, bytes: u64) -> PathBuf {
    let path = world.write(folder(world, subfolder).join(format!("{name}.jsonl")), "");
    let file = File::options().write(true).open(&path).unwrap();
    file.set_len(bytes).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs_f64(days * 86_400.0)).unwrap();
    path
}

fn journal(world: &World, subfolder: &str, days: f64, bytes: u64) -> PathBuf {
    entry(world, subfolder, &format!("20260101T000000.000000Z_{}", Uuid::new_v4()), days, bytes)
}

fn exist<const N: usize>(paths: &[PathBuf; N]) -> [bool; N] {
    paths.each_ref().map(|path| path.exists())
}

fn execute_with_quota(world: &World, quota: &str, code: &str) -> Value {
    finish(world.command().env("SCAPI_JOURNAL_QUOTA_BYTES", quota).args(["--json", "-e", code])).json()
}

fn writes_received(world: &World) -> usize {
    world.tenant.api_requests().iter().filter(|request| request.method == "PATCH").count()
}

#[test]
fn old_entries_go_but_not_running_ones_or_other_files() {
    let world = World::new();
    let kept = [
        journal(&world, "reads", 29.0, 0),
        journal(&world, "writes", 179.0, 0),
        journal(&world, "writes", 200.0, 0),
        entry(&world, "plans", "a1", 29.0, 0),
        world.write(folder(&world, "writes").join("0-notes.txt"), "mine"),
    ];
    let running = File::open(&kept[2]).unwrap();
    running.lock().unwrap();
    let expired = [
        journal(&world, "reads", 31.0, 0),
        journal(&world, "writes", 181.0, 0),
        entry(&world, "plans", "a2", 31.0, 0),
    ];
    assert_eq!(world.result(&updates(&["SKU-00001"])), json!([200]));
    assert_eq!((exist(&kept), exist(&expired)), ([true; 5], [false; 3]));
}

#[test]
fn a_plan_and_change_records_stay_and_go_with_their_journals() {
    for (journal_days, stay) in [(179.0, true), (181.0, false)] {
        let (world, run) = (World::new(), Uuid::new_v4());
        let entries = [
            entry(&world, "writes", &format!("20260101T000000.000000Z_{run}"), journal_days, 0),
            entry(&world, "changes", &format!("run-{run}"), 182.0, 0),
            entry(
                &world,
                "writes",
                &format!("20260101T000000.000000Z_{}_a1", Uuid::new_v4()),
                journal_days,
                0,
            ),
            entry(&world, "changes", "plan-a1", 182.0, 0),
            entry(&world, "plans", "a1", 200.0, 0),
        ];
        world.result(&updates(&["SKU-00001"]));
        assert_eq!(exist(&entries), [stay; 5]);
    }
}

#[test]
fn many_reads_push_out_older_reads_and_no_write() {
    let world = World::new();
    let write = journal(&world, "writes", 2.0, 0);
    let reads: Vec<_> = (1..=520).map(|age| journal(&world, "reads", f64::from(age) / 1000.0, 0)).collect();
    let mut client = Client::serve(world.command(), &[]);
    client.execute("1");
    eventually("500 are left", || files(&world, "reads").len() == 500);
    assert!(write.exists() && reads[498].exists() && !reads[499].exists());
}

#[test]
fn each_pool_makes_room_among_its_own_oldest() {
    let world = World::new();
    let reads = [1.0, 2.0].map(|days| journal(&world, "reads", days, 200 << 20));
    let writes = [29.0, 31.0, 32.0].map(|days| journal(&world, "writes", days, 3 * GIB));
    let simulated = [1.0, 2.0].map(|days| journal(&world, "simulated-runs", days, GIB + 1));
    assert_eq!(world.execute_with(&["--demo"], &updates(&["SKU-00001"]))["result"], json!([200]));
    assert_eq!((exist(&reads), exist(&writes), exist(&simulated)), ([true; 2], [true; 3], [true, false]));
    assert_eq!(files(&world, "writes").len(), 3);

    assert_eq!(world.result(&updates(&["SKU-00001"])), json!([200]));
    assert_eq!((exist(&reads), exist(&writes)), ([true, false], [true, true, false]));
}

#[test]
fn no_number_of_runs_evicts_a_recent_write() {
    let world = World::new();
    let old = journal(&world, "writes", 31.0, 0);
    (0..5010).for_each(|_| drop(journal(&world, "writes", 29.0, 0)));
    world.result(&updates(&["SKU-00001"]));
    assert_eq!((old.exists(), files(&world, "writes").len()), (false, 5011));
}

#[test]
fn with_no_room_writes_stop_until_a_prune_and_the_rest_goes_on() {
    let world = World::new();
    let recent = journal(&world, "writes", 29.0, 8 * GIB);
    let write = r#"await scapi.call("product/products/getProduct", {params: {productId: "SKU-00001"}});
        await scapi.call("product/products/updateProduct", {params: {productId: "SKU-00001"}, body: {brand: "A"}})"#;
    let refused = world.execute(write);
    assert_fails(&refused, "SCAPI_JOURNAL_FULL", &["log --prune --older-than"]);
    assert_eq!(refused["operations"][0]["httpStatus"], 200);
    assert_eq!((recent.exists(), writes_received(&world)), (true, 0));
    assert!(world.run(&["doctor"]).stdout.contains("the journal is full"));
    for flag in ["--demo", "--dry-run"] {
        assert_eq!(world.execute_with(&[flag], write)["code"], Value::Null);
    }

    let pruned = world.run(&["log", "--prune", "--older-than", "7d"]).stdout;
    assert_eq!(pruned, "Removed 1 run (1 with real writes), 0 plans and 0 change records: 8.00 GiB.\n");
    assert_eq!((&world.execute(write)["code"], writes_received(&world)), (&Value::Null, 1));
}

#[test]
fn a_run_that_fills_the_journal_stops_writing_and_loses_no_record() {
    let world = World::new();
    let earlier = world.execute(&updates(&["SKU-00002"]))["executionId"].clone();
    let envelope = execute_with_quota(&world, "20000", &updates(&["SKU-00001"; 60]));
    let endings = envelope["result"].as_array().unwrap_or_else(|| panic!("{envelope}"));
    let sent = endings.iter().take_while(|ending| **ending == 200).count();
    assert!(
        (3..30).contains(&sent) && endings[sent..].iter().all(|code| code == "SCAPI_JOURNAL_FULL"),
        "{envelope}"
    );
    assert_eq!(writes_received(&world), 1 + sent);
    let listed = log(&world, &["--writes"]);
    assert_eq!((&listed[0]["writes"], &listed[0]["notSentWrites"]), (&json!(sent), &json!(60 - sent)));
    assert_eq!(listed[1]["executionId"], earlier);
}

#[test]
fn the_quota_comes_from_the_process_alone_and_must_be_a_number() {
    let world = World::new();
    let write =
        r#"scapi.call("product/products/updateProduct", {params: {productId: "SKU-00001"}, body: {}})"#;
    let envelope = execute_with_quota(&world, "8GB", write);
    assert!(envelope["error"].as_str().unwrap().contains("SCAPI_JOURNAL_QUOTA_BYTES"), "{envelope}");
    assert_eq!(writes_received(&world), 0);
    world.write(".env", "SCAPI_JOURNAL_QUOTA_BYTES=1\n");
    assert_eq!(world.result(&updates(&["SKU-00001"])), json!([200]));
}

#[test]
fn pruning_removes_what_it_says_and_spares_the_recent_and_the_running() {
    let world = World::new();
    let simulated =
        [journal(&world, "simulated-runs", 8.0, 1), entry(&world, "simulated-plans", "a0", 8.0, 1)];
    let real = [
        journal(&world, "reads", 8.0, 10),
        journal(&world, "writes", 8.0, 10),
        entry(&world, "plans", "a1", 9.0, 10),
        entry(&world, "changes", "plan-a1", 8.0, 10),
    ];
    let kept = [
        entry(&world, "plans", "a2", 9.0, 0),
        entry(&world, "changes", "plan-a2", 6.0, 0),
        entry(&world, "plans", "a3", 9.0, 0),
        entry(&world, "changes", "plan-a3", 8.0, 0),
    ];
    let applying = File::open(&kept[3]).unwrap();
    applying.lock().unwrap();
    let prune = |flags: &[&str]| world.run(&[&["log", "--prune", "--older-than", "7d"], flags].concat());

    for flags in
        [&["--instance", "staging"][..], &["--read-only"], &["--writes"], &["--caller", "a"], &["716f"]]
    {
        assert_eq!(prune(flags).code, Some(2), "{flags:?}");
    }
    for flags in [&["--prune"][..], &["--older-than", "7d"], &["--prune", "--older-than", "7"]] {
        assert_eq!(world.run(&[&["log"], flags].concat()).code, Some(2), "{flags:?}");
    }
    assert!(prune(&["--dry-run"]).stdout.starts_with("Would remove 3 runs (1 with real writes), 2 plans"));
    assert_eq!((exist(&simulated), exist(&real)), ([true; 2], [true; 4]));
    prune(&["--demo"]);
    assert_eq!((exist(&simulated), exist(&real)), ([false; 2], [true; 4]));
    assert_eq!(
        prune(&[]).stdout,
        "Removed 2 runs (1 with real writes), 1 plan and 1 change record: 40 B. Kept 1 still running.\n"
    );
    assert_eq!((exist(&real), exist(&kept)), ([false; 4], [true; 4]));
}
