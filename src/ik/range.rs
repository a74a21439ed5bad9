//! Keeps a rotation within a joint limit.
//!
//! Angles are held in a vector: the twist about the limit's X, then the Y and Z of the swing's rotation vector.

use super::state::ClampSide;
use super::{EllipseProjection, JointLimit, LimitShape};
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::{Quaternion, Vector};
use crate::math::{quat, rotation};
use glam::{Quat, Vec2, Vec3};
use std::f32::consts::{PI, TAU};

/// An ellipse thinner than this is a line.
const FLAT: f32 = 1e-4;

/// A limit, with its frame in the space of the joint's parent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Range {
    pub(crate) limit: JointLimit,
    /// Its place among the rig's limits.
    pub(crate) index: usize,
    pub(crate) at_rest: Quat,
    /// In the parent's space.
    pub(super) hinge_axis: Option<Vec3>,
}

impl Range {
    pub(crate) fn new(limit: JointLimit, index: usize, rest: Quat) -> Self {
        let at_rest = quat::mul(rest, limit.frame);
        let hinge_axis = (limit.shape == LimitShape::Hinge).then(|| quat::rotate(at_rest, Vec3::X));
        Self { limit, index, at_rest, hinge_axis }
    }

    /// In the parent's space.
    #[inline(always)]
    pub(super) fn twist_axis(&self) -> Vec3 {
        quat::rotate(self.at_rest, Vec3::X)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn angles<L: Real>(&self, rotation: Quaternion<L>, tie: L) -> Vector<L> {
        let (at_rest, frame) =
            (Quaternion::splat(tie, self.at_rest), Quaternion::splat(tie, self.limit.frame));
        twist_and_swing(at_rest.conjugate() * (rotation * frame), tie)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn rotation<L: Real>(&self, angles: Vector<L>) -> Quaternion<L> {
        let (at_rest, frame) =
            (Quaternion::splat(angles.x, self.at_rest), Quaternion::splat(angles.x, self.limit.frame));
        (at_rest * (of_twist_and_swing(angles) * frame.conjugate())).normalized()
    }

    /// The nearest allowed rotation, and where that differs from the one given. It updates `side`.
    #[inline(always)]
    pub(super) fn clamp<L: Real>(
        &self,
        rotation: Quaternion<L>,
        side: &mut ClampSide<L>,
    ) -> (Quaternion<L>, L::Mask) {
        rotation.w.outlined(
            #[inline(always)]
            || self.clamp_inlined(rotation, side),
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn clamp_inlined<L: Real>(
        &self,
        rotation: Quaternion<L>,
        side: &mut ClampSide<L>,
    ) -> (Quaternion<L>, L::Mask) {
        let JointLimit { twist_min, twist_max, swing_centre, .. } = self.limit;
        let middle = Vec3::new(0.5 * (twist_min + twist_max), swing_centre.x, swing_centre.y);
        let (zero, middle) = (rotation.w.all(0.0), Vector::splat(rotation.w, middle));
        let last = side.angles.when(side.is_known.is_set(), middle);
        let mut asked = self.angles(rotation, last.x.clamped(twist_min, twist_max));

        let above = asked.x.when(asked.x.gt(twist_max), asked.x + TAU);
        let outside = above.when((above - PI).le(last.x), above - TAU);
        asked.x = asked.x.when(asked.x.ge(twist_min) & asked.x.le(twist_max), outside);
        let mut allowed = Vector { x: asked.x.clamped(twist_min, twist_max), ..asked };

        let is_outside = !self.allows_swing(asked);
        if is_outside.any() {
            let unwrapped = Vector { x: zero, ..asked }.unwrapped(Vector { x: zero, ..last }, TAU);
            asked = Vector { x: asked.x, ..unwrapped }.when(is_outside, asked);
            allowed = Vector { x: allowed.x, ..self.project_swing(asked) }.when(is_outside, allowed);
        }
        *side = ClampSide { angles: asked, is_known: zero.all(1.0) };
        // Rounding alone moves a hinge off its axis, and a clamped joint off its bound.
        let excess = asked - allowed;
        let is_moved = excess.x.abs().at_least(excess.y.abs()).at_least(excess.z.abs()).gt(2e-6);
        (if is_moved.any() { self.rotation(allowed).when(is_moved, rotation) } else { rotation }, is_moved)
    }

    #[inline(always)]
    fn allows_swing<L: Real>(&self, angles: Vector<L>) -> L::Mask {
        let JointLimit { swing, swing_centre, .. } = self.limit;
        let (y, z) = (angles.y - swing_centre.x, angles.z - swing_centre.y);
        if swing.min_element() < FLAT {
            return y.abs().le(swing.x) & z.abs().le(swing.y);
        }
        squared_radius(y, z, swing).le(1.0)
    }

    #[inline(always)]
    fn project_swing<L: Real>(&self, angles: Vector<L>) -> Vector<L> {
        let JointLimit { swing, swing_centre, projection, .. } = self.limit;
        let (mut y, mut z) = (angles.y - swing_centre.x, angles.z - swing_centre.y);
        if swing.min_element() < FLAT {
            (y, z) = (y.clamped(-swing.x, swing.x), z.clamped(-swing.y, swing.y));
        } else {
            if projection == EllipseProjection::Nearest {
                (y, z) = nearest_on_ellipse(y, z, swing);
            }
            let factor = squared_radius(y, z, swing).root().at_least(1.0).reciprocal();
            (y, z) = (y * factor, z * factor);
        }
        Vector::new(angles.x, y + swing_centre.x, z + swing_centre.y)
    }

    /// The rotation that the speed limit allows instead, if any. `last` gets what the joint ends up with.
    pub(super) fn slow(&self, rotation: Quat, last: &mut Quaternion, seconds: f64) -> Option<Quat> {
        if self.limit.max_speed == 0.0 {
            return None;
        }
        let (from, most) = (Quat::from(*last), self.limit.max_speed * seconds as f32);
        let angle =
            if *last == Quaternion::default() { 0.0 } else { rotation::difference(from, rotation).length() };
        let slowed = (angle > most).then(|| quat::slerp(from, rotation, most / angle));
        *last = slowed.unwrap_or(rotation).into();
        slowed
    }
}

#[inline(always)]
fn squared_radius<L: Real>(y: L, z: L, radii: Vec2) -> L {
    let (y, z) = (y * (1.0 / radii.x), z * (1.0 / radii.y));
    y * y + z * z
}

/// For a point outside. Newton's method on the Lagrange multiplier, which it approaches from below.
#[inline(always)]
fn nearest_on_ellipse<L: Real>(y: L, z: L, radii: Vec2) -> (L, L) {
    let squares = radii * radii;
    let mut multiplier =
        (y.abs() * radii.x - squares.x).at_least(z.abs() * radii.y - squares.y).at_least(0.0);
    for _ in 0..12 {
        let (under_y, under_z) = (multiplier + squares.x, multiplier + squares.y);
        let (u, v) = (y * radii.x / under_y, z * radii.y / under_z);
        let slope = (u * u / under_y + v * v / under_z) * 2.0;
        multiplier = multiplier + (u * u + v * v - 1.0).at_least(0.0) / slope;
    }
    (y * squares.x / (multiplier + squares.x), z * squares.y / (multiplier + squares.y))
}

/// Both angles are at most half a turn, whatever the quaternion's sign. At a swing of half a turn every twist
/// fits, and `tie` is taken.
#[inline(always)]
pub(super) fn twist_and_swing<L: Real>(rotation: Quaternion<L>, tie: L) -> Vector<L> {
    let Quaternion { xyz: Vector { x, y, z }, w } = rotation.shortest();
    let square = x * x + w * w;
    let (is_tie, factor) = (square.lt(1e-8), square.root().reciprocal());
    let (mut sine, mut cosine) = (x * factor, w * factor);
    if is_tie.any() {
        let half = (tie * 0.5).sine_cosine();
        (sine, cosine) = (half.0.when(is_tie, sine), half.1.when(is_tie, cosine));
    }
    let axis = Vector::new(x.all(0.0), y * cosine - z * sine, y * sine + z * cosine);
    let swing = Quaternion::new(axis, (w * cosine + x * sine).abs()).to_vector();
    Vector { x: tie.when(is_tie, x.arctangent(w) * 2.0), ..swing }
}

/// The twist comes first.
#[inline(always)]
fn of_twist_and_swing<L: Real>(angles: Vector<L>) -> Quaternion<L> {
    let (zero, (sine, cosine)) = (angles.x.all(0.0), (angles.x * 0.5).sine_cosine());
    Quaternion::from_vector(Vector { x: zero, ..angles })
        * Quaternion::new(Vector::new(sine, zero, zero), cosine)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f32::consts::FRAC_PI_2;

    #[test]
    fn twist_comes_before_swing_on_either_hemisphere() {
        // A quarter turn about X and then one about Z takes X to Y, Y to Z and Z to X.
        let rotation = Quat::from_xyzw(0.5, 0.5, 0.5, 0.5);
        for rotation in [rotation, -rotation] {
            let angles = Vec3::from(twist_and_swing(rotation.into(), 0.0));
            assert!(angles.abs_diff_eq(Vec3::new(FRAC_PI_2, 0.0, FRAC_PI_2), 1e-6));
        }
    }

    #[test]
    fn a_swing_of_half_a_turn_takes_the_tie_and_still_rebuilds() {
        let half_turn = Quaternion::from(Quat::from_xyzw(0.0, 1.0, 0.0, 0.0));
        for tie in [0.0, 0.7, -2.0] {
            let angles = twist_and_swing(half_turn, tie);
            assert_eq!(angles.x, tie);
            assert!(of_twist_and_swing(angles).dot(half_turn).abs() > 1.0 - 1e-6);
        }
    }
}
