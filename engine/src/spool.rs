//! A nameless temporary file for what would make memory grow with the size of a job. Its methods block.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use parking_lot::Mutex;
use scapi_protocol::{Code, Failure};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// So much is gathered before it is written out. A small job thus makes no file.
const GATHERED_BYTES: usize = 256 * 1024;

#[derive(Default)]
pub(crate) struct Spool(Mutex<Content>);

#[derive(Default)]
struct Content {
    file: Option<Arc<File>>,
    bytes_in_file: u64,
    /// What follows the file's part. No value lies in both.
    gathered: Vec<u8>,
}

/// Where one value lies in a spool.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    offset: u64,
    pub bytes: usize,
}

impl Spool {
    pub fn push(&self, value: &impl Serialize) -> Result<Place, Failure> {
        let json = serde_json::to_vec(value).map_err(|error| temporary_file_failed(error.into()))?;
        self.push_bytes(&json)
    }

    pub fn push_bytes(&self, json: &[u8]) -> Result<Place, Failure> {
        let mut content = self.0.lock();
        let offset = content.bytes_in_file + content.gathered.len() as u64;
        if content.gathered.len() + json.len() <= GATHERED_BYTES {
            content.gathered.extend_from_slice(json);
        } else {
            content.write_out_with(json, offset).map_err(temporary_file_failed)?;
        }
        Ok(Place { offset, bytes: json.len() })
    }

    pub fn get<T: DeserializeOwned>(&self, place: Place) -> Result<T, Failure> {
        serde_json::from_slice(&self.bytes_at(place)?).map_err(|error| temporary_file_failed(error.into()))
    }

    pub fn bytes_at(&self, place: Place) -> Result<Vec<u8>, Failure> {
        let content = self.0.lock();
        let Some(file) = content.file.clone().filter(|_| place.offset < content.bytes_in_file) else {
            let start = (place.offset - content.bytes_in_file) as usize;
            return Ok(content.gathered[start..start + place.bytes].to_vec());
        };
        drop(content);
        let mut json = vec![0; place.bytes];
        file.read_exact_at(&mut json, place.offset).map_err(temporary_file_failed)?;
        Ok(json)
    }
}

impl Content {
    /// If this fails, all that was pushed before is still where it was.
    fn write_out_with(&mut self, json: &[u8], offset: u64) -> io::Result<()> {
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(Arc::new(tempfile::tempfile()?)),
        };
        file.write_all_at(&self.gathered, self.bytes_in_file)?;
        file.write_all_at(json, offset)?;
        self.bytes_in_file = offset + json.len() as u64;
        self.gathered.clear();
        Ok(())
    }
}

pub(crate) fn temporary_file_failed(error: io::Error) -> Failure {
    Failure::new(
        Code::StorageFailed,
        format!("Can't use a temporary file in {}: {error}.", std::env::temp_dir().display()),
    )
    .with_hint("Free some space there, or point TMPDIR at another folder.")
}
