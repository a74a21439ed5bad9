//! What a batch is given for each character.

use super::{Group, Lod, StageGroup};
use crate::animator::Animator;
use crate::asset::{Rig, Skeleton};
use crate::constraints::Constraints;
use crate::error::{Error, Result, require, require_fraction};
use crate::kernel::{Kernels, RotationBlend};
use crate::math::JointGroup;
use crate::pose::workspace::Method;
use crate::pose::{Playhead, Pose};
use std::sync::Arc;

type WriteJoints<'a> = &'a dyn Fn(&mut [JointGroup]);

/// What moves a character.
#[derive(Debug)]
#[non_exhaustive]
pub enum Motion<'a> {
    /// A playhead, which is advanced and sampled.
    Clip(&'a mut Playhead),
    /// Two playheads, which are advanced and blended, and the weight of the second.
    Blend(&'a mut Playhead, &'a mut Playhead, f32),
    /// An animator, which is ticked and evaluated.
    Animator(&'a mut Animator),
    /// The character's pose is taken as the host has set it.
    Posed,
}

/// One character's objects, lent to a batch.
#[derive(Debug)]
#[non_exhaustive]
pub struct Character<'a> {
    /// What moves it.
    pub motion: Motion<'a>,
    /// The rig for its palette, unless it has a pose. `None` uses the animator's.
    pub rig: Option<&'a Arc<Rig>>,
    /// Keeps the result for the host to read. Without a pose, the batch's scratch memory is used.
    pub pose: Option<&'a mut Pose>,
    /// Solved before the palette is written. One that a scheduler has claimed needs a pose.
    pub constraints: Option<&'a mut Constraints>,
    /// Its level of detail.
    pub lod: Option<&'a mut Lod>,
}

/// The host's own type for a character.
pub trait Actor: Sized {
    /// Calls `body` with the character's objects. An error marks the character as bad. It is called for each
    /// stage that needs them, so several times in a frame.
    fn lend<R>(&mut self, body: impl FnOnce(Character) -> Result<R>) -> Result<R>;

    /// Characters with the same non-zero group number stay in one range, and are evaluated in order.
    fn group(&self) -> u64 {
        0
    }

    /// Called a little before [`Actor::lend`], to start fetching objects that lie elsewhere in memory.
    fn prefetch(&self) {}

    /// Whether the host acts between the stages, through the three functions that follow. It must be the same for
    /// all characters of a frame.
    fn acts_between_stages(&self) -> bool {
        false
    }

    /// Called just before the character's tick, to set its parameters. An error marks it as bad.
    fn before_tick(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called for a few characters at a time once they are ticked: the moment to apply their root motion, and to give
    /// their stacks the new world transforms.
    fn after_tick(_: &mut StageGroup<Self>) {}

    /// Called for a few characters with a pose or a stack, once they are posed and before they are solved: the moment
    /// to cast rays at their foot probes, move goals and edit their poses. It is left out in a frame that a
    /// character's level of detail skips.
    fn after_pose(_: &mut StageGroup<Self>) {}

    /// Called after posing the members of a group whose stacks a scheduler has claimed. It must find that
    /// scheduler and pass it to [`Group::solve`].
    fn solve_group(_: &mut Group<Self>) -> Result<()> {
        Err(NO_SCHEDULER)
    }
}

pub(crate) const NO_SCHEDULER: Error =
    Error::InvalidArgument { what: "a character whose stack is claimed", expected: "given its scheduler" };

const NO_RIG: Error =
    Error::InvalidArgument { what: "a character", expected: "given a rig, a pose or an animator" };

impl<'a> Character<'a> {
    /// A character of a rig, with no pose of its own.
    pub fn new(rig: &'a Arc<Rig>, motion: Motion<'a>) -> Self {
        Self { motion, rig: Some(rig), pose: None, constraints: None, lod: None }
    }

    /// A character whose result is kept in a pose.
    pub fn with_pose(pose: &'a mut Pose, motion: Motion<'a>) -> Self {
        Self { motion, rig: None, pose: Some(pose), constraints: None, lod: None }
    }

    /// The rig for its palette.
    #[inline(always)]
    pub(super) fn shown_rig(&self) -> Result<&Arc<Rig>> {
        match (&self.pose, self.rig, &self.motion) {
            (Some(pose), ..) => Ok(pose.rig()),
            (_, Some(rig), _) => Ok(rig),
            (.., Motion::Animator(animator)) => Ok(animator.graph().rig()),
            _ => Err(NO_RIG),
        }
    }

