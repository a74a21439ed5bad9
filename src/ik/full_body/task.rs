//! The goals that a solve is given.

use crate::ik::Outcome;
use crate::math::rotation;
use glam::{Quat, Vec3};

/// The most position, orientation and aim goals of one solve.
pub(crate) const MAX_TASKS: usize = 32;

/// What a task asks for. Offsets and axes are in the joint's space, and targets in character space.
#[derive(Clone, Copy, Debug)]
pub(crate) enum TaskKind {
    Position { offset: Vec3, target: Vec3 },
    Orientation(Quat),
    Aim { eye: Vec3, forward: Vec3, target: Vec3 },
}

/// One goal of a solve.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Task {
    pub(crate) joint: usize,
    pub(crate) kind: TaskKind,
    /// Below a half, the goal gives way to the others.
    pub(crate) weight: f32,
    /// The share of the way to the target that is asked for.
    pub(crate) reach: f32,
    /// For a position below full weight, its target at full weight.
    pub(crate) full_target: Option<Vec3>,
    /// How many priorities lie below its own.
    pub(crate) rank: f32,
    /// The joint that the target moves with.
    pub(crate) anchor: Option<usize>,
    pub(crate) outcome: Outcome,
    /// In metres or radians, if it was solved with the whole reach.
    pub(crate) residual: Option<f32>,
}

impl Task {
    pub(crate) fn new(joint: usize, kind: TaskKind, weight: f32) -> Self {
        Self {
            joint,
            kind,
            weight,
            reach: 1.0,
            full_target: None,
            rank: 0.0,
            anchor: None,
            outcome: Outcome::Reached,
            residual: None,
        }
    }

    /// The rank of a priority among goals with these priorities and weights. It is continuous in the weights.
    pub(crate) fn rank(priority: i32, goals: impl Iterator<Item = (i32, f32)> + Clone) -> f32 {
        let (mut rank, mut level) = (0.0, priority);
        while let Some(lower) = goals.clone().map(|(other, _)| other).filter(|&other| other < level).max() {
            let weights = goals.clone().filter(|&(other, _)| other == lower).map(|(_, weight)| weight);
            (rank, level) = (rank + firmness(weights.fold(0.0, f32::max)), lower);
        }
        rank
    }
}

pub(super) fn firmness(weight: f32) -> f32 {
    rotation::smooth_step(0.0, 0.5, weight)
}
