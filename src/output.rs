//! What the cooker, the exporter and the tool share for their output: atomic files, and names that stay text.

use crate::error::{Error, Result};
use std::fmt::{Display, Write as _, from_fn};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, path};
use tempfile::NamedTempFile;

/// A new file beside its destination. Until it is committed, a reader or a crash sees the old one.
pub(crate) struct Staged {
    file: NamedTempFile,
    path: PathBuf,
}

impl Staged {
    pub(crate) fn new(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        let path = real_path(path)?;
        if fs::metadata(&path).is_ok_and(|old| !old.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let create = |path: &Path| fs::File::create_new(path);
        let mut file = tempfile::Builder::new().prefix(".lissom-").suffix(".tmp").make_in(folder, create)?;
        file.write_all(bytes)?;
        Ok(Self { file, path })
    }

    pub(crate) fn commit(self) -> io::Result<fs::File> {
        self.file.persist(self.path).map_err(|failure| failure.error)
    }
}

/// Links are resolved, so that they keep pointing at the file.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| path::absolute(path))
}

/// Writes all of the files to the disk before it replaces any, so that a failure leaves every old one whole. It
/// refuses to overwrite one of the sources.
pub(crate) fn write_all(files: &[(&Path, &[u8])], sources: &[PathBuf]) -> Result<()> {
    let failure =
        |path: &Path, cause: io::Error| Error::Unwritable(cause.to_string()).in_file(path.display());
    let mut staged: Vec<Staged> = Vec::new();
    for &(path, bytes) in files {
        let stage = || {
            let real = real_path(path)?;
            if sources.iter().any(|source| fs::canonicalize(source).is_ok_and(|source| source == real)) {
                return Err(io::Error::other("it would overwrite an input"));
            } else if staged.iter().any(|other| other.path == real) {
                return Err(io::Error::other("it is named for two outputs"));
            }
            let new = Staged::new(path, bytes)?;
            new.file.as_file().sync_all().map(|()| new)
        };
        let new = stage().map_err(|cause| failure(path, cause))?;
        staged.push(new);
    }
    for (new, (path, _)) in staged.into_iter().zip(files) {
        // Renaming changed the folder, on which a build may depend. The file must not look older than that.
        _ = new.commit().map_err(|cause| failure(path, cause))?.set_modified(SystemTime::now());
    }
    Ok(())
}

/// Writes one file of the tool's in the same way, into a folder that must exist.
pub fn write_file(path: &Path, bytes: &[u8], sources: &[PathBuf]) -> Result<()> {
    if path.parent().is_some_and(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        return Err(Error::Unsupported(format!(
            "cannot write {}: its folder does not exist",
            path.display()
        )));
    }
    write_all(&[(path, bytes)], sources)
}

/// Text for a terminal, with control characters escaped as JSON does, apart from those in `kept`.
pub fn printable(text: &str, kept: &[char]) -> impl Display {
    from_fn(move |out| {
        text.chars().try_for_each(|character| match character.is_control() && !kept.contains(&character) {
            true => write!(out, "\\u{:04x}", u32::from(character)),
            false => out.write_char(character),
        })
    })
}

/// Text for an SVG element. The characters that XML forbids become spaces.
pub fn svg_text(text: &str) -> String {
    let is_forbidden =
        |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
    text.replace(is_forbidden, " ").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
