//! One number of one character, or of a register of characters, for solvers that are written once for both.
//!
//! Every operation gives a lane the bits that `f32` gives, so a character's result does not depend on how many
//! others are solved with it. Functions that are generic over [`Real`] must be inlined into a `dispatch!`, or be
//! called through [`Real::outlined`].

use super::lanes::{Lanes, Plain};
use fearless_simd::prelude::*;
use std::f32::consts::{FRAC_1_PI, FRAC_PI_2, LOG2_E, PI};
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// The result of a comparison in each lane.
pub(crate) trait Mask:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    /// Only for skipping work whose result is then selected by this mask.
    fn any(self) -> bool;
    /// A bit for each lane.
    fn bits(self) -> u32;
}

/// An `L`, or a constant that stands for one.
pub(crate) trait Operand<L>: Copy {
    fn like(self, other: L) -> L;
}

impl<L: Real> Operand<L> for f32 {
    #[inline(always)]
    fn like(self, other: L) -> L {
        other.all(self)
    }
}

/// What can be chosen lane by lane.
pub(crate) trait Choose<L: Real>: Sized {
    /// `self` where the mask is set.
    fn when(self, mask: L::Mask, otherwise: Self) -> Self;
}

impl<L: Real> Choose<L> for L {
    #[inline(always)]
    fn when(self, mask: L::Mask, otherwise: L) -> L {
        L::select(mask, self, otherwise)
    }
}

pub(crate) trait Real: Lanes<Plain> + Operand<Self> + Neg<Output = Self> {
    type Mask: Mask;

    fn select(mask: Self::Mask, then: Self, otherwise: Self) -> Self;
    fn lt(self, other: impl Operand<Self>) -> Self::Mask;
    fn le(self, other: impl Operand<Self>) -> Self::Mask;
    fn equals(self, other: impl Operand<Self>) -> Self::Mask;
    fn abs(self) -> Self;
    /// Moves the low bits of the mantissa into the exponent.
    fn shifted_into_exponent(self) -> Self;
    /// Runs `body` as a function of its own that is compiled for the SIMD level, which keeps compile times down.
    /// The closure must be `#[inline(always)]`.
    fn outlined<R>(self, body: impl FnOnce() -> R) -> R;

    #[inline(always)]
    fn gt(self, other: impl Operand<Self>) -> Self::Mask {
        other.like(self).lt(self)
    }

    #[inline(always)]
    fn ge(self, other: impl Operand<Self>) -> Self::Mask {
        other.like(self).le(self)
    }

    /// `other` if either is NaN, on every platform.
    #[inline(always)]
    fn at_most(self, other: impl Operand<Self>) -> Self {
        let other = other.like(self);
        Self::select(self.lt(other), self, other)
    }

    /// `other` if either is NaN, on every platform.
    #[inline(always)]
    fn at_least(self, other: impl Operand<Self>) -> Self {
        let other = other.like(self);
        Self::select(other.lt(self), self, other)
    }

    /// NaN gives `low`.
    #[inline(always)]
    fn clamped(self, low: impl Operand<Self>, high: impl Operand<Self>) -> Self {
        self.at_least(low).at_most(high)
    }

    /// 1 where the mask is set and 0 elsewhere, which is how a struct of lanes stores a flag.
    #[inline(always)]
    fn flag(self, mask: Self::Mask) -> Self {
        Self::select(mask, self.all(1.0), self.all(0.0))
    }

    #[inline(always)]
    fn is_set(self) -> Self::Mask {
        self.gt(0.0)
    }

    #[inline(always)]
    fn finite(self) -> Self::Mask {
        self.abs().le(f32::MAX)
    }

    #[inline(always)]
    fn negated_where(self, mask: Self::Mask) -> Self {
        Self::select(mask, -self, self)
    }

    #[inline(always)]
    fn reciprocal(self) -> Self {
        self.all(1.0) / self
    }

    #[inline(always)]
    fn lerp(self, to: Self, share: Self) -> Self {
        self + (to - self) * share
    }

    /// Rises from 0 at `low` to 1 at `high`, flat at both.
    #[inline(always)]
    fn smooth_step(self, low: f32, high: f32) -> Self {
        let t = ((self - low) * (1.0 / (high - low))).clamped(0.0, 1.0);
        t * t * (t * -2.0 + 3.0)
    }

