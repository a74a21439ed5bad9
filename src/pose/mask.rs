//! A weight for each joint.

use crate::asset::{Rig, Skeleton};
use crate::error::{Error, Result, require, require_fraction, require_index};
use crate::kernel::Row;
use crate::math::LANES;
use std::sync::Arc;

/// A weight from 0 to 1 for each joint, on any rig with the joints of its own.
#[derive(Clone, Debug)]
pub struct Mask {
    skeleton: Arc<Skeleton>,
    rows: Box<[Row]>,
}

impl Mask {
    /// A mask that gives every joint the weight 0.
    pub fn new(rig: &Rig) -> Self {
        let skeleton = rig.skeleton().clone();
        Self { rows: vec![[0.0; LANES]; skeleton.rest_groups.len()].into(), skeleton }
    }

    /// Sets every joint's weight.
    pub fn set_weights(&mut self, weights: &[f32]) -> Result<&mut Self> {
        require(weights.len() == self.skeleton.joint_count(), "the number of weights", "the joint count")?;
        weights.iter().try_for_each(|&weight| require_fraction(weight, "a mask's weight"))?;
        self.rows.as_flattened_mut()[..weights.len()].copy_from_slice(weights);
        Ok(self)
    }

    /// Sets one joint's weight.
    pub fn set_joint(&mut self, joint: usize, weight: f32) -> Result<&mut Self> {
        require_index(joint, self.skeleton.joint_count(), "joint")?;
        require_fraction(weight, "a mask's weight")?;
        self.rows.as_flattened_mut()[joint] = weight;
        Ok(self)
    }

    /// Sets the weight of a joint and all below it. The first `feather` joints down each branch go only part
    /// of the way from their old weight, in even steps: with 2, a third and then two thirds.
    pub fn set_subtree(&mut self, root: usize, weight: f32, feather: u32) -> Result<&mut Self> {
        require_index(root, self.skeleton.joint_count(), "joint")?;
        require_fraction(weight, "a mask's weight")?;
        for joint in root..self.skeleton.joint_count() {
            let depth = self
                .skeleton
                .lineage(joint)
                .take_while(|&above| above >= root)
                .position(|above| above == root);
            let old = &mut self.rows.as_flattened_mut()[joint];
            *old = match depth {
                Some(depth) if depth < feather as usize => {
                    (*old + (weight - *old) * (depth + 1) as f32 / (feather as f32 + 1.0)).clamp(0.0, 1.0)
                }
                Some(_) => weight,
                None => *old,
            };
        }
        Ok(self)
    }

    /// Each joint's weight.
    pub fn weights(&self) -> &[f32] {
        &self.rows.as_flattened()[..self.skeleton.joint_count()]
    }

    pub(crate) fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub(super) fn require_fit(&self, skeleton: &Skeleton) -> Result<()> {
        self.skeleton.has_same_joints(skeleton).then_some(()).ok_or(Error::WrongRig { what: "mask" })
    }
}
