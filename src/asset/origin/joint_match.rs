//! A clip's joints as a hierarchy, beside the rig that they were matched with.

use crate::asset::names::Names;
use crate::asset::skeleton::{Skeleton, leaf};
use crate::math::{Transform, affine};
use glam::{DMat4, DVec3};

/// Every index is a clip joint. Whatever it gives of the rig is in the unit and axes of the rig's file.
pub(in crate::asset) struct JointMatch<'a> {
    paths: &'a Names,
    pub(super) rig: &'a Skeleton,
    pub(super) matches: &'a [Option<usize>],
    /// The nearest ancestor that the clip lists.
    pub(super) parents: Vec<Option<usize>>,
    /// How many children the matching rig joint has.
    pub(super) child_counts: Vec<usize>,
}

impl<'a> JointMatch<'a> {
    pub(in crate::asset) fn new(paths: &'a Names, matches: &'a [Option<usize>], rig: &'a Skeleton) -> Self {
        let parent = |path: &str| path.rmatch_indices('/').find_map(|(at, _)| paths.find(&path[..at]));
        let mut counts = vec![0; rig.joint_count()];
        (0..counts.len()).filter_map(|joint| rig.parent(joint)).for_each(|parent| counts[parent] += 1);
        let child_counts = matches.iter().map(|matched| matched.map_or(0, |joint| counts[joint])).collect();
        Self { paths, rig, matches, parents: paths.iter().map(parent).collect(), child_counts }
    }

    pub(super) fn len(&self) -> usize {
        self.matches.len()
    }

    pub(super) fn name(&self, joint: usize) -> &str {
        leaf(self.paths.get(joint).unwrap_or_default())
    }

    /// A joint, then its ancestors.
    pub(super) fn ancestors(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.parents[joint])
    }

    /// Whether it has a match, and none of its ancestors has.
    pub(super) fn is_topmost(&self, joint: usize) -> bool {
        self.matches[joint].is_some()
            && self.ancestors(joint).skip(1).all(|above| self.matches[above].is_none())
    }

    /// The joint that carries the body: by the humanoid table, by its name, or else the first that branches.
    pub(super) fn hips(&self) -> Option<usize> {
        let first = |is_wanted: &dyn Fn(usize) -> bool| {
            let matched = (0..self.len()).filter(|&joint| self.matches[joint].is_some() && is_wanted(joint));
            matched.min_by_key(|&joint| self.ancestors(joint).count())
        };
        let is_named = |joint: usize| {
            let name = self.name(joint).to_ascii_lowercase();
            name.contains("pelvis") || name.split(|letter: char| !letter.is_alphabetic()).any(is_hip_word)
        };
        let stated = self.rig.humanoid_joint("hips");
        first(&|joint| self.matches[joint] == stated)
            .or_else(|| first(&is_named))
            .or_else(|| first(&|joint| self.child_counts[joint] > 1))
            .or_else(|| first(&|_| true))
    }

    /// The rest transform of the matching rig joint.
    pub(super) fn rig_rest(&self, joint: usize) -> Option<Transform> {
        let rig_joint = self.matches[joint]?;
        let rest = self.rig.rest_pose()[rig_joint];
        let Some(done) = self.rig.origin.and_then(|origin| origin.conversion) else { return Some(rest) };
        let parent = if self.rig.parent(rig_joint).is_none() { done.model() } else { done.joint() };
        Some(Transform::decompose(&(parent.inverse() * affine::widen(&rest.to_affine()) * done.joint())))
    }

    /// The model transform of every rig joint at rest, by rig joint.
    pub(super) fn rig_model_pose(&self) -> Vec<DMat4> {
        let mut rest = Vec::new();
        self.rig.model_pose(&self.rig.rest_groups, &mut rest);
        let conversion = self.rig.origin.and_then(|origin| origin.conversion);
        let unconverted =
            |model| conversion.map_or(model, |done| done.model().inverse() * model * done.joint());
        rest.iter().map(affine::widen).map(unconverted).collect()
    }

    /// The diagonal of the box round the rig's joints, in the unit of its bones.
    pub(super) fn rig_size(&self) -> f32 {
        let model = self.rig_model_pose();
        let positions = model.iter().map(|joint| joint.w_axis.truncate());
        let corners = positions.clone().reduce(DVec3::min).zip(positions.reduce(DVec3::max));
        let scale =
            self.hips().and_then(|hips| self.matches[hips]).map_or(1.0, |hips| model[hips].x_axis.length());
        corners.map_or(0.0, |(low, high)| (low.distance(high) / scale) as f32)
    }
}

/// Also with a prefix run into it, as in `mixamorigHips`.
fn is_hip_word(word: &str) -> bool {
    word == "hip" || word.ends_with("hips")
}
