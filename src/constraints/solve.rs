//! One call of the stack: a solve, or the last one's correction held.

use super::entry::Origin;
use super::frame_resolver::FrameResolver;
use super::{Constraints, Neighbours, Stage};
use crate::error::{Error, Result, require, require_non_negative};
use crate::kernel::prefetch;
use crate::pose::Pose;
use glam::Affine3A;
use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

/// A frame of so many seconds is a jump in any case, and a correction is not faded in over it.
const LONGEST_SMOOTH_FRAME: f64 = 0.1;

/// The most frames over which the pose catches up when an interval ends.
const MOST_CAUGHT_UP: f64 = 16.0;

/// What one call of the stack may be given.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct StackSolveOptions<'a> {
    /// Room for a matrix for each joint. Only a stack created with `lends_scratch` demands it, and none uses it.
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
    /// A goal has faded out in the solve under way.
    pub(super) has_faded: bool,
    pub(super) applied: u32,
    pub(super) solved_world: Affine3A,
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
            has_faded: false,
            applied: 0,
            solved_world,
        }
    }
}

impl Progress {
    /// Without a time step, the last frame is repeated.
    #[inline]
    fn start_frame(&mut self, delta_seconds: Option<f64>) {
        let Some(delta_seconds) = delta_seconds else { return };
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
        self.require_scratch(options.scratch.map(|scratch| scratch.len()))?;
        self.solve_among(pose, delta_seconds, options.is_repeat, None)
    }

    /// Fails if too few matrices are lent to a solve, or none to a stack that was created to demand them.
    #[inline]
    pub(crate) fn require_scratch(&self, lent: Option<usize>) -> Result<()> {
        let needed = self.rig.skeleton().joint_count();
        match lent {
            Some(capacity) if capacity < needed => {
                Err(Error::BufferTooSmall { what: "matrices", needed, capacity })
            }
            _ => require(
                lent.is_some() || !self.demands_scratch,
                "a stack that was created to be lent scratch memory",
                "given some in every solve",
            ),
        }
    }

    /// Forgets the solvers' history after a jump in the pose. It does so at once, not in the next solve, so that
    /// a checkpoint taken on a held frame includes it.
    pub(crate) fn note_cut(&mut self) {
        self.cuts = None;
        self.limit_memory.fill(Default::default());
        self.goals.for_each_state(|state| state.forget_sides());
        self.last_full_body.iter_mut().for_each(|last| last.clear());
        self.stage_state.iter_mut().for_each(|stages| stages.note_cut());
    }

    #[inline(always)]
    pub(crate) fn solve_among(
        &mut self,
        pose: &mut Pose,
        delta_seconds: f64,
        is_repeat: bool,
        neighbours: Option<&dyn Neighbours>,
    ) -> Result<()> {
        require_non_negative(delta_seconds, "the time step")?;
        self.require_fit(pose)?;
        let seconds = (!is_repeat).then_some(delta_seconds);
        if self.is_idle && !pose.has_corrections() {
            self.progress.start_frame(seconds);
            if !self.progress.was_held {
                self.progress.take_seconds();
            }
        } else {
            self.correct(pose, seconds, neighbours);
        }
        Ok(())
    }

    /// Without `seconds`, it repeats the last call.
    #[inline(never)]
    fn correct(&mut self, pose: &mut Pose, seconds: Option<f64>, neighbours: Option<&dyn Neighbours>) {
        let follows_held_frames = self.progress.skipped_seconds > 0.0;
        self.start_call(seconds, Some(pose.cuts()));
        pose.corrected_by_stack(|pose| {
            self.hooks.modify(Stage::BeforeGoals, pose, seconds.unwrap_or(0.0));
            if self.progress.was_held {
                seconds.inspect(|_| self.held.advance());
                self.held.apply(pose);
            } else if self.progress.wait > 0 || follows_held_frames || self.held.is_crossfading() {
                self.solve_for_interval(pose, seconds, neighbours);
            } else {
                self.held.clear();
                self.solve_goals(pose, neighbours);
            }
            self.hooks.modify(Stage::AfterGoals, pose, seconds.unwrap_or(0.0));
            if self.has_stages() {
                self.run_stages_on(pose, seconds);
            }
        });
    }

