//! A clip laid out over beats.
//!
//! All clips that play in step share one number, the beat. A whole beat is the stretch from one marker to
//! the next, or without markers the whole clip; a ping-pong has a beat out and a beat back. Each clip's time
//! follows from the beat alone, so a follower needs no state and a change of leader moves nothing.

use super::condition::TIME_EPSILON;
use crate::animator::text::Playback;
use crate::asset::{Clip, ClipEvent, Marker};
use crate::sort;

/// The most beats before a group's clips are all back where they started.
const LONGEST_PERIOD: usize = 240;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SyncSegment {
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
pub(crate) struct TimedEvent {
    pub(crate) sync_time: f64,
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
    pub(crate) sync_time: f64,
    /// Whole periods from the place that it is reckoned from.
    pub(crate) periods: i64,
}

#[derive(Debug)]
pub(crate) struct SyncedClip {
    pub(crate) clip: u16,
    pub(crate) duration: f64,
    pub(crate) segments: Vec<SyncSegment>,
    /// How often the clip wraps in a period.
    laps: i64,
    /// How much of the clip a beat is, on average.
    pub(crate) plays_per_segment: f64,
    /// In the order of their beats.
    pub(crate) timed_events: Vec<TimedEvent>,
    gameplay_count: i64,
}

/// The order of markers that clips in step have in common.
#[derive(Debug)]
pub(super) struct SyncTrack<'a> {
    /// The shortest run of names that each clip repeats. Empty if they go by phase.
    pattern: &'a [Marker],
    /// The clip that the pattern is from.
    model: &'a str,
    pub(super) period: usize,
}

impl<'a> SyncTrack<'a> {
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
            return Ok((0..count).map(|segment| clip.duration() * segment as f64 / count as f64).collect());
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

impl SyncedClip {
    /// `names` has the index of each of the clip's events' names.
    pub(super) fn new(
        (index, clip): (u16, &Clip),
        names: &[u32],
        rate: f64,
        playback: Playback,
        sync_track: &SyncTrack,
    ) -> Result<Self, String> {
        let (duration, starts) = (clip.duration(), sync_track.starts(clip)?);
        let (mut segments, mut laps) = (Vec::new(), 0);
        for segment in 0..sync_track.period {
            let (start, next) = (starts[segment % starts.len()], starts[(segment + 1) % starts.len()]);
            let length = if starts.len() == 1 { duration } else { ahead(start, next, duration) };
            let pace = if length > TIME_EPSILON { rate / length } else { 0.0 };
            segments.push(match playback {
                Playback::PingPong if segment == 1 => {
                    SyncSegment { start: duration, length: -length, pace, lap: 0 }
                }
                _ => SyncSegment { start, length, pace, lap: laps },
            });
            laps += i64::from(playback == Playback::Loop && next <= start);
        }
        let plays_per_segment = 1.0 / starts.len() as f64;
        let mut synced_clip = Self {
            clip: index,
            duration,
            segments,
            laps,
            plays_per_segment,
            timed_events: Vec::new(),
            gameplay_count: 0,
        };
        if duration > TIME_EPSILON {
            synced_clip.place_events(&clip.notes().events, names, playback);
        }
        Ok(synced_clip)
    }

    fn place_events(&mut self, events: &[ClipEvent], names: &[u32], playback: Playback) {
        let timed_event = |(event, &name): (&ClipEvent, &u32), sync_time: f64| {
            let ClipEvent { time, value, is_cosmetic, .. } = *event;
            TimedEvent { sync_time, name, value, time, is_cosmetic, gameplay_before: 0 }
        };
        let (events, duration) = (events.iter().zip(names), self.duration);
        if playback == Playback::Loop {
            // At the seam the end comes before the start, and the sort keeps that.
            let ends = events.clone().filter(|(event, _)| event.time == duration);
            for event in ends.chain(events.filter(|(event, _)| event.time < duration)) {
                let time = if event.0.time == duration { 0.0 } else { event.0.time };
                self.timed_events.extend(
                    sync_times_at(&self.segments, time, duration)
                        .map(|sync_time| timed_event(event, sync_time)),
                );
            }
            sort::by(&mut self.timed_events, |a, b| a.sync_time.total_cmp(&b.sync_time));
        } else {
            self.timed_events.extend(events.clone().map(|event| timed_event(event, event.0.time / duration)));
            let is_passed_again = |time: f64| playback == Playback::PingPong && time > 0.0 && time < duration;
            let back = events.rev().filter(|(event, _)| is_passed_again(event.time));
            self.timed_events.extend(back.map(|event| timed_event(event, 2.0 - event.0.time / duration)));
        }
        for timed_event in &mut self.timed_events {
            timed_event.gameplay_before = self.gameplay_count;
            self.gameplay_count += i64::from(!timed_event.is_cosmetic);
        }
    }