    #[inline(always)]
    pub(super) fn is_scheduled(&self) -> bool {
        self.constraints.as_ref().is_some_and(|stack| stack.is_scheduled())
    }

    /// Checks up front for anything that would fail halfway, so that an invalid character is left unchanged.
    #[inline(always)]
    pub(super) fn check(&self, skeleton: &Skeleton, seconds: f64) -> Result<()> {
        let fits = |other: &Skeleton, what| match other.has_same_joints(skeleton) {
            true => Ok(()),
            false => Err(Error::WrongRig { what }),
        };
        match &self.motion {
            Motion::Clip(playhead) => playhead.require_step(skeleton, seconds)?,
            Motion::Blend(from, to, weight) => {
                require_fraction(*weight, "the blend weight")?;
                from.require_step(skeleton, seconds)?;
                to.require_step(skeleton, seconds)?;
            }
            Motion::Animator(animator) => fits(animator.graph().rig().skeleton(), "animator")?,
            Motion::Posed => {
                require(self.pose.is_some(), "a character", "given a playhead, an animator or a pose")?
            }
        }
        if let Some(stack) = &self.constraints {
            require(
                self.pose.is_some() || !stack.is_scheduled(),
                "a character whose stack is claimed",
                "given a pose",
            )?;
            fits(stack.rig().skeleton(), "constraint stack")?;
        }
        self.lod.as_ref().map_or(Ok(()), |lod| fits(lod.skeleton(), "LOD"))
    }

    /// Advances playback. A level of detail affects only how often motion matching searches.
    #[inline(always)]
    pub(super) fn advance(&mut self, seconds: f64) -> Result<()> {
        match &mut self.motion {
            Motion::Clip(playhead) => playhead.advance(seconds),
            Motion::Blend(from, to, _) => from.advance(seconds).and_then(|()| to.advance(seconds)),
            Motion::Animator(animator) => {
                if let Some(rate) = self.lod.as_ref().map(|lod| lod.rate()) {
                    animator.thin_searches(rate.interval, rate.phase)?;
                }
                animator.tick(seconds)
            }
            Motion::Posed => Ok(()),
        }
    }

    /// Starts fetching the memory that its objects point to.
    #[inline(always)]
    pub(super) fn prefetch(&self) {
        if let Motion::Animator(animator) = &self.motion {
            animator.prefetch();
        }
        if let Some(stack) = &self.constraints {
            stack.prefetch();
        }
        if let Some(pose) = &self.pose {
            pose.prefetch();
        }
    }

    #[inline(always)]
    pub(super) fn is_in_solve_stage(&self) -> bool {
        self.pose.is_some() || self.constraints.is_some()
    }

    /// What the characters of a lane group must have in common to be solved together. It is zero for a character
    /// that has no part in the solve stage.
    #[inline(always)]
    pub(super) fn solve_shape(&mut self) -> u64 {
        match &mut self.constraints {
            Some(stack) => stack.lane_shape() | 1,
            None => self.pose.is_some().into(),
        }
    }

    /// Has an animator feed the stack what its clips give it in this tick.
    #[inline(always)]
    pub(super) fn feed_stack(&mut self) -> Result<()> {
        match (&self.motion, &mut self.constraints) {
            (Motion::Animator(animator), Some(stack)) => animator.prepare(stack),
            _ => Ok(()),
        }
    }

    /// Whether it may be posed and solved later than its tick, when its lane group is full.
    #[inline(always)]
    pub(super) fn can_wait(&self, is_grouped: bool) -> bool {
        let is_full_rate = self.lod.as_ref().is_none_or(|lod| lod.rate().interval == 1);
        let has_few_legs = self
            .constraints
            .as_ref()
            .is_none_or(|stack| stack.leg_count() <= super::stage_group::LEGS_IN_GROUP);
        // A later member of its group may read its pose or its stack.
        is_full_rate
            && has_few_legs
            && !(is_grouped && self.is_in_solve_stage())
            && match (&self.pose, &self.motion) {
                (_, Motion::Posed) => false,
                (None, Motion::Animator(animator)) => !animator.keeps_poses(),
                (None, _) => true,
                (Some(_), Motion::Animator(_)) => true,
                (Some(pose), _) => pose.rotation_blend() == RotationBlend::Nlerp,
            }
    }

