//! The output of a tick: the list of pose operations, and a public view of its clips and layers.

use super::graph::Graph;
use super::layer::{LayerState, MAX_PLAYING};
use crate::pose::offsets::Offsets;
use crate::pose::ops::{Op, OpList};
use std::ops::Range;

/// A clip that contributes to the pose.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlannedClip {
    /// Seconds from the clip's start.
    pub time: f64,
    /// Its weight within its layer. It is above zero, and the weights of a layer's clips add up to 1.
    pub weight: f32,
    /// The index in [`Graph::clips`].
    pub clip: u16,
    /// The index in [`Graph::states`] of the state that plays it.
    pub state: u16,
}

/// A layer that contributes to the pose.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlannedLayer {
    /// The index in [`Graph::layers`].
    pub layer: usize,
    /// Above zero. An empty state that fades in or out lowers it.
    pub weight: f32,
    /// Its range in [`PosePlan::clips`].
    pub clips: Range<usize>,
    /// Whether it completely overrides everything beneath it, including the rest pose. Only the first layer
    /// can.
    pub is_whole: bool,
}

/// Tells apart the simple plans, which one call on a pose can evaluate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum PlanShape<'a> {
    /// One clip, as [`Pose::sample`](crate::Pose::sample) evaluates it.
    One(&'a PlannedClip),
    /// The nlerp of two clips, as [`Pose::blend`](crate::Pose::blend) evaluates it with the second's weight.
    Two(&'a PlannedClip, &'a PlannedClip),
    /// Anything else: layers, more clips, slerp or inertialization.
    General,
}

/// The clips and layers that make up a pose. Those with zero weight, or beneath a layer that completely
/// overrides them, are left out.
#[derive(Debug)]
pub struct PosePlan {
    ops: Vec<Op>,
    clips: Vec<PlannedClip>,
    layers: Vec<PlannedLayer>,
    pub(super) is_slerped: bool,
}

/// The time for which a plan is built.
#[derive(Clone, Copy)]
pub(super) struct PlanTime {
    /// If set, the plan is for the start of the current tick instead of the present. The value is the tick's
    /// length in seconds.
    pub(super) before_tick: Option<f64>,
    /// Extrapolates by this many seconds at the current pace. Clips are clamped at their ends, because
    /// wrapping would give a false velocity.
    pub(super) later: f64,
}

impl PlanTime {
    pub(super) const NOW: Self = Self { before_tick: None, later: 0.0 };
}

impl PosePlan {
    pub(super) fn new(graph: &Graph) -> Self {
        let widest =
            |states: &[super::graph::State]| states.iter().map(|state| state.synced_clips.len().min(3)).max();
        let clips: usize =
            graph.layers.iter().filter_map(|layer| widest(&graph.states[layer.states.clone()])).sum();
        let (clips, layers): (Vec<_>, _) =
            (Vec::with_capacity(clips * MAX_PLAYING), Vec::with_capacity(graph.layers.len()));
        // Each layer may add a blend and be applied, between the rest pose and the inertial offsets.
        let ops = Vec::with_capacity(clips.capacity() + 2 * graph.layers.len() + 2);
        Self { ops, clips, layers, is_slerped: false }
    }

    /// The clips, layer by layer.
    #[inline]
    pub fn clips(&self) -> &[PlannedClip] {
        &self.clips
    }

    /// The layers, from the bottom up.
    #[inline]
    pub fn layers(&self) -> &[PlannedLayer] {
        &self.layers
    }

    /// Whether an inertial offset is still being applied on top of the layers.
    pub fn is_inertializing(&self) -> bool {
        matches!(self.ops.last(), Some(Op::Inertialize { .. }))
    }

    /// Whether the plan is just one clip, a blend of two, or something more.
    #[inline]
    pub fn shape(&self) -> PlanShape<'_> {
        match (&self.layers[..], &self.clips[..]) {
            _ if self.is_inertializing() => PlanShape::General,
            ([layer], [only]) if layer.is_whole => PlanShape::One(only),
            ([layer], [from, to]) if layer.is_whole && !self.is_slerped => PlanShape::Two(from, to),
            _ => PlanShape::General,
        }
    }

    #[inline]
    pub(super) fn op_list<'a>(&'a self, graph: &'a Graph, offsets: Option<&'a Offsets>) -> OpList<'a> {
        OpList { ops: &self.ops, clips: &graph.bindings, masks: &graph.masks, offsets }
    }

    #[inline]
    pub(super) fn rebuild(
        &mut self,
        graph: &Graph,
        layers: &[LayerState],
        plan_time: PlanTime,
        factors: Option<[f32; 2]>,
    ) {
        self.clear();
        self.ops.push(Op::Rest);
        for (index, layer) in layers.iter().enumerate() {
            let weights = layer.weights(plan_time.later - plan_time.before_tick.unwrap_or(0.0));
            if weights.layer <= 0.0 {
                continue;
            }
            let is_whole = graph.layer_blend(index, weights.layer).is_whole();
            if is_whole {
                self.clear();
            }
            let first = self.clips.len();
            for (playing, state_weight) in layer.playing.iter().zip(weights.states) {
                let state = graph.state(playing.state);
                for share in
                    playing.clip_weights.list().iter().filter(|share| share.weight * state_weight > 0.0)
                {
                    let synced_clip = &state.synced_clips[usize::from(share.synced_clip)];
                    let sync_time =
                        if plan_time.before_tick.is_some() { playing.from } else { playing.sync_time };
                    let mut time = synced_clip.time(sync_time);
                    if plan_time.later != 0.0 {
                        time = (time
                            + synced_clip.segment_at(sync_time).0.length * playing.pace * plan_time.later)
                            .clamp(0.0, synced_clip.duration);
                    }
                    let (clip, weight) = (synced_clip.clip, share.weight * state_weight);
                    self.ops.push(Op::Sample { clip, time, weight });
                    self.clips.push(PlannedClip { time, weight, clip, state: playing.state });
                }
            }
            let (clips, weight, desc) = (first..self.clips.len(), weights.layer, &graph.layers[index]);
            if clips.len() > 1 {
                self.ops.push(Op::Blend { count: clips.len() as u16 });
            }
            if !is_whole {
                self.ops.push(Op::Layer { mode: desc.mode, mask: desc.mask, weight });
            }
            self.layers.push(PlannedLayer { layer: index, weight, clips, is_whole });
        }
        self.ops.extend(factors.map(|factors| Op::Inertialize { factors }));
    }

    #[inline]
    fn clear(&mut self) {
        self.ops.clear();
        self.clips.clear();
        self.layers.clear();
    }
}
