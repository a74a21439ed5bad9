//! The runtime state of one layer: its current state, and the states that are still fading out.

use super::event_source::{EventSources, Move};
use super::graph::condition::{Subject, TIME_EPSILON};
use super::graph::space::ClipWeights;
use super::graph::sync::{ClipSource, Position, SyncedClip};
use super::graph::{Graph, State, StateChange};
use super::stride::Stride;
use super::text::Playback;

use serde::{Deserialize, Serialize};

/// The most states that a layer plays at once. Entering another drops the oldest.
pub(super) const MAX_PLAYING: usize = 4;

/// A state that is playing.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct PlayingState {
    pub(super) state: u16,
    /// These two follow the parameters until the state is left, and are then held while it fades out.
    pub(super) clip_weights: ClipWeights,
    pub(super) rate: f64,
    pub(super) sync_time: f64,
    /// Segments per second at the end of the last tick; negative in reverse, and zero once a one-shot has
    /// ended.
    pub(super) pace: f64,
    pub(super) is_reversed: bool,
    /// Seconds since it was entered.
    pub(super) age: f64,
    /// How many times its length it has played since then.
    pub(super) plays: f64,
    /// The fade-in duration: the age at which it has fully replaced the earlier states.
    pub(super) fade: f64,
    /// The events at its start have yet to fire.
    pub(super) is_starting: bool,
    pub(super) event_sources: EventSources,
    /// The sync time before its last move, and the number of periods that the move crossed.
    #[serde(skip)]
    pub(super) from: f64,
    #[serde(skip)]
    pub(super) periods: i32,
    /// It is held as the rate is. Only the checkpoint of a graph that warps legs has it.
    #[serde(skip)]
    pub(super) stride: Stride,
}

impl PlayingState {
    /// Whether it plays no clip.
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.clip_weights.len() == 0
    }

    #[inline]
    pub(super) fn leader<'a>(&self, state: &'a State) -> Option<&'a SyncedClip> {
        self.clip_weights.leader().map(|synced_clip| &state.synced_clips[synced_clip])
    }

    /// Its positions before and after its last move.
    #[inline]
    pub(super) fn span(&self) -> [Position; 2] {
        [
            Position { sync_time: self.from, periods: 0 },
            Position { sync_time: self.sync_time, periods: self.periods.into() },
        ]
    }

    /// How many segments its last move covered; negative in reverse.
    #[inline]
    pub(super) fn segments_moved(&self, state: &State) -> f64 {
        (self.sync_time - self.from) + (i64::from(self.periods) * state.period as i64) as f64
    }

    #[inline]
    pub(super) fn last_move(&self, state: &State) -> Move {
        let (segments, Self { clip_weights, is_starting, .. }) = (self.segments_moved(state), *self);
        let is_reversed = if segments == 0.0 { self.is_reversed } else { segments < 0.0 };
        Move {
            state: self.state,
            clip_weights,
            span: self.span(),
            has_moved: segments != 0.0,
            is_reversed,
            is_starting,
        }
    }

    /// Each clip that has weight, with that weight.
    #[inline(always)]
    pub(super) fn clips<'a>(&self, state: &'a State) -> impl Iterator<Item = (&'a SyncedClip, f32)> {
        self.clip_weights.iter().map(|(clip, weight)| (&state.synced_clips[clip], weight))
    }

    #[inline(always)]
    pub(super) fn follow_parameters(&mut self, state: &State, parameters: &[f64]) {
        (self.clip_weights, self.rate) = (state.space.clip_weights(parameters), state.rate.value(parameters));
    }

    /// After this its next move fires only the events that it crosses.
    pub(super) fn forget_events(&mut self) {
        (self.is_starting, self.event_sources) = (false, EventSources::default());
    }

    pub(super) fn phase(&self, state: &State) -> f64 {
        self.leader(state).map_or(0.0, |synced_clip| synced_clip.phase(self.sync_time))
    }

    /// Whether a one-shot has reached the end that it was playing towards, or any other state has played its
    /// length once.
    pub(super) fn is_finished(&self, state: &State) -> bool {
        let has_length = self.clips(state).any(|(clip, _)| clip.duration > 0.0);
        match state.playback {
            _ if !has_length => true,
            Playback::Once => self.sync_time == if self.is_reversed { 0.0 } else { 1.0 },
            _ => self.plays >= 1.0 - TIME_EPSILON,
        }
    }

    #[inline]
    pub(super) fn value(&self, subject: Subject, state: &State, parameters: &[f64]) -> f64 {
        // A state whose heaviest point is a machine has that machine's progress.
        let nested = |part: usize| match self.leader(state)?.source {
            ClipSource::Machine { progress, .. } => Some(parameters[usize::from(progress) + part]),
            _ => None,
        };
        match subject {
            Subject::Parameter(parameter) => parameters[usize::from(parameter)],
            Subject::Time => self.age,
            Subject::Phase => nested(0).unwrap_or_else(|| self.phase(state)),
            Subject::Plays => nested(1).unwrap_or(self.plays),
            Subject::Finished => nested(2).unwrap_or_else(|| self.is_finished(state).into()),
        }
    }

    /// Its phase, its plays, and 1 if it has finished.
    pub(super) fn progress(&self, state: &State, parameters: &[f64]) -> [f64; 3] {
        [Subject::Phase, Subject::Plays, Subject::Finished]
            .map(|subject| self.value(subject, state, parameters))
    }

    /// How far into its last move, which took `seconds`, it had gone so many segments.
    #[inline]
    pub(super) fn share_of_move(&self, state: &State, segments: f64, seconds: f64) -> f64 {
        let moved = self.segments_moved(state);
        // A one-shot that ended early moved for only a part of the time.
        let whole =
            moved.abs().max(if state.playback == Playback::Once { self.pace.abs() * seconds } else { 0.0 });
        let reached = segments * moved.signum();
        if reached > 0.0 && whole > 0.0 { (reached / whole).min(1.0) } else { 0.0 }
    }

    pub(super) fn is_valid(&self, graph: &Graph, layer: usize) -> bool {
        let Some(state) = graph.states.get(usize::from(self.state)) else { return false };
        let end = if state.playback == Playback::Once { 1.0f64.next_up() } else { state.period as f64 };
        let are_times = [self.age, self.plays, self.fade].iter().all(|time| time.is_finite() && *time >= 0.0);
        let is_placed =
            (0.0..end).contains(&self.sync_time) && self.pace.is_finite() && self.rate.is_finite();
        let has_clips = self.clip_weights.is_valid(state.synced_clips.len())
            && self.clip_weights.len() <= state.space.most_clips()
            && self.event_sources.is_valid(graph);
        state.layer == layer && has_clips && is_placed && are_times
    }
}

