//! Makes the state changes that the logic asks for, and completes those that transitions ask for.

use super::Control;
use crate::animator::graph::condition::Subject;
use crate::animator::graph::logic::Choice;
use crate::animator::graph::{Cause, StateChange};
use crate::animator::layer::PlayingState;
use crate::animator::text::{Handover, Playback};
use crate::animator::timed_exit::SHORTEST_STAY;
use crate::animator::{clock, transitions};

/// The longest handover, in seconds.
const LONGEST: f64 = 1e9;

/// A number from 0 up to 1 that depends on nothing but the three words. It mixes them as SplitMix64 does.
fn draw(words: [u64; 3]) -> f64 {
    let mix = |hash: u64, word: u64| {
        let mixed = (hash ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    };
    (words.into_iter().fold(0, mix) >> 11) as f64 / (1u64 << 53) as f64
}

impl Choice {
    /// The point that is nearest to the selector; the first in a tie.
    fn nearest(&self, values: &[f64]) -> f64 {
        let gap = |point: &usize| (self.numbers[*point] - values[self.parameter]).abs();
        (0..self.numbers.len()).min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(0) as f64
    }

    fn random(&self, state: u16, values: &mut [f64]) -> f64 {
        let draws = values[self.picked + 1] as u32;
        values[self.picked + 1] = draws.wrapping_add(1).into();
        let share = draw([values[self.parameter].to_bits(), state.into(), draws.into()]);
        let mut left = share * self.numbers.iter().sum::<f64>();
        let is_drawn = |likelihood: &f64| {
            left -= likelihood;
            left < 0.0
        };
        self.numbers.iter().position(is_drawn).unwrap_or(0) as f64
    }
}

impl Control<'_> {
    /// Picks the point that a select or random state is to play.
    pub(super) fn pick_point(&mut self, state: u16) {
        if let Some(choice) = &self.graph.state_logic(state).choice {
            self.values[choice.picked] = match choice.handover {
                Some(_) => choice.nearest(self.values),
                None => choice.random(state, self.values),
            };
        }
    }

    /// The host sets selectors and seeds after it has created the animator, so the first tick picks again.
    pub(in crate::animator) fn pick_first_points(&mut self) {
        (0..self.layers.len()).for_each(|layer| self.pick_point(self.layers[layer].current().state));
    }

    /// Gives a request to each layer that has none and is due for a change. `switched` is `None` as the tick begins,
    /// and later has a bit for each layer that has taken a transition. Returns whether any layer has a request.
    pub(in crate::animator) fn request_changes(&mut self, switched: Option<u32>) -> bool {
        if switched.is_some() {
            self.activate_machines();
        }
        self.request_exits_in_blend_out(switched);
        for index in 0..self.layers.len() {
            if self.layers[index].request.is_none() {
                let exit = switched.and_then(|switched| self.watched_exit(index, switched >> index & 1 == 0));
                self.layers[index].request = exit.or_else(|| self.new_selection(index));
            }
        }
        self.request_slot_changes();
        self.layers.iter().any(|layer| layer.request.is_some())
    }

    /// The transition that a change of a window, of another layer or of a nested machine has made due.
    fn watched_exit(&self, index: usize, sees_triggers: bool) -> Option<StateChange> {
        let (graph, layer) = (self.graph, &self.layers[index]);
        let exits = &graph.state_logic(layer.current().state).watched_exits;
        self.first_exit(layer.current(), exits, sees_triggers).filter(|_| !layer.is_locked())
    }

    /// The first of some transitions out of a state whose condition holds.
    pub(super) fn first_exit(
        &self,
        current: &PlayingState,
        exits: &[u16],
        sees_triggers: bool,
    ) -> Option<StateChange> {
        let (graph, state) = (self.graph, self.graph.state(current.state));
        let value = |subject: Subject| match subject.parameter() {
            Some(value) if !sees_triggers && graph.is_plain_trigger(value) => 0.0,
            _ => current.value(subject, state, self.values),
        };
        let exits = exits.iter().filter(|_| current.age >= SHORTEST_STAY);
        let mut exits = exits.map(|&exit| &graph.transitions[usize::from(exit)]);
        exits.find(|exit| exit.condition.holds(value)).map(|exit| exit.change)
    }

    /// A select state changes to another point by entering itself again.
    fn new_selection(&self, index: usize) -> Option<StateChange> {
        let state = self.layers[index].current().state;
        let choice = self.graph.state_logic(state).choice.as_ref()?;
        // A slot's section keeps the point that it began with.
        let handover = choice.handover.filter(|_| self.graph.state_logic(state).section.is_none())?;
        let has_changed = choice.nearest(self.values) != self.values[choice.picked];
        has_changed.then(|| StateChange::new(state, handover, None, Cause::Selection))
    }

    /// Fills in what the requests leave open, and uses up the buffered triggers that they test.
    pub(in crate::animator) fn resolve_requests(&mut self) {
        for index in 0..self.layers.len() {
            let Some(mut change) = self.layers[index].request else { continue };
            if let Cause::Transition(transition) = change.cause {
                self.resolve_transition(index, transition, &mut change);
            }
            // Inertialization comes before the constraint stack, so it cannot smooth what comes after.
            if let (Handover::Inertialize(seconds), true) =
                (change.handover, self.graph.layers[index].is_after_ik)
            {
                change.handover = Handover::Fade(seconds);
            }
            let left = self.layers[index].current().state;
            if let Some(first) = self.graph.logic.previous_states.filter(|_| change.to != left) {
                self.values[usize::from(first) + index] = left.into();
            }
            self.layers[index].request = Some(change);
        }
        self.expire_triggers(0.0);
        self.resolve_slot_requests();
        for index in 0..self.layers.len() {
            self.layers[index].request.into_iter().for_each(|change| self.pick_point(change.to));
        }
    }

    fn resolve_transition(&mut self, index: usize, transition: u16, change: &mut StateChange) {
        let (graph, performer) = (self.graph, *self.performer(index));
        let is_own = graph.state(performer.state).exits.contains(&transition);
        let current = if is_own { &performer } else { self.layers[index].current() };
        let transition = &graph.transitions[usize::from(transition)];
        if let Some(parameter) = transition.duration_by {
            let scaled = |seconds: f64| (seconds * self.values[usize::from(parameter)]).clamp(0.0, LONGEST);
            change.handover = match change.handover {
                Handover::Cut => Handover::Cut,
                Handover::Fade(seconds) => Handover::Fade(scaled(seconds)),
                Handover::Inertialize(seconds) => Handover::Inertialize(scaled(seconds)),
            };
        }
        if let Some(first) = graph.logic.previous_states.filter(|_| transition.returns) {
            let (previous, desc) = (self.values[usize::from(first) + index] as usize, &graph.layers[index]);
            change.to = if desc.states.contains(&previous) { previous as u16 } else { change.to };
        }
        for buffered in &graph.logic.buffered {
            let value = |subject| current.value(subject, graph.state(current.state), self.values);
            if transition.condition.true_values(value).any(|value| usize::from(value) == buffered.parameter) {
                self.values[buffered.timer] = 0.0;
            }
        }
    }

    /// Makes the change that each layer has as its request.
    pub(in crate::animator) fn take_requests(&mut self) {
        for index in 0..self.layers.len() {
            let (Some(change), before) = (self.layers[index].request, *self.layers[index].current()) else {
                continue;
            };
            transitions::take_request(self.graph, self.layers, index, self.values, self.step);
            self.place_timed_state(index);
            let layer = &mut self.layers[index];
            // Neither of these leaves the state, as far as its events, windows and warp can tell.
            if matches!(change.cause, Cause::BlendOut | Cause::Selection) {
                layer.left = None;
            } else {
                self.state.interrupt_windows(index);
            }
            if change.cause == Cause::BlendOut {
                self.hold_at_section_end(index);
            }
            let layer = &mut self.layers[index];
            if let Some(current) = layer.playing.last_mut().filter(|_| change.cause == Cause::Match) {
                current.stride = before.stride;
            }
            let keeps_time =
                change.cause == Cause::Selection && self.graph.state(change.to).playback != Playback::Once;
            if let Some(current) = layer.playing.last_mut().filter(|_| keeps_time) {
                (current.sync_time, current.is_starting) = (before.sync_time, before.is_starting);
            }
        }
        self.activate_machines();
        self.follow();
        // An inertialization that starts now must see what the change does to driven weights.
        if self.drive_parameters() {
            self.follow();
        }
        clock::update_paces(self.graph, self.layers, self.step);
    }
}
