//! The first section: the skeleton, with its unit, up axis and placement.

use crate::asset::conversion::{Conversion, Similarity};
use crate::asset::humanoid::HumanoidTable;
use crate::asset::skeleton_origin::SkeletonOrigin;
use crate::asset::{Rig, RigOptions, Skeleton, UpAxis};
use crate::bytes::{Checked, Reader, Writer, ensure};
use crate::math::Transform;
use glam::{DMat4, DQuat, DVec3, Quat};
use std::sync::Arc;

const UP_AXES: [UpAxis; 2] = [UpAxis::Y, UpAxis::Z];
const NO_CLIP: u32 = u32::MAX;

pub(super) fn write(rig: &Rig, out: &mut Writer) {
    let skeleton = rig.skeleton();
    out.count(skeleton.joint_count());
    for (path, (rest, &inverse_bind)) in
        skeleton.joint_paths().zip(skeleton.rest_pose().iter().zip(skeleton.inverse_binds()))
    {
        out.text(path).put(rest.translation).put(rest.rotation.to_array()).put(rest.scale).put(inverse_bind);
    }
    let is_default = |clip| rig.default_clip().is_some_and(|default| Arc::ptr_eq(default, clip));
    out.put(rig.clips().iter().position(is_default).map_or(NO_CLIP, |clip| clip as u32));
    write_frame(out, (rig.up_axis(), rig.metres_per_unit()));
    out.put(rig.node_transform()).put(rig.geometry_bind());
    write_optional(
        out,
        skeleton.origin,
        |out, SkeletonOrigin { placement, usd_frame, needs_exact_keys, conversion }| {
            write_optional(out.put(placement).put(u8::from(needs_exact_keys)), usd_frame, write_frame);
            write_optional(out, conversion, |out, Conversion { local, root }| {
                out.put(local.to_array()).put(root.rotation.to_array()).put(root.translation.to_array());
            });
        },
    );
}

/// The rig without clips or meshes, and the index of its default clip.
pub(super) fn read(from: &mut Reader, humanoid: Option<&[u8]>) -> Checked<(Arc<Rig>, Option<usize>)> {
    let (mut rest, mut inverse_binds) = (Vec::new(), Vec::new());
    let paths = from.records(|from| {
        let path = from.text()?;
        let (translation, rotation, scale) = (from.take()?, Quat::from_array(from.take()?), from.take()?);
        rest.push(Transform { translation, rotation, scale });
        inverse_binds.push(from.take()?);
        Ok(path)
    })?;
    let default_clip = Some(from.take::<u32>()?).filter(|&clip| clip != NO_CLIP).map(|clip| clip as usize);
    let (up_axis, metres_per_unit) = read_frame(from)?;
    let (node_transform, geometry_bind) = (from.take()?, from.take()?);
    let mut skeleton =
        Skeleton::with_inverse_binds(&paths, &rest, inverse_binds).map_err(|cause| cause.to_string())?;
    skeleton.origin = read_optional(from, read_origin)?;
    if let Some(section) = humanoid {
        skeleton.humanoid = HumanoidTable::read(&mut Reader(section), skeleton.joint_count())?;
    }
    let rig = Rig::new(skeleton, RigOptions { node_transform, up_axis, metres_per_unit, geometry_bind });
    Ok((rig.map_err(|cause| cause.to_string())?, default_clip))
}

fn read_origin(from: &mut Reader) -> Checked<SkeletonOrigin> {
    let (placement, needs_exact_keys) = (from.take::<DMat4>()?, from.flag()?);
    let usd_frame = read_optional(from, read_frame)?;
    ensure(placement.is_finite(), "its source's placement is not finite")?;
    let conversion = read_optional(from, |from| {
        let (local, rotation) = (DVec3::from_array(from.take()?), DQuat::from_array(from.take()?));
        let translation = DVec3::from_array(from.take()?);
        let is_valid = local.to_array().iter().all(|factor| factor.is_normal()) && rotation.is_normalized();
        ensure(is_valid && translation.is_finite(), "its conversion is invalid")?;
        Ok(Conversion { local, root: Similarity { scale: 1.0, rotation, translation } })
    })?;
    Ok(SkeletonOrigin { placement, usd_frame, conversion, needs_exact_keys })
}

fn write_frame(out: &mut Writer, (up_axis, metres_per_unit): (UpAxis, f64)) {
    out.put(u8::from(up_axis == UP_AXES[1])).put(metres_per_unit);
}

fn read_frame(from: &mut Reader) -> Checked<(UpAxis, f64)> {
    Ok((from.choice(&UP_AXES)?, from.take()?))
}

fn write_optional<T>(out: &mut Writer, value: Option<T>, write: impl FnOnce(&mut Writer, T)) {
    out.put(u8::from(value.is_some()));
    if let Some(value) = value {
        write(out, value);
    }
}

fn read_optional<T>(from: &mut Reader, read: impl FnOnce(&mut Reader) -> Checked<T>) -> Checked<Option<T>> {
    from.flag()?.then(|| read(from)).transpose()
}
