use crate::synthetic::{ARM, arm, playhead_at, pose_at, rest_pose, rig, swing};
use crate::{assert_degrees, assert_near, locals};
use lissom::glam::Vec3;
use lissom::*;
use std::sync::Arc;

fn with_clips(rig: &Rig, clips: &[Arc<Clip>]) -> (Arc<Rig>, Vec<WarningCode>) {
    let mut codes = Vec::new();
    (rig.with_clips(clips, &mut |warning| codes.push(warning.code)), codes)
}

fn slide(paths: &[&str]) -> Arc<Clip> {
    let mut clip = ClipBuilder::new("slide", paths);
    for joint in 0..paths.len() {
        clip.translations(joint, Keys::new([0.0, 1.0], [Vec3::ZERO, Vec3::Y * (joint + 1) as f32]));
    }
    clip.build().unwrap()
}

#[test]
fn joints_match_by_path_in_any_order_and_the_rest_are_listed() {
    let (rig, clip) = (arm(), slide(&[ARM[2], "Elbow", ARM[0]]));
    let binding = clip.bind(rig.skeleton());
    assert_eq!(binding.unmatched_clip_joints().collect::<Vec<_>>(), [1]);
    assert_eq!(binding.undriven_rig_joints().collect::<Vec<_>>(), [1]);
    assert!(!binding.matches_nothing());
    assert!(slide(&["rig:Shoulder"]).bind(rig.skeleton()).matches_nothing());
    assert_near(pose_at(&rig, &clip, 1.0).model_transform(2).unwrap().translation, [1.0, 4.0, 0.0]);
}

#[test]
fn a_clip_binds_once_for_all_threads() {
    let (rig, clip) = (arm(), slide(&ARM));
    let bind = || clip.bind(rig.skeleton());
    let (theirs, ours) = std::thread::scope(|scope| (scope.spawn(bind).join().unwrap(), bind()));
    assert!(Arc::ptr_eq(&theirs, &ours));
}

#[test]
fn adding_clips_gives_a_new_rig_and_warns() {
    let (old, _) = with_clips(&arm(), &[slide(&ARM)]);
    let (new, codes) = with_clips(&old, &[slide(&[ARM[0], "Tail"]), slide(&["Tail"])]);
    assert_eq!(
        codes,
        [WarningCode::UnmatchedJoints, WarningCode::ClipRenamed, WarningCode::ClipDrivesNothing]
    );
    assert_eq!(new.clips().iter().map(|clip| clip.name()).collect::<Vec<_>>(), ["slide", "slide_2"]);
    assert_eq!(old.clips().len(), 1);
    let mut pose = rest_pose(&old);
    pose.sample(&playhead_at(&new, new.find_clip("slide_2").unwrap(), 0.5)).unwrap();
    assert_near(locals(&pose)[0].translation, [0.0, 0.5, 0.0]);
}

#[test]
fn a_rigs_clip_keeps_its_unmatched_keys_for_another_rig() {
    let (home, _) = with_clips(&arm(), &[slide(&[ARM[0], "Tail"])]);
    let other = rig(&["Tail", ARM[0]], &[Transform::IDENTITY; 2]);
    let found = locals(&pose_at(&other, &home.clips()[0], 0.5));
    assert_near(found[0].translation, [0.0, 1.0, 0.0]);
    assert_near(found[1].translation, [0.0, 0.5, 0.0]);
}

#[test]
fn a_playhead_fits_a_rig_with_equal_joints_and_takes_its_rest_pose() {
    let longer = rig(&ARM, &[Vec3::ZERO, Vec3::X * 2.0, Vec3::X * 3.0].map(Transform::from_translation));
    for exact in [false, true] {
        let clip = swing(&[0.0, 1.0], &[90.0, 80.0]).keep_exact_keys(exact).build().unwrap();
        let (playhead, mut pose) = (playhead_at(&arm(), &clip, 0.0), rest_pose(&longer));
        pose.sample(&playhead).unwrap();
        assert_near(pose.model_transform(2).unwrap().translation, [0.0, 5.0, 0.0]);
        pose.blend(&playhead, &playhead_at(&longer, &clip, 1.0), 0.5).unwrap();
        assert_degrees(&pose, 85.0);
        assert_eq!(locals(&pose)[2].translation, Vec3::X * 3.0);
    }
}

#[test]
fn a_playhead_of_other_joints_is_refused_by_its_clips_name() {
    let other = rig(&ARM[..2], &[Transform::IDENTITY; 2]);
    let own = playhead_at(&other, &slide(&ARM), 1.0);
    let stranger = playhead_at(&arm(), &swing(&[0.0], &[9.0]).build().unwrap(), 0.0);
    let mut pose = rest_pose(&other);
    assert_eq!(pose.blend(&own, &stranger, 0.0), Err(Error::ClipOfOtherRig { clip: "swing".into() }));
    assert_eq!(locals(&pose), [Transform::IDENTITY; 2]);
}

#[test]
fn an_unmatched_joint_drives_no_rig_joint_whatever_that_is_called() {
    let paths = ["\u{1}0", "\u{1}\u{1}0"];
    let skeleton = Skeleton::new(&paths, &[Transform::IDENTITY; 2], None, Default::default()).unwrap();
    let clip = ClipBuilder::new("clip", &["tail"]).build().unwrap();
    assert_eq!(clip.bind(&skeleton.into()).rig_joint(0), None);
}
