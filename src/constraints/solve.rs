//! One call of the stack: a solve, or the last one's correction held.

use super::entry::Origin;
use super::frame_resolver::FrameResolver;
use super::model_cache::ModelCache;
use super::pass::Pass;
use super::resolved_target::World;
use super::{Constraints, Neighbours, Stage};
use crate::error::{Error, Result, require, require_non_negative};
use crate::pose::Pose;
use glam::Affine3A;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What one call of the stack may be given.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct StackSolveOptions<'a> {
    /// Room for a matrix for each joint, in place of the stack's own. What it holds afterwards is unspecified.
    pub scratch: Option<&'a mut [[f32; 16]]>,
    /// Solves the last call's frame again: no time passes, its tags and provided frames still count, and a
    /// held frame stays held.
    pub is_repeat: bool,
}

/// Where the stack stands between two calls.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[repr(C)]
pub(super) struct Progress {
    pub(super) lod: u32,
    pub(super) importance: f32,
    pub(super) interval: u32,
    /// Calls to hold before the next solve.
    wait: u32,
    pub(super) skipped_seconds: f64,
    was_held: bool,
    settles: bool,
    applied: u32,
    pub(super) solved_world: Affine3A,
}

/// What a governor remembers of a stack.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct GovernorState {
    /// The frame of the governor's cycle in which it is solved, however little it gets.
    pub(crate) base_frame: Option<u8>,
    /// Its steps above the floor.
    pub(crate) steps: u8,
    pub(crate) service: Service,
}

/// How much a governor has given a character.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Service {
    /// Every frame, at the finest LOD.
    #[default]
    Full,
    /// Less than that.
    Reduced,
    /// The least that it may get.
    Floor,
}

impl Default for Progress {
    fn default() -> Self {
        let (was_held, settles, solved_world) = (false, false, Affine3A::IDENTITY);
        Self {
            lod: 0,
            importance: 1.0,
            interval: 1,
            wait: 0,
            skipped_seconds: 0.0,
            was_held,
            settles,
            applied: 0,
            solved_world,
        }
    }
}

impl Progress {
    #[inline]
    fn start_frame(&mut self, delta_seconds: f64) {
        self.skipped_seconds = (self.skipped_seconds + delta_seconds).min(f32::MAX.into());
        self.was_held = self.wait > 0;
        self.wait = if self.was_held { self.wait } else { self.interval } - 1;
    }

    /// The time that a solve has to cover.
    #[inline]
    fn take_seconds(&mut self) -> f32 {
        let skipped = std::mem::take(&mut self.skipped_seconds) as f32;
        if std::mem::take(&mut self.settles) { f32::INFINITY } else { skipped }
    }

    pub(super) fn restart(&mut self) {
        *self =
            Self { lod: self.lod, importance: self.importance, interval: self.interval, ..Self::default() };
    }
}

impl Constraints {
    /// Corrects the pose. It first takes off what a stack last did to it, so solving twice never compounds.
    #[inline]
    pub fn solve(&mut self, pose: &mut Pose, delta_seconds: f64) -> Result<()> {
        self.solve_with(pose, delta_seconds, StackSolveOptions::default())
    }

    /// As [`Constraints::solve`], with options.
    #[inline(always)]
    pub fn solve_with(
        &mut self,
        pose: &mut Pose,
        delta_seconds: f64,
        options: StackSolveOptions,
    ) -> Result<()> {
        require(
            !self.is_scheduled(),
            "a stack that a scheduler has claimed",
            "solved through that scheduler",
        )?;
        self.solve_among(pose, delta_seconds, options, None)
    }

    /// Fails unless a solve has scratch memory: the stack's own, or as many matrices as are lent to it.
    #[inline]
    pub(crate) fn require_scratch(&self, lent: Option<usize>) -> Result<()> {
        let needed = self.rig.skeleton().joint_count();
        match lent {
            Some(capacity) if capacity < needed => {
                Err(Error::BufferTooSmall { what: "matrices", needed, capacity })
            }
            _ => require(
                lent.is_some() || self.scratch.len() == needed,
                "a stack that was created to be lent scratch memory",
                "given some in every solve",
            ),
        }
    }

