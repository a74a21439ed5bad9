//! Root motion derived from the hips.

use crate::bodies::figure;
use crate::synthetic::pose_at;
use crate::{assert_near, place, placed};
use lissom::glam::{Quat, Vec3};
use lissom::*;
use std::f32::consts::TAU;
use std::sync::Arc;

fn rig() -> Arc<Rig> {
    figure(["", ""], "root - 0 0 0; hips root 0 1 0; spine hips 0 1.3 0; head spine 0 1.6 0; foot root 0 0 0")
}

/// Two seconds along `path`, which gives a place and a heading. Once a second the hips sway by 4 cm and twist by 0.2
/// radians, and the loose foot keeps 0.1 m to the left of the path.
fn walk(path: impl Fn(f32) -> (Vec3, f32)) -> Arc<Clip> {
    let times: Vec<f64> = (0..=60).map(|frame| f64::from(frame) / 30.0).collect();
    let keys = |key: &dyn Fn(Vec3, Quat, f32) -> (Vec3, Quat)| -> (Vec<_>, Vec<_>) {
        let at = |time: f32| key(path(time).0, Quat::from_rotation_y(path(time).1), (time * TAU).sin());
        times.iter().map(|&time| at(time as f32)).unzip()
    };
    let hips = keys(&|place, turn, sway| {
        (place + turn * Vec3::new(0.04 * sway, 1.0, 0.0), turn * Quat::from_rotation_y(0.2 * sway))
    });
    let foot = keys(&|place, turn, _| (place + turn * Vec3::X * 0.1, turn));
    let mut clip = ClipBuilder::new("walk", &["root/hips", "root/foot"]);
    for (joint, (translations, rotations)) in [hips, foot].into_iter().enumerate() {
        clip.translations(joint, Keys::new(times.clone(), translations))
            .rotations(joint, Keys::new(times.clone(), rotations));
    }
    clip.keep_exact_keys(true).build().unwrap()
}

#[test]
fn a_still_root_takes_the_hips_travel_and_leaves_them_their_sway() {
    let (rig, source) = (rig(), walk(|time| (Vec3::Z * 1.5 * time, 0.0)));
    for mode in [RootMode::Planar, RootMode::Hips, RootMode::Full] {
        let clip = source.extract_root_motion(&rig, None, mode).unwrap();
        let motion = clip.notes().root_motion.as_ref().unwrap();
        assert_near(motion.at(2.0).translation.as_vec3(), Vec3::Z * 3.0, 1e-5);
        // At the widest sway, the filter leaves 9% of it in the root.
        assert_near(motion.at(1.25).translation.as_vec3(), Vec3::Z * 1.875, 0.005);
        assert!(motion.at(1.25).rotation.as_quat().angle_between(Quat::IDENTITY) < 0.025);
        let pose = pose_at(&rig, &clip, 1.25);
        assert_near(place(&pose, "hips"), [0.04, 1.0, 0.0], 0.005);
        assert_near(place(&pose, "foot"), Vec3::X * 0.1, 0.006);
        assert_near(place(&pose, "root"), Vec3::ZERO, 0.0);
    }
}

#[test]
fn a_turning_walk_keeps_its_place_in_the_world_and_its_loop() {
    // A quarter of a circle with a radius of 2 m.
    let arc = |time: f32| {
        let angle = time * TAU / 8.0;
        (Vec3::new(1.0 - angle.cos(), 0.0, angle.sin()) * 2.0, angle)
    };
    let (rig, source) = (rig(), walk(arc));
    let clip = source.extract_root_motion(&rig, Some(1), RootMode::Hips).unwrap();
    for time in [0.0, 0.5, 1.3, 2.0] {
        let root = clip.notes().root_motion.as_ref().unwrap().at(time);
        assert!(root.rotation.as_quat().angle_between(Quat::from_rotation_y(arc(time as f32).1)) < 0.025);
        for joint in ["hips", "foot"] {
            let moved = root.translation.as_vec3()
                + root.rotation.as_quat() * place(&pose_at(&rig, &clip, time), joint);
            assert_near(moved, place(&pose_at(&rig, &source, time), joint), 1e-4);
        }
    }
    let [first, last] = [0.0, 2.0].map(|time| placed(&pose_at(&rig, &clip, time), "hips"));
    assert!(first.abs_diff_eq(last, 1e-4));
}

#[test]
fn hips_that_only_sway_give_no_root_motion() {
    let clip = walk(|_| (Vec3::ZERO, 0.0)).extract_root_motion(&rig(), None, RootMode::Planar).unwrap();
    assert_eq!(clip.notes().root_motion.as_ref().unwrap().at(0.25), RootTransform::IDENTITY);
}
