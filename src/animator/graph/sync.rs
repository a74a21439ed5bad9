//! Sync tracks, and clips mapped to them.
//!
//! All synchronised clips share one number, the sync time, which counts segments. A segment runs from one
//! marker to the next, or covers the whole clip if there are no markers. A ping-pong has one segment forwards
//! and one backwards. Each clip's time depends only on the sync time, so followers need no state and a change
//! of leader causes no jump.

use super::condition::TIME_EPSILON;
use crate::animator::text::Playback;
use crate::asset::{Clip, ClipEvent, Marker};
use crate::sort;

/// The most segments before all of a group's clips are back at their start.
const LONGEST_PERIOD: usize = 240;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SyncSegment {
    /// The clip time at which the segment starts.
    pub(super) start: f64,
    /// In clip seconds; negative for the return of a ping-pong.
    pub(crate) length: f64,
    /// Segments per second. Zero for a zero-length clip, which does not affect the blended speed.
    pub(crate) pace: f64,
    /// How many times the clip has looped since the period's first segment.
    lap: i64,
}

/// One occurrence of a clip's event within the period.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TimedEvent {
    pub(crate) sync_time: f64,
    pub(crate) name: u32,
    pub(crate) value: f32,
    pub(crate) time: f64,
    pub(crate) is_cosmetic: bool,
    /// The number of gameplay events before this one.
    gameplay_before: i64,
}

/// A position on a state's timeline.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Position {
    /// In segments, within the period.
    pub(crate) sync_time: f64,
    /// Whole periods since the reference position.
    pub(crate) periods: i64,
}

#[derive(Debug)]
pub(crate) struct SyncedClip {
    pub(crate) clip: u16,
    pub(crate) duration: f64,
    pub(crate) segments: Vec<SyncSegment>,
    /// How many times the clip loops in one period.
    laps: i64,
    /// The average fraction of the clip that one segment covers.
    pub(crate) plays_per_segment: f64,
    /// Sorted by sync time.
    pub(crate) timed_events: Vec<TimedEvent>,
    gameplay_count: i64,
}

/// The sequence of markers that synchronised clips have in common.
#[derive(Debug)]
pub(super) struct SyncTrack<'a> {
    /// The shortest sequence of marker names that each clip repeats. Empty when syncing by phase.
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
            format!("the clips' markers would take more than {LONGEST_PERIOD} segments to line up again")
        })?;
        Ok(Some(Self { pattern, model: model.name(), period }))
    }

    /// The clip time at the start of each segment of one loop. A clip without markers gets evenly spaced
    /// segments.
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
                "the markers of clip '{}' ({}) do not repeat those of '{}' ({}): fix them, or sync by phase",
                clip.name(),
                names(markers),
                self.model,
                names(self.pattern)
            )
        })?;
        Ok(markers[first..].iter().chain(&markers[..first]).map(|marker| marker.time).collect())
    }
}

/// The first marker from which a clip's markers, wrapping at the end, are repetitions of the pattern.
fn first_match(markers: &[Marker], pattern: &[Marker]) -> Option<usize> {
    let matches = |&first: &usize| {
        let around = markers[first..].iter().chain(&markers[..first]);
        around.zip(pattern.iter().cycle()).all(|(marker, wanted)| marker.name == wanted.name)
    };
    markers.len().is_multiple_of(pattern.len()).then(|| (0..markers.len()).find(matches)).flatten()
}

/// The seconds from `from` forwards to `to`, wrapping at the end of the loop.
fn ahead(from: f64, to: f64, duration: f64) -> f64 {
    if to < from { (to - from) + duration } else { to - from }
}

impl SyncedClip {
    /// `names` holds the name index of each of the clip's events.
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
            // At the loop point, events at the end fire before those at the start. The stable sort keeps that
            // order.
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

    /// The clip time at a position, and how many times the clip has looped.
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

    /// The clip's normalised time at a sync time.
    pub(crate) fn phase(&self, sync_time: f64) -> f64 {
        if self.duration > 0.0 { self.time(sync_time) / self.duration } else { 0.0 }
    }

    /// The first sync time at which the clip is at `phase`, from 0 to 1.
    pub(crate) fn sync_time_at(&self, phase: f64, playback: Playback) -> f64 {
        match playback {
            Playback::Loop => {
                let time = if phase < 1.0 { phase * self.duration } else { 0.0 };
                sync_times_at(&self.segments, time, self.duration).next().unwrap_or(0.0)
            }
            _ => phase,
        }
    }

    /// The numbers of the events that a move crosses: those in (from, to] forwards, and those in [to, from)
    /// backwards. The numbering continues across periods.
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

    /// The event with this number, and the period that it is in.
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

/// Every sync time in the period at which a looping clip is at `time`, which is before the clip's end.
fn sync_times_at(segments: &[SyncSegment], time: f64, duration: f64) -> impl Iterator<Item = f64> {
    (0..).zip(segments).filter_map(move |(index, segment): (u32, _)| {
        let (since, index) = (ahead(segment.start, time, duration), f64::from(index));
        (since < segment.length).then(|| (index + since / segment.length).min((index + 1.0).next_down()))
    })
}