    /// Forgets the solvers' history after a jump in the pose. It does so at once, not in the next solve, so that
    /// a checkpoint taken on a held frame includes it.
    pub(crate) fn note_cut(&mut self) {
        self.state.reset();
        self.state.cuts = None;
        self.forget_turns();
    }

    fn forget_turns(&mut self) {
        self.entries.retain(|entry| {
            entry.history.turn = Default::default();
            true
        });
    }

    #[inline(always)]
    pub(crate) fn solve_among(
        &mut self,
        pose: &mut Pose,
        delta_seconds: f64,
        options: StackSolveOptions,
        neighbours: Option<&dyn Neighbours>,
    ) -> Result<()> {
        require_non_negative(delta_seconds, "the time step")?;
        self.require_fit(pose)?;
        let StackSolveOptions { scratch, is_repeat } = options;
        self.require_scratch(scratch.as_deref().map(<[_]>::len))?;
        let scratch = scratch.map(|scratch| &mut scratch[..pose.joint_count()]);

        let delta_seconds = if is_repeat { 0.0 } else { delta_seconds };
        if !is_repeat {
            self.progress.start_frame(delta_seconds);
        }
        if self.is_idle && pose.corrections().is_empty() {
            if !self.progress.was_held {
                self.progress.take_seconds();
            }
        } else {
            self.correct(pose, delta_seconds, StackSolveOptions { scratch, is_repeat }, neighbours);
        }
        Ok(())
    }

    #[inline(never)]
    fn correct(
        &mut self,
        pose: &mut Pose,
        delta_seconds: f64,
        options: StackSolveOptions,
        neighbours: Option<&dyn Neighbours>,
    ) {
        if self.state.follow(pose) {
            self.forget_turns();
        }
        if !options.is_repeat {
            self.take_feeds();
        }
        pose.corrected_by_stack(|pose| {
            self.hooks.modify(Stage::BeforeGoals, pose, delta_seconds);
            if self.progress.was_held {
                self.held.apply(pose);
            } else {
                self.solve_goals(pose, options.scratch, neighbours);
            }
            self.hooks.modify(Stage::AfterGoals, pose, delta_seconds);
        });
    }

    #[inline]
    fn take_feeds(&mut self) {
        self.frames.start_frame();
        self.feet.start_frame();
        if self.plan.has_tags || self.plan.is_stale {
            self.entries.retain(|entry| {
                if let Origin::Tag(feed) = &mut entry.origin {
                    feed.weight = feed.pending.take();
                }
                true
            });
        }
    }

    #[inline]
    fn solve_goals(
        &mut self,
        pose: &mut Pose,
        mut scratch: Option<&mut [[f32; 16]]>,
        neighbours: Option<&dyn Neighbours>,
    ) {
        let seconds = self.progress.take_seconds();

        if self.plan.is_stale {
            self.replan();
        }
        self.slides.list.clear();
        self.root.suggestion = None;
        let roots = self.plan.roots;
        if roots > 0 {
            self.follow_goals(0..roots, pose, neighbours, seconds);
            self.suggest_root(pose, scratch.as_deref_mut(), seconds);
        }
        if !self.feet.is_empty() {
            self.place_feet(pose, scratch.as_deref_mut(), seconds);
        }
        let has_faded = self.follow_goals(roots..self.plan.order.len(), pose, neighbours, seconds);
        self.has_stale_sites = false;
        if self.plan.is_stale {
            self.entries.retain(|entry| !entry.is_finished());
            self.replan();
        }
        if has_faded {
            self.drop_stale_state(false);
        }

        let world = self.solved_world();
        self.held.start(pose);
        self.progress.solved_world = world.transform;
        let on_root = self.plan.order[..self.plan.roots]
            .iter()
            .filter(|&&index| self.entries[index].share > 0.0)
            .count();
        self.progress.applied = on_root as u32 + self.pass(pose, scratch, &world, seconds).run();
        self.held.finish(pose);
        self.is_idle = self.plan.order.is_empty()
            && self.hooks.modifiers.is_empty()
            && self.frames.provided_count() == 0
            && !self.limits.as_ref().is_some_and(|limits| limits.has_speed_limits());
    }

