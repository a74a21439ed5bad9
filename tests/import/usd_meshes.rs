//! USD's primvars and blend shapes. `references/usd_skins.py` compares more of them with Pixar's reader.

use crate::scene::*;
use lissom::glam::Vec2;
use lissom::{SkinningMethod, WarningCode};

const POINTS: &str = "point3f[] points = [(2, 1, 0)]";
const QUAD: &str = "point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    int[] faceVertexCounts = [3, 3]\nint[] faceVertexIndices = [0, 1, 2, 0, 2, 3]\n";

#[test]
fn a_rigid_mesh_has_its_geometry_bind_once() {
    let Loaded { rig, .. } = load(ARM).unwrap();
    assert!(rig.meshes()[0].is_rigid());
    assert_near(Posed::new(&rig, rig.default_clip(), 0.5).vertices[0][0], [0.0, 3.0, 3.0]);
}

#[test]
fn indexed_uvs_split_a_seam_and_a_left_handed_face_is_turned() {
    let more = r#"texCoord2f[] primvars:paint = [(0, 0), (0.5, 1)] (interpolation = "faceVarying")
        int[] primvars:paint:indices = [0, 0, 0, 1, 0, 0]
        normal3f[] normals = [(0, 3, 0), (0, 3, 0)] (interpolation = "uniform")
        uniform token orientation = "leftHanded"
        uniform token primvars:skel:skinningMethod = "dualQuaternion""#;
    let Loaded { rig, .. } = load(arm_with(POINTS, &format!("{QUAD}{more}"))).unwrap();
    let mesh = &rig.meshes()[0];
    assert_eq!((mesh.triangles(), mesh.source_points()), (&[[0, 2, 1], [4, 3, 2]][..], &[0, 1, 2, 3, 0][..]));
    assert_eq!((mesh.uvs()[4], mesh.method()), (Vec2::new(0.5, 1.0), SkinningMethod::DualQuaternion));
    assert_near(mesh.normals()[3], [0.0, 1.0, 0.0]);
}

#[test]
fn a_mesh_has_its_own_joint_order_and_in_betweens() {
    let more = r#"uniform token[] skel:joints = ["Shoulder/Hand", "Shoulder"]
        uniform token[] skel:blendShapes = ["Bulge"]
        rel skel:blendShapeTargets = </Arm/Skin/Shape>
        def BlendShape "Shape" {
            uniform vector3f[] offsets = [(0, 0, 1)]
            uniform uint[] pointIndices = [2]
            uniform vector3f[] inbetweens:swell = [(0, 0, 9)] (weight = 0.5)
        }"#;
    let Loaded { rig, .. } = load(arm_with(POINTS, &format!("{QUAD}{more}"))).unwrap();
    assert_eq!(Vec::from_iter(rig.meshes()[0].joint_map()), [Some(1), Some(0)]);
    let depths = [0.25, 0.5, 0.75].map(|time| Posed::new(&rig, rig.default_clip(), time).vertices[0][2].z);
    assert_near(depths.into(), [7.5, 12.0, 8.0]);
}

#[test]
fn an_invalid_mesh_is_left_out_with_its_fault() {
    let loaded = load(arm_with("jointIndices = [1]", "jointIndices = [-1]")).unwrap();
    loaded.assert_raises();
    assert_eq!((loaded.codes(), loaded.rig.meshes().len()), (vec![WarningCode::MeshSkipped], 0));
    assert_says(&loaded.warnings[0].message, "'/Arm/Skin'");
}
