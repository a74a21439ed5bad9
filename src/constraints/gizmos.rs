//! The last solve as coloured lines and labels, for any renderer.

use super::{Constraints, GoalReport, Shape, Subject};
use crate::error::Result;
use crate::ik::{JointLimit, LimitShape, Outcome};
use crate::math::rotation;
use crate::math::{affine, quat};
use crate::pose::Pose;
use glam::{Affine3A, Quat, Vec2, Vec3};
use std::fmt;

const SEGMENTS: usize = 16;
/// The sizes of markers and limits, and the smallest error that is drawn, in metres.
const MARK: f32 = 0.04;
const LIMIT: f32 = 0.1;
const MISS: f32 = 1e-3;

/// What a line or label shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GizmoKind {
    /// The bones that a goal moves.
    Chain,
    /// Where a goal wants its effector.
    Target,
    /// The range of a limited joint.
    Limit,
    /// A proxy shape that the LOD selects.
    Shape,
    /// From an effector to the target that it misses.
    Miss,
    /// A socket's axes.
    Socket,
    /// Spring bones, their links and their planes.
    Spring,
    /// From a joint to one that it drives.
    Driver,
    /// A ragdoll's bodies and joints.
    Body,
    /// What motion matching has searched for.
    Query,
    /// The frame that it has gone on with.
    Match,
}

impl GizmoKind {
    /// Red, green, blue and alpha.
    pub(crate) fn colour(self, weight: f32) -> [u8; 4] {
        let [red, green, blue] = match self {
            Self::Chain => [255, 200, 40],
            Self::Target => [60, 200, 100],
            Self::Limit => [190, 110, 240],
            Self::Shape => [80, 150, 240],
            Self::Miss => [240, 60, 50],
            Self::Socket => [40, 210, 210],
            Self::Spring => [240, 110, 180],
            Self::Driver => [250, 140, 40],
            Self::Body => [150, 220, 60],
            Self::Query => [255, 120, 30],
            Self::Match => [30, 110, 255],
        };
        [red, green, blue, (64.0 + 191.0 * weight) as u8]
    }
}

/// A line in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GizmoLine {
    /// What it shows.
    pub kind: GizmoKind,
    /// Its two ends.
    pub ends: [Vec3; 2],
    /// Red, green, blue and alpha. A goal's alpha follows its weight.
    pub colour: [u8; 4],
}

/// A text at a place in the world.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GizmoLabel<'a> {
    /// What it is about.
    pub kind: GizmoKind,
    /// Its place.
    pub position: Vec3,
    /// As for a line.
    pub colour: [u8; 4],
    /// Formatted by the sink, so that nothing need be allocated.
    pub text: fmt::Arguments<'a>,
}

/// Receives gizmos as they are drawn.
pub trait GizmoSink {
    /// Whether to draw this kind. Shapes are posed only if they are wanted.
    fn wants(&self, _kind: GizmoKind) -> bool {
        true
    }
    /// Receives a line.
    fn line(&mut self, line: GizmoLine);
    /// Receives a label.
    fn label(&mut self, label: GizmoLabel);
}

pub(super) struct GizmoWriter<'a> {
    sink: &'a mut dyn GizmoSink,
    pose: &'a Pose,
    world: Affine3A,
    /// World units in a metre.
    pub(super) metre: f32,
    /// The highest joint that full-body goals move.
    body_root: usize,
}

