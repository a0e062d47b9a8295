//! Reads operations.txt, one API at a time and only when that API is asked about.

use std::sync::{LazyLock, OnceLock};

use super::facts::{Facts, Text, Verb};

static SECTIONS: LazyLock<Vec<Section>> = LazyLock::new(|| {
    let sections = include_str!("operations.txt").split("\n[").filter_map(|text| text.split_once("]\n"));
    sections.map(|(api, text)| Section { api, text, rows: OnceLock::new() }).collect()
});

/// One API's part of the table.
pub(super) struct Section {
    pub api: Text,
    text: Text,
    rows: OnceLock<Vec<Row>>,
}

/// One operation.
#[derive(Debug)]
pub(super) struct Row {
    pub method: Text,
    /// The full path's segments, starting with the empty one before the first slash.
    pub segments: Vec<Text>,
    pub verb: Verb,
    pub facts: Facts,
    /// Every method of this path, with its verb.
    pub siblings: Vec<(Text, Verb)>,
}

pub(super) fn sections() -> &'static [Section] {
    &SECTIONS
}

/// The row for a path or a path template. Where two fit, literal text wins, judged from the left.
pub(super) fn find(method: &str, path: &str) -> Option<&'static Row> {
    let within = path.strip_prefix('/')?;
    let holds =
        |section: &&Section| within.strip_prefix(section.api).is_some_and(|rest| rest.starts_with('/'));
    let rows = sections().iter().find(holds)?.rows();
    let segments: Vec<&str> = path.split('/').collect();
    rows.iter()
        .filter(|row| row.method == method && row.fits(&segments))
        .min_by(|a, b| a.placeholder_marks().cmp(b.placeholder_marks()))
}

/// The row for a contract's template. A contract may have routes that the table lacks: its
/// `products/bulk` is not our `products/{productId}`.
pub(super) fn find_template(method: &str, template: &str) -> Option<&'static Row> {
    find(method, template).filter(|row| row.placeholder_marks().eq(template.split('/').map(is_placeholder)))
}

/// The method and the full path template of every operation in the table.
pub fn classed_operations() -> Vec<(&'static str, String)> {
    sections().iter().flat_map(Section::rows).map(|row| (row.method, row.segments.join("/"))).collect()
}

pub(super) fn is_placeholder(segment: &str) -> bool {
    segment.starts_with('{')
}

impl Row {
    fn fits(&self, segments: &[&str]) -> bool {
        let fits = |(wanted, found): (&Text, &&str)| {
            wanted == found || (is_placeholder(wanted) && !found.is_empty())
        };
        self.segments.len() == segments.len() && self.segments.iter().zip(segments).all(fits)
    }

    fn placeholder_marks(&self) -> impl Iterator<Item = bool> {
        self.segments.iter().map(|segment| is_placeholder(segment))
    }

    /// The text that `path` has for a placeholder such as `{id}`, still percent-encoded.
    pub fn text_for<'a>(&self, placeholder: &str, path: &'a str) -> Option<&'a str> {
        path.split('/').nth(self.segments.iter().position(|segment| *segment == placeholder)?)
    }

    /// Another template of the same API, filled in from `path`.
    pub fn fill(&self, template: &str, path: &str) -> String {
        let up_to_organization = path.split('/').take(6);
        let rest = template.split('/').map(|segment| {
            if is_placeholder(segment) { self.text_for(segment, path).unwrap_or(segment) } else { segment }
        });
        up_to_organization.chain(rest).collect::<Vec<_>>().join("/")
    }
}

impl Section {
    pub fn rows(&self) -> &[Row] {
        self.rows.get_or_init(|| {
            let (mut rows, mut first_of_path) = (Vec::new(), 0);
            for line in self.text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
                let parsed = if line.starts_with(' ') {
                    add_fact(&mut rows[first_of_path..], line)
                } else {
                    first_of_path = rows.len();
                    self.add_path(&mut rows, line)
                };
                // The table is part of the executable, and a test reads all of it.
                assert!(parsed.is_some(), "operations.txt has a bad line: {line}");
            }
            rows
        })
    }

    /// Takes in a line such as `stores/{id}  GET reads, PUT replaces`.
    fn add_path(&self, rows: &mut Vec<Row>, line: Text) -> Option<()> {
        let (template, verbs) = line.split_once(' ')?;
        let mut segments = vec![""];
        segments.extend(self.api.split('/'));
        if !template.starts_with('/') {
            segments.extend(["organizations", "{organizationId}"]);
        }
        segments.extend(template.trim_start_matches('/').split('/'));
        let siblings = verbs.split(',').map(|pair| {
            let (method, verb) = pair.trim().split_once(' ')?;
            Some((method, Verb::parse(verb)?))
        });
        let siblings: Vec<_> = siblings.collect::<Option<_>>()?;
        rows.extend(siblings.iter().map(|&(method, verb)| Row {
            method,
            segments: segments.clone(),
            verb,
            facts: Facts::default(),
            siblings: siblings.clone(),
        }));
        Some(())
    }
}

/// Takes in a line such as `PATCH partly type: A sentence.` for the rows of one path.
fn add_fact(rows: &mut [Row], line: Text) -> Option<()> {
    let (head, value) = line.split_once(": ")?;
    let words: Vec<Text> = head.split_whitespace().collect();
    let is_method = |word: &&Text| rows.iter().any(|row| row.method == **word);
    let (methods, rest) = words.split_at(words.iter().take_while(is_method).count());
    let (name, subjects) = rest.split_first()?;
    rows.iter_mut()
        .filter(|row| methods.is_empty() || methods.contains(&row.method))
        .try_for_each(|row| row.facts.add(name, subjects, value))
}
