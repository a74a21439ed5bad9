//! Retargeted poses and clips, against places worked out by hand.

use crate::bodies::{Body, PLAIN, bone, edit};
use crate::synthetic::{Random, pose_at, rest_pose};
use crate::{assert_error_contains, assert_near, place};
use lissom::glam::{Quat, Vec3};
use lissom::*;
use std::sync::Arc;

const DWARF: Body = Body { leg: 0.4, foot: 0.2, hips_width: 0.3, arm_drop: 45.0, facing: 90.0, is_odd: true };

fn retargeter(source: &Arc<Rig>, target: &Arc<Rig>, change: impl FnOnce(&mut RetargetOptions)) -> Retargeter {
    let mut options = RetargetOptions::default();
    change(&mut options);
    Retargeter::new(source, target, &JointMap::guess(source, target), options).unwrap()
}

fn retargeted(source: &Pose, target: &Arc<Rig>, change: impl FnOnce(&mut RetargetOptions)) -> Pose {
    let mut pose = rest_pose(target);
    retargeter(source.rig(), target, change).pose(source, &mut pose).unwrap();
    pose
}

#[test]
fn arms_point_as_the_source_s_whatever_the_rest_pose_axes_unit_and_facing() {
    let mut source = rest_pose(&PLAIN.rig());
    edit(&mut source, "LeftArm", |arm| arm.rotation = Quat::from_rotation_z(90f32.to_radians()));
    edit(&mut source, "RightForeArm", |arm| arm.rotation = Quat::from_rotation_y(90f32.to_radians()));
    let pose = retargeted(&source, &DWARF.rig(), |_| ());
    // It faces +X, so its right is +Z.
    assert_near(bone(&pose, "LeftArm", "LeftHand"), [0.0, 0.6, 0.0], 1e-5);
    assert_near(bone(&pose, "RightArm", "RightForeArm"), [0.0, 0.0, 0.3], 1e-5);
    assert_near(bone(&pose, "RightForeArm", "RightHand"), [0.3, 0.0, 0.0], 1e-5);
    assert_near(place(&pose, "RightFoot"), [0.0, 0.1, 0.15], 1e-4);
    assert_near(place(&pose, "RightToe"), [0.2, 0.02, 0.15], 1e-4);

    // And back, from an A to a T.
    let pose = retargeted(&rest_pose(&DWARF.rig()), &PLAIN.rig(), |_| ());
    assert_near(bone(&pose, "RightArm", "RightHand"), Vec3::new(-0.6, -0.6, 0.0) / 2f32.sqrt(), 1e-5);
}

#[test]
fn a_rig_follows_itself_exactly() {
    let (rig, mut random) = (DWARF.rig(), Random(3));
    for _ in 0..10 {
        let mut source = rest_pose(&rig);
        for path in rig.skeleton().joint_paths() {
            edit(&mut source, path, |local| local.rotation *= Quat::from_scaled_axis(random.vector(1.0)));
        }
        edit(&mut source, "Hips", |local| local.translation += random.vector(50.0));
        let pose = retargeted(&source, &rig, |_| ());
        rig.skeleton()
            .joint_paths()
            .for_each(|path| assert_near(place(&pose, path), place(&source, path), 2e-4));
    }
}

#[test]
fn the_policy_decides_the_bones_lengths() {
    let mut source = rest_pose(&PLAIN.rig());
    edit(&mut source, "LeftHand", |hand| hand.translation *= 1.5);
    let lengths = [
        (BoneLengths::Keep, 0.3, 0.3),
        (BoneLengths::Stretch, 0.3, 0.45),
        (BoneLengths::Source, 0.15, 0.225),
    ];
    for (policy, upper, lower) in lengths {
        let pose = retargeted(&source, &DWARF.rig(), |options| options.bone_lengths = policy);
        assert_near(bone(&pose, "LeftArm", "LeftForeArm"), Vec3::NEG_Z * upper, 1e-5);
        assert_near(bone(&pose, "LeftForeArm", "LeftHand"), Vec3::NEG_Z * lower, 1e-5);
    }
}

