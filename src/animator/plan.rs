//! The output of a tick: the list of pose operations, and a public view of its clips and layers.

use super::clock::Clock;
use super::graph::sync::{ClipSource, SyncedClip};
use super::graph::{Graph, Role};
use super::layer::{LayerState, PlayingState};
use super::mix::{self, Members};
use super::stride;
use crate::kernel::{DecayTime, Kernels, RotationBlend};
use crate::pose::leg_warp::LegWarp;
use crate::pose::ops::{Op, OpList};
use glam::DVec2;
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
    /// The operations at the end that belong to the layers after the constraint stack.
    late_ops: u16,
    /// How the list blends rotations, and the kernels with which control itself runs it.
    pub(super) rotations: RotationBlend,
    pub(super) kernels: Kernels,
}

/// The time for which a plan is built.
#[derive(Clone, Copy)]
pub(super) enum PlanTime {
    Now,
    /// So many seconds later at the current pace, for a velocity. Clips stop at their ends, because wrapping would
    /// give a false one.
    Extrapolated(f64),
    /// So many seconds later, as the clips will play if nothing changes.
    Ahead(f64),
}

impl PlanTime {
    #[inline(always)]
    pub(super) fn later(self) -> f64 {
        match self {
            Self::Now => 0.0,
            Self::Extrapolated(later) | Self::Ahead(later) => later,
        }
    }

    #[inline(always)]
    fn clip_time(
        self,
        graph: &Graph,
        layers: &[LayerState],
        playing: &PlayingState,
        clip: &SyncedClip,
    ) -> f64 {
        let now = playing.sync_time;
        match self {
            Self::Extrapolated(later) => {
                let speed = clip.segment_at(now).0.length * playing.pace * clip.rate.signum();
                (clip.time(now) + speed * later).clamp(0.0, clip.duration)
            }
            Self::Ahead(later) if playing.pace != 0.0 => {
                let clock = Clock::of(graph, layers, playing, 0.0);
                let step = later.copysign(playing.pace * clock.rate);
                clip.time(clock.project(graph.state(playing.state), playing, step).sync_time)
            }
            _ => clip.time(now),
        }
    }
}

/// The most clips that one state of a layer plays at once.
fn widest(graph: &Graph, layer: usize) -> usize {
    graph.states[graph.layers[layer].states.clone()]
        .iter()
        .map(|state| state.space.most_clips())
        .max()
        .unwrap_or(0)
}

/// The most clips that a graph plays at once, with so many states playing in each layer.
pub(super) fn most_samples(graph: &Graph, playing: usize) -> usize {
    (0..graph.layers.len()).map(|layer| widest(graph, layer)).sum::<usize>() * playing
}

impl PosePlan {
    pub(super) fn new(rotations: RotationBlend, kernels: Kernels) -> Self {
        Self { ops: Vec::new(), clips: Vec::new(), layers: Vec::new(), late_ops: 0, rotations, kernels }
    }

    /// Makes room for so many states playing in each layer, and so many operations besides the layers'.
    pub(super) fn reserve(&mut self, graph: &Graph, playing: usize, extra: usize) {
        let (samples, layers) = (most_samples(graph, playing), graph.layers.len());
        let blends = (0..layers).filter(|&layer| widest(graph, layer) * playing > 1).count();
        // An opaque first layer needs neither the rest pose nor to be applied.
        let ops = samples + blends + layers + 1 + extra - 2 * usize::from(graph.is_opaque(0));
        self.ops.reserve_exact(ops.saturating_sub(self.ops.len()));
        self.clips.reserve_exact(samples.saturating_sub(self.clips.len()));
        self.layers.reserve_exact(layers - self.layers.len());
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
        matches!(self.split().0.last(), Some(Op::Inertialize { .. }))
    }

