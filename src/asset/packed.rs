//! The packed clip: evenly spaced frames that hold the channels that move, each in the bits that it needs.
//!
//! A channel has three coordinates, and a coordinate is `origin + step * key`. A frame is a whole number of
//! bytes with the keys end to end, least significant bit first: by channel, then by coordinate, then by
//! joint. So one byte shuffle and one mask put a row of keys in their joints' lanes.
//! They are not shifted down, for the step in a [`Row`] makes up for that.
//!
//! This file is the plain definition; `kernel/sample.rs` is the fast one.

use super::track::{Timeline, Track};
use crate::math::keys::{Between, pole_mark};
use crate::math::lanes::{Lanes, each};
use crate::math::{Channel, JointGroup, LANES};
use std::sync::Arc;

/// The most bits in a key. A float holds them exactly, and four bytes hold them however they lie.
pub(crate) const WIDEST: u8 = 24;
/// The bytes that may be read from the start of a [`Row`]: sixteen from any of its keys.
pub(crate) const WINDOW: usize = 80;
/// Smaller steps would lose bits when a [`Row`] scales them.
pub(super) const FINEST_STEP: f32 = 1.0 / (1u128 << 100) as f32;

/// How one coordinate of one channel is stored.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub(crate) origin: f32,
    /// Its low 16 bits are zero.
    pub(crate) step: f32,
    pub(crate) width: u8,
}

impl Field {
    /// Covers a range. With no bits it stands at the middle.
    pub(crate) fn spanning(low: f32, high: f32, width: u8) -> Self {
        if width == 0 || low == high {
            return Self { origin: low + (high - low) * 0.5, step: 0.0, width: 0 };
        }
        let step = ((high - low) / ((1u32 << width) - 1) as f32).max(FINEST_STEP);
        Self { origin: low, step: f32::from_bits((step.to_bits() + 0xffff) & !0xffff), width }
    }

    pub(super) fn largest_key(self) -> u32 {
        (1 << self.width) - 1
    }

    /// The key that comes nearest to a value.
    #[inline(always)]
    pub(crate) fn key<S, L: Lanes<S>>(self, value: L) -> L {
        ((value - self.origin) / value.all(self.step))
            .within(0.0, self.largest_key() as f32)
            .nearest_integer()
    }
}

/// How one moving channel is stored.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) joint: usize,
    pub(crate) channel: Channel,
    /// For a rotation, the component that changes places with `w`.
    pub(crate) pole: usize,
    pub(crate) fields: [Field; 3],
}

impl Layout {
    /// What the base pose holds for it.
    #[inline]
    pub(crate) fn base(&self) -> [f32; 4] {
        let [x, y, z] = &self.fields;
        [x.origin, y.origin, z.origin, pole_mark(self.pole)]
    }

    pub(crate) fn bits(&self) -> usize {
        self.fields.iter().map(|field| usize::from(field.width)).sum()
    }
}

/// Where one coordinate of a group's joints lies in a frame.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Row {
    /// For each lane, the four bytes round its key, counted from the row's offset. They never fall,
    /// and are less than 64.
    pub(crate) bytes: [u8; 4 * LANES],
    /// The key's bits in those bytes.
    pub(crate) masks: [u32; LANES],
    /// What one unit of the masked bytes is worth.
    pub(crate) steps: [f32; LANES],
}

impl Row {
    const EMPTY: Self = Self { bytes: [0; 4 * LANES], masks: [0; LANES], steps: [0.0; LANES] };

    /// Places the keys from `bit` on, and moves it past them.
    fn new(fields: [Option<Field>; LANES], bit: &mut usize) -> Self {
        let (mut row, first) = (Self::EMPTY, *bit / 8);
        for (lane, field) in fields.into_iter().enumerate() {
            let (byte, shift) = ((*bit / 8 - first) as u8, *bit % 8);
            row.bytes[4 * lane..][..4].copy_from_slice(&[byte, byte + 1, byte + 2, byte + 3]);
            if let Some(field) = field {
                row.masks[lane] = field.largest_key() << shift;
                row.steps[lane] = field.step / f32::from(1u8 << shift);
                *bit += usize::from(field.width);
            }
        }
        row
    }
}

/// One channel of one [`JointGroup`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slot {
    /// The first byte of each of its rows in a frame.
    pub(crate) offsets: [u32; 3],
    /// Its index in [`Packed::rows`].
    pub(crate) block: u16,
    /// A bit for each lane that moves.
    pub(crate) moving: u16,
}

