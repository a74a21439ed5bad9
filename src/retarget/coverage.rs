//! Finds the parts of the body that the source moves and the target leaves at rest.

use super::map::JointMap;
use crate::anatomy::{Anatomy, Joints};
use crate::asset::Rig;
use crate::math::Channel;
use crate::warning::{Warning, WarningCode};

/// An unknown chain counts as a limb from this share of the skeleton's size.
const LIMB_SHARE: f32 = 0.2;

/// Each part's name and joints.
fn parts(anatomy: &Anatomy) -> Vec<(&'static str, Vec<usize>)> {
    let names = match anatomy.is_quadruped {
        true => ["left front leg", "left hind leg", "right front leg", "right hind leg"],
        false => ["left arm", "left leg", "right arm", "right leg"],
    };
    let limbs = anatomy.limbs().map(|limb| limb.joints.into_iter().flatten().collect());
    let trunk = [
        ("neck", anatomy.neck.clone()),
        ("head", Vec::from_iter(anatomy.head)),
        ("tail", anatomy.tail.clone()),
    ];
    names.into_iter().zip(limbs).chain(trunk).collect()
}

/// The anatomies are the source's and the target's. The map's indices are in range.
pub(super) fn warnings(
    rigs: [&Rig; 2],
    joints: &Joints,
    anatomies: &[Anatomy; 2],
    map: &JointMap,
) -> Vec<Warning> {
    let [from, to] = rigs.map(|rig| rig.skeleton());
    let moves = rotating_joints(rigs[0]);
    let [mut is_followed, mut is_driven] = rigs.map(|rig| vec![false; rig.skeleton().joint_count()]);
    map.pairs.iter().for_each(|pair| (is_followed[pair.source], is_driven[pair.target]) = (true, true));

    let (mut warnings, mut is_known) = (Vec::new(), is_followed.clone());
    let mut warn = |part: &str, joint: usize, outcome: String| {
        let joint = from.short_name(joint);
        let message =
            format!("the source moves its {part} at joint '{joint}', but {outcome}: edit the joint map");
        warnings.push(Warning::new(WarningCode::UnmatchedJoints, joint, message));
    };
    let unfollowed = || "no joint of the target follows it".to_owned();
    for ((part, own), (_, other)) in parts(&anatomies[0]).into_iter().zip(parts(&anatomies[1])) {
        own.iter().for_each(|&joint| is_known[joint] = true);
        let Some(&moving) = own.iter().find(|&&joint| moves[joint]) else { continue };
        let idle = other.iter().find(|&&joint| !is_driven[joint]);
        // A head takes the neck's rotation with it, so a target needs no neck.
        let is_covered = own.iter().any(|&joint| is_followed[joint])
            || part == "neck" && anatomies[0].head.is_some_and(|head| is_followed[head]);
        let is_limb = part.contains(' ');
        match idle {
            Some(&idle)
                if is_limb && other.len() <= own.len() || other.iter().all(|&joint| !is_driven[joint]) =>
            {
                warn(part, moving, format!("the target leaves '{}' at rest", to.short_name(idle)))
            }
            _ if !is_covered => warn(part, moving, unfollowed()),
            _ => {}
        }
    }

    // Wings, further legs, and limbs that neither names nor shape gave away.
    let mut has_motion = moves;
    for joint in (0..is_known.len()).rev() {
        if let Some(parent) = joints.skeleton.parent(joint) {
            (is_known[parent], has_motion[parent]) =
                (is_known[parent] || is_known[joint], has_motion[parent] || has_motion[joint]);
        }
    }
    for joint in joints.all().filter(|&joint| !is_known[joint] && has_motion[joint]) {
        let is_first = joints.skeleton.parent(joint).is_none_or(|parent| is_known[parent]);
        if is_first && joints.reach[joint] > LIMB_SHARE * joints.size {
            warn("limb", joint, unfollowed());
        }
    }
    warnings
}

/// A rig without clips may be posed in any way, so all of its joints count.
fn rotating_joints(rig: &Rig) -> Vec<bool> {
    let mut moves = vec![rig.clips().is_empty(); rig.skeleton().joint_count()];
    for clip in rig.clips() {
        let motion = &clip.bind(rig.skeleton()).motion;
        let channels =
            motion.raw.iter().map(|track| (track.joint, track.channel)).chain(motion.packed.moving());
        channels
            .filter(|&(_, channel)| channel == Channel::Rotation)
            .for_each(|(joint, _)| moves[joint] = true);
    }
    moves
}