    /// The angle of the point (`x`, `self`), within 3e-7. It is zero at the origin.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn arctangent(self, x: Self) -> Self {
        let (up, along) = (self.abs(), x.abs());
        let ratio = up.at_most(along) / up.at_least(along).at_least(f32::MIN_POSITIVE);
        let (a, b) = (ratio * ratio, ratio * ratio * (ratio * ratio));
        let low = (a * 0.199_935_51 - 0.333_331_45) + b * (a * 0.106_562_64 - 0.142_089);
        let high = (a * 0.042_909_615 - 0.075_289_64) + b * (a * 0.002_866_225_7 - 0.016_165_737);
        let angle = ratio + ratio * a * (low + high * (b * b));
        let angle = Self::select(up.gt(along), -angle + FRAC_PI_2, angle);
        Self::select(x.lt(0.0), -angle + PI, angle).negated_where(self.lt(0.0))
    }

    /// The sine and the cosine, within 3e-7 for angles of a few turns.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn sine_cosine(self) -> (Self, Self) {
        let half_turns = (self * FRAC_1_PI).rounded();
        // Pi in two parts, the first of which multiplies exactly.
        let x = (self - half_turns * 3.140_625) - half_turns * 9.676_536e-4;
        let is_odd = !((half_turns * 0.5).rounded() * 2.0).equals(half_turns);
        let (sinc, cosine) = (x * x).sinc_cosine_of_root();
        ((x * sinc).negated_where(is_odd), cosine.negated_where(is_odd))
    }

    /// `sin(x) / x` and `cos(x)`, from the square of an `x` of at most a quarter turn. They are Taylor series.
    #[inline(always)]
    fn sinc_cosine_of_root(self) -> (Self, Self) {
        let (a, b) = (self, self * self);
        let sinc = (a * (1.0 / 120.0) - 1.0 / 6.0)
            + b * ((a * 2.755_731_9e-6 - 1.0 / 5040.0) + b * (a * 1.605_904_4e-10 - 2.505_210_8e-8));
        let cosine = (a * (1.0 / 24.0) - 0.5)
            + b * ((a * (1.0 / 40320.0) - 1.0 / 720.0) + b * (a * 2.087_675_7e-9 - 2.755_732e-7));
        (a * sinc + 1.0, a * cosine + 1.0)
    }

    /// `exp(-self)` for a number that is not negative, to a relative 5e-7. It is zero from 80 on.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn decay(self) -> Self {
        let exponent = -self.at_most(80.0);
        let whole = (exponent * LOG2_E).rounded();
        // The logarithm of 2 in two parts, the first of which multiplies exactly.
        let x = (exponent - whole * 0.693_359_4) + whole * 2.121_944_4e-4;
        let square = x * x;
        let series =
            (x * (1.0 / 6.0) + 0.5) + square * ((x * (1.0 / 120.0) + 1.0 / 24.0) + square * (1.0 / 720.0));
        let power = (whole + (ROUNDER + 127.0)).shifted_into_exponent();
        Self::select(self.lt(80.0), ((x + square * series) + 1.0) * power, self.all(0.0))
    }

    /// The nearest whole number, for a size under 2^22. SSE2 has no instruction for it.
    #[inline(always)]
    fn rounded(self) -> Self {
        (self + ROUNDER) - ROUNDER
    }
}

/// Floats of this size are whole numbers, which fill the low bits of the mantissa.
const ROUNDER: f32 = 12_582_912.0;

impl Mask for bool {
    #[inline(always)]
    fn any(self) -> bool {
        self
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        self.into()
    }
}

impl Real for f32 {
    type Mask = bool;

    #[inline(always)]
    fn select(mask: bool, then: f32, otherwise: f32) -> f32 {
        if mask { then } else { otherwise }
    }

    #[inline(always)]
    fn lt(self, other: impl Operand<f32>) -> bool {
        self < other.like(self)
    }

    #[inline(always)]
    fn le(self, other: impl Operand<f32>) -> bool {
        self <= other.like(self)
    }

    #[inline(always)]
    fn equals(self, other: impl Operand<f32>) -> bool {
        self == other.like(self)
    }

    #[inline(always)]
    fn abs(self) -> f32 {
        f32::abs(self)
    }

    #[inline(always)]
    fn shifted_into_exponent(self) -> f32 {
        f32::from_bits(self.to_bits() << 23)
    }

