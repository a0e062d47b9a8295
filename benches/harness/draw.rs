//! Small programs drawn at random, so that no text can have been rehearsed or cached.
//!
//! A file of `benches/programs/varied` holds function bodies, with a blank line between two. Words that start
//! with `$` are filled in, and what stands between `«` and `»` is TypeScript.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    TypeScript,
    Statements,
    Request,
    Search,
}

pub struct Program {
    pub kind: Kind,
    /// As an assistant would send it.
    pub as_written: String,
    /// One JavaScript function, which is all that a peer takes.
    pub plain: String,
}

/// Words to search for, and an operation that any search must find by them. Little words would slow the peers' search.
const TASKS: [(&str, &str); 8] = [
    ("create coupon", "createCoupon"),
    ("delete campaign", "deleteCampaign"),
    ("purge cache", "cachePurge"),
    ("get role users", "getRoleUsers"),
    ("create code version", "createCodeVersion"),
    ("delete gift certificate", "deleteGiftCertificate"),
    ("assign product category", "assignProductToCategory"),
    ("get search suggestions", "getSearchSuggestions"),
];

impl Kind {
    pub const ALL: [Self; 4] = [Self::TypeScript, Self::Statements, Self::Request, Self::Search];

    pub fn name(self) -> &'static str {
        match self {
            Self::TypeScript => "TypeScript",
            Self::Statements => "plain statements",
            Self::Request => "a request",
            Self::Search => "a search",
        }
    }

    fn bodies(self) -> Vec<&'static str> {
        let text = match self {
            Self::TypeScript => include_str!("../programs/varied/typescript.txt"),
            Self::Statements => include_str!("../programs/varied/statements.txt"),
            Self::Request => include_str!("../programs/varied/requests.txt"),
            Self::Search => include_str!("../programs/varied/searches.txt"),
        };
        text.split("\n\n").collect()
    }

    fn draw(self, random: &mut Rng) -> Program {
        let bodies = self.bodies();
        let body = fill_in(bodies[random.usize(..bodies.len())], random);
        let (typed, untyped): (String, String) =
            (body.replace(['«', '»'], ""), body.split(['«', '»']).step_by(2).collect());
        let function = |body: &str| format!("async () => {{\n{body}\n}}");
        let is_bare = self == Self::Statements || random.bool();
        Program {
            kind: self,
            as_written: if is_bare { typed } else { function(&typed) },
            plain: function(&untyped),
        }
    }
}

/// So many programs of each kind, in a random order.
pub fn programs(of_each_kind: usize) -> Vec<Program> {
    let mut random = Rng::new();
    let mut kinds = Kind::ALL.repeat(of_each_kind);
    random.shuffle(&mut kinds);
    kinds.into_iter().map(|kind| kind.draw(&mut random)).collect()
}

fn fill_in(body: &str, random: &mut Rng) -> String {
    let (task, operation) = TASKS[random.usize(..TASKS.len())];
    [
        ("$NAME", format!("found{}", random.u32(..))),
        ("$N", random.u32(10..60).to_string()),
        ("$M", random.u32(2..10).to_string()),
        ("$SKU", format!("SKU-{:05}", random.u32(1..=200))),
        ("$ORDER", format!("{:08}", random.u32(1001..=1400))),
        ("$TASK", task.to_owned()),
        ("$OPERATION", operation.to_owned()),
    ]
    .iter()
    .fold(body.to_owned(), |body, (word, value)| body.replace(word, value))
}