    /// Says whether any has just faded out.
    #[inline]
    fn follow_goals(
        &mut self,
        places: Range<usize>,
        pose: &Pose,
        neighbours: Option<&dyn Neighbours>,
        seconds: f32,
    ) -> bool {
        let mut resolver = FrameResolver {
            lod: self.progress.lod,
            labels: &self.labels,
            frames: &self.frames,
            source: &mut self.hooks.frames,
            setup: self.setup.as_deref(),
            has_stale_sites: self.has_stale_sites,
            neighbours,
            pose,
        };
        let mut has_faded = false;
        for &index in &self.plan.order[places] {
            let entry = &mut self.entries[index];
            let (was_active, target_joint) = (entry.weight() > 0.0, entry.target_joint());
            entry.follow(&mut resolver, seconds);
            has_faded |= was_active && entry.weight() == 0.0;
            self.plan.is_stale |= entry.is_finished() || entry.target_joint() != target_joint;
        }
        has_faded
    }

    #[inline(always)]
    pub(super) fn pass<'a>(
        &'a mut self,
        pose: &'a mut Pose,
        scratch: Option<&'a mut [[f32; 16]]>,
        world: &'a World,
        seconds: f32,
    ) -> Pass<'a> {
        Pass {
            pose,
            models: ModelCache::new(scratch.unwrap_or(&mut self.scratch), &mut self.known_models),
            entries: &mut self.entries,
            plan: &mut self.plan,
            claims: &mut self.claims,
            hooks: &mut self.hooks,
            limits: self.limits.as_deref(),
            state: &mut self.state,
            world,
            metre: self.metre,
            setup: self.setup.as_deref(),
            slides: &mut self.slides,
            seconds,
        }
    }

    /// Drops what the solvers remember of the joints that no goal is moving. The rest keeps them from flipping.
    #[cold]
    fn drop_stale_state(&mut self, with_speeds: bool) {
        let skeleton = self.rig.skeleton();
        for (joint, memory) in self.state.joints.iter_mut().enumerate() {
            let moves_it = |(_, entry): (_, &super::entry::Entry)| {
                entry.weight() > 0.0 && joint >= entry.key.root() && skeleton.is_above(joint, entry.key.end())
            };
            if *memory != Default::default() && !self.entries.iter().any(moves_it) {
                if with_speeds { *memory = Default::default() } else { memory.forget_sides() }
            }
        }
    }

    /// Makes the next call a solve in which every fade and glide finishes, as after a cut.
    pub fn settle(&mut self) {
        (self.progress.settles, self.progress.wait) = (true, 0);
    }

    pub(crate) fn is_settling(&self) -> bool {
        self.progress.settles
    }

    /// The level of detail; 0 is the finest.
    pub fn lod(&self) -> u32 {
        self.progress.lod
    }

    /// Sets the level of detail. Goals fade out of and into their ranges.
    pub fn set_lod(&mut self, lod: u32) {
        if std::mem::replace(&mut self.progress.lod, lod) != lod {
            self.has_stale_sites = true;
            self.drop_stale_state(true);
        }
    }

    /// One call in this many solves.
    pub fn interval(&self) -> u32 {
        self.progress.interval
    }

    /// Solves in one call of `frames`, and in the others lays the last correction over the live animation.
    pub fn set_interval(&mut self, frames: u32) -> Result<()> {
        require(frames > 0, "the solve interval", "1 or more")?;
        (self.progress.interval, self.progress.wait) = (frames, self.progress.wait.min(frames - 1));
        Ok(())
    }

    /// Holds this many calls before the next solve, so that characters with one interval can take turns.
    pub fn set_frames_until_solve(&mut self, frames: u32) {
        self.progress.wait = frames;
    }

    /// The number of calls that will be held before the next solve.
    pub fn frames_until_solve(&self) -> u32 {
        self.progress.wait
    }

    /// Whether the last call held the correction instead of solving.
    pub fn was_held(&self) -> bool {
        self.progress.was_held
    }

    /// What a governor last gave it; full if none has.
    pub fn service(&self) -> Service {
        self.service.service
    }

    /// How many goals had a say in the last solve.
    pub fn applied_count(&self) -> usize {
        self.progress.applied as usize
    }
}
