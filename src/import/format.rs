//! Detects a file's format from its content.

use super::scene::{Request, Scene};
use crate::error::{Error, Result};
use crate::warning::Warning;
use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    UsdText,
    UsdBinary,
    UsdPackage,
    Gltf,
    Fbx,
    Bvh,
}

pub(super) type Reader = fn(&Request, Vec<u8>, &mut dyn FnMut(Warning)) -> Result<Scene>;

impl Format {
    /// The error says what the file is, if that is recognised.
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
            // A text FBX file may open with any comment.
            _ if text_starts("FBXHeader")
                || (text_starts(";") && head.windows(3).any(|word| word == b"FBX")) =>
            {
                Ok(Self::Fbx)
            }
            _ if head
                .trim_ascii_start()
                .get(..9)
                .is_some_and(|word| word.eq_ignore_ascii_case(b"HIERARCHY")) =>
            {
                Ok(Self::Bvh)
            }
            _ if text_starts("version https://git-lfs") => {
                refuse("it is a Git LFS pointer, not the file itself: run `git lfs pull`")
            }
            [0x1f, 0x8b, ..] => refuse("it is compressed with gzip: unpack it first"),
            _ if bytes.starts_with(b"BLENDER") => {
                refuse("it is Blender's own file: export it as glTF, FBX or USD")
            }
            _ => refuse(
                "it is of no known format: not USD (whose text starts with `#usda`), glTF, FBX, BVH or a package",
            ),
        }
    }

    pub(super) fn reader(self) -> Result<Reader> {
        #[allow(unreachable_patterns, reason = "it depends on the features")]
        let (name, feature) = match self {
            #[cfg(feature = "usd")]
            Self::UsdText | Self::UsdBinary | Self::UsdPackage => return Ok(super::usd::read),
            #[cfg(feature = "gltf")]
            Self::Gltf => return Ok(super::gltf::read),
            #[cfg(feature = "fbx")]
            Self::Fbx => return Ok(super::fbx::read),
            #[cfg(feature = "bvh")]
            Self::Bvh => return Ok(super::bvh::read),
            Self::Bvh => ("BVH", "bvh"),
            Self::UsdText | Self::UsdBinary | Self::UsdPackage => ("USD", "usd"),
            Self::Gltf => ("glTF", "gltf"),
            Self::Fbx => ("FBX", "fbx"),
        };
        Err(Error::Unsupported(format!(
            "it is {name}, which is not built in: build Lissom with its `{feature}` feature"
        )))
    }
}

/// As [`decode_text`], with every line ended by a line feed alone.
pub(super) fn decode_lines(bytes: &[u8]) -> Cow<'_, str> {
    let text = decode_text(bytes);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

/// A text file without its byte-order mark. All our formats are UTF-8, but editors on Windows also save
/// UTF-16 and Latin-1.
pub(super) fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()).into()
    };
    match bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes) {
        [0xff, 0xfe, text @ ..] | text @ [1..=255, 0, ..] => utf16(text, u16::from_le_bytes),
        [0xfe, 0xff, text @ ..] | text @ [0, 1..=255, ..] => utf16(text, u16::from_be_bytes),
        bytes => str::from_utf8(bytes).map(Cow::from).unwrap_or_else(|_| {
            let mut text = String::new();
            for chunk in bytes.utf8_chunks() {
                text.push_str(chunk.valid());
                text.extend(chunk.invalid().iter().copied().map(char::from));
            }
            text.into()
        }),
    }
}