/// Evenly spaced frames.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Grid {
    pub(crate) start: f64,
    /// Frames per second.
    pub(crate) rate: f64,
    /// One less than the frames; at least one.
    pub(crate) intervals: u32,
}

impl Grid {
    /// For a clip in which nothing moves.
    pub(crate) const STILL: Self = Self { start: 0.0, rate: 1.0, intervals: 1 };

    pub(crate) fn frames(&self) -> usize {
        self.intervals as usize + 1
    }

    pub(crate) fn time_of(&self, frame: f64) -> f64 {
        self.start + frame / self.rate
    }

    /// The frame before a time, and the fraction of the way to the next. Times outside are clamped.
    #[inline]
    pub(crate) fn locate(&self, time: f64) -> (usize, f32) {
        let position = ((time - self.start) * self.rate).max(0.0).min(f64::from(self.intervals));
        let frame = (position as u32).min(self.intervals - 1);
        (frame as usize, (position - f64::from(frame)) as f32)
    }
}

#[derive(Debug)]
pub(crate) struct Packed {
    pub(crate) grid: Grid,
    /// The rest pose, overlaid with constant channels and with [`Layout::base`] of moving ones. It has no -0,
    /// so adding nothing to a still lane leaves its bits.
    pub(crate) base: Box<[JointGroup]>,
    /// For each group, a slot for each [`Channel`].
    pub(crate) slots: Box<[[Slot; 3]]>,
    pub(crate) rows: Box<[[Row; 3]]>,
    pub(crate) frame_bytes: usize,
    /// The frames, then [`WINDOW`] zeros.
    keys: Box<[u8]>,
}

impl Packed {
    /// `layouts` are sorted by joint. Every key is zero.
    pub(super) fn blank(grid: Grid, base: &[JointGroup], layouts: &[Layout]) -> Self {
        let mut base: Box<[JointGroup]> = base.into();
        let mut slots: Box<[[Slot; 3]]> = vec![Default::default(); base.len()].into();
        // For each block of rows, the fields of each lane.
        let (mut blocks, mut bit) = (Vec::new(), 0);
        for layout in layouts {
            let (group, lane, mut value) = (layout.joint / LANES, layout.joint % LANES, layout.base());
            let slot = &mut slots[group][layout.channel as usize];
            if layout.bits() > 0 {
                if slot.moving == 0 {
                    slot.block = blocks.len() as u16;
                    blocks.push([None; LANES]);
                }
                blocks[usize::from(slot.block)][lane] = Some(layout.fields);
                slot.moving |= 1 << lane;
            } else if layout.channel == Channel::Rotation {
                value = Between::new(0.0).rotation(value, [0.0; 3], [[0.0; 3]; 2]);
            }
            base[group].set_channel(lane, layout.channel, value);
        }
        let mut rows = vec![[Row::EMPTY; 3]; blocks.len()];
        for (channel, axis) in (0..3).flat_map(|channel| [0, 1, 2].map(|axis| (channel, axis))) {
            for slot in slots.iter_mut().map(|slots| &mut slots[channel]).filter(|slot| slot.moving != 0) {
                let block = usize::from(slot.block);
                slot.offsets[axis] = (bit / 8) as u32;
                rows[block][axis] = Row::new(blocks[block].map(|lane| Some(lane?[axis])), &mut bit);
            }
        }
        base.iter_mut().flat_map(|group| group.rows.as_flattened_mut()).for_each(|value| *value += 0.0);
        let (frame_bytes, grid) = (bit.div_ceil(8), if bit == 0 { Grid::STILL } else { grid });
        let keys = vec![0; grid.frames() * frame_bytes + WINDOW].into();
        Self { grid, base, slots, rows: rows.into(), frame_bytes, keys }
    }

