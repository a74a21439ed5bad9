//! Sync tracks, and clips mapped to them.
//!
//! All synchronised clips share one number, the sync time, which counts segments. A segment runs from one
//! marker to the next, or covers the whole clip if there are no markers. A ping-pong has one segment forwards
//! and one backwards. Each clip's time depends only on the sync time, so followers need no state and a change
//! of leader causes no jump.
//!
//! A clip that a blend space plays in reverse is laid out as its mirror image in time. Only the clip times that
//! go in and out of [`SyncedClip`] are converted.

use super::condition::TIME_EPSILON;
use crate::animator::text::Playback;
use crate::asset::{Clip, ClipEvent, Marker};
use crate::sort;
use std::ops::Range;
use std::sync::Arc;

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
    /// How much its pace counts in a blend, besides the clip's weight.
    pub(crate) pace_weight: f64,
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
    /// It is at the end of a loop, and so shares its sync time with the start.
    is_at_loop_end: bool,
}

/// A position on a state's timeline.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Position {
    /// In segments, within the period.
    pub(crate) sync_time: f64,
    /// Whole periods since the reference position.
    pub(crate) periods: i64,
}

/// What a point of a state plays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ClipSource {
    Clip,
    /// `progress` is the first of three hidden values: the machine's phase, its plays, and whether it has finished.
    Machine {
        layer: u8,
        progress: u16,
    },
    /// A pose from the host.
    Pose(u8),
}

#[derive(Debug)]
pub(crate) struct SyncedClip {
    /// Means nothing unless the source is a clip. Any other source counts as a clip of no length.
    pub(crate) clip: u16,
    pub(crate) source: ClipSource,
    pub(crate) duration: f64,
    pub(crate) segments: Vec<SyncSegment>,
    /// How many times the clip loops in one period.
    laps: i64,
    /// The average fraction of the clip that one segment covers.
    pub(crate) plays_per_segment: f64,
    /// Sorted by sync time.
    pub(crate) timed_events: Vec<TimedEvent>,
    /// The distinct names of those events, sorted.
    event_names: Vec<u32>,
    /// Clip seconds for each second of its state. Negative plays in reverse.
    pub(crate) rate: f64,
}

/// A clip as a state plays it, with its markers in playing order.
pub(super) struct ClipTiming<'a> {
    index: u16,
    clip: &'a Clip,
    /// The name index of each of the clip's events.
    event_names: &'a [u32],
    rate: f64,
    markers: Vec<Marker>,
}

impl<'a> ClipTiming<'a> {
    pub(super) fn new(index: u16, clip: &'a Clip, event_names: &'a [u32], rate: f64) -> Self {
        let mut markers = clip.notes().markers.clone();
        if rate < 0.0 {
            for marker in markers.iter_mut().filter(|marker| marker.time > 0.0) {
                marker.time = clip.duration() - marker.time;
            }
            sort::by(&mut markers, |a, b| a.time.total_cmp(&b.time));
        }
        Self { index, clip, event_names, rate, markers }
    }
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
    pub(super) fn by_markers(
        clips: impl Iterator<Item = &'a ClipTiming<'a>> + Clone,
    ) -> Result<Option<Self>, String> {
        let marked = clips.filter(|timing| !timing.markers.is_empty() && timing.clip.duration() > 0.0);
        let Some(model) = marked.clone().next() else { return Ok(None) };
        let markers = &model.markers;
        let repeats = |length: &usize| first_match(markers, &markers[..*length]) == Some(0);
        let pattern = &markers[..(1..markers.len()).find(repeats).unwrap_or(markers.len())];
        let fits_all =
            |period: &usize| marked.clone().all(|timing| period.is_multiple_of(timing.markers.len()));
        let period = (1..=LONGEST_PERIOD).find(fits_all).ok_or_else(|| {
            format!("the clips' markers would take more than {LONGEST_PERIOD} segments to line up again")
        })?;
        Ok(Some(Self { pattern, model: model.clip.name(), period }))
    }

