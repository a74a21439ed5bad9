//! A clip's events, sync markers and root motion.

use super::label::Label;
use super::root_track::RootTrack;
use crate::sort;
use serde::{Deserialize, Serialize};

/// Authors write rounded durations, so a time this many seconds past a clip's end is its end.
pub(crate) const END_TOLERANCE: f64 = 1e-3;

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
