//! Packages, the cooker, retargeting, and poses for a network.

#![cfg_attr(not(all(feature = "cook", feature = "usd")), allow(dead_code, reason = "the others use it"))]

#[path = "../support/meshes.rs"]
mod meshes;
#[path = "../support/synthetic.rs"]
mod synthetic;

mod bodies;
mod hands_and_toes;
mod joint_maps;
mod package;
mod retargeting;
mod rig_kinds;
mod root_motion;
mod version1;
mod wire;

#[cfg(feature = "cook")]
mod captures;
#[cfg(feature = "cook")]
mod curves;
#[cfg(all(feature = "export", feature = "gltf", feature = "usd"))]
mod export;
#[cfg(feature = "cook")]
mod preparing;
#[cfg(feature = "cook")]
mod project;
#[cfg(feature = "cook")]
mod quality;
#[cfg(feature = "cook")]
mod temp_project;
#[cfg(all(feature = "cook", feature = "cli", feature = "usd"))]
mod tool;
#[cfg(feature = "cook")]
mod trimming;
#[cfg(feature = "cook")]
mod workflow;

use lissom::glam::{Affine3A, Vec3};
use lissom::{Clip, LoadOptions, Pose, Result, Rig, Source};
use std::sync::Arc;

fn open(bytes: &[u8]) -> Result<Arc<Rig>> {
    Rig::load(Source::Memory { name: "test.lsr", bytes }, &LoadOptions::default(), &mut |it| panic!("{it:?}"))
}

/// A joint's transform in Y-up metres.
fn placed(pose: &Pose, joint: &str) -> Affine3A {
    let rig = pose.rig();
    rig.placement() * pose.model_transform(rig.skeleton().find_joint(joint).unwrap()).unwrap()
}

fn place(pose: &Pose, joint: &str) -> Vec3 {
    placed(pose, joint).translation.into()
}

fn play(rig: &Arc<Rig>, clip: &str, time: f64) -> Pose {
    synthetic::pose_at(rig, rig.find_clip(clip).unwrap(), time)
}

fn with_clips(rig: &Rig, clips: &[Arc<Clip>]) -> Arc<Rig> {
    rig.with_clips(clips, &mut |it| panic!("{it:?}"))
}

#[track_caller]
fn assert_near(actual: Vec3, expected: impl Into<Vec3>, tolerance: f32) {
    let expected = expected.into();
    assert!(actual.distance(expected) <= tolerance, "{actual} is not {expected}");
}

#[track_caller]
fn assert_error_contains<T>(result: Result<T>, part: &str) {
    let message = result.err().expect("it should fail").to_string();
    assert!(message.contains(part), "{message}");
}
