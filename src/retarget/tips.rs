//! Finds which way the last bone of a short limb points, such as the forearm of a rig without hands.

use crate::anatomy::Joints;
use crate::asset::Rig;
use crate::math::affine;
use glam::Vec3;
use std::cell::OnceCell;

/// The source's limb must go on for this share of its skeleton's size. A hand without fingers is better left in line
/// with the forearm.
const SHORTEST_REST: f32 = 0.1;

pub(super) struct BoneTips<'a> {
    rigs: [&'a Rig; 2],
    source: &'a Joints<'a>,
    /// For each joint of the target, a point along its bone in its own space, or zero.
    target_tips: OnceCell<Vec<Vec3>>,
}

impl<'a> BoneTips<'a> {
    pub(super) fn new(rigs: [&'a Rig; 2], source: &'a Joints) -> Self {
        Self { rigs, source, target_tips: OnceCell::new() }
    }

    /// The direction of the source's bone and of the target's, each in its joint's space.
    pub(super) fn of(&self, source: usize, target: usize) -> Option<[Vec3; 2]> {
        let (skeleton, next) = (self.rigs[0].skeleton(), self.source.main_child(source)?);
        if self.source.distance(source, next) < SHORTEST_REST * self.source.size {
            return None;
        }
        let child = skeleton.lineage(next).find(|&joint| skeleton.parent(joint) == Some(source))?;
        let tip = self.target_tips.get_or_init(|| tips(self.rigs[1]))[target];
        Some([skeleton.rest_pose()[child].translation, tip.try_normalize()?])
    }
}

/// Each joint's furthest child, or else the direction of the centre of the vertices that it moves.
fn tips(rig: &Rig) -> Vec<Vec3> {
    let skeleton = rig.skeleton();
    let [mut children, mut skin] = [(); 2].map(|()| vec![Vec3::ZERO; skeleton.joint_count()]);
    for (joint, rest) in skeleton.rest_pose().iter().enumerate() {
        if let Some(parent) =
            skeleton.parent(joint).filter(|&it| rest.translation.length() > children[it].length())
        {
            children[parent] = rest.translation;
        }
    }
    for mesh in rig.meshes() {
        let width = mesh.influences_per_vertex();
        for (at, (&entry, &weight)) in mesh.joint_indices().iter().zip(mesh.joint_weights()).enumerate() {
            if let Some(joint) = mesh.joint(entry.into()) {
                let local =
                    affine::point(&mesh.binds[usize::from(entry)], mesh.positions()[at / width].into());
                skin[joint] += Vec3::from(local) * weight;
            }
        }
    }
    children
        .into_iter()
        .zip(skin)
        .map(|(child, skin)| if child == Vec3::ZERO { skin } else { child })
        .collect()
}
