//! A package's header, checksum and sections.

use crate::bytes::{Checked, Reader, Writer};
use crate::error::{Error, Result};

/// The high byte and the line ends show at once if something has treated the file as text.
pub(crate) const MAGIC: [u8; 8] = *b"\x89LSR\r\n\x1a\n";
/// The latest. A package gets the lowest version that holds its content, so that older readers can open it.
pub(crate) const VERSION: u32 = 2;
/// A section's tag and length.
#[cfg(feature = "cook")]
pub(crate) const SECTION_OVERHEAD: usize = 8;
/// The checksum covers all from here on.
const CHECKED_FROM: usize = 16;
const HEADER: usize = 24;

/// If it starts with a small letter, a reader that does not know it skips the section.
pub(super) type Tag = [u8; 4];

pub(super) struct Container(Writer);

impl Container {
    pub(super) fn new() -> Self {
        Self(Writer(vec![0; HEADER]))
    }

    pub(super) fn section(&mut self, tag: Tag, write: impl FnOnce(&mut Writer)) -> Result<()> {
        let start = self.0.put(tag).count(0).0.len();
        write(&mut self.0);
        let too_long = |_| Error::Unsupported("a package cannot hold a mesh or clip of 4 GiB or more".into());
        let length = u32::try_from(self.0.0.len() - start).map_err(too_long)?;
        self.0.0[start - 4..start].copy_from_slice(&length.to_le_bytes());
        Ok(())
    }

    pub(super) fn finish(self, version: u32) -> Vec<u8> {
        let (mut bytes, mut header) = (self.0.0, Writer::default());
        let length = bytes.len() as u64;
        bytes[CHECKED_FROM..HEADER].copy_from_slice(&length.to_le_bytes());
        header.put(MAGIC).put(version).put(crc32fast::hash(&bytes[CHECKED_FROM..]));
        bytes[..CHECKED_FROM].copy_from_slice(&header.0);
        bytes
    }
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Unreadable(format!("the package is damaged: {cause}"))
}

/// A package from a later version is not damaged, so it gets a message of its own.
pub(super) fn too_new(what: std::fmt::Arguments) -> Error {
    Error::Unsupported(format!("{what}: update Lissom, or cook the package again with this version"))
}

/// Every section, after checking the version, the length and the checksum.
pub(super) fn sections(bytes: &[u8]) -> Result<Vec<(Tag, &[u8])>> {
    if !bytes.starts_with(&MAGIC[..4]) {
        return Err(Error::Unreadable("it is not a Lissom package".into()));
    }
    let mut from = Reader(bytes);
    let mut header = || -> Checked<([u8; 8], u32, u32, u64)> {
        Ok((from.take()?, from.take()?, from.take()?, from.take()?))
    };
    let (magic, version, checksum, length) =
        header().map_err(|_| damaged("it is cut short in its header"))?;
    if magic != MAGIC {
        return Err(damaged(
            "its line ends were changed: copy it, and keep it in version control, as binary",
        ));
    }
    if version > VERSION {
        return Err(too_new(format_args!(
            "the package is of version {version}, but this Lissom reads only up to version {VERSION}"
        )));
    }
    let found = bytes.len() as u64;
    if version == 0 {
        return Err(damaged("its version is 0"));
    } else if found != length {
        let fault = if found < length { "it is cut short" } else { "something follows its end" };
        return Err(damaged(format_args!("{fault}: it has {found} bytes, and should have {length}")));
    } else if crc32fast::hash(&bytes[CHECKED_FROM..]) != checksum {
        return Err(damaged("its checksum is wrong"));
    }
    let mut sections = Vec::new();
    while !from.0.is_empty() {
        let mut section = || -> Checked<(Tag, &[u8])> {
            let (tag, length) = (from.take()?, from.count()?);
            Ok((tag, from.bytes(length)?))
        };
        sections.push(section().map_err(|_| damaged("a section reaches past its end"))?);
    }
    Ok(sections)
}
