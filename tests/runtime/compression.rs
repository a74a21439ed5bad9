//! Compressed clips against their source, in double precision and at times that the cooker does not probe.

use crate::levels::assert_same_bits;
use crate::oracle::{self, Local};
use crate::source::{Source, even};
use crate::synthetic::{ARM, Random, arm, playhead_at, pose_at, rig, swing};
use crate::{assert_degrees, locals};
use lissom::cook::*;
use lissom::glam::{DMat4, DVec3, Quat, Vec3};
use lissom::*;
use std::sync::Arc;

pub fn played(rig: &Arc<Rig>, clip: &Arc<Clip>) -> impl Fn(f64) -> Vec<Local> + use<> {
    let (rig, clip) = (rig.clone(), clip.clone());
    move |time| pose_at(&rig, &clip, time).local_transforms().map(|local| oracle::widen(&local)).collect()
}

/// For each joint, how far the furthest of `points` strays in metres, over so many times and both ends.
pub fn strays(
    rig: &Rig,
    (duration, times): (f64, u32),
    poses: [&dyn Fn(f64) -> Vec<Local>; 2],
    points: impl Fn(&DMat4) -> Vec<DVec3>,
) -> Vec<f64> {
    let placement = glam::Mat4::from(rig.placement()).as_dmat4();
    let mut worst = vec![0.0; rig.skeleton().joint_count()];
    for time in (0..=times).map(|step| duration * f64::from(step) / f64::from(times)) {
        let [source, found] = poses.map(|pose| oracle::models(rig.skeleton(), pose(time).into_iter()));
        for ((worst, source), found) in worst.iter_mut().zip(source).zip(found) {
            let error = placement * (found - source);
            let distances =
                points(&(placement * source)).into_iter().map(|at| (error * at.extend(1.0)).length());
            *worst = distances.fold(*worst, f64::max);
        }
    }
    worst
}

/// Ten points 3 cm from a joint.
pub fn shell(model: &DMat4) -> Vec<DVec3> {
    let scale =
        [model.x_axis, model.y_axis, model.z_axis].map(|axis| axis.length()).into_iter().fold(0.0, f64::max);
    let ways = [DVec3::X, DVec3::Y, DVec3::Z, DVec3::new(0.6, 0.0, 0.8), DVec3::new(0.48, 0.8, -0.36)];
    ways.into_iter().flat_map(|way| [way, -way]).map(|way| way * 0.03 / scale).collect()
}

pub fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}

/// Compresses a source, and fails unless what is read back from its bytes keeps the bound.
#[track_caller]
fn kept(
    rig: &Arc<Rig>,
    source: &Source,
    settings: &CompressSettings,
) -> (Arc<Clip>, CompressReport, Vec<f64>) {
    let (clip, report) = compress(&source.clip(rig), rig, settings).unwrap();
    let clip = Clip::from_bytes(&clip.to_bytes(rig), rig).unwrap();
    let errors = strays(rig, (clip.duration(), 157), [&|time| source.at(time), &played(rig, &clip)], shell);
    let (found, bound) = (largest(&errors), f64::from(settings.tolerance));
    assert!(found <= bound, "off by {found}, beyond {bound}");
    assert!(report.worst.distance <= settings.tolerance);
    (clip, report, errors)
}

#[test]
fn each_profile_keeps_its_bound_uses_most_of_it_and_says_so() {
    let rig = Random(1).rig(12);
    let source = Source::swaying(&rig, even(20, 30.0), 8.0);
    let mut sizes = vec![source.clip(&rig).to_bytes(&rig).len()];
    for &profile in Profile::ALL {
        let (clip, report, errors) = kept(&rig, &source, &profile.into());
        let (found, said) = (largest(&errors), f64::from(report.worst.distance));
        assert!(found > 0.6 * f64::from(profile.tolerance()), "{profile} wastes bits: {found}");
        assert!((0.75 * said..1.1 * said).contains(&found), "{profile} reports {said} for {found}");
        assert_eq!((report.bytes, report.raw_tracks), (clip.to_bytes(&rig).len(), 0));
        assert_eq!(profile.name().parse(), Ok(profile));
        assert_same_bits(&rig, &playhead_at(&rig, &clip, 0.21), &playhead_at(&rig, &clip, 0.47));
        sizes.push(report.bytes);
    }
    assert!(sizes[1] > sizes[2] && sizes[2] > sizes[3] && sizes[0] > sizes[2], "{sizes:?}");
}

