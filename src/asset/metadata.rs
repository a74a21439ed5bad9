//! A clip's events, sync markers and root motion.

use super::clip::{Clip, ClipMetadata};
use super::label::Label;
use super::root_track::RootTrack;
use super::skeleton::Skeleton;
use super::track::{Interpolation, Timeline, Track};
use crate::error::{Error, Result};
use crate::sort;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Authors write rounded durations, so a time this many seconds past a clip's end is its end.
const END_TOLERANCE: f64 = 1e-3;
/// The sample rate in Hz at which a spline is converted to linear keys.
const SPLINE_RATE: f64 = 120.0;

/// Something that happens at a time in a clip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClipEvent {
    /// Many events may have one name.
    pub name: Label,
    /// Seconds from the clip's start.
    pub time: f64,
    /// A number for the host.
    pub value: f32,
    /// Whether it may be dropped when a tick has no room for it. Otherwise that tick is refused.
    pub is_cosmetic: bool,
}

impl ClipEvent {
    /// A gameplay event with the value 0.
    pub fn new(name: impl Into<Label>, time: f64) -> Self {
        Self { name: name.into(), time, value: 0.0, is_cosmetic: false }
    }
}

/// A sync marker: a named time, such as a footfall, by which clips are synchronized.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Marker {
    /// Clips are matched by the order of their markers' names.
    pub name: Label,
    /// Seconds from the clip's start. Its end is the same moment as its start.
    pub time: f64,
}

impl Marker {
    /// A marker at a time in seconds.
    pub fn new(name: impl Into<Label>, time: f64) -> Self {
        Self { name: name.into(), time }
    }
}

/// A clip's events, markers and root motion, and whether its keys are deltas.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClipNotes {
    /// A clip holds them by time, and at one time in the order given.
    pub events: Vec<ClipEvent>,
    /// A clip holds them by time. No two have the same.
    pub markers: Vec<Marker>,
    /// How the character travels while the clip plays.
    pub root_motion: Option<RootTrack>,
    /// The keys are deltas, and the channels without keys are the identity.
    pub is_additive: bool,
}

impl ClipNotes {
    /// Validates the times against a clip's duration, and sorts by them.
    pub(crate) fn checked(mut self, duration: f64) -> Result<Self, String> {
        let place = |what: &str, name: &str, time: &mut f64| {
            if name.is_empty() || name.contains('\0') {
                return Err(format!("the name of one {what} is empty or holds a NUL"));
            }
            if !(0.0..=duration + END_TOLERANCE).contains(time) {
                return Err(format!("{what} '{name}' is at {time} s, but the clip lasts {duration:.3} s"));
            }
            *time = time.min(duration).abs();
            Ok(())
        };
        for event in &mut self.events {
            place("event", &event.name, &mut event.time)?;
            if !event.value.is_finite() {
                return Err(format!("the value of event '{}' is not finite", event.name));
            }
        }
        for marker in &mut self.markers {
            place("marker", &marker.name, &mut marker.time)?;
            marker.time = if marker.time == duration { 0.0 } else { marker.time };
        }
        sort::by(&mut self.events, |a, b| a.time.total_cmp(&b.time));
        sort::by(&mut self.markers, |a, b| a.time.total_cmp(&b.time));
        let around = self.markers.first().map(|first| (first, first.time + duration));
        let next = self.markers.iter().skip(1).map(|marker| (marker, marker.time)).chain(around);
        let mut pairs = self.markers.iter().zip(next).filter(|_| self.markers.len() > 1);
        if let Some((a, (b, _))) = pairs.find(|(a, (_, time))| time - a.time < 1e-6) {
            return Err(format!("markers '{}' and '{}' are both at {} s", a.name, b.name, a.time));
        }
        self.root_motion.as_ref().map(RootTrack::check).transpose()?;
        Ok(self)
    }
}

impl Clip {
    /// Its events, markers and root motion.
    #[inline]
    pub fn notes(&self) -> &ClipNotes {
        &self.metadata().notes
    }

    /// Whether its keys are deltas, to be added to a pose.
    pub fn is_additive(&self) -> bool {
        self.notes().is_additive
    }

