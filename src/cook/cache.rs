//! A content-addressed cache of each stage's result, keyed by a hash of its inputs.
//!
//! A stage's result always passes through its bytes, so a cook gives the same package with the cache or without.

use crate::output::Staged;
use crate::warning::{Warning, WarningCode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

pub(super) type Digest = [u8; 16];

pub(super) fn digest(bytes: &[u8]) -> Digest {
    xxh3_128(bytes).to_le_bytes()
}

/// The first part names the stage. Another version of Lissom has other keys.
pub(super) fn key(parts: &[&[u8]]) -> Digest {
    let mut hasher = Xxh3::with_seed(crate::package::VERSION.into());
    for part in [env!("CARGO_PKG_VERSION").as_bytes()].iter().chain(parts) {
        hasher.update(&(part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.digest128().to_le_bytes()
}

pub(super) struct Cache<'a> {
    folder: Option<&'a Path>,
    /// The first failure to write.
    error: OnceLock<io::Error>,
}

impl<'a> Cache<'a> {
    pub(super) fn new(folder: Option<&'a Path>) -> Self {
        Self { folder, error: OnceLock::new() }
    }

    fn path(&self, key: Digest) -> Option<PathBuf> {
        Some(self.folder?.join(format!("{:032x}", u128::from_le_bytes(key))))
    }

    /// An entry that is damaged counts as missing.
    pub(super) fn get<T: DeserializeOwned>(&self, key: Digest) -> Option<(T, Vec<u8>)> {
        let entry = fs::read(self.path(key).filter(|path| path.is_file())?).ok()?;
        let (content, _) = entry.split_last_chunk().filter(|&(content, sum)| digest(content) == *sum)?;
        let (note, bytes) = postcard::take_from_bytes(content).ok()?;
        Some((note, bytes.into()))
    }

    pub(super) fn put(&self, key: Digest, note: &impl Serialize, bytes: &[u8]) {
        let Some(path) = self.path(key) else { return };
        let written =
            postcard::to_extend(note, Vec::new()).map_err(io::Error::other).and_then(|mut entry| {
                entry.extend_from_slice(bytes);
                entry.extend(digest(&entry));
                if let Some(folder) = self.folder.filter(|folder| !folder.exists()) {
                    Staged::new(&folder.join(".gitignore"), b"*\n")?.commit()?;
                }
                // An entry has a checksum and can be made again, so it is not synced.
                Staged::new(&path, &entry)?.commit().map(drop)
            });
        if let Err(error) = written {
            _ = self.error.set(error);
        }
    }

    /// An unwritable cache is a warning, not an error.
    pub(super) fn warning(&self) -> Option<Warning> {
        let (folder, error) = (self.folder?.display(), self.error.get()?);
        let message =
            format!("the cache in {folder} cannot be written, so the next cook starts afresh: {error}");
        Some(Warning::new(WarningCode::CacheUnwritable, folder.to_string(), message))
    }
}
