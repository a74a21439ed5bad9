//! The tick stage, and the scratch memory of one range.

use super::lane_buckets::{LaneBuckets, LaneTraits, Member};
use super::lod::LodAction;
use super::palettes::PaletteSink;
use super::pose_inputs::PoseInputs;
use super::sharing::{InputCache, SharedPalette};
use super::stages::StageScratch;
use super::{BatchEvent, BatchOptions, BatchReport, Character, Motion, Sharing};
use crate::error::{Error, Result};
use crate::kernel::Kernels;
use crate::memory;
use crate::pose::ops::Op;
use std::ops::Range;

#[derive(Debug)]
pub(super) struct Failure {
    pub(super) error: Error,
    /// It was ticked before its group failed, so its events are still owed.
    pub(super) has_advanced: bool,
}

/// What has become of a ticked character.
pub(super) enum Routed {
    /// It waits in a bucket, or needs nothing more in this frame.
    Done,
    Shared(SharedPalette),
    /// It must be posed and solved at once, for so many seconds.
    SolveNow(f64),
}

/// Aligned so that no two threads write to one pair of cache lines.
#[derive(Debug)]
#[repr(align(128))]
pub(super) struct Worker {
    kernels: Kernels,
    joint_capacity: usize,
    event_capacity: usize,
    pub(super) buckets: LaneBuckets,
    pub(super) scratch: StageScratch,
    input_cache: Option<InputCache>,
    pub(super) events: Vec<BatchEvent>,
    pub(super) report: BatchReport,
    pub(super) range: Range<usize>,
    pub(super) is_done: bool,
    /// Neighbours tend to be alike, so this says whether looking ahead for animators and stacks is worth its cost.
    pub(super) last_had_animator: bool,
}

impl Worker {
    pub(super) fn new(kernels: Kernels, options: &BatchOptions) -> Result<Self> {
        let BatchOptions { character_capacity, joint_capacity, event_capacity, sharing, .. } = *options;
        Ok(Self {
            kernels,
            joint_capacity,
            event_capacity,
            buckets: LaneBuckets::new(kernels, joint_capacity)?,
            scratch: StageScratch::new(kernels, joint_capacity)?,
            input_cache: (sharing != Sharing::Off)
                .then(|| InputCache::new(character_capacity))
                .transpose()?,
            events: memory::reserved(event_capacity)?,
            report: BatchReport::default(),
            range: 0..0,
            is_done: true,
            last_had_animator: false,
        })
    }

    pub(super) fn open(&mut self, range: Range<usize>) {
        if !self.is_done {
            self.buckets.clear();
        }
        self.input_cache.iter_mut().for_each(InputCache::clear);
        (self.report, self.range, self.is_done) = (BatchReport::default(), range, false);
    }

    pub(super) fn close(&mut self) {
        self.buckets.clear();
        self.scratch.release_assets();
        self.is_done = true;
    }

    #[cold]
    pub(super) fn fail(&mut self, place: &mut Option<Failure>, failure: Failure) {
        self.report.failed += usize::from(place.replace(failure).is_none());
    }

    /// Checks a character, and moves its time on.
    #[inline(always)]
    pub(super) fn start(&self, character: &mut Character, sink: &PaletteSink, seconds: f64) -> Result<()> {
        let skeleton = character.shown_rig()?.skeleton();
        if skeleton.joint_count() > self.joint_capacity {
            return Err(Error::CapacityExceeded { what: "joint", capacity: self.joint_capacity });
        }
        sink.palettes.require_stride(skeleton.joint_count())?;
        character.check(skeleton, seconds)?;
        character.advance(seconds)
    }

    #[inline(always)]
    pub(super) fn take_events(&mut self, character: &Character, place: usize) {
        let Motion::Animator(animator) = &character.motion else { return };
        for &event in animator.events() {
            self.report.events += 1;
            if self.events.len() < self.event_capacity {
                self.events.push(BatchEvent {
                    character: self.range.start + place,
                    event,
                    graph: animator.graph_of_event(&event).clone(),
                });
            }
        }
    }

