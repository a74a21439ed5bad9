//! One character's animator: its data and its queries.

use super::capture::Capture;
use super::events::{Event, Events};
use super::graph::Graph;
use super::history::History;
use super::layer::{self, LayerState};
use super::logic::Logic;
use super::plan::{PlanTime, PosePlan};
use super::poser::Poser;
use super::root::Root;
use super::steering::{Character, Steering};
use super::transitions;
use super::warp::WarpReport;
use crate::error::{Result, require, require_index};
use crate::kernel::RotationBlend;
use crate::math::RootTransform;
use crate::pose::Curves;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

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
    /// Its own rate, with all that multiplies it. A sync group's leader may set another.
    pub rate: f64,
    /// What stride warping multiplies its steps by.
    pub stride: f32,
    /// The radians by which orientation warping turns them.
    pub warp_angle: f32,
}

/// An animator's runtime state, apart from its parameters, layers, root and inertial offsets.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Progress {
    pub(super) ticks: u64,
    pub(super) rate: f64,
    /// The seconds played since the last evaluation with a stack; `None` if no tick has passed.
    pub(super) unsolved: Option<f64>,
    /// A tick has passed since the last evaluation of any kind.
    pub(super) is_unposed: bool,
    /// The pose has jumped since the last evaluation.
    pub(super) has_cut: bool,
    /// The pose has jumped since the last evaluation with a stack.
    pub(super) has_unsolved_cut: bool,
    /// The host has reported a root motion step since the last tick.
    pub(super) has_stepped: bool,
}

/// One character's instance of a [`Graph`]. It does not allocate after creation.
#[derive(Debug)]
// In a crowd a tick's cost is mostly cache misses, so the fields that every frame reads come first.
#[repr(C)]
pub struct Animator {
    pub(super) graph: Arc<Graph>,
    /// The parameters, and then the hidden values of the graph's logic.
    pub(super) parameters: Box<[f64]>,
    pub(super) layers: Box<[LayerState]>,
    pub(super) progress: Progress,
    pub(super) steering: Option<Box<Steering>>,
    pub(super) history: Option<Box<History>>,
    pub(super) capture: Option<Box<Capture>>,
    /// `None` for a graph without curves.
    pub(super) curves: Option<Box<Curves>>,
    pub(super) poser: Poser,
    /// `None` for a graph without events.
    pub(super) events: Option<Box<Events>>,
    /// `None` for a graph without logic, unless a swap has left events to deliver.
    pub(super) logic: Option<Box<Logic>>,
    pub(super) options: AnimatorOptions,
    pub(super) root: Root,
}

impl Animator {
    /// An animator with each layer at the start of its first state.
    pub fn new(graph: &Arc<Graph>, options: AnimatorOptions) -> Result<Self> {
        require(options.event_capacity <= 4096, "the event capacity", "at most 4096")?;
        require((1e-9..=1e9).contains(&options.units_per_metre), "the units per metre", "from 1e-9 to 1e9")?;
        let (features, layers) =
            (graph.features, || graph.layers.iter().map(|_| LayerState::new()).collect());
        let mut animator = Self {
            graph: graph.clone(),
            parameters: graph.logic.values[..].into(),
            layers: layers(),
            progress: Progress {
                ticks: 0,
                rate: 1.0,
                unsolved: Some(0.0),
                is_unposed: true,
                has_cut: false,
                has_unsolved_cut: false,
                has_stepped: false,
            },
            poser: Poser::new(graph, options.rotation_blend)?,
            steering: features.root_motion.then(Box::default),
            history: options.keeps_poses.then(|| History::new(graph)),
            capture: None,
            curves: (!graph.curves.values().is_empty()).then(|| Box::new(graph.curves.clone())),
            events: features.events.then(|| {
                let preview = if features.gameplay_events { layers() } else { Box::default() };
                Box::new(Events::new(options.event_capacity, preview))
            }),
            logic: features.logic.then(|| Logic::new(graph)),
            options,
            root: Root::default(),
        };
        if features.transitions {
            animator.reserve_for_transitions();
        }
        for (layer, desc) in graph.layers.iter().enumerate() {
            let first = desc.states.start as u16;
            let first = transitions::entered(graph, &animator.layers, &animator.parameters, 1.0, first, None);
            animator.layers[layer].playing.push(first);
        }
        animator.control(1.0, |control| control.pick_first_points());
        animator.follow_parameters();
        animator.replan();
        Ok(animator)
    }

