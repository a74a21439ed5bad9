//! A line of sight.

use crate::math::{affine, rotation};
use glam::{Affine3A, Vec3};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ray {
    pub(crate) origin: Vec3,
    pub(crate) direction: Vec3,
}

impl Ray {
    #[inline]
    pub(crate) fn transformed(self, matrix: &Affine3A) -> Self {
        let direction = Vec3::from(affine::vector(matrix, self.direction.into())).normalize_or_zero();
        Self { origin: affine::point(matrix, self.origin.into()).into(), direction }
    }

    /// The rotation vector that would point it at a place, if its origin stayed.
    #[inline]
    pub(crate) fn turn_to(self, target: Vec3, tie: Vec3) -> Vec3 {
        rotation::to_vector(rotation::arc(self.direction, target - self.origin, tie))
    }

    /// The distance and the angle by which it misses a point.
    pub(crate) fn miss(self, target: Vec3) -> (f32, f32) {
        let to_target = target - self.origin;
        let beside = to_target - self.direction * self.direction.dot(to_target).max(0.0);
        (beside.length(), rotation::angle_between(self.direction, to_target))
    }
}
