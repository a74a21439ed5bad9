//! Combines one character's sampled poses, with joints in the lanes: layers, deltas, blends of any number,
//! and inertialization offsets.

use super::Kernels;
use super::operators::{self, BlendSum};
use super::rows::{Joints, Register, Row, Rows, Single};
use crate::math::lanes::{Lanes, dot3, each};
use crate::math::{JointGroup, LANES};
use fearless_simd::dispatch;

/// A weight for each joint: one factor, times a mask if there is one.
#[derive(Clone, Copy)]
pub(crate) struct Weights<'a> {
    pub(crate) factor: f32,
    pub(crate) mask: Option<&'a [Row]>,
}

impl Weights<'_> {
    /// The weights of the groups from `first` on.
    #[inline]
    pub(crate) fn skip_groups(self, first: usize) -> Self {
        Self { mask: self.mask.map(|mask| &mask[first..]), ..self }
    }

    /// Whether the mask has any joint of a group.
    #[inline]
    pub(crate) fn touches(self, group: usize) -> bool {
        self.mask
            .is_none_or(|mask| mask[group].iter().map(|&weight| u32::from(weight > 0.0)).sum::<u32>() > 0)
    }

    pub(crate) fn of_joint(self, joint: usize) -> f32 {
        self.load(Single, joint / LANES, joint % LANES)
    }

    #[inline(always)]
    fn load<L: Rows>(self, lanes: L, group: usize, lane: usize) -> L::Value {
        match self.mask {
            Some(mask) => lanes.load(&mask[group], lane) * lanes.splat(self.factor),
            None => lanes.splat(self.factor),
        }
    }
}

/// What an N-way blend accumulates for a joint group, besides its weighted sum.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BlendAccumulator {
    unweighted: [Row; 4],
    weight: Row,
}

/// How far an inertialization has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DecayTime {
    /// From 0 to 1.
    pub(crate) progress: f32,
    /// In seconds.
    pub(crate) elapsed: f32,
}

impl DecayTime {
    #[inline]
    pub(crate) fn new(elapsed: f64, duration: f64) -> Self {
        Self { progress: (elapsed / duration).min(1.0) as f32, elapsed: elapsed as f32 }
    }
}

/// Runs a generic kernel at the level of a [`Kernels`].
macro_rules! run {
    ($kernels:expr, $kernel:ident($($argument:expr),*)) => {
        match $kernels.token() {
            Some(level) => dispatch!(level, simd => $kernel(Register(simd), $($argument),*)),
            None => $kernel(Single, $($argument),*),
        }
    };
}
pub(super) use run;

impl Kernels {
    /// Blends `out` towards `layer`. A weight of 0 gives exactly `out`, and 1 exactly `layer`.
    pub(crate) fn overlay(self, layer: &[JointGroup], weights: Weights, out: &mut [JointGroup]) {
        run!(self, overlay(layer, weights, out))
    }

    /// Applies each delta at its weight, multiplying rotations on the right. An identity delta leaves a joint
    /// bit-identical.
    pub(crate) fn add(self, deltas: &[JointGroup], weights: Weights, out: &mut [JointGroup]) {
        run!(self, add(deltas, weights, out))
    }

    /// Adds one input to a blend. The accumulators and the sum start at zero.
    pub(crate) fn gather(
        self,
        input: &[JointGroup],
        weights: Weights,
        accumulators: &mut [BlendAccumulator],
        sum: &mut [JointGroup],
    ) {
        run!(self, gather(input, weights, accumulators, sum))
    }

    /// Turns a sum into a pose. Joints that got no weight take `fallback`.
    pub(crate) fn normalize(
        self,
        accumulators: &[BlendAccumulator],
        fallback: &[JointGroup],
        sum: &mut [JointGroup],
    ) {
        run!(self, normalize(accumulators, fallback, sum))
    }

    /// Adds what is left of inertial offsets and of their velocities. Three rotation rows of each hold a rotation
    /// vector, applied on the left, and the fourth how much faster than the whole the joint decays.
    pub(crate) fn offset(self, offsets: [&[JointGroup]; 2], time: DecayTime, out: &mut [JointGroup]) {
        run!(self, offset(offsets, time, out))
    }

    /// Writes what [`Kernels::offset`] would add, for a lane group to add.
    pub(crate) fn sum_offsets(self, offsets: [&[JointGroup]; 2], time: DecayTime, out: &mut [JointGroup]) {
        run!(self, sum_offsets(offsets, time, out))
    }
}

impl BlendAccumulator {
    #[inline(always)]
    fn read<L: Rows>(&self, lanes: L, sum: &JointGroup, lane: usize) -> BlendSum<L::Value> {
        BlendSum {
            weighted: lanes.read(sum, lane),
            unweighted: each!(axis in [0, 1, 2, 3] => lanes.load(&self.unweighted[axis], lane)),
            weight: lanes.load(&self.weight, lane),
        }
    }
}

