//! The mixer on random rigs, against plain double-precision arithmetic.

use crate::synthetic::{Random, playhead_at, pose_with, rest_pose};
use lissom::glam::{DQuat, DVec3, Mat3, Quat, Vec3};
use lissom::*;
use std::sync::Arc;

/// More than the 128 that a temporary pose on the call stack holds.
const JOINTS: usize = 149;

fn random_pose(random: &mut Random, rig: &Arc<Rig>) -> Pose {
    let mut pose = rest_pose(rig);
    pose.set_local_transforms(&(0..JOINTS).map(|_| random.transform()).collect::<Vec<_>>()).unwrap();
    pose
}

fn random_mask(random: &mut Random, rig: &Rig) -> Mask {
    let weights: Vec<f32> = (0..JOINTS).map(|_| random.between(-0.5, 1.5).clamp(0.0, 1.0)).collect();
    Mask::new(rig).set_weights(&weights).unwrap().clone()
}

fn locals(pose: &Pose) -> Vec<Transform> {
    pose.local_transforms().collect()
}

fn assert_turns_alike(actual: Quat, expected: DQuat) {
    let error = (actual.as_dquat() * expected.normalize().inverse()).xyz().length();
    assert!(error < 2e-6, "{actual} is not {expected}");
}

#[test]
fn a_blend_is_the_weighted_mean_of_each_joint() {
    let mut random = Random(5);
    let rig = random.rig(JOINTS);
    let centre = locals(&random_pose(&mut random, &rig));
    let mut near = || {
        let mut pose = rest_pose(&rig);
        for (joint, centre) in centre.iter().enumerate() {
            let sign = if random.chance(0.5) { -1.0 } else { 1.0 };
            let rotation = centre.rotation * Quat::from_scaled_axis(random.vector(0.7)) * sign;
            pose.set_local_transform(joint, &Transform { rotation, ..random.transform() }).unwrap();
        }
        (pose, random_mask(&mut random, &rig), random.between(0.1, 3.0))
    };
    let sources = [near(), near(), near()];
    let inputs = sources.each_ref().map(|(pose, mask, weight)| BlendInput::new(pose, *weight).masked(mask));
    let mut out = rest_pose(&rig);
    Mixer::new(&rig).unwrap().blend(&mut out, &inputs).unwrap();

    for (joint, actual) in out.local_transforms().enumerate() {
        let (mut total, mut translation, mut rotation) =
            (0.0, DVec3::ZERO, DQuat::from_xyzw(0.0, 0.0, 0.0, 0.0));
        for (pose, mask, weight) in &sources {
            let (local, weight) = (locals(pose)[joint], f64::from(weight * mask.weights()[joint]));
            total += weight;
            translation += local.translation.as_dvec3() * weight;
            rotation += local.rotation.as_dquat()
                * weight
                * f64::from(local.rotation.dot(centre[joint].rotation).signum());
        }
        if total == 0.0 {
            assert_eq!(actual, rig.skeleton().rest_pose()[joint]);
        } else {
            assert!(actual.translation.as_dvec3().abs_diff_eq(translation / total, 1e-6));
            assert_turns_alike(actual.rotation, rotation);
        }
    }
}

#[test]
fn a_share_of_a_delta_is_that_share_of_its_angle() {
    let mut random = Random(6);
    let rig = random.rig(JOINTS);
    let deltas: Vec<Transform> = (0..JOINTS).map(|_| random.transform()).collect();
    let mut clip = ClipBuilder::new("delta", &rig.skeleton().joint_paths().collect::<Vec<_>>());
    for (joint, delta) in deltas.iter().enumerate() {
        clip.translations(joint, Keys::constant(delta.translation))
            .scales(joint, Keys::constant(delta.scale));
        clip.rotations(joint, Keys::constant(delta.rotation));
    }
    let clip =
        clip.keep_exact_keys(true).build().unwrap().to_additive(&rig, AdditiveReference::Given).unwrap();
    let (mut pose, mask) = (random_pose(&mut random, &rig), random_mask(&mut random, &rig));
    let (before, playhead) = (locals(&pose), playhead_at(&rig, &clip, 0.0));
    let input = BlendInput::new(&playhead, 0.8).masked(&mask);
    Mixer::new(&rig).unwrap().layer(&mut pose, input, LayerMode::Additive).unwrap();

    for (joint, actual) in pose.local_transforms().enumerate() {
        let (base, delta, share) = (before[joint], deltas[joint], 0.8 * mask.weights()[joint]);
        let short = delta.rotation.as_dquat() * f64::from(delta.rotation.w.signum());
        let turn = DQuat::from_scaled_axis(short.normalize().to_scaled_axis() * f64::from(share));
        assert_turns_alike(actual.rotation, base.rotation.as_dquat() * turn);
        assert!(actual.translation.abs_diff_eq(base.translation + delta.translation * share, 1e-6));
        assert!(actual.scale.abs_diff_eq(base.scale * Vec3::ONE.lerp(delta.scale, share), 1e-6));
        assert!(share > 0.0 || actual == base);
    }
}