    /// Takes a ticked character's events, and leaves it in a bucket unless something else is to become of it.
    #[inline(always)]
    pub(super) fn route(
        &mut self,
        character: &mut Character,
        place: usize,
        is_grouped: bool,
        sink: &PaletteSink,
        seconds: f64,
    ) -> Result<Routed> {
        let is_solved = character.is_scheduled();
        self.last_had_animator =
            matches!(character.motion, Motion::Animator(_)) || character.constraints.is_some();
        self.take_events(character, place);

        let keeps_full_rate = is_solved || matches!(character.motion, Motion::Posed);
        let action = match &mut character.lod {
            Some(lod) => lod.start_frame(&character.motion, seconds, keeps_full_rate),
            None => LodAction::Evaluate(seconds.abs()),
        };
        match action {
            LodAction::Leave => Ok(Routed::Done),
            LodAction::Evaluate(seconds) if !is_solved => {
                character.feed_stack()?;
                if character.can_wait(is_grouped) {
                    return self.enqueue(character, Member::new(place, seconds), sink);
                } else if character.is_in_solve_stage() {
                    return Ok(Routed::SolveNow(seconds));
                }
                self.show_now(character, action, place).map(|()| Routed::Done)
            }
            _ => self.show_now(character, action, place).map(|()| Routed::Done),
        }
    }

    /// Leaves the other stages to the character's lane group.
    #[inline(always)]
    fn enqueue(&mut self, character: &mut Character, member: Member, sink: &PaletteSink) -> Result<Routed> {
        let solve_shape = character.solve_shape();
        let (traits, mut ops) = (LaneTraits::of(character, solve_shape)?, [Op::Rest; 3]);
        let (mut shared, mut is_queued) = (None, false);
        if let Some(inputs) = PoseInputs::of(character, &mut ops) {
            if let (Some(cache), 0) = (&mut self.input_cache, traits.solve_shape) {
                let length = (traits.rig.skeleton().joint_count() * sink.palettes.entry) as u32;
                let source = cache.find(&inputs, traits.rig, traits.joints, member.place as usize);
                shared = source.map(|source| SharedPalette { source: source as u32, length });
            }
            is_queued = shared.is_some() || self.buckets.add_by_list(traits, &inputs, member);
        }
        if !is_queued {
            self.pose_alone(character, member)?;
        }
        if solve_shape == 0 {
            character.finish_unsolved(&[]);
        }
        if let Some(lod) = &mut character.lod {
            lod.keep(self.kernels, &[]);
        }
        *if shared.is_some() { &mut self.report.shared } else { &mut self.report.evaluated } += 1;
        Ok(shared.map_or(Routed::Done, Routed::Shared))
    }

    /// The pose stage of a character that shares its clips with too few others. It joins a lane group after it.
    #[inline(always)]
    pub(super) fn pose_alone(&mut self, character: &mut Character, member: Member) -> Result<()> {
        let solve_shape = character.solve_shape();
        let bucket = self.buckets.find_posed(LaneTraits::of(character, solve_shape)?);
        let (rig, local) = self.buckets.next_pose(bucket);
        character.write_joints(self.kernels, rig.skeleton(), local);
        self.buckets.add_posed(bucket, member);
        Ok(())
    }

    /// Has a character that could not wait join a lane group for its palette. If it has a part in the solve stage
    /// and is evaluated in this frame, it has been solved.
    pub(super) fn show_now(
        &mut self,
        character: &mut Character,
        action: LodAction,
        place: usize,
    ) -> Result<()> {
        let bucket = self.buckets.find_posed(LaneTraits::of(character, 0)?);
        let (rig, local) = self.buckets.next_pose(bucket);
        let mut is_shown = action != LodAction::Show;
        if is_shown {
            match &character.pose {
                Some(pose) => local.copy_from_slice(pose.groups()),
                None if character.constraints.is_some() => local.copy_from_slice(self.scratch.spare.groups()),
                None => {
                    character.write_joints(self.kernels, rig.skeleton(), local);
                    character.finish_unsolved(local);
                }
            }
            is_shown = !character.lod.as_mut().is_some_and(|lod| lod.keep(self.kernels, local));
            self.report.evaluated += 1;
        }
        if let Some(lod) = character.lod.as_ref().filter(|_| !is_shown) {
            lod.show(self.kernels, local);
            character.pose.iter_mut().for_each(|pose| pose.rewrite().1.copy_from_slice(local));
        }
        self.buckets.add_posed(bucket, Member::new(place, 0.0));
        Ok(())
    }
}
