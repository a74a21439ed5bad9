//! Combines sampled poses: layers, deltas, blends of any number, and decaying offsets.

use super::Kernels;
use super::rows::{Joints, Register, Row, Rows, Single};
use crate::math::lanes::{self as math, Lanes, dot3, dot4, each, lerp, nlerp, rotation_product};
use crate::math::{JointGroup, LANES};
use fearless_simd::dispatch;

/// A weight for each joint: one factor, times a mask if there is one.
#[derive(Clone, Copy)]
pub(crate) struct Weights<'a> {
    pub(crate) factor: f32,
    pub(crate) mask: Option<&'a [Row]>,
}

impl Weights<'_> {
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
    /// The unweighted sum of the inputs' rotations. Each new rotation takes the sign that agrees with this
    /// sum, so no sign flips as the weights change.
    unweighted: [Row; 4],
    weight: Row,
}

/// Runs a generic kernel at the level of a [`Kernels`].
macro_rules! run {
    ($kernels:expr, $kernel:ident($($argument:expr),*)) => {
        match $kernels.token {
            Some(level) => dispatch!(level, simd => $kernel(Register(simd), $($argument),*)),
            None => $kernel(Single, $($argument),*),
        }
    };
}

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

    /// Adds `factors` times two offsets, whose rotation rows hold a rotation vector, applied on the left.
    pub(crate) fn offset(self, offsets: [&[JointGroup]; 2], factors: [f32; 2], out: &mut [JointGroup]) {
        run!(self, offset(offsets, factors, out))
    }
}

#[inline(always)]
fn overlay<L: Rows>(lanes: L, layer: &[JointGroup], weights: Weights, out: &mut [JointGroup]) {
    for (group, (out, layer)) in out.iter_mut().zip(layer).enumerate() {
        for lane in (0..LANES).step_by(L::WIDTH) {
            let (from, to, t) =
                (lanes.read(out, lane), lanes.read(layer, lane), weights.load(lanes, group, lane));
            let mixed = Joints {
                translation: each!(axis in [0, 1, 2] => lerp(from.translation[axis], to.translation[axis], t)),
                rotation: nlerp(from.rotation, to.rotation, t),
                scale: each!(axis in [0, 1, 2] => lerp(from.scale[axis], to.scale[axis], t)),
            };
            let mixed = lanes.joints_if_zero(t - lanes.splat(1.0), to, mixed);
            lanes.write(lanes.joints_if_zero(t, from, mixed), out, lane);
        }
    }
}

#[inline(always)]
fn add<L: Rows>(lanes: L, deltas: &[JointGroup], weights: Weights, out: &mut [JointGroup]) {
    let one = lanes.splat(1.0);
    for (group, (out, deltas)) in out.iter_mut().zip(deltas).enumerate() {
        for lane in (0..LANES).step_by(L::WIDTH) {
            let (base, delta) = (lanes.read(out, lane), lanes.read(deltas, lane));
            let (t, whole) = (weights.load(lanes, group, lane), lanes.logarithm(delta.rotation));
            let half = each!(axis in [0, 1, 2] => whole[axis] * t);
            let added = Joints {
                translation: shifted(
                    base.translation,
                    each!(axis in [0, 1, 2] => delta.translation[axis] * t),
                ),
                rotation: turned(
                    base.rotation,
                    half,
                    rotation_product(base.rotation, lanes.exponential(half)),
                ),
                scale: each!(axis in [0, 1, 2] => base.scale[axis] * (one + (delta.scale[axis] - one) * t)),
            };
            lanes.write(added, out, lane);
        }
    }
}

#[inline(always)]
fn shifted<S, L: Lanes<S>>(base: [L; 3], shift: [L; 3]) -> [L; 3] {
    each!(axis in [0, 1, 2] => shift[axis].if_equal(0.0, base[axis], base[axis] + shift[axis]))
}

