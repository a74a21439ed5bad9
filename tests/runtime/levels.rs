//! Every SIMD level against the plain reference.

use crate::oracle::written;
use crate::synthetic::{Random, arm, playhead_at, pose_with, rest_pose, rig};
use lissom::*;
use std::process::Command;
use std::sync::Arc;

/// The bits of all that a pose gives.
fn bits(pose: &mut Pose) -> Vec<u32> {
    let mut floats = Vec::new();
    for Transform { translation, rotation, scale } in pose.local_transforms() {
        floats.extend([&translation.to_array()[..], &rotation.to_array(), &scale.to_array()].concat());
    }
    floats.extend(written(pose, Pose::model_matrices).as_flattened());
    floats.extend(written(pose, Pose::skinning_matrices).as_flattened());
    floats.extend(written(pose, Pose::skinning_matrices_3x4).as_flattened());
    floats.into_iter().map(f32::to_bits).collect()
}

pub fn assert_same_bits(rig: &Arc<Rig>, from: &Playhead, to: &Playhead) {
    for weight in [0.0, 0.37] {
        let at = |level| {
            let mut pose = pose_with(rig, Some(level), RotationBlend::Nlerp);
            assert_eq!(pose.simd_level(), level);
            pose.blend(from, to, weight).unwrap();
            bits(&mut pose)
        };
        let (expected, joints) = (at(SimdLevel::Plain), rig.skeleton().joint_count());
        for level in SimdLevel::available().skip(1) {
            assert!(at(level) == expected, "{level} differs on {joints} joints at weight {weight}");
        }
    }
}

#[test]
fn rigs_of_any_size_with_few_or_all_channels_moving() {
    let mut random = Random(7);
    for joints in (0..=18).chain([31, 32, 33, 67, 127, 128, 129, 255, 256, 257, 3000]) {
        let rig = random.rig(joints);
        for shares in [[0.1, 1.0], [0.5, 0.02]] {
            let [from, to] = shares.map(|share| {
                let clip = random.motion(&rig, 3, 30.0, share).build().unwrap();
                assert!(clip.bind(rig.skeleton()).is_packed(), "{joints} joints");
                playhead_at(&rig, &clip, random.between(-0.01, 0.08).into())
            });
            assert_same_bits(&rig, &from, &to);
        }
    }
}

#[test]
fn exact_keys_and_clips_of_a_twin_rig() {
    let mut random = Random(8);
    let own = random.rig(45);
    let paths: Vec<_> = own.skeleton().joint_paths().collect();
    let twin = rig(&paths, &paths.iter().map(|_| random.transform()).collect::<Vec<_>>());
    let kinds =
        [(&own, false, 0.4), (&own, true, 0.4), (&twin, false, 0.4), (&twin, true, 0.4), (&twin, false, 1.0)];
    let playheads = kinds.map(|(rig, exact, share)| {
        playhead_at(rig, &random.motion(rig, 5, 30.0, share).keep_exact_keys(exact).build().unwrap(), 0.05)
    });
    for from in &playheads {
        playheads.iter().for_each(|to| assert_same_bits(&own, from, to));
    }
}

#[test]
fn zeros_of_either_sign_and_zero_scale() {
    use lissom::glam::{Quat, Vec3};
    let rig = arm();
    let paths: Vec<_> = rig.skeleton().joint_paths().collect();
    let mut clip = ClipBuilder::new("flat", &paths);
    clip.scales(0, Keys::constant(Vec3::new(-1.0, 0.0, -0.0))).rotations(1, Keys::constant(-Quat::IDENTITY));
    clip.translations(1, Keys::constant(-Vec3::ZERO))
        .translations(2, Keys::new([0.0, 1.0], [-Vec3::X, Vec3::X]));
    let [packed, exact] =
        [false, true].map(|exact| playhead_at(&rig, &clip.keep_exact_keys(exact).build().unwrap(), 0.5));
    for (from, to) in [(&packed, &packed), (&packed, &exact), (&exact, &packed), (&exact, &exact)] {
        assert_same_bits(&rig, from, to);
    }
}

#[test]
fn a_level_that_the_machine_lacks_is_refused() {
    let mut options = PoseOptions::default();
    options.simd = Some(if cfg!(target_arch = "aarch64") { SimdLevel::Avx2 } else { SimdLevel::Neon });
    assert!(matches!(Pose::new(&arm(), options), Err(Error::Unsupported(_))));
}

/// The variable is read once in a process, so the next test runs this one in processes of its own.
#[test]
fn the_default_level_is_the_named_one_or_the_fastest() {
    let named = std::env::var("LISSOM_SIMD").ok().filter(|name| !name.is_empty());
    let expected = named.and_then(|name| name.parse().ok()).or(SimdLevel::available().last());
    assert_eq!(Some(rest_pose(&arm()).simd_level()), expected);
}

#[test]
fn the_environment_forces_a_level() {
    let run = |name| {
        let mut test = Command::new(std::env::current_exe().unwrap());
        let output = test.arg("the_default_level_is").env("LISSOM_SIMD", name).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    for name in SimdLevel::available().map(SimdLevel::name).chain(["PLAIN", ""]) {
        assert!(run(name).contains("ok. 1 passed"), "{name}");
    }
    assert!(run("mmx").contains("LISSOM_SIMD: this machine has no SIMD level 'mmx'"));
}
