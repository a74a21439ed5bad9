//! What a batch is given for each character.

use super::{Group, Lod};
use crate::animator::{Animator, PlanShape, PlannedClip};
use crate::asset::{Binding, Rig, Skeleton};
use crate::constraints::{Constraints, StackSolveOptions};
use crate::error::{Error, Result, require, require_fraction};
use crate::kernel::{Kernels, RotationBlend, Sample};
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
    /// Calls `body` with the character's objects. An error marks the character as failed.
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

/// One clip, or a blend of two at a weight above 0 and below 1.
pub(super) struct PlayingClips<'a> {
    pub(super) from: &'a Arc<Binding>,
    pub(super) to: Option<&'a Arc<Binding>>,
    pub(super) times: [f64; 2],
    pub(super) weight: f32,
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

    /// Sets its own pose and solves its stack, through the calls that a host would make. `seconds` is the
    /// time since the last evaluation.
    pub(super) fn evaluate_pose(&mut self, seconds: f64, scratch: &mut [[f32; 16]]) -> Result<()> {
        let Some(pose) = self.pose.as_deref_mut() else { return Ok(()) };
        let stack = self.constraints.as_deref_mut();
        match &mut self.motion {
            Motion::Clip(playhead) => pose.sample(playhead)?,
            Motion::Blend(from, to, weight) => pose.blend(from, to, *weight)?,
            Motion::Animator(animator) => return animator.evaluate_with(pose, stack, Some(scratch)),
            Motion::Posed => {}
        }
        let Some(stack) = stack.filter(|stack| !stack.is_scheduled()) else { return Ok(()) };
        stack.solve_with(pose, seconds, StackSolveOptions { scratch: Some(scratch), ..Default::default() })
    }

    /// Whether only its palette is needed, because neither the host nor its level of detail keeps a pose.
    #[inline(always)]
    pub(super) fn is_palette_only(&self) -> bool {
        self.pose.is_none() && self.lod.as_ref().is_none_or(|lod| lod.rate().interval == 1)
    }

    /// Its clips, if its pose depends on only one or two.
    #[inline(always)]
    pub(super) fn playing(&self) -> Option<PlayingClips<'_>> {
        let (clips, weight) = match &self.motion {
            Motion::Clip(only) => ([(&only.binding, only.time()); 2], 0.0),
            Motion::Blend(from, to, weight) => {
                ([(&from.binding, from.time()), (&to.binding, to.time())], *weight)
            }
            Motion::Animator(animator) if animator.follows_from_plan() => {
                let clip = |planned: &PlannedClip| {
                    (&animator.graph().bindings[usize::from(planned.clip)], planned.time)
                };
                match animator.plan().shape() {
                    PlanShape::One(only) => ([clip(only); 2], 0.0),
                    PlanShape::Two(from, to) => ([clip(from), clip(to)], to.weight),
                    PlanShape::General => return None,
                }
            }
            _ => return None,
        };
        // At either end there is no blend.
        let (from, to) = (clips[usize::from(weight == 1.0)], clips[1]);
        Some(PlayingClips {
            from: from.0,
            to: (weight > 0.0 && weight < 1.0).then_some(to.0),
            times: [from.1, to.1],
            weight,
        })
    }

    /// Evaluates the local transforms of a character that has no pose of its own.
    #[inline(always)]
    pub(super) fn evaluate_palette_only(
        &mut self,
        kernels: Kernels,
        skeleton: &Skeleton,
        out: &mut [JointGroup],
    ) {
        let method = Method { kernels, rotations: RotationBlend::Nlerp, skeleton };
        if let Motion::Animator(animator) = &mut self.motion {
            animator.write_joints(method, out);
            animator.end_pose_stage(None);
            return animator.finish(out);
        }
        let Some(PlayingClips { from, to, times, weight }) = self.playing() else { return };
        let clips = [(from, times[0]), (to.unwrap_or(from), times[1])].map(|(binding, time)| Sample {
            skeleton,
            binding,
            time,
        });
        method.blend_pair(clips, if to.is_some() { weight } else { 0.0 }, out);
    }

    /// Ends the frame of a character whose pose is computed elsewhere.
    #[inline(always)]
    pub(super) fn pass_unposed(&mut self, kernels: Kernels) {
        if let Motion::Animator(animator) = &mut self.motion {
            animator.end_pose_stage(None);
            animator.finish(&[]);
        }
        if let Some(lod) = &mut self.lod {
            lod.keep(kernels, &[]);
        }
    }
}
