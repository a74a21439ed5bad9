use crate::meshes::{METHODS, scatter, skin_with, with_mesh};
use crate::synthetic::{Random, arm, rest_pose, rig};
use crate::*;
use SkinningMethod::{DualQuaternion, Linear};
use lissom::glam::Mat4;

/// A point beside the elbow, shared evenly by the upper arm and the forearm.
fn sleeve() -> Arc<Rig> {
    let mut mesh = bound(&[(vec3(1.0, 1.0, 0.0), [(0, 0.5), (1, 0.5)])]);
    mesh.normals = MeshAttribute::PerPoint(vec![Vec3::Y]);
    with_mesh(&arm(), &mesh)
}

#[test]
fn a_twist_thins_a_limb_under_linear_skinning_but_not_under_dual_quaternions() {
    let (mut pose, sine) = (bent(&sleeve(), Vec3::X, 120.0), 0.75_f32.sqrt());
    for (method, radius) in [(Linear, 0.5), (DualQuaternion, 1.0)] {
        let (positions, normals) = vertices(&mut posed(&mut pose, &[], method), 0);
        assert_near(&positions, &[[1.0, 0.5 * radius, sine * radius]]);
        assert_near(&normals, &[[0.0, 0.5, sine]]);
    }
}

#[test]
fn dual_quaternions_blend_along_the_short_arc() {
    let mut pose = bent(&sleeve(), Vec3::X, 20.0);
    let rotation = Quat::from_rotation_x(170_f32.to_radians());
    pose.set_local_transform(0, &Transform { rotation, ..Transform::IDENTITY }).unwrap();
    assert_near(&vertices(&mut posed(&mut pose, &[], DualQuaternion), 0).0, &[[1.0, -1.0, 0.0]]);
}

#[test]
fn a_skin_takes_each_meshs_own_method_by_default() {
    let mut dual = sleeve().meshes()[0].to_builder();
    dual.method = DualQuaternion;
    let rig = with_mesh(&sleeve(), &dual);
    let mut skin = Skin::new(&rig, SkinOptions::default()).unwrap();
    skin.update(&mut bent(&rig, Vec3::X, 120.0), &[]).unwrap();
    let heights = [0, 1].map(|mesh| Vec3::Y * vertices(&mut skin, mesh).0[0].y);
    assert_near(&heights, &[[0.0, 0.25, 0.0], [0.0, 0.5, 0.0]]);
}

#[test]
fn normals_stay_square_to_a_stretched_or_mirrored_surface() {
    let mut mesh = bound(&[(Vec3::ONE, [(0, 1.0)])]);
    mesh.normals = MeshAttribute::PerPoint(vec![vec3(1.0, 1.0, 0.0)]);
    let mut pose = rest_pose(&with_mesh(&arm(), &mesh));
    for method in METHODS {
        for (scale, normal) in [(vec3(-4.0, 3.0, 1.0), [-0.6, 0.8, 0.0]), (Vec3::ZERO, [0.0; 3])] {
            pose.set_local_transform(0, &Transform { scale, ..Transform::IDENTITY }).unwrap();
            let (positions, normals) = vertices(&mut posed(&mut pose, &[], method), 0);
            assert_near(&positions, &[scale.into()]);
            assert_near(&normals, &[normal]);
        }
    }
}

/// The expected values are those of `UsdSkel.SkinPoints` and `UsdSkel.SkinNormals` in usd-core 26.11.
/// Under shear, dual quaternions turn our normals as they do the points, and Pixar's a little otherwise.
#[test]
fn both_methods_agree_with_pixar_under_shear_and_a_scaled_geometry_bind() {
    let transform = |translation: [f32; 3], axis, degrees: f32, scale: [f32; 3]| Transform {
        translation: translation.into(),
        rotation: Quat::from_axis_angle(axis, degrees.to_radians()),
        scale: scale.into(),
    };
    let mut mesh = bound(&[
        (vec3(1.0, 0.5, 0.25), [(0, 0.7), (1, 0.3)]),
        (vec3(-0.5, 1.0, 0.5), [(0, 0.25), (1, 0.75)]),
    ]);
    mesh.normals = MeshAttribute::PerPoint(vec![vec3(0.6, 0.8, 0.0), vec3(0.0, 0.6, -0.8)]);
    mesh.geometry_bind =
        Mat4::from(transform([0.0, 1.0, 2.0], Vec3::Y, 90.0, [2.0, 1.0, 3.0]).to_affine()).as_dmat4();
    let rig = rig(&["a", "a/b"], &[Vec3::ZERO, Vec3::X].map(Transform::from_translation));
    let mut pose = rest_pose(&with_mesh(&rig, &mesh));
    pose.set_local_transforms(&[
        transform([0.5, 0.0, 0.0], Vec3::Z, 30.0, [1.0, 2.0, 0.5]),
        transform([1.0, 0.0, 0.0], Vec3::X, 100.0, [1.5, 1.0, 1.0]),
    ])
    .unwrap();
    let (positions, normals) = vertices(&mut posed(&mut pose, &[], Linear), 0);
    assert_near(&positions, &[[0.145185, 2.039558, 0.221582], [3.937707, -2.579284, 0.918252]]);
    assert_near(&normals, &[[-0.481896, 0.834668, 0.266655], [-0.210233, -0.075754, 0.974712]]);
    let (positions, _) = vertices(&mut posed(&mut pose, &[], DualQuaternion), 0);
    assert_near(&positions, &[[0.13325, 2.095532, 1.233439], [4.165092, -3.011794, 3.552467]]);
}

#[test]
fn every_level_gives_the_same_bits() {
    // The SIMD levels group the vertices by influence count, in chunks of 1,024. The plain one goes in order.
    let meshes =
        [(101, 1, -0.2), (101, 2, -0.2), (101, 4, -0.2), (101, 7, -0.2), (101, 12, -0.2), (1100, 5, 0.1)];
    for (seed, (points, influences, least_weight)) in (0..).zip(meshes) {
        let mut random = Random(seed);
        let rig = with_mesh(&random.rig(25), &scatter(&mut random, 25, points, influences, least_weight));
        let mut pose = random_pose(&mut random, &rig);
        for method in METHODS {
            let mut bits = |level| {
                let mut skin = skin_with(&rig, Some(level), method);
                skin.update(&mut pose, &[0.3, -0.8]).unwrap();
                let (positions, normals) = vertices(&mut skin, 0);
                assert!(positions.iter().chain(&normals).all(|vector| vector.is_finite()));
                [positions, normals]
                    .concat()
                    .iter()
                    .map(|v| v.to_array().map(f32::to_bits))
                    .collect::<Vec<_>>()
            };
            let plain = bits(SimdLevel::Plain);
            SimdLevel::available()
                .for_each(|level| assert!(bits(level) == plain, "{level}, {method:?}, {seed}"));
        }
    }
}
