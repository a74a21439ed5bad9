//! Each goal's residuals, once all chains are solved.

use super::{Pass, PassGoal};
use crate::constraints::report::Measure;
use crate::constraints::task::MergedGoal;
use crate::constraints::{GoalKind, resolved_target};
use crate::ik::{Outcome, Solution};
use crate::math::{affine, rotation};
use glam::{Affine3A, Vec3};

impl Pass<'_> {
    /// Returns how many goals were applied. `is_disturbed` means that chains may have moved since they were
    /// solved.
    #[inline(never)]
    pub(super) fn measure(&mut self, is_disturbed: bool) -> u32 {
        let mut applied = 0;
        for at in 0..self.tasks.len() {
            if is_disturbed && self.resolve_targets(at) {
                self.tasks[at].end = self.end_of(self.tasks[at].key);
            }
            let task = &self.tasks[at];
            for entry in &mut self.entries[task.members.clone()] {
                let Some(end) = task.end.as_ref().filter(|_| entry.state.is_active()) else {
                    (entry.state.measure, entry.state.share) = (None, 0.0);
                    continue;
                };
                let effector = Vec3::from(affine::point(end, entry.goal.offset.into()));
                let (target, distance, orientation_residual) = miss(entry, &task.merged, end, effector);
                let (outcome, iterations) = task.outcome;
                let outcome = if entry.is_held_back && outcome == Outcome::Reached {
                    Outcome::Limited
                } else {
                    outcome
                };
                let position_residual = distance * self.world.scale;
                let solution = Solution { outcome, position_residual, orientation_residual, iterations };
                entry.state.measure = Some(Measure { solution, effector, target });
                applied += u32::from(entry.state.share > 0.0);
            }
        }
        applied
    }
}

/// The goal's target position, and its error in metres and radians. An additive goal has no target of its
/// own, so it is measured against the chain's merged goal.
#[inline]
pub(super) fn miss(
    PassGoal { goal, resolved, .. }: &PassGoal,
    merged: &MergedGoal,
    end: &Affine3A,
    effector: Vec3,
) -> (Vec3, f32, f32) {
    if goal.is_additive && merged.weight == 0.0 {
        return (effector, 0.0, 0.0);
    }
    match &goal.kind {
        GoalKind::Position { .. } | GoalKind::Distance { .. } => {
            let shift = if goal.is_additive {
                merged.position - merged.effector(end)
            } else {
                resolved.shift_from(&goal.kind, effector)
            };
            (effector + shift, shift.length(), 0.0)
        }
        &GoalKind::Orientation { tolerance } => {
            let wanted = if goal.is_additive { merged.orientation } else { resolved.rotation };
            (
                effector,
                0.0,
                resolved_target::beyond_tolerance(
                    rotation::difference(rotation::of_matrix(end), wanted),
                    tolerance,
                )
                .length(),
            )
        }
        GoalKind::Framing(framing) => {
            let ray = framing.sight_line(end, effector, resolved.position);
            let (distance, angle) = ray.miss(resolved.position);
            (resolved.position, distance, angle)
        }
        GoalKind::Aim(sight) => {
            let aim_point =
                if goal.is_additive { merged.position } else { resolved.aim_point(sight, effector) };
            let (distance, angle) = resolved_target::sight_line(goal, sight, end).miss(aim_point);
            (aim_point, if goal.is_additive { 0.0 } else { distance }, angle)
        }
    }
}
