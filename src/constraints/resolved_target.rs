//! A goal's target in character space, and how far an effector is from it.

use super::{Goal, GoalKind, PoleSpace, Sight, Target};
use crate::ik::Pole;
use crate::ik::ray::Ray;
use crate::math::{Transform, affine, quat, rotation};
use glam::{Affine3A, Quat, Vec2, Vec3};

/// The host's transform of the character.
#[derive(Clone, Copy, Debug)]
pub(super) struct World {
    pub(super) transform: Affine3A,
    pub(super) inverse: Affine3A,
    /// World units in a unit of character space.
    pub(super) scale: f32,
}

impl World {
    pub(super) const IDENTITY: Self =
        Self { transform: Affine3A::IDENTITY, inverse: Affine3A::IDENTITY, scale: 1.0 };

    /// `None` if the transform is singular or not finite.
    #[inline]
    pub(super) fn new(transform: Affine3A) -> Option<Self> {
        let inverse = affine::invert(&transform).filter(affine::is_finite)?;
        Some(Self { transform, inverse, scale: affine::largest_scale(&transform) })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ResolvedTarget {
    /// The target position; for an additive goal, the translation or the rotation vector.
    pub(super) position: Vec3,
    /// The orientation, or the axes of the region.
    pub(super) rotation: Quat,
    /// Half of the region's size, in metres.
    region: Vec3,
    pub(super) pole: Option<Pole>,
}

impl ResolvedTarget {
    pub(super) fn at(position: Vec3, rotation: Quat) -> Self {
        Self { position, rotation, ..Self::default() }
    }

    /// `frame` and `placement` are transforms into character space. `metre` is in the host's units.
    #[inline(always)]
    pub(super) fn new(
        goal: &Goal,
        target: Target,
        frame: &Affine3A,
        (world, metre): (&World, f32),
        placement: &Affine3A,
    ) -> Self {
        let frame = &if goal.is_metric { affine::with_scale(frame, metre / world.scale) } else { *frame };
        let pole = goal.pole.map(|pole| match goal.pole_space {
            PoleSpace::Character => pole,
            PoleSpace::World => pole.transformed(&world.inverse),
            PoleSpace::Model => pole.transformed(placement),
            PoleSpace::Target => pole.transformed(frame),
        });
        let mut resolved = Self { pole, ..Self::default() };
        let oriented = || quat::mul(rotation::of_matrix(frame), target.rotation);
        resolved.position = match (goal.is_additive, goal.kind) {
            (true, GoalKind::Position { .. }) => affine::vector(frame, target.position.into()).into(),
            (true, _) => quat::rotate(rotation::of_matrix(frame), rotation::to_vector(target.rotation)),
            (false, _) => affine::point(frame, target.position.into()).into(),
        };
        match goal.kind {
            GoalKind::Position { region } if region != Vec3::ZERO => {
                let axes = affine::mul(
                    frame,
                    &Transform { rotation: target.rotation, ..Transform::IDENTITY }.to_affine(),
                );
                (resolved.rotation, resolved.region) = (oriented(), region * affine::scales(&axes));
            }
            GoalKind::Orientation { .. } if !goal.is_additive => resolved.rotation = oriented(),
            _ => {}
        }
        resolved
    }

    /// The vector from an effector to the nearest point that satisfies a position or distance goal.
    #[inline]
    pub(super) fn shift_from(&self, kind: &GoalKind, effector: Vec3) -> Vec3 {
        let to_target = self.position - effector;
        match *kind {
            GoalKind::Distance { min, max } => {
                let distance = to_target.length();
                to_target.normalize_or(Vec3::Y) * (distance - distance.clamp(min, max))
            }
            _ if self.region == Vec3::ZERO => to_target,
            _ => {
                let inside = quat::rotate(self.rotation.conjugate(), to_target);
                quat::rotate(self.rotation, inside - inside.min(self.region).max(-self.region))
            }
        }
    }

    /// The point that an aim from `eye` should hit.
    #[inline]
    pub(super) fn aim_point(&self, sight: &Sight, eye: Vec3) -> Vec3 {
        if sight.deviation == Vec2::ZERO {
            return self.position;
        }
        let line = (self.position - eye).normalize_or_zero();
        // Left is undefined when looking straight up or down, so the deviation fades out there.
        let left = Vec3::Y.cross(line);
        let left = left / left.length().max(0.1);
        let beside = sight.deviation.map(libm::tanf) * sight.deviation_distance;
        self.position + left * beside.x + line.cross(left) * beside.y
    }
}

/// The part of a rotation vector that exceeds an angular tolerance.
#[inline]
pub(super) fn beyond_tolerance(turn: Vec3, tolerance: f32) -> Vec3 {
    if tolerance == 0.0 { turn } else { turn - turn.clamp_length_max(tolerance) }
}

/// The line of sight of an aim goal whose end joint is at `end`.
#[inline]
pub(super) fn sight_line(goal: &Goal, sight: &Sight, end: &Affine3A) -> Ray {
    Ray { origin: goal.offset, direction: sight.forward }.transformed(end)
}
