//! Solves the goals on the root, and measures them at the placement that it suggests.

use super::Pass;
use super::measure::miss;
use crate::constraints::report::Measure;
use crate::constraints::root::{Axes, RootGoal, solve_rigidly};
use crate::constraints::task::MergedGoal;
use crate::ik::{ANGULAR_TOLERANCE, Outcome, Solution, TOLERANCE};
use crate::math::affine;
use arrayvec::ArrayVec;
use glam::{Affine3A, Vec3};

/// Goals beyond this count are ignored, lowest priority first.
const MAX_GOALS: usize = 16;

impl Pass<'_> {
    /// The rigid motion in character space; `None` if no goal has any weight.
    pub(in crate::constraints) fn solve_root(&mut self, axes: &Axes) -> Option<Affine3A> {
        let mut ends = ArrayVec::<_, MAX_GOALS>::new();
        for index in 0..self.plan.roots {
            let (is_active, end) = (self.resolve_target(index), self.end_of(self.entries[index].key));
            let entry = &mut self.entries[index];
            (entry.state.share, entry.state.measure) = (0.0, None);
            entry.taken = entry.taken.min(entry.state.weight());
            if let (true, Some(end), false) = (is_active, end, ends.is_full()) {
                entry.state.share = entry.state.weight();
                ends.push((index, end));
            }
        }
        let root_goal = |&(index, end): &(usize, Affine3A)| {
            let entry = &self.entries[index];
            // The part that the host has accepted is already in its placement, and must not be requested
            // again.
            let (weight, taken) = (entry.state.weight(), entry.taken);
            let left = if entry.goal.is_additive { 1.0 } else { 1.0 - taken };
            let weight = if left > 0.0 { (weight - taken) / left } else { 1.0 };
            (weight > 0.0).then_some(RootGoal { goal: &entry.goal, resolved: &entry.resolved, end, weight })
        };
        let mut root_goals: ArrayVec<_, MAX_GOALS> = ends.iter().filter_map(root_goal).collect();
        let (motion, iterations) = solve_rigidly(&mut root_goals, axes);
        let has_weight = !root_goals.is_empty();
        drop(root_goals);

        for (index, end) in ends {
            let (entry, end) = (&mut self.entries[index], affine::mul(&motion, &end));
            let effector = Vec3::from(affine::point(&end, entry.goal.offset.into()));
            let (target, distance, orientation_residual) =
                miss(entry, &MergedGoal::none(entry.key), &end, effector);
            let is_met = orientation_residual <= ANGULAR_TOLERANCE
                && (distance <= TOLERANCE || orientation_residual > 0.0);
            let outcome =
                if is_met || entry.state.weight() < 1.0 { Outcome::Reached } else { Outcome::Unreachable };
            let solution = Solution {
                outcome,
                position_residual: distance * self.world.scale,
                orientation_residual,
                iterations,
            };
            let [effector, target] =
                [effector, target].map(|place| affine::point(&self.world.transform, place.into()).into());
            entry.state.measure = Some(Measure { solution, effector, target });
        }
        has_weight.then_some(motion)
    }
}
