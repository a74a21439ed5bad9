//! The reports that a host can read about goals.

use super::{ChainKey, Constraints, GoalId, Name, TagTrack};
use crate::error::{Result, require_index};
use crate::ik::Solution;
use crate::math::affine;

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// Where a goal came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GoalSource {
    /// The host added it.
    Host(GoalId),
    /// A playhead feeds it.
    Tag {
        /// The track's [`TagTrack::id`].
        track: u64,
        /// The tag's index in the track.
        index: usize,
    },
    /// Foot placement, for the leg with this index.
    Foot(usize),
    /// Foot placement, for the pelvis.
    Pelvis,
}

/// Positions are in character space, except for root goals, whose positions are in world space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Measure {
    pub(super) solution: Solution,
    pub(super) effector: Vec3,
    pub(super) target: Vec3,
}

/// A goal as the last solve left it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GoalReport {
    /// Where it came from.
    pub source: GoalSource,
    /// Its chain.
    pub chain: ChainKey,
    /// Its label.
    pub label: Name,
    /// Its priority.
    pub priority: i32,
    /// Its phase.
    pub phase: f32,
    /// Its weight after fades, tags and suppression.
    pub weight: f32,
    /// The weight that the arbiter gave it.
    pub share: f32,
    /// Whether its target was resolved. If not, the goal is fading out or has faded out.
    pub is_resolved: bool,
    /// Whether its owner has released it.
    pub is_released: bool,
    /// The chain's outcome, and the goal's own residuals, after all goals and limits. `None` if it was
    /// neither resolved nor fading.
    pub solution: Option<Solution>,
    /// The effector in the world, if there is a solution.
    pub effector: Vec3,
    /// The nearest place in the world that satisfies it, if there is a solution.
    pub target: Vec3,
}

impl Constraints {
    /// A goal that the host added, until it has been released and has faded.
    pub fn goal_report(&self, goal: GoalId) -> Result<GoalReport> {
        self.host_entry(goal).map(|index| self.report_of(index))
    }

    /// A tag's goal; `None` while no playhead feeds it and it is not fading.
    pub fn tag_report(&self, track: &TagTrack, index: usize) -> Result<Option<GoalReport>> {
        require_index(index, track.tags().len(), "tag")?;
        Ok(self.tag_entry(track, index).map(|entry| self.report_of(entry)))
    }

    /// How many shapes the last solve posed: those that goals asked for, each once.
    pub fn posed_shape_count(&self) -> usize {
        let shape = |index: usize| match self.goals.get(index) {
            (&super::Goal { frame: super::Frame::Surface { slot, point }, .. }, state)
                if state.is_resolved =>
            {
                Some((slot, point.shape))
            }
            _ => None,
        };
        let shapes = self.plan.indices().filter_map(shape);
        shapes
            .clone()
            .enumerate()
            .filter(|&(at, shape)| !shapes.clone().take(at).any(|earlier| earlier == shape))
            .count()
    }

    /// The goals that the last solve resolved or faded, in the order of arbitration: chain by chain as they
    /// were solved, and on a chain by descending priority.
    pub fn resolved_goals(&self) -> impl Iterator<Item = GoalReport> + Clone {
        let measured = self.plan.indices().filter(|&index| self.goals.get(index).1.measure.is_some());
        measured.map(|index| self.report_of(index))
    }

    pub(super) fn report_of(&self, index: usize) -> GoalReport {
        let ((goal, state), key) = (self.goals.get(index), self.goals.key(index));
        let Measure { effector, target, .. } = state.measure.unwrap_or_default();
        let to_world = if key.is_root() { glam::Affine3A::IDENTITY } else { self.progress.solved_world };
        let [effector, target] =
            [effector, target].map(|place| affine::point(&to_world, place.into()).into());
        GoalReport {
            source: self.goals.source(index),
            chain: *key,
            label: goal.label,
            priority: goal.priority,
            phase: goal.phase,
            weight: state.weight(),
            share: state.share,
            is_resolved: state.is_resolved,
            is_released: self
                .goals
                .entry(index)
                .map_or(!state.is_resolved, |entry| entry.owner_weight().is_none()),
            solution: state.measure.map(|Measure { solution, .. }| Solution {
                // A residual that overflowed to NaN is reported as infinite.
                position_residual: solution.position_residual.min(f32::INFINITY),
                orientation_residual: solution.orientation_residual.min(std::f32::consts::TAU),
                ..solution
            }),
            effector,
            target,
        }
    }
}
