//! The goals and planted feet of one solve, as forces on the nodes of its tree.

use super::task::firmness;
use super::tree::{Node, Tree};
use super::{FullBodySettings, MAX_TASKS, RootBehaviour, Task, TaskKind};
use crate::ik::Outcome;
use crate::math::spatial::{Quaternion, Vector};
use crate::pose::Pose;
use glam::Vec3;

pub(super) const MAX_PULLS: usize = MAX_TASKS + 2 * FullBodySettings::MAX_FEET;
/// How far a goal at a quarter of its weight gives way to a unit of force.
const FADING_COMPLIANCE: f32 = 1.0;
/// Each rank pulls six times harder than the one below.
const LOG_RANK_FACTOR: f32 = 1.79;
const MAX_RANK: f32 = 2.0;
/// How far a planted foot ranks above all goals, and a goal on a foot above those of its priority.
const PLANTED_RANK: f32 = 1.3;
const FOOT_RANK: f32 = 0.6;
/// An avatar's feet rank below its head, which must follow the headset even off the ground.
const AVATAR_FOOT_RANK: f32 = -0.5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PullKind {
    Position,
    Orientation,
    Aim,
}

/// A goal during the solve.
#[derive(Clone, Copy)]
pub(super) struct Pull {
    pub(super) kind: PullKind,
    pub(super) node: usize,
    /// `None` for a planted foot.
    pub(super) task: Option<u8>,
    pub(super) anchor: Option<u8>,
    /// In the node's axes.
    pub(super) offset: Vector,
    pub(super) forward: Vector,
    /// In the anchor's axes, if it has one. The orientation is that of the node's axes.
    pub(super) target: Vector,
    pub(super) orientation: Quaternion,
    pub(super) firmness: f32,
    pub(super) compliance: f32,
    /// Multiplies the largest force.
    pub(super) strength: f32,
    /// The effector, and the shift or turn that would take it to the target.
    pub(super) point: Vector,
    pub(super) error: Vector,
    /// The size of the error before the budget's last step.
    pub(super) previous_error: f32,
    /// How far its target was moved to bring it within reach.
    pub(super) shortfall: f32,
    /// The force or torque at the end of the last step.
    pub(super) force: Vector,
    /// The force before this step moves the effector, and how fast it falls as that moves.
    pub(super) preload: Vector,
    pub(super) stiffness: f32,
}

impl TaskKind {
    fn pull(&self) -> PullKind {
        match self {
            Self::Position { .. } => PullKind::Position,
            Self::Orientation(_) => PullKind::Orientation,
            Self::Aim { .. } => PullKind::Aim,
        }
    }
}

