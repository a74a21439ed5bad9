//! Retargeting with the guessed map onto rigs that are not plain humanoids, against places worked out by hand.

use crate::bodies::{PLAIN, bone, edit, figure};
use crate::synthetic::{pose_at, rest_pose};
use crate::{assert_error_contains, assert_near, place, placed, with_clips};
use lissom::glam::{Quat, Vec3};
use lissom::*;
use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

/// The trunk of [`PLAIN`], and its legs.
const TRUNK: &str = "hips - 0 .95 0; spine hips 0 1.15 0; neck spine 0 1.45 0; head neck 0 1.55 0";
const LEGS: &str =
    "thigh_? hips .1 .9 0; calf_? thigh_? .1 .5 .016; foot_? calf_? .1 .1 0; ball_? foot_? .1 .02 .14";

fn guessed(source: &Arc<Rig>, target: &Arc<Rig>) -> Retargeter {
    // Through its text, which must lose nothing.
    let text = JointMap::guess(source, target).to_text(source, target);
    Retargeter::new(source, target, &JointMap::parse(source, target, &text).unwrap(), Default::default())
        .unwrap()
}

fn retargeted(source: &Pose, target: &Arc<Rig>) -> Pose {
    let mut pose = rest_pose(target);
    guessed(source.rig(), target).clone().pose(source, &mut pose).unwrap();
    pose
}

/// 2 m along Z, with the left arm straight up, the left leg straight ahead, and the head turned to the left.
fn posed_source() -> Pose {
    let mut pose = rest_pose(&PLAIN.rig());
    edit(&mut pose, "Hips", |hips| hips.translation.z += 2.0);
    edit(&mut pose, "LeftArm", |arm| arm.rotation = Quat::from_rotation_z(FRAC_PI_2));
    edit(&mut pose, "LeftUpLeg", |leg| leg.rotation = Quat::from_rotation_x(-FRAC_PI_2));
    edit(&mut pose, "Head", |head| head.rotation = Quat::from_rotation_y(FRAC_PI_2));
    pose
}

#[track_caller]
fn assert_follows(pose: &Pose, [hand, foot, head]: [&str; 3]) {
    assert_near(place(pose, hand), [0.2, 2.0, 2.0], 1e-3);
    assert_near(place(pose, foot), [0.1, 0.9, 2.8], 1e-3);
    assert_near(placed(pose, head).transform_vector3(Vec3::Z), Vec3::X, 1e-3);
}

#[test]
fn joints_without_telling_names_are_found_by_shape() {
    // The second of each pair is the left one, and it has clavicles and a marker on top of its head.
    let target = figure(
        ["b", "a"],
        "j0 - 0 .95 0; j1 j0 0 1.15 0; j2 j1 0 1.45 0; j3 j2 0 1.55 0; j4 j3 0 1.75 0
         c? j1 -.03 1.4 0; d? c? -.2 1.4 0; e? d? -.5 1.4 0; f? e? -.8 1.4 0
         g? j0 -.1 .9 0; h? g? -.1 .5 .016; i? h? -.1 .1 0; k? i? -.1 .02 .14",
    );
    assert_follows(&retargeted(&posed_source(), &target), ["fa", "ia", "j3"]);
}

#[test]
fn rigify_s_limbs_follow_although_they_hang_from_the_root() {
    let target = figure(
        ["L", "R"],
        "root - 0 0 0; DEF-spine root 0 .95 0; DEF-spine.001 DEF-spine 0 1.15 0; DEF-spine.004 DEF-spine.001 0 1.45 0
         DEF-spine.005 DEF-spine.004 0 1.5 0; DEF-spine.006 DEF-spine.005 0 1.55 0; DEF-breast.? root .1 1.3 .1
         DEF-shoulder.? root .03 1.4 0; DEF-upper_arm.? root .2 1.4 0; DEF-upper_arm.?.001 DEF-upper_arm.? .35 1.4 0
         DEF-forearm.? DEF-upper_arm.?.001 .5 1.4 0; DEF-hand.? DEF-forearm.? .8 1.4 0
         DEF-thigh.? root .1 .9 0; DEF-shin.? DEF-thigh.? .1 .5 .016; DEF-foot.? DEF-shin.? .1 .1 0",
    );
    let pose = retargeted(&posed_source(), &target);
    assert_follows(&pose, ["DEF-hand.L", "DEF-foot.L", "DEF-spine.006"]);
    assert_near(place(&pose, "DEF-breast.R"), [-0.1, 1.3, 2.1], 1e-3);
    assert_near(place(&pose, "root"), Vec3::ZERO, 1e-6);
}

