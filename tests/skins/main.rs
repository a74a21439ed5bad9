//! Meshes, blend shapes, palettes, bounds and skinning, through the Rust API.

#[path = "../support/meshes.rs"]
mod meshes;
#[path = "../support/synthetic.rs"]
mod synthetic;

mod bounds;
mod influences;
mod palettes;
mod refusals;
mod shapes;
mod skinning;
mod surfaces;

use lissom::glam::{Quat, Vec3, vec3};
use lissom::*;
use std::sync::Arc;

#[track_caller]
fn assert_near(found: &[Vec3], expected: &[[f32; 3]]) {
    let are_near =
        found.iter().zip(expected).all(|(found, &expected)| found.abs_diff_eq(expected.into(), 1e-5));
    assert!(found.len() == expected.len() && are_near, "found {found:?}, expected {expected:?}");
}

/// The unit square, anticlockwise from +Z.
fn square() -> MeshBuilder {
    let mut mesh = MeshBuilder::new("square", [Vec3::ZERO, Vec3::X, vec3(1.0, 1.0, 0.0), Vec3::Y]);
    (mesh.corners, mesh.face_sizes) = (vec![0, 1, 2, 3], vec![4]);
    mesh
}

/// Points that each have the same number of influences.
fn bound<const N: usize>(points: &[(Vec3, [(u32, f32); N])]) -> MeshBuilder {
    let mut mesh = MeshBuilder::new("bound", points.iter().map(|point| point.0).collect::<Vec<_>>());
    let (joints, weights) = points.iter().flat_map(|point| point.1).unzip();
    mesh.influences = Influences::PerPoint { count: N, joints, weights };
    mesh
}

fn built(mesh: &MeshBuilder) -> Arc<Mesh> {
    mesh.build(synthetic::arm().skeleton()).unwrap()
}

/// The arm, with its elbow turned.
fn bent(rig: &Arc<Rig>, axis: Vec3, degrees: f32) -> Pose {
    let mut pose = synthetic::rest_pose(rig);
    let rotation = Quat::from_axis_angle(axis, degrees.to_radians());
    pose.set_local_transform(1, &Transform { rotation, ..Transform::from_translation(Vec3::X) }).unwrap();
    pose
}

fn posed(pose: &mut Pose, weights: &[f32], method: SkinningMethod) -> Skin {
    let mut skin = meshes::skin_with(pose.rig(), None, method);
    skin.update(pose, weights).unwrap();
    skin
}

/// The positions and normals of a mesh, in the current frame.
fn vertices(skin: &mut Skin, mesh: usize) -> (Vec<Vec3>, Vec<Vec3>) {
    let mut positions = vec![Vec3::NAN; skin.rig().meshes()[mesh].positions().len()];
    let mut normals = positions.clone();
    skin.vertices(mesh, SkinFrame::Current, Some(&mut positions), Some(&mut normals)).unwrap();
    (positions, normals)
}

fn random_pose(random: &mut synthetic::Random, rig: &Arc<Rig>) -> Pose {
    let mut pose = synthetic::rest_pose(rig);
    pose.set_local_transforms(&(0..pose.joint_count()).map(|_| random.transform()).collect::<Vec<_>>())
        .unwrap();
    pose
}
