//! Trims a clip, makes it loop, and replaces its keys.

use super::clip::{Clip, ClipMetadata};
use super::metadata::ClipNotes;
use super::rig::Rig;
use super::root_track::{RootKey, RootTrack};
use super::skeleton::Skeleton;
use super::track::{Interpolation, Timeline, Track};
use crate::error::{Result, require};
use crate::math::{Channel, affine, quat};
use glam::{Affine3A, Quat, Vec3, Vec4};
use std::sync::Arc;

/// Authors write rounded times, so one that is this many seconds from a key or an end means that key or end.
const TIME_TOLERANCE: f64 = 1e-3;
/// A joint that ends further than this many metres from its start travels, and has no seam to close.
const MAX_LOOP_GAP: f32 = 0.2;

impl Clip {
    /// The part between two times in seconds, with the events, markers and root motion that fall in it.
    ///
    /// Linear and step keys give the same motion as before. A spline becomes 120 linear keys a second.
    pub fn trimmed(&self, rig: &Rig, start: f64, end: f64) -> Result<Arc<Self>> {
        let duration = self.duration();
        if !(0.0 <= start && start <= end && end <= duration + TIME_TOLERANCE) {
            return Err(self
                .malformed(format!("it lasts {duration:.3} s, so it has no part from {start} to {end} s")));
        }
        let mut tracks = self.tracks_on(rig.skeleton());
        let times = all_key_times(&tracks, duration);
        let snap = |time: f64| {
            let nearest = times.iter().copied().min_by(|a, b| (a - time).abs().total_cmp(&(b - time).abs()));
            nearest.filter(|key| (key - time).abs() <= TIME_TOLERANCE).unwrap_or(time)
        };
        let (start, end) = (snap(start), snap(end));
        for track in tracks.iter_mut().flatten().flatten().filter(|track| !track.keys.times.is_empty()) {
            let whole = track.without_spline();
            track.keys = whole.keys.cut(start, end, |time| whole.value_at(time));
        }
        let cut = |curve: &Timeline<f32>| {
            curve.without_spline(|time| curve.value_at(time)).cut(start, end, |time| curve.value_at(time))
        };
        let curves = self.curve_timelines().iter().map(cut).collect();
        let notes = self.notes().cut(start, end, duration).map_err(|reason| self.malformed(reason))?;
        self.rebuilt(
            rig.skeleton(),
            tracks,
            ClipMetadata { duration: end - start, curves, notes: notes.into(), ..self.metadata().clone() },
        )
    }

    /// This clip, ending in the pose in which it starts. The difference is spread over its last `seconds`.
    ///
    /// A clip that travels is refused: extract its root motion first.
    pub fn looped(&self, rig: &Rig, seconds: f64) -> Result<Arc<Self>> {
        require(seconds > 0.0, "the time over which a seam is closed", "positive")?;
        let (skeleton, end) = (rig.skeleton(), self.duration());
        let mut tracks = self.tracks_on(skeleton);
        // On a key, so that evenly spaced keys stay so.
        let from = all_key_times(&tracks, end)
            .into_iter()
            .rfind(|&time| time < end && time <= end - seconds + TIME_TOLERANCE);
        let (from, mut rest) = (from.unwrap_or(0.0), Vec::new());
        skeleton.model_pose(&skeleton.rest_groups, &mut rest);
        for track in tracks.iter_mut().flatten().flatten() {
            let [first, last] = [0.0, end].map(|time| Vec4::from(track.value_at(time)));
            if first == last {
                continue;
            }
            let parent = skeleton.parent(track.joint).map_or(Affine3A::IDENTITY, |parent| rest[parent]);
            let gap =
                affine::vector(&affine::mul(&rig.placement(), &parent), (last - first).truncate().into());
            let gap = Vec3::from(gap).length();
            if track.channel == Channel::Translation && gap > MAX_LOOP_GAP {
                let joint = skeleton.joint_path(track.joint).unwrap_or_default();
                return Err(self.malformed(format!(
                    "joint '{joint}' travels {gap:.2} m, which a loop would undo: extract the root motion first"
                )));
            }
            let open = track.without_spline();
            let corrected = |time: f64, share: f32| match open.channel {
                Channel::Rotation => {
                    let whole = quat::mul(Quat::from_vec4(last).conjugate(), Quat::from_vec4(first));
                    let part = quat::slerp(Quat::IDENTITY, whole, share);
                    quat::normalize(quat::mul(Quat::from_array(open.value_at(time)), part)).into()
                }
                _ => (Vec4::from(open.value_at(time)) + (first - last) * share).into(),
            };
            track.keys = open.keys.closed(from, end, first.into(), corrected);
        }
        let close = |curve: &Timeline<f32>| match [0.0, end].map(|time| curve.value_at(time)) {
            [first, last] if first == last => curve.clone(),
            [first, last] => {
                let corrected = |time, share: f32| {
                    (curve.value_at(time) + (first - last) * share).clamp(f32::MIN, f32::MAX)
                };
                curve.without_spline(|time| curve.value_at(time)).closed(from, end, first, corrected)
            }
        };
        let curves = self.curve_timelines().iter().map(close).collect();
        self.rebuilt(skeleton, tracks, ClipMetadata { curves, ..self.metadata().clone() })
    }

