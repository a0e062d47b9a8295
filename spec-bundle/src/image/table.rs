//! The image's one container: a list of byte strings that is read in place.
//!
//! A table is a count, the end offset of each item (little-endian `u32`s), then the items. Reading
//! never panics: whatever lies out of bounds is empty.

/// A list of byte strings, any of which may be a table itself.
#[derive(Clone, Copy, Default)]
pub struct Table<'a> {
    ends: &'a [[u8; 4]],
    items: &'a [u8],
}

impl<'a> Table<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let read = || {
            let (count, rest) = bytes.split_first_chunk()?;
            let (ends, items) =
                rest.split_at_checked((u32::from_le_bytes(*count) as usize).checked_mul(4)?)?;
            Some(Self { ends: ends.as_chunks().0, items })
        };
        read().unwrap_or_default()
    }

    pub fn len(self) -> usize {
        self.ends.len()
    }

    /// Whether the items fill the bytes exactly, as they don't in a truncated table.
    pub fn is_whole(self) -> bool {
        self.end(self.len().wrapping_sub(1)).unwrap_or(0) == self.items.len()
    }

    pub fn bytes(self, index: usize) -> &'a [u8] {
        let start = if index == 0 { Some(0) } else { self.end(index - 1) };
        start.zip(self.end(index)).and_then(|(start, end)| self.items.get(start..end)).unwrap_or_default()
    }

    pub fn text(self, index: usize) -> &'a str {
        str::from_utf8(self.bytes(index)).unwrap_or_default()
    }

    pub fn table(self, index: usize) -> Table<'a> {
        Table::new(self.bytes(index))
    }

    pub fn tables(self) -> impl Iterator<Item = Table<'a>> {
        (0..self.len()).map(move |index| self.table(index))
    }

    /// In a sorted table, the first item that is not less than `key`.
    pub fn lower_bound(self, key: &[u8]) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.bytes(middle) < key { low = middle + 1 } else { high = middle }
        }
        low
    }

    /// In a sorted table, the position of `key`.
    pub fn find(self, key: &str) -> Option<usize> {
        let index = self.lower_bound(key.as_bytes());
        (index < self.len() && self.bytes(index) == key.as_bytes()).then_some(index)
    }

    fn end(self, index: usize) -> Option<usize> {
        self.ends.get(index).map(|end| u32::from_le_bytes(*end) as usize)
    }
}

/// Lays `items` out as a table.
pub fn write<T: AsRef<[u8]>>(items: impl IntoIterator<Item = T>) -> Vec<u8> {
    let items: Vec<T> = items.into_iter().collect();
    let size: usize = items.iter().map(|item| item.as_ref().len() + 4).sum();
    let mut bytes = Vec::with_capacity(size + 4);
    bytes.extend((items.len() as u32).to_le_bytes());
    let mut end = 0;
    for item in &items {
        end += item.as_ref().len();
        bytes.extend((end as u32).to_le_bytes());
    }
    for item in &items {
        bytes.extend_from_slice(item.as_ref());
    }
    bytes
}
