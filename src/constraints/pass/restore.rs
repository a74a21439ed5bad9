//! A second pass over overlapping chains, in which a higher priority undoes the movement that a lower one
//! caused.

use super::{MergeInputs, Pass, PassGoal};
use crate::constraints::arbiter::then;

use crate::constraints::task::{MergedGoal, Task};
use crate::constraints::{Freedom, GoalKind, Subject, resolved_target};
use crate::math::{affine, quat, rotation};
use glam::{Affine3A, Vec3};

impl Pass<'_> {
    /// Every correction here goes to zero with the weight of the disturbing goal, so the pose stays
    /// continuous.
    pub(super) fn restore_higher_priorities(&mut self) {
        for at in 0..self.tasks.len() {
            let Some(achieved) = self.tasks[at].end else { continue };
            if let Subject::Socket(socket) = self.tasks[at].key.subject {
                // Sliding moves no joint, so it can always be done again.
                self.resolve_targets(at);
                self.slide(at, socket);
                continue;
            }
            let mut can_restore = false;
            for index in self.tasks[at].members.clone() {
                let restore_weight = if self.entries[index].state.weight() > 0.0 {
                    self.restore_weight(at, index)
                } else {
                    0.0
                };
                self.entries[index].restore_weight = restore_weight;
                can_restore |= restore_weight > 0.0;
            }
            if can_restore {
                let Task { merged, outcome, .. } = self.tasks[at];
                self.drive(at, |inputs, _, end| restore_effector(inputs, &achieved, end));
                let task = &mut self.tasks[at];
                (task.merged, task.outcome, task.is_restored) = (merged, outcome, true);
            }
        }
    }

    /// From 0 to 1: how much a goal may undo of its effector's movement since its chain was solved.
    fn restore_weight(&self, at: usize, entry: usize) -> f32 {
        let (tasks, skeleton) = (&self.tasks, self.pose.rig().skeleton());
        let (task, priority) = (&tasks[at], self.entries[entry].goal.priority);
        let (mut restorable, mut weights) = (0.0, 0.0);
        for (other_at, other) in tasks.iter().enumerate() {
            let came_later = if other_at > at { other.merged.weight > 0.0 } else { other.is_restored };
            if !came_later || !other.disturbs(task, skeleton) {
                continue;
            }
            // Where restoring cannot disturb the other chain, priorities do not matter.
            let is_harmless = !task.disturbs(other, skeleton);
            for competing in &self.entries[other.members.clone()] {
                weights += competing.state.share;
                restorable += if is_harmless || competing.goal.priority < priority {
                    competing.state.share
                } else {
                    0.0
                };
            }
        }
        if weights > 0.0 { restorable / weights } else { 0.0 }
    }
}

/// Targets the effector's position after the first solve, scaled by each goal's restore weight.
fn restore_effector(inputs: MergeInputs, achieved: &Affine3A, end: &Affine3A) -> bool {
    let MergeInputs { key, members, merged, entries, .. } = inputs;
    let members = || entries[members.clone()].iter().filter(|entry| entry.restore_weight > 0.0);
    if merged.weight == 0.0 {
        // Only satisfied regions are left, and they did not contribute to the merged goal.
        let Some(PassGoal { goal, .. }) = members().next() else { return false };
        (merged.offset, merged.tuning) = (goal.offset, goal.chain);
    }
    let points = members().filter(|entry| !entry.goal.is_region());
    let kept = points.map(|entry| entry.state.share * entry.restore_weight).sum::<f32>().min(1.0);
    let mut correction = correction_to_restore(key.freedom, merged, achieved, end) * kept;
    for entry in members().filter(|entry| entry.goal.is_region()) {
        let (before, now) = (region_miss(entry, achieved, Vec3::ZERO), region_miss(entry, end, correction));
        let excess = resolved_target::beyond_tolerance(now, before.length());
        correction = then(correction, excess * (entry.state.weight() * entry.restore_weight), key.freedom);
    }
    *merged = merged.neutral();
    merged.correct(key.freedom, end, correction);
    correction != Vec3::ZERO
}

fn correction_to_restore(
    freedom: Freedom,
    merged: &mut MergedGoal,
    achieved: &Affine3A,
    end: &Affine3A,
) -> Vec3 {
    match freedom {
        Freedom::Position => merged.effector(achieved) - merged.effector(end),
        Freedom::Orientation => rotation::difference(rotation::of_matrix(end), rotation::of_matrix(achieved)),
        Freedom::Aim => {
            let (then, now) = (merged.ray().transformed(achieved), merged.ray().transformed(end));
            let along = (merged.position - then.origin).length();
            let aim_point = then.origin + then.direction * along;
            merged.distance = now.origin.distance(aim_point);
            now.turn_to(aim_point, Vec3::ZERO)
        }
    }
}

fn region_miss(entry: &PassGoal, end: &Affine3A, so_far: Vec3) -> Vec3 {
    let PassGoal { goal, resolved, .. } = entry;
    if let GoalKind::Orientation { tolerance } = goal.kind {
        let now = quat::mul(rotation::from_vector(so_far), rotation::of_matrix(end));
        return resolved_target::beyond_tolerance(rotation::difference(now, resolved.rotation), tolerance);
    }
    resolved.shift_from(&goal.kind, Vec3::from(affine::point(end, goal.offset.into())) + so_far)
}