#[test]
fn compensating_parents_saves_bytes_and_the_output_never_varies() {
    let rig = Random(9).rig(10);
    let mut source = Source::swaying(&rig, even(40, 30.0), 8.0);
    for pose in &mut source.poses {
        pose.iter_mut().for_each(|local| local.scale = Vec3::ONE);
    }
    let mut plain = CompressSettings::default();
    plain.compensate_parents = false;
    let [first, second, plain] = [Default::default(), Default::default(), plain]
        .map(|settings| kept(&rig, &source, &settings).0.to_bytes(&rig));
    assert!(first == second && first.len() < plain.len());
}

#[test]
fn a_parent_that_shrinks_to_nothing_keeps_the_bound_in_few_bits() {
    let rig = arm();
    let mut source = Source::swaying(&rig, even(40, 30.0), 8.0);
    for (key, pose) in source.poses.iter_mut().enumerate() {
        pose.iter_mut().for_each(|local| local.scale = Vec3::ONE);
        pose[1].scale = Vec3::splat((1.0 - key as f32 / 20.0).max(1e-9));
    }
    let mut plain = CompressSettings::default();
    plain.compensate_parents = false;
    let [(clip, report), (_, plain)] =
        [Default::default(), plain].map(|settings| compress(&source.clip(&rig), &rig, &settings).unwrap());
    assert!(report.bytes <= plain.bytes, "{} against {}", report.bytes, plain.bytes);
    // The shell shrinks with its joint.
    let poses: [&dyn Fn(f64) -> _; 2] = [&|time| source.at(time), &played(&rig, &clip)];
    assert!(largest(&strays(&rig, (clip.duration(), 157), poses, |_| shell(&DMat4::IDENTITY))) <= 1e-4);
}

#[test]
fn the_bound_is_in_metres_on_a_rig_in_centimetres() {
    let rest = [Vec3::ZERO, Vec3::X * 40.0, Vec3::X * 30.0].map(Transform::from_translation);
    let mut options = RigOptions::default();
    (options.metres_per_unit, options.up_axis) = (0.01, UpAxis::Z);
    let rig = Rig::new(Skeleton::new(&ARM, &rest, None, Default::default()).unwrap(), options).unwrap();
    let (.., errors) = kept(&rig, &Source::swaying(&rig, even(20, 30.0), 8.0), &Default::default());
    assert!(largest(&errors) > 5e-5);
}

#[test]
fn importance_and_a_swords_tip_tighten_the_bound_where_they_are() {
    let paths = ["a", "a/b", "a/b/c", "d", "d/e"];
    let rig = rig(&paths, &[Transform::from_translation(Vec3::X * 0.3); 5]);
    let source = Source::swaying(&rig, even(20, 30.0), 8.0);
    let mut settings = CompressSettings::from(Profile::Crowd);
    settings.importance.push(Importance::of_branch(1, 20.0));
    let (.., errors) = kept(&rig, &source, &settings);
    assert!(largest(&errors[1..3]) < 5e-5 && errors[4] > 3e-4, "{errors:?}");

    let tip_error = |settings: &CompressSettings| {
        let (clip, report, _) = kept(&rig, &source, settings);
        let poses: [&dyn Fn(_) -> _; 2] = [&|time| source.at(time), &played(&rig, &clip)];
        (strays(&rig, (clip.duration(), 157), poses, |_| vec![DVec3::Y * 1.2])[4], report)
    };
    assert!(tip_error(&settings).0 > 3e-3);
    settings.points.push(ImportantPoint::new("tip", 4, Vec3::Y * 1.2));
    let (found, report) = tip_error(&settings);
    assert!(found <= 1e-3);
    assert_eq!((report.errors[5].point.as_deref(), report.errors[5].joint), (Some("tip"), 4));
}

