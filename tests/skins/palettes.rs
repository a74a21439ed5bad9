use crate::meshes::{scatter, with_mesh};
use crate::synthetic::{Random, arm, rest_pose};
use crate::*;
use SkinFrame::{Current, Previous};
use lissom::glam::{DMat4, Mat4};

fn matrices(skin: &Skin, palette: Palette, frame: SkinFrame) -> Vec<[f32; 16]> {
    let mut out = vec![[f32::NAN; 16]; skin.palette_size(palette).unwrap()];
    skin.matrices(palette, frame, &mut out).unwrap();
    out
}

/// Where each entry of a palette takes the origin.
fn origins(skin: &Skin, palette: Palette, frame: SkinFrame) -> Vec<Vec3> {
    matrices(skin, palette, frame).iter().map(|matrix| Vec3::from_slice(&matrix[12..])).collect()
}

fn shift(x: f64, y: f64, z: f64) -> DMat4 {
    DMat4::from_translation([x, y, z].into())
}

#[test]
fn each_mesh_has_its_own_geometry_bind_once_and_never_the_rigs() {
    let mut options = RigOptions::default();
    options.geometry_bind = shift(0.0, 0.0, 5.0);
    let rig = Rig::new(arm().skeleton().clone(), options).unwrap();
    let mut mesh = bound(&[(Vec3::ZERO, [(0, 1.0)])]);
    mesh.joints = vec![2.into(), 0.into()];
    mesh.geometry_bind = options.geometry_bind;
    let rig = with_mesh(&rig, &mesh);
    mesh.geometry_bind = shift(3.0, 0.0, 0.0);
    let skin = posed(&mut bent(&with_mesh(&rig, &mesh), Vec3::Z, 90.0), &[], SkinningMethod::Linear);
    assert_near(&origins(&skin, Palette::Mesh(0), Current), &[[1.0, -1.0, 5.0], [0.0, 0.0, 5.0]]);
    assert_near(&origins(&skin, Palette::Mesh(1), Current), &[[1.0, 2.0, 0.0], [3.0, 0.0, 0.0]]);
    assert_near(
        &origins(&skin, Palette::Rig, Current),
        &[[0.0, 0.0, 5.0], [1.0, -1.0, 5.0], [1.0, -1.0, 5.0]],
    );
}

#[test]
fn a_mesh_may_have_its_own_inverse_binds() {
    let mut mesh = bound(&[(Vec3::ZERO, [(0, 1.0)])]);
    let inverse_bind = Some(shift(4.0, 0.0, 0.0));
    mesh.joints = vec![MeshJoint { joint: Some(1), inverse_bind }, MeshJoint { joint: None, inverse_bind }];
    let skin = posed(&mut bent(&with_mesh(&arm(), &mesh), Vec3::Z, 90.0), &[], SkinningMethod::Linear);
    assert_near(&origins(&skin, Palette::Mesh(0), Current), &[[1.0, 4.0, 0.0], [4.0, 0.0, 0.0]]);
}

#[test]
fn the_rigs_palette_has_the_bits_of_the_poses_in_both_layouts() {
    let mut random = Random(5);
    let mut options = RigOptions::default();
    options.geometry_bind = Mat4::from(random.transform().to_affine()).as_dmat4();
    let rig = Rig::new(random.rig(40).skeleton().clone(), options).unwrap();
    for mut pose in [rest_pose(&rig), random_pose(&mut random, &rig)] {
        let skin = posed(&mut pose, &[], SkinningMethod::Linear);
        let (mut full, mut short, mut own_short) = ([[0.0; 16]; 40], [[0.0; 12]; 40], [[0.0; 12]; 40]);
        pose.skinning_matrices(&mut full).unwrap();
        pose.skinning_matrices_3x4(&mut short).unwrap();
        skin.matrices_3x4(Palette::Rig, Current, &mut own_short).unwrap();
        let bits = |floats: &[f32]| floats.iter().map(|float| float.to_bits()).collect::<Vec<_>>();
        assert_eq!(bits(matrices(&skin, Palette::Rig, Current).as_flattened()), bits(full.as_flattened()));
        assert_eq!(bits(own_short.as_flattened()), bits(short.as_flattened()));
    }
}

