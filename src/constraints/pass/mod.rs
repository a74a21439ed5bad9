//! Solves the chains of a plan, one after another.

use super::arbiter::{self, Claim, Correction};
use super::entry::{Anchor, Entry, Space};
use super::hooks::Hooks;
use super::model_cache::ModelCache;
use super::plan::{ChainKey, Plan};
use super::report::GoalSource;
use super::resolved_target::{self, ResolvedTarget, World};
use super::sockets::Slides;
use super::task::{HeldEffector, MergedGoal};
use super::{Frame, GoalKind, Setup, Subject};
use crate::ik::chain::{ChainContext, Links};
use crate::ik::{Limits, Outcome, SolverState, TOLERANCE};
use crate::math::{affine, quat, rotation};
use crate::pose::Pose;
use crate::slots::Slots;
use glam::{Affine3A, Vec3};

mod measure;
mod restore;
mod root;
mod socket;
mod two_bone_fast_path;

pub(super) struct Pass<'a> {
    pub(super) pose: &'a mut Pose,
    pub(super) models: ModelCache<'a>,
    pub(super) entries: &'a mut Slots<Entry>,
    pub(super) plan: &'a mut Plan,
    pub(super) claims: &'a mut Vec<Claim>,
    pub(super) hooks: &'a mut Hooks,
    pub(super) limits: Option<&'a Limits>,
    pub(super) state: &'a mut SolverState,
    pub(super) world: &'a World,
    /// The host's units in a metre.
    pub(super) metre: f32,
    pub(super) setup: Option<&'a Setup>,
    pub(super) slides: &'a mut Slides,
    pub(super) seconds: f32,
}

