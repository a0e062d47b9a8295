//! Each promise of `docs/security.md` cites a test that exists.

use std::path::Path;

#[test]
fn every_cited_test_exists() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let page = std::fs::read_to_string(docs.join("security.md")).unwrap();
    let links = page.split("[`").skip(1).filter_map(|link| link.split_once(')')?.0.split_once("`]("));
    let mut cited = 0;
    for (name, file) in links.filter(|(_, file)| file.ends_with(".rs")) {
        let source = std::fs::read_to_string(docs.join(file)).unwrap();
        assert!(file.ends_with(name) || source.contains(&format!("fn {name}(")), "no {name} in {file}");
        cited += 1;
    }
    assert!(cited > 30, "only {cited} citations were understood");
}
