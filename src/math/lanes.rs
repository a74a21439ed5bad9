//! Per-lane arithmetic, written once for plain floats and for SIMD vectors of any width.
//!
//! A lane may be a joint, a character or a sample time. All callers of these functions get bit-identical
//! results.

use fearless_simd::prelude::*;
use std::ops::{Add, Div, Mul, Sub};

/// Like `std::array::from_fn`, which does not always inline.
macro_rules! each {
    ($index:ident in [$($value:literal),+] => $body:expr) => {
        [$({ let $index: usize = $value; $body }),+]
    };
}
pub(crate) use each;

/// Stands for the SIMD level in `Lanes<Plain>`, which `f32` has.
pub(crate) struct Plain;

/// One float, or a register of them at the SIMD level `S`.
pub(crate) trait Lanes<S>:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
{
    /// A value in every lane.
    fn all(self, value: f32) -> Self;
    fn root(self) -> Self;
    fn nearest_integer(self) -> Self;
    fn if_below(self, bound: f32, then: Self, otherwise: Self) -> Self;
    fn if_equal(self, value: f32, then: Self, otherwise: Self) -> Self;

    /// NaN gives `low`.
    #[inline(always)]
    fn within(self, low: f32, high: f32) -> Self {
        (self * -1.0).if_below(-low, self.if_below(high, self, self.all(high)), self.all(low))
    }
}

impl Lanes<Plain> for f32 {
    #[inline(always)]
    fn all(self, value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn nearest_integer(self) -> Self {
        self.round_ties_even()
    }

    #[inline(always)]
    fn if_below(self, bound: f32, then: Self, otherwise: Self) -> Self {
        if self < bound { then } else { otherwise }
    }

    #[inline(always)]
    fn if_equal(self, value: f32, then: Self, otherwise: Self) -> Self {
        if self == value { then } else { otherwise }
    }
}

impl<S: Simd, V: SimdFloat<S, Element = f32>> Lanes<S> for V {
    #[inline(always)]
    fn all(self, value: f32) -> Self {
        V::splat(self.token(), value)
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn nearest_integer(self) -> Self {
        self.round_ties_even()
    }

    #[inline(always)]
    fn if_below(self, bound: f32, then: Self, otherwise: Self) -> Self {
        self.simd_lt(bound).select(then, otherwise)
    }

    #[inline(always)]
    fn if_equal(self, value: f32, then: Self, otherwise: Self) -> Self {
        self.simd_eq(value).select(then, otherwise)
    }
}

/// An affine matrix without its bottom row.
pub(crate) type TopRows<L = f32> = [[L; 4]; 3];

#[inline(always)]
pub(crate) fn dot3<S, L: Lanes<S>>(a: [L; 3], b: [L; 3]) -> L {
    (a[0] * b[0] + a[1] * b[1]) + a[2] * b[2]
}

#[inline(always)]
pub(crate) fn dot4<S, L: Lanes<S>>(a: [L; 4], b: [L; 4]) -> L {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}

#[inline(always)]
pub(crate) fn lerp<S, L: Lanes<S>>(from: L, to: L, t: L) -> L {
    from + (to - from) * t
}

#[inline(always)]
pub(crate) fn normalize<S, L: Lanes<S>>(rotation: [L; 4]) -> [L; 4] {
    let length = dot4(rotation, rotation).root();
    let factor = length.all(1.0) / length;
    each!(axis in [0, 1, 2, 3] => rotation[axis] * factor)
}

/// Normalised linear interpolation along the short arc.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn nlerp<S, L: Lanes<S>>(from: [L; 4], to: [L; 4], weight: L) -> [L; 4] {
    let to = short_arc(from, to);
    normalize(each!(axis in [0, 1, 2, 3] => lerp(from[axis], to[axis], weight)))
}

/// `to` or its negation, whichever is nearer to `from`.
#[inline(always)]
pub(crate) fn short_arc<S, L: Lanes<S>>(from: [L; 4], to: [L; 4]) -> [L; 4] {
    let sign = dot4(from, to).if_below(0.0, to[0].all(-1.0), to[0].all(1.0));
    each!(axis in [0, 1, 2, 3] => to[axis] * sign)
}

/// The rotation `b`, then `a`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn rotation_product<S, L: Lanes<S>>([ax, ay, az, aw]: [L; 4], [bx, by, bz, bw]: [L; 4]) -> [L; 4] {
    [
        (aw * bx + ax * bw) + (ay * bz - az * by),
        (aw * by + ay * bw) + (az * bx - ax * bz),
        (aw * bz + az * bw) + (ax * by - ay * bx),
        (aw * bw - ax * bx) - (ay * by + az * bz),
    ]
}

/// The matrix that scales, then rotates, then translates.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn local_matrix<S, L: Lanes<S>>(
    translation: [L; 3],
    rotation: [L; 4],
    scale: [L; 3],
) -> TopRows<L> {
    let ([tx, ty, tz], [x, y, z, w], [sx, sy, sz]) = (translation, rotation, scale);
    let (x2, y2, z2, one) = (x + x, y + y, z + z, x.all(1.0));
    let (xx, yy, zz) = (x * x2, y * y2, z * z2);
    let (xy, xz, yz) = (x * y2, x * z2, y * z2);
    let (wx, wy, wz) = (w * x2, w * y2, w * z2);
    [
        [(one - (yy + zz)) * sx, (xy - wz) * sy, (xz + wy) * sz, tx],
        [(xy + wz) * sx, (one - (xx + zz)) * sy, (yz - wx) * sz, ty],
        [(xz - wy) * sx, (yz + wx) * sy, (one - (xx + yy)) * sz, tz],
    ]
}

/// The transform `b`, then `a`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn product<S, L: Lanes<S>>(a: &TopRows<L>, b: &TopRows<L>) -> TopRows<L> {
    each!(row in [0, 1, 2] => each!(at in [0, 1, 2, 3] => {
        let sum = dot3([a[row][0], a[row][1], a[row][2]], column(b, at));
        if at == 3 { sum + a[row][3] } else { sum }
    }))
}

#[inline(always)]
pub(crate) fn column<L: Copy>(matrix: &TopRows<L>, at: usize) -> [L; 3] {
    [matrix[0][at], matrix[1][at], matrix[2][at]]
}
