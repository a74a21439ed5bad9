//! Decodes the format of `asset/packed.rs`, a register of joints at a time.

use super::wide::{Part, ROTATION, SCALE, TRANSLATION, Wide, dot, each, inverse_length, lerp};
use super::{Sample, reference};
use crate::asset::Motion;
use crate::asset::packed::{Packed, Slot, VECTOR_BITS, slerp_bend};
use crate::math::{Channel, JointGroup, LANES};
use fearless_simd::prelude::*;

/// Where a pose's channels come from.
pub(super) trait Channels<S: Simd> {
    fn vector(&self, part: Part<S>, channel: Channel) -> [Wide<S>; 3];
    fn rotation(&self, part: Part<S>) -> [Wide<S>; 4];
}

/// A packed clip, between two of its frames.
pub(super) struct Cursor<'a, S: Simd> {
    base: &'a [JointGroup],
    packed: &'a Packed,
    /// Both planes of one frame, then of the next.
    planes: [&'a [u32]; 4],
    t: Wide<S>,
    bend: Wide<S>,
}

impl<'a, S: Simd> Cursor<'a, S> {
    /// `None` for a clip with exact keys.
    #[inline(always)]
    pub(super) fn new(simd: S, clip: Sample<'a>) -> Option<Self> {
        let Motion::Packed(packed) = &clip.binding.motion else { return None };
        let (frame, t) = packed.grid.locate(clip.time);
        Some(Self {
            base: &clip.binding.base,
            packed,
            planes: each!(plane in [0, 1, 2, 3] => packed.plane(2 * frame + plane)),
            t: Wide::<S>::splat(simd, t),
            bend: Wide::<S>::splat(simd, slerp_bend(t)),
        })
    }

    /// The step of each lane and its two words at both frames, unless no lane moves.
    #[inline(always)]
    fn keys(&self, part: Part<S>, channel: Channel) -> Option<(Wide<S>, [[S::u32s; 2]; 2])> {
        let Slot { offset, block, moving } = self.packed.slots[part.group][channel as usize];
        if !part.meets(moving) {
            return None;
        }
        let start = offset as usize + part.lane;
        let words = each!(frame in [0, 1] => each!(plane in [0, 1] => {
            S::u32s::from_slice(part.simd, &self.planes[2 * frame + plane][start..start + Part::<S>::WIDTH])
        }));
        Some((part.load(&self.packed.steps[usize::from(block)].0), words))
    }
}

#[inline(always)]
fn float<S: Simd>(keys: S::u32s) -> Wide<S> {
    Wide::<S>::float_from(keys.bitcast::<S::i32s>())
}

impl<S: Simd> Channels<S> for Cursor<'_, S> {
    #[inline(always)]
    fn vector(&self, part: Part<S>, channel: Channel) -> [Wide<S>; 3] {
        let base = part.vector(&self.base[part.group], channel.rows().start);
        let Some((step, words)) = self.keys(part, channel) else { return base };
        let [from, to] = each!(frame in [0, 1] => {
            let ([first, second], mask) = (words[frame], (1 << VECTOR_BITS) - 1);
            let z = (first >> VECTOR_BITS) | ((second >> VECTOR_BITS) << (32 - VECTOR_BITS));
            [float::<S>(first & mask), float::<S>(second & mask), float::<S>(z)]
        });
        each!(axis in [0, 1, 2] => base[axis] + lerp::<S>(from[axis], to[axis], self.t) * step)
    }

    #[inline(always)]
    fn rotation(&self, part: Part<S>) -> [Wide<S>; 4] {
        let base = part.rotation(&self.base[part.group]);
        let Some((step, words)) = self.keys(part, Channel::Rotation) else { return base };
        let [from, to] = each!(frame in [0, 1] => each!(axis in [0, 1, 2, 3] => {
            let word = words[frame][axis / 2];
            float::<S>(if axis.is_multiple_of(2) { word & 0xffff } else { word >> 16 })
        }));
        let change = each!(axis in [0, 1, 2, 3] => to[axis] - from[axis]);
        let chord = dot::<S>(&change, &change) * (step * step);
        let t = self.t + (self.bend * chord) * (chord * 0.1 + 1.0);
        let mixed = each!(axis in [0, 1, 2, 3] => base[axis] + (from[axis] + change[axis] * t) * step);
        // Still lanes keep their bits.
        let factor = step.simd_eq(0.0).select(part.splat(1.0), inverse_length(part, &mixed));
        each!(axis in [0, 1, 2, 3] => mixed[axis] * factor)
    }
}

/// One group that is already sampled.
impl<S: Simd> Channels<S> for JointGroup {
    #[inline(always)]
    fn vector(&self, part: Part<S>, channel: Channel) -> [Wide<S>; 3] {
        part.vector(self, channel.rows().start)
    }

    #[inline(always)]
    fn rotation(&self, part: Part<S>) -> [Wide<S>; 4] {
        part.rotation(self)
    }
}

#[inline(always)]
fn decode<S: Simd>(cursor: &Cursor<S>, part: Part<S>, out: &mut JointGroup) {
    part.store(cursor.vector(part, Channel::Translation), out, TRANSLATION);
    part.store(cursor.rotation(part), out, ROTATION);
    part.store(cursor.vector(part, Channel::Scale), out, SCALE);
}

/// Samples the groups from `first` on, as many as `out` holds.
#[inline(always)]
pub(super) fn sample<S: Simd>(simd: S, clip: Sample, first: usize, out: &mut [JointGroup]) {
    let Some(cursor) = Cursor::new(simd, clip) else { return reference::sample(clip, first, out) };
    let joints = (clip.skeleton.joint_count() - first * LANES).min(out.len() * LANES);
    for part in Part::all(simd, joints) {
        decode(&cursor, Part { group: first + part.group, ..part }, &mut out[part.group]);
    }
    clip.binding.fill_undriven(clip.skeleton, first, out);
}
