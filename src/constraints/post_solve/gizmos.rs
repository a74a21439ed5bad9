//! Draws the stages on the solved pose.

use super::ragdoll::Ragdoll;
use super::{StageParts, Stages};
use crate::constraints::GizmoKind;
use crate::constraints::gizmos::GizmoWriter;
use crate::constraints::setup::rigid;

use crate::math::{affine, rotation};
use glam::Vec3;

/// In metres: the size of a plane's cross, and of a body's axes.
const PLANE: f32 = 0.25;
const AXES: f32 = 0.05;

impl GizmoWriter<'_> {
    fn point(&self, joint: Option<usize>, point: Vec3) -> Vec3 {
        affine::point(&self.joint(joint), point.into()).into()
    }

    pub(in crate::constraints) fn stages(
        &mut self,
        stages: &Stages,
        parts: &StageParts,
        state: &super::StageState,
    ) {
        if self.wants(GizmoKind::Spring) {
            for (system, state) in stages.springs.iter().zip(&state.springs) {
                for line in system.lines() {
                    let ends = line.map(|(joint, point)| self.point(Some(joint), point));
                    self.path(GizmoKind::Spring, state.weight(), ends);
                }
            }
            for plane in &parts.planes {
                let centre = self.point(plane.joint, plane.position);
                let normal =
                    (self.point(plane.joint, plane.position + plane.normal) - centre).normalize_or(Vec3::Y);
                let (across, size) = (rotation::perpendicular(normal, Vec3::X), PLANE * self.metre);
                self.path(GizmoKind::Spring, 1.0, [centre, centre + normal * size]);
                for arm in [across * size, normal.cross(across) * size] {
                    self.path(GizmoKind::Spring, 1.0, [centre - arm, centre + arm]);
                }
            }
        }
        if let Some((drivers, state)) = stages.drivers.as_ref().zip(state.drivers.as_ref())
            && self.wants(GizmoKind::Driver)
        {
            for pair in drivers.pairs() {
                self.path(
                    GizmoKind::Driver,
                    state.weight(),
                    pair.map(|joint| self.point(Some(joint), Vec3::ZERO)),
                );
            }
        }
        if let Some((ragdoll, state)) = stages.ragdoll.as_ref().zip(state.ragdoll.as_ref())
            && self.wants(GizmoKind::Body)
        {
            state.weights().enumerate().for_each(|(body, weight)| self.body(ragdoll, body, weight));
        }
    }

    /// Its axes, and a line by way of its joint to its parent.
    fn body(&mut self, ragdoll: &Ragdoll, body: usize, weight: f32) {
        let frame = |body: usize| {
            let (joint, mount) = (ragdoll.bodies()[body].joint, ragdoll.mounts[body]);
            affine::mul(&self.joint(Some(joint)), &rigid(mount.translation.into(), mount.rotation.into()))
        };
        let (own, parent) =
            (affine::with_scale(&frame(body), AXES * self.metre), ragdoll.bodies()[body].parent.map(frame));
        let (centre, joint) = (own.translation, self.point(Some(ragdoll.bodies()[body].joint), Vec3::ZERO));
        for axis in [own.x_axis, own.y_axis, own.z_axis] {
            self.path(GizmoKind::Body, weight, [centre.into(), (centre + axis).into()]);
        }
        if let Some(parent) = parent {
            self.path(GizmoKind::Body, weight, [centre.into(), joint, parent.translation.into()]);
        }
    }
}
