//! Blends two clips as they are sampled, so that neither passes through memory.

use super::Sample;
use super::sample::{Cursor, each_channel, load_channel};
use super::wide::{Part, ROTATION, SCALE, Wide, each};
use crate::math::lanes::{lerp, normalize, short_arc};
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
    if !clips.iter().all(Sample::is_all_packed) {
        return None;
    }
    let cursors = each!(clip in [0, 1] => Cursor::new(simd, clips[clip]));
    let packed = each!(clip in [0, 1] => &clips[clip].binding.motion.packed);
    let is_unscaled = packed[0].is_unscaled && packed[1].is_unscaled;
    let share_defaults = std::sync::Arc::ptr_eq(&packed[0].defaults, &packed[1].defaults);
    let joints = clips[0].skeleton.joint_count();
    each_channel!((channel, ROWS) => {
        if channel == Channel::Scale && is_unscaled {
            out.iter_mut().for_each(|out| out.rows[SCALE..].fill([1.0; LANES]));
        } else {
            let [mut from, mut to] = each!(clip in [0, 1] => cursors[clip].pass::<ROWS>(channel));
            for (group, out) in (first_group..).zip(&mut *out) {
                from.enter(simd, group);
                to.enter(simd, group);
                for part in Part::in_group(simd, joints - group * LANES) {
                    // Most translations and scales are at rest in both clips, and a lerp would not change them.
                    let is_equal = ROWS == 3 && share_defaults && from.is_default(part, group) && to.is_default(part, group);
                    let mixed = match is_equal {
                        true => load_channel(part, &packed[0].defaults[group], channel),
                        false => mix(part, from.read(part, group), to.read(part, group), weight),
                    };
                    part.store(mixed, out, channel.rows().start);
                }
            }
        }
    });
    normalize_rotations(simd, joints - first_group * LANES, out);
    Some(())
}

/// Blends `to` into `out`, for at most `joints` joints.
#[inline(always)]
pub(super) fn blend_groups<S: Simd>(
    simd: S,
    to: &[JointGroup],
    weight: f32,
    joints: usize,
    out: &mut [JointGroup],
) {
    for (group, (to, out)) in to.iter().zip(&mut *out).enumerate() {
        for part in Part::in_group(simd, joints - group * LANES) {
            each_channel!((channel, ROWS) => {
                let from = load_channel::<S, ROWS>(part, out, channel);
                part.store(mix(part, from, load_channel(part, to, channel), weight), out, channel.rows().start);
            });
        }
    }
    normalize_rotations(simd, joints, out);
}

/// A lerp. Four rows are a rotation, which takes the short arc, and is left for [`normalize_rotations`].
#[cfg_attr(not(debug_assertions), inline(always))]
fn mix<S: Simd, const ROWS: usize>(
    part: Part<S>,
    mut from: [Wide<S>; ROWS],
    mut to: [Wide<S>; ROWS],
    weight: f32,
) -> [Wide<S>; ROWS] {
    if let (Some(from), Some(to)) = (from.first_chunk(), to.first_chunk_mut()) {
        *to = short_arc(*from, *to);
    }
    each!(at in [0, 1, 2, 3] => if at < ROWS {
        from[at] = lerp(from[at], to[at], part.splat(weight));
    });
    from
}

/// In a pass of its own, the slow square roots and divisions overlap, and do not hold up the decoding.
#[inline(always)]
fn normalize_rotations<S: Simd>(simd: S, joints: usize, out: &mut [JointGroup]) {
    for (group, out) in out.iter_mut().enumerate() {
        for part in Part::in_group(simd, joints - group * LANES) {
            part.store(normalize(part.rotation(out)), out, ROTATION);
        }
    }
}