    /// The clip time at the start of each segment of one loop. A clip without markers gets evenly spaced
    /// segments.
    fn starts(&self, ClipTiming { clip, markers, .. }: &ClipTiming) -> Result<Vec<f64>, String> {
        let count = self.pattern.len().max(1);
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
    pub(super) fn new(
        timing: &ClipTiming,
        playback: Playback,
        sync_track: &SyncTrack,
        version: u32,
    ) -> Result<Self, String> {
        let (duration, starts) = (timing.clip.duration(), sync_track.starts(timing)?);
        let (mut segments, mut laps) = (Vec::new(), 0);
        for segment in 0..sync_track.period {
            let (start, next) = (starts[segment % starts.len()], starts[(segment + 1) % starts.len()]);
            let length = if starts.len() == 1 { duration } else { ahead(start, next, duration) };
            let pace = if length > TIME_EPSILON { timing.rate.abs() / length } else { 0.0 };
            let forwards = SyncSegment { start, length, pace, pace_weight: (pace > 0.0).into(), lap: laps };
            let is_return = playback == Playback::PingPong && segment == 1;
            segments.push(if is_return {
                SyncSegment { start: duration, length: -length, ..forwards }
            } else {
                forwards
            });
            laps += i64::from(playback == Playback::Loop && next <= start);
        }
        let plays_per_segment = 1.0 / starts.len() as f64;
        let mut synced_clip = Self {
            clip: timing.index,
            source: ClipSource::Clip,
            rate: timing.rate,
            duration,
            segments,
            laps,
            plays_per_segment,
            timed_events: Vec::new(),
            event_names: Vec::new(),
        };
        if duration > TIME_EPSILON || version >= 2 {
            synced_clip.place_events(timing, playback);
        }
        Ok(synced_clip)
    }

    /// Stands for a source that is no clip.
    pub(super) fn placeholder(source: ClipSource, rate: f64, period: usize) -> Self {
        let segment = SyncSegment { start: 0.0, length: 0.0, pace: 0.0, pace_weight: 0.0, lap: 0 };
        Self {
            clip: u16::MAX,
            source,
            rate,
            duration: 0.0,
            segments: vec![segment; period],
            laps: 0,
            plays_per_segment: 1.0,
            timed_events: Vec::new(),
            event_names: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn is_clip(&self) -> bool {
        self.source == ClipSource::Clip
    }

    fn place_events(&mut self, timing: &ClipTiming, playback: Playback) {
        let named = timing.clip.notes().events.iter().zip(timing.event_names);
        let mut events: Vec<_> =
            named.map(|(event, &name)| (self.mirrored(event.time), event, name)).collect();
        sort::by(&mut events, |a, b| a.0.total_cmp(&b.0));
        let duration = self.duration;
        let loops = playback == Playback::Loop && duration > TIME_EPSILON;
        let timed_event = |&(played_at, event, name): &(f64, &ClipEvent, u32), sync_time: f64| {
            let ClipEvent { time, value, is_cosmetic, .. } = *event;
            TimedEvent {
                sync_time,
                name,
                value,
                time,
                is_cosmetic,
                is_at_loop_end: loops && played_at == duration,
            }
        };
        if duration <= TIME_EPSILON {
            self.timed_events.extend(events.iter().map(|event| timed_event(event, 0.0)));
        } else if loops {
            // At the loop point, events at the end fire before those at the start. The stable sort keeps that
            // order.
            let (within, ends) = events.split_at(events.partition_point(|event| event.0 < duration));
            for event in ends.iter().chain(within) {
                let sync_times =
                    sync_times_at(&self.segments, if event.0 < duration { event.0 } else { 0.0 }, duration);
                self.timed_events.extend(sync_times.map(|sync_time| timed_event(event, sync_time)));
            }
            sort::by(&mut self.timed_events, |a, b| a.sync_time.total_cmp(&b.sync_time));
        } else {
            self.timed_events.extend(events.iter().map(|event| timed_event(event, event.0 / duration)));
            let is_passed_again = |time: f64| playback == Playback::PingPong && time > 0.0 && time < duration;
            let back = events.iter().rev().filter(|event| is_passed_again(event.0));
            self.timed_events.extend(back.map(|event| timed_event(event, 2.0 - event.0 / duration)));
        }
        self.event_names = timing.event_names.to_vec();
        sort::by(&mut self.event_names, Ord::cmp);
        self.event_names.dedup();
    }

    /// Converts between clip time and the time since the end that it plays from.
    #[inline(always)]
    fn mirrored(&self, time: f64) -> f64 {
        if self.rate < 0.0 { self.duration - time } else { time }
    }

    pub(crate) fn has_event(&self, name: u32) -> bool {
        self.event_names.binary_search(&name).is_ok()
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
        let (time, lap) = if time > self.duration { (time - self.duration, lap + 1) } else { (time, lap) };
        (self.mirrored(time), if self.rate < 0.0 { -lap } else { lap })
    }

    #[inline]
    pub(crate) fn time(&self, sync_time: f64) -> f64 {
        self.locate(Position { sync_time, periods: 0 }).0
    }

    /// The share of the clip that has been played at a clip time.
    pub(crate) fn phase_at(&self, time: f64) -> f64 {
        if self.duration > 0.0 { self.mirrored(time) / self.duration } else { 0.0 }
    }

    /// The same at a sync time.
    pub(crate) fn phase(&self, sync_time: f64) -> f64 {
        self.phase_at(self.time(sync_time))
    }

    /// Every sync time in the period at which the clip is at `phase`, from 0 to 1.
    pub(crate) fn sync_times_at(&self, phase: f64, playback: Playback) -> impl Iterator<Item = f64> {
        let time = if phase < 1.0 { phase * self.duration } else { 0.0 };
        let (looped, direct) = match playback {
            Playback::Loop => (&self.segments[..], 0),
            Playback::Once => (&[][..], 1),
            Playback::PingPong => (&[][..], 2),
        };
        sync_times_at(looped, time, self.duration).chain([phase, 2.0 - phase].into_iter().take(direct))
    }

    /// The first sync time at which the clip is at `phase`, from 0 to 1.
    pub(crate) fn sync_time_at(&self, phase: f64, playback: Playback) -> f64 {
        self.sync_times_at(phase, playback).next().unwrap_or(0.0)
    }

    /// The numbers of the events that a move crosses: those in (from, to] forwards, and those in [to, from)
    /// backwards. The numbering continues across periods.
    pub(crate) fn crossed(
        &self,
        [from, to]: [Position; 2],
        is_forward: bool,
        playback: Playback,
    ) -> Range<i64> {
        if self.duration <= TIME_EPSILON {
            return 0..0;
        }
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

    /// Extends the events that a state's first move crossed by those at the sync time where it started.
    pub(crate) fn with_start(
        &self,
        mut crossed: Range<i64>,
        start: f64,
        is_forward: bool,
        playback: Playback,
    ) -> Range<i64> {
        if self.duration <= TIME_EPSILON {
            return 0..self.timed_events.len() as i64;
        }
        let is_at_start = |&number: &i64| {
            let (event, periods) = self.timed_event(number);
            let sync_time = event.sync_time + (periods * self.segments.len() as i64) as f64;
            let is_played =
                (periods == 0 || playback != Playback::Once) && !(is_forward && event.is_at_loop_end);
            is_played && (sync_time - start).abs() <= TIME_EPSILON
        };
        if is_forward {
            crossed.start -= (i64::MIN..crossed.start).rev().take_while(is_at_start).count() as i64;
        } else {
            crossed.end += (crossed.end..).take_while(is_at_start).count() as i64;
        }
        crossed
    }
}

/// Makes each clip's pace count by how far it travels in the segment. A blend's strides then cover the ground at
/// the weighted mean of its clips' speeds, which a plain mean of paces does only if all travel equally far.
pub(super) fn weigh_paces(synced_clips: &mut [&mut SyncedClip], clips: &[Arc<Clip>]) {
    /// The metres that a foot travels for each radian that the character turns.
    const TURNING_RADIUS: f64 = 0.2;
    /// A clip that stays in place still counts with this share of the longest distance, or with this many metres,
    /// so that the pace does not jump as the others lose their weight.
    const LEAST: [f64; 2] = [0.02, 0.005];

    for segment in 0..synced_clips.first().map_or(0, |first| first.segments.len()) {
        let distance = |synced_clip: &&mut SyncedClip| {
            let clip = clips.get(usize::from(synced_clip.clip));
            let Some(track) = clip.and_then(|clip| clip.notes().root_motion.as_ref()) else { return 0.0 };
            let ends = [segment as f64, ((segment + 1) as f64).next_down()];
            let [from, to] = ends.map(|sync_time| synced_clip.locate(Position { sync_time, periods: 0 }));
            let step = track.between(from.0, to.0, to.1 - from.1, synced_clip.duration);
            step.translation.length() + step.turn().length() * TURNING_RADIUS
        };
        let distances: Vec<f64> = synced_clips.iter().map(distance).collect();
        let longest = distances.iter().copied().fold(0.0, f64::max);
        for (synced_clip, distance) in synced_clips.iter_mut().zip(distances).filter(|_| longest > 0.0) {
            synced_clip.segments[segment].pace_weight *= distance + (longest * LEAST[0]).max(LEAST[1]);
        }
    }
}

/// Every sync time in the period at which a looping clip is at `time`, which is before the clip's end.
fn sync_times_at(segments: &[SyncSegment], time: f64, duration: f64) -> impl Iterator<Item = f64> {
    (0..).zip(segments).filter_map(move |(index, segment): (u32, _)| {
        let (since, index) = (ahead(segment.start, time, duration), f64::from(index));
        (since < segment.length).then(|| (index + since / segment.length).min((index + 1.0).next_down()))
    })
}
