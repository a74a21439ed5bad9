//! Decodes the format of `asset/packed.rs`: one SIMD vector of animated channels at a time, which are then
//! permuted to the lanes of their joints.

use super::Sample;
use super::wide::{Part, ROTATION, SCALE, TRANSLATION, Wide, each, permute};
use crate::asset::blocks::{Block, HALF, Row, Slot, WINDOW};
use crate::asset::packed::Packed;
use crate::math::keys::Between;
use crate::math::{Channel, JointGroup, LANES};
use fearless_simd::{prelude::*, u8x16};

/// Where the channels of one group of joints come from.
pub(super) trait Channels<S: Simd> {
    fn vector(&self, part: Part<S>, channel: Channel) -> [Wide<S>; 3];
    fn rotation(&self, part: Part<S>) -> [Wide<S>; 4];
}

/// A packed clip, between two of its frames.
pub(super) struct Cursor<'a, S: Simd> {
    packed: &'a Packed,
    frames: [&'a [u8]; 2],
    between: Between<Wide<S>>,
    /// For each [`Channel`], the block that was last decoded.
    blocks: [u16; 3],
}

/// One group of joints of a [`Cursor`].
pub(super) struct DecodedGroup<'a> {
    base: &'a JointGroup,
    slots: &'a [Slot; 3],
    decoded: &'a JointGroup,
}

impl<'a, S: Simd> Cursor<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, clip: Sample<'a>) -> Self {
        let packed = &clip.binding.motion.packed;
        let (frame, t) = packed.grid.locate(clip.time);
        let between = Between::new(Wide::<S>::splat(simd, t));
        Self { packed, frames: packed.frames_from(frame), between, blocks: [u16::MAX; 3] }
    }

    /// Decodes the blocks that a group needs. `decoded` must be as the last call left it.
    #[inline(always)]
    pub(super) fn enter<'b>(&mut self, simd: S, group: usize, decoded: &'b mut JointGroup) -> DecodedGroup<'b>
    where
        'a: 'b,
    {
        let slots = &self.packed.slots[group];
        each!(at in [1, 0, 2] => {
            let slot = &slots[at];
            if slot.moving != 0 && slot.block != self.blocks[at] {
                self.blocks[at] = slot.block;
                self.decode(simd, &self.packed.blocks[usize::from(slot.block)], Channel::ALL[at], decoded);
            }
        });
        DecodedGroup { base: &self.packed.base[group], slots, decoded }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn decode(&self, simd: S, block: &Block, channel: Channel, out: &mut JointGroup) {
        let windows: [[&[u8; WINDOW]; 3]; 2] = each!(next in [0, 1] => each!(axis in [0, 1, 2] => {
            let start = block.starts[axis].offset as usize;
            self.frames[next][start..start + WINDOW].try_into().expect("the slice has the window's length")
        }));
        for part in Part::in_group(simd, block.used.into()) {
            let keys = each!(next in [0, 1] => each!(axis in [0, 1, 2] => {
                keys(part, &block.rows[axis], &block.starts[axis].quads, windows[next][axis])
            }));
            let origin = each!(axis in [0, 1, 2] => part.load(&block.rows[axis].origins));
            let step = each!(axis in [0, 1, 2] => part.load(&block.rows[axis].steps));
            if channel == Channel::Rotation {
                let poles = Wide::<S>::float_from(part.widen(&block.poles));
                part.store(self.between.rotation(origin, step, keys, poles), out, ROTATION);
            } else {
                part.store(self.between.vector(origin, step, keys), out, channel.rows().start);
            }
        }
    }
}

