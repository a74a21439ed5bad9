//! One tick of control: transitions, time, events and root motion, and then the list of pose operations.

use super::animator::Animator;
use super::capture::Input;
use super::graph::Graph;
use super::layer::{self, LayerState};
use super::substep::{self, Substep, Substeps};
use super::text::ParameterKind;
use super::{events, transitions};
use crate::error::{Error, Result, require, require_finite};

/// The longest tick, in seconds.
const LONGEST_TICK: f64 = 1e9;

impl Animator {
    /// Advances the state machines by `seconds` times the rate. Negative seconds play the clips backwards,
    /// while fades still run forwards. If the gameplay events would not fit, it fails and changes nothing.
    pub fn tick(&mut self, seconds: f64) -> Result<()> {
        require_finite(seconds.is_finite(), "the time step")?;
        require(seconds.abs() <= LONGEST_TICK, "the time step", "at most 1e9 seconds")?;
        let step = seconds * self.progress.rate;
        match self.logic {
            None => self.tick_layers(step, seconds.abs())?,
            Some(_) => self.tick_logic(step, seconds.abs())?,
        }
        self.end_tick(step, seconds);
        Ok(())
    }

    #[inline(always)]
    fn tick_layers(&mut self, step: f64, tick_seconds: f64) -> Result<()> {
        let (mut spare, mut quiet, features) = (0, None, self.graph.features);
        if let Some(events) = &mut self.events {
            let (capacity, mut needed) = (self.options.event_capacity, 0);
            if features.gameplay_events {
                (needed, quiet) =
                    preview(&self.graph, &self.layers, &self.parameters, step, &mut events.preview);
            }
            spare = (capacity as u64)
                .checked_sub(needed)
                .ok_or_else(|| Error::EventOverflow { needed, capacity })?;
            events.clear();
            if quiet.is_some() {
                std::mem::swap(&mut self.layers, &mut events.preview);
            }
        }
        match quiet {
            Some(substep) => self.end_substep(substep),
            None => self.run_substeps(step, tick_seconds, spare),
        }
        Ok(())
    }

    #[inline(always)]
    fn end_tick(&mut self, step: f64, seconds: f64) {
        let (progress, features) = (&mut self.progress, self.graph.features);
        progress.ticks = progress.ticks.wrapping_add(1);
        progress.unsolved = Some(progress.unsolved.unwrap_or(0.0) + step.abs());
        progress.is_unposed = true;
        if std::mem::take(&mut progress.has_stepped) && !features.root_motion {
            self.root.skip_step();
        }
        if features.triggers {
            let values = self.parameters.iter_mut().zip(&self.graph.parameters);
            values
                .filter(|(_, desc)| desc.kind == ParameterKind::Trigger && !desc.has_options)
                .for_each(|(value, _)| *value = 0.0);
        }
        if features.sources {
            self.logic.iter_mut().flat_map(|logic| logic.poses_mut()).for_each(|pose| pose.pass(step.abs()));
        }
        self.replan();
        if self.poser.winding.is_some() || self.poser.workspace.arcs().is_some() {
            self.keep_winding(step.abs());
        }
        if self.capture.is_some() {
            self.record(Input::Tick { seconds, outcome: self.outcome() });
        }
    }

    /// `spare` is the room for cosmetic events.
    #[inline(always)]
    fn run_substeps(&mut self, step: f64, tick_seconds: f64, mut spare: u64) {
        if substep::begin_tick(&self.graph, &mut self.layers, &self.parameters) {
            self.take_requests(step);
        } else {
            layer::follow_parameters(&self.graph, &mut self.layers, &self.parameters);
        }
        let mut substeps = Substeps::new(step);
        loop {
            let substep = substeps.advance(&self.graph, &mut self.layers, &self.parameters);
            if let Some(events) = &mut self.events {
                events.gather(&self.graph, &mut self.layers, (substep, tick_seconds), &mut spare);
            }
            self.end_substep(substep);
            if substep.is_last {
                return;
            }
            self.take_requests(step);
        }
    }

    #[inline(always)]
    pub(super) fn end_substep(&mut self, substep: Substep) {
        self.poser.decay.pass(substep.seconds);
        self.steer(|steering, character, root| steering.move_root(character, substep, root));
        self.layers.iter_mut().for_each(LayerState::end_move);
    }
}

/// Ticks `layers` as a copy of `original`, and returns the number of gameplay events. If the tick has no event and
/// no transition, it also returns its only substep, and the copy can take the original's place.
#[inline(never)]
fn preview(
    graph: &Graph,
    original: &[LayerState],
    parameters: &[f64],
    step: f64,
    layers: &mut [LayerState],
) -> (u64, Option<Substep>) {
    layers.iter_mut().zip(original).for_each(|(copy, layer)| copy.copy_from(layer));
    let mut has_requests = substep::begin_tick(graph, layers, parameters);
    let (mut substeps, mut gameplay_events) = (Substeps::new(step), 0u64);
    loop {
        if has_requests {
            transitions::take_requests(graph, layers, parameters, step);
        } else {
            layer::follow_parameters(graph, layers, parameters);
        }
        let substep = substeps.advance(graph, layers, parameters);
        let counts = events::count(graph, layers, substep);
        gameplay_events = gameplay_events.saturating_add(counts[0]);
        if substep.is_last {
            return (gameplay_events, (!has_requests && counts == [0; 2]).then_some(substep));
        }
        layers.iter_mut().for_each(LayerState::end_move);
        has_requests = true;
    }
}
