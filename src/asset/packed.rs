//! The packed clip: evenly spaced frames that hold the channels that move, each in the bits that it needs.
//!
//! A channel has three coordinates, and a coordinate is `origin + step * key`. A frame is a whole number of
//! bytes with the keys end to end, least significant bit first: by channel, then by coordinate, then by
//! joint. `blocks.rs` says where each key is.
//!
//! This file is the plain definition; `kernel/sample.rs` is the fast one.

use super::blocks::{Block, Slot, Tables, WINDOW};
use super::track::{Timeline, Track};
use crate::math::keys::Between;
use crate::math::lanes::{Lanes, each};
use crate::math::{Channel, JointGroup, LANES};
use std::sync::Arc;

/// The most bits in a key. A float holds them exactly, and four bytes hold them however they lie.
pub(crate) const MAX_KEY_BITS: u8 = 24;
/// Smaller steps would lose bits when a block scales them.
pub(super) const MIN_STEP: f32 = 1.0 / (1u128 << 100) as f32;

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
        let step = ((high - low) / ((1u32 << width) - 1) as f32).max(MIN_STEP);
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
    pub(crate) fn bits(&self) -> usize {
        self.fields.iter().map(|field| usize::from(field.width)).sum()
    }
}

/// Evenly spaced frames.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub(crate) start: f64,
    /// Frames per second.
    pub(crate) rate: f64,
    /// One less than the frames; at least one.
    pub(crate) intervals: u32,
}

impl Grid {
    /// For a clip in which nothing moves.
    pub(crate) const CONSTANT: Self = Self { start: 0.0, rate: 1.0, intervals: 1 };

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
    /// The channels that do not move: the rest pose, overlaid with constants.
    pub(crate) base: Box<[JointGroup]>,
    /// For each group, a slot for each [`Channel`].
    pub(crate) slots: Box<[[Slot; 3]]>,
    pub(crate) blocks: Box<[Block]>,
    /// Whether every scale is one at all times, as in most clips.
    pub(crate) is_unscaled: bool,
    pub(crate) frame_bytes: usize,
    /// The frames, then [`WINDOW`] zeros.
    keys: Box<[u8]>,
}

impl Packed {
    /// `layouts` are sorted by joint. Every key is zero.
    pub(super) fn blank(grid: Grid, base: &[JointGroup], layouts: &[Layout]) -> Self {
        let mut base: Box<[JointGroup]> = base.into();
        for Layout { joint, channel, pole, fields } in layouts.iter().filter(|layout| layout.bits() == 0) {
            let origin @ [x, y, z] = fields.map(|field| field.origin);
            let value = match channel {
                Channel::Rotation => {
                    Between::new(0.0).rotation(origin, [0.0; 3], [[0.0; 3]; 2], *pole as f32)
                }
                _ => [x, y, z, 0.0],
            };
            base[joint / LANES].set_channel(joint % LANES, *channel, value);
        }
        for group in &mut base {
            (0..LANES).for_each(|lane| group.set(lane, &group.get(lane).flush_tiny_to_zero()));
        }
        // Stored clips do not tell -0 from 0 in a constant.
        base.iter_mut().flat_map(|group| group.rows.as_flattened_mut()).for_each(|value| *value += 0.0);
        let Tables { slots, blocks, frame_bits } = Tables::new(base.len(), layouts);
        let (frame_bytes, grid) =
            (frame_bits.div_ceil(8), if frame_bits == 0 { Grid::CONSTANT } else { grid });
        let keys = vec![0; grid.frames() * frame_bytes + WINDOW].into();
        let is_unscaled = base.iter().zip(&slots).all(|(group, slots)| {
            slots[Channel::Scale as usize].moving == 0
                && group.rows[Channel::Scale.rows()] == [[1.0; LANES]; 3]
        });
        Self { grid, base, slots, blocks, is_unscaled, frame_bytes, keys }
    }

