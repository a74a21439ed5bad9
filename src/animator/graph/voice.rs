//! A clip laid out over beats.
//!
//! All clips that play in step share one number, the beat. A whole beat is the stretch from one marker to
//! the next, or without markers the whole clip; a ping-pong has a beat out and a beat back. Each clip's time
//! follows from the beat alone, so a follower needs no state and a change of leader moves nothing.

use super::condition::SLACK;
use crate::animator::text::Playback;
use crate::asset::{Clip, ClipEvent, Marker};
use crate::sort;

/// The most beats before a group's clips are all back where they started.
const LONGEST_PERIOD: usize = 240;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Beat {
    /// The clip's time when it starts.
    pub(super) start: f64,
    /// Clip seconds; negative on the way back.
    pub(crate) length: f64,
    /// Beats a second; zero for a clip of no length, which has no say in the speed.
    pub(crate) pace: f64,
    /// How often the clip has wrapped since the period's first beat.
    lap: i64,
}

/// An event, at one of its places in the period.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cue {
    pub(crate) beat: f64,
    pub(crate) name: u32,
    pub(crate) value: f32,
    pub(crate) time: f64,
    pub(crate) is_cosmetic: bool,
    /// How many of the cues before it are gameplay events.
    gameplay_before: i64,
}

/// A place on a state's timeline.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Position {
    /// Within the period.
    pub(crate) beat: f64,
    /// Whole periods from the place that it is reckoned from.
    pub(crate) periods: i64,
}

#[derive(Debug)]
pub(crate) struct Voice {
    pub(crate) clip: u16,
    pub(crate) duration: f64,
    pub(crate) beats: Vec<Beat>,
    /// How often the clip wraps in a period.
    laps: i64,
    /// How much of the clip a beat is, on average.
    pub(crate) plays_per_beat: f64,
    /// In the order of their beats.
    pub(crate) cues: Vec<Cue>,
    gameplay_cues: i64,
}

/// The order of markers that clips in step have in common.
#[derive(Debug)]
pub(super) struct Rhythm<'a> {
    /// The shortest run of names that each clip repeats. Empty if they go by phase.
    pattern: &'a [Marker],
    /// The clip that the pattern is from.
    model: &'a str,
    pub(super) period: usize,
}

impl<'a> Rhythm<'a> {
    pub(super) fn by_phase(playback: Playback) -> Self {
        Self { pattern: &[], model: "", period: if playback == Playback::PingPong { 2 } else { 1 } }
    }

    /// `None` if no clip has markers.
    pub(super) fn by_markers(clips: impl Iterator<Item = &'a Clip> + Clone) -> Result<Option<Self>, String> {
        let marked = clips.filter(|clip| !clip.notes().markers.is_empty() && clip.duration() > 0.0);
        let Some(model) = marked.clone().next() else { return Ok(None) };
        let markers = &model.notes().markers;
        let repeats = |length: &usize| first_match(markers, &markers[..*length]) == Some(0);
        let pattern = &markers[..(1..markers.len()).find(repeats).unwrap_or(markers.len())];
        let fits_all =
            |period: &usize| marked.clone().all(|clip| period.is_multiple_of(clip.notes().markers.len()));
        let period = (1..=LONGEST_PERIOD).find(fits_all).ok_or_else(|| {
            format!("the clips' markers would take more than {LONGEST_PERIOD} to line up again")
        })?;
        Ok(Some(Self { pattern, model: model.name(), period }))
    }

    /// The clip's time at each beat of one play. One without markers spreads the pattern evenly.
    fn starts(&self, clip: &Clip) -> Result<Vec<f64>, String> {
        let (markers, count) = (&clip.notes().markers, self.pattern.len().max(1));
        if self.pattern.is_empty() || markers.is_empty() || clip.duration() == 0.0 {
            return Ok((0..count).map(|beat| clip.duration() * beat as f64 / count as f64).collect());
        }
        let first = first_match(markers, self.pattern).ok_or_else(|| {
            let names = |markers: &[Marker]| {
                markers.iter().map(|marker| &*marker.name).collect::<Vec<_>>().join(", ")
            };
            format!(
                "the markers of clip '{}' ({}) do not repeat those of '{}' ({}): mend them, or sync by phase",
                clip.name(),
                names(markers),
                self.model,
                names(self.pattern)
            )
        })?;
        Ok(markers[first..].iter().chain(&markers[..first]).map(|marker| marker.time).collect())
    }
}

/// The first marker from which a clip's markers, round the loop, are the pattern over and over.
fn first_match(markers: &[Marker], pattern: &[Marker]) -> Option<usize> {
    let matches = |&first: &usize| {
        let around = markers[first..].iter().chain(&markers[..first]);
        around.zip(pattern.iter().cycle()).all(|(marker, wanted)| marker.name == wanted.name)
    };
    markers.len().is_multiple_of(pattern.len()).then(|| (0..markers.len()).find(matches)).flatten()
}

/// Seconds forwards round a loop.
fn ahead(from: f64, to: f64, duration: f64) -> f64 {
    if to < from { (to - from) + duration } else { to - from }
}