    #[inline(always)]
    fn outlined<R>(self, body: impl FnOnce() -> R) -> R {
        #[inline(never)]
        fn call<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // AVX gives the same bits in a fifth fewer instructions, since they have three operands.
        #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
        if let Some(avx2) = fearless_simd::Level::new().as_avx2() {
            return avx2.vectorize(body);
        }
        call(body)
    }
}

/// A register of the level's own width.
#[derive(Clone, Copy, Debug)]
pub(crate) struct F32s<S: Simd>(pub(crate) S::f32s);

#[derive(Clone, Copy)]
pub(crate) struct Mask32s<S: Simd>(S::mask32s);

macro_rules! forward {
    ($wrapper:ident: $($name:ident::$method:ident),+) => {$(
        impl<S: Simd> $name for $wrapper<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self($name::$method(self.0, other.0))
            }
        }
    )+};
    (constant $($name:ident::$method:ident),+) => {$(
        impl<S: Simd> $name<f32> for F32s<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                $name::$method(self, self.all(other))
            }
        }
    )+};
}

forward!(F32s: Add::add, Sub::sub, Mul::mul, Div::div);
forward!(constant Add::add, Sub::sub, Mul::mul);
forward!(Mask32s: BitAnd::bitand, BitOr::bitor);

impl<S: Simd> Neg for F32s<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<S: Simd> Not for Mask32s<S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl<S: Simd> Mask for Mask32s<S> {
    #[inline(always)]
    fn any(self) -> bool {
        self.0.any_true()
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        self.0.to_bitmask() as u32
    }
}

impl<S: Simd> Operand<Self> for F32s<S> {
    #[inline(always)]
    fn like(self, _: Self) -> Self {
        self
    }
}

impl<S: Simd> Lanes<Plain> for F32s<S> {
    #[inline(always)]
    fn all(self, value: f32) -> Self {
        Self(S::f32s::splat(self.0.token(), value))
    }

    #[inline(always)]
    fn root(self) -> Self {
        Self(self.0.sqrt())
    }

    #[inline(always)]
    fn nearest_integer(self) -> Self {
        Self(self.0.round_ties_even())
    }

    #[inline(always)]
    fn if_below(self, bound: f32, then: Self, otherwise: Self) -> Self {
        Self::select(self.lt(bound), then, otherwise)
    }

    #[inline(always)]
    fn if_equal(self, value: f32, then: Self, otherwise: Self) -> Self {
        Self::select(self.equals(value), then, otherwise)
    }
}

impl<S: Simd> Real for F32s<S> {
    type Mask = Mask32s<S>;

    #[inline(always)]
    fn select(mask: Mask32s<S>, then: Self, otherwise: Self) -> Self {
        Self(mask.0.select(then.0, otherwise.0))
    }

    #[inline(always)]
    fn lt(self, other: impl Operand<Self>) -> Mask32s<S> {
        Mask32s(self.0.simd_lt(other.like(self).0))
    }

    #[inline(always)]
    fn le(self, other: impl Operand<Self>) -> Mask32s<S> {
        Mask32s(self.0.simd_le(other.like(self).0))
    }

    #[inline(always)]
    fn equals(self, other: impl Operand<Self>) -> Mask32s<S> {
        Mask32s(self.0.simd_eq(other.like(self).0))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }

    #[inline(always)]
    fn shifted_into_exponent(self) -> Self {
        Self((self.0.bitcast::<S::u32s>() << 23).bitcast())
    }

    #[inline(always)]
    fn outlined<R>(self, body: impl FnOnce() -> R) -> R {
        self.0.token().vectorize(body)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_agree_with_double_precision() {
        for step in -2000..=2000 {
            let angle = step as f32 * 0.005;
            let (wide, (sine, cosine)) = (f64::from(angle), angle.sine_cosine());
            assert!((f64::from(sine) - wide.sin()).abs() < 3e-7, "sine of {angle}");
            assert!((f64::from(cosine) - wide.cos()).abs() < 3e-7, "cosine of {angle}");
            let expected = f64::from(sine).atan2(cosine.into());
            assert!((f64::from(sine.arctangent(cosine)) - expected).abs() < 3e-7, "angle {angle}");
            let time = angle.abs() * 7.0;
            assert!((f64::from(time.decay()) * f64::from(time).exp() - 1.0).abs() < 5e-7, "decay of {time}");
        }
        assert_eq!([0f32.arctangent(0.0), 0f32.decay(), f32::INFINITY.decay()], [0.0, 1.0, 0.0]);
    }
}
