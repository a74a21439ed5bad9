//! What the user should know after a clip is bound to a rig.

use super::names::quoted_list;
use super::skeleton::short_name;
use super::{Binding, Clip, Skeleton};

const LISTED_JOINTS: usize = 4;

/// Each field is the text of a warning, without the clip's name.
pub(super) struct BindReport {
    /// The clip's joints that the rig lacks.
    pub(super) unmatched: Option<String>,
    /// How the rest pose of the clip's file differs from the rig's.
    pub(super) mismatch: Option<String>,
    /// Why an FBX clip could not be packed.
    pub(super) raw_tracks: Option<String>,
}

impl BindReport {
    pub(super) fn new(clip: &Clip, binding: &Binding, skeleton: &Skeleton) -> Self {
        let paths = &clip.metadata().joints;
        let (is_baked, mismatch) = (clip.baked_locators(binding), clip.describe_mismatch(skeleton));
        let lacking: Vec<usize> = binding.unmatched_clip_joints().filter(|&joint| !is_baked[joint]).collect();
        let unmatched = (!lacking.is_empty()).then(|| {
            let names = lacking.iter().take(LISTED_JOINTS + 1).map(|&joint| short_name(paths, joint));
            let (list, hint) =
                (quoted_list(&Vec::from_iter(names), LISTED_JOINTS), clip.name_rule_hint(skeleton));
            format!("the rig lacks {} of its {} joints: {list}{hint}", lacking.len(), paths.len())
        });
        let is_exact_by_choice =
            clip.metadata().keep_exact_keys || skeleton.origin.is_some_and(|origin| origin.needs_exact_keys);
        let is_fbx = clip.origin().is_some_and(|origin| origin.is_fbx);
        let raw_tracks =
            (is_fbx && !is_exact_by_choice).then(|| binding.explain_raw_tracks(skeleton)).flatten();
        Self { unmatched, mismatch, raw_tracks }
    }
}

impl Binding {
    /// Why it has raw tracks and what would help, as the rest of a sentence that starts with the clip's name.
    pub(crate) fn explain_raw_tracks(&self, skeleton: &Skeleton) -> Option<String> {
        let raw = &self.motion.raw;
        let cause = match raw.iter().find(|track| track.jumps()) {
            _ if raw.is_empty() => return None,
            Some(track) => {
                format!(
                    "the {} of joint '{}' has stepped keys",
                    track.channel.name(),
                    skeleton.short_name(track.joint)
                )
            }
            None => {
                "its motion between keys is too fast or too sparsely keyed for evenly spaced frames".into()
            }
        };
        Some(format!(
            "keeps {} raw tracks, which are larger and slower than packed ones, because {cause}: \
             bake it to linear keys on export, or for FBX set a sample rate",
            raw.len()
        ))
    }
}
