//! The fast path for the commonest task: one position goal on one two-bone limb, solved and measured without
//! arbitration.

use super::Pass;
use crate::constraints::report::Measure;
use crate::ik::{Solution, TOLERANCE, limb};
use crate::math::affine;
use glam::Vec3;

impl Pass<'_> {
    /// `None` if the limb needs the general solver.
    #[inline(always)]
    pub(super) fn solve_fast_path(&mut self, at: usize) -> Option<()> {
        let index = self.plan.order[self.plan.tasks[at].members.start];
        let resolved = self.resolve_target(index)?;
        let (entry, placement) = (&mut self.entries[index], self.pose.rig().placement());
        let to_model = affine::invert(&placement)?;
        let request = limb::LimbRequest {
            span: entry.key.span,
            tuning: &entry.goal.chain,
            offset: entry.goal.offset,
            target: affine::point(&to_model, resolved.position.into()),
            weight: entry.weight(),
            pole: resolved.pole.map(|pole| pole.transformed(&to_model)),
        };
        let reached = limb::solve(self.pose, &request, self.limits, Some(self.state))?;
        self.models.forget_from(self.pose.rig().skeleton(), request.span.root);

        let effector = resolved.position - Vec3::from(affine::vector(&placement, reached.miss));
        let solution = Solution {
            outcome: reached.outcome(&placement, TOLERANCE),
            position_residual: effector.distance(resolved.position) * self.world.scale,
            orientation_residual: 0.0,
            iterations: 1,
        };
        entry.share = entry.weight();
        entry.history.measure = Some(Measure { solution, effector, target: resolved.position });
        self.plan.tasks[at].is_measured = true;
        Some(())
    }
}
