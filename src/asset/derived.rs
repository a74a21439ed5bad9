//! Makes a clip from another, with other notes, another name or other tracks.

use super::clip::{Clip, ClipMetadata};
use super::metadata::{ClipNotes, END_TOLERANCE};
use super::names::Names;
use super::skeleton::Skeleton;
use super::track::{Timeline, Track};
use crate::error::{Error, Result};
use std::sync::Arc;

impl Clip {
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

    /// The same clip with one more curve, which replaces any of that name. Its keys are linear, and an infinite time is
    /// the clip's end.
    pub(crate) fn with_curve(&self, name: &str, keys: &[(f64, f32)]) -> Result<Arc<Self>> {
        let duration = self.duration();
        let resolve = |&(time, _): &(f64, f32)| if time == f64::INFINITY { duration } else { time };
        let times: Vec<f64> = keys.iter().map(resolve).collect();
        let are_within = times.iter().all(|time| (0.0..=duration + END_TOLERANCE).contains(time));
        if !are_within || !times.is_sorted_by(|a, b| a.min(duration) < b.min(duration)) {
            return Err(self.malformed(format!(
                "the keys of curve '{name}' must be at rising times within its {duration:.3} s"
            )));
        }
        let times = times.into_iter().map(|time| time.min(duration).abs()).collect();
        let added = (name, Timeline::linear(times, keys.iter().map(|&(_, value)| value).collect()));
        let kept = self.curve_names().zip(self.curve_timelines()).filter(|&(other, _)| other != name);
        let (names, curves): (Vec<_>, Vec<_>) = kept.chain([added]).unzip();
        let curve_names = Arc::new(
            Names::new(&names).map_err(|_| self.malformed("a curve's name must be text without NUL"))?,
        );
        let metadata =
            ClipMetadata { curve_names, curves: curves.into_iter().collect(), ..self.metadata().clone() };
        Ok(Arc::new(self.with_metadata(Arc::new(metadata))))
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