#[inline(always)]
fn overlay<L: Rows>(lanes: L, layer: &[JointGroup], weights: Weights, out: &mut [JointGroup]) {
    for (group, (out, layer)) in out.iter_mut().zip(layer).enumerate() {
        for lane in (0..LANES).step_by(L::WIDTH) {
            let t = weights.load(lanes, group, lane);
            if lanes.any_above_zero(t) {
                let (from, to) = (lanes.read(out, lane), lanes.read(layer, lane));
                let mixed = Joints {
                    translation: operators::overlay_vector(from.translation, to.translation, t),
                    rotation: operators::overlay_rotation(from.rotation, to.rotation, t),
                    scale: operators::overlay_vector(from.scale, to.scale, t),
                };
                lanes.write(mixed, out, lane);
            }
        }
    }
}

#[inline(always)]
fn add<L: Rows>(lanes: L, deltas: &[JointGroup], weights: Weights, out: &mut [JointGroup]) {
    for (group, (out, deltas)) in out.iter_mut().zip(deltas).enumerate() {
        for lane in (0..LANES).step_by(L::WIDTH) {
            let t = weights.load(lanes, group, lane);
            if lanes.any_above_zero(t) {
                let (mut joints, delta) = (lanes.read(out, lane), lanes.read(deltas, lane));
                joints.translation = operators::add_translation(joints.translation, delta.translation, t);
                joints.scale = operators::add_scale(joints.scale, delta.scale, t);
                let axis = each!(axis in [0, 1, 2] => delta.rotation[axis]);
                if lanes.any_above_zero(dot3(axis, axis)) {
                    joints.rotation = operators::add_rotation(lanes, joints.rotation, delta.rotation, t);
                }
                lanes.write(joints, out, lane);
            }
        }
    }
}

#[inline(always)]
fn gather<L: Rows>(
    lanes: L,
    input: &[JointGroup],
    weights: Weights,
    accumulators: &mut [BlendAccumulator],
    sum: &mut [JointGroup],
) {
    for (group, ((sum, accumulator), input)) in sum.iter_mut().zip(accumulators).zip(input).enumerate() {
        for lane in (0..LANES).step_by(L::WIDTH) {
            let (so_far, t) = (accumulator.read(lanes, sum, lane), weights.load(lanes, group, lane));
            let total = operators::accumulate(lanes, so_far, lanes.read(input, lane), t);
            each!(axis in [0, 1, 2, 3] => lanes.store(total.unweighted[axis], &mut accumulator.unweighted[axis], lane));
            lanes.store(total.weight, &mut accumulator.weight, lane);
            lanes.write(total.weighted, sum, lane);
        }
    }
}

#[inline(always)]
fn normalize<L: Rows>(
    lanes: L,
    accumulators: &[BlendAccumulator],
    fallback: &[JointGroup],
    sum: &mut [JointGroup],
) {
    for ((sum, accumulator), fallback) in sum.iter_mut().zip(accumulators).zip(fallback) {
        for lane in (0..LANES).step_by(L::WIDTH) {
            let mean = operators::mean(lanes, accumulator.read(lanes, sum, lane), lanes.read(fallback, lane));
            lanes.write(mean, sum, lane);
        }
    }
}

#[inline(always)]
fn summed<L: Rows>(lanes: L, offsets: [&JointGroup; 2], time: DecayTime, lane: usize) -> Joints<L::Value> {
    let ([a, b], one) = (each!(part in [0, 1] => lanes.read(offsets[part], lane)), lanes.splat(1.0));
    let [of_offset, of_velocity] = each!(part in [0, 1] => {
        let done = ([a, b][part].rotation[3] + one) * time.progress;
        done.if_below(1.0, one - done, lanes.splat(0.0))
    });
    // The same cubics as `offsets::decay`.
    let f = of_offset * of_offset * (lanes.splat(3.0) - of_offset * 2.0);
    let g = of_velocity * of_velocity * time.elapsed;
    Joints {
        translation: each!(axis in [0, 1, 2] => a.translation[axis] * f + b.translation[axis] * g),
        rotation: each!(axis in [0, 1, 2, 3] => a.rotation[axis] * f + b.rotation[axis] * g),
        scale: each!(axis in [0, 1, 2] => a.scale[axis] * f + b.scale[axis] * g),
    }
}

#[inline(always)]
fn offset<L: Rows>(lanes: L, [first, second]: [&[JointGroup]; 2], time: DecayTime, out: &mut [JointGroup]) {
    for ((out, first), second) in out.iter_mut().zip(first).zip(second) {
        for lane in (0..LANES).step_by(L::WIDTH) {
            let offset = summed(lanes, [first, second], time, lane);
            lanes.write(operators::add_offset(lanes, lanes.read(out, lane), offset), out, lane);
        }
    }
}

#[inline(always)]
fn sum_offsets<L: Rows>(
    lanes: L,
    [first, second]: [&[JointGroup]; 2],
    time: DecayTime,
    out: &mut [JointGroup],
) {
    for ((out, first), second) in out.iter_mut().zip(first).zip(second) {
        for lane in (0..LANES).step_by(L::WIDTH) {
            lanes.write(summed(lanes, [first, second], time, lane), out, lane);
        }
    }
}