impl GizmoWriter<'_> {
    pub(super) fn wants(&self, kind: GizmoKind) -> bool {
        self.sink.wants(kind)
    }

    pub(super) fn joint(&self, joint: Option<usize>) -> Affine3A {
        affine::mul(&self.world, &self.pose.in_character(joint))
    }

    pub(super) fn path(&mut self, kind: GizmoKind, weight: f32, points: impl IntoIterator<Item = Vec3>) {
        if self.sink.wants(kind) {
            points.into_iter().reduce(|from, to| {
                self.sink.line(GizmoLine { kind, ends: [from, to], colour: kind.colour(weight) });
                to
            });
        }
    }

    fn label(&mut self, kind: GizmoKind, position: Vec3, text: fmt::Arguments) {
        if self.sink.wants(kind) {
            self.sink.label(GizmoLabel { kind, position, colour: kind.colour(1.0), text });
        }
    }

    fn goal(&mut self, report: &GoalReport) {
        let GoalReport { chain, weight, effector, target, solution: Some(solution), .. } = *report else {
            return;
        };
        let (pose, world) = (self.pose, self.world);
        let skeleton = pose.rig().skeleton();
        let name = match chain.subject() {
            Subject::Chain => {
                let place = |joint| affine::mul(&world, &pose.in_character(Some(joint))).translation.into();
                let root = if chain.is_full_body() { self.body_root } else { chain.root() };
                let joints = skeleton.lineage(chain.end()).take_while(|&joint| joint >= root).map(place);
                self.path(GizmoKind::Chain, weight, joints);
                skeleton.joint_name(chain.end()).unwrap_or_default()
            }
            Subject::Root(_) => "root",
            Subject::Socket(_) => "socket",
        };
        for arm in Vec3::AXES.map(|axis| axis * (MARK * self.metre)) {
            self.path(GizmoKind::Target, weight, [target - arm, target + arm]);
        }
        self.label(GizmoKind::Target, target, format_args!("{name} {weight:.2}"));
        let (millimetres, degrees) =
            (1e3 * solution.position_residual / self.metre, solution.orientation_residual.to_degrees());
        if solution.outcome != Outcome::Reached || millimetres > 1e3 * MISS || degrees > 0.5 {
            self.path(GizmoKind::Miss, weight, [effector, target]);
            let text = format_args!("{:?}: {millimetres:.0} mm, {degrees:.0} deg", solution.outcome);
            self.label(GizmoKind::Miss, effector.midpoint(target), text);
        }
    }

    fn limit(&mut self, limit: &JointLimit) {
        let skeleton = self.pose.rig().skeleton();
        let (origin, parent) =
            (Vec3::from(self.joint(Some(limit.joint)).translation), self.joint(skeleton.parent(limit.joint)));
        let parent = if skeleton.parent(limit.joint).is_some() {
            parent
        } else {
            affine::mul(&parent, &self.pose.rig().placement())
        };
        let (frame, length) =
            (quat::mul(skeleton.rest_pose()[limit.joint].rotation, limit.frame), LIMIT * self.metre);
        let ray = |turn: Quat, axis: Vec3| {
            origin
                + Vec3::from(affine::vector(&parent, quat::rotate(quat::mul(frame, turn), axis).into()))
                    .normalize_or_zero()
                    * length
        };
        // A hinge's fan is drawn where its bone sweeps.
        let child =
            (limit.joint..skeleton.joint_count()).find(|&joint| skeleton.parent(joint) == Some(limit.joint));
        let bone = child.map_or(Vec3::Y, |child| {
            quat::rotate(limit.frame.conjugate(), skeleton.rest_pose()[child].translation)
        });
        let (spoke, twists) = (rotation::perpendicular(Vec3::X, bone), limit.twist_max - limit.twist_min);
        let fan = shares()
            .map(|share| ray(rotation::from_vector(Vec3::X * (limit.twist_min + twists * share)), spoke));
        self.path(GizmoKind::Limit, 1.0, [origin].into_iter().chain(fan).chain([origin]));
        if limit.shape == LimitShape::SwingTwist {
            let rim = |share: f32| {
                let (sine, cosine) = libm::sincosf(share * std::f32::consts::TAU);
                let swing = limit.swing_centre + limit.swing * Vec2::new(cosine, sine);
                ray(rotation::from_vector(Vec3::new(0.0, swing.x, swing.y)), Vec3::X)
            };
            self.path(GizmoKind::Limit, 1.0, shares().map(rim));
            [0.0, 0.25, 0.5, 0.75]
                .into_iter()
                .for_each(|share| self.path(GizmoKind::Limit, 1.0, [origin, rim(share)]));
        }
    }

    fn shape(&mut self, shape: &Shape) {
        let transform = affine::mul(&self.joint(shape.joint), &shape.in_joint());
        for &face in shape.solid.faces() {
            let at = |u: f32, v: f32| {
                affine::point(&transform, shape.solid.patch(face, Vec2::new(u, v)).position.into()).into()
            };
            if shape.solid.is_round() {
                let rings: &[f32] = if shape.solid.faces().len() == 1 {
                    &[0.5]
                } else if face == super::Face::Side {
                    &[0.0, 1.0]
                } else {
                    &[]
                };
                rings.iter().for_each(|&v| self.path(GizmoKind::Shape, 1.0, shares().map(|u| at(u, v))));
                [0.0, 0.25, 0.5, 0.75]
                    .into_iter()
                    .for_each(|u| self.path(GizmoKind::Shape, 1.0, shares().step_by(2).map(|v| at(u, v))));
            } else if !matches!(face, super::Face::Top | super::Face::Bottom) {
                self.path(GizmoKind::Shape, 1.0, [at(1.0, 0.0), at(0.0, 0.0), at(0.0, 1.0), at(1.0, 1.0)]);
            }
        }
        self.label(GizmoKind::Shape, transform.translation.into(), format_args!("{}", shape.name));
    }
}

/// Evenly spaced fractions from 0 to 1.
fn shares() -> impl Iterator<Item = f32> {
    (0..=SEGMENTS).map(|step| step as f32 / SEGMENTS as f32)
}

impl Constraints {
    /// Draws the last solve's goals, and the stack's limits, shapes and sockets, on the solved pose.
    pub fn draw_gizmos(&self, pose: &Pose, sink: &mut dyn GizmoSink) -> Result<()> {
        self.require_fit(pose)?;
        let body_root = self.setup.as_ref().and_then(|setup| setup.full_body()).map_or(0, |body| body.root());
        let mut writer = GizmoWriter { sink, pose, world: self.placement(), metre: self.metre, body_root };
        self.resolved_goals().for_each(|report| writer.goal(&report));
        if writer.sink.wants(GizmoKind::Limit) {
            self.limits.iter().flat_map(|limits| limits.joint_limits()).for_each(|limit| writer.limit(limit));
        }
        let Some(setup) = &self.setup else { return Ok(()) };
        if writer.sink.wants(GizmoKind::Shape) {
            setup.shapes(self.lod()).iter().for_each(|shape| writer.shape(shape));
        }
        if let Some((stages, state)) = setup.stages.as_ref().zip(self.stage_state.as_deref()) {
            writer.stages(stages, &setup.parts().stages, state);
        }
        for socket in &setup.parts().sockets {
            let frame =
                affine::with_scale(&self.socket_report(pose, &*socket.name)?.transform, MARK * self.metre);
            let origin = frame.translation;
            [frame.x_axis, frame.y_axis, frame.z_axis].into_iter().for_each(|axis| {
                writer.path(GizmoKind::Socket, 1.0, [origin.into(), (origin + axis).into()])
            });
            writer.label(GizmoKind::Socket, origin.into(), format_args!("{}", socket.name));
        }
        Ok(())
    }
}
