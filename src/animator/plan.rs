//! What control leaves for an evaluator: a flat list of clips with their times and weights.

use super::graph::Graph;
use super::layer::{LayerState, MAX_PLAYING};
use std::ops::Range;

/// A clip that has a say in the pose.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlannedClip {
    /// Seconds from the clip's start.
    pub time: f64,
    /// Its share of its layer: above zero, and 1 together with the layer's other clips.
    pub weight: f32,
    /// The index in [`Graph::clips`].
    pub clip: u16,
    /// The index in [`Graph::states`] of the state that plays it.
    pub state: u16,
}

/// A layer that has a say in the pose.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlannedLayer {
    /// The index in [`Graph::layers`].
    pub layer: usize,
    /// Above zero. An empty state that fades in or out lowers it.
    pub weight: f32,
    /// Its part of [`PosePlan::clips`].
    pub clips: Range<usize>,
    /// Nothing beneath it shows, not even the rest pose. Only the first can be whole.
    pub is_whole: bool,
}

/// The cases of a plan that need no more than a pose's own calls.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum PlanShape<'a> {
    /// The pose is this clip's, as from [`Pose::sample`](crate::Pose::sample).
    One(&'a PlannedClip),
    /// The pose is their nlerp, as from [`Pose::blend`](crate::Pose::blend) at the second's weight.
    Two(&'a PlannedClip, &'a PlannedClip),
    /// Anything else: layers, more clips, slerp or inertialization.
    General,
}

/// What a pose is made of. What has no weight, or lies beneath a whole layer, is not in it.
#[derive(Debug)]
pub struct PosePlan {
    clips: Vec<PlannedClip>,
    layers: Vec<PlannedLayer>,
    pub(super) is_inertializing: bool,
    pub(super) is_slerped: bool,
}

/// When a plan is made for.
#[derive(Clone, Copy)]
pub(super) struct PlanTime {
    /// From the start of the tick under way, which lasts so many seconds, instead of from the present.
    pub(super) before_tick: Option<f64>,
    /// Seconds later, at the present pace. Clips stop at their ends, where a seam would feign a speed.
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
        let (clips, layers) =
            (Vec::with_capacity(clips * MAX_PLAYING), Vec::with_capacity(graph.layers.len()));
        Self { clips, layers, is_inertializing: false, is_slerped: false }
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

    /// Whether an offset is still decaying over the layers.
    pub fn is_inertializing(&self) -> bool {
        self.is_inertializing
    }

    /// Whether one or two clips are all there is to it.
    #[inline]
    pub fn shape(&self) -> PlanShape<'_> {
        match (&self.layers[..], &self.clips[..]) {
            _ if self.is_inertializing => PlanShape::General,
            ([layer], [only]) if layer.is_whole => PlanShape::One(only),
            ([layer], [from, to]) if layer.is_whole && !self.is_slerped => PlanShape::Two(from, to),
            _ => PlanShape::General,
        }
    }

    #[inline]
    pub(super) fn rebuild(&mut self, graph: &Graph, layers: &[LayerState], plan_time: PlanTime) {
        self.clips.clear();
        self.layers.clear();
        for (index, layer) in layers.iter().enumerate().filter(|(_, layer)| layer.weight > 0.0) {
            let (mut first, mut empty) = (self.clips.len(), 0.0);
            for (playing, weight) in layer.weighted(plan_time.later - plan_time.before_tick.unwrap_or(0.0)) {
                let state = graph.state(playing.state);
                empty += if state.synced_clips.is_empty() { weight } else { 0.0 };
                for share in playing.clip_weights.list().iter().filter(|share| share.weight * weight > 0.0) {
                    let synced_clip = &state.synced_clips[usize::from(share.synced_clip)];
                    let sync_time =
                        if plan_time.before_tick.is_some() { playing.from } else { playing.sync_time };
                    let mut time = synced_clip.time(sync_time);
                    if plan_time.later != 0.0 {
                        time = (time
                            + synced_clip.segment_at(sync_time).0.length * playing.pace * plan_time.later)
                            .clamp(0.0, synced_clip.duration);
                    }
                    let (clip, state) = (synced_clip.clip, playing.state);
                    self.clips.push(PlannedClip { time, weight: share.weight * weight, clip, state });
                }
            }
            let mut weight = layer.weight;
            if empty > 0.0 {
                let filled: f32 = self.clips[first..].iter().map(|clip| clip.weight).sum();
                self.clips[first..].iter_mut().for_each(|clip| clip.weight /= filled);
                weight *= filled.min(1.0);
            }
            if weight <= 0.0 {
                self.clips.truncate(first);
                continue;
            }
            let is_whole = weight == 1.0 && graph.layers[index].covers();
            if is_whole && first > 0 {
                self.clips.drain(..std::mem::take(&mut first));
                self.layers.clear();
            }
            self.layers.push(PlannedLayer { layer: index, weight, clips: first..self.clips.len(), is_whole });
        }
    }
}
