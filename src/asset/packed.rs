//! The packed clip: evenly spaced keys of 64 bits, for the channels that move and no others.
//!
//! A value is `base + step * key`, where `base` is the binding's base pose. A frame has two planes of 32-bit
//! words, and a key has a word at the same place in each. The sampler loads a whole group's words at once,
//! with no shuffle. A lane that does not move has a step of zero, so the word that it meets can be any
//! other key's: the groups' keys fill each other's gaps.
//!
//! This file is the plain definition; `kernel/sample.rs` is the fast one.

use super::track::{Timeline, Track};
use crate::math::{Channel, JointGroup, LANES, quat};
use glam::Quat;
use std::sync::Arc;

/// The bits of each component of a translation or scale. A rotation's have 16.
pub(crate) const VECTOR_BITS: u32 = 21;

/// What one unit of a key is worth, in each lane.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Steps(pub(crate) [f32; LANES]);

/// Where the keys of one channel of one [`JointGroup`] are.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slot {
    /// The place of the first lane in [`Packed::plane`].
    pub(crate) offset: u32,
    /// The index of its [`Steps`].
    pub(crate) block: u16,
    /// A bit for each lane that moves.
    pub(crate) moving: u16,
}

pub(super) const fn largest_key(channel: Channel) -> u32 {
    if matches!(channel, Channel::Rotation) { 0xffff } else { (1 << VECTOR_BITS) - 1 }
}

pub(super) fn to_words(channel: Channel, [x, y, z, w]: [u32; 4]) -> [u32; 2] {
    match channel {
        Channel::Rotation => [x | y << 16, z | w << 16],
        _ => [x | z << VECTOR_BITS, y | z >> (32 - VECTOR_BITS) << VECTOR_BITS],
    }
}

fn from_words(channel: Channel, [first, second]: [u32; 2]) -> [u32; 4] {
    let mask = largest_key(channel);
    match channel {
        Channel::Rotation => [first & mask, first >> 16, second & mask, second >> 16],
        _ => [
            first & mask,
            second & mask,
            first >> VECTOR_BITS | second >> VECTOR_BITS << (32 - VECTOR_BITS),
            0,
        ],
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
    pub(crate) steps: Box<[Steps]>,
    pub(super) plane_words: usize,
    /// The planes of each frame in turn, between margins of [`LANES`] words.
    pub(super) keys: Box<[u32]>,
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
        size_of_val(&*self.slots) + size_of_val(&*self.steps) + size_of_val(&*self.keys)
    }

    /// One plane with the [`LANES`] words on either side, which only still lanes meet.
    #[inline(always)]
    pub(crate) fn plane(&self, index: usize) -> &[u32] {
        &self.keys[index * self.plane_words..][..self.plane_words + 2 * LANES]
    }

    /// Each moving channel of a group, with its lane.
    fn channels(&self, group: usize) -> impl Iterator<Item = (usize, Channel)> {
        let slots = Channel::ALL.into_iter().zip(self.slots[group]);
        slots.flat_map(|(channel, slot)| JointGroup::lanes(slot.moving).map(move |lane| (lane, channel)))
    }

    fn decode(
        &self,
        base: &JointGroup,
        joint: usize,
        channel: Channel,
        (frame, t): (usize, f32),
    ) -> [f32; 4] {
        let (slot, lane) = (self.slots[joint / LANES][channel as usize], joint % LANES);
        let step = self.steps[usize::from(slot.block)].0[lane];
        let key = |frame: usize| {
            let words = [0, 1].map(|plane| self.plane(2 * frame + plane)[slot.offset as usize + lane]);
            from_words(channel, words).map(|component| component as f32)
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

    /// Without SIMD, turns the base pose's groups from `first` on into the pose at a time.
    pub(crate) fn sample_plainly(&self, time: f64, first: usize, groups: &mut [JointGroup]) {
        let place = self.grid.locate(time);
        for (index, group) in (first..).zip(groups) {
            for (lane, channel) in self.channels(index) {
                group.set_channel(lane, channel, self.decode(group, index * LANES + lane, channel, place));
            }
        }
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
                let keys = Timeline::linear(times.clone(), values);
                tracks.push(Track { joint, channel, keys });
            }
        }
        tracks
    }
}