    /// Whether the plan is just one clip, a blend of two, or something more.
    #[inline]
    pub fn shape(&self) -> PlanShape<'_> {
        match (&self.layers[..], &self.clips[..]) {
            _ if self.is_inertializing() || self.ops.iter().any(Op::needs_sources) => PlanShape::General,
            ([layer], [only]) if layer.is_whole => PlanShape::One(only),
            ([layer], [from, to]) if layer.is_whole && self.rotations == RotationBlend::Nlerp => {
                PlanShape::Two(from, to)
            }
            _ => PlanShape::General,
        }
    }

    /// The operations before the constraint stack, and those after it.
    #[inline]
    pub(super) fn split(&self) -> (&[Op], &[Op]) {
        self.ops.split_at(self.ops.len() - usize::from(self.late_ops))
    }

    /// The list, without the offsets and rotations that its last operations may need.
    #[inline]
    pub(super) fn op_list<'a>(&'a self, graph: &'a Graph) -> OpList<'a> {
        OpList { ops: self.split().0, ..self.both_lists(graph) }
    }

    /// The layers before and after the constraint stack, for their curves and tags.
    #[inline]
    pub(super) fn both_lists<'a>(&'a self, graph: &'a Graph) -> OpList<'a> {
        OpList { ops: &self.ops, clips: &graph.bindings, masks: &graph.masks, offsets: None, rotations: &[] }
    }

    /// Adds [`Op::SetRotations`]: of table 0 beneath the first model-space layer, and of table 1 at the end.
    #[cold]
    pub(super) fn set_rotations(&mut self, graph: &Graph, table: u8) {
        let first_sample =
            self.model_space_layers(graph).next().filter(|_| table == 0).map(|layer| layer.clips.start);
        let mut samples = (0..self.ops.len()).filter(|&place| self.ops[place].as_sample().is_some());
        let place = first_sample.and_then(|first| samples.nth(first)).unwrap_or(self.ops.len());
        self.ops.insert(place, Op::SetRotations { table });
    }

    /// The layers that are blended in model space.
    pub(super) fn model_space_layers<'a>(
        &'a self,
        graph: &'a Graph,
    ) -> impl Iterator<Item = &'a PlannedLayer> {
        self.layers
            .iter()
            .filter(|layer| !layer.is_whole && graph.layers[layer.layer].mode.is_in_model_space())
    }

    #[inline]
    pub(super) fn inertialize(&mut self, time: DecayTime) {
        self.ops.push(Op::Inertialize { time });
    }

    /// Starts the list afresh, with the layers.
    #[inline(always)]
    pub(super) fn rebuild(&mut self, graph: &Graph, layers: &[LayerState], plan_time: PlanTime) {
        self.clear();
        self.ops.push(Op::Rest);
        for (index, layer) in layers.iter().enumerate() {
            if graph.layers[index].role != Role::Plain {
                if !graph.layers[index].is_after_ik {
                    self.add_family(graph, layers, index, plan_time);
                }
                continue;
            }
            let weights = layer.weights(plan_time.later());
            if weights.layer <= 0.0 {
                continue;
            }
            let is_whole = graph.layer_blend(index, weights.layer).is_whole();
            if is_whole {
                self.clear();
            }
            let first = self.clips.len();
            for (playing, state_weight) in layer.playing.iter().zip(weights.states) {
                for (synced_clip, share) in playing.clips(graph.state(playing.state)) {
                    let (clip, weight) = (synced_clip.clip, share * state_weight);
                    if weight <= 0.0 {
                        continue;
                    }
                    let time = plan_time.clip_time(graph, layers, playing, synced_clip);
                    self.ops.push(Op::Sample { clip, time, weight });
                    self.clips.push(PlannedClip { time, weight, clip, state: playing.state });
                }
            }
            let clips = first..self.clips.len();
            self.end_layer(
                graph,
                clips.len(),
                PlannedLayer { layer: index, weight: weights.layer, clips, is_whole },
            );
        }
    }

    /// Adds the mean of the states' stride warps, less what the layers above hide of them.
    #[inline(never)]
    pub(super) fn warp_legs(&mut self, graph: &Graph, layers: &[LayerState], plan_time: PlanTime) {
        let Some(legs) = &graph.logic.legs else { return };
        let (mut members, mut stretch, mut angle, mut velocity) = (Members::new(), 0.0, 0.0, DVec2::ZERO);
        for planned in self.layers.iter().filter(|planned| !graph.layers[planned.layer].mode.is_additive()) {
            let hidden = graph.layer_blend(planned.layer, planned.weight).weight_at(legs.first_hip());
            if hidden == 0.0 {
                continue;
            }
            let left = 1.0 - f64::from(hidden);
            (stretch, angle, velocity) = (stretch * left, angle * left, velocity * left);
            mix::members(graph, layers, planned.layer, plan_time.later(), &mut members);
            for (member, playing) in members.iter().map(|member| (member, member.of(layers))) {
                let Some(matching) = &graph.state_logic(playing.state).matching else { continue };
                let share = f64::from(member.weight * hidden);
                stretch += (playing.stride.scale() - 1.0) * share;
                angle += playing.stride.angle() * share;
                velocity += matching.velocity(playing.clip_weights) * share;
            }
        }
        if stretch != 0.0 || angle != 0.0 {
            let [stride, heading, angle] =
                [1.0 + stretch, stride::heading(velocity), angle].map(|number| number as f32);
            self.ops.push(Op::WarpLegs(LegWarp { stride, heading, angle }));
        }
    }

    /// Ends the list with the layers that go after the constraint stack.
    #[inline(never)]
    pub(super) fn add_late_layers(&mut self, graph: &Graph, layers: &[LayerState], plan_time: PlanTime) {
        let before = self.ops.len();
        for index in (0..layers.len()).filter(|&index| graph.layers[index].is_after_ik) {
            self.add_family(graph, layers, index, plan_time);
        }
        self.late_ops = (self.ops.len() - before) as u16;
    }

    /// Adds a declared layer as one blend of its own clips and those of its slots and machines.
    #[inline(never)]
    fn add_family(&mut self, graph: &Graph, layers: &[LayerState], root: usize, plan_time: PlanTime) {
        let mut members = Members::new();
        if graph.layers[root].role != Role::Root {
            return;
        }
        let weight = mix::members(graph, layers, root, plan_time.later(), &mut members);
        if weight <= 0.0 {
            return;
        }
        let is_whole = graph.layer_blend(root, weight).is_whole() && !graph.layers[root].is_after_ik;
        if is_whole {
            self.clear();
        }
        let (first_clip, first_op) = (self.clips.len(), self.ops.len());
        for member in &members {
            let playing = member.of(layers);
            for (synced_clip, share) in playing.clips(graph.state(playing.state)) {
                let (clip, weight) = (synced_clip.clip, (share * member.weight).min(1.0));
                match synced_clip.source {
                    ClipSource::Clip if weight > 0.0 => {
                        let time = plan_time.clip_time(graph, layers, playing, synced_clip);
                        self.ops.push(Op::Sample { clip, time, weight });
                        self.clips.push(PlannedClip { time, weight, clip, state: playing.state });
                    }
                    ClipSource::Pose(pose) if weight > 0.0 => {
                        let is_ahead = matches!(plan_time, PlanTime::Extrapolated(_));
                        self.ops.push(Op::HostPose { pose, is_ahead, weight });
                    }
                    _ => {}
                }
            }
        }
        let clips = first_clip..self.clips.len();
        self.end_layer(
            graph,
            self.ops.len() - first_op,
            PlannedLayer { layer: root, weight, clips, is_whole },
        );
    }

    /// Blends the last so many inputs, and applies the result.
    #[inline(always)]
    fn end_layer(&mut self, graph: &Graph, inputs: usize, planned: PlannedLayer) {
        let desc = &graph.layers[planned.layer];
        if inputs > 1 {
            self.ops.push(Op::Blend { count: inputs as u16 });
        }
        if !planned.is_whole {
            self.ops.push(Op::Layer { mode: desc.mode, mask: desc.mask, weight: planned.weight });
        }
        self.layers.push(planned);
    }

    #[inline]
    fn clear(&mut self) {
        self.late_ops = 0;
        self.ops.clear();
        self.clips.clear();
        self.layers.clear();
    }
}
