//! Takes the lines of a plan, gives them their right id as any forger could, and opens the file as `show` does.
#![no_main]

mod mutation;
mod reader;

use std::sync::LazyLock;

use aws_lc_rs::digest::{SHA256, digest};
use scapi_engine::Code;
use scapi_engine::plans::{PlannedWrite, Review};
use scapi_engine::policy::Action;
use scapi_engine::text::printable;
use serde_json::Value;

use self::reader::{ORGANIZATION, Reader};

static READER: LazyLock<Reader> = LazyLock::new(Reader::new);

libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutation::mutate(bytes, size, max_size, seed)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let lines = text.split('\n').map(|line| line.trim_start_matches('\u{feff}').trim());
    let hashed: String = lines.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect();
    let hash = digest(&SHA256, hashed.as_bytes());
    let id: String = hash.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    let last_line = format!("{{\"id\":\"{id}\"}}\n");

    let review = match READER.open(&[bytes, b"\n", last_line.as_bytes()].concat()) {
        Ok(review) => review,
        Err(refusal) => return assert_eq!(refusal.code, Code::PlanInvalid),
    };
    assert_eq!(review.id(), id);
    check_summary(&review, &hashed);

    let copy = READER.copy(&review);
    assert_eq!(copy, format!("{hashed}{last_line}"));
    let again = READER.open(format!("\u{feff}{}", copy.replace('\n', "\r\n")).as_bytes()).unwrap();
    assert_eq!(format!("{:?}", (again.id(), again.summary())), format!("{:?}", (id, review.summary())));

    let mut random = fastrand::Rng::with_seed(u64::from_le_bytes(*hash.as_ref().first_chunk().unwrap()));
    let mut edited = copy.into_bytes();
    let place = random.usize(..edited.len());
    edited[place] = if edited[place] == b'a' { b'b' } else { b'a' };
    assert!(READER.open(&edited).is_err(), "an edit of byte {place} is accepted");
});

/// Whoever approves the summary has been told of every write, in text that can't fool a terminal.
fn check_summary(review: &Review, hashed: &str) {
    let summary = review.summary();
    for line in summary.whole_screen(&summary.zone(None)).split('\n') {
        assert_eq!(printable(line), line);
    }
    for row in READER.rows(review) {
        let text = row.change_text(&summary.zone(None));
        assert!((1..=summary.writes).contains(&row.write), "{text}");
    }
    // Only the header, the omissions and the end are no writes.
    assert_eq!(summary.writes, hashed.lines().count() - 2 - summary.not_restored.len());
    let shown: Vec<PlannedWrite> = review.writes().unwrap().collect::<Result<_, _>>().unwrap();
    assert_eq!(summary.by_operation.values().sum::<usize>(), shown.len());
    let blocked = shown.iter().filter(|shown| shown.verdict == Action::Block).count();
    assert_eq!(summary.blocked.iter().map(|remark| remark.count).sum::<usize>(), blocked);
    if summary.obstacles.is_empty() {
        check_applicable(review, &shown, hashed);
    }
}

/// A plan with no obstacle stays in our tenant, and policy has seen each of its deletions.
fn check_applicable(review: &Review, shown: &[PlannedWrite], hashed: &str) {
    let summary = review.summary();
    assert_eq!((&*summary.organization_id, &*summary.origin), (ORGANIZATION, "simulated"));
    assert!(shown.iter().map(|shown| shown.number).eq(1..=summary.writes));
    for write in shown {
        assert!(write.verdict == Action::Block || !(write.destroys || write.method == "DELETE"), "{write:?}");
    }
    for line in hashed.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
        let path = line["write"]["path"].as_str().unwrap_or_default();
        if let ["", _, _, _, "organizations", organization, ..] = path.split('/').collect::<Vec<_>>()[..] {
            assert_eq!(organization, ORGANIZATION);
        }
    }
}