#[test]
fn a_loop_ends_on_the_pose_that_it_begins_with_also_when_it_travels() {
    let rig = Random(3).rig(8);
    let mut source = Source::swaying(&rig, even(34, 30.0), 8.0);
    source.poses[33] = source.poses[0].clone();
    for (pose, time) in source.poses.iter_mut().zip(&source.times) {
        pose[0].translation.z = *time as f32 * 1.37;
    }
    let (clip, ..) = kept(&rig, &source, &Profile::Crowd.into());
    let [first, last] = [0.0, clip.duration()].map(|time| locals(&pose_at(&rig, &clip, time)));
    for (first, last) in first.iter().zip(&last).skip(1) {
        assert!(
            first.rotation.abs_diff_eq(last.rotation, 1e-6)
                && first.translation.abs_diff_eq(last.translation, 1e-6)
        );
    }
}

#[test]
fn an_additive_clip_keeps_the_bound_over_a_base_that_is_four_times_as_long_in_the_bone() {
    let rig = arm();
    let mut base = Source::swaying(&rig, even(9, 5.0), 1.0);
    base.poses.iter_mut().flatten().for_each(|local| local.translation *= 4.0);
    let mut deltas = Source::swaying(&rig, even(25, 30.0), 8.0);
    deltas.poses.iter_mut().flatten().for_each(|local| local.translation = Vec3::ZERO);
    let declared = |clip: Arc<Clip>, is_additive| {
        let mut notes = ClipNotes::default();
        notes.is_additive = is_additive;
        clip.with_notes(notes).unwrap()
    };
    let over_base = |time: f64, deltas: Vec<Local>| -> Vec<Local> {
        let add = |(base, delta): (Local, Local)| (base.0 + delta.0, base.1 * delta.1, base.2 * delta.2);
        base.at(time * 2.0).into_iter().zip(deltas).map(add).collect()
    };
    let error_over = |additive_base| {
        let mut settings = CompressSettings::default();
        settings.additive_base = additive_base;
        let (clip, _) = compress(&declared(deltas.clip(&rig), true), &rig, &settings).unwrap();
        assert!(clip.is_additive());
        // Played as a pose, its packed keys would be packed again. Its bytes say which it is.
        let mut bytes = clip.to_bytes(&rig);
        bytes[2 + clip.name().len() + 8 + 3] = 0;
        let found = played(&rig, &Clip::from_bytes(&bytes, &rig).unwrap());
        let turns = |time| found(time).into_iter().map(|local| (DVec3::ZERO, local.1, local.2)).collect();
        let poses: [&dyn Fn(_) -> _; 2] =
            [&|time| over_base(time, deltas.at(time)), &|time| over_base(time, turns(time))];
        largest(&strays(&rig, (0.8, 157), poses, shell))
    };
    assert!(error_over(Some(base.clip(&rig))) <= 1e-4);
    assert!(error_over(None) > 1e-4);
}

#[test]
fn slow_motion_drops_frames_and_fast_turns_add_them() {
    let rig = arm();
    let (_, slow, _) = kept(&rig, &Source::swaying(&rig, even(121, 120.0), 0.7), &Profile::Crowd.into());
    assert!(slow.frames <= 31, "{}", slow.frames);
    let degrees: Vec<_> = (0..12).map(|key| key as f32 * 170.0).collect();
    let (clip, fast) =
        compress(&swing(&even(12, 30.0), &degrees).build().unwrap(), &rig, &Default::default()).unwrap();
    assert_eq!((fast.frames, fast.raw_tracks), (23, 0));
    assert_degrees(&pose_at(&rig, &clip, 4.3 / 30.0), 4.3 * 170.0 - 720.0);
}

