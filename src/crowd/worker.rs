//! Takes one character after another from control to palette, in the scratch memory of one range.

use super::character::NO_SCHEDULER;
use super::lane_buckets::{LaneBuckets, PaletteSink};
use super::lod::LodAction;
use super::sharing::{InputCache, SharedPalette};
use super::{BatchEvent, BatchOptions, BatchReport, Character, Motion, Sharing};
use crate::error::{Error, Result};
use crate::kernel::Kernels;
use crate::memory;
use std::ops::Range;

#[derive(Debug)]
pub(super) struct Failure {
    pub(super) error: Error,
    /// It was ticked before its group failed, so its events are still owed.
    pub(super) has_advanced: bool,
}

/// Aligned so that no two threads write to one pair of cache lines.
#[derive(Debug)]
#[repr(align(128))]
pub(super) struct Worker {
    kernels: Kernels,
    joint_capacity: usize,
    event_capacity: usize,
    buckets: LaneBuckets,
    input_cache: Option<InputCache>,
    pub(super) events: Vec<BatchEvent>,
    pub(super) report: BatchReport,
    pub(super) range: Range<usize>,
    pub(super) is_done: bool,
}

impl Worker {
    pub(super) fn new(kernels: Kernels, options: &BatchOptions) -> Result<Self> {
        let BatchOptions { character_capacity, joint_capacity, event_capacity, sharing, .. } = *options;
        Ok(Self {
            kernels,
            joint_capacity,
            event_capacity,
            buckets: LaneBuckets::new(kernels, joint_capacity)?,
            input_cache: (sharing != Sharing::Off)
                .then(|| InputCache::new(character_capacity))
                .transpose()?,
            events: memory::reserved(event_capacity)?,
            report: BatchReport::default(),
            range: 0..0,
            is_done: true,
        })
    }

    pub(super) fn open(&mut self, range: Range<usize>) {
        if !self.is_done {
            self.buckets.clear();
        }
        self.input_cache.iter_mut().for_each(InputCache::clear);
        (self.report, self.range, self.is_done) = (BatchReport::default(), range, false);
    }

    pub(super) fn close(&mut self, sink: &mut PaletteSink) {
        self.buckets.close(sink);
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

    pub(super) fn pose_claimed(&mut self, character: &mut Character) -> Result<()> {
        character.evaluate_pose(0.0, &mut self.buckets.matrices)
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
                    graph: animator.graph().clone(),
                });
            }
        }
    }

    /// Does all that is left to do for a character, unless another's palette can serve it.
    #[inline(always)]
    pub(super) fn take(
        &mut self,
        character: &mut Character,
        place: usize,
        is_grouped: bool,
        sink: &mut PaletteSink,
        seconds: f64,
    ) -> Result<Option<SharedPalette>> {
        let is_posed = character.is_scheduled();
        if !is_posed {
            self.start(character, sink, seconds)?;
        } else if !is_grouped {
            return Err(NO_SCHEDULER);
        }
        self.take_events(character, place);
        let keeps_full_rate = is_posed || matches!(character.motion, Motion::Posed);
        let action = match &mut character.lod {
            Some(lod) => lod.start_frame(&character.motion, seconds, keeps_full_rate),
            None => LodAction::Evaluate(seconds.abs()),
        };
        if action == LodAction::Leave {
            return Ok(None);
        }
        let (rig, joints) = (character.shown_rig()?, character.lod.as_ref().and_then(|lod| lod.joints()));
        if character.is_palette_only() {
            let source =
                self.input_cache.as_mut().and_then(|input_cache| input_cache.find(character, rig, place));
            let length = (rig.skeleton().joint_count() * sink.palettes.entry) as u32;
            let play = |playing| self.buckets.play(rig, joints, &playing, place, sink);
            if source.is_some() || character.playing().is_some_and(play) {
                character.pass_unposed(self.kernels);
                *if source.is_some() { &mut self.report.shared } else { &mut self.report.evaluated } += 1;
                return Ok(source.map(|source| SharedPalette { source: source as u32, length }));
            }
        }
        let bucket = self.buckets.find(rig, joints, sink);
        self.pose(character, action, is_posed, bucket)?;
        self.buckets.add(bucket, place, sink);
        Ok(None)
    }

    /// Puts the pose that a character is to show into a bucket.
    fn pose(
        &mut self,
        character: &mut Character,
        action: LodAction,
        is_posed: bool,
        bucket: usize,
    ) -> Result<()> {
        if let (LodAction::Evaluate(seconds), false, Some(_)) = (action, is_posed, &character.pose) {
            character.evaluate_pose(seconds, &mut self.buckets.matrices)?;
        }
        let (rig, local) = self.buckets.next(bucket);
        let mut is_shown = action != LodAction::Show;
        if is_shown {
            match &character.pose {
                Some(pose) => local.copy_from_slice(pose.groups()),
                None => character.evaluate_palette_only(self.kernels, rig.skeleton(), local),
            }
            is_shown = !character.lod.as_mut().is_some_and(|lod| lod.keep(self.kernels, local));
            self.report.evaluated += 1;
        }
        if let Some(lod) = character.lod.as_ref().filter(|_| !is_shown) {
            lod.show(self.kernels, local);
            character.pose.iter_mut().for_each(|pose| pose.rewrite().1.copy_from_slice(local));
        }
        Ok(())
    }
}
