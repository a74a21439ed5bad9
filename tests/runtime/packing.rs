//! Packed keys against their source, in double precision and at dense times.

use crate::oracle::{self, matrix, written};
use crate::source::{Source, even};
use crate::synthetic::{ARM, Random, arm, playhead_at, pose_at, rest_pose, rig, swing};
use crate::{assert_degrees, locals};
use lissom::glam::{DMat4, DVec3, Vec3};
use lissom::*;
use std::sync::Arc;

impl Source {
    /// Fails unless the joints, and points near them, stay within 1e-4 of the rig's size at all times.
    #[track_caller]
    pub fn assert_followed_by(&self, rig: &Arc<Rig>, clip: &Arc<Clip>) {
        const PROBES: u32 = 13;
        let skeleton = rig.skeleton();
        let size = diagonal(&oracle::models(skeleton, skeleton.rest_pose().iter().map(oracle::widen)));
        let (mut pose, mut playhead) = (rest_pose(rig), playhead_at(rig, clip, 0.0));
        for (key, span) in self.times.windows(2).enumerate() {
            for t in (0..=PROBES).map(|probe| f64::from(probe) / f64::from(PROBES)) {
                playhead.seek(span[0] + (span[1] - span[0]) * t).unwrap();
                pose.sample(&playhead).unwrap();
                let found = written(&mut pose, Pose::model_matrices);
                for (found, expected) in found.iter().zip(oracle::models(skeleton, self.between(key, t))) {
                    let reach = 0.01 * size / expected.x_axis.length();
                    let error = (matrix(found) - expected) * DVec3::splat(reach).extend(1.0);
                    let share = error.length() / size;
                    assert!(share <= 1e-4, "'{}' is off by {share} at {}", clip.name(), playhead.time());
                }
            }
        }
    }
}

fn diagonal(models: &[DMat4]) -> f64 {
    let places = || models.iter().map(|model| model.w_axis.truncate());
    places().fold(DVec3::MIN, DVec3::max).distance(places().fold(DVec3::MAX, DVec3::min))
}

/// Whether the source was packed. Either way it must be followed.
#[track_caller]
fn packs(rig: &Arc<Rig>, source: &Source) -> bool {
    let clip = source.clip(rig);
    source.assert_followed_by(rig, &clip);
    clip.bind(rig.skeleton()).is_packed()
}

#[test]
fn even_keys_pack_at_any_rate_also_when_their_times_were_rounded() {
    let rig = Random(1).rig(24);
    for rate in [24.0, 30_000.0 / 1001.0, 120.0] {
        let rounded = even(20, rate).into_iter().map(|time| f64::from(time as f32)).collect();
        assert!(packs(&rig, &Source::swaying(&rig, rounded, 5.0)), "{rate} Hz");
    }
}

#[test]
fn fast_turns_and_five_keys_over_four_seconds_keep_the_bound() {
    for seed in 0..6 {
        let rig = Random(seed).rig(10);
        assert!(packs(&rig, &Source::swaying(&rig, even(8, 30.0), 20.0)));
        packs(&rig, &Source::swaying(&rig, even(5, 1.0), 5.0));
    }
    let clip = swing(&even(5, 1.0), &[0.0, 170.0, 0.0, -90.0, -100.0]).build().unwrap();
    for (time, expected) in [(0.2, 34.0), (1.9, 17.0), (2.25, -22.5), (3.5, -95.0)] {
        assert_degrees(&pose_at(&arm(), &clip, time), expected);
    }
}

#[test]
fn dropped_frames_pack_and_sparse_uneven_keys_stay_exact() {
    let rig = Random(2).rig(12);
    let dropped = [0.0, 1.0, 2.0, 5.0, 6.0, 8.0].map(|frame| frame / 30.0).into();
    assert!(packs(&rig, &Source::swaying(&rig, dropped, 4.0)));
    let sparse = Source::swaying(&rig, vec![0.0, 0.013, 1.7, 1.9, 4.0], 4.0);
    assert!(!packs(&rig, &sparse));
    let at_a_key = locals(&pose_at(&rig, &sparse.clip(&rig), 1.7));
    assert_eq!(at_a_key[5].translation, sparse.poses[2][5].translation);
}

