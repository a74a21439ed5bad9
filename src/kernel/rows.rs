//! The rows of a [`JointGroup`], read a register of joints at a time or one by one.

use crate::math::lanes::{Lanes, Plain, dot3, each};
use crate::math::{JointGroup, LANES};
use fearless_simd::prelude::*;

/// A number for each joint of a group.
pub(crate) type Row = [f32; LANES];

/// Access to `WIDTH` joints at a time, one per lane.
pub(super) trait Rows: Copy {
    type Level;
    type Value: Lanes<Self::Level>;
    const WIDTH: usize;

    fn splat(self, value: f32) -> Self::Value;
    fn load(self, row: &Row, lane: usize) -> Self::Value;
    fn store(self, value: Self::Value, row: &mut Row, lane: usize);
    /// Only for skipping work that would change no lane.
    fn any_below(self, value: Self::Value, bound: f32) -> bool;
    fn any_above_zero(self, value: Self::Value) -> bool;

    #[inline(always)]
    fn read(self, group: &JointGroup, lane: usize) -> Joints<Self::Value> {
        Joints {
            translation: each!(row in [0, 1, 2] => self.load(&group.rows[row], lane)),
            rotation: each!(row in [3, 4, 5, 6] => self.load(&group.rows[row], lane)),
            scale: each!(row in [7, 8, 9] => self.load(&group.rows[row], lane)),
        }
    }

    #[inline(always)]
    fn write(self, joints: Joints<Self::Value>, group: &mut JointGroup, lane: usize) {
        each!(axis in [0, 1, 2] => self.store(joints.translation[axis], &mut group.rows[axis], lane));
        each!(axis in [0, 1, 2, 3] => self.store(joints.rotation[axis], &mut group.rows[3 + axis], lane));
        each!(axis in [0, 1, 2] => self.store(joints.scale[axis], &mut group.rows[7 + axis], lane));
    }

    #[inline(always)]
    fn joints_if_zero(
        self,
        test: Self::Value,
        then: Joints<Self::Value>,
        otherwise: Joints<Self::Value>,
    ) -> Joints<Self::Value> {
        let (a, b) = (then, otherwise);
        Joints {
            translation: each!(axis in [0, 1, 2] => test.if_equal(0.0, a.translation[axis], b.translation[axis])),
            rotation: each!(axis in [0, 1, 2, 3] => test.if_equal(0.0, a.rotation[axis], b.rotation[axis])),
            scale: each!(axis in [0, 1, 2] => test.if_equal(0.0, a.scale[axis], b.scale[axis])),
        }
    }

    /// `q`, negated where `test` is negative.
    #[inline(always)]
    fn flipped(self, q: [Self::Value; 4], test: Self::Value) -> [Self::Value; 4] {
        let sign = test.if_below(0.0, self.splat(-1.0), self.splat(1.0));
        each!(axis in [0, 1, 2, 3] => q[axis] * sign)
    }

    /// The coefficients start with the highest power's.
    #[inline(always)]
    fn polynomial<const TERMS: usize>(self, x: Self::Value, coefficients: [f32; TERMS]) -> Self::Value {
        let mut sum = self.splat(coefficients[0]);
        for &coefficient in &coefficients[1..] {
            sum = sum * x + self.splat(coefficient);
        }
        sum
    }

    /// The quaternion exponential of `half`, the axis times half the angle. It is accurate to `f32` precision
    /// up to half a turn. Beyond that the result is non-zero but of any length.
    #[inline(always)]
    fn exponential(self, half: [Self::Value; 3]) -> [Self::Value; 4] {
        const SINE: [f32; 7] =
            [1.605_904_4e-10, -2.505_210_8e-8, 2.755_731_9e-6, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
        const COSINE: [f32; 7] =
            [2.087_675_7e-9, -2.755_732e-7, 1.0 / 40320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0];
        let square = dot3(half, half).within(0.0, 16.0);
        let sine = self.polynomial(square, SINE);
        [half[0] * sine, half[1] * sine, half[2] * sine, self.polynomial(square, COSINE)]
    }

    /// The inverse of [`Rows::exponential`], along the short arc. Halving the angle twice makes its tangent
    /// small enough for a short series.
    #[inline(always)]
    fn logarithm(self, q: [Self::Value; 4]) -> [Self::Value; 3] {
        const ARCTANGENT: [f32; 8] =
            [-1.0 / 15.0, 1.0 / 13.0, -1.0 / 11.0, 1.0 / 9.0, -1.0 / 7.0, 0.2, -1.0 / 3.0, 1.0];
        let ([x, y, z, w], one) = (self.flipped(q, q[3]), self.splat(1.0));
        let sine_squared = dot3([x, y, z], [x, y, z]);
        let to_tangent = one / ((one + w) + ((one + w) * (one + w) + sine_squared).root());
        let series = self.polynomial(sine_squared * (to_tangent * to_tangent), ARCTANGENT);
        let factor = self.splat(4.0) * series * to_tangent;
        [x * factor, y * factor, z * factor]
    }
}

/// The transforms of the joints in some [`Rows`].
#[derive(Clone, Copy)]
pub(super) struct Joints<V> {
    pub(super) translation: [V; 3],
    pub(super) rotation: [V; 4],
    pub(super) scale: [V; 3],
}

/// One joint at a time: the plain reference.
#[derive(Clone, Copy)]
pub(super) struct Single;

impl Rows for Single {
    type Level = Plain;
    type Value = f32;
    const WIDTH: usize = 1;

    fn splat(self, value: f32) -> f32 {
        value
    }

    fn load(self, row: &Row, lane: usize) -> f32 {
        row[lane]
    }

    fn store(self, value: f32, row: &mut Row, lane: usize) {
        row[lane] = value;
    }

    fn any_below(self, value: f32, bound: f32) -> bool {
        value < bound
    }

    fn any_above_zero(self, value: f32) -> bool {
        value > 0.0
    }
}

/// As many joints as a level's register holds.
#[derive(Clone, Copy)]
pub(super) struct Register<S>(pub(super) S);

impl<S: Simd> Rows for Register<S> {
    type Level = S;
    type Value = S::f32s;
    const WIDTH: usize = S::f32s::LEN;

    #[inline(always)]
    fn splat(self, value: f32) -> S::f32s {
        S::f32s::splat(self.0, value)
    }

    #[inline(always)]
    fn load(self, row: &Row, lane: usize) -> S::f32s {
        S::f32s::from_slice(self.0, &row[lane..][..Self::WIDTH])
    }

    #[inline(always)]
    fn store(self, value: S::f32s, row: &mut Row, lane: usize) {
        value.store_slice(&mut row[lane..][..Self::WIDTH]);
    }

    #[inline(always)]
    fn any_below(self, value: S::f32s, bound: f32) -> bool {
        value.simd_lt(bound).any_true()
    }

    #[inline(always)]
    fn any_above_zero(self, value: S::f32s) -> bool {
        value.simd_gt(0.0).any_true()
    }
}