#[test]
fn a_tumble_through_every_orientation_is_packed() {
    let rig = arm();
    let mut source = Source::swaying(&rig, even(200, 30.0), 1.0);
    for (pose, &time) in source.poses.iter_mut().zip(&source.times) {
        let time = time as f32;
        pose[0].rotation = Quat::from_euler(glam::EulerRot::ZXZ, time * 11.0, time * 1.9, time * -4.3);
    }
    assert_eq!(kept(&rig, &source, &Default::default()).1.raw_tracks, 0);
}

#[test]
fn five_keys_over_four_seconds_and_29_97_hz_are_right_between_the_keys() {
    let rig = Random(2).rig(6);
    kept(&rig, &Source::swaying(&rig, even(5, 1.0), 5.0), &Default::default());
    let rounded = even(30, 30_000.0 / 1001.0).into_iter().map(|time| f64::from(time as f32)).collect();
    let (_, report, _) = kept(&rig, &Source::swaying(&rig, rounded, 8.0), &Default::default());
    assert!(report.frames == 30 && (report.frame_rate - 29.97).abs() < 1e-3);
}

#[test]
fn only_the_tracks_that_frames_cannot_follow_stay_raw_or_else_the_error_says_where() {
    let rig = arm();
    let mut clip = swing(&even(31, 30.0), &(0..31).map(|key| (key * key) as f32 / 9.0).collect::<Vec<_>>());
    let steps = Keys::new([0.0, 0.51], [Vec3::X, Vec3::Y]).with_interpolation(Interpolation::Step);
    let clip = clip.translations(2, steps).keep_exact_keys(true).build().unwrap();
    let (small, report) = compress(&clip, &rig, &Default::default()).unwrap();
    assert_eq!((report.packed_tracks, report.raw_tracks), (1, 1));
    assert!(largest(&strays(&rig, (1.0, 157), [&played(&rig, &clip), &played(&rig, &small)], shell)) <= 1e-4);
    assert_same_bits(&rig, &playhead_at(&rig, &small, 0.2), &playhead_at(&rig, &small, 0.6));

    let mut settings = CompressSettings::default();
    settings.allow_raw_tracks = false;
    let error = compress(&clip, &rig, &settings).unwrap_err();
    let Error::BoundNotMet { joint, time, distance, .. } = &error else { panic!("{error}") };
    assert!(joint == ARM[2] && (time - 0.51).abs() < 0.02 && *distance > 0.5, "{error}");
}

#[test]
fn a_stray_key_keeps_only_its_own_track_raw() {
    let degrees: Vec<_> = (0..31).map(|key| (key * key) as f32 / 9.0).collect();
    let jolt = Keys::new([0.0, 0.5, 0.5003, 1.0], [Vec3::X, Vec3::X, Vec3::Y, Vec3::Y]);
    let clip = swing(&even(31, 30.0), &degrees).translations(2, jolt).build().unwrap();
    let (_, report) = compress(&clip, &arm(), &Default::default()).unwrap();
    assert_eq!((report.frames, report.packed_tracks, report.raw_tracks), (31, 1, 1));
}

#[test]
fn a_spline_is_followed_by_more_frames() {
    let (rig, slopes) = (arm(), [[Vec3::Y * 0.1; 2], [Vec3::Z * 0.1; 2], [Vec3::ZERO; 2]]);
    let keys = Keys::cubic([0.0, 0.1, 0.2], [Vec3::ZERO, Vec3::Y * 0.01, Vec3::Z * 0.01], slopes);
    let clip = ClipBuilder::new("spline", &ARM).translations(0, keys).keep_exact_keys(true).build().unwrap();
    let (small, report) = compress(&clip, &rig, &Profile::Crowd.into()).unwrap();
    assert!(report.frames > 3 && report.raw_tracks == 0);
    assert!(largest(&strays(&rig, (0.2, 157), [&played(&rig, &clip), &played(&rig, &small)], shell)) <= 1e-3);
}

