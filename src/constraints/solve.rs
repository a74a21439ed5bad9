//! One call of the stack: a solve, or the last one's correction held.

use super::entry::{Origin, Surroundings};
use super::models::Models;
use super::pass::Pass;
use super::{Constraints, Stage};
use crate::error::{Error, Result, require, require_non_negative, room_for};
use crate::pose::Pose;
use glam::Affine3A;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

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
        require_non_negative(delta_seconds, "the time step")?;
        if !Arc::ptr_eq(&self.rig, pose.rig()) && !self.rig.skeleton().has_same_joints(pose.rig().skeleton())
        {
            return Err(Error::WrongRig { what: "constraint stack" });
        }
        let StackSolveOptions { scratch, is_repeat } = options;
        let scratch = scratch.map(|scratch| room_for(scratch, pose.joint_count(), "matrices")).transpose()?;
        let has_scratch = scratch.is_some() || self.scratch.len() == pose.joint_count();
        require(
            has_scratch,
            "a stack that was created to be lent scratch memory",
            "given some in every solve",
        )?;

        let delta_seconds = if is_repeat { 0.0 } else { delta_seconds };
        if !is_repeat {
            self.start_frame(delta_seconds);
        }
        pose.corrected_by_stack(|pose| {
            self.hooks.modify(Stage::BeforeGoals, pose, delta_seconds);
            if self.progress.was_held {
                self.held.lay_over(pose);
            } else {
                self.solve_goals(pose, scratch);
            }
            self.hooks.modify(Stage::AfterGoals, pose, delta_seconds);
        });
        Ok(())
    }

    #[inline]
    fn start_frame(&mut self, delta_seconds: f64) {
        let progress = &mut self.progress;
        progress.skipped_seconds = (progress.skipped_seconds + delta_seconds).min(f32::MAX.into());
        progress.was_held = progress.wait > 0;
        progress.wait = if progress.was_held { progress.wait } else { progress.interval } - 1;
        self.frames.start_frame();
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
    fn solve_goals(&mut self, pose: &mut Pose, scratch: Option<&mut [[f32; 16]]>) {
        let skipped = std::mem::take(&mut self.progress.skipped_seconds) as f32;
        let seconds = if std::mem::take(&mut self.progress.settles) { f32::INFINITY } else { skipped };
        self.progress.applied = 0;
        self.held.changes.clear();
        let is_slowed = self.limits.as_ref().is_some_and(|limits| limits.has_speed_limits());
        if self.plan.is_stale || !self.plan.order.is_empty() || is_slowed {
            self.follow_goals(pose, seconds);
            self.solve_chains(pose, scratch, seconds);
        }
    }

    #[inline(never)]
    fn follow_goals(&mut self, pose: &Pose, seconds: f32) {
        let (skeleton, has_jumped) = (self.rig.skeleton(), self.state.follow(pose));
        if self.plan.is_stale {
            self.plan.rebuild(&self.entries, skeleton, &mut self.hooks.arbiter);
        }
        let (labels, frames, source) = (&self.labels, &self.frames, &mut self.hooks.frames);
        let mut surroundings = Surroundings { lod: self.progress.lod, labels, frames, source };
        let mut has_idle = false;
        for &index in &self.plan.order {
            let entry = &mut self.entries[index];
            let was_active = entry.weight() > 0.0;
            entry.follow(&mut surroundings, seconds);
            if has_jumped {
                entry.history.turn = Default::default();
            }
            has_idle |= was_active && entry.weight() == 0.0;
            self.plan.is_stale |= entry.is_spent();
        }
        if self.plan.is_stale {
            self.entries.retain(|entry| !entry.is_spent());
            self.plan.rebuild(&self.entries, skeleton, &mut self.hooks.arbiter);
        }
        if has_idle {
            self.drop_stale_state(false);
        }
    }

    #[inline(never)]
    fn solve_chains(&mut self, pose: &mut Pose, scratch: Option<&mut [[f32; 16]]>, seconds: f32) {
        self.held.start(pose);
        self.progress.solved_world = self.world.transform;
        let pass = Pass {
            pose,
            models: Models::new(scratch.unwrap_or(&mut self.scratch), &mut self.known_models),
            entries: &mut self.entries,
            plan: &mut self.plan,
            claims: &mut self.claims,
            hooks: &mut self.hooks,
            limits: self.limits.as_deref(),
            state: &mut self.state,
            world: &self.world,
            seconds,
        };
        self.progress.applied = pass.run();
        self.held.finish(pose);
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

    /// The level of detail; 0 is the finest.
    pub fn lod(&self) -> u32 {
        self.progress.lod
    }

    /// Sets the level of detail. Goals fade out of and into their ranges.
    pub fn set_lod(&mut self, lod: u32) {
        if std::mem::replace(&mut self.progress.lod, lod) != lod {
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

    /// How many goals had a say in the last solve.
    pub fn applied_count(&self) -> usize {
        self.progress.applied as usize
    }
}
