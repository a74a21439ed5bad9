//! Inertialization offsets between two motions. They decay in a finite time along a cubic that starts at the
//! offset's own velocity and ends at rest.

use super::workspace::Method;
use crate::asset::Skeleton;
use crate::error::Result;
use crate::kernel::{DecayTime, Kernels};
use crate::math::{JointGroup, LANES};
use crate::record::{Reader, Writer};
use glam::Vec3;

const NONE: JointGroup = JointGroup { rows: [[0.0; LANES]; 10] };
/// The first row of each channel. A rotation's offset is a rotation vector.
const CHANNEL_ROWS: [usize; 3] = [0, 3, 7];
/// The row that holds how much faster than the whole a joint decays: 0 is as fast, and 1 twice as fast.
const SPEED_UP_ROW: usize = 6;
/// A speed-up is a whole number of these, so that it is saved in one byte.
pub(super) const SPEED_UP_STEP: f32 = 0.25;
/// The largest quantised offset, in steps, so that one is saved in two bytes.
const MAX_STEPS: f32 = 8191.0;
/// The smallest quantisation steps of an offset and of its velocity. Anything smaller is rounding noise.
const FINEST_STEPS: [f32; 2] = [1.0 / 262_144.0, 1.0 / 4096.0];

#[derive(Debug, Default)]
pub(crate) struct Offsets {
    /// The offsets at the capture, and their velocities.
    parts: [Box<[JointGroup]>; 2],
    /// For each part and channel, the quantisation step that [`Offsets::round`] used.
    steps: [[f32; 3]; 2],
    joints: usize,
}

/// What the offset and its velocity are multiplied by.
#[inline]
pub(crate) fn decay(DecayTime { progress, elapsed }: DecayTime) -> [f32; 2] {
    let left = (1.0 - progress).max(0.0);
    [left * left * (3.0 - left * 2.0), left * left * elapsed]
}

fn vector(groups: &[JointGroup], joint: usize, channel: usize) -> Vec3 {
    Vec3::from_array(
        [0, 1, 2].map(|axis| groups[joint / LANES].rows[CHANNEL_ROWS[channel] + axis][joint % LANES]),
    )
}

fn set_vector(groups: &mut [JointGroup], joint: usize, channel: usize, value: Vec3) {
    for axis in 0..3 {
        groups[joint / LANES].rows[CHANNEL_ROWS[channel] + axis][joint % LANES] = value[axis];
    }
}

impl Offsets {
    pub(crate) fn new(skeleton: &Skeleton) -> Self {
        let none = || vec![NONE; skeleton.rest_groups.len()].into();
        Self { parts: [none(), none()], steps: [[1.0; 3]; 2], joints: skeleton.joint_count() }
    }

    /// Captures the offset between the outgoing pose and the incoming one, replacing any earlier offset.
    pub(crate) fn capture(&mut self, kernels: Kernels, shown: &[JointGroup], target: &[JointGroup]) {
        kernels.capture_offsets([shown, target], &mut self.parts[0]);
        self.parts[1].fill(NONE);
    }

    /// Completes a capture with the outgoing and the incoming pose as they are `seconds` later, or earlier if that is negative.
    pub(crate) fn capture_velocity(&mut self, kernels: Kernels, poses: [&[JointGroup]; 2], seconds: f32) {
        let [offsets, velocities] = &mut self.parts;
        kernels.capture_velocities(poses, (offsets, seconds), velocities);
    }

    /// A joint's offset and its velocity in one channel.
    #[inline]
    pub(super) fn get(&self, joint: usize, channel: usize) -> [Vec3; 2] {
        [0, 1].map(|part| vector(&self.parts[part], joint, channel))
    }

    /// How much faster than the whole a joint's offset and its velocity decay.
    #[inline]
    pub(super) fn speed_ups(&self, joint: usize) -> [f32; 2] {
        [0, 1].map(|part| self.parts[part][joint / LANES].rows[SPEED_UP_ROW][joint % LANES])
    }

