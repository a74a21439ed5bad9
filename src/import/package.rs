//! Loads a cooked package like any other format, and reads files for the cooker.

use super::files::Files;
use super::limits::Limit;
use super::options::{Convention, LoadOptions};
use crate::asset::{Clip, Rig, Skeleton};
use crate::error::{Error, Result};
use crate::package::{self, ReadOptions};
use crate::warning::{Warning, WarningCode};
use glam::DMat4;
use std::sync::Arc;

/// Also true if a transfer changed its line ends, so that the package reader can report that.
pub(super) fn is_package(bytes: &[u8]) -> bool {
    bytes.starts_with(&package::MAGIC[..4])
}

pub(super) fn read(bytes: &[u8], files: &Files, options: &LoadOptions, wants_rig: bool) -> Result<Arc<Rig>> {
    let rig = package::read(
        bytes,
        &ReadOptions {
            skip_meshes: options.skip_meshes || !wants_rig,
            allow_joints: &|joints| files.budget.check(Limit::Joints, joints),
            allow_bytes: &|bytes| files.budget.spend(Limit::UnpackedBytes, bytes),
        },
    )?;
    if options.convert.is_some_and(|to| !matches_convention(&rig, to)) {
        let advice =
            "a package cannot be converted as it loads: cook it with that unit, up axis and handedness";
        return Err(Error::Unsupported(advice.into()));
    }
    if wants_rig && options.metres_per_unit.is_some_and(|unit| unit != rig.metres_per_unit()) {
        return Err(Error::Unsupported(
            "a package's unit cannot be changed as it loads: cook it with that unit".into(),
        ));
    }
    let has_count = |mesh: &Arc<crate::Mesh>| mesh.influences_per_vertex() == options.max_influences;
    match options.max_influences == 0 || rig.meshes().iter().all(has_count) {
        true => Ok(rig),
        false => rig.with_max_influences(options.max_influences),
    }
}

/// A package's clips, for the skeleton `target` if that is known. They stay as they were compressed, unless
/// they are to keep only their rotations.
pub(super) fn clips(
    package: &Rig,
    target: Option<&Skeleton>,
    options: &LoadOptions,
    warn: &mut dyn FnMut(Warning),
) -> Vec<Arc<Clip>> {
    let as_source = |clip: &Clip| clip.as_clip_file(package.skeleton(), options.rotations_only);
    let with_rules = |clip: &Clip| clip.with_name_rules(&options.name_rules);
    if options.rotations_only {
        return package.clips().iter().map(|clip| with_rules(&as_source(clip))).collect();
    }
    // All its clips have one skeleton, so the first shows a mismatch.
    if let Some((clip, target)) = package.clips().iter().find(|clip| !clip.is_additive()).zip(target)
        && let Some(mismatch) = with_rules(&as_source(clip)).describe_mismatch(target)
    {
        warn(Warning::new(
            WarningCode::RestPoseDiffers,
            clip.name(),
            format!("clip '{}': {mismatch}", clip.name()),
        ));
    }
    package.clips().iter().map(|clip| with_rules(clip)).collect()
}

/// Reads a whole file. One that a project names must be in the allowed folders, as a USD layer must.
#[cfg(feature = "cook")]
pub(crate) fn read_file(
    source: super::Source,
    named_by: Option<&str>,
    options: &LoadOptions,
) -> Result<Vec<u8>> {
    let files = Files::new(options);
    named_by.map_or_else(|| files.read(source), |project| files.read_reference(&source.to_string(), project))
}

fn matches_convention(rig: &Rig, convention: Convention) -> bool {
    let conversion = rig.skeleton().origin.and_then(|origin| origin.conversion);
    let is_mirrored = conversion.is_some_and(|conversion| conversion.local.element_product() < 0.0);
    (rig.up_axis(), rig.metres_per_unit(), is_mirrored)
        == (convention.up_axis, convention.metres_per_unit, convention.is_left_handed)
        && (conversion.is_some() || rig.node_transform() == DMat4::IDENTITY)
}