#[test]
fn a_model_space_layer_faces_as_its_source_does_under_mirrored_parents() {
    let mut random = Random(7);
    let rig = random.rig(JOINTS);
    let signs: Vec<Vec3> = (0..JOINTS).map(|_| random.transform().scale.signum()).collect();
    let mut rigid_pose = || {
        let mut pose = rest_pose(&rig);
        let locals: Vec<_> = signs.iter().map(|&scale| Transform { scale, ..random.transform() }).collect();
        pose.set_local_transforms(&locals).map(|()| pose).unwrap()
    };
    let (mut pose, layer) = (rigid_pose(), rigid_pose());
    let weights: Vec<f32> = (0..JOINTS).map(|joint| (joint % 2) as f32).collect();
    let (mask, before) = (Mask::new(&rig).set_weights(&weights).unwrap().clone(), locals(&pose));
    let input = BlendInput::new(&layer, 1.0).masked(&mask);
    Mixer::new(&rig).unwrap().layer(&mut pose, input, LayerMode::ModelSpace).unwrap();
    for (joint, before) in before.into_iter().enumerate() {
        let [actual, wanted] =
            [&pose, &layer].map(|pose| Mat3::from(pose.model_transform(joint).unwrap().matrix3));
        assert!(if joint % 2 == 1 {
            actual.abs_diff_eq(wanted, 1e-5)
        } else {
            locals(&pose)[joint] == before
        });
    }
}

#[test]
fn every_level_gives_the_same_bits() {
    let run = |level| {
        let mut random = Random(8);
        let rig = random.rig(JOINTS);
        let clips = [(); 3].map(|()| random.motion(&rig, 5, 30.0, 0.6).build().unwrap());
        let delta = clips[2].to_additive(&rig, AdditiveReference::Clip(&clips[0])).unwrap();
        let mut playheads =
            [&clips[0], &clips[1], &clips[2], &delta].map(|clip| playhead_at(&rig, clip, 0.0));
        let (mask, mut mixer) = (random_mask(&mut random, &rig), Mixer::new(&rig).unwrap());
        let (mut pose, mut inertializer) =
            (pose_with(&rig, Some(level), RotationBlend::Nlerp), Inertializer::new(&rig));
        for frame in 0..4 {
            playheads.iter_mut().for_each(|playhead| playhead.advance(0.02).unwrap());
            let [a, b, c, delta] = playheads.each_ref().map(|playhead| BlendInput::new(playhead, 0.3));
            mixer.blend(&mut pose, &[a, b.masked(&mask), c][frame / 2..]).unwrap();
            mixer.layer(&mut pose, b, LayerMode::Override).unwrap();
            mixer.layer(&mut pose, c.masked(&mask), LayerMode::ModelSpace).unwrap();
            mixer.layer(&mut pose, delta.masked(&mask), LayerMode::Additive).unwrap();
            if frame == 2 {
                inertializer.start(0.2).unwrap();
            }
            inertializer.apply(&mut pose, 0.02).unwrap();
        }
        format!("{:?}", locals(&pose))
    };
    let plain = run(SimdLevel::Plain);
    SimdLevel::available().for_each(|level| assert_eq!(run(level), plain, "{level}"));
}

#[test]
fn two_clips_blend_as_the_pose_itself_blends_them() {
    let mut random = Random(9);
    let rig = random.rig(JOINTS);
    let [a, b] =
        [(); 2].map(|()| playhead_at(&rig, &random.motion(&rig, 5, 30.0, 0.6).build().unwrap(), 0.05));
    for rotations in [RotationBlend::Nlerp, RotationBlend::Slerp] {
        let [mut direct, mut mixed, mut layered] = [(); 3].map(|()| pose_with(&rig, None, rotations));
        let mut mixer = Mixer::new(&rig).unwrap();
        direct.blend(&a, &b, 0.25).unwrap();
        let inputs = [BlendInput::new(&b, 0.0), BlendInput::new(&a, 3.0), BlendInput::new(&b, 1.0)];
        mixer.blend(&mut mixed, &inputs).unwrap();
        layered.sample(&a).unwrap();
        mixer.layer(&mut layered, BlendInput::new(&b, 0.25), LayerMode::Override).unwrap();
        assert_eq!(locals(&mixed), locals(&direct));
        assert_eq!(locals(&layered), locals(&direct));
    }
}
