//! The tables of the features that keep state besides the layers' own: slots, event windows, damped and buffered
//! parameters, nested machines and selections. Together they are called the graph's logic.
//!
//! Much of that state is numbers. Those are hidden values, which follow the parameters in an animator's one array,
//! so that conditions, blend spaces and rates read both alike.

use super::drivers::Timing;
use super::matching::Matching;
use super::windows::WindowEdge;
use super::{Graph, ensure, is_within};
use crate::animator::text::{Handover, ParameterDesc, ParameterKind};
use crate::asset::Label;
use crate::constraints::Name;
use crate::error::{Error, Result};
use crate::pose::leg_warp::Legs;
use std::sync::Arc;

#[derive(Debug, Default)]
pub(crate) struct LogicTables {
    /// The initial value of each parameter, and then of each hidden value.
    pub(crate) values: Vec<f64>,
    pub(crate) damped: Vec<Damped>,
    pub(crate) buffered: Vec<Buffered>,
    /// The hidden values that conditions test.
    pub(crate) driven: Vec<Driven>,
    pub(crate) driven_parameters: Vec<Driven>,
    /// The labels and the legs of a constraint stack that it drives, each with its parameter.
    pub(crate) labels: Vec<(Name, usize)>,
    pub(crate) contacts: Vec<(usize, usize)>,
    /// The names of the host's poses.
    pub(crate) poses: Vec<Label>,
    /// `None` unless a state warps them.
    pub(crate) legs: Option<Arc<Legs>>,
    pub(crate) slots: Vec<Slot>,
    /// For each state.
    pub(crate) states: Vec<StateLogic>,
    /// The first of the values that hold each layer's previous state, if a transition returns to one.
    pub(crate) previous_states: Option<u16>,
    /// The most windows that can be open at once.
    pub(crate) window_capacity: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Damped {
    pub(crate) parameter: usize,
    /// The hidden value that holds what the host has set. The next holds the velocity.
    pub(crate) target: usize,
    pub(crate) seconds: f64,
    /// Zero if it does not wrap.
    pub(crate) period: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffered {
    pub(crate) parameter: usize,
    /// The hidden value that holds the seconds left.
    pub(crate) timer: usize,
    pub(crate) seconds: f64,
}

/// A value that follows from the layers' state.
#[derive(Debug)]
pub(crate) struct Driven {
    pub(crate) value: usize,
    pub(crate) driver: Driver,
    /// The value where the driver is 0, and where it is 1.
    pub(crate) range: [f64; 2],
}

#[derive(Debug, PartialEq)]
pub(crate) enum Driver {
    /// 1 while a window with this event name is open.
    Window(u32),
    /// 1 while a layer's current state is one of these.
    InState(StateSet),
    /// The weight that these states have in their layer.
    Weight(StateSet),
    /// One of the graph's curves.
    Curve(usize),
}

#[derive(Debug, PartialEq)]
pub(crate) struct StateSet {
    pub(crate) layer: usize,
    pub(crate) states: Vec<u16>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub(crate) layer: usize,
    /// The name of the events that end its plays.
    pub(crate) event: u32,
    pub(crate) blend_in: f64,
    pub(crate) blend_out: f64,
    /// The hidden value that multiplies the rate of its states.
    pub(crate) rate: u16,
}

#[derive(Debug, Default)]
pub(crate) struct StateLogic {
    pub(crate) section: Option<Section>,
    pub(crate) choice: Option<Choice>,
    pub(crate) timing: Option<Timing>,
    pub(crate) matching: Option<Matching>,
    /// For each of its synced clips, by sync time. Empty if none has a window.
    pub(crate) window_edges: Vec<Vec<WindowEdge>>,
    /// The exits that a hidden value can make due inside a tick.
    pub(crate) watched_exits: Vec<u16>,
}

/// What a state of a slot plays, and what follows it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Section {
    /// The first section of its montage. A clip that plays by itself is its own.
    pub(crate) montage: u16,
    /// The sync time at which it ends. It starts at its state's start.
    pub(crate) end: f64,
    pub(crate) next: Option<u16>,
    pub(crate) handover: Option<Handover>,
    /// Fires as it begins. Only a declared section has one.
    pub(crate) event: Option<u32>,
}

/// How a state picks one of its points. Its blend space is a line along a hidden value, with the points at 0, 1, 2
/// and so on.
#[derive(Debug)]
pub(crate) struct Choice {
    /// That hidden value. For a random choice, the next one counts the draws.
    pub(crate) picked: usize,
    /// The selector, or the seed.
    pub(crate) parameter: usize,
    /// Each point's place, or its likelihood.
    pub(crate) numbers: Vec<f64>,
    /// How a selection changes while it plays. `None` for a random choice.
    pub(crate) handover: Option<Handover>,
}

impl LogicTables {
    /// Adds hidden values, and returns the index of the first. The limit on statements does not bound their number,
    /// so the compiler checks it at the end.
    pub(super) fn hide(&mut self, initial: &[f64]) -> usize {
        self.values.extend(initial);
        self.values.len() - initial.len()
    }

