//! Tells each goal's outcome from the solved tree.

use super::Task;
use super::pull::PullKind;
use super::tree::{Node, Tree};
use crate::ik::Outcome;

/// A goal counts as reached within so many metres, or radians.
const REACHED: [f32; 2] = [1e-3, 1e-2];
/// More iterations would not reach a goal that is missed by so many tolerances, and by so many times the last step's gain.
const CLEAR_MISS: f32 = 10.0;
const STALLED: f32 = 20.0;

impl Tree<'_> {
    pub(super) fn report(&self, tasks: &mut [Task], has_converged: bool) {
        for pull in &self.pulls {
            let Some(task) = pull.task else { continue };
            let (task, is_position) = (&mut tasks[usize::from(task)], pull.kind == PullKind::Position);
            let (unit, tolerance) =
                if is_position { (self.body.size, REACHED[0]) } else { (1.0, REACHED[1]) };
            task.residual = (task.reach == 1.0).then(|| pull.error.length() * unit);
            // A goal that is fading gives way on purpose.
            let miss = (pull.error - pull.force * pull.compliance).length();
            let mut above = std::iter::successors(Some(&self.nodes[pull.node]), |node| {
                node.parent.map(|parent| &self.nodes[usize::from(parent)])
            });
            let gain = (pull.previous_error - pull.error.length()).abs();
            let is_final = has_converged || miss * unit > CLEAR_MISS * tolerance && miss > STALLED * gain;
            let is_too_far = || {
                let distance = (pull.point + pull.error - self.nodes[0].position).length();
                is_position && distance > self.length_to(pull.node, pull.offset)
            };
            task.outcome = if pull.shortfall * unit > CLEAR_MISS * tolerance {
                Outcome::Unreachable
            } else if miss * unit <= tolerance {
                Outcome::Reached
            } else if (is_final || !self.root_shifts()) && is_too_far() {
                Outcome::Unreachable
            } else if !is_final {
                Outcome::BudgetExhausted
            } else if above.any(|node| node.is_at_limit && !self.is_straight(node)) {
                Outcome::Limited
            } else {
                Outcome::Unreachable
            };
        }
    }

    /// Corrects the report for the goals that the speed limit has kept from their targets.
    pub(super) fn report_held_back(&self, tasks: &mut [Task]) {
        for pull in &self.pulls {
            let Some(task) = pull.task.map(|task| &mut tasks[usize::from(task)]) else { continue };
            let tolerance =
                if pull.kind == PullKind::Position { REACHED[0] / self.body.size } else { REACHED[1] };
            task.residual = None;
            if task.outcome == Outcome::Reached
                && (pull.error - pull.force * pull.compliance).length() > tolerance
            {
                task.outcome = Outcome::Limited;
            }
        }
    }

    /// Whether it is a knee or an elbow at the straight end of its range, which is no limit but the limb's length.
    fn is_straight(&self, node: &Node) -> bool {
        let [low, high] = node.bounds.twist;
        (node.angles.x - 0.5 * (low + high)) * node.bend.x < 0.0
    }
}
