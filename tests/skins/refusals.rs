use crate::meshes::with_mesh;
use crate::synthetic::{Random, arm, rest_pose};
use crate::*;
use lissom::glam::{DMat4, Vec2};

#[track_caller]
fn refused(reason: &str, damage: impl FnOnce(&mut MeshBuilder)) {
    let mut mesh = square();
    mesh.influences = Influences::Rigid { joints: vec![0], weights: vec![1.0] };
    mesh.blend_shapes = vec![BlendShapeKeys::new("up", vec![ShapeTarget::new(1.0, [1], [Vec3::Y])])];
    built(&mesh);
    damage(&mut mesh);
    let message = mesh.build(arm().skeleton()).unwrap_err().to_string();
    assert!(message.starts_with("mesh 'square") && message.contains(reason), "{message}");
}

#[test]
fn faults_of_the_surface() {
    refused("holds a NUL", |mesh| mesh.name.push('\0'));
    refused("no points", |mesh| mesh.points.clear());
    refused("point 2 is not finite", |mesh| mesh.points[2].x = f32::NAN);
    refused("corner 1 names point 4, but there are 4", |mesh| mesh.corners[1] = 4);
    refused("4 corners are not whole triangles", |mesh| mesh.face_sizes.clear());
    refused("add up to 4294967299", |mesh| mesh.face_sizes.push(u32::MAX));
    refused("3 normals for 4 corners", |mesh| mesh.normals = MeshAttribute::PerCorner(vec![Vec3::Z; 3]));
    refused("2 UVs for 1 faces", |mesh| mesh.uvs = MeshAttribute::PerFace(vec![Vec2::ZERO; 2]));
    refused("UV 0 is not finite", |mesh| mesh.uvs = MeshAttribute::PerPoint(vec![Vec2::INFINITY; 4]));
    refused("1 source points for 4 points", |mesh| mesh.source_points = vec![0]);
}

#[test]
fn faults_of_the_binding() {
    let rigid = |joints: &[u32], weights: &[f32]| Influences::Rigid {
        joints: joints.into(),
        weights: weights.into(),
    };
    refused("bound to joint 3, but there are 3", |mesh| mesh.influences = rigid(&[3], &[1.0]));
    refused("2 weights for 1 joint indices", |mesh| mesh.influences = rigid(&[0], &[0.5, 0.5]));
    refused("weight 0 is not finite", |mesh| mesh.influences = rigid(&[0], &[f32::NAN]));
    refused("too large to add", |mesh| mesh.influences = rigid(&[0, 0], &[f32::MAX; 2]));
    for count in [0, 2, usize::MAX] {
        let influences = Influences::PerPoint { count, joints: vec![0; 4], weights: vec![1.0; 4] };
        refused("4 joint indices for 4 points", |mesh| mesh.influences = influences);
    }
    let listed = Influences::Listed { points: vec![9], joints: vec![0], weights: vec![1.0] };
    refused("influence 0 names point 9", |mesh| mesh.influences = listed);
    refused("entry 0 of its joint map is joint 3", |mesh| mesh.joints = vec![3.into()]);
    refused("65536 entries", |mesh| mesh.joints = vec![0.into(); 65_536]);
    let nan = MeshJoint { joint: None, inverse_bind: Some(DMat4::NAN) };
    refused("inverse bind 0 is not finite", |mesh| mesh.joints = vec![nan]);
    refused("transposed", |mesh| mesh.geometry_bind.x_axis.w = 2.0);
    refused("max_influences is 257", |mesh| mesh.max_influences = 257);
}

#[test]
fn faults_of_blend_shapes() {
    let of_target = |reason, damage: fn(&mut ShapeTarget)| {
        refused(reason, |mesh| damage(&mut mesh.blend_shapes[0].targets[0]));
    };
    of_target("'up' at weight 0: its weight must be", |target| target.weight = 0.0);
    of_target("offset 0 names point 4", |target| target.indices[0] = 4);
    of_target("1 offsets for 4 points", |target| target.indices.clear());
    of_target("0 offsets for 1 point indices", |target| target.offsets.clear());
    of_target("2 normal offsets for 1 offsets", |target| target.normal_offsets = vec![Vec3::X; 2]);
    of_target("offset 0 is not finite", |target| target.offsets[0] = Vec3::NAN);
    refused("two targets at weight 1", |mesh| mesh.blend_shapes[0].targets.extend_from_within(..));
    refused("name of blend shape 0 is empty", |mesh| mesh.blend_shapes[0].name.clear());
    refused("default weight", |mesh| mesh.blend_shapes[0].default_weight = f32::NAN);
}

#[test]
fn a_small_input_that_would_make_a_huge_table_is_refused() {
    refused("60000 influences on 2000 vertices are too many", |mesh| {
        mesh.points.resize(2000, Vec3::ZERO);
        mesh.joints = vec![0.into(); 60_000];
        mesh.influences = Influences::Rigid { joints: (0..60_000).collect(), weights: vec![1.0; 60_000] };
    });
}

#[test]
fn a_mesh_and_a_skin_fit_equal_joints_and_no_others() {
    let (twin, stranger) = (arm(), Random(1).rig(3));
    let mesh = [built(&square())];
    assert_eq!(twin.with_meshes(&mesh).unwrap().meshes().len(), 1);
    assert!(twin.meshes().is_empty());
    assert_eq!(stranger.with_meshes(&mesh).unwrap_err(), Error::MeshOfOtherRig { mesh: "square".into() });
    let mut skin = Skin::new(&with_mesh(&arm(), &square()), SkinOptions::default()).unwrap();
    assert_eq!(skin.update(&mut rest_pose(&twin), &[]), Ok(()));
    assert_eq!(skin.update(&mut rest_pose(&stranger), &[]), Err(Error::WrongRig { what: "skin" }));
}

#[test]
fn one_short_buffer_leaves_the_other_unwritten() {
    let mut skin = Skin::new(&with_mesh(&arm(), &square()), SkinOptions::default()).unwrap();
    let (mut positions, mut duals) = ([Vec3::MAX; 4], [[9.0; 8]]);
    assert!(skin.vertices(0, SkinFrame::Current, Some(&mut positions), Some(&mut [Vec3::ZERO; 3])).is_err());
    assert!(skin.dual_quaternions(Palette::Mesh(0), SkinFrame::Current, &mut duals, Some(&mut [])).is_err());
    assert_eq!((positions, duals), ([Vec3::MAX; 4], [[9.0; 8]]));
}