#[test]
fn the_previous_frame_lags_by_one_update_except_at_the_start_and_after_a_cut() {
    let mut mesh = bound(&[(Vec3::X * 2.0, [(1, 1.0)])]);
    mesh.blend_shapes = vec![BlendShapeKeys::new("out", vec![ShapeTarget::new(1.0, [], [Vec3::Z])])];
    let rig = with_mesh(&arm(), &mesh);
    let mut skin = Skin::new(&rig, SkinOptions::default()).unwrap();
    let both = |skin: &mut Skin| {
        [Current, Previous].map(|frame| {
            let mut position = [Vec3::NAN];
            skin.vertices(0, frame, Some(&mut position), None).unwrap();
            position[0]
        })
    };
    assert_near(&both(&mut skin), &[[2.0, 0.0, 0.0]; 2]);
    skin.update(&mut bent(&rig, Vec3::Z, 90.0), &[1.0]).unwrap();
    assert_near(&both(&mut skin), &[[1.0, 1.0, 1.0]; 2]);
    skin.update(&mut bent(&rig, Vec3::Z, 180.0), &[2.0]).unwrap();
    assert!(skin.update(&mut rest_pose(&rig), &[f32::NAN]).is_err());
    assert_near(&both(&mut skin), &[[0.0, 0.0, 2.0], [1.0, 1.0, 1.0]]);
    assert_near(&origins(&skin, Palette::Mesh(0), Previous)[1..2], &[[1.0, -1.0, 0.0]]);
    skin.cut();
    skin.update(&mut bent(&rig, Vec3::Z, -90.0), &[]).unwrap();
    assert_near(&both(&mut skin), &[[1.0, -1.0, 0.0]; 2]);
}

#[test]
fn a_dual_quaternion_holds_a_rigid_geometry_bind_and_leaves_no_stretch() {
    let mut mesh = bound(&[(Vec3::ZERO, [(0, 1.0)])]);
    (mesh.joints, mesh.geometry_bind) = (vec![1.into()], shift(0.0, 0.0, 2.0));
    let skin = posed(&mut bent(&with_mesh(&arm(), &mesh), Vec3::Z, 90.0), &[], SkinningMethod::Linear);
    let (mut dual, mut stretch) = ([[0.0; 8]], [[0.0; 12]]);
    skin.dual_quaternions(Palette::Mesh(0), Current, &mut dual, Some(&mut stretch)).unwrap();
    // A quarter turn about Z, then a move by (1, -1, 2).
    let h = 0.5_f32.sqrt();
    let expected =
        [0.0, 0.0, h, h, 0.0, -h, h, -h, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    let found = [&dual[0][..], &stretch[0]].concat();
    assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6), "{found:?}");
}

#[test]
fn a_stretch_and_then_its_dual_quaternion_make_the_matrix_even_when_mirrored_tiny_or_flat() {
    let mut random = Random(6);
    let rig = with_mesh(&random.rig(30), &scatter(&mut random, 30, 1, 1, 0.0));
    let mut pose = random_pose(&mut random, &rig);
    for (joint, scale) in [(27, Vec3::splat(1e-4)), (28, vec3(1.0, 0.0, 1.0)), (29, Vec3::ZERO)] {
        pose.set_local_transform(joint, &Transform { scale, ..random.transform() }).unwrap();
    }
    let skin = posed(&mut pose, &[], SkinningMethod::Linear);
    for palette in [Palette::Rig, Palette::Mesh(0)] {
        let (mut duals, mut stretches) = ([[0.0; 8]; 30], [[0.0; 12]; 30]);
        skin.dual_quaternions(palette, Current, &mut duals, Some(&mut stretches)).unwrap();
        for ((matrix, dual), rows) in matrices(&skin, palette, Current).iter().zip(duals).zip(stretches) {
            let (real, dual) = (Quat::from_slice(&dual), Quat::from_slice(&dual[4..]));
            assert!(real.is_normalized() && real.w >= 0.0);
            let motion = Mat4::from_rotation_translation(real, (dual * real.conjugate()).xyz() * 2.0);
            let stretch = Mat4::from_cols_slice(&[&rows[..], &[0.0, 0.0, 0.0, 1.0]].concat()).transpose();
            assert!((motion * stretch).abs_diff_eq(Mat4::from_cols_array(matrix), 1e-5));
        }
    }
}
