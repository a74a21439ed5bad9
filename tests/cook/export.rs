//! Exported files, loaded again and played beside their source.

use crate::synthetic::{ARM, Random, arm, playhead_at, pose_at, swing};
use crate::temp_project::TempProject;
use crate::{assert_error_contains, assert_near, place, with_clips};
use lissom::export::{ExportOptions, Format, export, to_bytes};
use lissom::glam::{DMat4, DVec3, Quat, Vec3};
use lissom::*;
use std::sync::Arc;

const FORMATS: [Format; 3] = [Format::Glb, Format::Gltf, Format::Usda];

fn load(bytes: &[u8]) -> Arc<Rig> {
    let mut options = LoadOptions::default();
    options.keep_exact_keys = true;
    Rig::load(Source::Memory { name: "exported", bytes }, &options, &mut drop).unwrap()
}

fn round_trip(rig: &Rig, format: Format) -> Arc<Rig> {
    load(&to_bytes(rig, format, &ExportOptions::default(), &mut |it| panic!("{it:?}")).unwrap())
}

/// The corners of a mesh's triangles in Y-up metres, under the first clip.
fn corners(rig: &Arc<Rig>, mesh: usize, time: f64) -> Vec<Vec3> {
    let (clip, mut weights) = (&rig.clips()[0], vec![0.0; rig.blend_shape_names().len()]);
    rig.sample_blend_shapes(&playhead_at(rig, clip, time), &mut weights).unwrap();
    let (mut skin, mut places) =
        (Skin::new(rig, Default::default()).unwrap(), rig.meshes()[mesh].positions().to_vec());
    skin.update(&mut pose_at(rig, clip, time), &weights).unwrap();
    skin.vertices(mesh, SkinFrame::Current, Some(&mut places), None).unwrap();
    let indices = rig.meshes()[mesh].triangles().as_flattened();
    indices.iter().map(|&vertex| rig.placement().transform_point3(places[vertex as usize])).collect()
}

#[test]
fn meshes_shapes_and_every_kind_of_key_come_back() {
    let (mut options, mut random) = (RigOptions::default(), Random(2));
    (options.up_axis, options.metres_per_unit) = (UpAxis::Z, 0.5);
    options.node_transform = DMat4::from_translation(DVec3::X) * DMat4::from_rotation_z(0.5);
    let rig = Rig::new(arm().skeleton().clone(), options).unwrap();

    let mut skinned = MeshBuilder::new("skinned", [(); 3].map(|()| random.vector(1.0)));
    (skinned.corners, skinned.geometry_bind) = (vec![0, 1, 2], DMat4::from_rotation_x(1.0));
    skinned.influences =
        Influences::PerPoint { count: 2, joints: vec![0, 1, 1, 2, 2, 0], weights: vec![0.5; 6] };
    let targets =
        vec![ShapeTarget::new(0.5, [0], [Vec3::X]), ShapeTarget::new(1.0, [0, 2], [Vec3::Y, Vec3::Z])];
    skinned.blend_shapes = vec![BlendShapeKeys::new("a \"shape\"", targets)];
    // It has a bind pose of its own, and one corner stands still.
    let mut odd = skinned.clone();
    odd.joints = [Some(0), None, Some(2)]
        .map(|joint| MeshJoint {
            joint,
            inverse_bind: Some(DMat4::from_rotation_y(random.between(0.0, 3.0).into())),
        })
        .into();
    let rig = rig.with_meshes(&[skinned, odd].map(|mesh| mesh.build(rig.skeleton()).unwrap())).unwrap();

    let mut clip = swing(&[0.2, 0.7], &[10.0, 80.0]);
    clip.translations(1, Keys::cubic([0.0, 1.0], [Vec3::X, Vec3::Y], [[Vec3::Z; 2]; 2]))
        .scales(
            1,
            Keys::new([0.0, 0.45], [Vec3::ONE, Vec3::splat(2.0)]).with_interpolation(Interpolation::Step),
        )
        .rotations(
            2,
            Keys::new([0.0, 0.6, 0.6], [Quat::IDENTITY, Quat::IDENTITY, Quat::from_rotation_x(1.0)]),
        )
        .curve("a \"shape\"", Keys::new([0.0, 1.0], [0.0, 1.0]))
        .curve("speed", Keys::new([0.0, 1.0], [2.0, 4.0]));
    let source = with_clips(&rig, &[clip.keep_exact_keys(true).build().unwrap()]);

    for format in FORMATS {
        let copy = round_trip(&source, format);
        let clip = &copy.clips()[0];
        let mut curves = vec![0.0; clip.curve_names().len()];
        clip.sample_curves(0.5, &mut curves).unwrap();
        assert_eq!((clip.duration(), curves[clip.find_curve("speed").unwrap()]), (1.0, 3.0), "{format:?}");
        for (mesh, time) in
            [0.0, 0.31, 0.44, 0.46, 0.59, 0.61, 1.0].into_iter().flat_map(|time| [(0, time), (1, time)])
        {
            let (found, wanted) = (corners(&copy, mesh, time), corners(&source, mesh, time));
            assert_eq!(found.len(), 3);
            found.into_iter().zip(wanted).for_each(|(found, wanted)| assert_near(found, wanted, 2e-4));
        }
    }
}

