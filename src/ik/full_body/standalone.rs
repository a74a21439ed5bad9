//! Full-body IK as a call of its own on a pose.

use super::{FullBody, MAX_TASKS, Task, TaskKind};
use crate::error::{Error, Result, require, require_finite, require_fraction};
use crate::ik::{Outcome, Solution, SolveOptions};
use crate::math::spatial::Similarity;
use crate::math::{affine, quat};
use crate::pose::Pose;
use arrayvec::ArrayVec;
use glam::{Quat, Vec3};

/// A joint's goals in a full-body solve.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effector {
    /// The joint that carries it.
    pub joint: usize,
    /// Its place in the joint's space.
    pub offset: Vec3,
    /// Where it should be.
    pub position: Vec3,
    /// From 0 to 1: the blend from the animated position to that one.
    pub position_weight: f32,
    /// The orientation that the joint should have.
    pub orientation: Quat,
    /// From 0 to 1.
    pub orientation_weight: f32,
    /// Where goals conflict, the larger priority wins.
    pub priority: i32,
}

impl Effector {
    /// The most effectors of one solve.
    pub const MOST: usize = MAX_TASKS / 2;

    /// Brings a joint to a position, in any orientation.
    pub const fn at(joint: usize, position: Vec3) -> Self {
        Self { orientation_weight: 0.0, ..Self::posed(joint, position, Quat::IDENTITY) }
    }

    /// Gives a joint a position and an orientation.
    pub const fn posed(joint: usize, position: Vec3, orientation: Quat) -> Self {
        let offset = Vec3::ZERO;
        Self {
            joint,
            offset,
            position,
            position_weight: 1.0,
            orientation,
            orientation_weight: 1.0,
            priority: 0,
        }
    }
}

impl FullBody {
    /// Solves the effectors together, starting from the animated transforms. The options' limits replace the guessed
    /// ones of their joints; their tolerance and state are not used. The solution has the worst of all outcomes and
    /// residuals.
    pub fn solve(&self, pose: &mut Pose, effectors: &[Effector], options: SolveOptions) -> Result<Solution> {
        let mut options = SolveOptions { state: None, ..options };
        options.prepare(pose)?;
        if !self.skeleton.has_same_joints(pose.rig().skeleton()) {
            return Err(Error::WrongRig { what: "full-body solver" });
        }
        require(effectors.len() <= Effector::MOST, "the number of effectors", "at most 16")?;
        let flat =
            Error::InvalidArgument { what: "the world transform", expected: "one that can be inverted" };
        let inward =
            options.world.map_or(Some(pose.rig().placement()), |world| affine::invert(&world)).ok_or(flat)?;
        let known = pose.rig().placement_parts.filter(|_| options.world.is_none());
        let turn = known.unwrap_or_else(|| Similarity::nearest_to(&inward)).rotation.into();

        let priorities =
            effectors.iter().map(|it| (it.priority, it.position_weight.max(it.orientation_weight)));
        let mut tasks = ArrayVec::<Task, MAX_TASKS>::new();
        for effector in effectors {
            let Effector { joint, offset, position, position_weight, orientation_weight, .. } = *effector;
            pose.require_joint(joint)?;
            require_finite(position.is_finite() && offset.is_finite(), "an effector's position and offset")?;
            let target = affine::point(&inward, position.into()).into();
            let orientation =
                quat::mul(turn, quat::checked(effector.orientation, "an effector's orientation")?);
            let rank = Task::rank(effector.priority, priorities.clone());
            let kinds = [TaskKind::Position { offset, target }, TaskKind::Orientation(orientation)];
            for (kind, weight) in kinds.into_iter().zip([position_weight, orientation_weight]) {
                require_fraction(weight, "an effector's weight")?;
                tasks.extend((weight > 0.0).then(|| Task {
                    reach: weight,
                    rank,
                    full_target:
                        (weight < 1.0 && matches!(kind, TaskKind::Position { .. })).then_some(target),
                    ..Task::new(joint, kind, weight)
                }));
            }
        }

        let iterations = self.solve_tasks(pose, &mut tasks, options.limits, None, &mut |_, _, _| {});
        let (mut solution, scale) =
            (Solution::default(), options.world.as_ref().map_or(1.0, affine::largest_scale));
        for task in &tasks {
            let residual =
                task.residual.unwrap_or_else(|| task.kind.miss(&pose.in_character(Some(task.joint))));
            match task.kind {
                TaskKind::Position { .. } => {
                    solution.position_residual = solution.position_residual.max(residual * scale)
                }
                _ => solution.orientation_residual = solution.orientation_residual.max(residual),
            }
            solution.outcome =
                Outcome::from_lane(f32::from((solution.outcome as u8).max(task.outcome as u8)));
        }
        Ok(Solution { iterations, ..solution })
    }
}

impl TaskKind {
    /// In metres or radians, for a joint in character space.
    fn miss(&self, joint: &glam::Affine3A) -> f32 {
        use crate::math::rotation::{difference, of_matrix};
        match *self {
            Self::Position { offset, target } => target.distance(affine::point(joint, offset.into()).into()),
            Self::Orientation(target) => difference(of_matrix(joint), target).length(),
            Self::Aim { .. } => 0.0,
        }
    }
}
