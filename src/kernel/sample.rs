//! Decodes the format of `asset/packed.rs`: one SIMD vector of animated channels at a time, which are then
//! permuted to the lanes of their joints.
//!
//! Translations, rotations and scales each get a pass over the joints, which keeps a pass's state in registers.

use super::Sample;
use super::wide::{Part, Wide, each, permute};
use crate::asset::blocks::{Block, HALF, Row, Slot, Tables, WINDOW, Words};
use crate::asset::packed::Packed;
use crate::math::keys::Between;
use crate::math::{Channel, JointGroup, LANES};
use fearless_simd::{prelude::*, u8x16};

/// The 16 words that start `n` before the middle are a mask of the first `n` lanes.
const LANE_MASKS: [Words; 2] = [[[0xff; 4]; LANES], [[0; 4]; LANES]];

/// Runs a block once for each [`Channel`], with a constant for the number of its rows.
macro_rules! each_channel {
    (($channel:ident, $rows:ident) => $body:block) => {
        each_channel!($channel, $rows, $body, Translation, Rotation, Scale)
    };
    ($channel:ident, $rows:ident, $body:block, $($name:ident),+) => {
        $({
            let $channel = Channel::$name;
            const $rows: usize = Channel::$name.rows().end - Channel::$name.rows().start;
            $body
        })+
    };
}
pub(super) use each_channel;

/// A packed clip, between two of its frames.
pub(super) struct Cursor<'a, S: Simd> {
    packed: &'a Packed,
    frames: [&'a [u8]; 2],
    between: Between<Wide<S>>,
}

impl<'a, S: Simd> Cursor<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, clip: Sample<'a>) -> Self {
        let packed = &clip.binding.motion.packed;
        let (frame, t) = packed.grid.locate(clip.time);
        Self { packed, frames: packed.frames_from(frame), between: Between::splat(simd, t) }
    }

    /// Starts a pass over one channel.
    #[inline(always)]
    pub(super) fn pass<const ROWS: usize>(&self, channel: Channel) -> ChannelPass<'_, S, ROWS> {
        let slots = self.packed.tables.slots(channel);
        ChannelPass { cursor: self, channel, slots, block: u32::MAX, decoded: Decoded([[0.0; LANES]; ROWS]) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn decode<const ROWS: usize>(&self, simd: S, block: Block, out: &mut [[f32; LANES]; ROWS]) {
        let rows = each!(axis in [0, 1, 2] => block.row(axis));
        let windows: [[&[u8; WINDOW]; 2]; 3] = each!(axis in [0, 1, 2] => each!(next in [0, 1] => {
            let start = rows[axis].start;
            self.frames[next][start..start + WINDOW].try_into().expect("the slice has the window's length")
        }));
        let used = &LANE_MASKS.as_flattened()[LANES - block.used..][..LANES];
        for part in Part::in_group(simd, block.used) {
            let keys = each!(next in [0, 1] => each!(axis in [0, 1, 2] => {
                keys(part, &rows[axis], windows[axis][next])
            }));
            // The spare lanes hold whatever follows the rows, which could make slow, subnormal products.
            let used = words(part, used);
            let step = each!(axis in [0, 1, 2] => (words(part, rows[axis].steps) & (used & Row::STEP_BITS)).bitcast());
            let origin = each!(axis in [0, 1, 2] => (words(part, rows[axis].origins) & used).bitcast());
            if ROWS == 4 {
                let poles = (words(part, rows[0].steps) >> Row::POLE_SHIFT) & 3;
                let poles = Wide::<S>::float_from(poles.bitcast::<S::i32s>());
                store_rows(part, self.between.rotation(origin, step, keys, poles), out);
            } else {
                store_rows(part, self.between.vector(origin, step, keys), out);
            }
        }
    }
}

/// One channel of a [`Cursor`], read group by group.
pub(super) struct ChannelPass<'a, S: Simd, const ROWS: usize> {
    cursor: &'a Cursor<'a, S>,
    channel: Channel,
    slots: &'a [Slot],
    /// The block that `decoded` holds.
    block: u32,
    decoded: Decoded<ROWS>,
}

/// Aligned, as a vector store across a page boundary costs more than decoding a block.
#[repr(align(64))]
struct Decoded<const ROWS: usize>([[f32; LANES]; ROWS]);

