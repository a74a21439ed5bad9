//! What is authored for full-body IK.

use crate::asset::Skeleton;
use crate::error::{Result, require, require_finite, require_fraction, require_index};
use glam::Vec3;

/// How the root of the body moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RootBehaviour {
    /// It neither moves nor turns.
    Pinned,
    /// It gives way as far as the goals need.
    #[default]
    Free,
    /// It first follows the goals' mean displacement and heading.
    Pulled,
    /// It stands under the head and faces with the head and hands, as a VR avatar does. Feet without goals follow.
    Avatar,
}

/// One joint's part in full-body IK.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FullBodyJoint {
    /// The joint's index.
    pub joint: usize,
    /// Multiplies its guessed stiffness, from 0.01 to 100. A stiffer joint moves less.
    pub stiffness: f32,
    /// The axis in its own space about which a positive turn bends it.
    pub bend: Option<Vec3>,
    /// It keeps its animated transform.
    pub is_excluded: bool,
}

impl FullBodyJoint {
    /// With the guessed stiffness and bend.
    pub const fn new(joint: usize) -> Self {
        Self { joint, stiffness: 1.0, bend: None, is_excluded: false }
    }

    pub(crate) fn check(&self, skeleton: &Skeleton) -> Result<()> {
        require_index(self.joint, skeleton.joint_count(), "joint")?;
        require((0.01..=100.0).contains(&self.stiffness), "a joint's stiffness", "from 0.01 to 100")?;
        require_finite(self.bend.is_none_or(|axis| axis.is_finite()), "a bend axis")?;
        require(
            self.bend.is_none_or(|axis| axis.try_normalize().is_some()),
            "a bend axis",
            "longer than zero",
        )
    }
}

/// The settings of a [`FullBody`](super::FullBody) solver.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FullBodySettings {
    /// The highest joint that moves. By default the hips, or else the skeleton's first joint.
    pub root: Option<usize>,
    /// How that joint moves.
    pub root_behaviour: RootBehaviour,
    /// The joints that stay planted unless a goal moves them. `None` guesses them.
    pub feet: Option<Vec<usize>>,
    /// From 0 to 1: how firmly the centre of mass keeps its animated place over the feet.
    pub balance: f32,
    /// From 1 to 1,000.
    pub max_iterations: u32,
    /// The joints that differ from the guess.
    pub joints: Vec<FullBodyJoint>,
}

impl Default for FullBodySettings {
    fn default() -> Self {
        let (root, root_behaviour, feet, joints) = Default::default();
        Self { root, root_behaviour, feet, balance: 0.0, max_iterations: 20, joints }
    }
}

impl FullBodySettings {
    /// The most feet that can stay planted.
    pub const MAX_FEET: usize = 8;

    pub(crate) fn check(&self, skeleton: &Skeleton) -> Result<()> {
        require(skeleton.joint_count() > 0, "the rig of full-body IK", "one with joints")?;
        let feet = self.feet.as_deref().unwrap_or_default();
        require(feet.len() <= Self::MAX_FEET, "the number of planted feet", "at most 8")?;
        let mut joints = self.root.iter().chain(feet);
        joints.try_for_each(|&joint| require_index(joint, skeleton.joint_count(), "joint"))?;
        require_fraction(self.balance, "the balance")?;
        require((1..=1000).contains(&self.max_iterations), "the iteration budget", "from 1 to 1000")?;
        self.joints.iter().try_for_each(|joint| joint.check(skeleton))
    }
}
