//! The coordinate system of a clip's source file, and how the clip is converted to a skeleton from another file.

mod joint_match;
mod locators;
mod proportions;

pub(super) use joint_match::JointMatch;

use super::conversion::Similarity;
use super::skeleton_origin::UsdFrame;
use super::track::Track;
use crate::math::{Channel, Transform, affine};
use crate::sort;
use glam::{DMat4, DQuat, Vec3};

/// The default is that of a clip which is in its skeleton's space already.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClipOrigin {
    /// For each clip joint, from its parent's space at rest to Y-up metres, where that is known.
    pub(crate) parents: Vec<Option<DMat4>>,
    /// For each clip joint, its rest transform in the clip's file, where that is known.
    pub(crate) rest_pose: Vec<Option<Transform>>,
    pub(crate) usd_frame: UsdFrame,
    /// The clip was loaded apart from its rig.
    pub(crate) is_from_clip_file: bool,
    /// The rest rotations may be any frame of the animation, as in FBX.
    pub(crate) rest_is_posed: bool,
    /// The file states no unit, so the bones' lengths decide.
    pub(crate) unit_is_guessed: bool,
    /// The rig's own bone lengths replace the clip's.
    pub(crate) rotations_only: bool,
    /// The clip is from FBX, whose curves the caller can resample.
    pub(crate) is_fbx: bool,
}

impl ClipOrigin {
    fn parent(&self, joint: usize) -> Option<DMat4> {
        self.parents.get(joint).copied().flatten()
    }

    fn rest(&self, joint: usize) -> Option<Transform> {
        self.rest_pose.get(joint).copied().flatten()
    }

    /// Brings tracks from the clip's file into the skeleton's model space. Unless `is_whole`, they are only
    /// those that an earlier binding left over.
    pub(super) fn fit(&self, tracks: &mut Vec<Track>, joints: &JointMatch, are_deltas: bool, is_whole: bool) {
        // Deltas have no place in a scene, and no bones to measure.
        if self.is_from_clip_file && !are_deltas {
            if is_whole {
                self.bake_locators(tracks, joints);
            }
            let scale = self.length_scale(tracks, joints);
            let is_scaled = self.rotations_only && self.keep_rotations(tracks, joints);
            self.align(tracks, joints, if is_scaled { 1.0 } else { scale });
        }
        let Some(conversion) = joints.rig.origin.and_then(|origin| origin.conversion) else { return };
        let conversion = if are_deltas { conversion.without_shift() } else { conversion };
        for track in tracks {
            let is_root = joints.matches[track.joint].is_some_and(|joint| joints.rig.parent(joint).is_none());
            // A delta turns a joint in its own space.
            *track = conversion.track(track, is_root && !(are_deltas && track.channel == Channel::Rotation));
        }
    }

    /// For each topmost matched joint, from its parent's space in the clip's file to its parent's in the rig.
    fn corrections(&self, joints: &JointMatch) -> Vec<Option<Similarity>> {
        let origin =
            joints.rig.origin.filter(|rig| self.usd_frame.is_none() || self.usd_frame != rig.usd_frame);
        let model = joints.rig_model_pose();
        let correction = |joint: usize| {
            let (origin, parent) = (origin?, self.parent(joint).filter(|_| joints.is_topmost(joint))?);
            let rig_parent =
                joints.rig.parent(joints.matches[joint]?).map_or(DMat4::IDENTITY, |above| model[above]);
            Similarity::of(&(affine::inverse(&(origin.placement * rig_parent))? * parent))
        };
        (0..joints.len()).map(correction).collect()
    }

    /// The factor that takes the clip's lengths to the unit of the rig's file.
    fn length_scale(&self, tracks: &[Track], joints: &JointMatch) -> f64 {
        let corrections = self.corrections(joints);
        let Some(declared) = corrections.iter().flatten().next().map(|first| first.scale.abs()) else {
            return 1.0;
        };
        let ratios = (tracks.iter())
            .filter(|track| track.channel == Channel::Translation && corrections[track.joint].is_none())
            .filter_map(|track| {
                let bone = joints.rig_rest(track.joint)?.translation.length();
                Some(f64::from(bone / Vec3::from_slice(&track.keys.values[0]).length()))
            });
        let mut ratios: Vec<f64> = ratios.filter(|ratio| ratio.is_normal()).collect();
        sort::by(&mut ratios, f64::total_cmp);
        plausible_scale(
            declared,
            ratios.get(ratios.len() / 2).copied().unwrap_or(declared),
            self.unit_is_guessed,
        )
    }

    /// Scales lengths, and puts the topmost joints where the clip's own file has them.
    fn align(&self, tracks: &mut [Track], joints: &JointMatch, scale: f64) {
        let corrections = self.corrections(joints);
        for track in tracks {
            if track.channel == Channel::Translation && scale != 1.0 {
                *track = track.mapped(|value| value.map(|length| length * scale), [0.0; 4]);
            }
            if let Some(correction) = corrections[track.joint].filter(|correction| !is_only_scale(correction))
            {
                *track = Similarity { scale: correction.scale.signum(), ..correction }.before(track);
            }
        }
    }
}

/// Files misstate their units, and rigs get resized as a whole. So the scale that the files declare counts
/// only if it fits `measured`, the median ratio of the bones' lengths, better than none does. If neither fits
/// and the unit was guessed, the measured ratio counts.
fn plausible_scale(declared: f64, measured: f64, unit_is_guessed: bool) -> f64 {
    let error = |scale: f64| (scale / measured).max(measured / scale);
    let best = if (declared - 1.0).abs() > 1e-5 && error(declared) < error(1.0) { declared } else { 1.0 };
    if unit_is_guessed && error(best) > 1.2 { measured } else { best }
}

/// Whether it is a pure scale, up to rounding. The keys then keep their bits.
fn is_only_scale(correction: &Similarity) -> bool {
    let is_unturned = correction.rotation.xyz().abs_diff_eq(DQuat::IDENTITY.xyz(), 1e-7);
    correction.scale > 0.0 && is_unturned && correction.translation.length() < 1e-9
}
