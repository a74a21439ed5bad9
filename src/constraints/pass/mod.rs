//! The general pass: solves the chains of any plan one after another, with arbitration and the host's hooks.

use super::ancestry::Ancestry;
use super::entry::{Anchor, Space};
use super::goals::FIRST_FOOT;

use super::held::HeldCorrection;
use super::hooks::Hooks;
use super::lanes::{Alone, FeetTargets, place_feet};
use super::plan::{ChainKey, Plan};
use super::resolved_target::{ResolvedTarget, World};
use super::sockets::Slides;
use super::task::{HeldEffector, MergedGoal, Task};
use super::{Claim, Constraints, Frame, Setup, Subject};
use crate::ik::chain::{MAX_LINKS, PoseChain};
use crate::ik::full_body::LastCorrection;
use crate::ik::state::{LimitMemories, LimitMemory};
use crate::ik::{Limits, Outcome, TOLERANCE};
use crate::math::affine;
use crate::math::spatial::Similarity;
use crate::pose::Pose;
use arrayvec::ArrayVec;
use glam::{Affine3A, Vec3};

mod full_body;
mod measure;
mod merge;
mod restore;
mod root;
mod socket;
mod working_set;

use merge::MergeInputs;
pub(super) use working_set::{PassGoal, WorkingSet};

pub(super) struct Pass<'a> {
    pose: &'a mut Pose,
    models: Ancestry<Affine3A>,
    plan: &'a Plan,
    /// In the plan's order.
    entries: &'a mut [PassGoal],
    tasks: &'a mut [Task],
    claims: &'a mut [Claim],
    hooks: &'a mut Hooks,
    limits: Option<&'a Limits>,
    limit_memory: &'a mut [LimitMemory],
    world: &'a World,
    /// The host's units in a metre.
    metre: f32,
    setup: Option<&'a Setup>,
    slides: &'a mut Slides,
    held: &'a mut HeldCorrection,
    last_full_body: Option<&'a mut LastCorrection>,
    seconds: f32,
}

impl Constraints {
    /// Places the feet and solves all chains.
    #[inline(never)]
    pub(super) fn solve_generally(&mut self, pose: &mut Pose, seconds: f32) {
        let (world, mut feet) = (self.solved_world(), FeetTargets::<f32, { super::feet::MAX_LEGS }>::new());
        if let (member, _, Some(legs), _) = self.member(pose.rig().placement(), seconds) {
            let (mut member, mut models) = (member, Ancestry::new());
            member.world = &world;
            place_feet(&mut Alone(member), legs, &mut feet, |joint, _| {
                Similarity::nearest_to(&models.matrix(pose, joint))
            });
        }
        let parts = self.goals.feet.clone();

        let applied = self.with_pass(pose, &world, seconds, |pass| {
            for (entry, &index) in pass.entries.iter_mut().zip(&pass.plan.order) {
                if let Some(foot) = usize::from(index).checked_sub(FIRST_FOOT) {
                    let target = feet.of(parts[foot].part);
                    entry.resolved = ResolvedTarget::at(target.position.into(), target.rotation.into());
                }
            }
            pass.run()
        });
        self.progress.applied += applied;
    }

    pub(super) fn with_pass<R>(
        &mut self,
        pose: &mut Pose,
        world: &World,
        seconds: f32,
        body: impl FnOnce(&mut Pass) -> R,
    ) -> R {
        WorkingSet::with(
            self.working_set.as_deref_mut(),
            &self.plan,
            &mut self.goals,
            |(entries, tasks, claims), goals| {
                let mut pass = Pass {
                    pose,
                    models: Ancestry::new(),
                    plan: &self.plan,
                    entries,
                    tasks,
                    claims,
                    hooks: &mut self.hooks,
                    limits: self.limits.as_deref(),
                    limit_memory: &mut self.limit_memory,
                    world,
                    metre: self.metre,
                    setup: self.setup.as_deref(),
                    slides: &mut self.slides,
                    held: &mut self.held,
                    last_full_body: self.last_full_body.as_deref_mut(),
                    seconds,
                };
                let result = body(&mut pass);
                pass.entries
                    .iter()
                    .zip(&self.plan.order)
                    .for_each(|(entry, &index)| entry.store(goals, index.into()));
                result
            },
        )
    }
}

