//! Angles, arcs and rotation vectors. A rotation vector is an axis times an angle in radians.

use super::{affine, quat};
use glam::{Affine3A, Quat, Vec2, Vec3};
use std::f32::consts::{PI, TAU};

/// The shortest rotation that turns one direction into another; the identity if either is zero.
/// Opposite directions turn about the axis nearest to `tie`.
#[inline]
pub(crate) fn arc(from: Vec3, to: Vec3, tie: Vec3) -> Quat {
    let (mut axis, cosine) = (from.cross(to), from.dot(to));
    let lengths = (from.length_squared() * to.length_squared()).sqrt();
    if !lengths.is_normal() {
        return Quat::IDENTITY;
    }
    let mut w = lengths + cosine;
    if cosine < 0.0 {
        // Both the sum and the cross product lose precision near half a turn.
        axis = axis.reject_from(from);
        w = axis.length_squared() / (lengths - cosine);
        if w < 1e-12 * lengths {
            return Quat::from_vec4(perpendicular(from.normalize(), tie).extend(0.0));
        }
    }
    quat::normalize(Quat::from_vec4(axis.extend(w)))
}

/// The unit vector normal to `unit` that is nearest to `preferred`, or a fixed one if all are as near.
pub(crate) fn perpendicular(unit: Vec3, preferred: Vec3) -> Vec3 {
    let rejected = preferred.reject_from_normalized(unit);
    if rejected.length_squared() > 1e-8 * preferred.length_squared() {
        return rejected.normalize();
    }
    let axis = if unit.z.abs() < 0.9 { Vec3::Z } else { Vec3::X };
    axis.reject_from_normalized(unit).normalize()
}

/// The rotation about a unit axis whose half angle has this sine and cosine.
#[inline]
pub(crate) fn about(axis: Vec3, half: Vec2) -> Quat {
    Quat::from_vec4((axis * half.x).extend(half.y))
}

#[inline]
pub(crate) fn from_vector(vector: Vec3) -> Quat {
    let angle = vector.length();
    if angle < 1e-4 {
        return Quat::from_vec4((vector * 0.5).extend(1.0));
    }
    let (sine, cosine) = libm::sincosf(0.5 * angle);
    about(vector, Vec2::new(sine / angle, cosine))
}

/// The rotation vector of at most half a turn.
#[inline]
pub(crate) fn to_vector(rotation: Quat) -> Vec3 {
    let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
    let sine = rotation.xyz().length();
    rotation.xyz() * if sine < 1e-4 { 2.0 } else { 2.0 * libm::atan2f(sine, rotation.w) / sine }
}

/// The rotation vector that takes `from` to `to` when applied after it.
#[inline]
pub(crate) fn difference(from: Quat, to: Quat) -> Vec3 {
    to_vector(quat::mul(to, from.conjugate()))
}

pub(crate) fn angle_between(a: Vec3, b: Vec3) -> f32 {
    libm::atan2f(a.cross(b).length(), a.dot(b))
}

/// The same rotation the long way round, if that is nearer to `previous` and under `longest` radians. A
/// fraction of a rotation would otherwise jump as the full rotation passes half a turn.
#[inline]
pub(crate) fn unwrap(vector: Vec3, previous: Vec3, longest: f32) -> Vec3 {
    if vector.dot(previous) >= 0.0 {
        return vector;
    }
    let angle = vector.length();
    let long = vector * (1.0 - TAU / angle);
    let is_nearer = long.distance_squared(previous) < vector.distance_squared(previous);
    if is_nearer && TAU - angle < longest { long } else { vector }
}

/// A goal is followed past half a turn up to this angle, before the rotation switches to the other side.
pub(crate) const LONGEST_TURN: f32 = 1.5 * PI;

/// The rotation of a matrix, as [`affine::without_scale`] defines it.
pub(crate) fn of_matrix(matrix: &Affine3A) -> Quat {
    quat::normalize(Quat::from_mat3a(&affine::without_scale(matrix).matrix3))
}

/// Rises from 0 at `low` to 1 at `high`, flat at both.
#[inline]
pub(crate) fn smooth_step(low: f32, high: f32, value: f32) -> f32 {
    let t = ((value - low) / (high - low)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arc_is_exact_up_to_half_a_turn() {
        let from = Vec3::new(0.6, 0.0, 0.8);
        for gap in [1.0, 1e-2, 1e-4, 1e-6, 0.0] {
            let to = (Vec3::Y * gap - from).normalize();
            assert!(quat::rotate(arc(from * 3.0, to, Vec3::Y), from).abs_diff_eq(to, 2e-6), "{gap}");
        }
        assert_eq!(arc(Vec3::X, Vec3::NEG_X, Vec3::Y), Quat::from_xyzw(0.0, 1.0, 0.0, 0.0));
    }

    #[test]
    fn unwrapping_follows_a_turn_past_the_half_but_not_for_ever() {
        let degrees = |angle: f32| Vec3::Z * angle.to_radians();
        assert!(unwrap(degrees(-170.0), degrees(175.0), LONGEST_TURN).abs_diff_eq(degrees(190.0), 1e-5));
        assert_eq!(unwrap(degrees(-80.0), degrees(265.0), LONGEST_TURN), degrees(-80.0));
        assert_eq!(unwrap(degrees(-10.0), degrees(10.0), LONGEST_TURN), degrees(-10.0));
    }
}