#[test]
fn a_deep_chain_with_scale_8000_and_translation_20000_is_exact_or_refused() {
    let paths: Vec<_> = (1..=20).map(|depth| vec!["j"; depth].join("/")).collect();
    let mut rest = vec![Transform::from_translation(Vec3::X * 20_000.0); paths.len()];
    rest[0].scale = Vec3::splat(8000.0);
    let rig = rig(&paths, &rest);
    let clip = Source::swaying(&rig, even(6, 30.0), 3.0).builder(&rig).keep_exact_keys(true).build().unwrap();
    let (small, report) = compress(&clip, &rig, &Default::default()).unwrap();
    assert_eq!(report.worst.distance, 0.0);
    assert_eq!(locals(&pose_at(&rig, &small, 0.05)), locals(&pose_at(&rig, &clip, 0.05)));
    let mut settings = CompressSettings::default();
    settings.allow_raw_tracks = false;
    assert!(matches!(compress(&clip, &rig, &settings), Err(Error::BoundNotMet { .. })));
}

#[test]
fn a_clip_at_rest_or_without_joints_takes_a_few_bytes() {
    let source = Source::swaying(&arm(), even(30, 30.0), 0.0);
    let (_, report, _) = kept(&arm(), &source, &Default::default());
    assert!(report.packed_tracks == 0 && report.bytes < 200);
    let (none, blink): ([&str; 0], _) = ([], Keys::new([0.0, 1.0], [0.0, 1.0]));
    let clip = ClipBuilder::new("face", &none).curve("blink", blink).build().unwrap();
    let (clip, report) = compress(&clip, &rig(&none, &[]), &Default::default()).unwrap();
    assert_eq!((clip.duration(), report.worst), (1.0, WorstError::default()));
}

#[test]
fn bad_settings_are_refused() {
    let clip = swing(&[0.0, 1.0], &[0.0, 9.0]).build().unwrap();
    let refusal = |change: &dyn Fn(&mut CompressSettings)| {
        let mut settings = CompressSettings::default();
        change(&mut settings);
        compress(&clip, &arm(), &settings).unwrap_err().to_string()
    };
    assert_eq!(refusal(&|settings| settings.tolerance = 0.0), "the tolerance must be positive");
    assert_eq!(refusal(&|settings| settings.shell = f32::NAN), "the shell must be finite");
    assert!(refusal(&|settings| settings.importance.push(Importance::of_joint(3, 1.0))).contains("joint 3"));
    assert!(
        refusal(&|settings| settings.importance.push(Importance::of_joint(0, -1.0))).contains("importance")
    );
    assert!(
        refusal(&|settings| settings.points.push(ImportantPoint::new("tip", 0, Vec3::NAN)))
            .contains("offset")
    );
    assert!(refusal(&|settings| settings.additive_base = Some(clip.clone())).contains("swing"));
}

#[test]
fn a_clip_that_binds_by_name_rules_keeps_its_motion() {
    let rig = arm();
    let mut clip = ClipBuilder::new("shouted", &[ARM[0].to_uppercase()]);
    clip.translations(0, Keys::new([0.0, 1.0], [Vec3::ZERO, Vec3::Y]));
    let mut rules = NameRules::default();
    rules.ignore_case = true;
    let clip = clip.build().unwrap().with_name_rules(&rules);
    assert_ne!(clip.joint_paths().next(), Some(ARM[0]));
    let (small, _) = compress(&clip, &rig, &Default::default()).unwrap();
    for clip in [clip, small] {
        let found = locals(&pose_at(&rig, &clip, 0.25))[0].translation;
        assert!(found.distance(Vec3::Y * 0.25) <= 1e-4, "{found}");
    }
}
