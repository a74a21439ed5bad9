//! Fades goals that are out of reach.
//!
//! A weight blends towards the nearest point that its goal can reach. Otherwise the body would arrive there in the
//! middle of a fade, at full speed. A body that strains for a far target is not posed as one that just reaches that
//! point, so the end of the fade also blends the joints into the pose at full weight.

use super::pull::Pull;
use super::tree::Tree;
use super::{FullBody, MAX_TASKS, Task, TaskKind};
use crate::ik::Limits;
use crate::math::real::Real;
use crate::math::spatial::Vector;
use crate::pose::Pose;
use arrayvec::ArrayVec;
use glam::Quat;

/// Between these shares of the bones' length from the root, a target starts to be tested for reach.
const FAR: [f32; 2] = [0.6, 0.8];
/// The weight from which the joints blend into the pose at full weight.
const BLEND_START: f32 = 0.5;
/// In body sizes. A goal that is missed by less needs only a share of that blend.
const SMALL_MISS: f32 = 0.003;

/// A goal below full weight whose target was moved.
#[derive(Clone, Copy)]
pub(super) struct Clamped {
    task: usize,
    /// From the nearest point that it can reach to its full target.
    miss: Vector,
    /// The share of the pose at its full weight.
    blend: f32,
}

impl Task {
    fn at_full_weight(self) -> Self {
        let (TaskKind::Position { offset, .. }, Some(target)) = (self.kind, self.full_target) else {
            return self;
        };
        Self { kind: TaskKind::Position { offset, target }, weight: 1.0, reach: 1.0, ..self }
    }
}

impl Tree<'_> {
    /// The length of the bones from the root to a point on a node.
    pub(super) fn length_to(&self, node: usize, offset: Vector) -> f32 {
        let lineage = std::iter::successors(Some(node), |&node| self.nodes[node].parent.map(usize::from));
        lineage.filter(|&node| node > 0).map(|node| self.nodes[node].offset.length()).sum::<f32>()
            + offset.length()
    }

    /// Returns the goals that it has clamped, by falling blend.
    pub(super) fn clamp_targets(&mut self, pose: &Pose, tasks: &[Task]) -> ArrayVec<Clamped, MAX_TASKS> {
        let mut clamped = ArrayVec::<Clamped, MAX_TASKS>::new();
        for pull in &self.pulls {
            let Some(task) = pull.task.map(usize::from) else { continue };
            let Task { full_target: Some(target), weight, .. } = tasks[task] else { continue };
            let distance = (Vector::from(target) - self.origin).length() / self.body.size;
            let share =
                (distance / self.length_to(pull.node, pull.offset).max(1e-6)).smooth_step(FAR[0], FAR[1]);
            if share == 0.0 {
                continue;
            }
            let mut miss = Vector::default();
            let full = Clamped { task, miss, blend: 0.0 };
            Self::solve_again(
                (self.body, self.limits, self.reference),
                pose,
                tasks,
                (&[full], &[]),
                &mut |tree| {
                    miss =
                        tree.pulls.iter().find(|it| it.task == pull.task).map_or(miss, |it| it.error * share);
                },
            );
            if miss.length().is_finite() {
                let rise = (weight - BLEND_START).max(0.0) / (1.0 - BLEND_START);
                let blend = rise * rise * rise * miss.length().smooth_step(0.0, SMALL_MISS);
                clamped
                    .insert(clamped.partition_point(|it| it.blend >= blend), Clamped { task, miss, blend });
            }
        }
        self.move_targets(tasks, &clamped);
        clamped
    }

    fn move_targets(&mut self, tasks: &[Task], clamped: &[Clamped]) {
        for &Clamped { task, miss, .. } in clamped {
            for pull in self.pulls.iter_mut().filter(|pull| pull.task == Some(task as u8)) {
                (pull.target, pull.shortfall) = (pull.target - miss * tasks[task].weight, miss.length());
            }
            self.measure();
        }
    }

    /// Blends the solved pose with those in which the first goal, the first two and so on are at full weight. The
    /// shares are continuous where two goals change places, and where one gets its full weight.
    pub(super) fn blend_to_full_weight(&mut self, pose: &Pose, tasks: &[Task], clamped: &[Clamped]) {
        if clamped.first().is_none_or(|first| first.blend == 0.0) {
            return;
        }
        for (at, own) in clamped.iter().enumerate() {
            let next = clamped.get(at + 1).map_or(0.0, |next| next.blend);
            if own.blend > next {
                let (share, goals) = ((own.blend - next) / (1.0 - next), clamped.split_at(at + 1));
                Self::solve_again(
                    (self.body, self.limits, self.reference),
                    pose,
                    tasks,
                    goals,
                    &mut |full| self.blend(full, share),
                );
            }
        }
        // A blend of two poses does not keep their effectors in place, such as the planted feet.
        let is_fading = |pull: &Pull| clamped.iter().any(|goal| pull.task == Some(goal.task as u8));
        self.refine(f32::MAX, &|pull, wanted| if is_fading(pull) { pull.error } else { wanted });
    }

    /// Leaves the blend of the goals' errors in them, not the errors of the blended pose.
    fn blend(&mut self, other: &Tree, share: f32) {
        for (node, other) in self.nodes.iter_mut().zip(&other.nodes) {
            node.angles = node.angles.lerp(other.angles, share);
        }
        let (root, to) = (&mut self.nodes[0], &other.nodes[0]);
        root.neutral = root.neutral.nlerp(to.neutral, share);
        root.offset = root.offset.lerp(to.offset + other.root_shift - self.root_shift, share);
        for pull in &mut self.pulls {
            let same = other
                .pulls
                .iter()
                .find(|it| (it.task, it.node, it.kind) == (pull.task, pull.node, pull.kind));
            pull.error = same.map_or(pull.error, |same| pull.error.lerp(same.error, share));
        }
    }

    /// Solves a tree of its own, with some goals at full weight and others clamped, and shows it to `solved`.
    #[inline(never)]
    fn solve_again(
        (body, limits, reference): (&FullBody, Option<&Limits>, Option<&[Quat]>),
        pose: &Pose,
        tasks: &[Task],
        (full, clamped): (&[Clamped], &[Clamped]),
        solved: &mut dyn FnMut(&Tree),
    ) {
        let mut tasks: ArrayVec<Task, MAX_TASKS> = tasks.iter().copied().collect();
        full.iter().for_each(|goal| tasks[goal.task] = tasks[goal.task].at_full_weight());
        let mut tree = Tree::new(body, limits, reference);
        if tree.load(pose, &mut tasks).is_ok() {
            tree.move_targets(&tasks, clamped);
            tree.guess_start();
            tree.converge();
            solved(&tree);
        }
    }
}
