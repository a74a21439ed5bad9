//! Starts and stops nested machines, and passes rates down to them and progress up from them.

use super::Control;
use crate::animator::graph::sync::ClipSource;
use crate::animator::graph::{MAX_LAYERS, Role};
use crate::animator::layer::{MAX_PLAYING, PlayingState};
use crate::animator::text::Playback;
use crate::animator::{clock, transitions};

/// Rates multiply down a tree, and this keeps their product finite.
const MAX_RATE: f64 = 1e80;

impl Control<'_> {
    /// A machine runs while any playing state has it as a point, and starts in its first state each time.
    pub(super) fn activate_machines(&mut self) {
        let (graph, mut started) = (self.graph, 0u32);
        if graph.features.parent_layers == 0 {
            return;
        }
        // A bit for each machine that is played, and for each that a state from before this moment plays.
        let (mut played, mut kept, mut starts) = (0u32, 0u32, [0.0; MAX_LAYERS]);
        // For each machine that a new state takes up again, that state's fade.
        let mut resumes = [0.0; MAX_LAYERS];
        for (index, desc) in graph.layers.iter().enumerate() {
            if let Some(inactive) = desc.idle_state().filter(|_| desc.role == Role::Machine) {
                let is_active = self.layers[index].current().state != inactive;
                let next = match played >> index & 1 == 1 {
                    // The host has played one of its states in the same tick.
                    true if is_active && self.layers[index].left.is_some() => None,
                    true => (!is_active || kept >> index & 1 == 0).then_some(desc.states.start as u16),
                    false => is_active.then_some(inactive),
                };
                if let Some(state) = next {
                    self.restart(index, state, Some(starts[index]).filter(|&start| start > 0.0));
                    started |= 1 << index;
                } else if resumes[index] > 0.0 && self.layers[index].left.is_none() {
                    self.resume(index, resumes[index]);
                }
            }
            if graph.features.parent_layers >> index & 1 == 0 {
                continue;
            }
            let layer = &self.layers[index];
            for machine in graph.state(layer.current().state).machines() {
                let was_held = |left: u16| graph.state(left).machines().all(|other| other != machine);
                resumes[machine] =
                    if layer.left.is_some_and(was_held) { layer.current().fade } else { resumes[index] };
            }
            for (place, playing) in layer.playing.iter().enumerate() {
                let is_new =
                    (layer.left.is_some() || started >> index & 1 == 1) && place + 1 == layer.playing.len();
                let state = graph.state(playing.state);
                for machine in state.machines() {
                    (played, kept) = (played | 1 << machine, kept | u32::from(!is_new) << machine);
                    starts[machine] = if state.start > 0.0 { state.start } else { starts[index] };
                }
            }
        }
    }

    /// A machine has held its blend and its stride while its state faded out. It fades from those to the parameters'.
    fn resume(&mut self, index: usize, fade: f64) {
        let (layer, graph) = (&mut self.layers[index], self.graph);
        let held = *layer.current();
        let can_jump = graph.state(held.state).synced_clips.len() > 1
            || graph.state_logic(held.state).matching.is_some();
        if can_jump && layer.playing.len() < MAX_PLAYING {
            layer.locked_until = (layer.locked_until - held.age).max(0.0);
            layer.playing.push(PlayingState { age: 0.0, fade, ..held });
        }
    }

    fn restart(&mut self, index: usize, state: u16, start: Option<f64>) {
        let layer = &mut self.layers[index];
        (layer.left, layer.locked_until) = (None, 0.0);
        layer.playing.clear();
        self.state.interrupt_windows(index);
        self.pick_point(state);
        let first = transitions::entered(self.graph, self.layers, self.values, self.step, state, start);
        self.layers[index].playing.push(first);
        self.place_timed_state(index);
    }

    /// Sets each layer's weight, and its current state's blend weights and rate, from the parameters. A machine whose
    /// state has been left holds its blend and its rate, as that state does.
    pub(in crate::animator) fn follow(&mut self) {
        self.follow_and_turn(0.0);
    }

    /// As [`Control::follow`], and gives the legs `seconds` to turn. A new state starts with its whole turn.
    pub(in crate::animator) fn follow_and_turn(&mut self, seconds: f64) {
        let graph = self.graph;
        let (mut rates, mut on_current_path) = ([1.0; MAX_LAYERS], 0u32);
        for (index, (layer, desc)) in self.layers.iter_mut().zip(&graph.layers).enumerate() {
            let is_held = desc.role == Role::Machine && on_current_path >> index & 1 == 0;
            let Some(current) = layer.playing.last_mut().filter(|_| !is_held) else { continue };
            let state = graph.state(current.state);
            let timed_rate = graph.state_logic(current.state).timing.as_ref().map(|_| current.rate);
            current.follow_parameters(state, self.values);
            current.rate = timed_rate.unwrap_or(current.rate * rates[index]).clamp(-MAX_RATE, MAX_RATE);
            if let Some(matching) = &graph.state_logic(current.state).matching {
                let (factor, stride) = matching.fit(current.clip_weights, current.rate, self.values);
                let stride =
                    if current.age > 0.0 { stride.turned_from(current.stride, seconds) } else { stride };
                (current.rate, current.stride) = (current.rate * factor, stride);
            }
            for clip in state.synced_clips.iter().filter(|_| graph.features.parent_layers >> index & 1 == 1) {
                if let Some(machine) = clip.source.machine() {
                    (rates[machine], on_current_path) =
                        (current.rate * clip.rate, on_current_path | 1 << machine);
                }
            }
        }
        self.weigh_layers();
    }

    /// Sets each declared layer's weight. A slot has that of its layer, and a machine its share of that.
    pub(super) fn weigh_layers(&mut self) {
        let (graph, mut shares) = (self.graph, [0.0f32; MAX_LAYERS]);
        for (index, desc) in graph.layers.iter().enumerate() {
            match desc.role {
                Role::Plain | Role::Root => {
                    self.layers[index].weight = desc.weight.value(self.values).clamp(0.0, 1.0) as f32
                }
                Role::Slot => self.layers[index].weight = self.layers[desc.root].weight,
                Role::Machine => self.layers[index].weight = shares[index].min(1.0),
            }
            if graph.features.parent_layers >> index & 1 == 0 {
                continue;
            }
            let layer = &self.layers[index];
            for (playing, weight) in layer.weighted(0.0) {
                for (clip, share) in playing.clips(graph.state(playing.state)) {
                    clip.source
                        .machine()
                        .into_iter()
                        .for_each(|machine| shares[machine] += layer.weight * weight * share);
                }
            }
        }
    }

    /// A state whose heaviest point is a machine has the phase and the plays of that machine's current state. It has
    /// finished when that state has, and has no transition left.
    pub(super) fn note_machine_progress(&mut self) {
        let graph = self.graph;
        for index in
            (0..self.layers.len()).rev().filter(|index| graph.features.parent_layers >> index & 1 == 1)
        {
            let layer = &self.layers[index];
            for (clip, _) in layer.current().clips(graph.state(layer.current().state)) {
                let ClipSource::Machine { layer: machine, progress } = clip.source else { continue };
                let inner = self.layers[usize::from(machine)].current();
                let state = graph.state(inner.state);
                let [phase, plays, finished] = inner.progress(state, self.values);
                let finished = if state.exits.is_empty() { finished } else { 0.0 };
                self.values[usize::from(progress)..][..3].copy_from_slice(&[
                    phase,
                    plays.min(f32::MAX.into()),
                    finished,
                ]);
            }
        }
    }

    /// The seconds until a machine's last one-shot ends, which may let the state that plays it finish.
    pub(super) fn until_machine_ends(&self) -> f64 {
        let mut earliest = f64::INFINITY;
        for (layer, _) in
            self.layers.iter().zip(&self.graph.layers).filter(|(_, desc)| desc.role == Role::Machine)
        {
            let (playing, state) = (layer.current(), self.graph.state(layer.current().state));
            if state.playback == Playback::Once && state.exits.is_empty() && !playing.is_finished(state) {
                let end = if playing.rate * self.step < 0.0 { 0.0 } else { 1.0 };
                earliest = earliest.min(clock::Clock::own(state, playing).seconds_to(end));
            }
        }
        earliest
    }
}
