use crate::meshes::with_mesh;
use crate::synthetic::{Random, arm};
use crate::*;
use lissom::glam::DMat4;

#[test]
fn influences_are_sorted_added_up_and_padded() {
    let mesh = built(&bound(&[
        (Vec3::ZERO, [(0, 0.25), (2, 0.5), (0, 0.125), (99, 0.0)]),
        (Vec3::ZERO, [(0, 0.0), (1, 1.0), (0, 0.0), (0, 0.0)]),
    ]));
    assert_eq!(mesh.influences_per_vertex(), 2);
    assert_eq!(mesh.joint_indices(), [2, 0, 1, 0]);
    assert_eq!(mesh.joint_weights(), [0.5, 0.375, 1.0, 0.0]);
    assert!(!mesh.is_rigid());
}

#[test]
fn a_list_in_any_order_gives_the_same_table() {
    let mut mesh = MeshBuilder::new("listed", [Vec3::ZERO; 2]);
    mesh.influences =
        Influences::Listed { points: vec![1, 0, 1], joints: vec![0, 2, 1], weights: vec![1.0, 2.0, 3.0] };
    mesh.normalize_weights = true;
    assert_eq!(built(&mesh).joint_indices(), [2, 0, 1, 0]);
    assert_eq!(built(&mesh).joint_weights(), [1.0, 0.0, 0.75, 0.25]);
}

#[test]
fn a_cut_keeps_the_strongest_and_renormalises() {
    let rig = Random(1).rig(10);
    let weights = [1.0, 16.0, 0.5, 8.0, 2.0, 32.0, 0.25, 8.0, 4.0, 1.0];
    let mut mesh = bound(&[(Vec3::ZERO, std::array::from_fn::<_, 10, _>(|at| (at as u32, weights[at])))]);
    let whole = with_mesh(&rig, &mesh);
    assert_eq!(whole.meshes()[0].influences_per_vertex(), 10);

    mesh.max_influences = 4;
    for four in [with_mesh(&rig, &mesh), whole.with_max_influences(4).unwrap()] {
        assert_eq!(four.meshes()[0].joint_indices(), [5, 1, 3, 7]);
        assert_eq!(four.meshes()[0].joint_weights(), [0.5, 0.25, 0.125, 0.125]);
    }
    let eight = whole.with_max_influences(8).unwrap();
    assert_eq!(eight.meshes()[0].joint_indices(), [5, 1, 3, 7, 8, 4, 0, 9]);
    assert_eq!(
        eight.meshes()[0].joint_weights(),
        [32.0, 16.0, 8.0, 8.0, 4.0, 2.0, 1.0, 1.0].map(|w| w / 72.0)
    );
    assert!(whole.with_max_influences(0).is_err());
}

#[test]
fn a_cut_pads_to_its_width() {
    let mut mesh = bound(&[(Vec3::ZERO, [(2, 0.5)])]);
    mesh.max_influences = 4;
    assert_eq!(built(&mesh).joint_indices(), [2, 0, 0, 0]);
    assert_eq!(built(&mesh).joint_weights(), [1.0, 0.0, 0.0, 0.0]);
}

#[test]
fn weights_count_as_given_unless_normalised_and_then_a_point_without_any_stands_still() {
    let mut mesh = bound(&[(Vec3::X * 2.0, [(1, 0.5)]), (Vec3::X * 2.0, [(1, 0.0)])]);
    mesh.geometry_bind = DMat4::from_translation([0.0, 0.0, 4.0].into());
    let positions = |mesh: &MeshBuilder| {
        let mut pose = bent(&with_mesh(&arm(), mesh), Vec3::Z, 90.0);
        vertices(&mut posed(&mut pose, &[], SkinningMethod::Linear), 0).0
    };
    assert_near(&positions(&mesh), &[[0.5, 0.5, 2.0], [0.0; 3]]);
    mesh.normalize_weights = true;
    assert_near(&positions(&mesh), &[[1.0, 1.0, 4.0], [2.0, 0.0, 4.0]]);
    assert!(built(&mesh).joint_map().eq([Some(0), Some(1), Some(2), None]));
}

#[test]
fn a_rigid_mesh_follows_its_joint_whole() {
    let mut mesh = square();
    mesh.joints = vec![2.into()];
    mesh.influences = Influences::Rigid { joints: vec![0], weights: vec![1.0] };
    mesh.geometry_bind = DMat4::from_translation([2.0, 0.0, 0.0].into());
    let rig = with_mesh(&arm(), &mesh);
    assert!(rig.meshes()[0].is_rigid());
    for method in meshes::METHODS {
        let (positions, normals) = vertices(&mut posed(&mut bent(&rig, Vec3::Y, 90.0), &[], method), 0);
        assert_near(&positions, &[[1.0, 0.0, -1.0], [1.0, 0.0, -2.0], [1.0, 1.0, -2.0], [1.0, 1.0, -1.0]]);
        assert_near(&normals, &[[1.0, 0.0, 0.0]; 4]);
    }
}
