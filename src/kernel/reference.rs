//! Each kernel written plainly, one joint at a time.

use super::{MatrixScratch, OutputMatrix, RotationBlend, Sample, TopRows};
use crate::asset::{Motion, Skeleton};
use crate::math::{JointGroup, LANES, Transform, affine, quat};
use glam::{Affine3A, Mat4};

/// Samples the groups from `first` on, as many as `out` holds.
pub(super) fn sample(Sample { skeleton, binding, time }: Sample, first: usize, out: &mut [JointGroup]) {
    out.copy_from_slice(&binding.base[first..][..out.len()]);
    match &binding.motion {
        Motion::Packed(packed) => packed.sample_plainly(time, first, out),
        Motion::Exact(tracks) => {
            for track in &tracks[tracks.partition_point(|track| track.joint / LANES < first)..] {
                let Some(group) = out.get_mut(track.joint / LANES - first) else { break };
                group.set_channel(track.joint % LANES, track.channel, track.value_at(time));
            }
        }
    }
    binding.fill_undriven(skeleton, first, out);
}

pub(super) fn blend_group(
    [from, to]: &[JointGroup; 2],
    weight: f32,
    rotations: RotationBlend,
    out: &mut JointGroup,
) {
    let mix_rotations = match rotations {
        RotationBlend::Nlerp => quat::nlerp,
        RotationBlend::Slerp => quat::slerp,
    };
    for lane in 0..LANES {
        let (from, to) = (from.get(lane), to.get(lane));
        let mixed = Transform {
            translation: from.translation + (to.translation - from.translation) * weight,
            rotation: mix_rotations(from.rotation, to.rotation, weight),
            scale: from.scale + (to.scale - from.scale) * weight,
        };
        out.set(lane, &mixed);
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