/// One coordinate's keys in one frame.
#[cfg_attr(not(debug_assertions), inline(always))]
fn keys<S: Simd>(part: Part<S>, row: &Row, quads: &[u8; 4], window: &[u8; WINDOW]) -> Wide<S> {
    let (simd, length) = (part.simd, S::u8s::LEN);
    let places = &row.bytes[4 * part.lane..][..length];
    let wanted = S::u8s::from_slice(simd, places);
    let mut bytes = S::u8s::splat(simd, 0);
    match simd.level() {
        // AVX-512 can shuffle bytes across a whole register.
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        fearless_simd::Level::Avx512(_) => {
            const QUAD_OF_BYTE: [[u8; 16]; 4] = [[0; 16], [1; 16], [2; 16], [3; 16]];
            let quads = S::u32s::splat(simd, u32::from_le_bytes(*quads)).bitcast::<S::u8s>();
            let starts = quads
                .swizzle_dyn_within_blocks(S::u8s::from_slice(simd, &QUAD_OF_BYTE.as_flattened()[..length]));
            bytes = S::u8s::from_slice(simd, &window[..length]).swizzle_dyn(wanted + starts);
        }
        // SSE2 has no byte shuffle.
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        fearless_simd::Level::Sse2(_) => {
            each!(at in [0, 4, 8, 12] => {
                let start = usize::from(quads[part.lane / 4].wrapping_add(places[at]));
                bytes.as_mut_slice()[at..][..4].copy_from_slice(&window[start..][..4]);
            });
        }
        _ => {
            each!(quad in [0, 1] => if 16 * quad < length {
                let start = usize::from(quads[part.lane / 4 + quad]);
                u8x16::from_slice(simd, &window[start..][..16]).store_slice(&mut bytes.as_mut_slice()[16 * quad..][..16]);
            });
            bytes = bytes.swizzle_dyn_within_blocks(wanted);
        }
    }
    let masks = S::u32s::from_slice(simd, &row.masks[part.lane..][..Part::<S>::WIDTH]);
    Wide::<S>::float_from((bytes.bitcast::<S::u32s>() & masks).bitcast::<S::i32s>())
}

impl DecodedGroup<'_> {
    /// Replaces a channel's values by the decoded ones, in the lanes that move.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn overlay<S: Simd, const ROWS: usize>(
        &self,
        part: Part<S>,
        channel: Channel,
        values: &mut [Wide<S>; ROWS],
    ) {
        let slot = &self.slots[channel as usize];
        if part.meets(slot.moving) {
            let (lanes, half) = (part.widen(&slot.lanes), slot.lanes[part.lane] as usize & HALF);
            each!(at in [0, 1, 2, 3] => if at < ROWS {
                let row = &self.decoded.rows[channel.rows().start + at];
                values[at] = lanes.simd_lt(0).select(values[at], permute(part, row, half, lanes, &slot.lanes));
            });
        }
    }
}

impl<S: Simd> Channels<S> for DecodedGroup<'_> {
    #[inline(always)]
    fn vector(&self, part: Part<S>, channel: Channel) -> [Wide<S>; 3] {
        let mut values = part.vector(self.base, channel.rows().start);
        self.overlay(part, channel, &mut values);
        values
    }

    #[inline(always)]
    fn rotation(&self, part: Part<S>) -> [Wide<S>; 4] {
        let mut values = part.rotation(self.base);
        self.overlay(part, Channel::Rotation, &mut values);
        values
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
fn copy<S: Simd>(group: &DecodedGroup, part: Part<S>, out: &mut JointGroup) {
    part.store(group.vector(part, Channel::Translation), out, TRANSLATION);
    part.store(group.rotation(part), out, ROTATION);
    part.store(group.vector(part, Channel::Scale), out, SCALE);
}

/// Samples the packed channels of the groups from `first` on, as many as `out` holds.
#[inline(always)]
pub(super) fn sample<S: Simd>(simd: S, clip: Sample, first: usize, out: &mut [JointGroup]) {
    let (mut cursor, mut decoded) = (Cursor::new(simd, clip), JointGroup::ZERO);
    for (index, out) in (first..).zip(out) {
        let group = cursor.enter(simd, index, &mut decoded);
        for part in Part::in_group(simd, clip.skeleton.joint_count() - index * LANES) {
            copy(&group, part, out);
        }
    }
}

/// Samples the packed channels of the joints whose weight is above zero, and leaves the others.
#[inline(always)]
pub(super) fn sample_masked<S: Simd>(simd: S, clip: Sample, mask: &[[f32; LANES]], out: &mut [JointGroup]) {
    let (mut cursor, [mut decoded, mut sampled]) = (Cursor::new(simd, clip), [JointGroup::ZERO; 2]);
    for (index, (out, weights)) in out.iter_mut().zip(mask).enumerate() {
        if fearless_simd::f32x16::load_array_ref(simd, weights).simd_gt(0.0).all_false() {
            continue;
        }
        let group = cursor.enter(simd, index, &mut decoded);
        for part in Part::in_group(simd, LANES) {
            copy(&group, part, &mut sampled);
            let wanted = part.load(weights).simd_gt(0.0);
            let rows = each!(row in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] => {
                wanted.select(part.load(&sampled.rows[row]), part.load(&out.rows[row]))
            });
            part.store(rows, out, 0);
        }
    }
}
