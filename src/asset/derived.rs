//! Makes a clip from another, with other notes, another name or other tracks.

use super::clip::{Clip, ClipMetadata};
use super::metadata::ClipNotes;
use super::skeleton::Skeleton;
use super::track::Track;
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