    /// `keys` gives those of a layout, by its index, at a frame.
    pub(crate) fn new(
        grid: Grid,
        base: &[JointGroup],
        layouts: &[Layout],
        keys: impl Fn(usize, usize) -> [f32; 3],
    ) -> Self {
        let mut packed = Self::blank(grid, base, layouts);
        for (index, layout) in layouts.iter().enumerate().filter(|(_, layout)| layout.bits() > 0) {
            let (slot, lane) = (packed.slot(layout.joint, layout.channel), layout.joint % LANES);
            for frame in 0..grid.frames() {
                let rows = packed.rows[usize::from(slot.block)].iter().zip(slot.offsets);
                for ((row, offset), key) in rows.zip(keys(index, frame)) {
                    let word = (key as u32).unbounded_shl(row.masks[lane].trailing_zeros());
                    let start = frame * packed.frame_bytes + offset as usize;
                    let bytes = &mut packed.keys[start + usize::from(row.bytes[4 * lane])..];
                    bytes.iter_mut().zip(word.to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
                }
            }
        }
        packed
    }

    /// A pose that does not move.
    pub(crate) fn still(pose: &[JointGroup]) -> Self {
        Self::blank(Grid::STILL, pose, &[])
    }

    /// The memory that sampling reads.
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.base) + size_of_val(&*self.slots) + size_of_val(&*self.rows) + self.keys.len()
    }

    pub(crate) fn frames(&self) -> &[u8] {
        &self.keys[..self.keys.len() - WINDOW]
    }

    pub(super) fn frames_mut(&mut self) -> &mut [u8] {
        let length = self.frames().len();
        &mut self.keys[..length]
    }

    /// A frame and the next, each with the [`WINDOW`] that follows it.
    #[inline(always)]
    pub(crate) fn frames_from(&self, frame: usize) -> [&[u8]; 2] {
        let (keys, length) = (&self.keys[frame * self.frame_bytes..], self.frame_bytes + WINDOW);
        [&keys[..length], &keys[self.frame_bytes..][..length]]
    }

    #[inline]
    fn slot(&self, joint: usize, channel: Channel) -> Slot {
        self.slots[joint / LANES][channel as usize]
    }

    /// How a channel is stored, if it moves.
    pub(super) fn layout(&self, joint: usize, channel: Channel) -> Option<Layout> {
        let (slot, lane) = (self.slot(joint, channel), joint % LANES);
        (slot.moving >> lane & 1 != 0).then(|| {
            let base = self.base[joint / LANES].channel(lane, channel);
            let fields = [0, 1, 2].map(|axis| {
                let Row { masks, steps, .. } = &self.rows[usize::from(slot.block)][axis];
                let lowest_bit = masks[lane] & masks[lane].wrapping_neg();
                let width = masks[lane].count_ones() as u8;
                Field { origin: base[axis], step: steps[lane] * lowest_bit as f32, width }
            });
            Layout { joint, channel, pole: (base[3] - pole_mark(0)) as usize, fields }
        })
    }

    /// Each joint and channel that moves, by joint.
    pub(crate) fn moving(&self) -> impl Iterator<Item = (usize, Channel)> {
        let channels =
            (0..self.base.len() * LANES).flat_map(|joint| Channel::ALL.map(|channel| (joint, channel)));
        channels.filter(|&(joint, channel)| self.slot(joint, channel).moving >> (joint % LANES) & 1 != 0)
    }

    /// One channel of one joint, between `frame` and the next, without SIMD.
    #[inline]
    pub(crate) fn value(
        &self,
        joint: usize,
        channel: Channel,
        frame: usize,
        between: &Between<f32>,
    ) -> [f32; 4] {
        let (slot, lane) = (self.slot(joint, channel), joint % LANES);
        let base = self.base[joint / LANES].channel(lane, channel);
        if slot.moving >> lane & 1 == 0 {
            return base;
        }
        let (rows, frames) = (&self.rows[usize::from(slot.block)], self.frames_from(frame));
        let keys = each!(next in [0, 1] => each!(axis in [0, 1, 2] => {
            let at = slot.offsets[axis] as usize + usize::from(rows[axis].bytes[4 * lane]);
            let word = u32::from_le_bytes(frames[next][at..at + 4].try_into().expect("they are four"));
            (word & rows[axis].masks[lane]) as i32 as f32
        }));
        let step = each!(axis in [0, 1, 2] => rows[axis].steps[lane]);
        if channel == Channel::Rotation {
            return between.rotation(base, step, keys);
        }
        let [x, y, z] = between.vector([base[0], base[1], base[2]], step, keys);
        [x, y, z, 0.0]
    }

    /// The moving channels as ordinary keys, one for each frame.
    pub(super) fn unpack(&self) -> Vec<Track> {
        let unpack = |(joint, channel), times: &Arc<[f64]>| {
            let intervals = self.grid.intervals as usize;
            let places = (0..intervals).map(|frame| (frame, 0.0)).chain([(intervals - 1, 1.0)]);
            let values =
                places.map(|(frame, t)| self.value(joint, channel, frame, &Between::new(t))).collect();
            let keys = Timeline::linear(times.clone(), values);
            Track { joint, channel, keys }
        };
        let times = (0..self.grid.frames()).map(|frame| self.grid.time_of(frame as f64)).collect();
        self.moving().map(|channel| unpack(channel, &times)).collect()
    }
}
