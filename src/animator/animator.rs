//! One character's animator: its data, its tick and its queries.

use super::capture::Capture;
use super::evaluate::History;
use super::events::{Event, Events};
use super::inertia::{Decay, Scratch};
use super::inputs::Input;
use super::layer::LayerState;
use super::plan::{PlanTime, PosePlan};
use super::root::Root;
use super::warp::Warping;
use super::{Graph, ParameterKind, clock, transitions};
use crate::error::{Result, require, require_finite, require_index};
use crate::kernel::{Kernels, RotationBlend};
use crate::math::RootTransform;
use crate::pose::Curves;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The longest tick, in seconds.
const LONGEST_TICK: f64 = 1e9;

/// An animator's capacities and settings.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct AnimatorOptions {
    /// The most events in one tick, up to 4096.
    pub event_capacity: usize,
    /// The host's world units in a metre, for root motion and warping.
    pub units_per_metre: f64,
    /// How rotations are blended between two clips and between layers. The pose's own setting is ignored.
    pub rotation_blend: RotationBlend,
    /// Keep the last two poses, for [`Animator::interpolate`].
    pub keeps_poses: bool,
}

impl Default for AnimatorOptions {
    fn default() -> Self {
        Self {
            event_capacity: 32,
            units_per_metre: 1.0,
            rotation_blend: RotationBlend::Nlerp,
            keeps_poses: false,
        }
    }
}

/// A state that is playing or fading out.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ActiveState {
    /// The layer's index.
    pub layer: usize,
    /// The state's index in the graph.
    pub state: usize,
    /// Its blend weight within the layer.
    pub weight: f32,
    /// The layer's own weight.
    pub layer_weight: f32,
    /// Seconds since it was entered.
    pub time: f64,
    /// The normalised time of its highest-weighted clip, from 0 to 1.
    pub phase: f64,
    /// How many times its length it has played since it was entered.
    pub plays: f64,
    /// Whether it is the layer's current state, as opposed to one that is fading out.
    pub is_current: bool,
    /// Whether a one-shot has reached its end, or any other state has played its length once.
    pub is_finished: bool,
}

/// An animator's runtime state, apart from its parameters, layers, root and inertial offsets.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Progress {
    pub(super) ticks: u64,
    pub(super) rate: f64,
    /// The seconds ticked since the last evaluation with a stack; `None` if no tick has passed.
    pub(super) unsolved: Option<f64>,
    /// A tick has passed since the last evaluation of any kind.
    pub(super) is_unposed: bool,
    /// The pose has jumped since the last evaluation.
    pub(super) has_cut: bool,
    /// The pose has jumped since the last evaluation with a stack.
    pub(super) has_unsolved_cut: bool,
    /// The host has reported a root motion step since the last tick.
    pub(super) has_stepped: bool,
    pub(super) decay: Decay,
}

/// One character's instance of a [`Graph`]. It does not allocate after creation.
#[derive(Debug)]
// In a crowd a tick's cost is mostly cache misses, so the fields that every frame reads come first.
#[repr(C)]
pub struct Animator {
    pub(super) graph: Arc<Graph>,
    pub(super) parameters: Box<[f64]>,
    pub(super) layers: Box<[LayerState]>,
    pub(super) progress: Progress,
    pub(super) plan: PosePlan,
    /// `None` for a graph with one state that plays at most two clips at a time.
    pub(super) scratch: Option<Box<Scratch>>,
    pub(super) history: Option<Box<History>>,
    pub(super) capture: Option<Box<Capture>>,
    pub(super) options: AnimatorOptions,

    pub(super) events: Events,
    pub(super) warping: Option<Box<Warping>>,
    pub(super) root: Root,
    pub(super) curves: Curves,
    /// The layers as they were before this tick, if the tick needed to save them.
    pub(super) earlier: Box<[LayerState]>,
    pub(super) kernels: Kernels,
}

impl Animator {
    /// An animator with each layer at the start of its first state.
    pub fn new(graph: &Arc<Graph>, options: AnimatorOptions) -> Result<Self> {
        require(options.event_capacity <= 4096, "the event capacity", "at most 4096")?;
        require((1e-9..=1e9).contains(&options.units_per_metre), "the units per metre", "from 1e-9 to 1e9")?;
        let layers = || vec![LayerState::default(); graph.layers.len()].into();
        let mut animator = Self {
            graph: graph.clone(),
            options,
            kernels: Kernels::new(None)?,
            progress: Progress {
                ticks: 0,
                rate: 1.0,
                unsolved: Some(0.0),
                is_unposed: true,
                has_cut: false,
                has_unsolved_cut: false,
                has_stepped: false,
                decay: Decay::default(),
            },
            parameters: graph.parameters.iter().map(|parameter| parameter.initial).collect(),
            layers: layers(),
            plan: PosePlan::new(graph),
            earlier: layers(),
            events: Events::new(options.event_capacity, graph.features.events),
            root: Root::default(),
            warping: graph.features.root_motion.then(Box::default),
            curves: graph.curves.clone(),
            scratch: graph.features.scratch.then(|| Scratch::new(graph)),
            history: options.keeps_poses.then(|| History::new(graph)),
            capture: None,
        };
        for (layer, desc) in graph.layers.iter().enumerate() {
            let first = transitions::entered(
                graph,
                &animator.layers,
                &animator.parameters,
                1.0,
                desc.states.start as u16,
                None,
            );
            animator.layers[layer].playing.push(first);
        }
        animator.follow_parameters();
        animator.replan();
        Ok(animator)
    }