#[test]
fn loose_feet_and_ik_targets_stay_on_the_limbs() {
    let arms = "arm_? spine .2 1.4 0; forearm_? arm_? .5 1.4 0; hand_? forearm_? .8 1.4 0";
    let legs = LEGS.replace("foot_? calf_?", "foot_? -");
    let targets = "ik_hand_root - 0 0 0; ik_hand_gun ik_hand_root -.8 1.4 0; ik_hand_? ik_hand_gun 0 0 0; ik_foot_? - .1 .1 0";
    let target = figure(["l", "r"], &[TRUNK, arms, &legs, targets].join(";"));
    let pose = retargeted(&posed_source(), &target);
    assert_follows(&pose, ["hand_l", "foot_l", "head"]);
    assert_follows(&pose, ["ik_hand_l", "ik_foot_l", "head"]);
    assert_near(place(&pose, "ik_hand_gun"), [-0.8, 1.4, 2.0], 1e-3);

    // A clip has keys for them too.
    let mut clip = ClipBuilder::new("go", &["Root/Hips"]);
    clip.translations(0, Keys::new([0.0, 1.0], [Vec3::Y * 0.95, Vec3::new(0.0, 0.95, 3.0)]));
    let clip = guessed(&PLAIN.rig(), &target).clip(&clip.build().unwrap()).unwrap();
    for foot in ["foot_r", "ik_foot_r"] {
        assert_near(place(&pose_at(&target, &clip, 0.5), foot), [-0.1, 0.1, 1.5], 1e-3);
    }
}

#[test]
fn arms_without_hands_point_as_the_source_s() {
    // The forearm is bent down at rest, which only its end marker shows.
    let arms = "UpperArm_? spine .2 1.4 0; LowerArm_? UpperArm_? .5 1.4 0; end_? LowerArm_? .5 1.1 0";
    let pose = retargeted(&posed_source(), &figure(["l", "r"], &[TRUNK, arms, LEGS].join(";")));
    assert_follows(&pose, ["end_l", "foot_l", "head"]);
}

#[test]
fn a_rig_of_seven_joints_takes_its_size_from_its_hips_and_its_arms_from_its_mesh() {
    let rig = figure(
        ["left", "right"],
        "root - 0 0 0; leg-? root .1 .3 0; torso root 0 .3 0; arm-? torso .2 .6 0; head torso 0 .7 0",
    );
    let mut mesh = MeshBuilder::new("hanging arm", [Vec3::new(0.2, 0.3, 0.0)]);
    mesh.influences = Influences::Rigid {
        joints: vec![rig.skeleton().find_joint("arm-left").unwrap() as u32],
        weights: vec![1.0],
    };
    let pose = retargeted(&posed_source(), &crate::meshes::with_mesh(&rig, &mesh));
    assert_near(place(&pose, "leg-left"), [0.1, 0.3, 2.0 / 3.0], 1e-3);
    assert_near(placed(&pose, "arm-left").transform_vector3(Vec3::NEG_Y), Vec3::Y, 1e-3);
    assert_near(placed(&pose, "leg-left").transform_vector3(Vec3::NEG_Y), Vec3::Z, 1e-3);
    assert_near(placed(&pose, "head").transform_vector3(Vec3::Z), Vec3::X, 1e-3);
}

