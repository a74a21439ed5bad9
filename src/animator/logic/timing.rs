//! Moves the states whose time is a parameter.
//!
//! Such a state is given the rate that takes it to that time as the tick ends. So it fires its events, moves the root
//! and opens its windows as any other state does.

use super::Control;
use crate::animator::clock::Clock;
use crate::animator::graph::State;
use crate::animator::graph::condition::TIME_EPSILON;
use crate::animator::graph::drivers::{TimeUnit, Timing};
use crate::animator::graph::sync::Position;
use crate::animator::layer::PlayingState;

impl Timing {
    /// The sync time that its parameter asks for.
    fn target(&self, state: &State, playing: &PlayingState, values: &[f64]) -> f64 {
        let value = values[self.parameter];
        let phase = match &self.unit {
            TimeUnit::Seconds => playing.leader(state).map_or(0.0, |leader| leader.phase_at(value)),
            TimeUnit::Phase => value,
            TimeUnit::Distance(table) => table.phase_at(value),
        };
        phase.clamp(0.0, 1.0).abs()
    }
}

impl Control<'_> {
    /// Puts a layer's new state at the time that its parameter asks for, if it has one.
    pub(super) fn place_timed_state(&mut self, layer: usize) {
        let Some(current) = self.layers[layer].playing.last_mut() else { return };
        let Some(timing) = &self.graph.state_logic(current.state).timing else { return };
        current.sync_time = timing.target(self.graph.state(current.state), current, self.values);
        current.rate = if matches!(timing.unit, TimeUnit::Distance(_)) { current.rate } else { 0.0 };
    }

    /// `left` is the rest of the tick, with its sign.
    pub(super) fn drive_times(&mut self, left: f64) {
        for current in self.layers.iter_mut().filter_map(|layer| layer.playing.last_mut()) {
            let Some(timing) = &self.graph.state_logic(current.state).timing else { continue };
            let state = self.graph.state(current.state);
            let (mut target, mut least) = (timing.target(state, current, self.values), f64::MIN);
            // A distance never winds its clip back, and from its arrival the clip plays on by itself.
            if let TimeUnit::Distance(table) = &timing.unit {
                target = target.max(current.sync_time);
                if self.values[timing.parameter] <= table.end() {
                    least = state.rate.value(self.values).abs() * left.abs();
                }
            }
            if left.abs() < TIME_EPSILON {
                current.sync_time = target;
                continue;
            }
            let span = [current.sync_time, target].map(|sync_time| Position { sync_time, periods: 0 });
            let seconds =
                Clock::own(state, current).seconds_between(span).copysign(target - current.sync_time);
            current.rate = seconds.max(least) / left;
        }
    }
}