    /// Lets time pass, notices a cut, and takes what has been fed for this call.
    #[inline]
    fn start_call(&mut self, seconds: Option<f64>, cuts: Option<u32>) {
        self.progress.start_frame(seconds);
        if self.cuts.zip(cuts).is_some_and(|(last, now)| last != now) {
            self.note_cut();
        }
        self.cuts = cuts;
        if seconds.is_none() {
            return;
        }
        self.frames.start_frame();
        self.feet.start_frame();
        if self.plan.has_tags || self.plan.is_stale {
            for entry in self.goals.entries.iter_mut() {
                if let Origin::Tag(feed) = &mut entry.origin {
                    feed.weight = feed.pending.take();
                }
            }
        }
    }

    /// A solve before or after held frames. If it has moved a fade or a glide, its correction is faded in over as
    /// many frames.
    #[inline(never)]
    fn solve_for_interval(
        &mut self,
        pose: &mut Pose,
        seconds: Option<f64>,
        neighbours: Option<&dyn Neighbours>,
    ) {
        let easing = |stack: &Self| {
            let mut hasher = fnv::FnvHasher::default();
            for index in stack.goals.indices().filter(|&index| stack.goals.get(index).1.weight() > 0.0) {
                let is_gliding = stack.goals.entry(index).is_some_and(|entry| !entry.glide.is_over());
                (stack.goals.get(index).1.weight().to_bits(), is_gliding).hash(&mut hasher);
            }
            hasher.finish()
        };
        let (before, settles) = (easing(self), self.progress.settles);
        let covered = seconds
            .map_or(0.0, |seconds| (self.progress.skipped_seconds / seconds).round().min(MOST_CAUGHT_UP));
        if settles {
            self.held.clear();
        }
        self.held.keep_previous(seconds.is_none());
        self.solve_goals(pose, neighbours);
        let is_gliding = self.goals.entries.iter().any(|(_, entry)| !entry.glide.is_over());
        let is_easing = !settles
            && seconds.is_some_and(|seconds| seconds < LONGEST_SMOOTH_FRAME)
            && (is_gliding || easing(self) != before);
        let frames =
            if self.progress.wait > 0 { self.progress.wait.saturating_add(1) } else { covered as u32 };
        self.held.fade_in(pose, if is_easing { frames } else { 0 });
    }

    #[inline]
    fn solve_goals(&mut self, pose: &mut Pose, neighbours: Option<&dyn Neighbours>) {
        // Planning calls the host's arbiter to rank the chains.
        let seconds = pose.while_read_only(|| self.start_solve());
        let roots = self.plan.roots;
        if roots > 0 {
            self.follow_goals(0..roots, Some(pose), neighbours, seconds);
            self.suggest_root(pose, seconds);
            let has_say = |&&index: &&u16| self.goals.get(index.into()).1.share > 0.0;
            self.progress.applied = self.plan.order[..roots].iter().filter(has_say).count() as u32;
        }
        self.follow_goals(roots..self.plan.order.len(), Some(pose), neighbours, seconds);
        if self.plan.is_stale {
            pose.while_read_only(|| self.replan());
        }
        if !(self.suits_lanes() && (self.plan.order.is_empty() || self.solve_in_one_lane(pose, seconds))) {
            self.solve_generally(pose, seconds);
        }
        pose.while_read_only(|| self.finish_solve());
    }

    #[inline]
    fn suits_lanes(&self) -> bool {
        let has_speed_limits = self.limits.as_ref().is_some_and(|limits| limits.has_speed_limits());
        self.plan.shape != 0
            && self.hooks.arbiter.is_none()
            && self.hooks.solver.is_none()
            && !has_speed_limits
    }