    pub(super) fn set_speed_ups(&mut self, joint: usize, speed_ups: [f32; 2]) {
        for (groups, speed_up) in self.parts.iter_mut().zip(speed_ups) {
            groups[joint / LANES].rows[SPEED_UP_ROW][joint % LANES] = speed_up;
        }
    }

    /// Whether applying them changes nothing.
    pub(crate) fn is_zero(&self) -> bool {
        self.parts.iter().flatten().all(|group| group.rows == NONE.rows)
    }

    pub(crate) fn apply(&self, method: Method, time: DecayTime, pose: &mut [JointGroup]) {
        method.kernels.offset([&self.parts[0], &self.parts[1]], time, pose);
    }

    /// Writes what [`Offsets::apply`] would add, for a lane group to add.
    pub(crate) fn write_sum(&self, kernels: Kernels, time: DecayTime, out: &mut [JointGroup]) {
        kernels.sum_offsets([&self.parts[0], &self.parts[1]], time, out);
    }

    /// Rounds each channel to about 14 bits of its largest value, so that a checkpoint is small and exact.
    pub(crate) fn round(&mut self, kernels: Kernels) {
        for ((groups, steps), finest) in self.parts.iter_mut().zip(&mut self.steps).zip(FINEST_STEPS) {
            for (step, first) in steps.iter_mut().zip(CHANNEL_ROWS) {
                *step = kernels.round_rows(groups, first, [finest, MAX_STEPS]);
            }
        }
    }

    /// The most bytes that [`Offsets::write`] writes.
    pub(crate) fn largest_size(joints: usize) -> usize {
        // A joint has its flags, two speed-ups, and 18 numbers of up to two bytes.
        size_of::<[[f32; 3]; 2]>() + joints * (1 + 2 + 18 * 2)
    }

    /// Writes offsets that have been rounded. A joint's flags tell which channels follow, and in the fourth bit
    /// whether its speed-ups do.
    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.put(&self.steps);
        for joint in 0..self.joints {
            let (channels, speed_ups) =
                ([0, 1, 2].map(|channel| self.get(joint, channel)), self.speed_ups(joint));
            let is_set = |channel: &usize| channels[*channel] != [Vec3::ZERO; 2];
            let flags = (0..3).filter(is_set).map(|channel| 1 << channel).sum::<u8>();
            writer.put(&(flags | u8::from(speed_ups != [0.0; 2]) << 3));
            for channel in (0..3).filter(is_set) {
                let rounded = |part: usize| {
                    channels[channel][part].to_array().map(|value| in_steps(value, self.steps[part][channel]))
                };
                writer.put(&[0, 1].map(rounded));
            }
            if speed_ups != [0.0; 2] {
                writer.put(&speed_ups.map(|speed_up| (speed_up / SPEED_UP_STEP) as u8));
            }
        }
    }

    pub(crate) fn read(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let sizes: [[f32; 3]; 2] = reader.take()?;
        if !sizes.as_flattened().iter().all(|size| size.is_normal()) {
            return Err(Reader::DAMAGED);
        }
        if !is_dry_run {
            self.steps = sizes;
            self.parts.iter_mut().for_each(|groups| groups.fill(NONE));
        }
        for joint in 0..self.joints {
            let flags: u8 = reader.take()?;
            for channel in (0..3).filter(|channel| flags >> channel & 1 == 1) {
                let steps: [[i16; 3]; 2] = reader.take()?;
                for part in (0..2).filter(|_| !is_dry_run) {
                    let value = Vec3::from_array(steps[part].map(f32::from)) * sizes[part][channel];
                    set_vector(&mut self.parts[part], joint, channel, value);
                }
            }
            let speed_ups: [u8; 2] = if flags >> 3 & 1 == 1 { reader.take()? } else { [0; 2] };
            if !is_dry_run {
                self.set_speed_ups(joint, speed_ups.map(|steps| f32::from(steps) * SPEED_UP_STEP));
            }
        }
        Ok(())
    }
}

fn in_steps(value: f32, step: f32) -> i16 {
    (value / step + 0.5f32.copysign(value)) as i16
}
