//! The packed clip: evenly spaced 16-bit keys, for the channels that move and no others.
//!
//! `keys` has one row for each frame, and a row has one stretch for each [`Block`]: the first component
//! of each of its moving lanes, then the second, and so on. A value is `base + step * key`, where `base`
//! is the binding's base pose. This file is the plain definition; `kernel/sample.rs` is the fast one.

use super::track::{Interpolation, Timeline, Track};
use crate::math::{Channel, JointGroup, LANES, quat};
use glam::Quat;
use std::sync::Arc;

/// The bytes that the sampler reads for one block, whatever its size. `keys` ends in as many spare ones.
pub(crate) const WINDOW: usize = 4 * LANES * size_of::<u16>();

/// The moving lanes of one channel of one [`JointGroup`].
#[derive(Clone, Debug)]
#[repr(C, align(32))]
pub(crate) struct Block {
    /// What one unit of a key is worth; zero in lanes that do not move.
    pub(crate) step: [f32; LANES],
    /// A byte shuffle that takes the keys of one component to their 32-bit lanes.
    pub(crate) spread: [u8; 4 * LANES],
}

/// Where a block is. It is empty if no lane of its channel moves.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slot {
    /// Bytes from the start of a row.
    pub(crate) offset: u32,
    pub(crate) block: u16,
    pub(crate) moving_lanes: u8,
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
    /// For each group, a slot for each [`Channel`].
    pub(crate) slots: Box<[[Slot; 3]]>,
    pub(crate) blocks: Box<[Block]>,
    pub(crate) row_bytes: usize,
    /// Little-endian.
    pub(crate) keys: Box<[u8]>,
}

/// The factor of [`slerp_fraction`] that depends on `t` alone.
#[inline]
pub(crate) fn slerp_bend(t: f32) -> f32 {
    t * (t - 0.5) * (t - 1.0) * (1.0 / 3.0)
}

/// The fraction at which nlerp gives what slerp gives at `t`, for keys a squared distance `chord` apart.
///
/// With `d` the keys' dot product it is `t + t(t - 1/2)(t - 1) * (2/3)(1 - d)(1 + (1 - d)/5)`, and
/// `chord` is `2(1 - d)`.
fn slerp_fraction(t: f32, chord: f32) -> f32 {
    t + (slerp_bend(t) * chord) * (1.0 + chord * 0.1)
}

impl Packed {
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.slots) + size_of_val(&*self.blocks) + self.keys.len()
    }

    /// Each moving channel of a group, with its lane.
    fn channels(&self, group: usize) -> impl Iterator<Item = (usize, Channel)> {
        let slots = Channel::ALL.into_iter().zip(self.slots[group]).filter(|(_, slot)| slot.moving_lanes > 0);
        slots.flat_map(|(channel, slot)| {
            let step = self.blocks[usize::from(slot.block)].step;
            (0..LANES).filter(move |&lane| step[lane] != 0.0).map(move |lane| (lane, channel))
        })
    }

    fn decode(
        &self,
        base: &JointGroup,
        joint: usize,
        channel: Channel,
        (frame, t): (usize, f32),
    ) -> [f32; 4] {
        let (slot, lane) = (self.slots[joint / LANES][channel as usize], joint % LANES);
        let block = &self.blocks[usize::from(slot.block)];
        let step = block.step[lane];
        let rank = block.step[..lane].iter().filter(|&&step| step != 0.0).count();
        let key = |frame: usize| -> [f32; 4] {
            std::array::from_fn(|component| {
                if component >= channel.rows().len() {
                    return 0.0;
                }
                let index = component * usize::from(slot.moving_lanes) + rank;
                let at = frame * self.row_bytes + slot.offset as usize + 2 * index;
                f32::from(u16::from_le_bytes([self.keys[at], self.keys[at + 1]]))
            })
        };
        let [base, from, to] =
            [base.channel(lane, channel), key(frame), key(frame + 1)].map(Quat::from_array);
        let change = to - from;
        if channel == Channel::Rotation {
            let t = slerp_fraction(t, quat::dot(change, change) * (step * step));
            quat::normalize(base + (from + change * t) * step).into()
        } else {
            (base + (from + change * t) * step).into()
        }
    }

    /// Samples one group without SIMD.
    pub(crate) fn sample_plainly(&self, base: &JointGroup, group: usize, time: f64) -> JointGroup {
        let (mut sampled, place) = (*base, self.grid.locate(time));
        for (lane, channel) in self.channels(group) {
            sampled.set_channel(lane, channel, self.decode(base, group * LANES + lane, channel, place));
        }
        sampled
    }

    /// The moving channels as ordinary keys, one for each frame.
    pub(super) fn unpack(&self, base: &[JointGroup]) -> Vec<Track> {
        let intervals = self.grid.intervals as usize;
        let times: Arc<[f64]> = (0..=intervals).map(|frame| self.grid.time_of(frame as f64)).collect();
        let mut tracks = Vec::new();
        for (group, base) in base.iter().enumerate() {
            for (lane, channel) in self.channels(group) {
                let joint = group * LANES + lane;
                let places = (0..intervals).map(|frame| (frame, 0.0)).chain([(intervals - 1, 1.0)]);
                let values = places.map(|place| self.decode(base, joint, channel, place)).collect();
                let keys = Timeline { times: times.clone(), values, interpolation: Interpolation::Linear };
                tracks.push(Track { joint, channel, keys });
            }
        }
        tracks
    }
}
