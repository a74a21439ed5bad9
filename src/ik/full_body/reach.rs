//! Goals that are out of reach.

use super::tree::{MAX_TASKS, Task, TaskKind, Tree};
use crate::math::rotation::smooth_step;
use crate::math::spatial::Vector;
use crate::pose::Pose;
use arrayvec::ArrayVec;

/// Between these shares of the bones' length from the root, a target starts to be tested for reach.
const FAR: [f32; 2] = [0.6, 0.8];
/// Above this weight, the clamped target passes into the real one.
const NEARLY_FULL: f32 = 0.997;

impl Tree<'_> {
    /// The length of the bones from the root to a point on a node.
    pub(super) fn length_to(&self, node: usize, offset: Vector) -> f32 {
        let lineage = std::iter::successors(Some(node), |&node| self.nodes[node].parent.map(usize::from));
        lineage.filter(|&node| node > 0).map(|node| self.nodes[node].offset.length()).sum::<f32>()
            + offset.length()
    }

    /// Makes each weight blend towards the nearest point that its goal can reach. Otherwise the body would arrive there
    /// in the middle of a fade, at full speed.
    pub(super) fn clamp_targets(&mut self, pose: &Pose, tasks: &[Task]) {
        for at in 0..self.pulls.len() {
            let Some(index) = self.pulls[at].task.map(usize::from) else { continue };
            let Task { full_target: Some(target), weight, .. } = tasks[index] else { continue };
            let length = self.length_to(self.pulls[at].node, self.pulls[at].offset).max(1e-6);
            let distance = (Vector::from(target) - self.origin).length() / self.body.size;
            let share = smooth_step(FAR[0], FAR[1], distance / length)
                * (1.0 - smooth_step(NEARLY_FULL, 1.0, weight));
            if share > 0.0
                && let Some(miss) = self.miss_at_full_weight(pose, tasks, index)
            {
                let pull = &mut self.pulls[at];
                pull.target = pull.target - miss * (share * weight);
                pull.shortfall = miss.length() * share;
                self.measure();
            }
        }
    }

    #[inline(never)]
    fn miss_at_full_weight(&self, pose: &Pose, tasks: &[Task], index: usize) -> Option<Vector> {
        let mut tasks: ArrayVec<Task, MAX_TASKS> = tasks.iter().copied().collect();
        let task = &mut tasks[index];
        let TaskKind::Position { offset, .. } = task.kind else { return None };
        (task.kind, task.weight, task.reach) =
            (TaskKind::Position { offset, target: task.full_target? }, 1.0, 1.0);
        let mut tree = Tree::new(self.body, self.limits);
        tree.load(pose, &mut tasks).ok()?;
        tree.guess_start();
        tree.converge();
        let miss = tree.pulls.iter().find(|pull| pull.task == Some(index as u8))?.error;
        miss.length().is_finite().then_some(miss)
    }
}
