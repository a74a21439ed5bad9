//! A clip's keys by rig joint, as the sampler reads them.

use super::packed::Packed;
use super::track::{Track, TrackSampler};
use crate::math::keys::Between;
use crate::math::{Channel, JointGroup, LANES};

/// Packed channels, and over them those that keep their source's keys.
#[derive(Debug)]
pub(crate) struct Motion {
    pub(crate) packed: Packed,
    /// Sorted by joint and channel.
    pub(crate) raw: Box<[Track]>,
}

impl Motion {
    /// `pose` holds the channels that `moving` does not.
    pub(crate) fn exact(pose: &[JointGroup], moving: &[Track]) -> Self {
        Self { packed: Packed::constant(pose), raw: moving.into() }
    }

    /// The memory that sampling reads.
    pub(crate) fn bytes(&self) -> usize {
        self.packed.bytes() + raw_bytes(&self.raw)
    }

    /// The raw tracks of the joints from `first` up to `end`.
    #[inline]
    pub(crate) fn raw_tracks(&self, first: usize, end: usize) -> impl Iterator<Item = &Track> {
        let tracks = &self.raw[self.raw.partition_point(|track| track.joint < first)..];
        tracks.iter().take_while(move |track| track.joint < end)
    }

    /// Overwrites the channels that have raw tracks, in the groups from `first` on.
    pub(crate) fn sample_raw(&self, time: f64, first: usize, out: &mut [JointGroup]) {
        let mut sampler = TrackSampler::new(time);
        for track in self.raw_tracks(first * LANES, (first + out.len()) * LANES) {
            let (group, lane) = (&mut out[track.joint / LANES - first], track.joint % LANES);
            let ([x, y, z, w], row) = (sampler.sample(track).to_array(), track.channel.rows().start);
            // A vector's fourth store is overwritten, which is cheaper than a branch on the channel.
            group.rows[track.channel.rows().end - 1][lane] = w;
            (group.rows[row][lane], group.rows[row + 1][lane], group.rows[row + 2][lane]) = (x, y, z);
        }
    }

    /// Each [`Channel`] of one joint at a time in seconds, without SIMD.
    pub(crate) fn channels(&self, joint: usize, time: f64) -> [[f32; 4]; 3] {
        let (frame, t) = self.packed.grid.locate(time);
        let between = Between::new(t);
        let mut values = Channel::ALL.map(|channel| self.packed.value(joint, channel, frame, &between));
        for track in self.raw_tracks(joint, joint + 1) {
            values[track.channel as usize] = track.value_at(time);
        }
        values
    }

    /// For each joint, its transform at each of the times, with the times in the lanes.
    pub(crate) fn at_times(&self, joints: usize, times: &[f64; LANES]) -> Vec<JointGroup> {
        let pose = self.packed.constant_pose();
        let spread = |joint: usize| JointGroup {
            rows: pose[joint / LANES].rows.map(|row| [row[joint % LANES]; LANES]),
        };
        let mut locals: Vec<_> = (0..joints).map(spread).collect();
        let places =
            times.map(|time| self.packed.grid.locate(time)).map(|(frame, t)| (frame, Between::new(t)));
        for (joint, channel) in self.packed.moving() {
            for (lane, (frame, between)) in places.iter().enumerate() {
                locals[joint].set_channel(lane, channel, self.packed.value(joint, channel, *frame, between));
            }
        }
        for track in &self.raw {
            for (lane, &time) in times.iter().enumerate() {
                locals[track.joint].set_channel(lane, track.channel, track.value_at(time));
            }
        }
        locals
    }
}

pub(crate) fn raw_bytes(tracks: &[Track]) -> usize {
    let mut times: Vec<_> = tracks.iter().map(|track| &*track.keys.times).collect();
    crate::sort::by_key(&mut times, |times| times.as_ptr());
    times.dedup_by(|a, b| std::ptr::eq(*a, *b));
    let values = tracks.iter().map(|track| size_of::<Track>() + size_of_val(&*track.keys.values));
    values.chain(times.into_iter().map(size_of_val)).sum()
}
