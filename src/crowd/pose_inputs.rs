//! A character's list of pose operations, whether it comes from playheads or from an animator.

use super::{Character, Motion};
use crate::animator::{Animator, Graph};
use crate::asset::{Binding, Skeleton};
use crate::kernel::RotationBlend;
use crate::pose::Playhead;
use crate::pose::offsets::Offsets;
use crate::pose::ops::{Op, OpList};
use std::sync::Arc;

/// All that a character's pose follows from.
pub(super) struct PoseInputs<'a> {
    pub(super) ops: &'a [Op],
    source: Source<'a>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Playheads([&'a Arc<Binding>; 2]),
    Animator(&'a Animator),
}

/// Keeps alive what a list's indices count in.
#[derive(Debug)]
pub(super) enum Tables {
    Playheads([Arc<Binding>; 2]),
    Graph(Arc<Graph>),
}

impl Tables {
    pub(super) fn list<'a>(&'a self, ops: &'a [Op]) -> OpList<'a> {
        match self {
            Self::Playheads(clips) => OpList { ops, clips, masks: &[], offsets: None, rotations: &[] },
            Self::Graph(graph) => {
                OpList { ops, clips: &graph.bindings, masks: &graph.masks, offsets: None, rotations: &[] }
            }
        }
    }
}

/// An operation with its clip or mask, but without its times and weights.
#[inline(always)]
pub(super) fn op_code(op: &Op) -> u32 {
    match *op {
        Op::Rest => 0,
        Op::Sample { clip, .. } => 1 | u32::from(clip) << 8,
        Op::Blend { count } => 2 | u32::from(count) << 8,
        Op::Layer { mode, mask, .. } => {
            3 | (mode as u32) << 8 | mask.map_or(0, |mask| u32::from(mask) + 1) << 16
        }
        Op::Inertialize { .. } => 4,
        Op::SetRotations { .. } => 5,
        Op::HostPose { .. } => 6,
        Op::WarpLegs(_) => 7,
    }
}

impl<'a> PoseInputs<'a> {
    /// `None` for a character that the host poses, that blends by slerp, or whose list is not all of its pose.
    /// Playheads put their list in `room`.
    #[inline(always)]
    pub(super) fn of(character: &'a Character, room: &'a mut [Op; 3]) -> Option<Self> {
        let sample = |clip, playhead: &Playhead, weight| Op::Sample { clip, time: playhead.time(), weight };
        match &character.motion {
            Motion::Blend(from, to, weight) if *weight > 0.0 && *weight < 1.0 => {
                *room = [sample(0, from, 1.0 - *weight), sample(1, to, *weight), Op::Blend { count: 2 }];
                Some(Self { ops: room, source: Source::Playheads([&from.binding, &to.binding]) })
            }
            Motion::Blend(only, _, 0.0) | Motion::Blend(_, only, _) | Motion::Clip(only) => {
                room[0] = sample(0, only, 1.0);
                Some(Self { ops: &room[..1], source: Source::Playheads([&only.binding; 2]) })
            }
            Motion::Animator(animator) if animator.has_late_layers() && !character.is_in_solve_stage() => {
                None
            }
            Motion::Animator(animator) if animator.rotation_blend() == RotationBlend::Nlerp => {
                Some(Self { ops: animator.op_list().ops, source: Source::Animator(animator) })
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn clip(&self, index: u16) -> &'a Arc<Binding> {
        match self.source {
            Source::Playheads(clips) => clips[usize::from(index)],
            Source::Animator(animator) => &animator.graph().bindings[usize::from(index)],
        }
    }

    #[inline(always)]
    pub(super) fn offsets(&self) -> Option<&'a Offsets> {
        match self.source {
            Source::Playheads(_) => None,
            Source::Animator(animator) => animator.op_list().offsets,
        }
    }

    pub(super) fn remembers_arcs(&self) -> bool {
        matches!(self.source, Source::Animator(animator) if animator.remembers_arcs())
    }

    /// The addresses of its tables. With them, equal codes mean the same clips and masks.
    #[inline(always)]
    pub(super) fn tables(&self) -> [usize; 2] {
        match self.source {
            Source::Playheads([from, to]) => [Arc::as_ptr(from).addr(), Arc::as_ptr(to).addr()],
            Source::Animator(animator) => [Arc::as_ptr(animator.graph()).addr(), 0],
        }
    }

    pub(super) fn retain_tables(&self) -> Tables {
        match self.source {
            Source::Playheads(clips) => Tables::Playheads(clips.map(Arc::clone)),
            Source::Animator(animator) => Tables::Graph(animator.graph().clone()),
        }
    }

    /// Whether a lane group can execute every operation.
    pub(super) fn runs_in_lanes(&self, skeleton: &Skeleton) -> bool {
        self.ops.iter().all(|op| match *op {
            Op::Sample { clip, .. } => self.clip(clip).is_packed() && self.clip(clip).is_whole_on(skeleton),
            Op::Layer { mode, .. } => !mode.is_in_model_space(),
            Op::Rest | Op::Blend { .. } | Op::Inertialize { .. } => true,
            Op::SetRotations { .. } | Op::HostPose { .. } | Op::WarpLegs(_) => false,
        })
    }
}
