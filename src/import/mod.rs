//! Loading rigs and clips from source formats. Each format's module turns a file into a [`Scene`];
//! all else is shared.

// With no format built in, nothing makes a scene.
#![cfg_attr(not(feature = "usd"), allow(dead_code))]

mod files;
mod format;
mod scene;
#[cfg(feature = "usd")]
mod usd;

pub use files::{FileReader, Source};

use crate::asset::{Clip, Rig, Skeleton};
use crate::error::{Error, Result};
use crate::warning::{Warning, WarningCode};
use scene::{Scene, Wanted};
use std::sync::Arc;

/// How files are loaded. Start from the default and set what you need.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct LoadOptions<'a> {
    /// The prim path of the skeleton to load. `None` prefers one that a mesh binds.
    pub skeleton: Option<&'a str>,
    /// More files to take clips from. Their skeletons are ignored, and their faults are only warnings.
    pub clip_files: Vec<Source<'a>>,
    /// If set, every file and layer is read through it, and the disk is never touched.
    pub reader: Option<Arc<dyn FileReader>>,
    /// Refuse a joint whose direct parent is not listed, instead of using its nearest listed ancestor.
    pub strict_parents: bool,
    /// Fail, instead of warning, if the meshes' geometry bind transforms differ.
    pub strict_geometry_bind: bool,
    /// Pack no clip: exact, but larger and slower.
    pub keep_exact_keys: bool,
}

impl Rig {
    /// Loads a file's skeleton and every clip, then the clips of [`LoadOptions::clip_files`].
    ///
    /// Only `source` can fail the load. `warn` hears of every other fault, on the calling thread.
    pub fn load<'a>(
        source: impl Into<Source<'a>>,
        options: &LoadOptions,
        warn: &mut dyn FnMut(Warning),
    ) -> Result<Arc<Self>> {
        let source = source.into();
        let in_file = |error: Error| error.in_file(source);
        let Scene { rig, mut clips, bound_clip } =
            read(source, Wanted::Rig, options, warn).map_err(in_file)?;
        let rig = rig.ok_or_else(|| in_file(Error::NoSkeleton("the file defines none".into())))?;
        for &file in &options.clip_files {
            match load_clips(file, Some(rig.skeleton()), options, warn) {
                Ok(more) => clips.extend(more),
                Err(error) => {
                    let code = match error.cause() {
                        Error::NoAnimation => WarningCode::ClipFileWithoutAnimation,
                        _ => WarningCode::ClipFileUnreadable,
                    };
                    warn(Warning::new(code, file.to_string(), format!("skipped the clip file {error}")));
                }
            }
        }
        Ok(rig.with_clips_and_default(&clips, bound_clip, warn))
    }
}

impl Clip {
    /// Loads a file's clips alone, for [`Rig::with_clips`]. A file with none gives [`Error::NoAnimation`].
    ///
    /// Of the options, only `reader` and `keep_exact_keys` count.
    pub fn load<'a>(
        source: impl Into<Source<'a>>,
        options: &LoadOptions,
        warn: &mut dyn FnMut(Warning),
    ) -> Result<Vec<Arc<Self>>> {
        load_clips(source.into(), None, options, warn)
    }
}

fn load_clips(
    source: Source,
    skeleton: Option<&Skeleton>,
    options: &LoadOptions,
    warn: &mut dyn FnMut(Warning),
) -> Result<Vec<Arc<Clip>>> {
    read(source, Wanted::ClipsFor(skeleton), options, warn)
        .and_then(|scene| if scene.clips.is_empty() { Err(Error::NoAnimation) } else { Ok(scene.clips) })
        .map_err(|error| error.in_file(source))
}

fn read(
    source: Source,
    wanted: Wanted,
    options: &LoadOptions,
    warn: &mut dyn FnMut(Warning),
) -> Result<Scene> {
    let files = files::Files::new(options.reader.clone());
    let bytes = files.read(source)?;
    let read_format = format::Format::of(&bytes)?.reader()?;
    let mut scene = read_format(scene::Request { source, bytes, files, wanted, options }, warn)?;
    if let ([only], Some(name)) = (scene.clips.as_mut_slice(), source.stem()) {
        *only = Arc::new(only.renamed(&name));
    }
    Ok(scene)
}