    #[inline]
    pub(crate) fn segment_at(&self, sync_time: f64) -> (&SyncSegment, f64) {
        let index = (sync_time as u32 as usize).min(self.segments.len() - 1);
        (&self.segments[index], sync_time - index as u32 as f64)
    }

    /// The clip's time, and how often it has wrapped.
    #[inline]
    pub(crate) fn locate(&self, position: Position) -> (f64, i64) {
        let (segment, fraction) = self.segment_at(position.sync_time);
        let (time, lap) =
            (segment.start + fraction * segment.length, segment.lap + position.periods * self.laps);
        if time > self.duration { (time - self.duration, lap + 1) } else { (time, lap) }
    }

    #[inline]
    pub(crate) fn time(&self, sync_time: f64) -> f64 {
        self.locate(Position { sync_time, periods: 0 }).0
    }

    /// The share of the clip that lies before a beat.
    pub(crate) fn phase(&self, sync_time: f64) -> f64 {
        if self.duration > 0.0 { self.time(sync_time) / self.duration } else { 0.0 }
    }

    /// The first beat at which the clip is at a phase from 0 to 1.
    pub(crate) fn sync_time_at(&self, phase: f64, playback: Playback) -> f64 {
        match playback {
            Playback::Loop => {
                let time = if phase < 1.0 { phase * self.duration } else { 0.0 };
                sync_times_at(&self.segments, time, self.duration).next().unwrap_or(0.0)
            }
            _ => phase,
        }
    }

    /// The numbers of the cues that a move crosses, which go on counting from period to period: forwards
    /// those in (from, to], and backwards those in [to, from).
    pub(crate) fn crossed(&self, from: Position, to: Position, playback: Playback) -> std::ops::Range<i64> {
        let is_forward = (to.periods, to.sync_time) >= (from.periods, from.sync_time);
        let (period, count) = (self.segments.len() as f64, self.timed_events.len() as i64);
        let events_before = |Position { sync_time, mut periods }| {
            let mut sync_time = if is_forward { sync_time + TIME_EPSILON } else { sync_time - TIME_EPSILON };
            if playback != Playback::Once && !(0.0..period).contains(&sync_time) {
                (sync_time, periods) = if sync_time < 0.0 {
                    (sync_time + period, periods - 1)
                } else {
                    (sync_time - period, periods + 1)
                };
            }
            periods * count
                + self.timed_events.partition_point(|timed_event| timed_event.sync_time <= sync_time) as i64
        };
        if is_forward {
            events_before(from)..events_before(to)
        } else {
            events_before(to)..events_before(from)
        }
    }

    /// The cue with a number, and the period that it is in.
    pub(crate) fn timed_event(&self, number: i64) -> (&TimedEvent, i64) {
        let count = self.timed_events.len() as i64;
        (&self.timed_events[number.rem_euclid(count) as usize], number.div_euclid(count))
    }

    pub(crate) fn gameplay_among(&self, numbers: &std::ops::Range<i64>) -> u64 {
        let before = |number| {
            let (timed_event, periods) = self.timed_event(number);
            periods * self.gameplay_count + timed_event.gameplay_before
        };
        (before(numbers.end) - before(numbers.start)) as u64
    }
}

/// Each beat of the period at which a looping clip is at a time before its end.
fn sync_times_at(segments: &[SyncSegment], time: f64, duration: f64) -> impl Iterator<Item = f64> {
    (0..).zip(segments).filter_map(move |(index, segment): (u32, _)| {
        let (since, index) = (ahead(segment.start, time, duration), f64::from(index));
        (since < segment.length).then(|| (index + since / segment.length).min((index + 1.0).next_down()))
    })
}
