//! Full-body IK: many goals on one skeleton, solved together.
//!
//! It minimises the joints' weighted turns from the animated pose, while each goal pulls with a bounded force. A
//! solve copies the joints above its goals (`tree`), makes a first guess (`start`), and refines it by Gauss-Newton
//! steps (`step`), each in time linear in the joints (`linear`). It keeps no history. A stack limits how fast
//! the result changes (`speed_limit`), since an arm can reach behind its shoulder blade from above or from below.

mod avatar;
mod balance;
mod bounds;
mod guess;
mod linear;
mod pull;
mod reach;
mod reference;
mod refine;
mod report;
mod settings;
mod speed_limit;
mod standalone;
mod start;
mod step;
mod task;
mod tree;

pub use settings::{FullBodyJoint, FullBodySettings, RootBehaviour};
pub(crate) use speed_limit::{LastCorrection, SpeedLimit};
pub use standalone::Effector;
pub(crate) use task::{MAX_TASKS, Task, TaskKind};

use super::{Limits, Outcome, Range};
use crate::asset::{Rig, Skeleton};
use crate::error::Result;
use crate::math::spatial::Vector;
use crate::math::{Transform, quat};
use crate::pose::Pose;
use glam::{Quat, Vec2, Vec3};
use start::ArmRoute;
use std::sync::Arc;
use tree::Tree;

/// How one joint may move.
#[derive(Clone, Copy, Debug)]
struct Joint {
    range: Range,
    /// The range counts from the animated rotation, not from the rest pose.
    is_unlimited: bool,
    is_excluded: bool,
    /// About each axis of the range.
    stiffness: Vec3,
    /// The authored stiffness, which multiplies that and its damping.
    resistance: f32,
    /// The axis about which it prefers to bend, in the axes of the range. Zero for none.
    bend: Vec3,
    has_given_bend: bool,
    /// Only a human shoulder has one.
    route: Option<ArmRoute>,
    /// Its share of the body's mass.
    mass: f32,
}

impl Joint {
    /// With another range, about whose axes it is as stiff as before.
    fn with_range(&self, range: &Range) -> Self {
        let (limit, to_old) =
            (&range.limit, quat::mul(self.range.limit.frame.conjugate(), range.limit.frame));
        let axes = Vec3::AXES.map(|axis| quat::rotate(to_old, axis));
        let bend = if limit.swing == Vec2::ZERO && !self.has_given_bend {
            Vec3::X * 1f32.copysign(limit.twist_min + limit.twist_max)
        } else {
            axes.map(|axis| self.bend.dot(axis)).into()
        };
        let turn = quat::mul(range.at_rest.conjugate(), self.range.at_rest);
        let stiffness = axes.map(|axis| self.stiffness.dot(axis * axis)).into();
        Self {
            range: *range,
            is_unlimited: false,
            stiffness,
            bend,
            route: self.route.map(|route| route.turned(turn)),
            ..*self
        }
    }
}

/// A full-body IK solver for one skeleton. It is immutable, and shared by all its characters.
#[derive(Debug)]
pub struct FullBody {
    skeleton: Arc<Skeleton>,
    settings: FullBodySettings,
    joints: Box<[Joint]>,
    root: usize,
    head: Option<usize>,
    /// The way that it faces at rest, in character space and in the root's space.
    forward: Vec3,
    root_forward: Vector,
    is_quadruped: bool,
    /// If the rest pose is none that a body can take, each joint's rotation in one that stands in for it.
    reference: Option<Box<[Quat]>>,
    feet: Box<[usize]>,
    /// The solver's unit of length in metres, so that a body of any size moves alike.
    size: f32,
}

impl FullBody {
    /// Guesses what the settings leave open from the rig.
    pub fn new(rig: &Rig, settings: &FullBodySettings) -> Result<Self> {
        settings.check(rig.skeleton())?;
        Ok(guess::full_body(rig, settings))
    }

    /// The joint that carries the body.
    pub fn root(&self) -> usize {
        self.root
    }

    /// The joints that stay planted unless a goal moves them.
    pub fn feet(&self) -> &[usize] {
        &self.feet
    }

    /// The way that it faces at rest, in character space.
    #[cfg(all(feature = "cook", feature = "cli"))]
    pub(crate) fn forward(&self) -> Vec3 {
        self.forward
    }

    /// The way that the belly faces at rest, in character space.
    pub(crate) fn belly(&self) -> Vec3 {
        if self.is_quadruped { Vec3::NEG_Y } else { self.forward }
    }

    /// The guessed limit of a joint.
    pub(crate) fn range(&self, joint: usize) -> Option<&Range> {
        Some(&self.joints[joint]).filter(|joint| !joint.is_unlimited).map(|joint| &joint.range)
    }

    fn is_at_rest(&self, pose: &Pose) -> bool {
        let mut rest = self.skeleton.rest_pose().iter().enumerate();
        rest.all(|(joint, rest)| pose.unsolved(joint).rotation.abs_diff_eq(rest.rotation, 1e-6))
    }

    /// Solves the tasks, writes each one's outcome to it, and returns the iterations used. `on_change` gets each
    /// joint that moves, before and after.
    pub(crate) fn solve_tasks(
        &self,
        pose: &mut Pose,
        tasks: &mut [Task],
        limits: Option<&Limits>,
        speed_limit: Option<SpeedLimit>,
        on_change: &mut dyn FnMut(usize, &Transform, &Transform),
    ) -> u32 {
        let mut tree = Tree::new(self, limits, None);
        let mut loaded = tree.load(pose, tasks);
        if let Some(reference) = self.reference.as_deref().filter(|_| !tree.is_met() && self.is_at_rest(pose))
        {
            tree = Tree::new(self, limits, Some(reference));
            loaded = tree.load(pose, tasks);
        }
        if let Err(outcome) = loaded {
            tasks.iter_mut().for_each(|task| task.outcome = outcome);
            speed_limit.into_iter().for_each(|limit| limit.last.clear());
            return 0;
        }
        let clamped = tree.clamp_targets(pose, tasks);
        if tree.reference.is_none() && tree.is_met() {
            tree.restore(pose);
            tree.report(tasks, true);
            speed_limit.into_iter().for_each(|limit| limit.last.clear());
            return 0;
        }
        let animated = speed_limit.is_some().then(|| tree.animated());
        tree.guess_start();
        let (iterations, has_converged) = tree.converge();
        tree.report(tasks, has_converged);
        tree.blend_to_full_weight(pose, tasks, &clamped);
        if let (Some(limit), Some(animated)) = (speed_limit, &animated)
            && tree.limit_speed(limit, animated)
        {
            tree.report_held_back(tasks);
        }
        if !tree.store(pose, on_change) {
            tasks.iter_mut().for_each(|task| (task.outcome, task.residual) = (Outcome::Degenerate, None));
        }
        iterations
    }
}
