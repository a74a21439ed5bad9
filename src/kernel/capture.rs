//! Measures inertialization offsets, with joints in the lanes. They are laid out as [`Kernels::offset`] takes them.

use super::Kernels;
use super::combine::run;
use super::rows::{Joints, Register, Row, Rows, Single};
use crate::math::lanes::{Lanes, dot3, dot4, each, rotation_product};
use crate::math::rotation::LONGEST_TURN;
use crate::math::{JointGroup, LANES};
use fearless_simd::dispatch;
use std::f32::consts::TAU;

impl Kernels {
    /// Writes what must be added to `to` to give `from`.
    pub(crate) fn capture_offsets(self, [from, to]: [&[JointGroup]; 2], out: &mut [JointGroup]) {
        run!(self, capture_offsets(from, to, out))
    }

    /// Writes how fast that has changed from `offsets`, given both poses as they are `seconds` later.
    pub(crate) fn capture_velocities(
        self,
        poses: [&[JointGroup]; 2],
        (offsets, seconds): (&[JointGroup], f32),
        out: &mut [JointGroup],
    ) {
        run!(self, capture_velocities(poses, offsets, seconds, out))
    }

    /// Rounds three rows of each group, from `first` on, to multiples of a step, and returns it. The step is at least
    /// `finest`, and no number is more than `most_steps` of it.
    pub(crate) fn round_rows(self, groups: &mut [JointGroup], first: usize, limits: [f32; 2]) -> f32 {
        run!(self, round_rows(groups, first, limits))
    }
}

/// A vector that is not finite gives zero.
#[inline(always)]
fn finite<L: Rows>(lanes: L, vector: [L::Value; 3]) -> [L::Value; 3] {
    let zero = vector[0] * 0.0 + vector[1] * 0.0 + vector[2] * 0.0;
    each!(axis in [0, 1, 2] => zero.if_equal(0.0, vector[axis], lanes.splat(0.0)))
}

/// The translation, the rotation vector and the scale.
#[cfg_attr(not(debug_assertions), inline(always))]
fn difference<L: Rows>(lanes: L, from: &JointGroup, to: &JointGroup, lane: usize) -> [[L::Value; 3]; 3] {
    let (from, to) = (lanes.read(from, lane), lanes.read(to, lane));
    let [x, y, z, w] = to.rotation;
    let half = lanes.logarithm(rotation_product(from.rotation, [x * -1.0, y * -1.0, z * -1.0, w]));
    let gap = each!(axis in [0, 1, 2, 3] => from.rotation[axis] - to.rotation[axis]);
    [
        each!(axis in [0, 1, 2] => from.translation[axis] - to.translation[axis]),
        each!(axis in [0, 1, 2] => dot4(gap, gap).if_equal(0.0, lanes.splat(0.0), half[axis] * 2.0)),
        each!(axis in [0, 1, 2] => from.scale[axis] - to.scale[axis]),
    ]
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn write<L: Rows>(lanes: L, channels: [[L::Value; 3]; 3], out: &mut JointGroup, lane: usize) {
    let [translation, [x, y, z], scale] = each!(channel in [0, 1, 2] => finite(lanes, channels[channel]));
    lanes.write(Joints { translation, rotation: [x, y, z, lanes.splat(0.0)], scale }, out, lane);
}

#[inline(always)]
fn capture_offsets<L: Rows>(lanes: L, from: &[JointGroup], to: &[JointGroup], out: &mut [JointGroup]) {
    for ((out, from), to) in out.iter_mut().zip(from).zip(to) {
        for lane in (0..LANES).step_by(L::WIDTH) {
            write(lanes, difference(lanes, from, to, lane), out, lane);
        }
    }
}

/// As `rotation::unwrap`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn unwrapped<L: Rows>(lanes: L, turn: [L::Value; 3], previous: [L::Value; 3]) -> [L::Value; 3] {
    let (angle, one) = (dot3(turn, turn).root(), lanes.splat(1.0));
    let long = one - lanes.splat(TAU) / angle;
    // Half of how much further from `previous` the long way ends than the short one.
    let further = (long - 1.0) * ((long + 1.0) * (angle * angle * 0.5) - dot3(turn, previous));
    let factor = angle.if_below(TAU - LONGEST_TURN, one, further.if_below(0.0, long, one));
    each!(axis in [0, 1, 2] => turn[axis] * factor)
}

#[inline(always)]
fn capture_velocities<L: Rows>(
    lanes: L,
    [from, to]: [&[JointGroup]; 2],
    offsets: &[JointGroup],
    seconds: f32,
    out: &mut [JointGroup],
) {
    for (((out, offsets), from), to) in out.iter_mut().zip(offsets).zip(from).zip(to) {
        for lane in (0..LANES).step_by(L::WIDTH) {
            let Joints { translation, rotation: [x, y, z, _], scale } = lanes.read(offsets, lane);
            let (start, mut later) = ([translation, [x, y, z], scale], difference(lanes, from, to, lane));
            later[1] = unwrapped(lanes, later[1], start[1]);
            let velocities = each!(channel in [0, 1, 2] => {
                each!(axis in [0, 1, 2] => (later[channel][axis] - start[channel][axis]) * (1.0 / seconds))
            });
            write(lanes, velocities, out, lane);
        }
    }
}

#[inline(always)]
fn round_rows<L: Rows>(
    lanes: L,
    groups: &mut [JointGroup],
    first: usize,
    [finest, most_steps]: [f32; 2],
) -> f32 {
    let (mut largest, mut row): (_, Row) = (lanes.splat(0.0), [0.0; LANES]);
    for group in &*groups {
        for row in &group.rows[first..first + 3] {
            for lane in (0..LANES).step_by(L::WIDTH) {
                let value = lanes.load(row, lane);
                let size = value.if_below(0.0, value * -1.0, value);
                largest = (largest - size).if_below(0.0, size, largest);
            }
        }
    }
    lanes.store(largest, &mut row, 0);
    let step = (row[..L::WIDTH].iter().copied().fold(0.0, f32::max) / most_steps).max(finest);
    for group in groups {
        for row in &mut group.rows[first..first + 3] {
            for lane in (0..LANES).step_by(L::WIDTH) {
                // Adding zero removes -0, which a checkpoint does not keep.
                lanes.store((lanes.load(row, lane) * (1.0 / step)).nearest_integer() * step + 0.0, row, lane);
            }
        }
    }
    step
}