    /// The same keys with other notes. Setting `is_additive` declares that the keys already are deltas.
    pub fn with_notes(&self, notes: ClipNotes) -> Result<Arc<Self>> {
        let notes = notes.checked(self.duration()).map_err(|reason| self.malformed(reason))?;
        let keeps_kind = notes.is_additive == self.is_additive();
        let metadata = Arc::new(ClipMetadata { notes: notes.into(), ..self.metadata().clone() });
        Ok(Arc::new(match keeps_kind {
            true => self.with_metadata(metadata),
            false => self.unbound(metadata),
        }))
    }

    /// The same clip under another name.
    pub fn with_name(&self, name: &str) -> Result<Arc<Self>> {
        crate::error::require(!name.is_empty() && !name.contains('\0'), "a clip's name", "text without NUL")?;
        Ok(Arc::new(self.renamed(name)))
    }

    /// Calls `visit` with each curve's index and its value at a time within the clip, in no particular order.
    #[inline]
    pub(crate) fn visit_curves(&self, time: f64, visit: impl FnMut(usize, f32)) {
        self.metadata().curves.sample(time, visit);
    }

    pub(super) fn malformed(&self, reason: impl Into<String>) -> Error {
        Error::MalformedClip { clip: self.name().into(), reason: reason.into() }
    }

    /// The tracks that drive a skeleton, by its joints and then by channel.
    pub(crate) fn tracks_on(&self, skeleton: &Skeleton) -> Vec<[Option<Track>; 3]> {
        let (joints, fitted) = self.fitted_tracks(skeleton);
        let mut tracks = vec![[None, None, None]; skeleton.joint_count()];
        for track in fitted {
            if let Some(joint) = joints[track.joint] {
                let channel = track.channel as usize;
                tracks[joint][channel] = Some(Track { joint, ..track });
            }
        }
        tracks
    }

    /// A clip of this name with tracks laid out as [`Clip::tracks_on`] gives them.
    pub(super) fn rebuilt(
        &self,
        skeleton: &Skeleton,
        tracks: Vec<[Option<Track>; 3]>,
        metadata: ClipMetadata,
    ) -> Result<Arc<Self>> {
        let tracks: Vec<Track> = tracks.into_iter().flatten().flatten().collect();
        let is_finite =
            |track: &&Track| track.keys.values.as_flattened().iter().all(|value| value.is_finite());
        if let Some(track) = tracks.iter().find(|track| !is_finite(track)) {
            let joint = skeleton.joint_path(track.joint).unwrap_or_default();
            return Err(self.malformed(format!("the new keys of joint '{joint}' would not be finite")));
        }
        let metadata = ClipMetadata { joints: skeleton.paths.clone(), ..metadata };
        Ok(Arc::new(Self::new(self.name(), Arc::new(metadata), tracks, None)))
    }
}

/// Sorts times and removes duplicates. Times that differ only by rounding count as one.
pub(super) fn merged_times(times: impl Iterator<Item = f64>) -> Arc<[f64]> {
    let mut times: Vec<f64> = times.collect();
    sort::by(&mut times, f64::total_cmp);
    times.dedup_by(|later, earlier| *later - *earlier < 1e-7);
    times.into()
}

impl<T: Copy> Timeline<T> {
    /// The same keys, or for a spline linear ones along it.
    pub(super) fn without_spline(&self, value_at: impl Fn(f64) -> T) -> Self {
        if self.interpolation != Interpolation::Cubic || self.times.is_empty() {
            return self.clone();
        }
        let divide = |&[from, to]: &[f64; 2]| {
            let pieces = ((to - from) * SPLINE_RATE).round().clamp(4.0, 256.0);
            (0..pieces as u32).map(move |piece| from + (to - from) * f64::from(piece) / pieces)
        };
        let times =
            merged_times(self.times.array_windows().flat_map(divide).chain(self.times.last().copied()));
        let values = times.iter().map(|&time| value_at(time)).collect();
        Self::linear(times, values)
    }
}

impl Track {
    pub(super) fn without_spline(&self) -> Self {
        Self { keys: self.keys.without_spline(|time| self.value_at(time)), ..*self }
    }
}
