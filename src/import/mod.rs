//! Loading rigs and clips from source formats. Each format's module turns a file into a [`Scene`];
//! all else is shared.

// Each format uses its own part of what is shared.
#![cfg_attr(not(all(feature = "usd", feature = "gltf", feature = "fbx", feature = "bvh")), allow(dead_code))]

#[cfg(feature = "bvh")]
mod bvh;
mod convert;
#[cfg(feature = "fbx")]
mod fbx;
mod files;
mod format;
#[cfg(feature = "gltf")]
mod gltf;
mod guard;
mod limits;
mod options;
mod package;
mod scene;
mod scene_graph;
pub(crate) mod setup_draft;
#[cfg(feature = "usd")]
mod usd;

pub use files::{FileReader, Source};
pub use limits::LoadLimits;
pub use options::{Convention, LoadOptions};
#[cfg(feature = "cook")]
pub(crate) use {files::beside, package::read_file};

use crate::asset::{Clip, Rig, Skeleton};
use crate::error::{Error, Result, require};
use crate::warning::{Warning, WarningCode};
use scene::{LoadTarget, Scene};
use std::sync::Arc;

impl Rig {
    /// Loads a file's skeleton, its meshes and every clip, then the clips of [`LoadOptions::clip_files`].
    ///
    /// Only `source` can fail the load. Every other problem is passed to `warn`, on the calling thread.
    pub fn load<'a>(
        source: impl Into<Source<'a>>,
        options: &LoadOptions,
        warn: &mut dyn FnMut(Warning),
    ) -> Result<Arc<Self>> {
        let source = source.into();
        check(options)?;
        let in_file = |error: Error| error.in_file(source);
        let (rig, mut clips, bound_clip) =
            match read(source, LoadTarget::Rig, options, warn).map_err(in_file)? {
                Content::Package(rig) if options.clip_files.is_empty() => return Ok(rig),
                Content::Package(rig) => (rig, Vec::new(), None),
                Content::Source { rig, clips, bound_clip } => (
                    rig.ok_or_else(|| in_file(Error::NoSkeleton("the file defines none".into())))?,
                    clips,
                    bound_clip,
                ),
            };
        let options = &LoadOptions { metres_per_unit: None, ..options.clone() };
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
    /// The clips take on the unit, axes and conversion of whichever loaded rig they are bound to.
    pub fn load<'a>(
        source: impl Into<Source<'a>>,
        options: &LoadOptions,
        warn: &mut dyn FnMut(Warning),
    ) -> Result<Vec<Arc<Self>>> {
        check(options)?;
        load_clips(source.into(), None, options, warn)
    }
}

fn check(options: &LoadOptions) -> Result<()> {
    let unit = options.convert.unwrap_or_default().metres_per_unit;
    require(unit.is_normal() && unit > 0.0, "the unit to convert to", "positive")?;
    require(
        options.fbx_sample_rate.is_none_or(|rate| rate.is_normal() && rate > 0.0),
        "fbx_sample_rate",
        "positive",
    )?;
    require(
        options.metres_per_unit.is_none_or(|unit| unit.is_normal() && unit > 0.0),
        "metres_per_unit",
        "positive",
    )?;
    require(options.max_influences <= 256, "max_influences", "at most 256")?;
    require(options.limits.nesting <= LoadLimits::MAX_NESTING, "the limit on nesting", "at most 2048")
}

pub(crate) fn load_clips(
    source: Source,
    skeleton: Option<&Skeleton>,
    options: &LoadOptions,
    warn: &mut dyn FnMut(Warning),
) -> Result<Vec<Arc<Clip>>> {
    read(source, LoadTarget::ClipsFor(skeleton), options, warn)
        .map(|content| match content {
            Content::Source { clips, .. } => clips,
            Content::Package(rig) => package::clips(&rig, skeleton, options, warn),
        })
        .and_then(|clips| if clips.is_empty() { Err(Error::NoAnimation) } else { Ok(clips) })
        .map_err(|error| error.in_file(source))
}

enum Content {
    Source { rig: Option<Arc<Rig>>, clips: Vec<Arc<Clip>>, bound_clip: Option<usize> },
    Package(Arc<Rig>),
}

fn read(
    source: Source,
    target: LoadTarget,
    options: &LoadOptions,
    warn: &mut dyn FnMut(Warning),
) -> Result<Content> {
    let files = files::Files::new(options);
    let bytes = files.read(source)?;
    if package::is_package(&bytes) {
        return package::read(&bytes, &files, options, matches!(target, LoadTarget::Rig))
            .map(Content::Package);
    }
    let read_format = format::Format::of(&bytes)?.reader()?;
    if cfg!(not(any(feature = "usd", feature = "gltf", feature = "fbx", feature = "bvh"))) {
        // Saying so keeps the code that builds rigs and meshes out of a game that loads only packages.
        unreachable!("no reader is built in");
    }
    let request = scene::Request { source, files, target, options };
    let Scene { rig, clips, bound_clip } = guard::read(read_format, &request, bytes, warn)?;
    let file_name = source.stem().filter(|_| clips.len() == 1);
    let build = |clip: scene::SourceClip| {
        let clip = clip.build(&request)?;
        let renamed = file_name.as_ref().map(|name| clip.renamed(name));
        Ok(renamed.unwrap_or(clip).with_name_rules(&options.name_rules))
    };
    let clips = clips.into_iter().map(build).collect::<Result<_>>()?;
    let rig = rig.filter(|_| request.needs_rig()).map(|rig| rig.build(options, warn)).transpose()?;
    Ok(Content::Source { rig, clips, bound_clip })
}

/// Wraps a parser's error, including its chain of causes.
fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::Unreadable(format!("{cause:#}"))
}
