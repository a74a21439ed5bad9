//! Damps parameters, buffers triggers, and sets the values that follow from the layers.

use super::Control;
use crate::animator::graph::Graph;
use crate::animator::graph::condition::TIME_EPSILON;
use crate::animator::graph::logic::{Damped, Driven, Driver, StateSet};
use crate::animator::mix::{self, Members};

/// A damped value takes its target exactly once it is this near, as a share of the target's size plus 1.
const SETTLED: f64 = 1e-6;

impl Damped {
    /// The same angle, within half a period of zero.
    fn wrapped(&self, value: f64) -> f64 {
        if self.period > 0.0 && value.abs() > 0.5 * self.period {
            libm::remainder(value, self.period)
        } else {
            value
        }
    }

    /// A critically damped spring in closed form, so that any division of `seconds` into steps gives the same value.
    fn advance(&self, values: &mut [f64], seconds: f64) {
        let (target, velocity) = (self.wrapped(values[self.target]), values[self.target + 1]);
        let offset = self.wrapped(values[self.parameter] - target);
        if offset == 0.0 && velocity == 0.0 || seconds == 0.0 {
            return;
        }
        let frequency = 2.0 / self.seconds;
        let (decay, drift) = (libm::exp(-frequency * seconds), (velocity + frequency * offset) * seconds);
        let mut next = [(offset + drift) * decay, (velocity - frequency * drift) * decay];
        if next[0].abs().max(next[1].abs() * self.seconds) < SETTLED * (1.0 + target.abs()) {
            next = [0.0; 2];
        }
        let limit = f64::from(f32::MAX);
        [values[self.parameter], values[self.target + 1]] =
            [self.wrapped(target + next[0]), next[1]].map(|number| number.clamp(-limit, limit));
    }
}

impl Graph {
    /// Sets a parameter that has options. Before the first tick a damped one takes the value at once.
    #[cold]
    pub(in crate::animator) fn set_with_options(
        &self,
        values: &mut [f64],
        parameter: usize,
        value: f64,
        has_ticked: bool,
    ) {
        if let Some(damped) = self.logic.damped.iter().find(|damped| damped.parameter == parameter) {
            values[damped.target] = value;
            values[parameter] = if has_ticked { values[parameter] } else { damped.wrapped(value) };
        }
        if let Some(buffered) = self.logic.buffered.iter().find(|buffered| buffered.parameter == parameter) {
            (values[parameter], values[buffered.timer]) = (value, buffered.seconds);
        }
    }
}

impl Control<'_> {
    pub(super) fn damp_parameters(&mut self) {
        self.graph.logic.damped.iter().for_each(|damped| damped.advance(self.values, self.step.abs()));
    }

    pub(super) fn until_trigger_expires(&self) -> f64 {
        let waiting =
            self.graph.logic.buffered.iter().filter(|buffered| self.values[buffered.parameter] != 0.0);
        waiting.map(|buffered| self.values[buffered.timer]).fold(f64::INFINITY, f64::min)
    }

    pub(super) fn expire_triggers(&mut self, seconds: f64) {
        for buffered in &self.graph.logic.buffered {
            self.values[buffered.timer] -= seconds;
            if self.values[buffered.timer] < TIME_EPSILON {
                (self.values[buffered.parameter], self.values[buffered.timer]) = (0.0, 0.0);
            }
        }
    }

    /// Returns whether a value that a condition tests has changed.
    pub(super) fn drive_values(&mut self) -> bool {
        self.note_machine_progress();
        self.drive(&self.graph.logic.driven)
    }

    /// Returns whether a parameter, or the target of a damped one, has changed.
    pub(super) fn drive_parameters(&mut self) -> bool {
        self.drive(&self.graph.logic.driven_parameters)
    }

    fn drive(&mut self, list: &[Driven]) -> bool {
        let mut has_changed = false;
        for &Driven { value: index, ref driver, range: [low, high] } in list {
            let source = match driver {
                &Driver::Window(name) => self.state.is_window_open(name).into(),
                Driver::InState(StateSet { layer, states }) => {
                    states.contains(&self.performer(*layer).state).into()
                }
                Driver::Weight(StateSet { layer, states }) => {
                    let own = self.layers[*layer]
                        .weighted(0.0)
                        .filter(|(playing, _)| states.contains(&playing.state));
                    own.fold(0.0, |sum, (_, weight)| sum + weight)
                }
                &Driver::Curve(curve) => self.blended_curve(curve),
            };
            let value = (low + (high - low) * f64::from(source)) as f32;
            let value = f64::from(if value.is_finite() { value } else { 0.0 });
            has_changed |= std::mem::replace(&mut self.values[index], value) != value;
        }
        has_changed
    }

    /// One curve, blended by the rules of [`Curves`](crate::Curves). Control cannot wait for an evaluation to do that.
    fn blended_curve(&self, curve: usize) -> f32 {
        let (graph, default, mut members) = (self.graph, self.graph.curves.values()[curve], Members::new());
        let mut value = default;
        for (index, desc) in graph.layers.iter().enumerate().filter(|(index, desc)| desc.root == *index) {
            let weight = mix::members(graph, self.layers, index, 0.0, &mut members);
            let displaced = match (desc.mode.is_additive(), desc.mask) {
                (true, _) => 0.0,
                (false, Some(_)) => value,
                (false, None) => {
                    value = default + (value - default) * (1.0 - weight);
                    default
                }
            };
            for (member, playing) in members.iter().map(|member| (member, member.of(self.layers))) {
                for (clip, share) in
                    playing.clips(graph.state(playing.state)).filter(|(clip, _)| clip.is_clip())
                {
                    let played = &graph.clips[usize::from(clip.clip)];
                    if let Some(own) = played.curves.iter().position(|&other| other == curve) {
                        let sample = played.clip.curve_value(own, clip.time(playing.sync_time));
                        value += (sample - displaced) * (share * member.weight * weight);
                    }
                }
            }
        }
        value
    }
}
