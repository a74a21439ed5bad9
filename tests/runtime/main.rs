//! Skeletons, clips and posing, through the Rust API.

#[cfg(all(feature = "cook", feature = "usd"))]
#[path = "../support/corpus.rs"]
mod corpus;
#[path = "../support/synthetic.rs"]
mod synthetic;

mod attachments;
mod binding;
mod blending;
mod clips;
#[cfg(feature = "cook")]
mod compression;
mod levels;
mod oracle;
mod packing;
mod partial;
mod playheads;
mod poses;
#[cfg(all(feature = "cook", feature = "usd"))]
mod real_clips;
mod skeletons;
mod source;
mod stored;

use lissom::Pose;
use lissom::glam::Vec3;

#[track_caller]
fn assert_near(found: impl Into<Vec3>, expected: [f32; 3]) {
    let found = found.into();
    assert!(found.abs_diff_eq(expected.into(), 2e-4), "found {found}, expected {expected:?}");
}

/// How far the first joint is turned about Z, from -180 to 180.
fn degrees(pose: &Pose) -> f32 {
    (pose.local_transform(0).unwrap().rotation * Vec3::X).truncate().to_angle().to_degrees()
}

#[track_caller]
fn assert_degrees(pose: &Pose, expected: f32) {
    assert!((degrees(pose) - expected).abs() < 0.01, "found {}, expected {expected}", degrees(pose));
}

fn locals(pose: &Pose) -> Vec<lissom::Transform> {
    pose.local_transforms().collect()
}