impl Voice {
    /// `names` has the index of each of the clip's events' names.
    pub(super) fn new(
        (index, clip): (u16, &Clip),
        names: &[u32],
        rate: f64,
        playback: Playback,
        rhythm: &Rhythm,
    ) -> Result<Self, String> {
        let (duration, starts) = (clip.duration(), rhythm.starts(clip)?);
        let (mut beats, mut laps) = (Vec::new(), 0);
        for beat in 0..rhythm.period {
            let (start, next) = (starts[beat % starts.len()], starts[(beat + 1) % starts.len()]);
            let length = if starts.len() == 1 { duration } else { ahead(start, next, duration) };
            let pace = if length > SLACK { rate / length } else { 0.0 };
            beats.push(match playback {
                Playback::PingPong if beat == 1 => Beat { start: duration, length: -length, pace, lap: 0 },
                _ => Beat { start, length, pace, lap: laps },
            });
            laps += i64::from(playback == Playback::Loop && next <= start);
        }
        let plays_per_beat = 1.0 / starts.len() as f64;
        let mut voice =
            Self { clip: index, duration, beats, laps, plays_per_beat, cues: Vec::new(), gameplay_cues: 0 };
        if duration > SLACK {
            voice.place_cues(&clip.notes().events, names, playback);
        }
        Ok(voice)
    }

    fn place_cues(&mut self, events: &[ClipEvent], names: &[u32], playback: Playback) {
        let cue = |(event, &name): (&ClipEvent, &u32), beat: f64| {
            let ClipEvent { time, value, is_cosmetic, .. } = *event;
            Cue { beat, name, value, time, is_cosmetic, gameplay_before: 0 }
        };
        let (events, duration) = (events.iter().zip(names), self.duration);
        if playback == Playback::Loop {
            // At the seam the end comes before the start, and the sort keeps that.
            let ends = events.clone().filter(|(event, _)| event.time == duration);
            for event in ends.chain(events.filter(|(event, _)| event.time < duration)) {
                let time = if event.0.time == duration { 0.0 } else { event.0.time };
                self.cues.extend(beats_at(&self.beats, time, duration).map(|beat| cue(event, beat)));
            }
            sort::by(&mut self.cues, |a, b| a.beat.total_cmp(&b.beat));
        } else {
            self.cues.extend(events.clone().map(|event| cue(event, event.0.time / duration)));
            let is_passed_again = |time: f64| playback == Playback::PingPong && time > 0.0 && time < duration;
            let back = events.rev().filter(|(event, _)| is_passed_again(event.time));
            self.cues.extend(back.map(|event| cue(event, 2.0 - event.0.time / duration)));
        }
        for cue in &mut self.cues {
            cue.gameplay_before = self.gameplay_cues;
            self.gameplay_cues += i64::from(!cue.is_cosmetic);
        }
    }

    #[inline]
    pub(crate) fn beat(&self, beat: f64) -> (&Beat, f64) {
        let index = (beat as u32 as usize).min(self.beats.len() - 1);
        (&self.beats[index], beat - index as u32 as f64)
    }

    /// The clip's time, and how often it has wrapped.
    #[inline]
    pub(crate) fn locate(&self, position: Position) -> (f64, i64) {
        let (beat, fraction) = self.beat(position.beat);
        let (time, lap) = (beat.start + fraction * beat.length, beat.lap + position.periods * self.laps);
        if time > self.duration { (time - self.duration, lap + 1) } else { (time, lap) }
    }

    #[inline]
    pub(crate) fn time(&self, beat: f64) -> f64 {
        self.locate(Position { beat, periods: 0 }).0
    }

    /// The share of the clip that lies before a beat.
    pub(crate) fn phase(&self, beat: f64) -> f64 {
        if self.duration > 0.0 { self.time(beat) / self.duration } else { 0.0 }
    }

    /// The first beat at which the clip is at a phase from 0 to 1.
    pub(crate) fn beat_at(&self, phase: f64, playback: Playback) -> f64 {
        match playback {
            Playback::Loop => {
                let time = if phase < 1.0 { phase * self.duration } else { 0.0 };
                beats_at(&self.beats, time, self.duration).next().unwrap_or(0.0)
            }
            _ => phase,
        }
    }

    /// The numbers of the cues that a move crosses, which go on counting from period to period: forwards
    /// those in (from, to], and backwards those in [to, from).
    pub(crate) fn crossed(&self, from: Position, to: Position, playback: Playback) -> std::ops::Range<i64> {
        let is_forward = (to.periods, to.beat) >= (from.periods, from.beat);
        let (period, count) = (self.beats.len() as f64, self.cues.len() as i64);
        let cues_before = |Position { beat, mut periods }| {
            let mut beat = if is_forward { beat + SLACK } else { beat - SLACK };
            if playback != Playback::Once && !(0.0..period).contains(&beat) {
                (beat, periods) =
                    if beat < 0.0 { (beat + period, periods - 1) } else { (beat - period, periods + 1) };
            }
            periods * count + self.cues.partition_point(|cue| cue.beat <= beat) as i64
        };
        if is_forward { cues_before(from)..cues_before(to) } else { cues_before(to)..cues_before(from) }
    }

    /// The cue with a number, and the period that it is in.
    pub(crate) fn cue(&self, number: i64) -> (&Cue, i64) {
        let count = self.cues.len() as i64;
        (&self.cues[number.rem_euclid(count) as usize], number.div_euclid(count))
    }

    pub(crate) fn gameplay_among(&self, numbers: &std::ops::Range<i64>) -> u64 {
        let before = |number| {
            let (cue, periods) = self.cue(number);
            periods * self.gameplay_cues + cue.gameplay_before
        };
        (before(numbers.end) - before(numbers.start)) as u64
    }
}

/// Each beat of the period at which a looping clip is at a time before its end.
fn beats_at(beats: &[Beat], time: f64, duration: f64) -> impl Iterator<Item = f64> {
    (0..).zip(beats).filter_map(move |(index, beat): (u32, _)| {
        let (since, index) = (ahead(beat.start, time, duration), f64::from(index));
        (since < beat.length).then(|| (index + since / beat.length).min((index + 1.0).next_down()))
    })
}