impl Pass<'_> {
    /// Returns how many goals had a say.
    fn run(&mut self) -> u32 {
        for at in 0..self.tasks.len() {
            let key = self.tasks[at].key;
            match (key.subject, !key.is_full_body() && self.resolve_targets(at)) {
                (_, false) => {}
                (Subject::Socket(socket), _) => self.slide(at, socket),
                _ => self.drive(at, merge::arbitrate),
            }
        }
        let mut is_disturbed = self.plan.has_overlaps || self.hooks.solver.is_some();
        if self.plan.has_overlaps {
            self.restore_higher_priorities();
        }
        if self.tasks.iter().any(|task| task.key.is_full_body()) {
            is_disturbed |= self.solve_full_body();
        }
        if let Some(limits) = self.limits.filter(|limits| limits.has_speed_limits()) {
            is_disturbed |= self.limit_speeds(limits);
        }
        self.measure(is_disturbed)
    }

    /// Brings the task's targets into character space, and says whether any is active.
    fn resolve_targets(&mut self, at: usize) -> bool {
        self.tasks[at].members.clone().filter(|&place| self.resolve_target(place)).count() > 0
    }

    /// Says whether the goal is active.
    fn resolve_target(&mut self, place: usize) -> bool {
        let (entry, placement) = (&self.entries[place], self.pose.rig().placement());
        let Some(known) = entry.known.as_ref().filter(|_| entry.state.is_active()) else {
            return entry.state.is_active();
        };
        let frame = match (entry.goal.frame, &known.anchor) {
            (frame, Some(Anchor { transform, space: Space::Own(joint), .. })) => {
                let joint = joint
                    .map_or(Affine3A::IDENTITY, |joint| self.models.matrix(self.pose, usize::from(joint)));
                let placed = affine::mul(&joint, transform);
                if let Frame::Socket(socket) = frame { self.slides.applied(socket, placed) } else { placed }
            }
            (Frame::Joint(joint), _) => self.models.matrix(self.pose, joint),
            _ => known.frame_off_body(&entry.goal, self.world, &placement),
        };
        self.entries[place].resolved =
            ResolvedTarget::new(&entry.goal, known.target, &frame, (self.world, self.metre), &placement);
        true
    }

    /// Loads a task's chain, lets `decide` merge its goals, and solves it if `decide` says so.
    fn drive(&mut self, at: usize, decide: impl FnOnce(MergeInputs, Vec3, &Affine3A) -> bool) {
        let (earlier, [task, ..]) = self.tasks.split_at_mut(at) else { return };
        let held = task.holds.map(|held| &earlier[held]);
        let held = held.filter(|held| held.merged.weight > 0.0 && held.merged.offset != Vec3::ZERO);
        let hold = held.map(|held| HeldEffector { span: held.key.span, merged: held.merged });
        let (key, span, owners) =
            (task.key, held.unwrap_or(task).key.span, held.unwrap_or(task).members.clone());
        let space = self.models.matrix(self.pose, self.pose.rig().skeleton().parent(span.root));
        let (mut chain, mut memories) =
            (PoseChain::new(space, TOLERANCE, self.seconds), LimitMemories::ByLimit(self.limit_memory));
        let loaded = chain.load(self.pose, span, self.limits, &mut memories);
        let mut end =
            if loaded.is_ok() { chain.end_transform() } else { self.models.matrix(self.pose, span.end) };
        let root = affine::point(&space, self.pose.local(span.root).translation.into()).into();

        // A chain's goals all keep its memory, so that it outlives any one of them.
        let leader =
            self.entries[owners.clone()].iter().max_by(|a, b| a.state.share.total_cmp(&b.state.share));
        let mut memory = leader.map_or_else(Default::default, |leader| leader.state.chain);
        let inputs = MergeInputs::new(task, self.entries, self.claims, self.hooks, self.seconds);
        if self.pose.while_read_only(|| decide(inputs, root, &end)) {
            let mut before = ArrayVec::<_, MAX_LINKS>::new();
            let joints = self.pose.rig().skeleton().lineage(span.end).take(span.links);
            before.extend(joints.map(|joint| (joint, self.pose.local(joint))));
            if let Some(outcome) = solve_by_host(self.hooks, key, &task.merged, self.pose) {
                self.models.forget_from(0);
                (task.outcome, end) = ((outcome, 1), self.models.matrix(self.pose, span.end));
            } else {
                let solved = loaded.and_then(|()| {
                    let skeleton = self.pose.rig().skeleton();
                    let outcome = task.merged.solve(key, hold.as_ref(), (&mut chain, &mut memory), skeleton);
                    chain.store(self.pose, &mut memories)?;
                    self.models.forget_from(span.root);
                    end = chain.end_transform();
                    let owners = self.entries[owners].iter_mut().filter(|entry| entry.state.weight() > 0.0);
                    owners.for_each(|entry| entry.state.chain = memory);
                    Ok(outcome)
                });
                task.outcome = solved.unwrap_or_else(|outcome| (outcome, 0));
            }
            before
                .iter()
                .for_each(|(joint, before)| self.held.record(*joint, before, &self.pose.local(*joint)));
        }
        task.end = Some(end);
        if let Some(held) = task.holds.and_then(|held| earlier[held].end.as_mut()) {
            *held = end;
        }
    }

    /// Says whether any joint was held back.
    fn limit_speeds(&mut self, limits: &Limits) -> bool {
        let (rig, mut was_slowed) = (self.pose.rig().clone(), false);
        limits.limit_speeds(self.pose, self.limit_memory, self.seconds.into(), |joint, before, after| {
            self.held.record(joint, before, after);
            was_slowed = true;
            for task in self.tasks.iter_mut().filter(|task| task.merged.weight > 0.0) {
                if rig.skeleton().is_above(joint, task.key.end()) && task.outcome.0 == Outcome::Reached {
                    task.outcome.0 = Outcome::Limited;
                }
            }
        });
        self.models.forget_from(0);
        was_slowed
    }
}

#[inline]
fn solve_by_host(hooks: &mut Hooks, key: ChainKey, merged: &MergedGoal, pose: &mut Pose) -> Option<Outcome> {
    let solver = hooks.solver.as_mut()?;
    let request = merged.request(key, pose.rig().skeleton(), &affine::invert(&pose.rig().placement())?);
    solver.solve(&request, pose)
}
