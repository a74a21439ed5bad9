//! Blends two clips as they are sampled, so that neither passes through memory.

use super::Sample;
use super::sample::{Channels, Cursor};
use super::wide::{Part, ROTATION, SCALE, each};
use crate::math::lanes::{lerp, nlerp};
use crate::math::{Channel, JointGroup, LANES};
use fearless_simd::prelude::*;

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

/// Blends two packed clips that were bound to the skeleton, or else does nothing and returns `None`.
#[inline(always)]
pub(super) fn blend_packed<S: Simd>(
    simd: S,
    clips: &[Sample; 2],
    weight: f32,
    first_group: usize,
    out: &mut [JointGroup],
) -> Option<()> {
    let skeleton = clips[0].skeleton;
    if !clips.iter().all(Sample::is_all_packed) {
        return None;
    }
    let (mut cursors, mut decoded) =
        (each!(clip in [0, 1] => Cursor::new(simd, clips[clip])), [JointGroup::ZERO; 2]);
    let [first, second] = &mut decoded;
    let is_unscaled = clips.iter().all(|clip| clip.binding.motion.packed.is_unscaled);
    for (index, out) in (first_group..).zip(out) {
        let (from, to) = (cursors[0].enter(simd, index, first), cursors[1].enter(simd, index, second));
        for part in Part::in_group(simd, skeleton.joint_count() - index * LANES) {
            mix(part, &from, &to, weight, is_unscaled, out);
        }
    }
    Some(())
}

#[inline(always)]
pub(super) fn blend_group<S: Simd>(simd: S, [from, to]: &[JointGroup; 2], weight: f32, out: &mut JointGroup) {
    for part in Part::in_group(simd, LANES) {
        mix(part, from, to, weight, false, out);
    }
}

#[inline(always)]
fn mix<S: Simd>(
    part: Part<S>,
    from: &impl Channels<S>,
    to: &impl Channels<S>,
    weight: f32,
    is_unscaled: bool,
    out: &mut JointGroup,
) {
    let weight = part.splat(weight);
    part.store(nlerp(from.rotation(part), to.rotation(part), weight), out, ROTATION);
    each!(at in [0, 2] => if at == 2 && is_unscaled {
        part.store([part.splat(1.0); 3], out, SCALE);
    } else {
        let channel = Channel::ALL[at];
        let (from, to) = (from.vector(part, channel), to.vector(part, channel));
        part.store(each!(axis in [0, 1, 2] => lerp(from[axis], to[axis], weight)), out, channel.rows().start);
    });
}