    /// The hidden value that a driver sets.
    pub(super) fn watch(&mut self, driver: Driver) -> u16 {
        if let Some(known) = self.driven.iter().find(|driven| driven.driver == driver) {
            return known.value as u16;
        }
        let value = self.hide(&[0.0]);
        self.driven.push(Driven { value, driver, range: [0.0, 1.0] });
        value as u16
    }

    /// Whether a condition tests a window, so that a tick must stop at its edges.
    pub(crate) fn is_watched(&self, window: u32) -> bool {
        self.driven.iter().any(|driven| matches!(driven.driver, Driver::Window(name) if name == window))
    }

    /// Adds what a parameter's options need. Returns whether it has any.
    pub(super) fn add_parameter(
        &mut self,
        parameter: usize,
        desc: &ParameterDesc,
        line: usize,
    ) -> Result<bool> {
        let ParameterDesc { kind, initial, damping, wrap, buffer, .. } = *desc;
        let require = |holds: bool, reason: &str| ensure(holds, line, || reason.into());
        let is_in_range = |number: f64| number == 0.0 || (1e-6..=1e9).contains(&number);
        require(
            [damping, wrap, buffer].into_iter().all(is_in_range),
            "damp, wrap and buffer must be from 1e-6 to 1e9",
        )?;
        require(damping == 0.0 || kind == ParameterKind::Float, "only a float can be damped")?;
        require(wrap == 0.0 || damping > 0.0, "wrap must be given with damp")?;
        require(buffer == 0.0 || kind == ParameterKind::Trigger, "only a trigger can be buffered")?;
        if damping > 0.0 {
            let target = self.hide(&[initial, 0.0]);
            self.damped.push(Damped { parameter, target, seconds: damping, period: wrap });
        }
        if buffer > 0.0 {
            let timer = self.hide(&[0.0]);
            self.buffered.push(Buffered { parameter, timer, seconds: buffer });
        }
        Ok(damping > 0.0 || buffer > 0.0)
    }
}

impl Graph {
    #[inline]
    pub(crate) fn state_logic(&self, state: u16) -> &StateLogic {
        &self.logic.states[usize::from(state)]
    }

    pub(super) fn window_driver(&self, name: &str) -> Result<Driver> {
        let mut edges = self.logic.states.iter().flat_map(|state| state.window_edges.iter().flatten());
        let edge = edges.find(|edge| self.event_names[edge.name as usize] == name);
        edge.map(|edge| Driver::Window(edge.name))
            .ok_or_else(|| Error::NameNotFound { what: "window", name: name.into() })
    }

    /// `path` is that of a state or of a group.
    pub(super) fn states_within(&self, layer: &str, path: &str) -> Result<StateSet> {
        let layer = self.find_layer(layer)?;
        let states = self.find_state(layer, path)?..self.layers[layer].states.end;
        let states = states.filter(|&state| is_within(&self.states[state].path, path));
        Ok(StateSet { layer, states: states.map(|state| state as u16).collect() })
    }

    /// Whether the graph sets a parameter itself, so that the host cannot.
    pub fn is_driven(&self, parameter: usize) -> bool {
        self.parameters.get(parameter).is_some_and(|parameter| parameter.is_driven)
    }

    /// Whether a value is a trigger that lasts for one tick.
    pub(crate) fn is_plain_trigger(&self, value: u16) -> bool {
        let parameter = self.parameters.get(usize::from(value));
        parameter.is_some_and(|parameter| parameter.kind == ParameterKind::Trigger && !parameter.has_options)
    }
}
