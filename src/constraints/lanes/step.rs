//! Which plans can be solved in the lanes, and what characters must have in common to share them.

use super::{MAX_LEGS, MAX_LINKS, Member};
use crate::constraints::feet::FootGoal;
use crate::constraints::goals::{FIRST_FOOT, Goals};
use crate::constraints::plan::Plan;
use crate::constraints::{Frame, Freedom, Goal, GoalKind, Name, Subject};
use crate::ik::aim::turning_links;
use crate::ik::reach::Span;
use crate::ik::{Method, Pole};
use glam::{Vec2, Vec3};
use std::hash::{Hash, Hasher};

/// All about a task's goal that steers the code, and so is the same in every lane. Numbers may differ.
#[derive(Clone, Copy, Hash)]
pub(super) struct Step {
    pub(super) task: usize,
    pub(super) span: Span,
    pub(super) freedom: Freedom,
    pub(super) foot: Option<FootGoal>,
    pub(super) is_additive: bool,
    pub(super) has_offset: bool,
    /// The character's own joint in whose space the target is.
    pub(super) frame_joint: Option<usize>,
    /// `Some(true)` for a pole that is a point, and `Some(false)` for a direction.
    pub(super) pole_is_point: Option<bool>,
}

impl Frame {
    #[inline(always)]
    pub(super) fn joint(self) -> Option<usize> {
        if let Self::Joint(joint) = self { Some(joint) } else { None }
    }
}

impl Step {
    #[inline(always)]
    pub(super) fn of(member: &Member, task: usize) -> Self {
        Self::of_goal(member.goals, member.index(task), task)
    }

    #[inline(always)]
    fn of_goal(goals: &Goals, index: usize, task: usize) -> Self {
        let (goal, key) = (goals.get(index).0, goals.key(index));
        Self {
            task,
            span: key.span,
            freedom: key.freedom,
            foot: index.checked_sub(FIRST_FOOT).map(|foot| goals.feet[foot].part),
            is_additive: goal.is_additive,
            has_offset: goal.offset != Vec3::ZERO,
            frame_joint: goal.frame.joint(),
            pole_is_point: goal.pole.map(|pole| matches!(pole, Pole::Point(_))),
        }
    }
}

/// For an aim: a bit for each link that turns, and whether their shares differ. That too is the same in every lane.
#[inline]
pub(super) fn turning(goal: &Goal, links: usize) -> (u64, bool) {
    let GoalKind::Aim(sight) = &goal.kind else { return (0, false) };
    let (turning, spread) = turning_links(&sight.spread, links);
    (turning, !spread.is_empty())
}

/// A hash of the plan's steps, or zero if the plan needs the general pass. It merges each limb's orientation into
/// the task of its position.
pub(in crate::constraints) fn plan_shape(plan: &mut Plan, goals: &Goals) -> u64 {
    let legs = goals.feet.iter().filter(|foot| matches!(foot.part, FootGoal::Place(_))).count();
    if plan.roots > 0 || plan.has_overlaps || plan.tasks.len() != plan.order.len() || legs > MAX_LEGS {
        return 0;
    }
    let mut hasher = fnv::FnvHasher::default();
    for at in 0..plan.tasks.len() {
        let index = |task: usize| usize::from(plan.order[usize::from(plan.tasks[task].first)]);
        if !suits_lanes(goals, index(at)) {
            return 0;
        }
        let step = Step::of_goal(goals, index(at), at);
        (step, turning(goals.get(index(at)).0, step.span.links)).hash(&mut hasher);
        let Some(held) = plan.tasks[at].holds.map(usize::from) else { continue };
        if goals.key(index(held)).span.method == Method::TwoBone {
            // The limb is solved at its position's turn, when only that goal's frame is sure to be in place.
            if step.frame_joint.is_some() && step.frame_joint != goals.get(index(held)).0.frame.joint() {
                return 0;
            }
            (plan.tasks[held].turn, plan.tasks[at].is_merged) = (Some(at as u16), true);
        } else if goals.get(index(held)).0.offset != Vec3::ZERO {
            return 0;
        }
    }
    hasher.finish().max(1)
}

fn suits_lanes(goals: &Goals, index: usize) -> bool {
    let (goal, key) = (goals.get(index).0, goals.key(index));
    let is_on_own_site = match goal.frame {
        Frame::Socket(_) => true,
        Frame::Surface { slot, .. } | Frame::Limb { slot, .. } => slot == Name::NONE,
        _ => false,
    };
    let has_solver = match &goal.kind {
        GoalKind::Position { .. } => matches!(key.span.method, Method::TwoBone | Method::Translate),
        GoalKind::Orientation { .. } => goal.offset == Vec3::ZERO,
        GoalKind::Aim(sight) => !goal.is_additive && sight.deviation == Vec2::ZERO,
        GoalKind::Distance { .. } | GoalKind::Framing(_) => false,
    };
    has_solver
        && !key.is_full_body()
        && !is_on_own_site
        && !goal.is_region()
        && goal.subject == Subject::Chain
        && key.span.links <= MAX_LINKS
}