    /// The pose stage for this character alone, with joints in the lanes. It changes none of its objects.
    #[inline(always)]
    pub(super) fn write_joints(&mut self, kernels: Kernels, skeleton: &Skeleton, out: &mut [JointGroup]) {
        let is_final = !self.is_in_solve_stage();
        let (from, to, weight) = match &mut self.motion {
            Motion::Clip(only) => (&**only, &**only, 0.0),
            Motion::Blend(from, to, weight) => (&**from, &**to, *weight),
            Motion::Animator(animator) => {
                let method = Method { kernels, rotations: RotationBlend::Nlerp, skeleton };
                animator.write_joints(method, out);
                if is_final && animator.has_late_layers() {
                    animator.write_late_layers(method, out);
                }
                return;
            }
            Motion::Posed => return,
        };
        kernels.blend(
            [from.sample_for(skeleton), to.sample_for(skeleton)],
            weight,
            RotationBlend::Nlerp,
            0,
            out,
        );
    }

    /// Counts the jumps of its playheads, which a pose of its own would notice.
    #[inline]
    pub(super) fn cuts(&self) -> u32 {
        match (&self.pose, &self.motion) {
            (Some(pose), _) => pose.cuts(),
            (_, Motion::Clip(only)) => only.jumps().1,
            (_, Motion::Blend(from, to, _)) => from.jumps().1.wrapping_add(to.jumps().1),
            _ => 0,
        }
    }

    /// The pose stage into its own pose, if it has one. The pose is what `write` gives, or is computed here.
    #[inline]
    pub(super) fn set_own_pose(&mut self, write: Option<WriteJoints>) -> Result<()> {
        let pose = self.pose.as_deref_mut();
        let (from, to, weight) = match &mut self.motion {
            Motion::Clip(only) => (&**only, &**only, 0.0),
            Motion::Blend(from, to, weight) => (&**from, &**to, *weight),
            Motion::Animator(animator) => {
                let mut pose = pose;
                match (pose.as_deref_mut().map(Pose::rewrite), write) {
                    (Some((_, out)), Some(write)) => write(out),
                    (Some((method, out)), None) => animator.write_joints(method, out),
                    (None, _) => {}
                }
                animator.end_pose_stage(pose);
                return Ok(());
            }
            Motion::Posed => return Ok(()),
        };
        match (pose, write) {
            (Some(pose), Some(write)) => write(pose.rewrite_from(from, to).1),
            (Some(pose), None) => pose.blend(from, to, weight)?,
            (None, _) => {}
        }
        Ok(())
    }

    /// The seconds to solve its stack for, where `seconds` have passed since its last evaluation. `None` repeats the
    /// last solve.
    #[inline(always)]
    pub(super) fn take_solve_time(&mut self, seconds: f64) -> Option<f64> {
        match (&mut self.motion, &mut self.constraints) {
            (Motion::Animator(animator), Some(stack)) => animator.begin_solve_stage(stack),
            _ => Some(seconds),
        }
    }

    /// Solves its stack in its own pose, or else in `spare`, which then has its animated pose.
    pub(super) fn solve(&mut self, spare: &mut Pose, seconds: Option<f64>) -> Result<()> {
        let (is_scheduled, pose) = (self.is_scheduled(), self.pose.as_deref_mut().unwrap_or(spare));
        match (&mut self.motion, self.constraints.as_deref_mut()) {
            (Motion::Animator(animator), stack) => {
                animator.solve_with_late_layers(pose, stack.map(|stack| (seconds, stack)))
            }
            (_, Some(stack)) if !is_scheduled => {
                stack.solve_among(pose, seconds.unwrap_or(0.0), seconds.is_none(), None)
            }
            _ => Ok(()),
        }
    }

    /// Whether its solve stage ends with layers, which a lane group cannot apply.
    #[inline(always)]
    pub(super) fn has_late_layers(&self) -> bool {
        matches!(&self.motion, Motion::Animator(animator) if animator.has_late_layers())
    }

    /// Ends an animator's frame. Without a pose of its own, `joints` are what it shows; they may be empty if it
    /// keeps no poses.
    #[inline(always)]
    pub(super) fn finish(&mut self, joints: &[JointGroup]) {
        if let Motion::Animator(animator) = &mut self.motion {
            animator.finish(self.pose.as_ref().map_or(joints, |pose| pose.groups()));
        }
    }

    /// Ends the frame of a character that has no part in the solve stage.
    #[inline(always)]
    pub(super) fn finish_unsolved(&mut self, joints: &[JointGroup]) {
        if let Motion::Animator(animator) = &mut self.motion {
            animator.end_pose_stage(None);
            animator.finish(joints);
        }
    }
}
