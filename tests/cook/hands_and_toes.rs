//! Retargeting between hands and feet that have different joints, against places worked out by hand.

use crate::bodies::{Body, PLAIN, bone, edit, figure};
use crate::synthetic::{pose_at, rest_pose};
use crate::{assert_near, place, placed};
use lissom::glam::{Quat, Vec3};
use lissom::*;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};
use std::sync::Arc;

/// The proportions of [`PLAIN`] without its toes, and some more joints.
fn body(more: &str) -> Arc<Rig> {
    let body = "hips - 0 .95 0; spine hips 0 1.15 0; neck spine 0 1.45 0; head neck 0 1.55 0
        arm_? spine .2 1.4 0; forearm_? arm_? .5 1.4 0; hand_? forearm_? .8 1.4 0
        thigh_? hips .1 .9 0; calf_? thigh_? .1 .5 .016; foot_? calf_? .1 .1 0";
    figure(["l", "r"], &[body, more].join(";"))
}

fn guessed(source: &Arc<Rig>, target: &Arc<Rig>) -> Retargeter {
    Retargeter::new(source, target, &JointMap::guess(source, target), Default::default()).unwrap()
}

fn retargeted(source: &Pose, target: &Arc<Rig>) -> Pose {
    let mut pose = rest_pose(target);
    guessed(source.rig(), target).pose(source, &mut pose).unwrap();
    pose
}

/// With one joint turned so that what points along X points down.
fn bent(rig: &Arc<Rig>, joint: &str) -> Pose {
    let mut pose = rest_pose(rig);
    edit(&mut pose, joint, |local| local.rotation = Quat::from_rotation_z(-FRAC_PI_2));
    pose
}

#[test]
fn a_wrist_of_two_joints_bends_the_target_s_hand() {
    let hand = |pose: &Pose| placed(pose, "LeftHand").transform_vector3(Vec3::X);
    let split = body("base_? hand_? .8 1.4 0; fingers_? base_? .85 1.4 0; thumb_? hand_? .8 1.4 0");
    assert_near(hand(&retargeted(&bent(&split, "base_l"), &PLAIN.rig())), Vec3::NEG_Y, 1e-4);

    // A target with both joints keeps them apart.
    let pose = retargeted(&bent(&split, "base_l"), &split);
    assert_near(bone(&pose, "hand_l", "fingers_l"), Vec3::NEG_Y * 0.05, 1e-4);
    assert_near(placed(&pose, "hand_l").transform_vector3(Vec3::X), Vec3::X, 1e-4);

    // What the hand holds is no wrist.
    let armed = body("sword_? hand_? .8 1.4 0; blade_? sword_? .9 1.4 0");
    assert_near(hand(&retargeted(&bent(&armed, "sword_l"), &PLAIN.rig())), Vec3::X, 1e-4);
}

/// An index finger of four joints, with the end of each one's name and its X.
fn hand(joints: [(&str, f32); 4]) -> Arc<Rig> {
    let mut parent = String::from("hand_?");
    let line = |(name, x)| {
        let name = format!("index_{name}_?");
        format!("{name} {} {x} 1.4 0", std::mem::replace(&mut parent, name.clone()))
    };
    body(&joints.map(line).join(";"))
}

#[test]
fn a_short_metacarpal_is_not_taken_for_the_knuckle() {
    let with_tip = hand([("1", 0.89), ("2", 0.93), ("3", 0.96), ("4", 0.985)]);
    let by_name = hand([("root", 0.87), ("a", 0.9), ("b", 0.93), ("c", 0.96)]);
    let by_lengths = hand([("z", 0.86), ("a", 0.893), ("b", 0.936), ("c", 0.961)]);
    for (rig, metacarpal) in [(by_name, "index_root_l"), (by_lengths, "index_z_l")] {
        let pose = retargeted(&bent(&rig, "index_b_l"), &with_tip);
        assert_near(bone(&pose, "index_1_l", "index_3_l"), [0.04, -0.03, 0.0], 1e-4);

        let pose = retargeted(&bent(&with_tip, "index_1_l"), &rig);
        assert_near(bone(&pose, metacarpal, "index_a_l").normalize(), Vec3::X, 1e-4);
        assert_near(bone(&pose, "index_a_l", "index_c_l").normalize(), Vec3::NEG_Y, 1e-4);

        let pose = retargeted(&bent(&rig, metacarpal), &rig);
        assert_near(bone(&pose, metacarpal, "index_a_l").normalize(), Vec3::NEG_Y, 1e-4);
    }
}

#[test]
fn toes_that_the_source_lacks_stay_above_the_ground() {
    let source = body("");
    // Its hips rise, and its left foot points 45 degrees down.
    let on_tiptoe = |target: &Arc<Rig>, rise: f32| {
        let mut clip = ClipBuilder::new("rise", &["hips", "hips/thigh_l/calf_l/foot_l"]);
        clip.translations(0, Keys::constant(Vec3::Y * (0.95 + rise)))
            .rotations(1, Keys::constant(Quat::from_rotation_x(FRAC_PI_4)));
        pose_at(target, &guessed(&source, target).clip(&clip.build().unwrap()).unwrap(), 0.0)
    };
    for target in [PLAIN.rig(), Body { is_odd: true, ..PLAIN }.rig()] {
        let at_rest = placed(&rest_pose(&target), "LeftToe").inverse();
        let toes = |pose: &Pose| (placed(pose, "LeftToe") * at_rest).transform_vector3(Vec3::Z);
        // The tilt takes the ball from (-0.08, 0.14) to (-0.22, 0.06) / sqrt(2) from the ankle, which is at 0.15.
        let pose = on_tiptoe(&target, 0.05);
        assert_near(place(&pose, "LeftToe"), [0.1, 0.02, 0.06 / 2f32.sqrt()], 1e-3);
        assert_near(toes(&pose), Vec3::Z, 1e-3);

        // In the air nothing needs to give way.
        let pose = on_tiptoe(&target, 0.5);
        assert_near(place(&pose, "LeftFoot"), [0.1, 0.6, 0.0], 1e-3);
        assert_near(toes(&pose), Vec3::new(0.0, -1.0, 1.0).normalize(), 1e-3);

        // A flat foot still follows its source below the ground.
        assert_near(place(&on_tiptoe(&target, -1.0), "RightFoot"), [-0.1, -0.9, 0.0], 1e-3);
    }
}
