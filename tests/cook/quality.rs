//! The report's figures, against the package as it plays.

use crate::synthetic::{Random, arm, pose_at, swing};
use crate::temp_project::TempProject;
use crate::{assert_error_contains, open, place, placed, play, with_clips};
use lissom::glam::Vec3;
use lissom::*;
use std::sync::Arc;

fn wobbling() -> Arc<Rig> {
    let mut random = Random(4);
    let rig = random.rig(5);
    with_clips(&rig, &[random.motion(&rig, 9, 30.0, 0.7).keep_exact_keys(true).build().unwrap()])
}

/// The furthest that some points in a joint's space max_error, over 100 times.
fn max_error(source: &Arc<Rig>, cooked: &Arc<Rig>, joint: &str, points: &[Vec3]) -> f32 {
    let at = |step: u32| {
        let time = source.clips()[0].duration() * f64::from(step) / 99.0;
        let [a, b] = [source, cooked].map(|rig| placed(&pose_at(rig, &rig.clips()[0], time), joint));
        points
            .iter()
            .map(|&point| a.transform_point3(point).distance(b.transform_point3(point)))
            .fold(0.0, f32::max)
    };
    (0..100).map(at).fold(0.0, f32::max)
}

#[test]
fn the_report_gives_the_error_and_the_bytes_that_the_package_has() {
    let source = wobbling();
    let folder = TempProject::new(&source);
    let (without, mut sizes) = (folder.cook("skip").unwrap().package.len(), Vec::new());
    for (profile, bound) in [("hero", 1e-5), ("standard", 1e-4), ("crowd", 1e-3)] {
        let cooked = folder.cook(&format!("profile {profile}")).unwrap();
        let (rig, report) = (open(&cooked.package).unwrap(), &cooked.report.clips[0]);
        let shell = [Vec3::AXES, Vec3::AXES.map(|axis| -axis)].concat().into_iter().map(|axis| axis * 0.025);
        let (shell, paths) = (Vec::from_iter(shell), source.skeleton().joint_paths());
        let found = paths.map(|path| max_error(&source, &rig, path, &shell)).fold(0.0, f32::max);
        let worst = report.worst.distance;
        assert!(worst <= bound && (0.6 * worst..=1.02 * worst).contains(&found), "{found} against {worst}");
        assert_eq!(report.bytes, cooked.package.len() - without);
        sizes.push(report.bytes);
    }
    assert!(sizes[0] > sizes[1] && sizes[1] > sizes[2], "{sizes:?}");
}

#[test]
fn points_and_importance_tighten_the_bound_where_they_are() {
    let source = wobbling();
    let (folder, tip) = (TempProject::new(&source), [Vec3::X * 3.0]);
    assert!(max_error(&source, &folder.rig("profile crowd"), "4", &tip) > 2e-3);
    assert!(
        max_error(&source, &folder.rig("profile crowd\npoint tip 4 3 0 0 importance 2"), "4", &tip) <= 5e-4
    );
    assert!(max_error(&source, &folder.rig("profile crowd\nimportance 4* 50"), "4", &[Vec3::ZERO]) <= 2e-5);
}

/// A slow drift, which coarse keys turn into a stair.
#[test]
fn jitter_is_measured_and_held_to_its_limit() {
    let times: Vec<f64> = (0..40).map(|key| f64::from(key) / 30.0).collect();
    let degrees: Vec<f32> =
        (0..40).map(|key| key as f32 * 0.004 + if key == 39 { 5.0 } else { 0.0 }).collect();
    let source = with_clips(&arm(), &[swing(&times, &degrees).keep_exact_keys(true).build().unwrap()]);
    let folder = TempProject::new(&source);
    let [loose, held] = ["profile crowd", "profile crowd\nmax_jitter 0.05"].map(|project| {
        let cooked = folder.cook(project).unwrap();
        let rig = open(&cooked.package).unwrap();
        let shake = |&[from, to]: &[f64; 2]| {
            let [wanted, found] = [&source, &rig]
                .map(|rig| place(&play(rig, "swing", to), "Hand") - place(&play(rig, "swing", from), "Hand"));
            found.distance(wanted) - wanted.length()
        };
        let (found, reported) =
            (times.array_windows().map(shake).fold(0.0, f32::max), cooked.report.clips[0].jitter.distance);
        assert!((found - reported).abs() <= 0.1 * reported + 1e-6, "{found} against {reported}");
        found
    });
    assert!(loose > 3e-4 && held <= 5e-5, "{loose}, then {held}");
}

