//! What a cook knows beyond its package, for `lissom preview`.

use crate::asset::resample::even_rate;
use crate::asset::{Clip, DocumentKind, Rig};
use crate::retarget::{JointMap, Retargeter};
use std::path::PathBuf;
use std::sync::Arc;

/// The sources behind a package.
#[derive(Default)]
pub struct CookDetails {
    /// Every file and folder that was read or looked for. After a failure, it has those up to that point.
    pub dependencies: Vec<PathBuf>,
    /// The kind, name and file of each of the project's graphs and setups.
    pub documents: Vec<(DocumentKind, String, String)>,
    /// In the package's order.
    pub clips: Vec<ExactClip>,
    /// One for each file of another rig.
    pub retargets: Vec<RetargetDetails>,
}

/// A clip as it was before compression.
pub struct ExactClip {
    /// With the project's edits.
    pub clip: Arc<Clip>,
    /// Its keys a second, if they are evenly spaced.
    pub frame_rate: Option<f64>,
}

impl ExactClip {
    pub(super) fn new(clip: &Arc<Clip>, rig: &Rig) -> Self {
        Self { clip: clip.clone(), frame_rate: even_rate(&clip.exact_binding(rig.skeleton()).motion.raw) }
    }
}

/// A rig whose clips were retargeted.
pub struct RetargetDetails {
    /// The file of its clips.
    pub file: String,
    /// It has no meshes.
    pub rig: Arc<Rig>,
    /// Those of its clips that the project asks for.
    pub clips: Vec<ExactClip>,
    /// As it was read or guessed.
    pub map: JointMap,
    /// From that rig to the package's.
    pub retargeter: Retargeter,
}
