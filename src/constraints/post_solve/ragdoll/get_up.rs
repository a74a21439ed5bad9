//! Where a character should stand to get up from the way that its ragdoll lies.

use super::{BodySource, Ragdoll, RagdollState};
use crate::math::spatial::{Quaternion, Similarity, Vector};
use crate::math::{affine, quat, rotation};
use crate::pose::Pose;
use glam::{Affine3A, Quat, Vec2, Vec3};

/// How the shown pose lies.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RagdollReport {
    /// From -1 with the belly down to 1 with it up.
    pub facing: f32,
    /// The joint of the first body, in the world.
    pub root_position: Vec3,
    /// The world transform from which to get up. It is at the height of the present one.
    pub world: Affine3A,
    /// The largest weight of any body.
    pub weight: f32,
}

impl RagdollState {
    pub(in crate::constraints::post_solve) fn report(
        &self,
        ragdoll: &Ragdoll,
        world: &Affine3A,
        start: Option<&Pose>,
    ) -> RagdollReport {
        let (parts, states) = (Similarity::of_rigid(world), self.states(BodySource::Shown));
        let first = states.clone().next().unwrap_or_default();
        let inside = |point: Vec3| Vec3::from(parts.vector_inside(Vector::from(point) - parts.translation));
        let root_position =
            first.position + quat::rotate(first.rotation, ragdoll.bodies()[0].pivot) * parts.scale;
        let turned =
            parts.rotation.conjugate() * Quaternion::from(first.rotation) * ragdoll.upright.conjugate();

        // Without a pose to match, it faces as it would if it were stood up by the shortest turn.
        let (root, Quaternion { xyz: Vector { y, .. }, w }) = (inside(root_position), turned);
        let (mut heading, mut start_root) = (Vec2::new(w * w - y * y, 2.0 * w * y), Vec3::ZERO);
        if let Some(start) = start {
            let joint = |body: usize| start.in_character(Some(ragdoll.bodies()[body].joint));
            (heading, start_root) = (Vec2::ZERO, joint(0).translation.into());
            for (body, state) in states.enumerate() {
                let from = Vec3::from(affine::point(
                    &joint(body),
                    Vec3::from(ragdoll.mounts[body].translation).into(),
                )) - start_root;
                let to = inside(state.position) - root;
                heading +=
                    Vec2::new(from.x * to.x + from.z * to.z, from.cross(to).y) * ragdoll.bodies()[body].mass;
            }
        }
        let turn: Quat = rotation::from_vector(Vec3::Y * libm::atan2f(heading.y, heading.x));
        let shift = (root - quat::rotate(turn, start_root)).with_y(0.0);
        RagdollReport {
            facing: turned.rotate(ragdoll.belly.into()).y.clamp(-1.0, 1.0),
            root_position,
            world: affine::mul(world, &crate::constraints::setup::rigid(shift, turn)),
            weight: self.weights().fold(0.0, f32::max),
        }
    }
}