#[cfg(feature = "usd")]
#[test]
fn foot_slide_is_measured_and_held_to_its_limit() {
    let source = crate::bodies::mannequin();
    let folder = TempProject::new(&source);
    let [loose, held] = ["", "max_slide 0.5"].map(|limit| {
        let cooked = folder.cook(&format!("tolerance 3\nskip\nclip run\nkeep\n{limit}")).unwrap();
        let rig = open(&cooked.package).unwrap();
        let error = |frame: u32| {
            let [wanted, found] =
                [&source, &rig].map(|rig| place(&play(rig, "run", f64::from(frame) / 30.0), "toe_l"));
            (found - wanted).with_y(0.0)
        };
        let found = (3..=5).map(|frame| error(frame).distance(error(2))).fold(0.0, f32::max);
        let reported = cooked.report.clips[0].foot_slide.as_ref().unwrap().distance;
        assert!(found <= 2.0 * reported, "{found} against {reported}");
        reported
    });
    assert!(loose > 1e-3 && held <= 5e-4, "{loose}, then {held}");
}

#[test]
fn a_bound_that_floats_cannot_hold_gives_raw_tracks_and_says_why() {
    let mut clip = swing(&[0.0, 1.0], &[0.0, 40.0]);
    clip.translations(0, Keys::new([0.0, 1.0], [Vec3::ZERO, Vec3::Z * 900.0])).keep_exact_keys(true);
    let folder = TempProject::new(&with_clips(&arm(), &[clip.build().unwrap()]));
    let (_, warnings) = folder.cook_with_warnings("", &Default::default());
    assert!(warnings[0].message.contains("900 m from the origin"), "{warnings:?}");
    assert_eq!(folder.cook("root_motion translation").unwrap().report.clips[0].raw_tracks, 0);
}

/// The search measures few of the rigid joints, and narrows the top of a deep chain as a group.
#[test]
fn rigid_joints_and_deep_chains_keep_the_bound() {
    let (mut paths, mut random) = (vec![String::from("a")], crate::synthetic::Random(4));
    (1..40).for_each(|at| paths.push(format!("{}/a", paths[at - 1])));
    (0..30).for_each(|at| paths.push(format!("a/a/{at}")));
    let rest: Vec<_> = paths.iter().map(|_| Transform::from_translation(random.vector(0.2))).collect();
    let (rig, mut clip) = (crate::synthetic::rig(&paths, &rest), ClipBuilder::new("sway", &paths[..40]));
    for joint in 0..40 {
        let turns = [(); 4].map(|()| glam::Quat::from_scaled_axis(random.vector(0.1)));
        clip.rotations(joint, Keys::new([0.0, 0.1, 0.2, 0.3], turns));
    }
    let source = with_clips(&rig, &[clip.keep_exact_keys(true).build().unwrap()]);
    let cooked = TempProject::new(&source).rig("raw_tracks forbid");
    for time in [0.0, 0.07, 0.2, 0.29] {
        let [found, wanted] = [&cooked, &source].map(|rig| crate::play(rig, "sway", time));
        paths.iter().for_each(|path| {
            crate::assert_near(crate::place(&found, path), crate::place(&wanted, path), 1e-4)
        });
    }
}

#[test]
fn a_jump_keeps_raw_tracks_or_fails_and_says_where() {
    let clip = swing(&[0.0, 0.33, 0.33, 1.0], &[0.0, 0.0, 40.0, 40.0]).build().unwrap();
    let folder = TempProject::new(&with_clips(&arm(), &[clip]));
    let (cooked, warnings) = folder.cook_with_warnings("", &Default::default());
    assert_eq!(cooked.unwrap().report.clips[0].raw_tracks, 1);
    assert!(warnings[0].message.contains("joint 'Shoulder' has stepped keys: bake it"), "{warnings:?}");
    assert_error_contains(folder.cook("raw_tracks forbid"), "joint 'Shoulder/Elbow/Hand' is off by");
}

#[cfg(feature = "fbx")]
#[test]
fn five_turns_between_two_euler_keys_survive() {
    let folder = TempProject::new(&arm());
    // It stands in the place of the package: content tells the format.
    folder.write("rig.lsr", include_str!("../fixtures/arm.fbx").replace("a: 0,180", "a: 0,1800"));
    let rig = folder.rig("");
    for (time, hand) in [(0.05, [0.0, 3.0, 0.0]), (0.5, [-2.0, 1.0, 0.0]), (0.95, [0.0, -1.0, 0.0])] {
        crate::assert_near(place(&pose_at(&rig, &rig.clips()[0], time), "Hand"), hand, 3e-4);
    }
}
