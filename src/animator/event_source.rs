//! Decides which of a blend's clips fires each event, and hands an event over from one clip to another without
//! losing or doubling it.
//!
//! An event's source is the highest-weighted clip that has events of its name. In a version 1 graph only the
//! highest-weighted clip of all is a source.
//!
//! Synchronised clips seldom have an event at exactly the same sync time. Two events with the same name, each
//! the other's nearest, are treated as one. If the source changes between them, the new clip's event is skipped
//! or fired late.

use super::graph::condition::TIME_EPSILON;
use super::graph::space::{ClipWeights, MAX_BLENDED};
use super::graph::sync::{Position, SyncedClip, TimedEvent};
use super::graph::{Graph, State};
use super::text::Playback;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// How many events on either side of the current time are paired.
const REACH: i64 = u32::BITS as i64;

/// A playing state's last move.
pub(super) struct Move {
    pub(super) state: u16,
    pub(super) clip_weights: ClipWeights,
    pub(super) span: [Position; 2],
    pub(super) has_moved: bool,
    pub(super) is_reversed: bool,
    /// The events at its start fire too.
    pub(super) is_starting: bool,
}

/// The clips that last fired a state's events, by falling weight. In a sync group they may be another state's.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct EventSources {
    state: u16,
    is_reversed: bool,
    count: u8,
    clips: [u8; MAX_BLENDED],
    /// For each clip, one bit for each upcoming event that an earlier source has already fired.
    early: [u32; MAX_BLENDED],
}

/// The events that a move crossed in one source.
pub(super) struct CrossedEvents<'a> {
    pub(super) synced_clip: &'a SyncedClip,
    state: &'a State,
    /// The sources that have more weight.
    heavier: &'a [u8],
    numbers: Range<i64>,
    /// One bit for each event to skip, in the order in which they are crossed.
    skipped: u64,
    is_reversed: bool,
}

impl CrossedEvents<'_> {
    /// The event at a place in the order of crossing and its period, unless a heavier source has its name.
    fn owned(&self, place: i64) -> Option<(&TimedEvent, i64)> {
        let number = if self.is_reversed { self.numbers.end - 1 - place } else { self.numbers.start + place };
        let (event, periods) = self.synced_clip.timed_event(number);
        source_of(self.state, self.heavier, event.name).is_none().then_some((event, periods))
    }

    fn is_skipped(&self, place: i64) -> bool {
        place < 64 && self.skipped >> place & 1 == 1
    }

    /// The events that fire, in order, each with its period.
    pub(super) fn firing(&self) -> impl Iterator<Item = (&TimedEvent, i64)> {
        let places = (0..self.numbers.end - self.numbers.start).filter(|&place| !self.is_skipped(place));
        places.filter_map(|place| self.owned(place))
    }

    /// The numbers of gameplay and of cosmetic events that fire. The cost does not grow with the time step.
    pub(super) fn counts(&self) -> [u64; 2] {
        let (crossed, per_period) =
            (self.numbers.end - self.numbers.start, self.synced_clip.timed_events.len());
        let mut counts = [0; 2];
        for place in 0..crossed.min(per_period as i64) {
            let Some((event, _)) = self.owned(place) else { continue };
            let skipped =
                (place..crossed.min(64)).step_by(per_period).filter(|&place| self.is_skipped(place));
            let repeats = ((crossed - place) as u64).div_ceil(per_period as u64);
            counts[usize::from(event.is_cosmetic)] += repeats - skipped.count() as u64;
        }
        counts
    }
}

/// The rank of the first of a state's clips that has events with this name.
fn source_of(state: &State, ranking: &[u8], name: u32) -> Option<usize> {
    ranking.iter().position(|&clip| state.synced_clips[usize::from(clip)].has_event(name))
}

impl EventSources {
    fn ranking(&self) -> &[u8] {
        &self.clips[..usize::from(self.count).min(MAX_BLENDED)]
    }

    pub(super) fn is_valid(&self, graph: &Graph) -> bool {
        let clips = graph.states.get(usize::from(self.state)).map_or(0, |state| state.synced_clips.len());
        self.ranking().iter().all(|&clip| usize::from(clip) < clips)
    }

