//! A package as one more format to load, and how the cooker reads a file.

use super::files::Files;
use super::limits::Limit;
use super::options::{Convention, LoadOptions};
use crate::asset::Rig;
use crate::error::{Error, Result};
use crate::package::{self, ReadOptions};
use glam::DMat4;
use std::sync::Arc;

/// Also if its line ends were changed, so that the reader can say so.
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
    if options.convert.is_some_and(|to| !is_in(&rig, to)) {
        let advice =
            "a package cannot be converted as it loads: cook it with that unit, up axis and handedness";
        return Err(Error::Unsupported(advice.into()));
    }
    let is_cut = |mesh: &Arc<crate::Mesh>| mesh.influences_per_vertex() == options.max_influences;
    match options.max_influences == 0 || rig.meshes().iter().all(is_cut) {
        true => Ok(rig),
        false => rig.with_max_influences(options.max_influences),
    }
}

/// A whole file. One that a project names is confined as a layer is.
#[cfg(feature = "cook")]
pub(crate) fn read_file(
    source: super::Source,
    named_by: Option<&str>,
    options: &LoadOptions,
) -> Result<Vec<u8>> {
    let files = Files::new(options);
    named_by.map_or_else(|| files.read(source), |project| files.read_reference(&source.to_string(), project))
}

fn is_in(rig: &Rig, convention: Convention) -> bool {
    let conversion = rig.skeleton().origin.and_then(|origin| origin.conversion);
    let is_mirrored = conversion.is_some_and(|conversion| conversion.local.element_product() < 0.0);
    (rig.up_axis(), rig.metres_per_unit(), is_mirrored)
        == (convention.up_axis, convention.metres_per_unit, convention.is_left_handed)
        && (conversion.is_some() || rig.node_transform() == DMat4::IDENTITY)
}
