//! The second look at chains that overlap: a higher priority takes back what a lower one moved.

use super::{Deciding, Pass};
use crate::constraints::arbiter::then;
use crate::constraints::entry::Entry;
use crate::constraints::task::{Demand, Task};
use crate::constraints::{Freedom, GoalKind, Subject, wish};
use crate::math::{affine, quat, rotation};
use glam::{Affine3A, Vec3};

impl Pass<'_> {
    /// Every amount here shrinks to nothing with the weight of the goal that disturbs, so nothing jumps.
    pub(super) fn restore_higher_priorities(&mut self) {
        self.plan.tasks.iter_mut().for_each(|task| task.is_restored = false);
        for at in 0..self.plan.tasks.len() {
            let Some(achieved) = self.plan.tasks[at].end else { continue };
            if let Subject::Socket(socket) = self.plan.tasks[at].key.subject {
                // Sliding moves no joint, so it can always be done again.
                self.place_wishes(at);
                self.slide(at, socket);
                continue;
            }
            let mut has_a_right = false;
            for place in self.plan.tasks[at].members.clone() {
                let index = self.plan.order[place];
                let right =
                    if self.entries[index].weight() > 0.0 { self.right_to_restore(at, index) } else { 0.0 };
                self.entries[index].right = right;
                has_a_right |= right > 0.0;
            }
            if has_a_right {
                let Task { demand, outcome, .. } = self.plan.tasks[at];
                self.drive(at, |deciding, _, end| take_back(deciding, &achieved, end));
                let task = &mut self.plan.tasks[at];
                (task.demand, task.outcome, task.is_restored) = (demand, outcome, true);
            }
        }
    }

    /// From 0 to 1: how much of what has moved its effector since its chain was solved a goal may undo.
    fn right_to_restore(&self, at: usize, entry: usize) -> f32 {
        let (tasks, skeleton) = (&self.plan.tasks, self.pose.rig().skeleton());
        let (task, priority) = (&tasks[at], self.entries[entry].goal.priority);
        let (mut rights, mut weights) = (0.0, 0.0);
        for (other_at, other) in tasks.iter().enumerate() {
            let came_later = if other_at > at { other.demand.weight > 0.0 } else { other.is_restored };
            if !came_later || !other.disturbs(task, skeleton) {
                continue;
            }
            // Where going back cannot hurt the other chain, priorities do not matter.
            let is_harmless = !task.disturbs(other, skeleton);
            for rival in self.plan.members(other).iter().map(|&index| &self.entries[index]) {
                weights += rival.share;
                rights += if is_harmless || rival.goal.priority < priority { rival.share } else { 0.0 };
            }
        }
        if weights > 0.0 { rights / weights } else { 0.0 }
    }
}

/// Asks for the effector to go back to where the first solve left it, as far as the goals have the right.
fn take_back(deciding: Deciding, achieved: &Affine3A, end: &Affine3A) -> bool {
    let Deciding { key, members, demand, entries, .. } = deciding;
    let members = || members.iter().map(|&index| &entries[index]).filter(|entry| entry.right > 0.0);
    if demand.weight == 0.0 {
        // Only satisfied regions are left, which have had no say in the demand.
        let Some(Entry { goal, .. }) = members().next() else { return false };
        (demand.offset, demand.tuning) = (goal.offset, goal.chain);
    }
    let points = members().filter(|entry| !entry.goal.is_region());
    let kept = points.map(|entry| entry.share * entry.right).sum::<f32>().min(1.0);
    let mut correction = way_back(key.freedom, demand, achieved, end) * kept;
    for entry in members().filter(|entry| entry.goal.is_region()) {
        let (before, now) = (region_miss(entry, achieved, Vec3::ZERO), region_miss(entry, end, correction));
        let excess = wish::beyond(now, before.length());
        correction = then(correction, excess * (entry.weight() * entry.right), key.freedom);
    }
    *demand = demand.bare();
    demand.correct(key.freedom, end, correction);
    correction != Vec3::ZERO
}

fn way_back(freedom: Freedom, demand: &mut Demand, achieved: &Affine3A, end: &Affine3A) -> Vec3 {
    match freedom {
        Freedom::Position => demand.effector(achieved) - demand.effector(end),
        Freedom::Orientation => rotation::difference(rotation::of_matrix(end), rotation::of_matrix(achieved)),
        Freedom::Aim => {
            let (then, now) = (demand.ray().transformed(achieved), demand.ray().transformed(end));
            let along = (demand.position - then.origin).length();
            let spot = then.origin + then.direction * along;
            demand.distance = now.origin.distance(spot);
            now.turn_to(spot, Vec3::ZERO)
        }
    }
}

fn region_miss(entry: &Entry, end: &Affine3A, so_far: Vec3) -> Vec3 {
    let Entry { goal, wish, .. } = entry;
    if let GoalKind::Orientation { tolerance } = goal.kind {
        let now = quat::mul(rotation::from_vector(so_far), rotation::of_matrix(end));
        return wish::beyond(rotation::difference(now, wish.rotation), tolerance);
    }
    wish.shift_from(&goal.kind, Vec3::from(affine::point(end, goal.offset.into())) + so_far)
}