    /// Brings the layers into line with the parameters, outside a tick.
    pub(super) fn follow_parameters(&mut self) {
        if self.control(self.progress.rate, |control| control.settle()).is_none() {
            layer::follow_parameters(&self.graph, &mut self.layers, &self.parameters);
        }
    }

    /// Makes room for fades and inertialization, unless there is some.
    pub(super) fn reserve_for_transitions(&mut self) {
        let preview = self.events.iter_mut().flat_map(|events| &mut events.preview);
        self.layers.iter_mut().chain(preview).for_each(LayerState::reserve_for_fades);
        self.poser.reserve_for_transitions(&self.graph);
    }

    #[inline]
    pub(super) fn replan(&mut self) {
        self.poser.replan(&self.graph, &self.layers, PlanTime::Now);
    }

    /// Calls `body` with the steering, if the graph has root motion.
    #[inline(always)]
    pub(super) fn steer(&mut self, body: impl FnOnce(&mut Steering, Character, &mut Root)) {
        let Self { graph, layers, parameters, options, root, steering: Some(steering), .. } = self else {
            return;
        };
        body(
            steering,
            Character { graph, layers, parameters, units_per_metre: options.units_per_metre },
            root,
        );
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

    /// A parameter's value, after any damping. A bool or trigger is 0 or 1.
    pub fn parameter(&self, parameter: usize) -> Result<f64> {
        require_index(parameter, self.graph.parameters.len(), "parameter")?;
        Ok(self.parameters[parameter])
    }

    /// The last tick's events, in the order in which they happened.
    pub fn events(&self) -> &[Event] {
        self.events.as_ref().map_or(&[], |events| &events.list)
    }

    /// The graph in whose event names one of the last tick's events counts. It is the running one, except for the end
    /// of a window or play whose name a swap has removed.
    #[inline]
    pub fn graph_of_event(&self, event: &Event) -> &Arc<Graph> {
        self.logic.as_ref().and_then(|logic| logic.graph_of(event)).unwrap_or(&self.graph)
    }

    /// The number of cosmetic events that did not fit in the last tick.
    pub fn dropped_events(&self) -> u64 {
        self.events.as_ref().map_or(0, |events| events.dropped)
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
        &self.poser.plan
    }

    /// Each layer's states, from the bottom layer up, and in a layer from the oldest to the current one.
    pub fn active_states(&self) -> impl Iterator<Item = ActiveState> + Clone {
        self.layers.iter().enumerate().flat_map(move |(index, layer)| {
            layer.weighted(0.0).map(move |(playing, weight)| {
                let [phase, plays, finished] =
                    playing.progress(self.graph.state(playing.state), &self.parameters);
                ActiveState {
                    layer: index,
                    state: playing.state.into(),
                    weight,
                    layer_weight: layer.weight,
                    time: playing.age,
                    phase,
                    plays,
                    is_current: std::ptr::eq(playing, layer.current()),
                    is_finished: finished != 0.0,
                    rate: playing.rate,
                    stride: playing.stride.scale() as f32,
                    warp_angle: playing.stride.angle() as f32,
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
        self.curves.as_deref().unwrap_or(&self.graph.curves)
    }

    /// The status and error of the last warp.
    pub fn warp_report(&self) -> WarpReport {
        self.steering.as_ref().map(|steering| steering.warping.report).unwrap_or_default()
    }
}

const _: () = {
    const fn is_send_and_sync<T: Send + Sync>() {}
    is_send_and_sync::<Animator>();
};
