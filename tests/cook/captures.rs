//! Project settings for raw motion capture.

use crate::bodies::{Body, PLAIN, bone, figure};
use crate::temp_project::TempProject;
use crate::{assert_near, place, play, with_clips};
use lissom::glam::{Quat, Vec3};
use lissom::*;

/// A body with its hips at the origin at rest, as in a BVH file. In `march` each foot lifts by 20 cm and lands again:
/// the left from 0.2 to 0.6 s, and the right from 1.0 to 1.4 s.
fn marching() -> TempProject {
    let rig = figure(
        ["l", "r"],
        "hips - 0 0 0; spine hips 0 .2 0; head spine 0 .6 0
         thigh_? hips .1 -.05 0; calf_? thigh_? .1 -.45 .016; foot_? calf_? .1 -.85 0; ball_? foot_? .1 -.93 .14",
    );
    let clip = |name: &str, height: f32, lift: f32| {
        let mut clip = ClipBuilder::new(name, &["hips", "hips/thigh_l", "hips/thigh_r"]);
        clip.translations(0, Keys::constant(Vec3::Y * height)).include_time(2.0);
        for (joint, x, start) in [(1, 0.1, 0.2), (2, -0.1, 1.0)] {
            let places = [0.0, lift, lift, 0.0].map(|lift| Vec3::new(x, lift - 0.05, 0.0));
            clip.translations(joint, Keys::new([0.0, 0.05, 0.35, 0.4].map(|time| start + time), places));
        }
        clip.keep_exact_keys(true).build().unwrap()
    };
    let clips = [clip("march", 0.95, 0.2), clip("stand", 0.95, 0.0), clip("fly", 2.0, 0.2)];
    TempProject::new(&with_clips(&rig, &clips))
}

#[test]
fn footfalls_are_found_on_a_rig_whose_rest_pose_is_below_the_floor() {
    let rig = marching().rig("skip\nclip march\n keep\n footfalls");
    let [left, right] = &rig.clips()[0].notes().markers[..] else { panic!("{:?}", rig.clips()[0].notes()) };
    assert_eq!([&*left.name, &*right.name], ["left", "right"]);
    assert!((left.time - 0.6).abs() < 0.03 && (right.time - 1.4).abs() < 0.03, "{left:?} {right:?}");
}

#[test]
fn a_clip_without_footfalls_gets_a_warning() {
    let (_, warnings) = marching().cook_with_warnings("footfalls", &Default::default());
    let [stand, fly] = &warnings[..] else { panic!("{warnings:?}") };
    assert_eq!([stand.code, fly.code], [WarningCode::NoFootfalls; 2]);
    assert_eq!(stand.message, "clip 'stand' has no footfalls, because no foot takes a step");
    assert!(fly.message.starts_with("clip 'fly' has no footfalls, because no foot comes to rest on the floor"));
}
