//! Blends two clips as they are sampled, so that neither passes through memory.

use super::Sample;
use super::sample::{Cursor, sample_group};
use super::wide::{WideGroup, dot, each, inverse_length};
use crate::math::JointGroup;
use fearless_simd::{f32x8, prelude::*};

/// How a blend passes from one rotation to another. Both take the short arc.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RotationBlend {
    /// Normalised linear interpolation, in SIMD.
    #[default]
    Nlerp,
    /// At a constant angular speed in the weight. Several times slower.
    Slerp,
}

#[inline(always)]
pub(super) fn blend<S: Simd>(simd: S, clips: [Sample; 2], weight: f32, out: &mut [JointGroup]) {
    let weight = f32x8::splat(simd, weight);
    let is_native = clips.iter().all(|clip| clip.binding.was_made_for(clip.skeleton));
    if is_native && let (Some(from), Some(to)) = (Cursor::new(simd, clips[0]), Cursor::new(simd, clips[1])) {
        let (from_groups, to_groups) = (from.base.iter().zip(from.slots), to.base.iter().zip(to.slots));
        for (out, (a, b)) in out.iter_mut().zip(from_groups.zip(to_groups)) {
            mix(simd, &from.decode(a.0, a.1), &to.decode(b.0, b.1), weight).store(out);
        }
    } else {
        for (group, out) in out.iter_mut().enumerate() {
            let [from, to] = each!(clip in [0, 1] => sample_group(simd, clips[clip], group));
            mix(simd, &from, &to, weight).store(out);
        }
    }
}

#[inline(always)]
fn mix<S: Simd>(simd: S, from: &WideGroup<S>, to: &WideGroup<S>, weight: f32x8<S>) -> WideGroup<S> {
    let is_far_side = dot(&from.rotation, &to.rotation).simd_lt(0.0);
    let sign = is_far_side.select(f32x8::splat(simd, -1.0), f32x8::splat(simd, 1.0));
    let mixed = each!(axis in [0, 1, 2, 3] => lerp(from.rotation[axis], to.rotation[axis] * sign, weight));
    let factor = inverse_length(simd, &mixed);
    WideGroup {
        translation: each!(axis in [0, 1, 2] => lerp(from.translation[axis], to.translation[axis], weight)),
        rotation: each!(axis in [0, 1, 2, 3] => mixed[axis] * factor),
        scale: each!(axis in [0, 1, 2] => lerp(from.scale[axis], to.scale[axis], weight)),
    }
}

#[inline(always)]
fn lerp<S: Simd>(from: f32x8<S>, to: f32x8<S>, weight: f32x8<S>) -> f32x8<S> {
    from + (to - from) * weight
}
