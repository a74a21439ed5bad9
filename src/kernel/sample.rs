//! Decodes the format of `asset/packed.rs`, eight joints at a time.

use super::wide::{WideGroup, dot, each, inverse_length};
use super::{Sample, reference};
use crate::asset::Motion;
use crate::asset::packed::{Block, Packed, Slot, WINDOW, slerp_bend};
use crate::math::{JointGroup, LANES};
use fearless_simd::{f32x8, i32x8, prelude::*, u8x16, u8x32};

/// A packed clip, between two of its frames.
pub(super) struct Cursor<'a, S: Simd> {
    simd: S,
    pub(super) base: &'a [JointGroup],
    pub(super) slots: &'a [[Slot; 3]],
    blocks: &'a [Block],
    rows: [&'a [u8]; 2],
    t: f32x8<S>,
    bend: f32x8<S>,
}

/// One block's keys at both frames.
struct BlockKeys<'a, S: Simd> {
    windows: [&'a [u8; WINDOW]; 2],
    component_bytes: usize,
    spread: u8x32<S>,
    step: f32x8<S>,
}

impl<'a, S: Simd> Cursor<'a, S> {
    /// `None` for a clip that only the reference sampler plays.
    #[inline(always)]
    pub(super) fn new(simd: S, clip: Sample<'a>) -> Option<Self> {
        let Motion::Packed(Packed { grid, slots, blocks, row_bytes, keys }) = &clip.binding.motion else {
            return None;
        };
        let (frame, t) = grid.locate(clip.time);
        let row = &keys[frame * row_bytes..];
        Some(Self {
            simd,
            base: &clip.binding.base,
            slots,
            blocks,
            rows: [row, &row[*row_bytes..]],
            t: f32x8::splat(simd, t),
            bend: f32x8::splat(simd, slerp_bend(t)),
        })
    }

    #[inline(always)]
    pub(super) fn decode(&self, base: &JointGroup, slots: &[Slot; 3]) -> WideGroup<S> {
        let base = WideGroup::load(self.simd, base);
        WideGroup {
            translation: self.vector(base.translation, slots[0]),
            rotation: self.rotation(base.rotation, slots[1]),
            scale: self.vector(base.scale, slots[2]),
        }
    }

    #[inline(always)]
    fn keys(&self, slot: Slot) -> Option<BlockKeys<'a, S>> {
        if slot.moving_lanes == 0 {
            return None;
        }
        let (block, offset) = (&self.blocks[usize::from(slot.block)], slot.offset as usize);
        Some(BlockKeys {
            windows: each!(frame in [0, 1] => self.rows[frame].get(offset..)?.first_chunk()?),
            // The bound lets the compiler drop the checks of the loads.
            component_bytes: 2 * usize::from(slot.moving_lanes).min(LANES),
            spread: u8x32::load_array_ref(self.simd, &block.spread),
            step: f32x8::load_array_ref(self.simd, &block.step),
        })
    }

    #[inline(always)]
    fn vector(&self, base: [f32x8<S>; 3], slot: Slot) -> [f32x8<S>; 3] {
        let Some(keys) = self.keys(slot) else { return base };
        each!(axis in [0, 1, 2] => {
            let (from, to) = (keys.component(0, axis), keys.component(1, axis));
            base[axis] + (from + (to - from) * self.t) * keys.step
        })
    }

    #[inline(always)]
    fn rotation(&self, base: [f32x8<S>; 4], slot: Slot) -> [f32x8<S>; 4] {
        let Some(keys) = self.keys(slot) else { return base };
        let from = each!(axis in [0, 1, 2, 3] => keys.component(0, axis));
        let change = each!(axis in [0, 1, 2, 3] => keys.component(1, axis) - from[axis]);
        let chord = dot(&change, &change) * (keys.step * keys.step);
        let t = self.t + (self.bend * chord) * (chord * 0.1 + 1.0);
        let mixed = each!(axis in [0, 1, 2, 3] => base[axis] + (from[axis] + change[axis] * t) * keys.step);
        // Still lanes keep their bits.
        let one = f32x8::splat(self.simd, 1.0);
        let factor = keys.step.simd_eq(0.0).select(one, inverse_length(self.simd, &mixed));
        each!(axis in [0, 1, 2, 3] => mixed[axis] * factor)
    }
}

impl<S: Simd> BlockKeys<'_, S> {
    #[inline(always)]
    fn component(&self, frame: usize, axis: usize) -> f32x8<S> {
        let dense =
            u8x16::from_slice(self.step.simd, &self.windows[frame][axis * self.component_bytes..][..16]);
        let lanes: i32x8<S> = u8x32::block_splat(dense).swizzle_dyn_within_blocks(self.spread).bitcast();
        f32x8::float_from(lanes & 0xffff)
    }
}

#[inline(always)]
pub(super) fn sample<S: Simd>(simd: S, clip: Sample, out: &mut [JointGroup]) {
    match Cursor::new(simd, clip).filter(|_| clip.binding.was_made_for(clip.skeleton)) {
        Some(cursor) => {
            for ((out, base), slots) in out.iter_mut().zip(cursor.base).zip(cursor.slots) {
                cursor.decode(base, slots).store(out);
            }
        }
        None => {
            for (group, out) in out.iter_mut().enumerate() {
                sample_group(simd, clip, group).store(out);
            }
        }
    }
}

/// The general case: exact keys, or a rig with the binding's joints and another rest pose.
#[inline(always)]
pub(super) fn sample_group<S: Simd>(simd: S, clip: Sample, group: usize) -> WideGroup<S> {
    let Some(cursor) = Cursor::new(simd, clip) else {
        return WideGroup::load(simd, &reference::sample_group(clip, group));
    };
    let mut sampled = JointGroup::IDENTITY;
    cursor.decode(&cursor.base[group], &cursor.slots[group]).store(&mut sampled);
    clip.binding.fill_undriven(clip.skeleton, group, &mut sampled);
    WideGroup::load(simd, &sampled)
}
