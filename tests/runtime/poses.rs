use crate::oracle::{self, matrix, written};
use crate::synthetic::{ARM, Random, arm, pose_at, rest_pose, rig, swing};
use crate::{assert_near, locals};
use lissom::glam::{DMat4, DVec3, Mat4, Quat, Vec3};
use lissom::*;

#[test]
fn a_pose_starts_at_rest_and_returns_to_it() {
    let rig = Random(1).rig(20);
    let mut pose = rest_pose(&rig);
    assert_eq!(locals(&pose), rig.skeleton().rest_pose());
    pose.set_local_transforms(&[Transform::IDENTITY; 20]).unwrap();
    assert_eq!(locals(&pose), [Transform::IDENTITY; 20]);
    pose.set_rest();
    let palette = written(&mut pose, Pose::skinning_matrices);
    assert!(palette.iter().all(|skinning| matrix(skinning).abs_diff_eq(DMat4::IDENTITY, 1e-5)));
}

#[test]
fn the_palette_is_model_times_inverse_bind_times_geometry_bind_in_both_layouts() {
    let mut options = RigOptions::default();
    options.geometry_bind = DMat4::from_translation(DVec3::new(3.0, 0.0, 5.0));
    let rig = Rig::new(arm().skeleton().clone(), options).unwrap();
    let mut pose = pose_at(&rig, &swing(&[0.0], &[90.0]).build().unwrap(), 0.0);
    let columns = [0., 1., 0., 0., -1., 0., 0., 0., 0., 0., 1., 0., 0., 3., 5., 1.];
    let rows = [0., -1., 0., 0., 1., 0., 0., 3., 0., 0., 1., 5.];
    let is_near =
        |found: &[f32], expected: &[f32]| found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6);
    assert!(is_near(&written(&mut pose, Pose::skinning_matrices)[2], &columns));
    assert!(is_near(&written(&mut pose, Pose::skinning_matrices_3x4)[2], &rows));
}

#[test]
fn model_transforms_keep_shear() {
    let stretched = Transform { scale: Vec3::new(2.0, -1.0, 1.0), ..Transform::IDENTITY };
    let turned = Transform { rotation: Quat::from_rotation_z(45f32.to_radians()), ..Transform::IDENTITY };
    let model = rest_pose(&rig(&ARM[..2], &[stretched, turned])).model_transform(1).unwrap();
    let half = 0.5f32.sqrt();
    assert_near(model.x_axis, [2.0 * half, -half, 0.0]);
    assert_near(model.y_axis, [-2.0 * half, -half, 0.0]);
}

#[test]
fn matrices_match_double_precision_and_one_joint_has_their_bits() {
    let mut random = Random(2);
    let chain: Vec<_> = (1..=150).map(|depth| vec!["j"; depth].join("/")).collect();
    let deep = rig(&chain, &chain.iter().map(|_| random.transform()).collect::<Vec<_>>());
    for rig in [random.rig(1), random.rig(70), random.rig(600), deep] {
        let (skeleton, mut pose) = (rig.skeleton(), rest_pose(&rig));
        let posed: Vec<_> = (0..pose.joint_count()).map(|_| random.transform()).collect();
        pose.set_local_transforms(&posed).unwrap();
        let (models, palette) =
            (written(&mut pose, Pose::model_matrices), written(&mut pose, Pose::skinning_matrices));
        for (joint, expected) in oracle::models(skeleton, posed.iter().map(oracle::widen)).iter().enumerate()
        {
            assert!(matrix(&models[joint]).abs_diff_eq(*expected, 1e-4));
            assert!(matrix(&palette[joint]).abs_diff_eq(*expected * skeleton.inverse_binds()[joint], 1e-4));
            assert_eq!(Mat4::from(pose.model_transform(joint).unwrap()).to_cols_array(), models[joint]);
        }
    }
}

#[test]
fn bad_input_leaves_the_pose_and_the_buffer_as_they_were() {
    let (rig, good) = (arm(), Transform::IDENTITY);
    let (mut pose, mut buffer) = (rest_pose(&rig), [[7.0; 16]; 4]);
    let last_is_bad = [good, good, Transform::from_translation(Vec3::NAN)];
    assert!(matches!(pose.set_local_transforms(&last_is_bad), Err(Error::NotFinite { .. })));
    assert!(matches!(pose.set_local_transforms(&[good; 2]), Err(Error::InvalidArgument { .. })));
    assert_eq!(
        pose.set_local_transform(3, &good),
        Err(Error::BadIndex { what: "joint", index: 3, count: 3 })
    );
    assert!(pose.model_transform(3).is_err() && pose.local_transform(3).is_err());
    let too_small = Error::BufferTooSmall { what: "matrices", needed: 3, capacity: 2 };
    assert_eq!(pose.skinning_matrices(&mut buffer[..2]), Err(too_small));
    assert_eq!((&*locals(&pose), buffer), (rig.skeleton().rest_pose(), [[7.0; 16]; 4]));
    pose.skinning_matrices(&mut buffer).unwrap();
    assert_eq!(buffer[3], [7.0; 16]);
}
