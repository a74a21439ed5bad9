//! Where bytes come from: the disk, memory, or the host's own file system.

use super::LoadOptions;
use super::limits::{Budget, Limit};
use crate::error::{Error, Result};
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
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
        /// Used as the file's path: it names a single clip, and relative references are resolved against it.
        name: &'a str,
        /// The whole file.
        bytes: &'a [u8],
    },
}

impl Source<'_> {
    /// The whole of a file that refers to no other.
    pub(crate) fn bytes(self) -> Result<Vec<u8>> {
        Files::new(&LoadOptions::default()).read(self)
    }

    /// The file's name without folders and extension, if that can name a clip.
    pub(crate) fn stem(self) -> Option<String> {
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

/// Receives the name of each referenced file, with its bytes if it could be read.
pub(crate) type ReadObserver = Rc<dyn Fn(&str, Option<&[u8]>)>;

/// All file access of a load goes through this.
#[derive(Clone)]
pub(super) struct Files {
    reader: Option<Arc<dyn FileReader>>,
    on_read: Option<ReadObserver>,
    allowed_folders: Option<Vec<PathBuf>>,
    pub(super) budget: Arc<Budget>,
}

impl Files {
    pub(super) fn new(options: &LoadOptions) -> Self {
        let owned = |folders: &Vec<&Path>| folders.iter().map(PathBuf::from).collect();
        Self {
            reader: options.reader.clone(),
            on_read: options.on_read.clone(),
            allowed_folders: options.allowed_folders.as_ref().map(owned),
            budget: Arc::new(Budget::new(options.limits)),
        }
    }

    /// Reads a file that the caller names.
    pub(super) fn read(&self, source: Source) -> Result<Vec<u8>> {
        let max_bytes = self.budget.left(Limit::FileBytes);
        let bytes = match (source, &self.reader) {
            (Source::Memory { bytes, .. }, _) if bytes.len() as u64 > max_bytes => {
                Err(io::ErrorKind::FileTooLarge.into())
            }
            (Source::Memory { bytes, .. }, _) => Ok(bytes.to_vec()),
            (Source::Path(path), Some(reader)) => reader.read(&path.to_string_lossy()),
            (Source::Path(path), None) => read_from_disk(path, max_bytes),
        };
        if let (Source::Path(path), Some(on_read)) = (source, &self.on_read) {
            on_read(&path.to_string_lossy(), bytes.as_deref().ok());
        }
        let bytes = bytes.map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Error::FileNotFound,
            io::ErrorKind::FileTooLarge => self.budget.exceed(Limit::FileBytes),
            _ => Error::Unreadable(cause.to_string()),
        })?;
        self.budget.spend(Limit::FileBytes, bytes.len())?;
        Ok(bytes)
    }

    /// Reads the file `name`, which the file `from` refers to.
    pub(super) fn read_reference(&self, name: &str, from: &str) -> Result<Vec<u8>> {
        if is_remote(name, from, self.reader.is_some()) {
            return Err(Error::ForbiddenPath("it is a URL or on a network, and neither is ever fetched"));
        }
        let Some(folders) = &self.allowed_folders else { return self.read(name.into()) };
        let is_inside = |folder: &PathBuf| match self.reader {
            Some(_) => is_named_inside(name, &folder.to_string_lossy()),
            None => real_path(Path::new(name))
                .zip(real_path(folder))
                .is_some_and(|(file, folder)| file.starts_with(folder)),
        };
        if !folders.iter().any(is_inside) {
            return Err(Error::ForbiddenPath("it is outside the allowed folders"));
        }
        self.read(name.into())
    }
}

fn read_from_disk(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        // A device or a pipe might never end.
        return Err(io::Error::other(if metadata.is_dir() {
            "it is a folder"
        } else {
            "it is not a regular file"
        }));
    }
    let size = usize::try_from(metadata.len()).ok().filter(|_| metadata.len() <= max_bytes);
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size.ok_or(io::ErrorKind::FileTooLarge)?)?;
    fs::File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A URL, or a Windows share other than the one that `from` is on. Other schemes are left to a host's reader.
fn is_remote(name: &str, from: &str, has_reader: bool) -> bool {
    let share = |path: &str| {
        let path = path.replace('\\', "/").to_lowercase();
        let rest = path.strip_prefix("//").or(path.strip_prefix("/??/"))?;
        // After `//?/` comes a drive, or `unc` and the server.
        let length =
            if rest.starts_with("?/unc/") { 3 } else { 1 + usize::from(rest.starts_with(['?', '.'])) };
        Some(rest.split('/').take(length).collect::<Vec<_>>().join("/"))
    };
    let scheme = name.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    match scheme.filter(|scheme| scheme.len() > 1 && !scheme.contains('/')) {
        Some(scheme) => !has_reader || matches!(&*scheme, "http" | "https" | "ftp"),
        None => share(name).is_some_and(|server| Some(server) != share(from)),
    }
}

/// Resolves links as far as the path exists, so that the result does not reveal whether the file exists.
fn real_path(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(Path::new(".").join(path)).ok()?;
    let (known, real) = path.ancestors().find_map(|known| Some((known, known.canonicalize().ok()?)))?;
    let rest = path.strip_prefix(known).ok()?;
    rest.components().all(|part| matches!(part, Component::Normal(_))).then(|| real.join(rest))
}

/// Whether `name` is inside `folder`, by their text alone. This is for a host's file system.
fn is_named_inside(name: &str, folder: &str) -> bool {
    let parts = |path: &str| {
        let is_absolute = path.starts_with(['/', '\\'])
            || path.split(['/', '\\']).next().is_some_and(|first| first.contains(':'));
        let normalised = beside("", &format!("./{path}"));
        (is_absolute, Vec::from_iter(normalised.split_terminator('/').map(String::from)))
    };
    let ((is_absolute, name), (folder_is_absolute, folder)) = (parts(name), parts(folder));
    is_absolute == folder_is_absolute
        && name.strip_prefix(&*folder).is_some_and(|rest| rest.iter().all(|part| part != ".."))
}

/// Resolves `reference` relative to the folder of the file `from`.
pub(crate) fn beside(from: &str, reference: &str) -> String {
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
