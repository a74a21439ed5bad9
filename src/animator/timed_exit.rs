//! Finds the moment within a tick at which a transition on a state's own progress is due.
//!
//! Such a condition can start to hold only where the time, phase or play count crosses one of its thresholds, so
//! it is tested at each of those moments.

use super::clock::{Clock, position};
use super::graph::condition::{Subject, TIME_EPSILON};
use super::graph::sync::Position;
use super::graph::{Graph, State, StateChange};
use super::layer::{LayerState, PlayingState};
use super::text::Playback;

/// A state plays for at least this many seconds, so that a layer never takes two transitions at one moment.
pub(super) const SHORTEST_STAY: f64 = 1e-6;

/// One layer's look ahead over the rest of a tick.
pub(super) struct ExitSearch<'a> {
    graph: &'a Graph,
    parameters: &'a [f64],
    /// False once the layer has taken a transition in this tick, so that it does not use a trigger twice.
    sees_triggers: bool,
    layer: &'a LayerState,
    state: &'a State,
    playing: &'a PlayingState,
    clock: Clock<'a>,
    step: f64,
    is_forward: bool,
    /// The earliest transition so far, and the seconds until it.
    due: Option<(f64, StateChange)>,
}

/// The first transition that a layer takes out of a state before `step` is over, and the seconds until it.
#[inline]
pub(super) fn find(
    graph: &Graph,
    layers: &[LayerState],
    (layer, playing): (&LayerState, &PlayingState),
    (parameters, sees_triggers): (&[f64], bool),
    step: f64,
) -> Option<(f64, StateChange)> {
    let state = graph.state(playing.state);
    if state.thresholds.is_empty() {
        return None;
    }
    let clock = Clock::of(graph, layers, playing, 0.5 * step.abs());
    let is_forward = clock.rate * step >= 0.0;
    let mut search = ExitSearch {
        graph,
        parameters,
        sees_triggers,
        layer,
        state,
        playing,
        clock,
        step,
        is_forward,
        due: None,
    };
    search.run();
    search.due
}

impl ExitSearch<'_> {
    fn run(&mut self) {
        let (state, playing) = (self.state, self.playing);
        if state.playback == Playback::Once {
            let seconds =
                self.seconds_for(if self.is_forward { 1.0 - playing.sync_time } else { playing.sync_time });
            self.try_at(seconds, None);
        }
        if self.layer.locked_until > playing.age {
            self.try_at(
                self.layer.locked_until - playing.age,
                Some((Subject::Time, self.layer.locked_until)),
            );
        }
        for &(subject, threshold) in &state.thresholds {
            let threshold = threshold.value(|parameter| self.parameters[usize::from(parameter)]);
            match subject {
                Subject::Time => self.try_at(threshold - playing.age, Some((subject, threshold))),
                Subject::Plays => self.try_plays(threshold),
                Subject::Finished if state.playback != Playback::Once => self.try_plays(1.0),
                Subject::Phase => self.try_phase(threshold),
                _ => {}
            }
        }
        if state.playback == Playback::Loop && state.thresholds.iter().any(|test| test.0 == Subject::Phase) {
            self.try_phase(if self.is_forward { 0.0 } else { 1.0 });
        }
    }

    fn try_plays(&mut self, plays: f64) {
        let Some(leader) = self.playing.leader(self.state) else { return };
        let seconds = self.seconds_for((plays - self.playing.plays) / leader.plays_per_segment);
        self.try_at(seconds, Some((Subject::Plays, plays)));
    }

    fn try_phase(&mut self, phase: f64) {
        let (state, now) = (self.state, self.playing.sync_time);
        let Some(leader) = self.playing.leader(state).filter(|_| (0.0..=1.0).contains(&phase)) else {
            return;
        };
        for sync_time in leader.sync_times_at(phase, state.playback) {
            let ahead = if self.is_forward { sync_time - now } else { now - sync_time };
            let wraps = ahead < -TIME_EPSILON && state.playback != Playback::Once;
            let seconds = self.seconds_for(if wraps { ahead + state.period as f64 } else { ahead });
            self.try_at(seconds, Some((Subject::Phase, phase)));
        }
    }

    /// The seconds in which the state plays so many more segments. NaN or infinite if it never does.
    fn seconds_for(&self, segments: f64) -> f64 {
        let now = self.playing.sync_time;
        let sync_time = if self.is_forward { now + segments } else { now - segments };
        let is_past_end =
            self.state.playback == Playback::Once && (sync_time - 0.5).abs() > 0.5 + TIME_EPSILON;
        if segments < -TIME_EPSILON || is_past_end {
            return f64::NAN;
        }
        let span = [Position { sync_time: now, periods: 0 }, position(self.state, sync_time)];
        self.clock.seconds_between(span) / self.clock.rate.abs()
    }

    /// Tests the exits at a moment: where a subject crosses a threshold, or with `None` at a one-shot's end.
    #[inline]
    fn try_at(&mut self, seconds: f64, crossing: Option<(Subject, f64)>) {
        let latest = self.due.map_or(self.step.abs(), |(seconds, _)| seconds) - TIME_EPSILON;
        let earliest_age = SHORTEST_STAY.max(self.layer.locked_until - TIME_EPSILON);
        if (-TIME_EPSILON..latest).contains(&seconds) && self.playing.age + seconds >= earliest_age {
            let seconds = seconds.max(0.0);
            self.due = self.exit_at(seconds, crossing).map(|change| (seconds, change)).or(self.due);
        }
    }

    #[cold]
    fn exit_at(&self, seconds: f64, crossing: Option<(Subject, f64)>) -> Option<StateChange> {
        let project = |step| self.clock.project(self.state, self.playing, step);
        let (then, at_end) = (project(seconds.copysign(self.step)), project(self.step));
        // A strict comparison holds only just past its threshold.
        let past = crossing.map(|(subject, threshold)| {
            let is_returning = self.state.playback == Playback::PingPong && then.sync_time >= 1.0;
            let falls = subject == Subject::Phase && self.is_forward == is_returning;
            (subject, threshold + if falls { -3.0 } else { 3.0 } * TIME_EPSILON)
        });
        let exits = self.state.exits.iter().map(|&exit| &self.graph.transitions[usize::from(exit)]);
        let mut timed = exits.filter(|exit| exit.condition.own_thresholds().next().is_some());
        let exit = timed.find(|exit| {
            let holds = |playing, exact| exit.condition.holds(|subject| self.value(subject, playing, exact));
            // Version 1 waits for the next tick, unless that would lose time or miss the transition.
            let can_wait = || self.graph.version < 2 && crossing.is_some() && holds(&at_end, None);
            (holds(&then, crossing) || holds(&then, past)) && !can_wait()
        });
        exit.map(|exit| exit.change)
    }

    fn value(&self, subject: Subject, playing: &PlayingState, exact: Option<(Subject, f64)>) -> f64 {
        match (subject, exact) {
            (Subject::Parameter(index), _) if !self.sees_triggers && self.graph.is_plain_trigger(index) => {
                0.0
            }
            (_, Some((crossed, value))) if crossed == subject => value,
            _ => playing.value(subject, self.state, self.parameters),
        }
    }
}
