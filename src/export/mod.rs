//! Writes a rig with its meshes and clips as glTF or USD, for a DCC tool or another engine.
//!
//! ```
//! use lissom::export::{ExportOptions, Format, to_bytes};
//!
//! # let rig = lissom::Rig::load("assets/mannequin.usda", &Default::default(), &mut |_| {})?;
//! let mut options = ExportOptions::default();
//! options.clip = Some("walk");
//! let glb = to_bytes(&rig, Format::Glb, &options, &mut |_| {})?;
//! assert!(glb.starts_with(b"glTF"));
//! # Ok::<(), lissom::Error>(())
//! ```

mod clips;
mod gltf;
mod scene;
mod usd;

use crate::asset::Rig;
use crate::cook::{self, CookOptions};
use crate::error::{Error, Result};
use crate::import::Source;
use crate::warning::Warning;
use scene::Scene;
use std::path::Path;

/// A format that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Binary glTF 2.0.
    Glb,
    /// glTF 2.0 as one JSON file, with its buffer embedded.
    Gltf,
    /// USD as text, with the UsdSkel schemas.
    Usda,
}

impl Format {
    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("glb") => Ok(Self::Glb),
            Some("gltf") => Ok(Self::Gltf),
            Some("usda") => Ok(Self::Usda),
            _ => Err(Error::Unwritable("an export's name must end in .glb, .gltf or .usda".into())
                .in_file(path.display())),
        }
    }
}

/// What an export writes. Start from the default and set what you need.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions<'a> {
    /// Leaves extracted root motion out, instead of putting it back on the root joints.
    pub in_place: bool,
    /// Writes only the clips of this name, in which `*` stands for any text.
    pub clip: Option<&'a str>,
}

/// Writes any file, package or project in the format that `output` names, whole or not at all.
///
/// Its clips are retargeted and edited as [`cook::cook`] would, but not compressed.
pub fn export<'a>(
    input: impl Into<Source<'a>>,
    output: &Path,
    sources: &CookOptions,
    options: &ExportOptions,
    warn: &mut dyn FnMut(Warning),
) -> Result<()> {
    let format = Format::of(output)?;
    let (rig, dependencies) = cook::assemble(input.into(), sources, warn)?;
    crate::output::write_all(&[(output, &to_bytes(&rig, format, options, warn)?)], &dependencies)
}

/// Writes a rig in the format that `output` names, whole or not at all.
pub fn write(rig: &Rig, output: &Path, options: &ExportOptions, warn: &mut dyn FnMut(Warning)) -> Result<()> {
    crate::output::write_all(&[(output, &to_bytes(rig, Format::of(output)?, options, warn)?)], &[])
}

/// A rig as a file's bytes. `warn` hears of all that the format can only approximate.
pub fn to_bytes(
    rig: &Rig,
    format: Format,
    options: &ExportOptions,
    warn: &mut dyn FnMut(Warning),
) -> Result<Vec<u8>> {
    let scene = Scene::new(rig, options, warn)?;
    match format {
        Format::Glb => gltf::Document::new(&scene, warn).into_glb(),
        Format::Gltf => Ok(gltf::Document::new(&scene, warn).into_text()),
        Format::Usda => Ok(usd::Layer(&scene).to_string().into_bytes()),
    }
}