impl<S: Simd, const ROWS: usize> ChannelPass<'_, S, ROWS> {
    /// Decodes the block that a group needs.
    #[inline(always)]
    pub(super) fn enter(&mut self, simd: S, group: usize) {
        if let Some(slot) = self.slots.get(group)
            && slot.moving != 0
            && slot.block != self.block
        {
            self.block = slot.block;
            self.cursor.decode(simd, self.cursor.packed.tables.block(slot), &mut self.decoded.0);
        }
    }

    /// Whether all of a part's joints have their defaults.
    #[inline(always)]
    pub(super) fn is_default(&self, part: Part<S>, group: usize) -> bool {
        self.slots.get(group).is_none_or(|slot| !part.meets(slot.moving | slot.constant))
    }

    /// A part of the group that was last entered.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn read(&self, part: Part<S>, group: usize) -> [Wide<S>; ROWS] {
        let packed = self.cursor.packed;
        let mut values = load_channel(part, &packed.defaults[group], self.channel);
        let Some(slot) = self.slots.get(group) else { return values };
        overlay_constants(part, &packed.tables, slot, &mut values);
        if part.meets(slot.moving) {
            let (lanes, half) = (part.widen(&slot.lanes), slot.lanes[part.lane] as usize & HALF);
            each!(at in [0, 1, 2, 3] => if at < ROWS {
                let decoded = permute(part, &self.decoded.0[at], half, lanes, &slot.lanes);
                values[at] = lanes.simd_lt(0).select(values[at], decoded);
            });
        }
        values
    }
}

#[inline(always)]
pub(super) fn load_channel<S: Simd, const ROWS: usize>(
    part: Part<S>,
    group: &JointGroup,
    channel: Channel,
) -> [Wide<S>; ROWS] {
    let mut values = [part.splat(0.0); ROWS];
    each!(at in [0, 1, 2, 3] => if at < ROWS {
        values[at] = part.load(&group.rows[channel.rows().start + at]);
    });
    values
}

#[inline(always)]
fn store_rows<S: Simd, const ROWS: usize>(part: Part<S>, values: [Wide<S>; ROWS], out: &mut [[f32; LANES]]) {
    each!(at in [0, 1, 2, 3] => if at < ROWS {
        values[at].store_slice(&mut out[at][part.lane..][..Part::<S>::WIDTH]);
    });
}

#[inline(always)]
fn words<S: Simd>(part: Part<S>, row: &[[u8; 4]]) -> S::u32s {
    S::u8s::from_slice(part.simd, row[part.lane..][..Part::<S>::WIDTH].as_flattened()).bitcast()
}

/// For each lane, the indices of four consecutive bytes. The first is in byte `at` of its step.
#[inline(always)]
fn byte_indices<S: Simd>(part: Part<S>, row: &Row, at: u8, bits: u8) -> S::u8s {
    const FIRST_OF_LANE: [[u8; 16]; 4] = [[0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12]; 4];
    let picks = S::u8s::from_slice(part.simd, &FIRST_OF_LANE.as_flattened()[..S::u8s::LEN]) + at;
    let first = words(part, row.steps).bitcast::<S::u8s>().swizzle_dyn_within_blocks(picks) & bits;
    first + S::u32s::splat(part.simd, u32::from_le_bytes([0, 1, 2, 3])).bitcast::<S::u8s>()
}

/// One coordinate's keys in one frame.
#[cfg_attr(not(debug_assertions), inline(always))]
fn keys<S: Simd>(part: Part<S>, row: &Row, window: &[u8; WINDOW]) -> Wide<S> {
    let (simd, length) = (part.simd, S::u8s::LEN);
    let mut bytes = S::u8s::splat(simd, 0);
    match simd.level() {
        // AVX-512 can shuffle bytes across a whole register.
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        fearless_simd::Level::Avx512(_) => {
            let indices = byte_indices(part, row, 1, Row::OFFSET_BITS);
            bytes = S::u8s::from_slice(simd, &window[..length]).swizzle_dyn(indices);
        }
        // SSE2 has no byte shuffle.
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        fearless_simd::Level::Sse2(_) => {
            each!(lane in [0, 1, 2, 3] => {
                let start = row.key_offset(part.lane + lane);
                bytes.as_mut_slice()[4 * lane..][..4].copy_from_slice(&window[start..][..4]);
            });
        }
        _ => {
            each!(quad in [0, 1] => if 16 * quad < length {
                let start = row.key_offset(part.lane + 4 * quad);
                u8x16::from_slice(simd, &window[start..][..16]).store_slice(&mut bytes.as_mut_slice()[16 * quad..][..16]);
            });
            bytes = bytes.swizzle_dyn_within_blocks(byte_indices(part, row, 0, u8::MAX));
        }
    }
    Wide::<S>::float_from((bytes.bitcast::<S::u32s>() & words(part, row.masks)).bitcast::<S::i32s>())
}

