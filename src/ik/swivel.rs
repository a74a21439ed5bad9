use crate::math::rotation::{self, LONGEST_TURN, smooth_step};
use glam::{Quat, Vec2, Vec3};

/// The squared sine of the angle from the axis beyond which a direction has full influence.
pub(super) const CLEAR_OF_AXIS: f32 = 1e-2;

/// The weighted rotation about a unit `axis` that makes `side` face `towards`.
///
/// It fades out within 6 degrees of the axis, where `towards` no longer defines a side. `last` keeps a
/// partial rotation from jumping as the full one passes 180 degrees.
#[inline]
pub(super) fn swivel(axis: Vec3, side: Vec3, towards: Vec3, weight: f32, last: &mut Option<Vec2>) -> Quat {
    let across = towards.reject_from_normalized(axis);
    let (across_squared, whole_squared) = (across.length_squared(), towards.length_squared());
    if across_squared <= 1e-4 * whole_squared {
        return Quat::IDENTITY;
    }
    let weight = weight * smooth_step(1e-4, CLEAR_OF_AXIS, across_squared / whole_squared);
    let half = rotation::half_angle(axis.dot(side.cross(across)), side.dot(across));
    let short = if half.y < 0.0 { -half } else { half };
    if weight >= 1.0 {
        *last = Some(short);
        return rotation::about(axis, short);
    }
    let goes_long =
        last.is_some_and(|last| last.dot(short) < 0.0) && -short.y > libm::cosf(0.5 * LONGEST_TURN);
    let half = *last.insert(if goes_long { -short } else { short });
    rotation::from_vector(axis * (2.0 * libm::atan2f(half.x, half.y) * weight))
}