#[test]
fn a_deep_chain_with_scale_8000_and_translation_20000_keeps_the_bound() {
    let paths: Vec<_> = (1..=40).map(|depth| vec!["j"; depth].join("/")).collect();
    let mut rest = vec![Transform::from_translation(Vec3::X * 20_000.0); paths.len()];
    rest[0].scale = Vec3::splat(8000.0);
    let rig = rig(&paths, &rest);
    packs(&rig, &Source::swaying(&rig, even(12, 30.0), 3.0));
}

#[test]
fn travel_too_long_for_sixteen_bits_keeps_the_bound() {
    let rig = arm();
    let mut source = Source::swaying(&rig, even(60, 30.0), 3.0);
    for (pose, time) in source.poses.iter_mut().zip(&source.times) {
        pose[0].translation.z = (time * time * 25.0) as f32;
    }
    packs(&rig, &source);
}

#[test]
fn steps_and_jumps_stay_exact() {
    let (rig, values) = (arm(), [Vec3::X * 0.1, Vec3::Y * 0.3, Vec3::Z * 0.7]);
    let steps = Keys::new([0.0, 1.0, 2.0], values).with_interpolation(Interpolation::Step);
    let jump = Keys::new([0.0, 1.0, 1.0], [values[0], values[0], values[1]]);
    for keys in [steps, jump] {
        let clip = ClipBuilder::new("cut", &ARM).translations(0, keys).build().unwrap();
        assert!(!clip.bind(rig.skeleton()).is_packed());
        let at = |time| locals(&pose_at(&rig, &clip, time))[0].translation;
        assert_eq!([at(1f64.next_down()), at(1.0)], values[..2]);
    }
}

#[test]
fn an_option_keeps_exact_keys_which_are_larger() {
    let rig = Random(4).rig(20);
    let mut clip = Random(4).motion(&rig, 60, 30.0, 0.5);
    let [packed, exact] =
        [false, true].map(|exact| clip.keep_exact_keys(exact).build().unwrap().bind(rig.skeleton()));
    assert!(packed.is_packed() && !exact.is_packed());
    assert!(packed.key_bytes() * 3 < exact.key_bytes() * 2);
}

#[test]
fn a_ten_minute_clip_is_right_at_shuffled_times() {
    let (rig, times) = (arm(), even(18_001, 30.0));
    let zigzag = |time: f64| (30.0 * (time % 2.0 - 1.0).abs()) as f32;
    let clip = swing(&times, &times.iter().map(|&time| zigzag(time)).collect::<Vec<_>>()).build().unwrap();
    assert!(clip.bind(rig.skeleton()).is_packed());
    let mut random = Random(6);
    for time in (0..200).map(|_| f64::from(random.between(0.0, 600.0))) {
        assert_degrees(&pose_at(&rig, &clip, time), zigzag(time));
    }
}

/// Their products would be subnormal, and slow.
#[test]
fn specks_of_rounding_in_a_rest_pose_or_a_constant_become_zero() {
    let (translation, rotation) = (Vec3::new(1e-9, 2e-32, 1.0), glam::Quat::from_xyzw(6e-17, 0.0, 0.0, 1.0));
    let rig = rig(&ARM, &[Transform { translation, rotation, scale: Vec3::ONE }; 3]);
    let clip = ClipBuilder::new("specks", &ARM).rotations(1, Keys::constant(rotation)).build().unwrap();
    assert_eq!(
        locals(&pose_at(&rig, &clip, 0.0)),
        [Transform::from_translation(Vec3::new(1e-9, 0.0, 1.0)); 3]
    );
}
