//! Each kernel written plainly, one joint at a time.

use super::{MatrixScratch, OutputMatrix, RotationBlend, Sample};
use crate::asset::{Motion, Skeleton};
use crate::math::{JointGroup, LANES, Transform, affine, quat};
use glam::{Affine3A, Mat4};

pub(super) fn sample(clip: Sample, out: &mut [JointGroup]) {
    for (group, out) in out.iter_mut().enumerate() {
        *out = sample_group(clip, group);
    }
}

pub(super) fn sample_group(Sample { skeleton, binding, time }: Sample, group: usize) -> JointGroup {
    let base = &binding.base[group];
    let mut sampled = *base;
    match &binding.motion {
        Motion::Packed(packed) => sampled = packed.sample_plainly(base, group, time),
        Motion::Exact(tracks) => {
            let tracks = &tracks[tracks.partition_point(|track| track.joint / LANES < group)..];
            for track in tracks.iter().take_while(|track| track.joint / LANES == group) {
                sampled.set_channel(track.joint % LANES, track.channel, track.value_at(time));
            }
        }
    }
    binding.fill_undriven(skeleton, group, &mut sampled);
    sampled
}

pub(super) fn blend(clips: [Sample; 2], weight: f32, rotations: RotationBlend, out: &mut [JointGroup]) {
    let mix_rotations = match rotations {
        RotationBlend::Nlerp => quat::nlerp,
        RotationBlend::Slerp => quat::slerp,
    };
    for (group, out) in out.iter_mut().enumerate() {
        let [from, to] = clips.map(|clip| sample_group(clip, group));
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
}

pub(super) fn matrices<M: OutputMatrix>(
    skeleton: &Skeleton,
    local: &[JointGroup],
    binds: Option<&[Affine3A]>,
    scratch: &mut MatrixScratch,
    out: &mut [M],
) {
    skeleton.model_pose(local, &mut scratch.plain);
    for (joint, (model, out)) in scratch.plain.iter().zip(out).enumerate() {
        let matrix = binds.map_or(*model, |binds| affine::mul(model, &binds[joint]));
        *out = M::from_columns(Mat4::from(matrix).to_cols_array().map(|element| element + 0.0));
    }
}
