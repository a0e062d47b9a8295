//! The tenant's documents, in memory. A table is seeded when first touched, and a row when first read.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::json::text;
use crate::options::Options;
use crate::reply::Reply;
use crate::world::World;

/// Seeded rows past this many are made again at each read, so that a large catalog takes little memory.
const KEPT_ROWS: usize = 2000;

pub type Document = Arc<Value>;

/// A type of document.
pub struct Kind {
    /// As in the slug of its problems: `product` gives `product-not-found`.
    pub name: &'static str,
    pub id_field: &'static str,
    /// What a search may name, separated by spaces. `field=path` finds a field elsewhere in the document.
    pub searchable: &'static str,
    pub owner: Owner,
    /// Makes the table of one owner, such as `RefArch`, `storefront/sale`, or "" for the organization.
    pub seed: fn(World, &str) -> Seed,
}

/// What a kind of document belongs to. Each owner has a table of its own.
pub enum Owner {
    Organization,
    Site,
    Document(&'static Kind),
}

pub enum Seed {
    Documents(Vec<Value>),
    /// So many rows, with the id and the document of each.
    Generated(usize, fn(World, usize) -> String, fn(World, usize) -> Value),
}

impl Kind {
    pub const DEFAULT: Self = Self {
        name: "",
        id_field: "id",
        searchable: "",
        owner: Owner::Organization,
        seed: |_, _| Seed::Documents(Vec::new()),
    };

    /// How many ids come before its own in a path: 1 for a category, after its catalog's.
    pub fn depth(&self) -> usize {
        if let Owner::Document(parent) = self.owner { parent.depth() + 1 } else { 0 }
    }

    pub fn not_found(&self, id: &str) -> Reply {
        let detail = format!("There is no {} with the id '{id}'.", self.name.replace('-', " "));
        Reply::problem_with(404, &format!("{}-not-found", self.name), &detail, &[(self.id_field, id)])
    }
}

pub struct Store {
    pub world: World,
    tables: HashMap<(&'static str, String), Table>,
    serial: usize,
}

impl Store {
    pub fn new(options: &Options) -> Self {
        Self { world: World::new(options), tables: HashMap::new(), serial: 0 }
    }

    pub fn table(&mut self, kind: &Kind, owner: &str) -> &mut Table {
        self.tables.entry((kind.name, owner.into())).or_insert_with(|| Table::new(kind, self.world, owner))
    }

    /// A number for the id of something new.
    pub fn next_serial(&mut self) -> usize {
        self.serial += 1;
        self.serial
    }
}

struct Row {
    id: String,
    seed: usize,
    document: OnceLock<Document>,
}

impl Row {
    fn stored(id: &str, document: Value) -> Self {
        Self { id: id.into(), seed: 0, document: Arc::new(document).into() }
    }
}

/// Documents in the order of their ids, reached by id or by position.
pub struct Table {
    world: World,
    rows: Vec<Row>,
    generate: fn(World, usize) -> Value,
    /// The last selection and its positions, so that its further pages cost no scan. A write drops it.
    selection: Option<(String, Arc<[usize]>)>,
}

impl Table {
    fn new(kind: &Kind, world: World, owner: &str) -> Self {
        let mut table = Self { world, rows: Vec::new(), generate: |_, _| Value::Null, selection: None };
        match (kind.seed)(world, owner) {
            Seed::Documents(documents) => {
                for document in documents {
                    let id = text(&document[kind.id_field]).to_owned();
                    table.rows.push(Row::stored(&id, document));
                }
            }
            Seed::Generated(count, id, generate) => {
                table.generate = generate;
                table.rows.extend((0..count).map(|seed| Row {
                    id: id(world, seed),
                    seed,
                    document: OnceLock::new(),
                }));
            }
        }
        table.rows.sort_by(|a, b| a.id.cmp(&b.id));
        table
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn at(&self, position: usize) -> Document {
        let row = &self.rows[position];
        let generate = || Arc::new((self.generate)(self.world, row.seed));
        if row.seed < KEPT_ROWS {
            Arc::clone(row.document.get_or_init(generate))
        } else {
            row.document.get().cloned().unwrap_or_else(generate)
        }
    }

    pub fn all(&self) -> impl Iterator<Item = Document> {
        (0..self.len()).map(|position| self.at(position))
    }

    pub fn position(&self, id: &str) -> Result<usize, usize> {
        self.rows.binary_search_by(|row| row.id.as_str().cmp(id))
    }

    pub fn get(&self, id: &str) -> Option<Document> {
        self.position(id).ok().map(|position| self.at(position))
    }

    pub fn put(&mut self, id: &str, document: Value) {
        self.selection = None;
        match self.position(id) {
            Ok(position) => self.rows[position] = Row::stored(id, document),
            Err(position) => self.rows.insert(position, Row::stored(id, document)),
        }
    }

    pub fn remove(&mut self, id: &str) -> bool {
        self.selection = None;
        self.position(id).map(|position| self.rows.remove(position)).is_ok()
    }

    /// The positions that `scan` selects, remembered under `key` until another selection or a write.
    pub fn select(&mut self, key: String, scan: impl FnOnce(&Self) -> Vec<usize>) -> Arc<[usize]> {
        let positions = match self.selection.take() {
            Some((remembered, positions)) if remembered == key => positions,
            _ => scan(self).into(),
        };
        self.selection = Some((key, Arc::clone(&positions)));
        positions
    }
}