/// Replaces a channel's defaults by its constants, in the lanes that have them.
#[cfg_attr(not(debug_assertions), inline(always))]
fn overlay_constants<S: Simd, const ROWS: usize>(
    part: Part<S>,
    tables: &Tables,
    slot: &Slot,
    values: &mut [Wide<S>; ROWS],
) {
    if part.meets(slot.constant) {
        let rows = tables.constants(slot, part.lane);
        let lanes = S::mask32s::from_bitmask(part.simd, u64::from(slot.constant >> part.lane));
        each!(at in [0, 1, 2, 3] => if at < ROWS {
            let constants = words(Part { lane: 0, ..part }, rows[at]).bitcast::<Wide<S>>();
            values[at] = match part.simd.level() {
                // Without a byte shuffle, expanding takes several times as long as picking each lane.
                #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
                fearless_simd::Level::Sse2(_) => {
                    let [a, b, c] = each!(lane in [0, 1, 2] => usize::from(slot.constant >> (part.lane + lane) & 1));
                    let ranks = [0, a, a + b, a + b + c];
                    let picked = each!(lane in [0, 1, 2, 3] => f32::from_le_bytes(rows[at][ranks[lane]]));
                    lanes.select(Wide::<S>::from_slice(part.simd, &picked), values[at])
                }
                _ => constants.expand_merge(lanes, values[at]),
            };
        });
    }
}

/// Writes [`Packed::constant_group`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn write_constants<S: Simd>(simd: S, packed: &Packed, group: usize, out: &mut JointGroup) {
    each_channel!((channel, ROWS) => {
        for part in Part::in_group(simd, LANES) {
            let mut values = load_channel::<S, ROWS>(part, &packed.defaults[group], channel);
            overlay_constants(part, &packed.tables, packed.tables.slot(group, channel), &mut values);
            part.store(values, out, channel.rows().start);
        }
    });
}

/// Samples the packed channels of the groups from `first` on, as many as `out` holds.
#[inline(always)]
pub(super) fn sample<S: Simd>(simd: S, clip: Sample, first: usize, out: &mut [JointGroup]) {
    let (cursor, joints) = (Cursor::new(simd, clip), clip.skeleton.joint_count());
    each_channel!((channel, ROWS) => {
        let mut pass = cursor.pass::<ROWS>(channel);
        for (group, out) in (first..).zip(&mut *out) {
            pass.enter(simd, group);
            for part in Part::in_group(simd, joints - group * LANES) {
                part.store(pass.read(part, group), out, channel.rows().start);
            }
        }
    });
}

/// Samples the packed channels of the joints whose weight is above zero, and leaves the others.
#[inline(always)]
pub(super) fn sample_masked<S: Simd>(simd: S, clip: Sample, mask: &[[f32; LANES]], out: &mut [JointGroup]) {
    let cursor = Cursor::new(simd, clip);
    each_channel!((channel, ROWS) => {
        let mut pass = cursor.pass::<ROWS>(channel);
        for (group, (out, weights)) in out.iter_mut().zip(mask).enumerate() {
            if fearless_simd::f32x16::load_array_ref(simd, weights).simd_gt(0.0).all_false() {
                continue;
            }
            pass.enter(simd, group);
            for part in Part::in_group(simd, LANES) {
                let (wanted, mut values) = (part.load(weights).simd_gt(0.0), pass.read(part, group));
                for (value, old) in values.iter_mut().zip(load_channel::<S, ROWS>(part, out, channel)) {
                    *value = wanted.select(*value, old);
                }
                part.store(values, out, channel.rows().start);
            }
        }
    });
}
