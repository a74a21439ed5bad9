//! The packed clip: evenly spaced frames that hold the channels that move, each in the bits that it needs.
//!
//! A channel has three coordinates, and a coordinate is `origin + step * key`. A frame is a whole number of
//! bytes with the keys end to end, least significant bit first: by channel, then by coordinate, then by
//! joint. `blocks.rs` says where each key is.
//!
//! This file is the plain definition; `kernel/sample.rs` is the fast one.

use super::blocks::{Block, Tables, WINDOW};
use super::layout::{Constant, Layout, canonical_pose, frame_bytes};
use super::track::{Timeline, Track};
use crate::math::keys::Between;
use crate::math::lanes::each;
use crate::math::{Channel, JointGroup, LANES};
use std::sync::Arc;

/// Evenly spaced frames. The first and the last may lie outside the clip: see `end_frames.rs`.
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
    /// The channels that are neither animated nor among the constants of `tables`. A package's clips share
    /// the rest pose here; a clip that is packed from its source has its own, with its constants in it.
    pub(crate) defaults: Arc<[JointGroup]>,
    pub(crate) tables: Tables,
    /// Whether every scale is one at all times, as in most clips.
    pub(crate) is_unscaled: bool,
    pub(crate) frame_bytes: usize,
}

impl Packed {
    /// `pose` holds the channels that have no layout. `keys` gives those of a layout, by its index, at a frame.
    pub(crate) fn new(
        grid: Grid,
        pose: &[JointGroup],
        layouts: &[Layout],
        keys: impl Fn(usize, usize) -> [f32; 3],
    ) -> Self {
        let mut pose = pose.to_vec();
        for Constant { joint, channel, value } in layouts.iter().filter_map(Layout::constant) {
            pose[joint / LANES].set_channel(joint % LANES, channel, value);
        }
        let moving: Vec<Layout> = layouts.iter().copied().filter(|layout| layout.bits() > 0).collect();
        let zeros = vec![0; grid.frames() * frame_bytes(&moving)];
        let mut packed = Self::from_frames(grid, canonical_pose(&pose), &moving, &[], &zeros);
        for (index, layout) in layouts.iter().enumerate() {
            let Some((block, lane)) = packed.find(layout.joint, layout.channel) else { continue };
            let places = [0, 1, 2].map(|axis| {
                let row = block.row(axis);
                (row.start + row.key_offset(lane), row.mask(lane).trailing_zeros())
            });
            for frame in 0..grid.frames() {
                for (&(byte, shift), key) in places.iter().zip(keys(index, frame)) {
                    let bytes = &mut packed.tables.keys_mut()[frame * packed.frame_bytes + byte..];
                    let word = (key as u32).unbounded_shl(shift);
                    bytes.iter_mut().zip(word.to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
                }
            }
        }
        packed
    }

    /// From finished frames, of the right length. Every layout has some bits.
    pub(super) fn from_frames(
        grid: Grid,
        defaults: Arc<[JointGroup]>,
        layouts: &[Layout],
        constants: &[Constant],
        frames: &[u8],
    ) -> Self {
        let tables = Tables::new(defaults.len(), layouts, constants, frames);
        let has_unit_scales = |group: &JointGroup| {
            group.rows[Channel::Scale.rows()]
                .as_flattened()
                .iter()
                .fold(true, |all, &scale| all & (scale == 1.0))
        };
        let is_unscaled = tables.slots(Channel::Scale).is_empty() && defaults.iter().all(has_unit_scales);
        let grid = if layouts.is_empty() { Grid::CONSTANT } else { grid };
        Self { grid, defaults, tables, is_unscaled, frame_bytes: frames.len() / grid.frames() }
    }

    /// A pose that does not move.
    pub(crate) fn constant(pose: &[JointGroup]) -> Self {
        Self::new(Grid::CONSTANT, pose, &[], |_, _| [0.0; 3])
    }

    /// The memory that sampling reads.
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.defaults) + self.tables.bytes()
    }

    pub(crate) fn frames(&self) -> &[u8] {
        &self.tables.keys()[..self.grid.frames() * self.frame_bytes]
    }

    /// The frames from one on, and the [`WINDOW`] that follows them.
    #[inline(always)]
    pub(crate) fn keys_from(&self, frame: usize) -> &[u8] {
        &self.tables.keys()[frame * self.frame_bytes..]
    }

    /// A frame and the next, each with the [`WINDOW`] that follows it.
    #[inline(always)]
    pub(crate) fn frames_from(&self, frame: usize) -> [&[u8]; 2] {
        let (keys, length) = (self.keys_from(frame), self.frame_bytes + WINDOW);
        [&keys[..length], &keys[self.frame_bytes..][..length]]
    }

    /// The value of a channel that is not animated.
    #[inline]
    pub(crate) fn constant_value(&self, joint: usize, channel: Channel) -> [f32; 4] {
        let (slot, lane) = (self.tables.slot(joint / LANES, channel), joint % LANES);
        let mut value = self.defaults[joint / LANES].channel(lane, channel);
        if slot.constant >> lane & 1 != 0 {
            for (value, row) in
                value[..channel.rows().len()].iter_mut().zip(self.tables.constants(slot, lane))
            {
                *value = f32::from_le_bytes(row[0]);
            }
        }
        value
    }

    /// A group's channels that are not animated. The others hold their defaults.
    pub(crate) fn constant_group(&self, group: usize) -> JointGroup {
        let mut values = self.defaults[group];
        for channel in Channel::ALL {
            for lane in JointGroup::lanes(self.tables.slot(group, channel).constant) {
                values.set_channel(lane, channel, self.constant_value(group * LANES + lane, channel));
            }
        }
        values
    }

    /// Every [`Packed::constant_group`].
    pub(crate) fn constant_pose(&self) -> Box<[JointGroup]> {
        (0..self.defaults.len()).map(|group| self.constant_group(group)).collect()
    }

    /// The block of a channel that moves, and its lane there.
    #[inline]
    pub(crate) fn find(&self, joint: usize, channel: Channel) -> Option<(Block<'_>, usize)> {
        let (slot, lane) = (self.tables.slot(joint / LANES, channel), joint % LANES);
        (slot.moving >> lane & 1 != 0).then(|| (self.tables.block(slot), slot.lanes[lane] as usize % LANES))
    }

    /// How a channel is stored, if it moves.
    pub(super) fn layout(&self, joint: usize, channel: Channel) -> Option<Layout> {
        let (block, lane) = self.find(joint, channel)?;
        let rows = [0, 1, 2].map(|axis| block.row(axis));
        Some(Layout { joint, channel, pole: rows[0].pole(lane), fields: rows.map(|row| row.field(lane)) })
    }

    /// Each joint and channel that moves, by joint.
    pub(crate) fn moving(&self) -> impl Iterator<Item = (usize, Channel)> {
        let channels =
            (0..self.defaults.len() * LANES).flat_map(|joint| Channel::ALL.map(|channel| (joint, channel)));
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
            return self.constant_value(joint, channel);
        };
        let (rows, frames) = (each!(axis in [0, 1, 2] => block.row(axis)), self.frames_from(frame));
        let keys = each!(next in [0, 1] => each!(axis in [0, 1, 2] => {
            let at = rows[axis].start + rows[axis].key_offset(lane);
            let word = u32::from_le_bytes(frames[next][at..at + 4].try_into().expect("the slice has four bytes"));
            (word & rows[axis].mask(lane)) as i32 as f32
        }));
        let origin = each!(axis in [0, 1, 2] => rows[axis].origin(lane));
        let step = each!(axis in [0, 1, 2] => rows[axis].step(lane));
        if channel == Channel::Rotation {
            return between.rotation(origin, step, keys, rows[0].pole(lane) as f32);
        }
        let [x, y, z] = between.vector(origin, step, keys);
        [x, y, z, 0.0]
    }

    /// The moving channels as ordinary keys, one for each frame. A frame outside the clip gives a key at its start or end.
    pub(super) fn unpack(&self, duration: f64) -> Vec<Track> {
        let end = self.grid.time_of(self.grid.intervals.into());
        let overhangs = self.grid.start < 0.0 || end > duration * (1.0 + 1e-12);
        let unpack = |(joint, channel), times: &Arc<[f64]>| {
            let intervals = self.grid.intervals as usize;
            let places = (0..intervals).map(|frame| (frame, 0.0)).chain([(intervals - 1, 1.0)]);
            let values =
                places.map(|(frame, t)| self.value(joint, channel, frame, &Between::new(t))).collect();
            let track = Track { joint, channel, keys: Timeline::linear(times.clone(), values) };
            match overhangs {
                true => Track { keys: track.keys.cut(0.0, duration, |time| track.value_at(time)), ..track },
                false => track,
            }
        };
        let times = (0..self.grid.frames()).map(|frame| self.grid.time_of(frame as f64)).collect();
        self.moving().map(|channel| unpack(channel, &times)).collect()
    }
}