    /// Gives `visit` the events that a move crossed in each source, and returns the sources for the next move.
    #[inline]
    pub(super) fn follow(&self, graph: &Graph, moved: &Move, mut visit: impl FnMut(&CrossedEvents)) -> Self {
        if !moved.has_moved && !moved.is_starting {
            return *self;
        }
        let (state, is_reversed) = (graph.state(moved.state), moved.is_reversed);
        let count = moved.clip_weights.len().min(if graph.version >= 2 { MAX_BLENDED } else { 1 });
        let clips = moved.clip_weights.ranking();
        let mut next =
            Self { state: moved.state, is_reversed, count: count as u8, clips, early: [0; MAX_BLENDED] };
        let mut is_unchanged = self.state == next.state;
        for (rank, clip) in clips[..count].iter().enumerate() {
            is_unchanged &= self.ranking().get(rank) == Some(clip);
            let synced_clip = &state.synced_clips[usize::from(*clip)];
            if synced_clip.timed_events.is_empty() {
                continue;
            }
            let (late, early) = match is_unchanged {
                _ if self.count == 0 || self.is_reversed != is_reversed => (0, 0),
                true => (0, self.early[rank]),
                false => next.take_over(rank, self, graph, moved),
            };
            let mut numbers = synced_clip.crossed(moved.span, !is_reversed, state.playback);
            if moved.is_starting {
                numbers =
                    synced_clip.with_start(numbers, moved.span[0].sync_time, !is_reversed, state.playback);
            }
            let (crossed, back) = (numbers.end - numbers.start, u32::BITS - late.trailing_zeros());
            next.early[rank] = if crossed < REACH { early >> crossed } else { 0 };
            if is_reversed {
                numbers.end += i64::from(back);
            } else {
                numbers.start -= i64::from(back);
            }
            if !numbers.is_empty() {
                let skipped = (u64::from(early) << REACH | u64::from(!late)) >> (u32::BITS - back);
                visit(&CrossedEvents {
                    synced_clip,
                    state,
                    heavier: &clips[..rank],
                    numbers,
                    skipped,
                    is_reversed,
                });
            }
        }
        next
    }

    /// Returns two bit masks for one source: the passed events that have not fired yet, with the nearest in the
    /// highest bit, and the upcoming events that have already fired.
    #[cold]
    fn take_over(&self, rank: usize, last: &Self, graph: &Graph, moved: &Move) -> (u32, u32) {
        let new = NearbyEvents::new(self, rank, graph, moved);
        let (mut late, mut early) = (0, 0);
        for (place, event, sync_time) in new.near() {
            let Some(last_rank) = source_of(graph.state(last.state), last.ranking(), event.name) else {
                continue;
            };
            let [source, last_source] = [(self.state, self.clips[rank]), (last.state, last.clips[last_rank])];
            let paired = if source == last_source {
                Some(place)
            } else {
                // A tie must give the same pair whichever of the two clips takes over.
                let prefers_later = source < last_source;
                let nearest =
                    NearbyEvents::new(last, last_rank, graph, moved).nearest(event, sync_time, prefers_later);
                let is_mutual = |&(_, time): &(i64, f64)| {
                    new.nearest(event, time, !prefers_later).is_some_and(|(nearest, _)| nearest == place)
                };
                nearest.filter(is_mutual).map(|(paired, _)| paired)
            };
            let has_fired = paired.map(|paired| paired < 0 || last.early[last_rank] >> paired & 1 == 1);
            match (place < 0, has_fired) {
                (true, Some(false)) => late |= 1 << (REACH + place),
                (false, Some(true)) => early |= 1 << place,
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
    fn new(sources: &EventSources, rank: usize, graph: &'a Graph, moved: &Move) -> Self {
        let state = graph.state(sources.state);
        let synced_clip = &state.synced_clips[usize::from(sources.clips[rank])];
        let numbers = synced_clip.crossed(moved.span, !moved.is_reversed, state.playback);
        let (first, stride) = if moved.is_reversed { (numbers.end - 1, -1) } else { (numbers.start, 1) };
        Self { synced_clip, first, stride, repeats: state.playback != Playback::Once }
    }

    /// Each event within one period, with its place and its sync time.
    fn near(&self) -> impl Iterator<Item = (i64, &'a TimedEvent, f64)> {
        let has_length = self.synced_clip.duration > TIME_EPSILON;
        let reach = if has_length { REACH.min(self.synced_clip.timed_events.len() as i64) } else { 0 };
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
