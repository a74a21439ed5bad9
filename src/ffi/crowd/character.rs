//! One character of a batch, as C describes it.

use super::arrays::FrameArrays;
use crate::crowd::{Actor, Character, Group, Motion, NO_SCHEDULER, StageGroup};
use crate::error::require;
use crate::ffi::arguments::writable;
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use crate::kernel::prefetch_object;
use crate::{Error, Result};
use std::mem::ManuallyDrop;
use std::sync::Arc;

/// One character in a batch, as pointers to its objects. No playhead, animator, pose, stack or LOD may belong
/// to two characters of a frame, or be used by the host between the start of a frame and its end, except in
/// an ls_batch_callback.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_character {
    pub struct_size: u32,
    /// The blend weight of `to`, from 0 to 1.
    pub weight: f32,
    /// The rig that the palette is for. A pose's rig takes precedence; NULL uses the animator's. The batch
    /// retains it until the frame ends.
    pub rig: *const ls_rig,
    /// A playhead, which is advanced and sampled.
    pub from: *mut ls_playhead,
    /// A second one, which is advanced and blended in, or NULL.
    pub to: *mut ls_playhead,
    /// An alternative to playheads: it is ticked and evaluated. With neither, the pose is used as it is.
    pub animator: *mut ls_animator,
    /// If set, receives the resulting pose for the host to read. NULL saves memory and some time.
    pub pose: *mut ls_pose,
    /// Solved before the palette is written, or NULL. One that a scheduler has claimed needs a pose.
    pub constraints: *mut ls_constraints,
    /// NULL is full detail.
    pub lod: *mut ls_lod,
    /// The scheduler that has claimed the stack, if any. Its members are kept in one range, in which the
    /// batch begins the scheduler's frame and solves them through it.
    pub scheduler: *mut ls_scheduler,
    /// Without a scheduler: characters with the same non-zero group are kept in one range, in order.
    pub group: usize,
}

growable!(ls_character {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_character_init(character: *mut ls_character, size: usize) {
    // SAFETY: `character` is NULL or writable for `size` bytes.
    unsafe { sized::init(character, size) }
}

/// A description whose handles stay live until the frame ends, and whose rig a batch has retained.
pub(super) struct HostCharacter {
    pub(super) objects: ls_character,
    pub(super) index: usize,
    /// Null if the frame has none.
    pub(super) arrays: *const FrameArrays,
}

impl HostCharacter {
    #[inline(always)]
    fn arrays<'a>(&self) -> Option<&'a FrameArrays> {
        // SAFETY: the batch leaves its arrays unchanged until the frame ends, and the jobs end before that.
        unsafe { self.arrays.as_ref() }
    }
}

// SAFETY: the header gives a character's objects to one job at a time, and each of them is `Send`.
unsafe impl Send for HostCharacter {}

const BUSY: Error = Error::InvalidArgument {
    what: "a character's objects",
    expected: "idle: another call or character is using one",
};

impl Actor for HostCharacter {
    #[inline(always)]
    fn lend<R>(&mut self, body: impl FnOnce(Character) -> Result<R>) -> Result<R> {
        let ls_character { weight, rig, from, to, animator, pose, constraints, lod, .. } = self.objects;
        // SAFETY: the character's handles are NULL or live, and no one else uses them during the frame. A
        // playhead given twice is borrowed once.
        unsafe {
            let mut animator =
                animator.as_ref().map(|it| it.animator.try_borrow_mut()).transpose().map_err(|_| BUSY)?;
            let mut stack =
                constraints.as_ref().map(|it| it.stack.try_borrow_mut()).transpose().map_err(|_| BUSY)?;
            let rig = (!rig.is_null()).then(|| ManuallyDrop::new(Arc::from_raw(rig)));
            let is_twice = to == from && !to.is_null();
            require(
                !is_twice || weight == 0.0 || weight == 1.0,
                "a blend",
                "between two different playheads",
            )?;
            let to = if is_twice { None } else { to.as_mut() };
            require(
                from.is_null() || animator.is_none(),
                "a character",
                "given playheads or an animator, not both",
            )?;
            let motion = match (from.as_mut(), to, animator.as_deref_mut()) {
                (Some(from), Some(to), _) => Motion::Blend(from, to, weight),
                (Some(only), ..) => Motion::Clip(only),
                (None, Some(_), _) => {
                    return Err(Error::NullArgument { what: "the first playhead" });
                }
                (.., Some(animator)) => Motion::Animator(animator),
                _ => Motion::Posed,
            };
            body(Character {
                motion,
                rig: rig.as_deref(),
                pose: pose.as_mut().map(|pose| writable(Some(pose), "a character's pose")).transpose()?,
                constraints: stack.as_deref_mut(),
                lod: lod.as_mut(),
            })
        }
    }

    #[inline(always)]
    fn group(&self) -> u64 {
        // No address has the top bit, so a scheduler's number is never one of the host's small ones.
        if self.objects.scheduler.is_null() {
            self.objects.group as u64
        } else {
            self.objects.scheduler.addr() as u64 | 1 << 63
        }
    }

    #[inline(always)]
    fn prefetch(&self) {
        let ls_character { from, to, animator, pose, constraints, lod, .. } = self.objects;
        prefetch_object(from);
        prefetch_object(to);
        prefetch_object(animator);
        prefetch_object(pose);
        prefetch_object(constraints);
        prefetch_object(lod);
    }

    fn acts_between_stages(&self) -> bool {
        !self.arrays.is_null()
    }

    #[inline(always)]
    fn before_tick(&mut self) -> Result<()> {
        let (Some(arrays), index) = (self.arrays(), self.index) else { return Ok(()) };
        self.lend(|character| match character.motion {
            Motion::Animator(animator) => arrays.set_inputs(index, animator),
            _ => Ok(()),
        })
    }

    fn after_tick(group: &mut StageGroup<Self>) {
        group.first().arrays().inspect(|arrays| arrays.after_tick(group));
    }

    fn after_pose(group: &mut StageGroup<Self>) {
        group.first().arrays().inspect(|arrays| arrays.after_pose(group));
    }

    fn solve_group(group: &mut Group<Self>) -> Result<()> {
        // SAFETY: the character's scheduler is NULL or live until the frame ends.
        let scheduler = unsafe { group.first().objects.scheduler.as_ref() }.ok_or(NO_SCHEDULER)?;
        group.solve(&mut *scheduler.scheduler.try_borrow_mut().map_err(|_| BUSY)?)
    }
}
