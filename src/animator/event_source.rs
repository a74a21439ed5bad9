//! Hands a state's events over from one clip to another without losing or doubling any.
//!
//! Synchronised clips seldom have an event at exactly the same sync time. Two events with the same name, each
//! the other's nearest, are treated as one. If the source clip changes between them, the new clip's event is
//! skipped or fired late.

use super::clock::segments_moved;
use super::graph::Graph;
use super::graph::condition::TIME_EPSILON;
use super::graph::sync::{SyncedClip, TimedEvent};
use super::layer::PlayingState;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// How many events on either side of the current time are paired.
const REACH: i64 = u32::BITS as i64;

/// The clip that last fired a state's events. In a sync group it may be another state's.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct EventSource {
    state: u16,
    synced_clip: u16,
    is_reversed: bool,
    /// One bit for each upcoming event that an earlier source has already fired.
    early: u32,
}

/// The events of a state's highest-weighted clip that a tick has to fire.
#[derive(Clone, Default)]
pub(super) struct CrossedEvents {
    numbers: Range<i64>,
    /// One bit for each event to skip, in the order in which they are crossed.
    skipped: u64,
    is_reversed: bool,
}

impl CrossedEvents {
    pub(super) fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    /// The numbers of the events, in the order in which they are crossed, and whether each is skipped.
    fn walk(&self) -> impl Iterator<Item = (i64, bool)> {
        let Range { start, end } = self.numbers;
        (0..end - start).map(move |at| {
            (if self.is_reversed { end - 1 - at } else { start + at }, at < 64 && self.skipped >> at & 1 == 1)
        })
    }

    /// The numbers of the events that fire, in order.
    pub(super) fn firing(&self) -> impl Iterator<Item = i64> {
        self.walk().filter_map(|(number, is_skipped)| (!is_skipped).then_some(number))
    }

    /// The numbers of gameplay and of cosmetic events that fire. The cost does not grow with the time step.
    pub(super) fn counts(&self, synced_clip: &SyncedClip) -> [u64; 2] {
        let gameplay = synced_clip.gameplay_among(&self.numbers);
        let mut counts = [gameplay, (self.numbers.end - self.numbers.start) as u64 - gameplay];
        for (number, is_skipped) in self.walk().take((u64::BITS - self.skipped.leading_zeros()) as usize) {
            counts[usize::from(synced_clip.timed_event(number).0.is_cosmetic)] -= u64::from(is_skipped);
        }
        counts
    }
}

impl EventSource {
    pub(super) fn is_valid(&self, graph: &Graph) -> bool {
        let state = graph.states.get(usize::from(self.state));
        state.is_some_and(|state| usize::from(self.synced_clip) < state.synced_clips.len())
    }

    /// Returns the events that a state crossed in its last move, and its new event source.
    #[inline]
    pub(super) fn follow(graph: &Graph, playing: &PlayingState) -> (CrossedEvents, Option<Self>) {
        let state = graph.state(playing.state);
        let moved = segments_moved(state, playing);
        let Some(synced_clip) = playing.clip_weights.leader().filter(|_| moved != 0.0) else {
            return (CrossedEvents::default(), playing.event_source);
        };
        let ([from, to], is_reversed) = (playing.span(), moved < 0.0);
        let mut next = Self { state: playing.state, synced_clip: synced_clip as u16, is_reversed, early: 0 };
        let mut numbers = state.synced_clips[synced_clip].crossed(from, to, state.playback);
        let (late, early) = match playing.event_source.filter(|last| last.is_reversed == is_reversed) {
            Some(last) if (last.state, last.synced_clip) == (next.state, next.synced_clip) => (0, last.early),
            Some(last) => next.take_over(&last, graph, playing),
            None => (0, 0),
        };
        let (crossed, back) = (numbers.end - numbers.start, u32::BITS - late.trailing_zeros());
        next.early = if crossed < REACH { early >> crossed } else { 0 };
        if is_reversed {
            numbers.end += i64::from(back);
        } else {
            numbers.start -= i64::from(back);
        }
        let skipped = (u64::from(early) << REACH | u64::from(!late)) >> (u32::BITS - back);
        (CrossedEvents { numbers, skipped, is_reversed }, Some(next))
    }

    /// Returns two bit masks: the passed events that have not fired yet, with the nearest in the highest bit,
    /// and the upcoming events that have already fired.
    #[cold]
    fn take_over(&self, last: &Self, graph: &Graph, playing: &PlayingState) -> (u32, u32) {
        let (new, old) = (NearbyEvents::new(self, graph, playing), NearbyEvents::new(last, graph, playing));
        // A tie must give the same pair whichever of the two clips takes over.
        let prefers_later = (self.state, self.synced_clip) < (last.state, last.synced_clip);
        let (mut late, mut early) = (0, 0);
        for (place, timed_event, sync_time) in new.near() {
            let Some((paired, paired_time)) = old.nearest(timed_event, sync_time, prefers_later) else {
                continue;
            };
            if new
                .nearest(timed_event, paired_time, !prefers_later)
                .is_none_or(|(nearest, _)| nearest != place)
            {
                continue;
            }
            let has_fired = paired < 0 || last.early >> paired & 1 == 1;
            match (place < 0, has_fired) {
                (true, false) => late |= 1 << (REACH + place),
                (false, true) => early |= 1 << place,
                _ => {}
            }
        }
        (late, early)
    }
}

/// A clip's events around the sync time at which a tick began. The next event is at place 0, and the previous
/// one at -1.
struct NearbyEvents<'a> {
    synced_clip: &'a SyncedClip,
    /// The number of the event at place 0, and the change in number from one place to the next.
    first: i64,
    stride: i64,
    repeats: bool,
}

impl<'a> NearbyEvents<'a> {
    fn new(event_source: &EventSource, graph: &'a Graph, playing: &PlayingState) -> Self {
        let (state, [from, to]) = (graph.state(event_source.state), playing.span());
        let synced_clip = &state.synced_clips[usize::from(event_source.synced_clip)];
        let numbers = synced_clip.crossed(from, to, state.playback);
        let (first, stride) =
            if event_source.is_reversed { (numbers.end - 1, -1) } else { (numbers.start, 1) };
        Self { synced_clip, first, stride, repeats: state.playback != super::Playback::Once }
    }

    /// Each event within one period, with its place and its sync time.
    fn near(&self) -> impl Iterator<Item = (i64, &'a TimedEvent, f64)> {
        let reach = REACH.min(self.synced_clip.timed_events.len() as i64);
        (-reach..reach).filter_map(|place| {
            let (timed_event, periods) = self.synced_clip.timed_event(self.first + place * self.stride);
            let sync_time = timed_event.sync_time + (periods * self.synced_clip.segments.len() as i64) as f64;
            (self.repeats || periods == 0).then_some((place, timed_event, sync_time))
        })
    }

    /// The place and sync time of the nearest event with the same name as `like`.
    fn nearest(&self, like: &TimedEvent, sync_time: f64, prefers_later: bool) -> Option<(i64, f64)> {
        let lean = if prefers_later { TIME_EPSILON } else { -TIME_EPSILON };
        let same_named = self.near().filter(|(_, timed_event, _)| timed_event.name == like.name);
        let gap = |&(_, other): &(i64, f64)| (other - (sync_time + lean)).abs();
        same_named.map(|(place, _, other)| (place, other)).min_by(|a, b| gap(a).total_cmp(&gap(b)))
    }
}
