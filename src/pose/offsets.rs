//! Inertialization offsets between two motions. They decay in a finite time along a cubic that starts at the
//! offset's own velocity and ends at rest.

use super::workspace::Method;
use crate::asset::Skeleton;
use crate::error::Result;
use crate::kernel::Kernels;
use crate::math::{JointGroup, LANES, rotation};
use crate::record::{Reader, Writer};
use glam::Vec3;

const NONE: JointGroup = JointGroup { rows: [[0.0; LANES]; 10] };
/// The first row of each channel. A rotation's offset is a rotation vector.
const CHANNEL_ROWS: [usize; 3] = [0, 3, 7];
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

/// What the offset and its velocity are multiplied by, `elapsed` seconds into a decay.
pub(crate) fn decay(elapsed: f64, duration: f64) -> [f32; 2] {
    let done = (elapsed / duration).min(1.0);
    let left = 1.0 - done;
    [(left * left * (1.0 + 2.0 * done)) as f32, (left * left * elapsed) as f32]
}

/// How fast [`decay`] changes, each second.
pub(super) fn decay_rate(elapsed: f64, duration: f64) -> [f32; 2] {
    let done = (elapsed / duration).min(1.0);
    let left = 1.0 - done;
    [(-6.0 * done * left / duration) as f32, (left * (1.0 - 3.0 * done)) as f32]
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

/// What must be added to each channel of `to` to give `from`.
fn difference(from: &[JointGroup], to: &[JointGroup], joint: usize) -> [Vec3; 3] {
    let [from, to] = [from, to].map(|pose| pose[joint / LANES].get(joint % LANES));
    let turn = if from.rotation == to.rotation {
        Vec3::ZERO
    } else {
        rotation::difference(to.rotation, from.rotation)
    };
    [from.translation - to.translation, turn, from.scale - to.scale].map(finite)
}

fn finite(vector: Vec3) -> Vec3 {
    if vector.is_finite() { vector } else { Vec3::ZERO }
}

impl Offsets {
    pub(crate) fn new(skeleton: &Skeleton) -> Self {
        let none = || vec![NONE; skeleton.rest_groups.len()].into();
        Self { parts: [none(), none()], steps: [[1.0; 3]; 2], joints: skeleton.joint_count() }
    }

    /// Captures the offset between the outgoing pose and the incoming one, replacing any earlier offset.
    pub(crate) fn capture(&mut self, shown: &[JointGroup], target: &[JointGroup]) {
        for joint in 0..self.joints {
            for (channel, difference) in difference(shown, target, joint).into_iter().enumerate() {
                set_vector(&mut self.parts[0], joint, channel, difference);
            }
        }
        self.parts[1].fill(NONE);
    }

    /// Completes a capture with both poses as they are `seconds` later, or earlier if that is negative.
    pub(crate) fn capture_velocity(&mut self, shown: &[JointGroup], target: &[JointGroup], seconds: f32) {
        for joint in 0..self.joints {
            for (channel, mut difference) in difference(shown, target, joint).into_iter().enumerate() {
                let start = vector(&self.parts[0], joint, channel);
                if channel == 1 {
                    difference = rotation::unwrap(difference, start, rotation::LONGEST_TURN);
                }
                set_vector(&mut self.parts[1], joint, channel, finite((difference - start) / seconds));
            }
        }
    }

    pub(crate) fn apply(&self, method: Method, factors: [f32; 2], pose: &mut [JointGroup]) {
        method.kernels.offset([&self.parts[0], &self.parts[1]], factors, pose);
    }

    /// Writes what [`Offsets::apply`] would add, for a lane group to add.
    pub(crate) fn write_sum(&self, kernels: Kernels, factors: [f32; 2], out: &mut [JointGroup]) {
        kernels.sum_offsets([&self.parts[0], &self.parts[1]], factors, out);
    }

    /// Rounds each channel to about 14 bits of its largest value, so that a checkpoint is small and exact.
    pub(crate) fn round(&mut self) {
        for ((groups, steps), finest) in self.parts.iter_mut().zip(&mut self.steps).zip(FINEST_STEPS) {
            for (step, first) in steps.iter_mut().zip(CHANNEL_ROWS) {
                let values = groups.iter().flat_map(|group| group.rows[first..first + 3].as_flattened());
                *step = (values.fold(0.0, |most: f32, value| most.max(value.abs())) / MAX_STEPS).max(finest);
                for value in
                    groups.iter_mut().flat_map(|group| group.rows[first..first + 3].as_flattened_mut())
                {
                    *value = f32::from(in_steps(*value, *step)) * *step;
                }
            }
        }
    }

    /// Writes offsets that have been rounded.
    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.put(&self.steps);
        for (joint, channel) in (0..self.joints).flat_map(|joint| [0, 1, 2].map(|channel| (joint, channel))) {
            let steps = [0, 1].map(|part| {
                let values = vector(&self.parts[part], joint, channel).to_array();
                values.map(|value| in_steps(value, self.steps[part][channel]))
            });
            writer.put(&Some(steps).filter(|steps| *steps != [[0; 3]; 2]));
        }
    }

    pub(crate) fn read(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let sizes: [[f32; 3]; 2] = reader.take()?;
        if !sizes.as_flattened().iter().all(|size| size.is_normal()) {
            return Err(Reader::DAMAGED);
        }
        for (joint, channel) in (0..self.joints).flat_map(|joint| [0, 1, 2].map(|channel| (joint, channel))) {
            let steps = reader.take::<Option<[[i16; 3]; 2]>>()?.unwrap_or_default();
            for part in (0..2).filter(|_| !is_dry_run) {
                let value = Vec3::from_array(steps[part].map(f32::from)) * sizes[part][channel];
                set_vector(&mut self.parts[part], joint, channel, value);
                self.steps = sizes;
            }
        }
        Ok(())
    }
}

fn in_steps(value: f32, step: f32) -> i16 {
    (value / step + 0.5f32.copysign(value)) as i16
}
