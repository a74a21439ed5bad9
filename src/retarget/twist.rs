//! Turns twist joints about their bones.

use super::map::{HelperKind, JointMap};
use super::{map_error, position, set_if_finite};
use crate::asset::{Rig, Skeleton};
use crate::error::{Result, require_finite};
use crate::math::{quat, rotation};
use crate::pose::Pose;
use glam::{Quat, Vec3};

#[derive(Debug)]
pub(super) struct Twist {
    pub(super) joint: usize,
    /// Its children that the map drives, or that lead to such a joint. They must not move with it.
    pub(super) held: Vec<usize>,
    /// The joints whose local rotations, multiplied in this order, hold the twist.
    drivers: Vec<usize>,
    /// The inverse of that product at rest.
    inverse_rest: Quat,
    /// The direction of the bone in the last driver's space, and in the joint's own.
    axes: [Vec3; 2],
    share: f32,
}

impl Twist {
    /// The map's twist joints, parents first. Its indices are in range.
    pub(super) fn all(rig: &Rig, map: &JointMap) -> Result<Vec<Self>> {
        let (skeleton, placed) = (rig.skeleton(), rig.placed_rest());
        let (mut is_paired, mut shares) = (vec![false; placed.len()], vec![None; placed.len()]);
        map.pairs.iter().for_each(|pair| is_paired[pair.target] = true);
        for helper in &map.helpers {
            if let HelperKind::Twist(share) = helper.kind {
                require_finite(share.is_finite(), "a twist joint's share")?;
                shares[helper.joint] = Some((helper.driver, share));
            }
        }
        // For each joint, its children that are held, and the first pair below it.
        let (mut held, mut next_pair) = (vec![Vec::new(); placed.len()], vec![None; placed.len()]);
        for joint in (0..placed.len()).rev() {
            let Some(parent) = skeleton.parent(joint) else { continue };
            if is_paired[joint] || shares[joint].is_some() || !held[joint].is_empty() {
                held[parent].push(joint);
            }
            let is_bone_end = is_paired[joint] && (next_pair[joint].is_some() || next_pair[parent].is_none());
            next_pair[parent] =
                if is_bone_end { Some(joint) } else { next_pair[joint].or(next_pair[parent]) };
        }

        let twist = |(joint, (driver, share)): (usize, (usize, f32))| {
            let bone = skeleton.lineage(joint).skip(1).find(|&above| is_paired[above]);
            let found = bone.and_then(|bone| match driver == bone {
                true => Some((bone, next_pair[bone].unwrap_or(joint), vec![bone])),
                false => Some((bone, driver, path_below(skeleton, bone, driver)?)),
            });
            let (bone, end, drivers) = found.ok_or_else(|| {
                map_error(
                    rig,
                    joint,
                    "can take twist only from the mapped joint above it, or from one below that",
                )
            })?;
            let direction = (position(&placed[end]) - position(&placed[bone])).normalize_or_zero();
            let local_axis =
                |joint: usize| quat::rotate(rotation::of_matrix(&placed[joint]).conjugate(), direction);
            let inverse_rest = product(&drivers, |joint| skeleton.rest_pose()[joint].rotation).conjugate();
            Ok(Self {
                joint,
                held: held[joint].clone(),
                drivers,
                inverse_rest,
                axes: [driver, joint].map(local_axis),
                share,
            })
        };
        shares.into_iter().enumerate().filter_map(|(joint, share)| Some((joint, share?))).map(twist).collect()
    }

    pub(super) fn apply(&self, pose: &mut Pose) -> Result<()> {
        let change = quat::mul(self.inverse_rest, product(&self.drivers, |joint| pose.local(joint).rotation));
        let change = quat::nearest_to(change, Quat::IDENTITY);
        let along = change.xyz().dot(self.axes[0]);
        // Twist is undefined at a swing of half a turn, so it fades out there.
        let fade = rotation::smooth_step(0.0, 0.1, along * along + change.w * change.w);
        let turn =
            rotation::from_vector(self.axes[1] * (2.0 * libm::atan2f(along, change.w) * self.share * fade));
        let mut local = pose.local(self.joint);
        local.rotation = quat::normalize(quat::mul(local.rotation, turn));
        set_if_finite(pose, self.joint, &local)?;
        self.held.iter().try_for_each(|&child| {
            let mut local = pose.local(child);
            local.translation = quat::rotate(turn.conjugate(), local.translation);
            local.rotation = quat::normalize(quat::mul(turn.conjugate(), local.rotation));
            set_if_finite(pose, child, &local)
        })
    }
}

/// The joints from below `ancestor` down to `joint`, if it is a descendant.
fn path_below(skeleton: &Skeleton, ancestor: usize, joint: usize) -> Option<Vec<usize>> {
    let mut path: Vec<usize> = skeleton.lineage(joint).collect();
    path.truncate(path.iter().position(|&above| above == ancestor)?);
    path.reverse();
    Some(path)
}

fn product(joints: &[usize], rotation: impl Fn(usize) -> Quat) -> Quat {
    joints.iter().fold(Quat::IDENTITY, |above, &joint| quat::mul(above, rotation(joint)))
}