    /// The clip on a skeleton's own joints, with keys that binding will not pack.
    pub(crate) fn exact_on(&self, skeleton: &Skeleton) -> Result<Arc<Self>> {
        self.rebuilt(
            skeleton,
            self.tracks_on(skeleton),
            ClipMetadata { keep_exact_keys: true, ..self.metadata().clone() },
        )
    }

    /// Its name and curves, with tracks for a skeleton's joints.
    pub(crate) fn with_tracks(
        &self,
        skeleton: &Skeleton,
        tracks: Vec<[Option<Track>; 3]>,
        notes: ClipNotes,
    ) -> Result<Arc<Self>> {
        self.rebuilt(skeleton, tracks, ClipMetadata { notes: notes.into(), ..self.metadata().clone() })
    }
}

/// Every time of a key, and both ends, in order.
pub(super) fn all_key_times(tracks: &[[Option<Track>; 3]], duration: f64) -> Vec<f64> {
    let tracks: Vec<Track> = tracks.iter().flatten().flatten().cloned().collect();
    let mut times = [vec![0.0], super::resample::key_times(&tracks), vec![duration]].concat();
    times.dedup();
    times
}

impl<T: Copy> Timeline<T> {
    /// With new keys, and its own interpolation, which is not cubic.
    fn with_keys(&self, keys: impl Iterator<Item = (f64, T)>) -> Self {
        let (times, values): (Vec<_>, Vec<_>) = keys.unzip();
        let is_step = self.interpolation == Interpolation::Step;
        let interpolation = if is_step { Interpolation::Step } else { Interpolation::Linear };
        Self { interpolation, ..Self::linear(times.into(), values.into()) }
    }

    fn keys(&self) -> impl Iterator<Item = (f64, T)> {
        self.times.iter().copied().zip(self.values.iter().copied())
    }

    pub(super) fn cut(&self, start: f64, end: f64, value_at: impl Fn(f64) -> T) -> Self {
        // A jump at the end keeps both of its keys.
        let inner = self.keys().filter(|&(time, _)| start < time && time <= end);
        let last = (end > start && !self.times.contains(&end)).then(|| (end, value_at(end)));
        let keys = std::iter::once((start, value_at(start))).chain(inner).chain(last);
        self.with_keys(keys.map(|(time, value)| (time - start, value)))
    }

    /// `corrected` gives the value at a time, with a fraction of the loop's gap removed.
    fn closed(&self, from: f64, end: f64, first: T, corrected: impl Fn(f64, f32) -> T) -> Self {
        let before = self.keys().filter(|&(time, _)| time <= from);
        let start = (!self.times.contains(&from)).then(|| (from, corrected(from, 0.0)));
        let within = self.times.iter().filter(|&&time| from < time && time < end);
        let within = within.map(|&time| (time, corrected(time, ((time - from) / (end - from)) as f32)));
        self.with_keys(before.chain(start).chain(within).chain([(end, first)]))
    }
}

impl ClipNotes {
    fn cut(&self, start: f64, end: f64, duration: f64) -> Result<Self, String> {
        let mut notes = self.clone();
        notes.events.retain(|event| (start..=end).contains(&event.time));
        notes.events.iter_mut().for_each(|event| event.time -= start);
        // A clip's end is the same moment as its start, where only one marker can be.
        notes.markers.retain(|marker| (start..end).contains(&marker.time));
        notes.markers.iter_mut().for_each(|marker| marker.time -= start);
        if let Some(track) = self.root_motion.as_ref().filter(|_| end - start < duration) {
            let (origin, pivot) = (track.at(start), track.pivot().as_dvec3());
            let key = |time: f64| {
                let step = origin.to(&track.at(time));
                let shift = (step.translation + step.rotation * pivot - pivot).as_vec3();
                RootKey { time: time - start, shift, turn: step.rotation.as_quat() }
            };
            let inner = track.keys().iter().map(|key| key.time).filter(|&time| start < time && time < end);
            let mut keys: Vec<_> = [start].into_iter().chain(inner).chain([end]).map(key).collect();
            keys.dedup_by_key(|key| key.time);
            notes.root_motion = Some(RootTrack::new(keys, track.pivot()).map_err(|cause| cause.to_string())?);
        }
        notes.checked(end - start)
    }
}