/// `product` normalised, or `base` where the rotation vector is zero.
#[inline(always)]
fn turned<S, L: Lanes<S>>(base: [L; 4], turn: [L; 3], product: [L; 4]) -> [L; 4] {
    let (size, unit) = (dot3(turn, turn), math::normalize(product));
    each!(axis in [0, 1, 2, 3] => size.if_equal(0.0, base[axis], unit[axis]))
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
            let (so_far, input, t) =
                (lanes.read(sum, lane), lanes.read(input, lane), weights.load(lanes, group, lane));
            let unweighted = each!(axis in [0, 1, 2, 3] => lanes.load(&accumulator.unweighted[axis], lane));
            // In a tie the first non-zero component decides, so a negated input gives the same result.
            let [x, y, z, w] = input.rotation;
            let tie = w.if_equal(0.0, x.if_equal(0.0, y.if_equal(0.0, z, y), x), w);
            let side = dot4(unweighted, input.rotation);
            let near = lanes.flipped(input.rotation, side.if_equal(0.0, tie, side));
            each!(axis in [0, 1, 2, 3] => {
                lanes.store(t.if_equal(0.0, unweighted[axis], unweighted[axis] + near[axis]), &mut accumulator.unweighted[axis], lane)
            });
            lanes.store(lanes.load(&accumulator.weight, lane) + t, &mut accumulator.weight, lane);
            let gathered = Joints {
                translation: each!(axis in [0, 1, 2] => so_far.translation[axis] + input.translation[axis] * t),
                rotation: each!(axis in [0, 1, 2, 3] => so_far.rotation[axis] + near[axis] * t),
                scale: each!(axis in [0, 1, 2] => so_far.scale[axis] + input.scale[axis] * t),
            };
            lanes.write(gathered, sum, lane);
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
    let zero = lanes.splat(0.0);
    for ((sum, accumulator), fallback) in sum.iter_mut().zip(accumulators).zip(fallback) {
        for lane in (0..LANES).step_by(L::WIDTH) {
            let (total, weight) = (lanes.read(sum, lane), lanes.load(&accumulator.weight, lane));
            // The reciprocal of a smaller weight could overflow.
            let weight = weight.if_below(1e-30, zero, weight);
            let share = lanes.splat(1.0) / weight;
            let mean = each!(axis in [0, 1, 2, 3] => total.rotation[axis] * share);
            // Where the weighted rotations cancel, the unweighted ones cannot.
            let size = dot4(mean, mean);
            let rotation = each!(axis in [0, 1, 2, 3] => {
                size.if_below(1e-8, lanes.load(&accumulator.unweighted[axis], lane), mean[axis])
            });
            let blended = Joints {
                translation: each!(axis in [0, 1, 2] => total.translation[axis] * share),
                rotation: math::normalize(rotation),
                scale: each!(axis in [0, 1, 2] => total.scale[axis] * share),
            };
            lanes.write(lanes.joints_if_zero(weight, lanes.read(fallback, lane), blended), sum, lane);
        }
    }
}

#[inline(always)]
fn offset<L: Rows>(lanes: L, [first, second]: [&[JointGroup]; 2], factors: [f32; 2], out: &mut [JointGroup]) {
    let [f, g] = each!(which in [0, 1] => lanes.splat(factors[which]));
    for ((out, first), second) in out.iter_mut().zip(first).zip(second) {
        for lane in (0..LANES).step_by(L::WIDTH) {
            let (base, a, b) = (lanes.read(out, lane), lanes.read(first, lane), lanes.read(second, lane));
            let half =
                each!(axis in [0, 1, 2] => (a.rotation[axis] * f + b.rotation[axis] * g) * lanes.splat(0.5));
            let shift = each!(axis in [0, 1, 2] => a.translation[axis] * f + b.translation[axis] * g);
            let moved = Joints {
                translation: shifted(base.translation, shift),
                rotation: turned(
                    base.rotation,
                    half,
                    rotation_product(lanes.exponential(half), base.rotation),
                ),
                scale: shifted(base.scale, each!(axis in [0, 1, 2] => a.scale[axis] * f + b.scale[axis] * g)),
            };
            lanes.write(moved, out, lane);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_match_the_sine_and_cosine_up_to_half_a_turn() {
        for degrees in 0..=180 {
            let half = f64::from(degrees).to_radians() / 2.0;
            let [x, _, _, w] = Single.exponential([half as f32, 0.0, 0.0]);
            assert!((f64::from(x) - half.sin()).abs() < 3e-7 && (f64::from(w) - half.cos()).abs() < 3e-7);
            let [_, y, _] = Single.logarithm([0.0, -half.sin() as f32, 0.0, -half.cos() as f32]);
            assert!((f64::from(y) - half).abs() < 5e-7, "{degrees}");
        }
    }

    #[test]
    fn weighted_rotations_that_cancel_give_way_to_the_unweighted_ones() {
        let accumulator = BlendAccumulator {
            unweighted: [[0.0; LANES], [3.0; LANES], [0.0; LANES], [4.0; LANES]],
            weight: [2.0; LANES],
        };
        let mut sum = [JointGroup { rows: [[0.0; LANES]; 10] }];
        normalize(Single, &[accumulator], &[JointGroup::IDENTITY], &mut sum);
        assert!(sum[0].get(0).rotation.abs_diff_eq(glam::Quat::from_xyzw(0.0, 0.6, 0.0, 0.8), 1e-6));
    }
}
