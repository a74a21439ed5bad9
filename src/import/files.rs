//! Where bytes come from: the disk, memory, or the host's own file system.

use crate::error::{Error, Result};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io};

/// A file to load. Paths and strings convert to it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Source<'a> {
    /// A path on disk, or a name for the [`FileReader`] if there is one.
    Path(&'a Path),
    /// A file that has been read already.
    Memory {
        /// Stands for the file's path: it names its only clip, and other layers are found beside it.
        name: &'a str,
        /// The whole file.
        bytes: &'a [u8],
    },
}

impl Source<'_> {
    /// The file's name without folders and extension, if that can name a clip.
    pub(super) fn stem(self) -> Option<String> {
        let path = self.to_string();
        let name = path.rsplit(['/', '\\']).next()?;
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        (!stem.is_empty() && !stem.contains('\0')).then(|| stem.into())
    }
}

impl fmt::Display for Source<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Path(path) => path.display().fmt(formatter),
            Self::Memory { name, .. } => name.fmt(formatter),
        }
    }
}

macro_rules! source_from_path {
    ($($path:ty),*) => {$(
        impl<'a> From<&'a $path> for Source<'a> {
            fn from(path: &'a $path) -> Self {
                Self::Path(path.as_ref())
            }
        }
    )*};
}

source_from_path!(str, String, Path, PathBuf);

/// A file system of the host's own. It is called only during a load, on the loading thread.
pub trait FileReader {
    /// The whole file, or [`io::ErrorKind::NotFound`] if there is none.
    ///
    /// The name of a layer is joined, with forward slashes, to the folder of the file that asks for it.
    fn read(&self, name: &str) -> io::Result<Vec<u8>>;
}

impl<F: Fn(&str) -> io::Result<Vec<u8>>> FileReader for F {
    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        self(name)
    }
}

/// The one door through which a load reads.
pub(super) struct Files {
    reader: Option<Arc<dyn FileReader>>,
}

impl Files {
    pub(super) fn new(reader: Option<Arc<dyn FileReader>>) -> Self {
        Self { reader }
    }

    pub(super) fn read(&self, source: Source) -> Result<Vec<u8>> {
        let bytes = match (source, &self.reader) {
            (Source::Memory { bytes, .. }, _) => Ok(bytes.to_vec()),
            (Source::Path(path), Some(reader)) => reader.read(&path.to_string_lossy()),
            (Source::Path(path), None) => read_from_disk(path),
        };
        bytes.map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Error::FileNotFound,
            _ => Error::Unreadable(cause.to_string()),
        })
    }
}

fn read_from_disk(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    match (metadata.is_file(), metadata.is_dir()) {
        (true, _) => fs::read(path),
        (_, true) => Err(io::Error::other("it is a folder")),
        // A device or a pipe might never end.
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

/// The name of the file that `from` calls `reference`.
pub(super) fn beside(from: &str, reference: &str) -> String {
    let reference = reference.replace('\\', "/");
    let has_drive_or_scheme = reference.split('/').next().is_some_and(|first| first.ends_with(':'));
    if reference.starts_with('/') || has_drive_or_scheme {
        return reference;
    }
    let mut parts: Vec<&str> = from.split(['/', '\\']).collect();
    parts.pop();
    for part in reference.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| !matches!(*last, "" | "." | "..")) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
