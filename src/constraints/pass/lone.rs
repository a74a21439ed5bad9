//! The commonest task, one point on one limb, solved and measured without arbitration.

use super::Pass;
use crate::constraints::report::Measure;
use crate::ik::{Solution, TOLERANCE, limb};
use crate::math::affine;
use glam::Vec3;

impl Pass<'_> {
    /// `None` if the limb needs the general solver.
    #[inline(always)]
    pub(super) fn solve_lone_reach(&mut self, at: usize) -> Option<()> {
        let index = self.plan.order[self.plan.tasks[at].members.start];
        let wish = self.wish_of(index)?;
        let (entry, placement) = (&mut self.entries[index], self.pose.rig().placement());
        let to_model = affine::invert(&placement)?;
        let job = limb::Job {
            span: entry.key.span,
            tuning: &entry.goal.chain,
            offset: entry.goal.offset,
            target: affine::point(&to_model, wish.position.into()),
            weight: entry.weight(),
            pole: wish.pole.map(|pole| pole.transformed(&to_model)),
        };
        let reached = limb::solve(self.pose, &job, self.limits, Some(self.state))?;
        self.models.forget_from(self.pose.rig().skeleton(), job.span.root);

        let effector = wish.position - Vec3::from(affine::vector(&placement, reached.miss));
        let solution = Solution {
            outcome: reached.outcome(&placement, TOLERANCE),
            position_residual: effector.distance(wish.position) * self.world.scale,
            orientation_residual: 0.0,
            iterations: 1,
        };
        entry.share = entry.weight();
        entry.history.measure = Some(Measure { solution, effector, target: wish.position });
        self.plan.tasks[at].is_measured = true;
        Some(())
    }
}