impl Tree<'_> {
    pub(super) fn add_pulls(&mut self, pose: &Pose, tasks: &mut [Task]) -> Result<(), Outcome> {
        let body = self.body;
        let highest = tasks.iter().map(|task| task.rank * firmness(task.weight)).fold(0.0, f32::max);
        let planted_rank = match body.settings.root_behaviour {
            RootBehaviour::Avatar => AVATAR_FOOT_RANK,
            _ => highest.min(MAX_RANK) + PLANTED_RANK,
        };
        // The feet come first, so that they always find room.
        for &foot in body.feet.iter().filter(|&&foot| body.skeleton.is_above(body.root, foot)) {
            self.plant(pose, foot, tasks, planted_rank)?;
        }
        for (index, task) in tasks.iter_mut().enumerate() {
            task.outcome = Outcome::Unreachable;
            if body.skeleton.is_above(body.root, task.joint) {
                match self.add_task(pose, task, index, planted_rank) {
                    Err(Outcome::BudgetExhausted) => task.outcome = Outcome::BudgetExhausted,
                    other => other?,
                }
            }
        }
        Ok(())
    }

    fn push_pull(&mut self, kind: PullKind, node: usize, firmness: f32, rank: f32) -> &mut Pull {
        self.nodes[node].has_pull = true;
        let (zero, Node { position, rotation, .. }) = (Vector::default(), &self.nodes[node]);
        self.pulls.push(Pull {
            kind,
            node,
            task: None,
            anchor: None,
            offset: zero,
            forward: zero,
            target: *position,
            orientation: *rotation,
            firmness,
            compliance: FADING_COMPLIANCE * (1.0 - firmness) / firmness.max(1e-9),
            strength: if rank == 0.0 { 1.0 } else { libm::expf(rank * LOG_RANK_FACTOR) },
            point: zero,
            error: zero,
            previous_error: 0.0,
            shortfall: 0.0,
            force: zero,
            preload: zero,
            stiffness: 0.0,
        });
        let last = self.pulls.len() - 1;
        &mut self.pulls[last]
    }

    /// Holds a foot where it is, as far as no goal moves it.
    fn plant(&mut self, pose: &Pose, foot: usize, tasks: &[Task], rank: f32) -> Result<(), Outcome> {
        let node = match self.node(pose, foot) {
            Err(Outcome::BudgetExhausted) => return Ok(()),
            other => other?,
        };
        let on_foot = || tasks.iter().filter(|task| self.body.skeleton.is_above(foot, task.joint));
        let free = |task: &Task| 1.0 - firmness(task.weight);
        let has_own = |wanted| on_foot().any(|task| task.joint == foot && task.kind.pull() == wanted);
        let held =
            on_foot().filter(|task| task.kind.pull() == PullKind::Position).map(free).fold(1.0, f32::min);
        let level = on_foot().map(free).fold(1.0, f32::min);
        let holds = [(PullKind::Position, held), (PullKind::Orientation, level)];
        for (kind, firmness) in
            holds.map(|(kind, firmness)| (kind, if has_own(kind) { 0.0 } else { firmness }))
        {
            if firmness > 0.0 {
                self.push_pull(kind, node, firmness, rank);
            }
        }
        Ok(())
    }

    fn add_task(&mut self, pose: &Pose, task: &Task, index: usize, planted_rank: f32) -> Result<(), Outcome> {
        let (body, node) = (self.body, self.node(pose, task.joint)?);
        let anchor = task.anchor.filter(|&joint| body.skeleton.is_above(body.root, joint));
        let anchor = anchor.map(|joint| self.node(pose, joint)).transpose()?;
        let (mut firmness, mut rank) = (firmness(task.weight), task.rank.min(MAX_RANK));
        if body.feet.contains(&task.joint) && task.kind.pull() != PullKind::Aim {
            // The goal takes the place of the hold. It starts from where the foot is, so nothing changes at no weight.
            (firmness, rank) = (1.0, planted_rank + (rank + FOOT_RANK - planted_rank) * firmness);
        }
        let (Node { to_joint, scale, .. }, origin) = (self.nodes[node], self.origin);
        let (position, rotation) = anchor.map_or((Vector::default(), Quaternion::identity(0.0)), |anchor| {
            (self.nodes[anchor].position, self.nodes[anchor].rotation)
        });
        let on_node = |offset: Vec3| to_joint.rotate(Vector::from(offset) * scale);
        let place =
            |point: Vec3| rotation.unrotate((Vector::from(point) - origin) * (1.0 / body.size) - position);
        let pull = self.push_pull(task.kind.pull(), node, firmness, rank);
        (pull.task, pull.anchor) = (Some(index as u8), anchor.map(|anchor| anchor as u8));
        match task.kind {
            TaskKind::Position { offset, target } => {
                (pull.offset, pull.target) = (on_node(offset), place(target))
            }
            TaskKind::Orientation(target) => {
                pull.orientation = rotation.conjugate() * Quaternion::from(target) * to_joint.conjugate();
            }
            TaskKind::Aim { eye, forward, target } => {
                (pull.offset, pull.forward, pull.target) =
                    (on_node(eye), on_node(forward).normalized(), place(target));
            }
        }
        Ok(())
    }

    /// Computes each goal's effector and error.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn measure(&mut self) {
        for pull in &mut self.pulls {
            let (node, mut target, mut orientation) = (&self.nodes[pull.node], pull.target, pull.orientation);
            if let Some(anchor) = pull.anchor.map(|anchor| &self.nodes[usize::from(anchor)]) {
                (target, orientation) =
                    (anchor.position + anchor.rotation.rotate(target), anchor.rotation * orientation);
            }
            if pull.kind == PullKind::Orientation {
                pull.error = node.rotation.turn_to(orientation);
                continue;
            }
            pull.point = node.position + node.rotation.rotate(pull.offset);
            pull.error = target - pull.point;
            if pull.kind == PullKind::Aim {
                pull.error = Quaternion::arc(node.rotation.rotate(pull.forward), pull.error, Vec3::Y.into())
                    .to_vector();
            }
        }
    }

    /// Whether the animated pose meets every goal, up to rounding.
    pub(super) fn is_met(&self) -> bool {
        self.pulls.iter().all(|pull| pull.error.length_squared() < 1e-10)
    }
}