impl Pass<'_> {
    /// Returns how many goals had a say.
    #[inline]
    pub(super) fn run(mut self) -> u32 {
        let (is_own, mut fast_path_count) = (self.hooks.arbiter.is_none() && self.hooks.solver.is_none(), 0);
        for task in 0..self.plan.tasks.len() {
            if is_own && self.plan.tasks[task].has_fast_path && self.solve_fast_path(task).is_some() {
                fast_path_count += 1;
            } else {
                self.solve_task(task);
            }
        }
        if fast_path_count == self.plan.tasks.len() && !self.limits.is_some_and(Limits::has_speed_limits) {
            return fast_path_count as u32;
        }
        let mut is_disturbed = self.plan.has_overlaps || self.hooks.solver.is_some();
        if self.plan.has_overlaps {
            self.restore_higher_priorities();
        }
        if let Some(limits) = self.limits.filter(|limits| limits.has_speed_limits()) {
            is_disturbed |= self.limit_speeds(limits);
        }
        self.measure(is_disturbed)
    }

    #[inline(never)]
    fn solve_task(&mut self, at: usize) {
        let task = &mut self.plan.tasks[at];
        task.is_measured = false;
        (task.end, task.merged.weight, task.outcome) = (None, 0.0, (Outcome::Reached, 0));
        match (task.key.subject, self.resolve_targets(at)) {
            (_, false) => {}
            (Subject::Socket(socket), _) => self.slide(at, socket),
            _ => self.drive(at, Self::arbitrate),
        }
    }

    /// Brings the task's targets into character space, and says whether any is in play.
    fn resolve_targets(&mut self, at: usize) -> bool {
        let mut is_active = false;
        for place in self.plan.tasks[at].members.clone() {
            let index = self.plan.order[place];
            if let Some(resolved) = self.resolve_target(index) {
                (self.entries[index].resolved, is_active) = (resolved, true);
            }
        }
        is_active
    }

    /// `None` if the goal is not in play.
    #[inline(always)]
    fn resolve_target(&mut self, index: usize) -> Option<ResolvedTarget> {
        let (entry, placement) = (&self.entries[index], self.pose.rig().placement());
        let known = entry.history.known.as_ref().filter(|_| entry.is_active())?;
        let mut frame = match (entry.goal.frame, &known.anchor) {
            (_, Some(Anchor { transform, space: Space::World, .. })) => {
                affine::mul(&self.world.inverse, transform)
            }
            (frame, Some(Anchor { transform, space: Space::Own(joint), .. })) => {
                let joint =
                    joint.map_or(Affine3A::IDENTITY, |joint| self.models.get(self.pose, joint.into()));
                let placed = affine::mul(&joint, transform);
                if let Frame::Socket(socket) = frame { self.slides.applied(socket, placed) } else { placed }
            }
            (Frame::Character, _) => Affine3A::IDENTITY,
            (Frame::Model, _) => placement,
            (Frame::Joint(joint), _) => self.models.get(self.pose, joint),
            _ => self.world.inverse,
        };
        if entry.goal.is_metric {
            frame = affine::with_scale(&frame, self.metre / self.world.scale);
        }
        Some(ResolvedTarget::new(&entry.goal, known.target, &frame, self.world, &placement))
    }

    /// Loads a task's chain, lets `decide` make its demand, and solves it if `decide` says so.
    #[inline(always)]
    fn drive(&mut self, at: usize, decide: impl FnOnce(MergeInputs, Vec3, &Affine3A) -> bool) {
        let (earlier, [task, ..]) = self.plan.tasks.split_at_mut(at) else { return };
        let held = task.holds.map(|held| &earlier[held]).filter(|held| !held.is_measured);
        let hold = (held.filter(|held| held.merged.weight > 0.0 && held.merged.offset != Vec3::ZERO))
            .map(|held| HeldEffector { span: held.key.span, merged: held.merged });
        let (key, span) = (task.key, hold.as_ref().map_or(task.key.span, |hold| hold.span));
        let space = self.models.parent_of(self.pose, span.root);
        let mut links = Links::new(ChainContext {
            space,
            tolerance: TOLERANCE,
            limits: self.limits,
            state: Some(self.state),
            seconds: self.seconds,
        });
        let loaded = links.load(self.pose, span.root, span.end);
        let mut end =
            if loaded.is_ok() { links.end_transform() } else { self.models.get(self.pose, span.end) };
        let root = affine::point(&space, self.pose.local(span.root).translation.into()).into();

        let inputs = MergeInputs {
            key,
            members: &self.plan.order[task.members.clone()],
            merged: &mut task.merged,
            entries: self.entries,
            claims: self.claims,
            hooks: self.hooks,
            seconds: self.seconds,
        };
        if decide(inputs, root, &end) {
            if let Some(outcome) = solve_by_host(self.hooks, key, &task.merged, self.pose) {
                self.models.forget_all();
                (task.outcome, end) = ((outcome, 1), self.models.get(self.pose, span.end));
            } else {
                let solved = loaded.and_then(|()| {
                    let outcome =
                        task.merged.solve(key, hold.as_ref(), &mut links, self.pose.rig().skeleton());
                    links.store(self.pose)?;
                    self.models.forget_from(self.pose.rig().skeleton(), span.root);
                    end = links.end_transform();
                    Ok(outcome)
                });
                task.outcome = solved.unwrap_or_else(|outcome| (outcome, 0));
            }
        }
        task.end = Some(end);
        if let Some(held) = task.holds.and_then(|held| earlier[held].end.as_mut()) {
            *held = end;
        }
    }

    #[inline]
    fn arbitrate(inputs: MergeInputs, root: Vec3, end: &Affine3A) -> bool {
        let MergeInputs { key, members, merged, entries, claims, hooks, seconds } = inputs;
        claims.clear();
        for &index in members {
            let source = GoalSource::of(entries, index);
            let entry = &mut entries[index];
            let (goal, weight, is_region) = (&entry.goal, entry.weight(), entry.goal.is_region());
            if weight > 0.0 {
                let (label, priority, is_additive, max_weight) =
                    (goal.label, goal.priority, goal.is_additive, goal.max_weight);
                let pull = if is_region { Vec3::ZERO } else { entry.pull(end, Vec3::ZERO, seconds) };
                claims.push(Claim {
                    source,
                    label,
                    priority,
                    is_additive,
                    is_region,
                    weight,
                    max_weight,
                    pull,
                    share: 0.0,
                    entry: index,
                });
            }
        }
        let by_host = hooks.arbiter.as_mut().filter(|_| !claims.is_empty()).is_some_and(|arbiter| {
            for claim in claims.iter_mut().filter(|claim| claim.is_region) {
                // On a copy, so that the stack's own rule can still take its turn at the goal's memory.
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
        members.iter().for_each(|&index| entries[index].share = 0.0);
        claims.iter().for_each(|claim| entries[claim.entry].share = claim.share);
        merged.merge(claims, entries, root, end);
        merged.correct(key.freedom, end, correction.whole(key.freedom));
        merged.weight > 0.0
    }

    /// Says whether any joint was held back.
    fn limit_speeds(&mut self, limits: &Limits) -> bool {
        let (rig, mut was_slowed) = (self.pose.rig().clone(), false);
        limits.limit_speeds(self.pose, self.state, self.seconds.into(), |joint| {
            was_slowed = true;
            for task in self.plan.tasks.iter_mut().filter(|task| task.merged.weight > 0.0) {
                if rig.skeleton().is_above(joint, task.key.end()) && task.outcome.0 == Outcome::Reached {
                    task.outcome.0 = Outcome::Limited;
                }
            }
        });
        self.models.forget_all();
        was_slowed
    }
}

/// What a task's demand is made from.
struct MergeInputs<'a> {
    key: ChainKey,
    members: &'a [usize],
    merged: &'a mut MergedGoal,
    entries: &'a mut Slots<Entry>,
    claims: &'a mut Vec<Claim>,
    hooks: &'a mut Hooks,
    seconds: f32,
}

#[inline]
fn solve_by_host(hooks: &mut Hooks, key: ChainKey, merged: &MergedGoal, pose: &mut Pose) -> Option<Outcome> {
    let solver = hooks.solver.as_mut()?;
    let request = merged.request(key, pose.rig().skeleton(), &affine::invert(&pose.rig().placement())?);
    solver.solve(&request, pose)
}

impl Entry {
    /// What the goal would do at full weight to an end joint that has already had the correction `so_far`.
    #[inline]
    fn pull(&mut self, end: &Affine3A, so_far: Vec3, seconds: f32) -> Vec3 {
        let (goal, resolved) = (&self.goal, &self.resolved);
        let (shortest, tolerance, can_wrap) = match &goal.kind {
            _ if goal.is_additive => return resolved.position,
            GoalKind::Position { .. } | GoalKind::Distance { .. } => {
                return resolved
                    .shift_from(&goal.kind, Vec3::from(affine::point(end, goal.offset.into())) + so_far);
            }
            &GoalKind::Orientation { tolerance } => {
                let now = quat::mul(rotation::from_vector(so_far), rotation::of_matrix(end));
                (rotation::difference(now, resolved.rotation), tolerance, tolerance == 0.0)
            }
            GoalKind::Framing(_) => return Vec3::ZERO,
            GoalKind::Aim(sight) => {
                let ray = resolved_target::sight_line(goal, sight, end);
                let turn = ray.turn_to(
                    resolved.aim_point(sight, ray.origin),
                    affine::vector(end, sight.up.into()).into(),
                );
                (turn, 0.0, self.key.span.links == 1 && sight.max_angle >= std::f32::consts::PI)
            }
        };
        // A whole turn of one joint ends the same either way round, and need not swing across.
        if can_wrap && self.share >= 1.0 {
            self.history.turn = Default::default();
        }
        resolved_target::beyond_tolerance(
            self.history.turn.steady(shortest, seconds, goal.ease_in + goal.ease_out),
            tolerance,
        )
    }
}
