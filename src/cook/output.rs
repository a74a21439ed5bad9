//! Writes files atomically.

use crate::error::{Error, Result};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, path};

/// Whether the bytes must be on the disk before they replace the old file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Durability {
    Synced,
    /// For files that have a checksum and can be made again.
    Lazy,
}

/// Writes a file beside `path` and renames it, so that a reader, or a crash, sees the old file or the new.
pub(super) fn replace(path: &Path, bytes: &[u8], durability: Durability) -> io::Result<()> {
    // A link keeps pointing at the file.
    let path = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
    if fs::metadata(&path).is_ok_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new().prefix(".lissom-").suffix(".tmp").make_in(folder, create)?;
    file.write_all(bytes)?;
    if durability == Durability::Synced {
        file.as_file().sync_all()?;
    }
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// As [`replace`], for a result. It refuses to overwrite one of the sources.
pub(super) fn write(path: &Path, bytes: &[u8], sources: &[PathBuf]) -> Result<()> {
    let is_source =
        |real: PathBuf| sources.iter().any(|source| fs::canonicalize(source).is_ok_and(|it| it == real));
    let written = match fs::canonicalize(path).is_ok_and(is_source) {
        true => Err(io::Error::other("it is one of the cook's own sources")),
        false => replace(path, bytes, Durability::Synced),
    };
    written.map_err(|cause| Error::Unwritable(cause.to_string()).in_file(path.display()))
}

/// A rule as Make, Ninja and CMake read it. The empty rules keep Make going when a source has been removed.
pub(super) fn depfile(target: &Path, sources: &[PathBuf]) -> String {
    let escaped = |path: &Path| {
        let path = path.to_string_lossy().replace(path::MAIN_SEPARATOR, "/");
        let path = path.replace('$', "$$").replace('#', "\\#").replace(' ', "\\ ");
        // The colon of a Windows drive needs no escape.
        if cfg!(windows) { path } else { path.replace(':', "\\:") }
    };
    let sources: Vec<String> = sources.iter().map(|source| escaped(source)).collect();
    let empty_rules: String = sources.iter().map(|source| format!("{source}:\n")).collect();
    format!("{}: {}\n{empty_rules}", escaped(target), sources.join(" "))
}
