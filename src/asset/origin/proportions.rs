//! Compares the skeleton of a clip's file with the rig that plays it, and adapts the clip to other bone lengths.

use super::{ClipOrigin, JointMatch};
use crate::asset::names::quoted_list;
use crate::asset::track::Track;
use crate::math::{Channel, affine, quat};
use crate::sort;
use glam::Vec3;

/// A bone differs if its end is off by more than this share of its own length, and of the rig's size.
const BONE_TOLERANCE: f32 = 0.05;
const RIG_TOLERANCE: f32 = 0.005;
/// The same share where the skeleton branches. Rigs place shoulders and thighs by the pose.
const BRANCH_TOLERANCE: f32 = 0.5;
/// A bone that points more than 20 degrees away has other axes.
const ALIGNED_COSINE: f32 = 0.94;
/// So has a joint that is rolled about its bone by more than 80 degrees. A different pose rolls it less.
const ROLL_HALF_ANGLE_TANGENT: f32 = 0.84;

impl ClipOrigin {
    /// For each matched joint below the hips, its offset from its parent in the clip's file and in the rig's.
    fn bones(&self, tracks: &[Track], joints: &JointMatch) -> Vec<Option<[Vec3; 2]>> {
        let mut offsets: Vec<_> =
            (0..joints.len()).map(|joint| Some(self.rest(joint)?.translation)).collect();
        for track in tracks.iter().filter(|track| track.channel == Channel::Translation) {
            offsets[track.joint].get_or_insert(Vec3::from_slice(&track.keys.values[0]));
        }
        let travelling: Vec<usize> =
            joints.hips().into_iter().flat_map(|hips| joints.ancestors(hips)).collect();
        let bone = |joint: usize| {
            let has_same_parent =
                joints.rig.parent(joints.matches[joint]?)? == joints.matches[joints.parents[joint]?]?;
            let is_bone = has_same_parent && !travelling.contains(&joint);
            is_bone.then_some([offsets[joint]?, joints.rig_rest(joint)?.translation])
        };
        (0..joints.len()).map(bone).collect()
    }

    /// Drops all tracks but the rotations and the translations of the hips and above, and scales those by the
    /// ratio of the legs' lengths. Returns false if the clip has no bone to measure.
    pub(super) fn keep_rotations(&self, tracks: &mut Vec<Track>, joints: &JointMatch) -> bool {
        let (bones, hips) = (self.bones(tracks, joints), joints.hips());
        let travelling: Vec<usize> = hips.into_iter().flat_map(|hips| joints.ancestors(hips)).collect();
        tracks.retain(|track| match track.channel {
            Channel::Rotation => true,
            Channel::Translation => travelling.contains(&track.joint),
            Channel::Scale => false,
        });
        let Some(ratio) = hips.and_then(|hips| leg_ratio(hips, &bones, joints)) else { return false };
        for track in tracks.iter_mut().filter(|track| track.channel == Channel::Translation) {
            *track = track.mapped(|value| value.map(|length| length * ratio), [0.0; 4]);
        }
        true
    }

