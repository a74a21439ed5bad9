use crate::meshes::{METHODS, with_mesh};
use crate::synthetic::{arm, playhead_at, rest_pose, rig};
use crate::*;
use lissom::glam::DMat4;

fn shape(name: &str, offset: Vec3) -> BlendShapeKeys {
    BlendShapeKeys::new(name, vec![ShapeTarget::new(1.0, [0], [offset])])
}

fn point_with(shapes: Vec<BlendShapeKeys>) -> MeshBuilder {
    let mut mesh = MeshBuilder::new("/Face/Skin", [Vec3::ZERO]);
    mesh.blend_shapes = shapes;
    mesh
}

/// `UsdSkel.BlendShapeQuery` gives these positions too.
#[test]
fn a_shape_passes_through_its_in_betweens_and_carries_on_beyond_them() {
    let targets = [(1.0, Vec3::X * 8.0), (0.25, Vec3::Y * 4.0), (-0.5, Vec3::Z * 2.0)];
    let targets = targets.map(|(weight, offset)| ShapeTarget::new(weight, [], [offset]));
    let mut pose = rest_pose(&with_mesh(&arm(), &point_with(vec![BlendShapeKeys::new("s", targets.into())])));
    for (weight, position, shares) in [
        (-1.0, [0.0, 0.0, 4.0], [2.0, 0.0, 0.0]),
        (-0.25, [0.0, 0.0, 1.0], [0.5, 0.0, 0.0]),
        (0.0, [0.0; 3], [0.0; 3]),
        (0.125, [0.0, 2.0, 0.0], [0.0, 0.5, 0.0]),
        (0.25, [0.0, 4.0, 0.0], [0.0, 1.0, 0.0]),
        (0.625, [4.0, 2.0, 0.0], [0.0, 0.5, 0.5]),
        (1.0, [8.0, 0.0, 0.0], [0.0, 0.0, 1.0]),
        (1.75, [16.0, -4.0, 0.0], [0.0, -1.0, 2.0]),
    ] {
        let (mut skin, mut found) = (posed(&mut pose, &[weight], SkinningMethod::Linear), [f32::NAN; 3]);
        assert_near(&vertices(&mut skin, 0).0, &[position]);
        skin.target_weights(0, SkinFrame::Current, &mut found).unwrap();
        assert_eq!(found, shares, "at {weight}");
    }
}

#[test]
fn shapes_add_up_and_apply_before_the_geometry_bind_and_the_joints() {
    let mut mesh = bound(&[(Vec3::X, [(1, 1.0)])]);
    mesh.normals = MeshAttribute::PerPoint(vec![Vec3::Y]);
    mesh.geometry_bind = DMat4::from_scale([2.0; 3].into());
    let mut twice = ShapeTarget::new(1.0, [0, 0], [Vec3::X; 2]);
    twice.normal_offsets = vec![vec3(0.75, 0.0, 0.0); 2];
    let empty = BlendShapeKeys::new("empty", Vec::new());
    mesh.blend_shapes = vec![BlendShapeKeys::new("long", vec![twice]), empty, shape("out", Vec3::Z)];
    let mut pose = bent(&with_mesh(&arm(), &mesh), Vec3::Z, 90.0);
    for method in METHODS {
        let (positions, normals) = vertices(&mut posed(&mut pose, &[0.5, 1.0, -1.5], method), 0);
        assert_near(&positions, &[[1.0, 3.0, -3.0]]);
        assert_near(&normals, &[[-0.8, 0.6, 0.0]]);
    }
}

#[test]
fn curves_drive_shapes_by_name_across_meshes_on_a_rig_without_joints() {
    let mut blink = shape("blink", Vec3::Y);
    blink.default_weight = 0.25;
    let face = with_mesh(&rig(&[""; 0], &[]), &point_with(vec![shape("smile", Vec3::X), blink]));
    let face = with_mesh(&face, &point_with(vec![shape("jaw", Vec3::Y), shape("smile", Vec3::Z)]));
    assert!(face.blend_shape_names().eq(["smile", "blink", "jaw"]));
    assert_eq!(face.find_blend_shape("jaw"), Ok(2));
    assert_eq!((face.find_mesh("/Face/Skin"), face.find_mesh("Skin")), (Ok(0), Ok(0)));

    let (mut talk, mut sleep) = (ClipBuilder::new("talk", &[""; 0]), ClipBuilder::new("sleep", &[""; 0]));
    talk.curve("jaw", Keys::constant(0.5)).curve("other", Keys::constant(9.0));
    talk.curve("smile", Keys::new([0.0, 2.0], [0.0, 1.0]));
    sleep.curve("blink", Keys::constant(1.0));
    let clips = [talk, sleep].map(|clip| clip.build().unwrap());
    let face = face.with_clips(&clips, &mut |warning| panic!("{warning:?}"));
    let [talk, sleep] = [0, 1].map(|clip| playhead_at(&face, &face.clips()[clip], 1.5));

    let mut weights = [f32::NAN; 3];
    face.sample_blend_shapes(&talk, &mut weights).unwrap();
    assert_eq!(weights, [0.75, 0.25, 0.5]);
    face.mix_blend_shapes(&talk, &sleep, 1.0, &mut weights).unwrap();
    assert_eq!(weights, [0.0, 1.0, 0.0]);
    face.mix_blend_shapes(&talk, &sleep, 0.5, &mut weights).unwrap();
    assert_eq!(weights, [0.375, 0.625, 0.25]);

    let mut pose = rest_pose(&face);
    pose.blend(&talk, &sleep, 0.5).unwrap();
    for method in METHODS {
        let mut skin = posed(&mut pose, &weights, method);
        assert_near(&vertices(&mut skin, 0).0, &[[0.375, 0.625, 0.0]]);
        assert_near(&vertices(&mut skin, 1).0, &[[0.0, 0.25, 0.375]]);
        skin.update(&mut pose, &[]).unwrap();
        assert_near(&vertices(&mut skin, 0).0, &[[0.0, 0.25, 0.0]]);
    }
}
