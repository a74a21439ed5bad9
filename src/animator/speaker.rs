//! Passes a state's events from one clip to another without losing or doubling any.
//!
//! Clips in step seldom have an event at quite the same beat. Two cues of one name, each the other's
//! nearest, are one event. If the speaker changes between them, the new clip's is skipped or fired late.

use super::clock::beats_moved;
use super::graph::Graph;
use super::graph::condition::SLACK;
use super::graph::voice::{Cue, Voice};
use super::layer::Playing;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// How many cues on either side of the present are paired.
const REACH: i64 = u32::BITS as i64;

/// The clip that last fired a state's events. In a sync group it may be another state's.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Speaker {
    state: u16,
    voice: u16,
    is_reversed: bool,
    /// A bit for each of the cues ahead that an earlier speaker has already fired.
    early: u32,
}

/// The cues of a state's heaviest clip that a tick has to fire.
#[derive(Clone, Default)]
pub(super) struct Passage {
    numbers: Range<i64>,
    /// A bit for each of those that is not to fire, in the order in which they are crossed.
    skipped: u64,
    is_reversed: bool,
}

impl Passage {
    pub(super) fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    /// The numbers of the cues, in the order in which they are crossed, and whether each is skipped.
    fn walk(&self) -> impl Iterator<Item = (i64, bool)> {
        let Range { start, end } = self.numbers;
        (0..end - start).map(move |at| {
            (if self.is_reversed { end - 1 - at } else { start + at }, at < 64 && self.skipped >> at & 1 == 1)
        })
    }

    /// The numbers of the cues that fire, in order.
    pub(super) fn firing(&self) -> impl Iterator<Item = i64> {
        self.walk().filter_map(|(number, is_skipped)| (!is_skipped).then_some(number))
    }

    /// How many gameplay events fire, and how many cosmetic ones. The cost does not grow with the step.
    pub(super) fn counts(&self, voice: &Voice) -> [u64; 2] {
        let gameplay = voice.gameplay_among(&self.numbers);
        let mut counts = [gameplay, (self.numbers.end - self.numbers.start) as u64 - gameplay];
        for (number, is_skipped) in self.walk().take((u64::BITS - self.skipped.leading_zeros()) as usize) {
            counts[usize::from(voice.cue(number).0.is_cosmetic)] -= u64::from(is_skipped);
        }
        counts
    }
}

impl Speaker {
    pub(super) fn is_valid(&self, graph: &Graph) -> bool {
        let state = graph.states.get(usize::from(self.state));
        state.is_some_and(|state| usize::from(self.voice) < state.voices.len())
    }

    /// What a state that has just moved fires, and its speaker from now on.
    #[inline]
    pub(super) fn follow(graph: &Graph, playing: &Playing) -> (Passage, Option<Self>) {
        let state = graph.state(playing.state);
        let moved = beats_moved(state, playing);
        let Some(voice) = playing.shares.leader().filter(|_| moved != 0.0) else {
            return (Passage::default(), playing.speaker);
        };
        let ([from, to], is_reversed) = (playing.span(), moved < 0.0);
        let mut next = Self { state: playing.state, voice: voice as u16, is_reversed, early: 0 };
        let mut numbers = state.voices[voice].crossed(from, to, state.playback);
        let (late, early) = match playing.speaker.filter(|last| last.is_reversed == is_reversed) {
            Some(last) if (last.state, last.voice) == (next.state, next.voice) => (0, last.early),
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
        (Passage { numbers, skipped, is_reversed }, Some(next))
    }

    /// The bits of the cues behind that have yet to fire, the nearest highest, and of those ahead that have.
    #[cold]
    fn take_over(&self, last: &Self, graph: &Graph, playing: &Playing) -> (u32, u32) {
        let (new, old) = (Cues::new(self, graph, playing), Cues::new(last, graph, playing));
        // Whichever of the two takes over, a tie must go to the same pair.
        let likes_later = (self.state, self.voice) < (last.state, last.voice);
        let (mut late, mut early) = (0, 0);
        for (place, cue, beat) in new.near() {
            let Some((twin, twins_beat)) = old.nearest(cue, beat, likes_later) else { continue };
            if new.nearest(cue, twins_beat, !likes_later).is_none_or(|(nearest, _)| nearest != place) {
                continue;
            }
            let has_fired = twin < 0 || last.early >> twin & 1 == 1;
            match (place < 0, has_fired) {
                (true, false) => late |= 1 << (REACH + place),
                (false, true) => early |= 1 << place,
                _ => {}
            }
        }
        (late, early)
    }
}

/// A clip's cues round the beat at which a tick began. The first ahead is at place 0, and the first behind at -1.
struct Cues<'a> {
    voice: &'a Voice,
    /// The number of the cue at place 0, and what each place adds to it.
    first: i64,
    stride: i64,
    repeats: bool,
}

impl<'a> Cues<'a> {
    fn new(speaker: &Speaker, graph: &'a Graph, playing: &Playing) -> Self {
        let (state, [from, to]) = (graph.state(speaker.state), playing.span());
        let voice = &state.voices[usize::from(speaker.voice)];
        let numbers = voice.crossed(from, to, state.playback);
        let (first, stride) = if speaker.is_reversed { (numbers.end - 1, -1) } else { (numbers.start, 1) };
        Self { voice, first, stride, repeats: state.playback != super::Playback::Once }
    }

    /// Each cue within a period, with its place and its beat.
    fn near(&self) -> impl Iterator<Item = (i64, &'a Cue, f64)> {
        let reach = REACH.min(self.voice.cues.len() as i64);
        (-reach..reach).filter_map(|place| {
            let (cue, periods) = self.voice.cue(self.first + place * self.stride);
            let beat = cue.beat + (periods * self.voice.beats.len() as i64) as f64;
            (self.repeats || periods == 0).then_some((place, cue, beat))
        })
    }

    /// The place and beat of the nearest cue with the name of `like`.
    fn nearest(&self, like: &Cue, beat: f64, likes_later: bool) -> Option<(i64, f64)> {
        let lean = if likes_later { SLACK } else { -SLACK };
        let namesakes = self.near().filter(|(_, cue, _)| cue.name == like.name);
        let gap = |&(_, other): &(i64, f64)| (other - (beat + lean)).abs();
        namesakes.map(|(place, _, other)| (place, other)).min_by(|a, b| gap(a).total_cmp(&gap(b)))
    }
}