#[test]
fn travel_is_scaled_to_the_legs_in_the_keys_and_in_the_root_motion() {
    let (source, target) = (PLAIN.rig(), DWARF.rig());
    let mut clip = ClipBuilder::new("slide", &["Root"]);
    clip.translations(0, Keys::new([0.0, 1.0], [Vec3::ZERO, Vec3::Z * 2.0]))
        .curve("blink", Keys::constant(0.5));
    let mut notes = ClipNotes::default();
    notes.events.push(ClipEvent::new("go", 0.25));
    let clip = clip.build().unwrap().with_notes(notes).unwrap();
    let mut retargeter = retargeter(&source, &target, |_| ());
    assert!((retargeter.scale() - 0.5).abs() < 1e-6);

    let moved = retargeter.clip(&clip).unwrap();
    assert_near(place(&pose_at(&target, &moved, 1.0), "Root"), Vec3::X, 1e-4);
    assert_near(place(&pose_at(&target, &moved, 0.5), "Hips"), [0.5, 0.55, 0.0], 1e-4);
    assert_eq!((moved.name(), moved.duration(), moved.find_curve("blink")), ("slide", 1.0, Ok(0)));
    assert_eq!(moved.notes().events, clip.notes().events);

    let moved = retargeter.clip(&clip.extract_root_motion(&source, None, RootMode::Planar).unwrap()).unwrap();
    assert_near(moved.notes().root_motion.as_ref().unwrap().at(1.0).translation.as_vec3(), Vec3::X, 1e-5);
    assert_near(place(&pose_at(&target, &moved, 1.0), "Root"), Vec3::ZERO, 1e-4);
    assert_error_contains(
        retargeter.clip(&clip.to_additive(&source, AdditiveReference::Rest).unwrap()),
        "is additive",
    );
}

#[test]
fn a_fast_spin_keeps_its_turns() {
    // Ten turns in half a second, on keys that are not evenly spaced.
    let times: Vec<f64> =
        (0..=40).map(|key| f64::from(key) / 80.0 + if key == 7 { 1e-4 } else { 0.0 }).collect();
    let turns: Vec<_> =
        times.iter().map(|time| Quat::from_rotation_y((time * 7200.0).to_radians() as f32)).collect();
    let mut clip = ClipBuilder::new("spin", &["Root/Hips/Spine"]);
    let (source, target) = (PLAIN.rig(), Body { arm_drop: 30.0, ..PLAIN }.rig());
    let clip = retargeter(&source, &target, |_| ())
        .clip(&clip.rotations(0, Keys::new(times, turns)).build().unwrap());
    // After 8.75 turns its left arm points forwards.
    assert_near(bone(&pose_at(&target, &clip.unwrap(), 0.4375), "LeftArm", "LeftHand"), Vec3::Z * 0.6, 1e-3);
}

#[test]
fn poses_of_other_rigs_are_refused() {
    let (rig, mut other) = (PLAIN.rig(), rest_pose(&crate::synthetic::arm()));
    let mut retargeter = retargeter(&rig, &rig, |_| ());
    assert_error_contains(retargeter.pose(&other, &mut rest_pose(&rig)), "joints differ");
    assert_error_contains(retargeter.pose(&rest_pose(&rig), &mut other), "joints differ");
}

/// How far the left toe moves over the ground in frames 4 to 18, when the mannequin's is planted.
#[cfg(feature = "usd")]
fn slide(body: Body, keep_feet: bool) -> f32 {
    let (source, target) = (crate::bodies::mannequin(), body.rig());
    let mut retargeter = retargeter(&source, &target, |options| options.keep_feet = keep_feet);
    let walk = retargeter.clip(source.find_clip("walk").unwrap()).unwrap();
    let velocity = Quat::from_rotation_y(body.facing.to_radians()) * Vec3::Z * 1.3 * retargeter.scale();
    let toe = |time: f64| place(&pose_at(&target, &walk, time), "LeftToe") + velocity * time as f32;
    (8..=36).map(|half| toe(f64::from(half) / 60.0).distance(toe(4.0 / 30.0))).fold(0.0, f32::max)
}

#[cfg(feature = "usd")]
#[test]
fn planted_feet_stay_planted_on_legs_and_feet_of_other_sizes() {
    for body in [DWARF, Body { leg: 1.3, foot: 0.1, ..PLAIN }] {
        let (kept, free) = (slide(body, true), slide(body, false));
        assert!(kept < 0.005 && free > 0.02, "{kept} m, and {free} m without the legs' help");
    }
}
