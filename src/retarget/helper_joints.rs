//! Guesses the joints of a target that other joints of the target drive.

use super::map::{HelperJoint, HelperKind, MapBuilder};
use crate::anatomy::{Anatomy, Joints, Limb};

/// `pair_others` runs between the kinds that outrank an equal name in the source and those that do not.
pub(super) fn guess_helpers(
    map: &mut MapBuilder,
    joints: &Joints,
    anatomy: &Anatomy,
    pair_others: impl FnOnce(&mut MapBuilder),
) {
    if map.pairs.iter().any(Option::is_some) {
        attach_body_parts(map, joints, anatomy);
        attach_loose_deformers(map, joints, anatomy);
    }
    pair_others(map);
    pin_ik_targets(map, joints, anatomy);
    anatomy.limbs().filter_map(Limb::whole).for_each(|limb| add_twist_joints(map, joints, limb));
}

/// Hangs each part of the body from the one before it, if the skeleton does not.
fn attach_body_parts(map: &mut MapBuilder, joints: &Joints, anatomy: &Anatomy) {
    let Some([hips, _]) = anatomy.hips else { return };
    let mut attach = |joint: usize, unless_under: usize, driver: usize| {
        if !joints.is_under(joint, unless_under) && !joints.is_under(driver, joint) {
            map.set_helper(HelperJoint::new(driver, joint, HelperKind::Attach));
        }
    };
    let trunk = anatomy.spine.iter().chain(&anatomy.neck).chain(&anatomy.head).next();
    trunk.into_iter().chain(anatomy.tail.first()).for_each(|&first| attach(first, hips, hips));
    for side in &anatomy.sides {
        for (limb, carrier) in [(&side.arm, anatomy.chest.unwrap_or(hips)), (&side.leg, hips)] {
            let parts: Vec<usize> =
                limb.girdle.into_iter().chain(limb.joints.into_iter().flatten()).collect();
            if let Some(&first) = parts.first().filter(|&&first| !joints.is_under(first, carrier)) {
                attach(first, hips, carrier);
            }
            parts.array_windows().for_each(|&[above, joint]| attach(joint, above, above));
        }
    }
}

/// Rigify leaves its breast, pelvis and face joints outside the body too. Each follows the nearest part of the trunk.
fn attach_loose_deformers(map: &mut MapBuilder, joints: &Joints, anatomy: &Anatomy) {
    let Some([hips, _]) = anatomy.hips else { return };
    let trunk: Vec<usize> = [&[hips][..], &anatomy.spine, &anatomy.neck, anatomy.head.as_slice()].concat();
    let mut is_carried = vec![false; map.pairs.len()];
    for joint in 0..map.pairs.len() {
        let has_carrier = joints.skeleton.parent(joint).is_some_and(|parent| is_carried[parent]);
        is_carried[joint] = has_carrier || joint == hips || map.helpers[joint].is_some();
        if !is_carried[joint] && joints.has_word(joint, &["def"]) && !joints.is_under(hips, joint) {
            // The nearest one that starts below it, since a bone reaches up to the next joint.
            let below = trunk.iter().rfind(|&&part| joints.positions[part].y <= joints.positions[joint].y);
            let nearest = trunk
                .iter()
                .min_by(|&&a, &&b| joints.distance(a, joint).total_cmp(&joints.distance(b, joint)));
            let driver = if anatomy.is_quadruped { nearest } else { below };
            map.set_helper(HelperJoint::new(driver.copied().unwrap_or(hips), joint, HelperKind::Attach));
            is_carried[joint] = true;
        }
    }
}

/// Unreal's `ik_foot_l`, `ik_hand_r` and `ik_hand_gun`, and joints that are named like them.
fn pin_ik_targets(map: &mut MapBuilder, joints: &Joints, anatomy: &Anatomy) {
    for joint in (0..map.pairs.len()).filter(|&joint| joints.has_word(joint, &["ik"])) {
        let Some(side) = joints.side(joint).or(joints.has_word(joint, &["gun"]).then_some(1)) else {
            continue;
        };
        let limb = match &anatomy.sides[side] {
            _ if joints.has_word(joint, &["pole", "root", "mch", "heel", "spin"]) => continue,
            side if joints.has_word(joint, &["hand"]) => &side.arm,
            side if joints.has_word(joint, &["foot"]) => &side.leg,
            _ => continue,
        };
        if let Some(end) =
            limb.joints[2].filter(|&end| map.pairs[end].is_some() && !joints.is_under(end, joint))
        {
            map.set_helper(HelperJoint::new(end, joint, HelperKind::Pin));
        }
    }
}

/// A twist joint on the lower bone takes the hand's or foot's twist, more of it the nearer it is. One on the upper bone
/// undoes that bone's own twist, more of it the nearer it is to the body.
fn add_twist_joints(map: &mut MapBuilder, joints: &Joints, limb: [usize; 3]) {
    if limb.iter().any(|&joint| map.pairs[joint].is_none()) {
        return;
    }
    // For each joint, the bone of the limb that it hangs from.
    let mut bones: Vec<Option<usize>> = Vec::with_capacity(map.pairs.len());
    for joint in 0..map.pairs.len() {
        let inherited = joints.skeleton.parent(joint).and_then(|parent| bones[parent]);
        let is_free = map.pairs[joint].is_none() && map.helpers[joint].is_none();
        bones.push(if is_free { inherited } else { limb[..2].iter().position(|&start| start == joint) });
        let Some(bone) = inherited.filter(|_| is_free) else { continue };
        let [start, end] = [bone, bone + 1].map(|at| joints.positions[limb[at]]);
        let along = ((joints.positions[joint] - start).dot(end - start) / start.distance_squared(end))
            .clamp(0.0, 1.0);
        let (is_named, is_in_chain) =
            (joints.has_word(joint, &["twist", "roll"]), joints.is_under(limb[bone + 1], joint));
        let (driver, share) = match bone {
            0 if is_named && !is_in_chain => (limb[0], along - 1.0),
            1 if is_named || is_in_chain => (limb[2], along),
            _ => continue,
        };
        let share = (share * 100.0).round() / 100.0;
        if share.is_normal() {
            map.set_helper(HelperJoint::new(driver, joint, HelperKind::Twist(share)));
        }
    }
}