#[test]
fn a_project_is_exported_trimmed_and_with_its_root_motion_back() {
    let mut walk = swing(&[0.0, 1.0], &[0.0, 90.0]);
    walk.translations(0, Keys::new([0.0, 1.0], [Vec3::ZERO, Vec3::Z * 2.0]));
    let folder = TempProject::new(&with_clips(&arm(), &[walk.keep_exact_keys(true).build().unwrap()]));
    folder.write("game.cook", "rig rig.lsr\nclip half from swing\ntrim 0 0.5\nroot_motion full");
    for (name, in_place) in [("a.glb", false), ("a.usda", false), ("a.GLTF", true)] {
        let mut options = ExportOptions::default();
        (options.clip, options.in_place) = (Some("ha*"), in_place);
        export(&folder.path("game.cook"), &folder.path(name), &Default::default(), &options, &mut drop)
            .unwrap();
        let rig = load(&std::fs::read(folder.path(name)).unwrap());
        assert_eq!((rig.clips().len(), rig.clips()[0].duration()), (1, 0.5));
        let hand = if in_place { Vec3::X * 2.0 } else { Vec3::new(2f32.sqrt(), 2f32.sqrt(), 1.0) };
        assert_near(place(&pose_at(&rig, &rig.clips()[0], 0.5), "Hand"), hand, 1e-4);
    }
    let to = |name| {
        export(
            &folder.path("game.cook"),
            &folder.path(name),
            &Default::default(),
            &Default::default(),
            &mut drop,
        )
    };
    assert_error_contains(to("a.fbx"), "must end in .glb, .gltf or .usda");
}

#[test]
fn an_additive_clip_is_written_over_the_rest_pose_with_a_warning() {
    let (rig, mut codes) = (arm(), Vec::new());
    let mut clip = ClipBuilder::new("push", &ARM);
    let clip = clip
        .translations(1, Keys::constant(Vec3::Y))
        .build()
        .unwrap()
        .to_additive(&rig, AdditiveReference::Given);
    let rig = with_clips(&rig, &[clip.unwrap()]);
    let copy =
        load(&to_bytes(&rig, Format::Glb, &Default::default(), &mut |it| codes.push(it.code)).unwrap());
    assert_near(place(&pose_at(&copy, &copy.clips()[0], 0.0), "Hand"), [2.0, 1.0, 0.0], 1e-6);
    assert_eq!(codes, [WarningCode::ClipNotExact]);
}

#[test]
fn names_that_usd_forbids_become_distinct_identifiers() {
    let rig = crate::synthetic::rig(&["1 a", "1 a/b.c", "1 a/b:c", "1 a/\"\n骨"], &[Transform::IDENTITY; 4]);
    let copy = round_trip(&rig, Format::Usda);
    assert!(copy.skeleton().joint_paths().eq(["_1_a", "_1_a/b_c", "_1_a/b_c_2", "_1_a/___"]));
    assert!(round_trip(&rig, Format::Glb).skeleton().has_same_joints(rig.skeleton()));
}
