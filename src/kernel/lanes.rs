//! Arithmetic on the rows of a [`JointGroup`], written once for a register of joints and for one joint.

use crate::math::{JointGroup, LANES};
use fearless_simd::prelude::*;
use std::ops::{Add, Div, Mul, Neg, Sub};

pub(super) use super::wide::each;

/// A number for each joint of a group.
pub(crate) type Row = [f32; LANES];

/// So many joints side by side.
pub(super) trait Lanes: Copy {
    type Value: Copy
        + Add<Output = Self::Value>
        + Sub<Output = Self::Value>
        + Mul<Output = Self::Value>
        + Div<Output = Self::Value>
        + Neg<Output = Self::Value>;
    const WIDTH: usize;

    fn splat(self, value: f32) -> Self::Value;
    fn load(self, row: &Row, lane: usize) -> Self::Value;
    fn store(self, value: Self::Value, row: &mut Row, lane: usize);
    fn sqrt(self, value: Self::Value) -> Self::Value;
    fn if_negative(self, test: Self::Value, then: Self::Value, otherwise: Self::Value) -> Self::Value;
    fn if_zero(self, test: Self::Value, then: Self::Value, otherwise: Self::Value) -> Self::Value;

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
            translation: each!(axis in [0, 1, 2] => self.if_zero(test, a.translation[axis], b.translation[axis])),
            rotation: each!(axis in [0, 1, 2, 3] => self.if_zero(test, a.rotation[axis], b.rotation[axis])),
            scale: each!(axis in [0, 1, 2] => self.if_zero(test, a.scale[axis], b.scale[axis])),
        }
    }

    #[inline(always)]
    fn dot(self, a: [Self::Value; 4], b: [Self::Value; 4]) -> Self::Value {
        (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
    }

    #[inline(always)]
    fn normalize(self, q: [Self::Value; 4]) -> [Self::Value; 4] {
        let factor = self.splat(1.0) / self.sqrt(self.dot(q, q));
        each!(axis in [0, 1, 2, 3] => q[axis] * factor)
    }

    /// `q`, negated where `test` is negative.
    #[inline(always)]
    fn flipped(self, q: [Self::Value; 4], test: Self::Value) -> [Self::Value; 4] {
        let sign = self.if_negative(test, self.splat(-1.0), self.splat(1.0));
        each!(axis in [0, 1, 2, 3] => q[axis] * sign)
    }

    /// The rotation `b`, then `a`.
    #[inline(always)]
    fn product(
        self,
        [ax, ay, az, aw]: [Self::Value; 4],
        [bx, by, bz, bw]: [Self::Value; 4],
    ) -> [Self::Value; 4] {
        [
            (aw * bx + ax * bw) + (ay * bz - az * by),
            (aw * by + ay * bw) + (az * bx - ax * bz),
            (aw * bz + az * bw) + (ax * by - ay * bx),
            (aw * bw - ax * bx) - (ay * by + az * bz),
        ]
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

    /// The rotation whose half angle and axis are `half`: exact to a float up to half a turn, and of any
    /// length but zero beyond.
    #[inline(always)]
    fn exponential(self, half: [Self::Value; 3]) -> [Self::Value; 4] {
        const SINE: [f32; 7] =
            [1.605_904_4e-10, -2.505_210_8e-8, 2.755_731_9e-6, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
        const COSINE: [f32; 7] =
            [2.087_675_7e-9, -2.755_732e-7, 1.0 / 40320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0];
        let square = (half[0] * half[0] + half[1] * half[1]) + half[2] * half[2];
        let most = self.splat(16.0);
        let square = self.if_negative(square - most, square, most);
        let sine = self.polynomial(square, SINE);
        [half[0] * sine, half[1] * sine, half[2] * sine, self.polynomial(square, COSINE)]
    }

    /// The inverse of [`Lanes::exponential`], along the short arc. Halving the angle twice brings its
    /// tangent to where a short series serves.
    #[inline(always)]
    fn logarithm(self, q: [Self::Value; 4]) -> [Self::Value; 3] {
        const ARCTANGENT: [f32; 8] =
            [-1.0 / 15.0, 1.0 / 13.0, -1.0 / 11.0, 1.0 / 9.0, -1.0 / 7.0, 0.2, -1.0 / 3.0, 1.0];
        let ([x, y, z, w], one) = (self.flipped(q, q[3]), self.splat(1.0));
        let sine_squared = (x * x + y * y) + z * z;
        let to_tangent = one / ((one + w) + self.sqrt((one + w) * (one + w) + sine_squared));
        let series = self.polynomial(sine_squared * (to_tangent * to_tangent), ARCTANGENT);
        let factor = self.splat(4.0) * series * to_tangent;
        [x * factor, y * factor, z * factor]
    }
}

/// The transforms of the joints in some [`Lanes`].
#[derive(Clone, Copy)]
pub(super) struct Joints<V> {
    pub(super) translation: [V; 3],
    pub(super) rotation: [V; 4],
    pub(super) scale: [V; 3],
}

/// One joint at a time: the plain reference.
#[derive(Clone, Copy)]
pub(super) struct Single;

impl Lanes for Single {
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

    fn sqrt(self, value: f32) -> f32 {
        value.sqrt()
    }

    fn if_negative(self, test: f32, then: f32, otherwise: f32) -> f32 {
        if test < 0.0 { then } else { otherwise }
    }

    fn if_zero(self, test: f32, then: f32, otherwise: f32) -> f32 {
        if test == 0.0 { then } else { otherwise }
    }
}

/// As many joints as a level's register holds.
#[derive(Clone, Copy)]
pub(super) struct Register<S>(pub(super) S);

impl<S: Simd> Lanes for Register<S> {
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
    fn sqrt(self, value: S::f32s) -> S::f32s {
        value.sqrt()
    }

    #[inline(always)]
    fn if_negative(self, test: S::f32s, then: S::f32s, otherwise: S::f32s) -> S::f32s {
        test.simd_lt(0.0).select(then, otherwise)
    }

    #[inline(always)]
    fn if_zero(self, test: S::f32s, then: S::f32s, otherwise: S::f32s) -> S::f32s {
        test.simd_eq(0.0).select(then, otherwise)
    }
}
