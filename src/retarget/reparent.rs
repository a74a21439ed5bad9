//! The target with its attached and pinned joints under their drivers.
//!
//! Retargeting poses this hierarchy, where limbs are whole, and the result is then expressed in the real one.

use super::map::{HelperJoint, HelperKind, JointMap, JointPair};
use super::{map_error, place, set_if_finite};
use crate::asset::{Rig, RigOptions, Skeleton};
use crate::error::Result;
use crate::math::{Transform, affine};
use crate::pose::Pose;
use glam::{Affine3A, DMat4, Vec3};
use std::sync::Arc;

#[derive(Debug)]
pub(super) struct Reparented {
    pub(super) rig: Arc<Rig>,
    /// For each of its joints, the real one.
    pub(super) real: Vec<usize>,
    /// For each real joint, its own.
    own: Vec<usize>,
    /// The real joints that have another parent here.
    pub(super) moved: Vec<usize>,
}

impl Reparented {
    /// `None` if the map changes no parent. Its indices are in range.
    pub(super) fn new(target: &Rig, map: &JointMap) -> Result<Option<Self>> {
        let (skeleton, count) = (target.skeleton(), target.skeleton().joint_count());
        let helpers: Vec<_> =
            map.helpers.iter().filter(|it| !matches!(it.kind, HelperKind::Twist(_))).collect();
        if helpers.is_empty() {
            return Ok(None);
        }
        let mut parents: Vec<Option<usize>> = (0..count).map(|joint| skeleton.parent(joint)).collect();
        let (mut rest, placed) = (skeleton.rest_pose().to_vec(), target.placed_rest());
        let local_name = |joint: usize| {
            let path = |joint| skeleton.joint_path(joint).unwrap_or_default();
            path(joint)[skeleton.parent(joint).map_or(0, |parent| path(parent).len() + 1)..].to_owned()
        };
        let mut names: Vec<String> = (0..count).map(local_name).collect();
        for &&HelperJoint { driver, joint, kind } in &helpers {
            let local = relative(&placed[driver], &placed[joint]);
            rest[joint] =
                local.ok_or_else(|| map_error(target, driver, "has zero scale, so it can drive no joint"))?;
            if kind == HelperKind::Pin {
                rest[joint].translation = Vec3::ZERO;
            }
            parents[joint] = Some(driver);
            // Its new siblings may have its name.
            names[joint] = format!("{} ({joint})", skeleton.joint_name(joint).unwrap_or_default());
        }

        let mut children = vec![Vec::new(); count + 1];
        (0..count).rev().for_each(|joint| children[parents[joint].unwrap_or(count)].push(joint));
        let (mut real, mut own, mut paths) = (Vec::new(), vec![usize::MAX; count], Vec::<String>::new());
        let mut waiting = std::mem::take(&mut children[count]);
        while let Some(joint) = waiting.pop() {
            own[joint] = real.len();
            real.push(joint);
            let name = &names[joint];
            paths
                .push(parents[joint].map_or(name.clone(), |parent| format!("{}/{name}", paths[own[parent]])));
            waiting.extend(&children[joint]);
        }
        if let Some(helper) = helpers.iter().find(|helper| own[helper.joint] == usize::MAX) {
            return Err(map_error(target, helper.joint, "follows a joint that in turn follows it"));
        }

        let rest: Vec<Transform> = real.iter().map(|&joint| rest[joint]).collect();
        let skeleton = Skeleton::new(&paths, &rest, Some(&vec![DMat4::IDENTITY; count]), Default::default())?;
        let options =
            RigOptions { node_transform: affine::widen(&target.placement()), ..RigOptions::default() };
        let moved = helpers.iter().map(|helper| helper.joint).collect();
        Ok(Some(Self { rig: Rig::new(skeleton, options)?, real, own, moved }))
    }

    /// The map with this hierarchy's indices.
    pub(super) fn reindexed(&self, map: &JointMap) -> JointMap {
        let pair = |pair: &JointPair| JointPair { target: self.own[pair.target], ..*pair };
        let helper = |it: &HelperJoint| HelperJoint::new(self.own[it.driver], self.own[it.joint], it.kind);
        JointMap {
            pairs: map.pairs.iter().map(pair).collect(),
            helpers: map.helpers.iter().map(helper).collect(),
        }
    }

    /// Gives each joint of `target` the model transform that it has in `posed`. `placed` is scratch memory.
    pub(super) fn transfer(&self, posed: &Pose, placed: &mut Vec<Affine3A>, target: &mut Pose) -> Result<()> {
        for (local, &joint) in posed.local_transforms().zip(&self.real) {
            set_if_finite(target, joint, &local)?;
        }
        place(&self.rig, posed.local_transforms(), placed);
        for &joint in &self.moved {
            let skeleton = target.rig().skeleton();
            let parent =
                skeleton.parent(joint).map_or(self.rig.placement(), |parent| placed[self.own[parent]]);
            let rest = skeleton.rest_pose()[joint];
            set_if_finite(target, joint, &relative(&parent, &placed[self.own[joint]]).unwrap_or(rest))?;
        }
        Ok(())
    }
}

pub(super) fn relative(parent: &Affine3A, child: &Affine3A) -> Option<Transform> {
    Some(Transform::decompose(&affine::widen(&affine::mul(&affine::invert(parent)?, child))))
}
