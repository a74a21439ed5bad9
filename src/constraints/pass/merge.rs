//! Turns the goals of one chain into claims, has them arbitrated, and merges the result.

use super::PassGoal;
use crate::constraints::arbiter::{self, Correction};
use crate::constraints::hooks::Hooks;
use crate::constraints::resolved_target::{beyond_tolerance, sight_line};
use crate::constraints::task::{MergedGoal, Task};
use crate::constraints::turn::AimSettings;
use crate::constraints::{ChainKey, Claim, GoalKind, Sight};
use crate::math::spatial::Vector;
use crate::math::{affine, quat, rotation};
use glam::{Affine3A, Vec3};
use std::ops::Range;

/// What a task's merged goal is made from.
pub(super) struct MergeInputs<'a> {
    pub(super) key: ChainKey,
    pub(super) members: Range<usize>,
    pub(super) merged: &'a mut MergedGoal,
    pub(super) entries: &'a mut [PassGoal],
    pub(super) claims: &'a mut [Claim],
    pub(super) hooks: &'a mut Hooks,
    pub(super) seconds: f32,
}

impl<'a> MergeInputs<'a> {
    #[inline(always)]
    pub(super) fn new(
        task: &'a mut Task,
        entries: &'a mut [PassGoal],
        claims: &'a mut [Claim],
        hooks: &'a mut Hooks,
        seconds: f32,
    ) -> Self {
        Self {
            key: task.key,
            members: task.members.clone(),
            merged: &mut task.merged,
            entries,
            claims,
            hooks,
            seconds,
        }
    }
}

/// Says whether any goal has a say. `root` and `end` are the chain's, in character space.
pub(super) fn arbitrate(inputs: MergeInputs, root: Vec3, end: &Affine3A) -> bool {
    let MergeInputs { key, members, merged, entries, claims, hooks, seconds } = inputs;
    let mut count = 0;
    for place in members.clone() {
        let entry = &mut entries[place];
        entry.consider_giving_up(end, seconds);
        let (weight, is_region) = (entry.state.weight(), entry.goal.is_region());
        if weight == 0.0 {
            entry.state.forget_sides();
            continue;
        }
        claims[count] = Claim {
            source: entry.source,
            label: entry.goal.label,
            priority: entry.goal.priority,
            is_additive: entry.goal.is_additive,
            is_region,
            weight,
            max_weight: entry.goal.max_weight,
            pull: if is_region { Vec3::ZERO } else { entry.pull(end, Vec3::ZERO, seconds) },
            share: 0.0,
            entry: place,
        };
        count += 1;
    }
    let claims = &mut claims[..count];
    let by_host = hooks.arbiter.as_mut().filter(|_| count > 0).is_some_and(|arbiter| {
        for claim in claims.iter_mut().filter(|claim| claim.is_region) {
            // On a copy, so that the goal's memory is unchanged if the stack's own rule runs after all.
            claim.pull = { entries[claim.entry] }.pull(end, Vec3::ZERO, seconds);
        }
        arbiter.arbitrate(key, claims)
    });
    let correction = if by_host {
        Correction::of_shares(claims)
    } else {
        claims.iter_mut().for_each(|claim| claim.share = 0.0);
        arbiter::arbitrate(claims, key.freedom, |claim, so_far| {
            entries[claim.entry].pull(end, so_far, seconds)
        })
    };
    entries[members].iter_mut().for_each(|entry| entry.state.share = 0.0);
    claims.iter().for_each(|claim| entries[claim.entry].state.share = claim.share);
    merged.merge(claims, entries, root, end);
    merged.correct(key.freedom, end, correction.whole(key.freedom));
    merged.weight > 0.0
}

impl PassGoal {
    /// The unit directions in which an aim points, and in which its target lies.
    fn directions(&self, sight: &Sight, end: &Affine3A) -> [Vector; 2] {
        let ray = sight_line(&self.goal, sight, end);
        [ray.direction, (self.resolved.aim_point(sight, ray.origin) - ray.origin).normalize_or_zero()]
            .map(Vector::from)
    }

    fn consider_giving_up(&mut self, end: &Affine3A, seconds: f32) {
        if let (GoalKind::Aim(sight), false, true) =
            (&self.goal.kind, self.goal.is_additive, self.state.is_active())
        {
            // A goal that has just become active decides at once.
            let seconds = if self.state.measure.is_some() { seconds } else { f32::INFINITY };
            let settings = AimSettings::new(&self.goal, sight, self.key.span.links);
            settings.give_up(self.directions(sight, end), &mut self.state.given_up, seconds);
        }
    }

    /// What the goal would do at full weight to an end joint that has already had the correction `so_far`.
    fn pull(&mut self, end: &Affine3A, so_far: Vec3, seconds: f32) -> Vec3 {
        let (goal, resolved, is_whole) = (&self.goal, &self.resolved, self.state.share >= 1.0);
        match &goal.kind {
            _ if goal.is_additive => resolved.position,
            GoalKind::Position { .. } | GoalKind::Distance { .. } => {
                resolved.shift_from(&goal.kind, Vec3::from(affine::point(end, goal.offset.into())) + so_far)
            }
            &GoalKind::Orientation { tolerance } => {
                let now = quat::mul(rotation::from_vector(so_far), rotation::of_matrix(end));
                let (shortest, is_whole) =
                    (rotation::difference(now, resolved.rotation), is_whole && tolerance == 0.0);
                let turn =
                    self.state.turn.orient(shortest.into(), is_whole, seconds, goal.ease_in + goal.ease_out);
                beyond_tolerance(turn.into(), tolerance)
            }
            GoalKind::Framing(_) => Vec3::ZERO,
            GoalKind::Aim(sight) => {
                let (settings, directions) =
                    (AimSettings::new(goal, sight, self.key.span.links), self.directions(sight, end));
                let turn;
                (turn, self.is_held_back) = self.state.turn.aim(directions, &settings, is_whole, seconds);
                turn.into()
            }
        }
    }
}