    /// Says how the clip's own skeleton differs from the rig, if that would deform the rig's meshes.
    pub(in crate::asset) fn describe_mismatch(
        &self,
        tracks: &[Track],
        joints: &JointMatch,
    ) -> Option<String> {
        let (mut bones, scale) = (self.bones(tracks, joints), self.length_scale(tracks, joints) as f32);
        let size: f32 = joints.rig_size();
        // An offset that the clip animates is not a bone's: props, and the thighs of a 3ds Max biped.
        for track in tracks.iter().filter(|track| track.channel == Channel::Translation) {
            let first = Vec3::from_slice(&track.keys.values[0]);
            let strays =
                |value: &[f32; 4]| Vec3::from_slice(value).distance(first) * scale > RIG_TOLERANCE * size;
            if track.keys.values.iter().any(strays) {
                bones[track.joint] = None;
            }
        }
        let (mut other_axes, mut other_lengths) = (Vec::new(), Vec::new());
        for (joint, bone) in bones.iter().enumerate().filter(|(joint, _)| !is_ik_target(joints.name(*joint)))
        {
            let (Some([own, rig]), Some(parent)) = (*bone, joints.parents[joint]) else { continue };
            let (own, length) = (own * scale, rig.length());
            let is_measurable = own.length().min(length) > 4.0 * RIG_TOLERANCE * size;
            // Only a single child shows its parent's axes: shoulders and thighs also move with the body's shape.
            let cosine = own.normalize_or_zero().dot(rig.normalize_or_zero());
            let is_only_child = joints.child_counts[parent] == 1;
            let tolerance = if is_only_child { BONE_TOLERANCE } else { BRANCH_TOLERANCE };
            let margin = (tolerance * length).max(RIG_TOLERANCE * size);
            let is_turned = cosine < if is_only_child { ALIGNED_COSINE } else { 0.5 };
            if is_measurable && (is_turned || (is_only_child && self.is_rolled(parent, rig, joints))) {
                other_axes.push(parent);
            } else if own.distance(rig) > margin && !self.rotations_only {
                other_lengths.push(joint);
            }
        }
        let list = |listed: &mut Vec<usize>| {
            sort::by(listed, Ord::cmp);
            listed.dedup();
            let names = listed.iter().take(5).filter_map(|&joint| joints.matches[joint]);
            quoted_list(&Vec::from_iter(names.map(|joint| joints.rig.short_name(joint))), 4)
        };
        match (other_axes.is_empty(), other_lengths.is_empty()) {
            (false, _) => Some(format!(
                "its file's joints have other axes than the rig's, at {}, so it will deform the rig: retarget it",
                list(&mut other_axes)
            )),
            (_, false) => Some(format!(
                "its file's bones have other lengths than the rig's, at {}: retarget it, or load it with the option for rotations only",
                list(&mut other_lengths)
            )),
            _ => None,
        }
    }

    /// Whether a joint's rest rotation differs from the rig's by a large twist about its bone.
    fn is_rolled(&self, joint: usize, bone: Vec3, joints: &JointMatch) -> bool {
        let rests = self.rest(joint).zip(joints.rig_rest(joint));
        rests.filter(|_| !self.rest_is_posed && !joints.is_topmost(joint)).is_some_and(|(own, rig)| {
            let difference = quat::mul(rig.rotation.conjugate(), own.rotation);
            let twist = difference.xyz().dot(bone.normalize_or_zero()).abs();
            twist > 0.1 && twist > ROLL_HALF_ANGLE_TANGENT * difference.w.abs()
        })
    }
}

fn is_ik_target(name: &str) -> bool {
    let mut words = name.split(|letter: char| !letter.is_alphabetic());
    words.any(|word| ["ik", "pole", "target"].iter().any(|known| word.eq_ignore_ascii_case(known)))
}

/// The rig's leg length over the clip's. The leg is the chain from the hips to the rig's lowest joint.
fn leg_ratio(hips: usize, bones: &[Option<[Vec3; 2]>], joints: &JointMatch) -> Option<f64> {
    let chain = |end: usize| joints.ancestors(end).take_while(move |&joint| joint != hips);
    let is_measured = |&end: &usize| end != hips && chain(end).all(|joint| bones[joint].is_some());
    let model = joints.rig_model_pose();
    let placement = joints.rig.origin.map(|origin| origin.placement).unwrap_or_default();
    let height = |end: usize| Some(affine::narrow(placement * model[joints.matches[end]?]).translation.y);
    let ends = (0..joints.len()).filter(is_measured).filter_map(|end| Some((height(end)?, end)));
    let (_, foot) = ends.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let [own, rig] =
        [0, 1].map(|side| chain(foot).filter_map(|joint| Some(bones[joint]?[side].length())).sum::<f32>());
    Some(f64::from(rig / own)).filter(|ratio| ratio.is_normal())
}
