//! The joints that a distant character keeps.

use crate::asset::{Rig, Skeleton};
use crate::error::{Result, require_index, require_non_negative};
use crate::kernel::batch::Reduction;
use crate::math::{LANES, affine};
use crate::memory;
use std::sync::Arc;

/// Which joints a [`JointSet`] drops.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct JointSetOptions<'a> {
    /// Each of these joints is dropped, with its descendants.
    pub dropped: &'a [usize],
    /// Drops each joint whose whole subtree stays within this many metres of its parent at rest.
    pub smallest_reach: f32,
    /// Joints that gameplay reads. They and their ancestors are always kept.
    pub pinned: &'a [usize],
}

/// A reduced set of joints. A dropped joint gets the palette entry of its nearest kept ancestor, so its skin
/// moves rigidly with that one; its transform in a pose is unspecified. Kept joints are bit-identical to
/// those of the whole skeleton. Roots are always kept.
#[derive(Debug)]
pub struct JointSet {
    pub(super) skeleton: Arc<Skeleton>,
    pub(super) reduction: Reduction,
}

impl JointSet {
    /// A set for any rig with the joints of `rig`.
    pub fn new(rig: &Rig, options: JointSetOptions) -> Result<Arc<Self>> {
        let (skeleton, JointSetOptions { dropped, smallest_reach, pinned }) = (rig.skeleton(), options);
        let joints = skeleton.joint_count();
        dropped.iter().chain(pinned).try_for_each(|&joint| require_index(joint, joints, "joint"))?;
        require_non_negative(smallest_reach.into(), "the smallest reach")?;
        let mut is_kept: Vec<bool> = reaches(rig).into_iter().map(|reach| reach >= smallest_reach).collect();
        dropped.iter().for_each(|&joint| is_kept[joint] = false);
        for joint in 0..joints {
            is_kept[joint] = skeleton.parent(joint).is_none_or(|parent| is_kept[parent] && is_kept[joint]);
        }
        pinned.iter().flat_map(|&joint| skeleton.lineage(joint)).for_each(|joint| is_kept[joint] = true);

        let (mut stand_ins, mut followers) = (memory::filled(joints, || 0)?, memory::filled(joints, || 0)?);
        let mut kept = memory::filled(skeleton.rest_groups.len(), || 0)?;
        for joint in 0..joints {
            kept[joint / LANES] |= u16::from(is_kept[joint]) << (joint % LANES);
            stand_ins[joint] = joint as u16;
            if let Some(parent) = skeleton.parent(joint).filter(|_| !is_kept[joint]) {
                stand_ins[joint] = stand_ins[parent];
                followers[joint] =
                    std::mem::replace(&mut followers[usize::from(stand_ins[joint])], joint as u16);
            }
        }
        Ok(Arc::new(Self { skeleton: skeleton.clone(), reduction: Reduction { stand_ins, kept, followers } }))
    }

    /// The joint whose palette entry a joint gets: itself if it is kept. `None` if there is no such joint.
    pub fn stand_in(&self, joint: usize) -> Option<usize> {
        self.reduction.stand_ins.get(joint).map(|&stand_in| stand_in.into())
    }

    /// How many joints it keeps.
    pub fn kept_count(&self) -> usize {
        (0..self.skeleton.joint_count()).filter(|&joint| self.stand_in(joint) == Some(joint)).count()
    }
}

/// For each joint, the metres along the bones from its parent to the furthest joint below it.
fn reaches(rig: &Rig) -> Vec<f32> {
    let (skeleton, mut models) = (rig.skeleton(), Vec::new());
    skeleton.model_pose(&skeleton.rest_groups, &mut models);
    let mut reaches = vec![0f32; models.len()];
    for joint in (0..models.len()).rev() {
        let Some(parent) = skeleton.parent(joint) else { continue };
        let bone = affine::vector(&rig.placement(), models[joint].translation - models[parent].translation);
        reaches[joint] += glam::Vec3::from(bone).length();
        reaches[parent] = reaches[parent].max(reaches[joint]);
    }
    reaches
}