    /// `keys` gives those of a layout, by its index, at a frame.
    pub(crate) fn new(
        grid: Grid,
        base: &[JointGroup],
        layouts: &[Layout],
        keys: impl Fn(usize, usize) -> [f32; 3],
    ) -> Self {
        let mut packed = Self::blank(grid, base, layouts);
        for (index, layout) in layouts.iter().enumerate() {
            let Some((block, lane)) = packed.find(layout.joint, layout.channel) else { continue };
            let places =
                [0, 1, 2].map(|axis| (block.byte(axis, lane), block.rows[axis].masks[lane].trailing_zeros()));
            for frame in 0..grid.frames() {
                for (&(byte, shift), key) in places.iter().zip(keys(index, frame)) {
                    let bytes = &mut packed.keys[frame * packed.frame_bytes + byte..];
                    let word = (key as u32).unbounded_shl(shift);
                    bytes.iter_mut().zip(word.to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
                }
            }
        }
        packed
    }

    /// A pose that does not move.
    pub(crate) fn constant(pose: &[JointGroup]) -> Self {
        Self::blank(Grid::CONSTANT, pose, &[])
    }

    /// The memory that sampling reads.
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.base) + size_of_val(&*self.slots) + size_of_val(&*self.blocks) + self.keys.len()
    }

    pub(crate) fn frames(&self) -> &[u8] {
        &self.keys[..self.keys.len() - WINDOW]
    }

    pub(super) fn frames_mut(&mut self) -> &mut [u8] {
        let length = self.frames().len();
        &mut self.keys[..length]
    }

    /// The frames from one on, and the [`WINDOW`] that follows them.
    #[inline(always)]
    pub(crate) fn keys_from(&self, frame: usize) -> &[u8] {
        &self.keys[frame * self.frame_bytes..]
    }

    /// A frame and the next, each with the [`WINDOW`] that follows it.
    #[inline(always)]
    pub(crate) fn frames_from(&self, frame: usize) -> [&[u8]; 2] {
        let (keys, length) = (self.keys_from(frame), self.frame_bytes + WINDOW);
        [&keys[..length], &keys[self.frame_bytes..][..length]]
    }

    /// The block of a channel that moves, and its lane there.
    #[inline]
    pub(crate) fn find(&self, joint: usize, channel: Channel) -> Option<(&Block, usize)> {
        let (slot, lane) = (&self.slots[joint / LANES][channel as usize], joint % LANES);
        (slot.moving >> lane & 1 != 0)
            .then(|| (&self.blocks[usize::from(slot.block)], slot.lanes[lane] as usize % LANES))
    }

    /// How a channel is stored, if it moves.
    pub(super) fn layout(&self, joint: usize, channel: Channel) -> Option<Layout> {
        let (block, lane) = self.find(joint, channel)?;
        let fields = [0, 1, 2].map(|axis| block.field(axis, lane));
        Some(Layout { joint, channel, pole: block.poles[lane] as usize, fields })
    }

    /// Each joint and channel that moves, by joint.
    pub(crate) fn moving(&self) -> impl Iterator<Item = (usize, Channel)> {
        let channels =
            (0..self.base.len() * LANES).flat_map(|joint| Channel::ALL.map(|channel| (joint, channel)));
        channels.filter(|&(joint, channel)| self.find(joint, channel).is_some())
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
        let Some((block, lane)) = self.find(joint, channel) else {
            return self.base[joint / LANES].channel(joint % LANES, channel);
        };
        let (rows, frames) = (&block.rows, self.frames_from(frame));
        let keys = each!(next in [0, 1] => each!(axis in [0, 1, 2] => {
            let at = block.byte(axis, lane);
            let word = u32::from_le_bytes(frames[next][at..at + 4].try_into().expect("they are four"));
            (word & rows[axis].masks[lane]) as i32 as f32
        }));
        let origin = each!(axis in [0, 1, 2] => rows[axis].origins[lane]);
        let step = each!(axis in [0, 1, 2] => rows[axis].steps[lane]);
        if channel == Channel::Rotation {
            return between.rotation(origin, step, keys, block.poles[lane].into());
        }
        let [x, y, z] = between.vector(origin, step, keys);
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
