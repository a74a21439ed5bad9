//! What a batch is given for each character.

use super::{Group, Lod};
use crate::animator::Animator;
use crate::asset::{Rig, Skeleton};
use crate::constraints::{Constraints, StackSolveOptions};
use crate::error::{Error, Result, require, require_fraction};
use crate::kernel::{Kernels, RotationBlend};
use crate::math::JointGroup;
use crate::pose::workspace::Method;
use crate::pose::{Playhead, Pose};
use std::sync::Arc;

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
    /// Solved before the palette is written. It needs a pose.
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
            require(self.pose.is_some(), "a character with constraints", "given a pose")?;
            fits(stack.rig().skeleton(), "constraint stack")?;
        }
        self.lod.as_ref().map_or(Ok(()), |lod| fits(lod.skeleton(), "LOD"))
    }

    /// Advances playback, which no level of detail affects.
    #[inline(always)]
    pub(super) fn advance(&mut self, seconds: f64) -> Result<()> {
        match &mut self.motion {
            Motion::Clip(playhead) => playhead.advance(seconds),
            Motion::Blend(from, to, _) => from.advance(seconds).and_then(|()| to.advance(seconds)),
            Motion::Animator(animator) => animator.tick(seconds),
            Motion::Posed => Ok(()),
        }
    }

    /// Starts fetching the memory that its objects point to.
    #[inline(always)]
    pub(super) fn prefetch(&self) {
        if let Motion::Animator(animator) = &self.motion {
            animator.prefetch();
        }
    }

    /// What the stacks of a lane group must have in common to be solved together. It is zero for a character
    /// that has no part in the solve stage.
    #[inline(always)]
    pub(super) fn solve_shape(&self) -> u64 {
        self.pose.is_some().into()
    }

    /// Whether it may be posed and solved later than its tick, when its lane group is full.
    #[inline(always)]
    pub(super) fn can_wait(&self, is_grouped: bool) -> bool {
        let is_full_rate = self.lod.as_ref().is_none_or(|lod| lod.rate().interval == 1);
        is_full_rate
            && match (&self.pose, &self.motion) {
                (_, Motion::Posed) => false,
                (None, Motion::Animator(animator)) => !animator.keeps_poses(),
                (None, _) => true,
                // A later member of its group may read its pose.
                (Some(_), _) if is_grouped => false,
                (Some(_), Motion::Animator(_)) => true,
                (Some(pose), _) => pose.rotation_blend() == RotationBlend::Nlerp,
            }
    }

    /// The pose stage for this character alone, with joints in the lanes. It changes none of its objects.
    #[inline(always)]
    pub(super) fn write_joints(&mut self, kernels: Kernels, skeleton: &Skeleton, out: &mut [JointGroup]) {
        let (from, to, weight) = match &mut self.motion {
            Motion::Clip(only) => (&**only, &**only, 0.0),
            Motion::Blend(from, to, weight) => (&**from, &**to, *weight),
            Motion::Animator(animator) => {
                return animator
                    .write_joints(Method { kernels, rotations: RotationBlend::Nlerp, skeleton }, out);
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

    /// Sets its own pose and solves its stack, as the calls for one character do. The pose is what `write` gives,
    /// or without that is computed here. `seconds` have passed since the last time.
    pub(super) fn evaluate_pose(
        &mut self,
        write: Option<&dyn Fn(&mut [JointGroup])>,
        seconds: f64,
        scratch: &mut [[f32; 16]],
    ) -> Result<()> {
        let Some(pose) = self.pose.as_deref_mut() else { return Ok(()) };
        let stack = self.constraints.as_deref_mut();
        let playheads = match &mut self.motion {
            Motion::Clip(only) => Some((&**only, &**only, 0.0)),
            Motion::Blend(from, to, weight) => Some((&**from, &**to, *weight)),
            Motion::Animator(animator) => return animator.evaluate_with(pose, write, stack, Some(scratch)),
            Motion::Posed => None,
        };
        match (playheads, write) {
            (Some((from, to, _)), Some(write)) => write(pose.rewrite_from(from, to).1),
            (Some((from, to, weight)), None) => pose.blend(from, to, weight)?,
            (None, _) => {}
        }
        let Some(stack) = stack.filter(|stack| !stack.is_scheduled()) else { return Ok(()) };
        stack.solve_with(pose, seconds, StackSolveOptions { scratch: Some(scratch), ..Default::default() })
    }

    /// Ends the frame of an animator that has no pose. `joints` may be empty if it keeps no poses.
    #[inline(always)]
    pub(super) fn finish_without_pose(&mut self, joints: &[JointGroup]) {
        if let (Motion::Animator(animator), None) = (&mut self.motion, &self.pose) {
            animator.end_pose_stage(None);
            animator.finish(joints);
        }
    }
}