#[test]
fn four_legs_keep_their_feet_and_a_tail_follows() {
    let source = figure(
        ["L", "R"],
        "Hips - 0 1 -.5; Chest Hips 0 1 .5; Head Chest 0 1.3 .8; Tail1 Hips 0 1 -.6; Tail2 Tail1 0 1 -1
         Front_Leg1_? Chest .1 .9 .5; Front_Leg2_? Front_Leg1_? .1 .5 .4; Front_Paw_? Front_Leg2_? .1 .1 .5
         Back_Leg1_? Hips .1 .9 -.5; Back_Leg2_? Back_Leg1_? .1 .5 -.4; Back_Paw_? Back_Leg2_? .1 .1 -.5",
    );
    // Half as high, as long, and with no names.
    let target = figure(
        ["a", "b"],
        "j0 - 0 .5 -.5; j1 j0 0 .5 .5; j2 j1 0 .7 .7; j3 j0 0 .5 -.6; j4 j3 0 .3 -.8
         c? j1 .1 .45 .5; d? c? .1 .25 .4; e? d? .1 .05 .5; f? j0 .1 .45 -.5; g? f? .1 .25 -.4; h? g? .1 .05 -.5",
    );
    let mut posed = rest_pose(&source);
    edit(&mut posed, "Hips", |hips| hips.translation.z += 1.0);
    edit(&mut posed, "Tail1", |tail| tail.rotation = Quat::from_rotation_x(FRAC_PI_2));
    // The paw goes from 0.8 m below the shoulder to 0.8 m times (-cos 30, sin 30) from it.
    edit(&mut posed, "Front_Leg1_L", |leg| leg.rotation = Quat::from_rotation_x(-30f32.to_radians()));
    let pose = retargeted(&posed, &target);
    assert_near(place(&pose, "ea"), [0.1, 0.45 - 0.2 * 3f32.sqrt(), 1.2], 1e-3);
    assert_near(place(&pose, "eb"), [-0.1, 0.05, 1.0], 1e-3);
    assert_near(place(&pose, "ha"), [0.1, 0.05, 0.0], 1e-3);
    assert_near(bone(&pose, "j3", "j4").normalize(), Vec3::Y, 1e-3);
}

#[test]
fn twist_joints_share_a_limb_s_twist() {
    let arms =
        "upperarm_? spine .2 1.4 0; upperarm_twist_? upperarm_? .275 1.4 0; lowerarm_? upperarm_? .5 1.4 0
                lowerarm_twist_? lowerarm_? .65 1.4 0; hand_? lowerarm_twist_? .8 1.4 0";
    let mut source = rest_pose(&PLAIN.rig());
    edit(&mut source, "LeftArm", |arm| arm.rotation = Quat::from_rotation_x(0.8));
    edit(&mut source, "LeftHand", |hand| {
        hand.rotation = Quat::from_rotation_z(0.3) * Quat::from_rotation_x(1.0)
    });
    let pose = retargeted(&source, &figure(["l", "r"], &[TRUNK, arms, LEGS].join(";")));
    let up = |pose: &Pose, joint| placed(pose, joint).transform_vector3(Vec3::Y);
    // A quarter of the way down the upper arm, and half of the way down the forearm.
    assert_near(up(&pose, "upperarm_twist_l"), Quat::from_rotation_x(0.2) * Vec3::Y, 1e-4);
    assert_near(up(&pose, "lowerarm_twist_l"), Quat::from_rotation_x(1.3) * Vec3::Y, 1e-4);
    assert_near(up(&pose, "hand_l"), up(&source, "LeftHand"), 1e-4);
}

#[test]
fn a_source_whose_rest_pose_is_no_pose_gets_one_from_its_clip() {
    // The plain body with its joints' axes turned any way and its rest rotations lost, as a BVH file has it.
    let (plain, turns) = (
        PLAIN.rig(),
        [
            Quat::from_rotation_z(FRAC_PI_2),
            Quat::from_rotation_y(FRAC_PI_2),
            Quat::from_rotation_x(FRAC_PI_2),
        ],
    );
    let skeleton = plain.skeleton();
    let axes = |joint: Option<usize>| {
        joint.filter(|&joint| joint > 1).map_or(Quat::IDENTITY, |joint| turns[(joint + 1) % 3])
    };
    let offset =
        |joint: usize| axes(skeleton.parent(joint)).inverse() * skeleton.rest_pose()[joint].translation;
    let paths: Vec<&str> = skeleton.joint_paths().collect();
    let rest: Vec<_> = (0..paths.len()).map(|joint| Transform::from_translation(offset(joint))).collect();
    let mut clip = ClipBuilder::new("take", &paths);
    for (joint, path) in paths.iter().enumerate() {
        let bend = match path.rsplit('/').next().unwrap() {
            "LeftForeArm" => Quat::from_rotation_y(-FRAC_PI_2),
            "RightForeArm" => Quat::from_rotation_y(FRAC_PI_2),
            _ => Quat::IDENTITY,
        };
        let key = |turn: Quat| axes(skeleton.parent(joint)).inverse() * turn * axes(Some(joint));
        clip.rotations(joint, Keys::new([0.0, 1.0], [key(Quat::IDENTITY), key(bend)]));
    }
    let source = with_clips(&crate::synthetic::rig(&paths, &rest), &[clip.build().unwrap()]);

    let pose = retargeted(&pose_at(&source, &source.clips()[0], 1.0), &plain);
    assert_near(place(&pose, "Head"), [0.0, 1.55, 0.0], 2e-3);
    assert_near(place(&pose, "LeftHand"), [0.5, 1.4, 0.3], 2e-3);
    assert_near(place(&pose, "RightToe"), [-0.1, 0.02, 0.14], 2e-3);
    for joint in ["Spine", "Head", "LeftArm", "RightHand", "LeftFoot"] {
        assert_near(placed(&pose, joint).transform_vector3(Vec3::Y), Vec3::Y, 5e-3);
    }
}

