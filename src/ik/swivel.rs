//! Turns a limb or a head about its own axis, to face a pole.

use super::state::HalfAngle;
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::{Quaternion, Vector};

/// The cosine of half of the longest turn that a partial swivel follows, three quarters of the way round.
const LONGEST_COSINE: f32 = -std::f32::consts::FRAC_1_SQRT_2;

impl<L: Real> HalfAngle<L> {
    /// Of the angle with this sine and cosine, which may share any factor. It is taken from -90 to 270 degrees.
    #[inline(always)]
    pub(super) fn of(sine: L, cosine: L) -> Self {
        let length = (sine * sine + cosine * cosine).root();
        let (acute, obtuse) =
            (Self { sine, cosine: length + cosine }, Self { sine: length - cosine, cosine: sine });
        acute.when(cosine.ge(0.0), obtuse).normalized_or(Self { sine: sine.all(0.0), cosine: sine.all(1.0) })
    }

    #[inline(always)]
    pub(super) fn normalized_or(self, fallback: Self) -> Self {
        let square = self.sine * self.sine + self.cosine * self.cosine;
        self.scaled(square.root().reciprocal()).when(square.gt(1e-36) & square.finite(), fallback)
    }

    #[inline(always)]
    fn scaled(self, factor: L) -> Self {
        Self { sine: self.sine * factor, cosine: self.cosine * factor }
    }

    #[inline(always)]
    pub(super) fn about(self, unit: Vector<L>) -> Quaternion<L> {
        Quaternion::new(unit * self.sine, self.cosine)
    }
}

/// The turn about a unit `axis` that makes `side` face `towards`, at a weight.
///
/// It fades out within 6 degrees of the axis, where `towards` no longer picks a side. `last` keeps a partial turn
/// from jumping as the whole one passes 180 degrees.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn swivel<L: Real>(
    axis: Vector<L>,
    side: Vector<L>,
    (towards, weight): (Vector<L>, L),
    last: &mut HalfAngle<L>,
) -> Quaternion<L> {
    let across = towards.rejected_from(axis);
    let weight = weight * (across.length_squared() / towards.length_squared()).smooth_step(1e-4, 1e-2);
    let (one, is_partial) = (weight.all(1.0), weight.lt(1.0));
    let half = HalfAngle::of(axis.dot(side.cross(across)), side.dot(across));
    let short = half.scaled(one.negated_where(half.cosine.lt(0.0)));
    let is_opposed = (last.sine * short.sine + last.cosine * short.cosine).lt(0.0);
    let mut half =
        short.scaled(one.negated_where(is_partial & is_opposed & short.cosine.lt(-LONGEST_COSINE)));
    *last = half.when(weight.gt(0.0), *last);
    if is_partial.any() {
        let (sine, cosine) = (half.sine.arctangent(half.cosine) * weight).sine_cosine();
        half = HalfAngle { sine, cosine }.when(is_partial, half);
    }
    half.about(axis)
}
