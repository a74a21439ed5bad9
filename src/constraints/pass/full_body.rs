//! Solves the full-body goals together, once the chains are solved.

use super::{MergeInputs, Pass, merge};
use crate::constraints::entry::{Anchor, Space};
use crate::constraints::task::Task;
use crate::constraints::{Frame, Freedom, Subject};
use crate::ik::full_body::{self, MAX_TASKS, SpeedLimit, TaskKind};
use crate::ik::{Method, Outcome};
use crate::math::{affine, rotation};
use arrayvec::ArrayVec;
use glam::{Affine3A, Vec3};

impl Pass<'_> {
    /// Says whether it has moved any joint.
    #[inline(never)]
    pub(super) fn solve_full_body(&mut self) -> bool {
        let (mut goals, mut sources) = (ArrayVec::<_, MAX_TASKS>::new(), ArrayVec::<_, MAX_TASKS>::new());
        let body = self.setup.and_then(|setup| setup.full_body());
        for at in 0..self.tasks.len() {
            if !(self.tasks[at].key.is_full_body() && self.resolve_targets(at) && self.merge_goals(at)) {
                continue;
            }
            // This stays the outcome of a goal that finds no room, or no solver after a change of setup.
            self.tasks[at].outcome = (body.map_or(Outcome::Degenerate, |_| Outcome::BudgetExhausted), 0);
            if goals.try_push(self.wanted_goal(at)).is_ok() {
                sources.push(at);
            }
        }
        let Some(body) = body.filter(|_| !goals.is_empty()) else {
            self.last_full_body.iter_mut().for_each(|last| last.clear());
            return false;
        };
        let weight = goals.iter().map(|goal| goal.weight).fold(0.0, f32::max);
        for at in 0..self.tasks.len() {
            let Task { key, merged, .. } = &self.tasks[at];
            // The feet are planted anyway, and the root is the solver's to move.
            let is_own = key.end() <= body.root() || body.feet().contains(&key.end());
            let is_chain =
                key.subject == Subject::Chain && !key.is_full_body() && key.span.method != Method::Translate;
            if is_chain && merged.weight > 0.0 && !is_own {
                let achieved = achieved(&self.tasks[at], &self.models.matrix(self.pose, key.end()));
                let _ = goals.try_push(self.goal_of(at, achieved));
            }
        }

        let (held, mut has_moved) = (&mut *self.held, false);
        let seconds = self.seconds;
        let limit = self.last_full_body.as_deref_mut().map(|last| SpeedLimit { last, seconds, weight });
        let iterations =
            body.solve_tasks(self.pose, &mut goals, self.limits, limit, &mut |joint, before, after| {
                held.record(joint, before, after);
                has_moved = true;
            });
        self.models.forget_from(0);
        for (goal, at) in goals.iter().zip(sources) {
            self.tasks[at].outcome = (goal.outcome, iterations);
        }
        for at in 0..self.tasks.len() {
            if let Subject::Socket(socket) = self.tasks[at].key.subject
                && self.resolve_targets(at)
            {
                self.slide(at, socket);
            }
        }
        has_moved
    }

    /// Arbitrates the goals of a task, and says whether any has a say.
    fn merge_goals(&mut self, at: usize) -> bool {
        let end = self.models.matrix(self.pose, self.tasks[at].key.end());
        let task = &mut self.tasks[at];
        task.end = Some(end);
        let inputs = MergeInputs::new(task, self.entries, self.claims, self.hooks, self.seconds);
        self.pose.while_read_only(|| merge::arbitrate(inputs, end.translation.into(), &end))
    }

    fn wanted_goal(&self, at: usize) -> full_body::Task {
        let Task { key, merged, members, .. } = &self.tasks[at];
        let goal = self.goal_of(at, wanted(&self.tasks[at]));
        // A region's share is not the fraction of its pull, and a target on the body moves with the solve.
        let is_blended = key.freedom == Freedom::Position
            && merged.weight < 1.0
            && goal.anchor.is_none()
            && !self.entries[members.clone()].iter().any(|entry| entry.goal.is_region());
        let full_target =
            is_blended.then(|| merged.position + merged.correction * (1.0 / merged.weight - 1.0));
        full_body::Task { full_target, ..goal }
    }

    fn goal_of(&self, at: usize, kind: TaskKind) -> full_body::Task {
        let Task { key, merged, members, .. } = &self.tasks[at];
        let (mut rank, mut total) = (0.0, 0.0);
        let members = self.entries[members.clone()].iter().filter(|entry| entry.state.share > 0.0);
        let priorities = self.entries.iter().map(|entry| (entry.goal.priority, entry.state.weight()));
        for entry in members.clone() {
            rank += full_body::Task::rank(entry.goal.priority, priorities.clone()) * entry.state.share;
            total += entry.state.share;
        }
        let leader = members.max_by(|a, b| a.state.share.total_cmp(&b.state.share));
        let anchor = leader.filter(|entry| !entry.goal.is_additive).and_then(|entry| {
            match (entry.goal.frame, entry.known?.anchor) {
                (Frame::Joint(joint), _) => Some(joint),
                (_, Some(Anchor { space: Space::Own(joint), .. })) => joint.map(usize::from),
                _ => None,
            }
        });
        full_body::Task { rank: rank / total, anchor, ..full_body::Task::new(key.end(), kind, merged.weight) }
    }
}

fn wanted(Task { key, merged, .. }: &Task) -> TaskKind {
    match key.freedom {
        Freedom::Position => TaskKind::Position { offset: merged.offset, target: merged.position },
        Freedom::Orientation => TaskKind::Orientation(merged.orientation),
        Freedom::Aim => {
            TaskKind::Aim { eye: merged.offset, forward: merged.sight.forward, target: merged.position }
        }
    }
}

/// What keeps a solved chain's effector as it is.
fn achieved(Task { key, merged, .. }: &Task, end: &Affine3A) -> TaskKind {
    match key.freedom {
        Freedom::Position => TaskKind::Position { offset: merged.offset, target: merged.effector(end) },
        Freedom::Orientation => TaskKind::Orientation(rotation::of_matrix(end)),
        Freedom::Aim => {
            let (eye, forward) = (merged.offset, merged.sight.forward);
            let direction = Vec3::from(affine::vector(end, forward.into())).normalize_or_zero();
            TaskKind::Aim { eye, forward, target: merged.effector(end) + direction * merged.distance }
        }
    }
}