    /// Advances the state machines by `seconds` times the rate. Negative seconds play the clips backwards,
    /// while fades still run forwards. If the gameplay events would not fit, it fails and changes nothing.
    #[inline]
    pub fn tick(&mut self, seconds: f64) -> Result<()> {
        require_finite(seconds.is_finite(), "the time step")?;
        require(seconds.abs() <= LONGEST_TICK, "the time step", "at most 1e9 seconds")?;
        let (step, features) = (seconds * self.progress.rate, self.graph.features);
        let switch = transitions::take(self, step);
        self.follow_parameters();
        clock::advance(&self.graph, &mut self.layers, &self.parameters, step);
        if features.events
            && let Err(overflow) =
                self.events.gather(&self.graph, &mut self.layers, step.abs(), seconds.abs())
        {
            std::mem::swap(&mut self.layers, &mut self.earlier);
            return Err(overflow);
        }

        if let Some(switch) = switch {
            self.inertialize_switch(switch, step.abs());
        }
        let progress = &mut self.progress;
        progress.decay.pass(step.abs());
        progress.ticks = progress.ticks.wrapping_add(1);
        progress.unsolved = Some(progress.unsolved.unwrap_or(0.0) + seconds.abs());
        progress.is_unposed = true;
        let has_stepped = std::mem::take(&mut progress.has_stepped);
        if features.root_motion {
            self.move_root(step.abs());
        } else if has_stepped {
            self.root.skip_step();
        }
        if features.triggers {
            let values = self.parameters.iter_mut().zip(&self.graph.parameters);
            values
                .filter(|(_, desc)| desc.kind == ParameterKind::Trigger)
                .for_each(|(value, _)| *value = 0.0);
        }
        self.layers.iter_mut().for_each(LayerState::drop_faded);
        self.replan();
        if self.capture.is_some() {
            self.record(Input::Tick { seconds, outcome: self.outcome() });
        }
        Ok(())
    }

    #[inline]
    pub(super) fn follow_parameters(&mut self) {
        for (layer, desc) in self.layers.iter_mut().zip(&self.graph.layers) {
            layer.weight = desc.weight.value(&self.parameters).clamp(0.0, 1.0) as f32;
            for playing in &mut layer.playing {
                playing.clip_weights = self.graph.state(playing.state).space.clip_weights(&self.parameters);
            }
        }
    }

    #[inline]
    pub(super) fn replan(&mut self) {
        self.plan.rebuild(&self.graph, &self.layers, PlanTime::NOW, self.progress.decay.factors(0.0));
        self.plan.is_slerped = self.options.rotation_blend != RotationBlend::Nlerp;
    }

    /// The graph that it runs.
    #[inline]
    pub fn graph(&self) -> &Arc<Graph> {
        &self.graph
    }

    /// The number of ticks so far.
    pub fn tick_count(&self) -> u64 {
        self.progress.ticks
    }

    /// The playback rate, which multiplies each tick's seconds.
    pub fn rate(&self) -> f64 {
        self.progress.rate
    }

    /// A parameter's value. A bool or trigger is 0 or 1.
    pub fn parameter(&self, parameter: usize) -> Result<f64> {
        require_index(parameter, self.parameters.len(), "parameter")?;
        Ok(self.parameters[parameter])
    }

    /// The last tick's events, in the order in which they happened.
    pub fn events(&self) -> &[Event] {
        &self.events.list
    }

    /// The number of cosmetic events that did not fit in the last tick.
    pub fn dropped_events(&self) -> u64 {
        self.events.dropped
    }

    /// The last tick's root motion, in the character's axes at the start of the tick and in the host's units.
    pub fn root_motion(&self) -> RootTransform {
        self.root.motion
    }

    /// The character's location: the last one that was set, plus all root motion accepted since.
    pub fn location(&self) -> RootTransform {
        self.root.location
    }

    /// The clips that contribute to the current pose, with their times and weights.
    #[inline]
    pub fn plan(&self) -> &PosePlan {
        &self.plan
    }

    /// Each layer's states, from the bottom layer up, and in a layer from the oldest to the current one.
    pub fn active_states(&self) -> impl Iterator<Item = ActiveState> + Clone {
        self.layers.iter().enumerate().flat_map(move |(index, layer)| {
            layer.weighted(0.0).map(move |(playing, weight)| {
                let state = self.graph.state(playing.state);
                ActiveState {
                    layer: index,
                    state: playing.state.into(),
                    weight,
                    layer_weight: layer.weight,
                    time: playing.age,
                    phase: playing.phase(state),
                    plays: playing.plays,
                    is_current: std::ptr::eq(playing, layer.current()),
                    is_finished: playing.is_finished(state),
                }
            })
        })
    }

    /// A layer's current state.
    pub fn current_state(&self, layer: usize) -> Result<ActiveState> {
        let current = self.active_states().find(|state| state.layer == layer && state.is_current);
        current.ok_or(crate::Error::BadIndex { what: "layer", index: layer, count: self.layers.len() })
    }

    /// The curves as they were last evaluated or interpolated.
    pub fn curves(&self) -> &Curves {
        &self.curves
    }
}

const _: () = {
    const fn is_send_and_sync<T: Send + Sync>() {}
    is_send_and_sync::<Animator>();
};
