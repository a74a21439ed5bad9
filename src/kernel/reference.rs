//! The scalar reference version of each kernel, which handles one joint at a time.

use super::{MatrixScratch, OutputMatrix, RotationBlend, Sample};
use crate::asset::Skeleton;
use crate::math::keys::Between;
use crate::math::lanes::TopRows;
use crate::math::{Channel, JointGroup, LANES, Transform, affine, quat};
use glam::{Affine3A, Mat4};

/// Samples the packed channels of the groups from `first` on, as many as `out` holds.
pub(super) fn sample(clip: Sample, first: usize, out: &mut [JointGroup]) {
    let packed = &clip.binding.motion.packed;
    let (frame, t) = packed.grid.locate(clip.time);
    let between = Between::new(t);
    for (group, out) in (first..).zip(out) {
        *out = packed.constant_group(group);
        for channel in Channel::ALL {
            for lane in JointGroup::lanes(packed.tables.slot(group, channel).moving) {
                out.set_channel(lane, channel, packed.value(group * LANES + lane, channel, frame, &between));
            }
        }
    }
}

/// Blends `to` into `out`, for at most `joints` joints.
pub(super) fn blend_groups(
    to: &[JointGroup],
    weight: f32,
    rotations: RotationBlend,
    joints: usize,
    out: &mut [JointGroup],
) {
    let mix_rotations = match rotations {
        RotationBlend::Nlerp => quat::nlerp,
        RotationBlend::Slerp => quat::slerp,
    };
    for (group, lane) in (0..joints.min(out.len() * LANES)).map(|joint| (joint / LANES, joint % LANES)) {
        let (from, to) = (out[group].get(lane), to[group].get(lane));
        let mixed = Transform {
            translation: from.translation + (to.translation - from.translation) * weight,
            rotation: mix_rotations(from.rotation, to.rotation, weight),
            scale: from.scale + (to.scale - from.scale) * weight,
        };
        out[group].set(lane, &mixed);
    }
}

pub(super) fn matrices<M: OutputMatrix>(
    skeleton: &Skeleton,
    local: &[JointGroup],
    binds: Option<&[TopRows]>,
    scratch: &mut MatrixScratch,
    out: &mut [M],
) {
    skeleton.model_pose(local, &mut scratch.plain);
    for (joint, (model, out)) in scratch.plain.iter().zip(out).enumerate() {
        let matrix = binds.map_or(*model, |binds| affine::mul(model, &from_rows(&binds[joint])));
        *out = M::from_columns(Mat4::from(matrix).to_cols_array().map(|element| element + 0.0));
    }
}

fn from_rows(rows: &TopRows) -> Affine3A {
    Affine3A::from_cols_array_2d(&[0, 1, 2, 3].map(|column| rows.map(|row| row[column])))
}