#[test]
fn parts_that_move_in_the_source_and_not_in_the_target_are_named() {
    let mut clip = ClipBuilder::new("nod", &["Root/Hips/Spine/Neck/Head", "Root/Hips/Spine/LeftArm"]);
    for joint in 0..2 {
        clip.rotations(joint, Keys::new([0.0, 1.0], [Quat::IDENTITY, Quat::from_rotation_x(0.5)]));
    }
    let source = with_clips(&PLAIN.rig(), &[clip.build().unwrap()]);
    let messages = |target: &Arc<Rig>, text: &str| {
        let retargeter = Retargeter::new(
            &source,
            target,
            &JointMap::parse(&source, target, text).unwrap(),
            Default::default(),
        );
        retargeter.unwrap().warnings().iter().map(|warning| warning.message.clone()).collect::<Vec<_>>()
    };
    assert!(messages(&PLAIN.rig(), "guess\nunmap RightArm").is_empty());
    assert_eq!(
        messages(&PLAIN.rig(), "guess\nunmap Head"),
        [
            "the source moves its head at joint 'Head', but the target leaves 'Head' at rest: edit the joint map"
        ]
    );
    assert_eq!(
        messages(&figure(["l", "r"], &[TRUNK, LEGS].join(";")), "guess"),
        [
            "the source moves its left arm at joint 'LeftArm', but no joint of the target follows it: edit the joint map"
        ]
    );
}

#[test]
fn helpers_that_cannot_work_are_refused() {
    let rig = PLAIN.rig();
    for (text, reason) in [
        ("attach LeftHand -> LeftArm", "LeftArm' follows a joint that in turn follows it"),
        ("twist Head -> LeftHand 0.5", "LeftHand' can take twist only from"),
        ("twist Head -> LeftHand", "line 2: expected a share of the twist"),
    ] {
        let map = JointMap::parse(&rig, &rig, &format!("guess\n{text}"));
        assert_error_contains(
            map.and_then(|map| Retargeter::new(&rig, &rig, &map, Default::default())),
            reason,
        );
    }
}

#[cfg(feature = "gltf")]
#[test]
fn a_vrm_table_outranks_names_and_shape() {
    // Its only arm is called a leg, and is listed as the left one although it is on the right.
    let text = r#"{"asset": {"version": "2.0"}, "skins": [{"joints": [0, 1, 2]}], "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "a", "translation": [0, 1, 0], "children": [1]},
            {"name": "RightLeg", "translation": [-0.2, 0.4, 0], "children": [2]}, {"name": "c", "translation": [-0.3, 0, 0]}],
        "extensions": {"VRMC_vrm": {"specVersion": "1.0", "humanoid": {"humanBones":
            {"hips": {"node": 0}, "leftUpperArm": {"node": 1}, "leftLowerArm": {"node": 2}}}}}}"#;
    let file = Source::Memory { name: "a.vrm", bytes: text.as_bytes() };
    let (source, target) = (PLAIN.rig(), Rig::load(file, &LoadOptions::default(), &mut drop).unwrap());
    assert_eq!(
        JointMap::guess(&source, &target).to_text(&source, &target),
        "map Hips -> a hips\nmap LeftArm -> RightLeg aim\nmap LeftForeArm -> c aim\n"
    );
}
