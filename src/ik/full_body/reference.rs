//! Finds a pose to guess limits from, for a rig whose rest pose is not one that a body can take.
//!
//! Some BVH files, for one, lay each bone along an axis when its angles are zero.

use crate::anatomy::Anatomy;
use crate::asset::Rig;
use crate::math::Transform;
use crate::pose::{Playhead, Pose};
use glam::Vec3;
use std::sync::Arc;

/// The least cosines between the legs and the trunk, the hips and the shoulders, and the trunk and the neck: in any pose
/// that a biped can take, and in one that stands straight.
const POSSIBLE: [f32; 3] = [-0.3, 0.3, 0.0];
const STRAIGHT: [f32; 3] = [0.6; 3];

/// Whether its rest pose has these cosines. True if it is no biped.
fn is_aligned(rig: &Rig, anatomy: &Anatomy, least: [f32; 3]) -> bool {
    let rest = rig.placed_rest();
    let at = |joint: usize| Vec3::from(rest[joint].translation);
    let pairs = [
        anatomy.pair(|side| side.leg.joints[2]),
        anatomy.pair(|side| side.leg.joints[0]),
        anatomy.pair(|side| side.arm.joints[0]),
    ];
    let [Some(feet), Some(hips), Some(shoulders)] = pairs.map(|pair| pair.map(|pair| pair.map(at))) else {
        return true;
    };
    let agree = |a: Vec3, b: Vec3, pair: usize| a.dot(b) >= least[pair] * a.length() * b.length();
    let rise = |from: [Vec3; 2], to: [Vec3; 2]| (to[0] + to[1]) - (from[0] + from[1]);
    let trunk = rise(hips, shoulders);
    anatomy.is_quadruped
        || agree(rise(feet, hips), trunk, 0)
            && agree(hips[0] - hips[1], shoulders[0] - shoulders[1], 1)
            && anatomy.head.is_none_or(|head| agree(rise(hips, [at(head); 2]), trunk, 2))
}

/// The rig with the rotations of the first clip that starts standing straight. `None` if its rest pose will do, or no
/// clip does.
pub(super) fn standing(rig: &Rig, anatomy: &Anatomy) -> Option<Arc<Rig>> {
    if is_aligned(rig, anatomy, POSSIBLE) {
        return None;
    }
    let rest = rig.skeleton().rest_pose();
    let bare = rig.with_rest_pose(rest).ok()?;
    let mut pose = Pose::new(&bare, Default::default()).ok()?;
    rig.clips().iter().filter(|clip| !clip.is_additive()).find_map(|clip| {
        pose.sample(&Playhead::new(&bare, clip, Default::default()).ok()?).ok()?;
        let turned = |(local, rest): (Transform, &Transform)| Transform { rotation: local.rotation, ..*rest };
        let locals: Vec<_> = pose.local_transforms().zip(rest).map(turned).collect();
        rig.with_rest_pose(&locals).ok().filter(|posed| is_aligned(posed, anatomy, STRAIGHT))
    })
}