#[derive(Debug)]
pub(super) struct LayerState {
    pub(super) weight: f32,
    /// The state that it left just before its last move.
    pub(super) left: Option<u16>,
    /// The layer takes no transition until the current state has reached this age.
    pub(super) locked_until: f64,
    /// A state change to make before its next move, whatever the transitions say.
    pub(super) request: Option<StateChange>,
    /// The oldest first. The last is the current state.
    pub(super) playing: Vec<PlayingState>,
}

/// An empty state has no share of its layer. It lowers the layer's weight instead.
#[derive(Clone, Copy)]
pub(super) struct LayerWeights {
    pub(super) layer: f32,
    /// For each playing state. They add up to 1, unless the layer's weight is zero.
    pub(super) states: [f32; MAX_PLAYING],
}

impl LayerState {
    /// A layer without a state yet, with room for one.
    pub(super) fn new() -> Self {
        Self { weight: 0.0, left: None, locked_until: 0.0, request: None, playing: Vec::with_capacity(1) }
    }

    pub(super) fn reserve_for_fades(&mut self) {
        self.playing.reserve_exact(MAX_PLAYING - self.playing.len());
    }

    #[inline]
    pub(super) fn current(&self) -> &PlayingState {
        &self.playing[self.playing.len() - 1]
    }

    /// The state that a warp steers: the current one, or a slot's clip that is blending out at its end.
    pub(super) fn warped(&self) -> &PlayingState {
        match &self.playing[..] {
            [.., clip, current] if current.is_empty() && self.left.is_none() => clip,
            _ => self.current(),
        }
    }

    /// Whether an uninterruptible transition is under way.
    #[inline]
    pub(super) fn is_locked(&self) -> bool {
        self.current().age < self.locked_until - TIME_EPSILON
    }

    /// Each state with its weight `later` seconds from now. An interrupted fade keeps running under the new
    /// one, so that weights have no kinks.
    #[inline]
    pub(super) fn weighted(&self, later: f64) -> impl Iterator<Item = (&PlayingState, f32)> + Clone {
        let (mut weights, mut left) = ([0.0; MAX_PLAYING], 1.0);
        for (index, playing) in self.playing.iter().enumerate().skip(1).rev() {
            let done =
                if playing.fade > 0.0 { ((playing.age + later) / playing.fade).clamp(0.0, 1.0) } else { 1.0 };
            weights[index] = left * (done * done * (3.0 - 2.0 * done)) as f32;
            left -= weights[index];
        }
        weights[0] = left;
        self.playing.iter().enumerate().map(move |(index, playing)| (playing, weights[index]))
    }

    /// The weights with which the layer and its states' clips count, `later` seconds from now.
    #[inline(always)]
    pub(super) fn weights(&self, later: f64) -> LayerWeights {
        let mut states = [0.0; MAX_PLAYING];
        if let [only] = &self.playing[..] {
            states[0] = 1.0;
            return LayerWeights { layer: if only.is_empty() { 0.0 } else { self.weight }, states };
        }
        let mut has_empty = false;
        for (share, (playing, weight)) in states.iter_mut().zip(self.weighted(later)) {
            has_empty |= playing.is_empty() && weight > 0.0;
            *share = if playing.is_empty() { 0.0 } else { weight };
        }
        let filled = if has_empty { states.iter().sum::<f32>().min(1.0) } else { 1.0 };
        let states = states.map(|share| if share > 0.0 { share / filled } else { 0.0 });
        LayerWeights { layer: self.weight * filled, states }
    }

    /// Forgets the state that it left, and drops those that a newer state has fully replaced.
    #[inline]
    pub(super) fn end_move(&mut self) {
        self.left = None;
        if self.playing.len() > 1
            && let Some(whole) =
                self.playing.iter().rposition(|playing| playing.age >= playing.fade - TIME_EPSILON)
        {
            self.playing.drain(..whole);
        }
    }

    /// Like `clone_from`, but keeps the list's capacity.
    #[inline]
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.playing.clone_from(&other.playing);
        (self.weight, self.locked_until) = (other.weight, other.locked_until);
        (self.request, self.left) = (other.request, other.left);
    }
}

/// Sets each layer's weight, and its current state's blend weights and rate, from the parameters.
#[inline(always)]
pub(super) fn follow_parameters(graph: &Graph, layers: &mut [LayerState], parameters: &[f64]) {
    for (layer, desc) in layers.iter_mut().zip(&graph.layers) {
        layer.weight = desc.weight.value(parameters).clamp(0.0, 1.0) as f32;
        if let Some(current) = layer.playing.last_mut() {
            current.follow_parameters(graph.state(current.state), parameters);
        }
    }
}