    /// Equal for stacks whose next calls can be [solved together](Constraints::solve_together), and zero for one
    /// that needs a pose to itself.
    #[inline]
    pub(crate) fn lane_shape(&mut self) -> u64 {
        let is_plain = self.progress.wait == 0
            && !self.progress.was_held
            && self.progress.interval == 1
            && !self.held.is_crossfading();
        // A frame callback may read the poses of other characters, which must be finished by then.
        if !is_plain
            || !self.hooks.modifiers.is_empty()
            || self.hooks.frames.is_some()
            || self.hooks.arbiter.is_some()
        {
            return 0;
        }
        if self.plan.is_stale {
            self.replan();
        }
        if !self.suits_lanes() || self.is_scheduled() {
            return 0;
        }
        let setup = self
            .setup
            .as_ref()
            .filter(|_| !self.feet.is_empty())
            .map_or(0, |setup| Arc::as_ptr(setup).addr());
        let limits = self.limits.as_ref().map_or(0, |limits| Arc::as_ptr(limits).addr());
        (self.plan.shape
            ^ (setup as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            ^ (limits as u64).rotate_left(20))
        .max(1)
    }

    /// What a call does before the solvers run, for a stack that has a lane shape. Returns the seconds to solve for.
    pub(super) fn start_in_lanes(&mut self, seconds: Option<f64>, cuts: Option<u32>) -> f32 {
        self.start_call(seconds, cuts);
        self.stage_state.iter().for_each(|stages| stages.prefetch());
        self.held.clear();
        let seconds = self.start_solve();
        self.follow_goals(0..self.plan.order.len(), None, None, seconds);
        seconds
    }

    /// Returns the seconds that the solve covers.
    #[inline]
    fn start_solve(&mut self) -> f32 {
        if self.plan.is_stale {
            self.replan();
        }
        self.slides.list.clear();
        (self.root.suggestion, self.progress.applied) = (None, 0);
        self.progress.take_seconds()
    }

    #[inline]
    fn follow_goals(
        &mut self,
        places: Range<usize>,
        pose: Option<&mut Pose>,
        neighbours: Option<&dyn Neighbours>,
        seconds: f32,
    ) {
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
        for &index in
            self.plan.order[places].iter().filter(|&&index| usize::from(index) < super::goals::FIRST_FOOT)
        {
            let entry = &mut self.goals.entries[index.into()];
            let target_joint = entry.target_joint();
            self.progress.has_faded |= entry.follow(&mut resolver, seconds) || entry.is_finished();
            self.plan.is_stale |= entry.target_joint() != target_joint;
        }
    }

    /// Removes the goals that have faded out for good.
    #[inline]
    pub(super) fn finish_solve(&mut self) {
        (self.has_stale_sites, self.progress.solved_world) = (false, self.placement());
        if std::mem::take(&mut self.progress.has_faded) {
            let count = self.goals.count();
            self.goals.entries.retain(|entry| !entry.is_finished());
            if self.goals.count() < count {
                self.replan();
            }
            self.drop_stale_state(false);
        }
        self.is_idle = self.plan.order.is_empty()
            && self.hooks.modifiers.is_empty()
            && !self.has_stages()
            && self.frames.provided_count() == 0
            && !self.limits.as_ref().is_some_and(|limits| limits.has_speed_limits());
    }

    /// Drops what the limits remember of the joints that no goal is moving. The rest keeps them from flipping.
    #[cold]
    fn drop_stale_state(&mut self, with_speeds: bool) {
        let (skeleton, goals) = (self.rig.skeleton(), &self.goals);
        let limits = self.limits.iter().flat_map(|limits| limits.joint_limits());
        for (limit, memory) in limits.zip(&mut self.limit_memory) {
            let moves_it = |index: usize| {
                let key = goals.key(index);
                goals.get(index).1.weight() > 0.0
                    && limit.joint >= key.root()
                    && skeleton.is_above(limit.joint, key.end())
            };
            if *memory != Default::default() && !goals.indices().any(moves_it) {
                if with_speeds { *memory = Default::default() } else { memory.forget_sides() }
            }
        }
    }

    /// Starts fetching what a solve reads outside the struct.
    #[inline(always)]
    pub(crate) fn prefetch(&self) {
        prefetch(&self.plan.order[..]);
        prefetch(&self.plan.tasks[..]);
        prefetch(&self.goals.foot_states[..]);
        prefetch(&self.held.deltas[..]);
        self.prefetch_inputs();
    }

    /// The part of that which the host sets in each frame.
    #[inline(always)]
    pub(crate) fn prefetch_inputs(&self) {
        prefetch(self.goals.entries.values().get(..1).unwrap_or_default());
        self.feet.prefetch();
    }

    /// Makes the next call a solve in which every fade and glide finishes, as after a cut.
    pub fn settle(&mut self) {
        (self.progress.settles, self.progress.wait) = (true, 0);
        self.stage_state.iter_mut().for_each(|stages| stages.settle());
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
        self.service
    }

    /// How many goals had a say in the last solve.
    pub fn applied_count(&self) -> usize {
        self.progress.applied as usize
    }
}
