use crate::synthetic::{ARM, Random, arm, playhead_at, pose_with, rest_pose, swing};
use crate::{assert_degrees, assert_near, degrees, locals};
use lissom::glam::{Quat, Vec3};
use lissom::*;

fn blend_of(turns: [Quat; 2], weight: f32, rotations: RotationBlend) -> Pose {
    let rig = arm();
    let [from, to] = turns.map(|turn| {
        let clip = ClipBuilder::new("held", &ARM).rotations(0, Keys::constant(turn)).build();
        playhead_at(&rig, &clip.unwrap(), 0.0)
    });
    let mut pose = pose_with(&rig, None, rotations);
    pose.blend(&from, &to, weight).unwrap();
    pose
}

fn about_z(degrees: f32) -> Quat {
    Quat::from_rotation_z(degrees.to_radians())
}

#[test]
fn plus_and_minus_170_degrees_take_the_short_arc_whatever_their_signs() {
    let (from, to) = (about_z(170.0), about_z(-170.0));
    for rotations in [RotationBlend::Nlerp, RotationBlend::Slerp] {
        for step in 0..=20 {
            let angle = |turns| degrees(&blend_of(turns, step as f32 / 20.0, rotations)).rem_euclid(360.0);
            let found = angle([from, to]);
            assert!((found - (170.0 + step as f32)).abs() < 0.02, "{found} at step {step}");
            assert_eq!([[-from, to], [from, -to], [-from, -to]].map(angle), [found; 3]);
        }
    }
}

#[test]
fn nlerp_is_the_default_and_slerp_an_option() {
    let turns = [Quat::IDENTITY, about_z(120.0)];
    // 2 atan(sin 60 / (3 + cos 60))
    assert_degrees(&blend_of(turns, 0.25, RotationBlend::default()), 27.796);
    assert_degrees(&blend_of(turns, 0.25, RotationBlend::Slerp), 30.0);
}

#[test]
fn each_clip_plays_at_its_own_time_and_absent_channels_blend_with_rest() {
    let rig = arm();
    let mut to = swing(&[0.0, 4.0], &[0.0, 40.0]);
    to.translations(1, Keys::constant(Vec3::Y))
        .scales(1, Keys::new([0.0, 4.0], [Vec3::ONE, Vec3::splat(-3.0)]));
    let from = playhead_at(&rig, &swing(&[0.0, 1.0], &[0.0, 20.0]).build().unwrap(), 0.5);
    let (to, mut pose) = (playhead_at(&rig, &to.build().unwrap(), 3.0), rest_pose(&rig));
    pose.blend(&from, &to, 0.5).unwrap();
    assert_degrees(&pose, 20.0);
    pose.blend(&from, &to, 0.25).unwrap();
    assert_near(locals(&pose)[1].translation, [0.75, 0.25, 0.0]);
    assert_near(locals(&pose)[1].scale, [0.25; 3]);
}

#[test]
fn weights_of_0_and_1_give_one_clip_exactly_and_others_beyond_are_refused() {
    let mut random = Random(5);
    let rig = random.rig(30);
    let ends =
        [0.1, 0.2].map(|time| playhead_at(&rig, &random.motion(&rig, 9, 30.0, 0.5).build().unwrap(), time));
    let (mut alone, mut blended) = (rest_pose(&rig), rest_pose(&rig));
    for (end, weight) in ends.iter().zip([0.0, 1.0]) {
        alone.sample(end).unwrap();
        blended.blend(&ends[0], &ends[1], weight).unwrap();
        assert_eq!(locals(&blended), locals(&alone));
    }
    for weight in [-0.1, 1.1, f32::NAN] {
        assert!(blended.blend(&ends[0], &ends[1], weight).unwrap_err().to_string().contains("weight"));
        assert_eq!(locals(&blended), locals(&alone));
    }
}
