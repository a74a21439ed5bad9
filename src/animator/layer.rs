//! The runtime state of one layer: its current state, and the states that are still fading out.

use super::event_source::EventSource;
use super::graph::condition::{Subject, TIME_EPSILON};
use super::graph::space::ClipWeights;
use super::graph::sync::{Position, SyncedClip};
use super::graph::{Graph, State, StateChange};
use super::text::Playback;
use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

/// The most states that a layer plays at once. Entering another drops the oldest.
pub(super) const MAX_PLAYING: usize = 4;

/// A state that is playing.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct PlayingState {
    pub(super) state: u16,
    pub(super) clip_weights: ClipWeights,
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
    pub(super) event_source: Option<EventSource>,
    /// The sync time at the start of this tick, and the number of periods that the tick crossed.
    #[serde(skip)]
    pub(super) from: f64,
    #[serde(skip)]
    pub(super) periods: i64,
}

impl PlayingState {
    /// Whether it plays no clip.
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.clip_weights.list().is_empty()
    }

    #[inline]
    pub(super) fn leader<'a>(&self, state: &'a State) -> Option<&'a SyncedClip> {
        self.clip_weights.leader().map(|synced_clip| &state.synced_clips[synced_clip])
    }

    /// Its positions at the start and at the end of this tick.
    #[inline]
    pub(super) fn span(&self) -> [Position; 2] {
        [
            Position { sync_time: self.from, periods: 0 },
            Position { sync_time: self.sync_time, periods: self.periods },
        ]
    }

    pub(super) fn phase(&self, state: &State) -> f64 {
        self.leader(state).map_or(0.0, |synced_clip| synced_clip.phase(self.sync_time))
    }

    /// Whether a one-shot has reached the end that it was playing towards, or any other state has played its
    /// length once.
    pub(super) fn is_finished(&self, state: &State) -> bool {
        let has_length = self
            .clip_weights
            .list()
            .iter()
            .any(|share| state.synced_clips[usize::from(share.synced_clip)].duration > 0.0);
        match state.playback {
            _ if !has_length => true,
            Playback::Once => self.sync_time == if self.is_reversed { 0.0 } else { 1.0 },
            _ => self.plays >= 1.0 - TIME_EPSILON,
        }
    }

    #[inline]
    pub(super) fn value(&self, subject: Subject, state: &State, parameters: &[f64]) -> f64 {
        match subject {
            Subject::Parameter(parameter) => parameters[usize::from(parameter)],
            Subject::Time => self.age,
            Subject::Phase => self.phase(state),
            Subject::Plays => self.plays,
            Subject::Finished => self.is_finished(state).into(),
        }
    }

    pub(super) fn is_valid(&self, graph: &Graph, layer: usize) -> bool {
        let Some(state) = graph.states.get(usize::from(self.state)) else { return false };
        let end = if state.playback == Playback::Once { 1.0f64.next_up() } else { state.period as f64 };
        let are_times = [self.age, self.plays, self.fade].iter().all(|time| time.is_finite() && *time >= 0.0);
        let is_placed = (0.0..end).contains(&self.sync_time) && self.pace.is_finite();
        let has_clips = self.clip_weights.is_valid(state.synced_clips.len())
            && self.event_source.is_none_or(|event_source| event_source.is_valid(graph));
        state.layer == layer && has_clips && is_placed && are_times
    }
}

#[derive(Clone, Debug, Default)]
// The list is the last field, so that its unused capacity stays out of the cache.
#[repr(C)]
pub(super) struct LayerState {
    pub(super) weight: f32,
    /// The state that this tick exited.
    pub(super) left: Option<u16>,
    /// The layer takes no transition until the current state has reached this age.
    pub(super) locked_until: f64,
    /// A state change that the host requested, which the next tick makes.
    pub(super) request: Option<StateChange>,
    /// The oldest first. The last is the current state.
    pub(super) playing: ArrayVec<PlayingState, MAX_PLAYING>,
}

/// An empty state has no share of its layer. It lowers the layer's weight instead.
#[derive(Clone, Copy)]
pub(super) struct LayerWeights {
    pub(super) layer: f32,
    /// For each playing state. They add up to 1, unless the layer's weight is zero.
    pub(super) states: [f32; MAX_PLAYING],
}

impl LayerState {
    #[inline]
    pub(super) fn current(&self) -> &PlayingState {
        &self.playing[self.playing.len() - 1]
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

    /// Drops the states that a newer state has fully replaced.
    #[inline]
    pub(super) fn drop_faded(&mut self) {
        if self.playing.len() > 1
            && let Some(whole) =
                self.playing.iter().rposition(|playing| playing.age >= playing.fade - TIME_EPSILON)
        {
            self.playing.drain(..whole);
        }
    }

    /// Like `clone_from`, but without copying the list's unused capacity.
    #[inline]
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.playing.clone_from(&other.playing);
        (self.weight, self.locked_until) = (other.weight, other.locked_until);
        (self.request, self.left) = (other.request, other.left);
    }
}
