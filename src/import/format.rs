//! Tells formats apart by their content.

use super::scene::{Request, Scene};
use crate::error::{Error, Result};
use crate::warning::Warning;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    UsdText,
    UsdBinary,
    UsdPackage,
    Gltf,
    Fbx,
}

type Reader = fn(Request, &mut dyn FnMut(Warning)) -> Result<Scene>;

impl Format {
    /// The format, or what the file is instead.
    pub(super) fn of(bytes: &[u8]) -> Result<Self> {
        // Without byte-order marks and the zeros of UTF-16, every text format starts in ASCII.
        let head: Vec<u8> = bytes.iter().copied().take(1024).filter(|byte| (1..128).contains(byte)).collect();
        let text_starts = |start: &str| head.trim_ascii_start().starts_with(start.as_bytes());
        let refuse = |cause: &str| Err(Error::Unreadable(cause.into()));
        match bytes {
            [] => refuse("it is empty"),
            _ if bytes.starts_with(b"PXR-USDC") => Ok(Self::UsdBinary),
            _ if bytes.starts_with(b"PK\x03\x04") => Ok(Self::UsdPackage),
            _ if text_starts("#usda") => Ok(Self::UsdText),
            _ if bytes.starts_with(b"glTF") || text_starts("{") => Ok(Self::Gltf),
            _ if bytes.starts_with(b"Kaydara FBX Binary") || text_starts("; FBX") => Ok(Self::Fbx),
            _ if text_starts("version https://git-lfs") => {
                refuse("it is a Git LFS pointer, not the file itself: run `git lfs pull`")
            }
            [0x1f, 0x8b, ..] => refuse("it is compressed with gzip: unpack it first"),
            _ => refuse("it is of no known format (a USD text file must start with `#usda 1.0`)"),
        }
    }

    pub(super) fn reader(self) -> Result<Reader> {
        let lacking = match self {
            #[cfg(feature = "usd")]
            Self::UsdText | Self::UsdBinary | Self::UsdPackage => return Ok(super::usd::read),
            #[cfg(not(feature = "usd"))]
            Self::UsdText | Self::UsdBinary | Self::UsdPackage => {
                "it is USD, which is not built in: build Lissom with its `usd` feature"
            }
            Self::Gltf => "it looks like glTF, which Lissom does not read",
            Self::Fbx => "it is FBX, which Lissom does not read",
        };
        Err(Error::Unsupported(lacking.into()))
    }
}
