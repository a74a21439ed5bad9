//! The skeleton, its placement and its bindings.

use crate::scene::*;
use lissom::glam::{DMat4, DVec3, Vec3};
use lissom::{Error, Pose, UpAxis, WarningCode};

const API: &str = r#"prepend apiSchemas = ["SkelBindingAPI"]"#;

#[test]
fn a_missing_rest_or_bind_pose_is_derived_from_the_other() {
    for missing in ["restTransforms", "bindTransforms"] {
        let loaded = load(arm_without(missing)).unwrap();
        assert_eq!(loaded.codes(), [WarningCode::PoseDerived]);
        let skeleton = loaded.rig.skeleton();
        assert_near(skeleton.rest_pose()[1].translation, [2.0, 0.0, 0.0]);
        assert_near(skeleton.inverse_binds()[1].w_axis.truncate().as_vec3(), [-2.0, -1.0, 0.0]);
    }
}

#[test]
fn a_mirrored_rest_pose_is_kept_and_a_sheared_one_is_reported() {
    let with_x_axis = |axis: &str| {
        let text = arm_with("restTransforms = [((1, 0, 0, 0)", &format!("restTransforms = [({axis}"));
        load(text.replace(BINDING, "")).unwrap()
    };
    let mirrored = with_x_axis("(-3, 0, 0, 0)");
    mirrored.assert_hand(0.0, [-6.0, 1.0, 0.0]);
    assert_near(mirrored.hand(0.0).transform_vector3(Vec3::ONE), [-3.0, 1.0, 1.0]);
    assert_eq!(mirrored.codes(), []);
    assert_eq!(with_x_axis("(1, 0.5, 0, 0)").codes(), [WarningCode::PoseDerived]);
}

#[test]
fn an_invalid_skeleton_fails_the_load() {
    let joints = |list: &str| arm_with(r#""Shoulder", "Shoulder/Hand""#, list);
    let fault = |list| load(joints(list)).unwrap_err().cause().clone();
    assert!(matches!(fault(r#""a/b", "a""#), Error::ParentAfterChild { .. }));
    assert!(matches!(fault(r#""a", "b", "c""#), Error::CountMismatch { joints: 3, found: 2, .. }));
    let skipping = joints(r#""Shoulder", "Shoulder/Elbow/Hand""#);
    load(&skipping).unwrap().assert_raises();
    let strict = load_with(&[("a", skipping)], |options| options.strict_parents = true);
    assert!(matches!(strict.unwrap_err().cause(), Error::MissingParent { .. }));
}

#[test]
fn a_skeleton_may_have_no_joints() {
    let text = ["joints = [\"Shoulder\", ", "bindTransforms", "restTransforms"];
    let lines = ARM.lines().filter(|line| !text.iter().any(|word| line.contains(word)));
    let loaded = load(lines.collect::<Vec<_>>().join("\n")).unwrap();
    assert_eq!(loaded.rig.skeleton().joint_count(), 0);
    let mut weight = [0.0];
    loaded.rig.default_clip().unwrap().sample_curves(0.25, &mut weight).unwrap();
    assert_eq!(weight, [0.25]);
}

#[test]
fn the_skeleton_that_a_mesh_binds_is_preferred_and_an_option_picks_another() {
    let text = arm_with("def SkelRoot", "def Skeleton \"Spare\" {}\ndef SkelRoot");
    let joints = |path| {
        load_with(&[("a", &text)], |options| options.skeleton = path)
            .map(|loaded| loaded.rig.skeleton().joint_count())
    };
    assert_eq!((joints(None), joints(Some("/Spare"))), (Ok(2), Ok(0)));
    assert_says(joints(Some("/Typo")).unwrap_err(), "'/Spare', '/Arm/Bones'");
}

#[test]
fn z_up_centimetres_land_where_y_up_metres_do() {
    let twin = arm_with("metersPerUnit = 1", "")
        .replace("\"Y\"", "\"Z\"")
        .replace(BINDING, "")
        .replace("(0, 1, 0, 1)", "(0, 0, 100, 1)")
        .replace("(2, 0, 0, 1)", "(200, 0, 0, 1)");
    for (text, up, unit) in [(ARM, UpAxis::Y, 1.0), (&twin, UpAxis::Z, 0.01)] {
        let loaded = load(text).unwrap();
        assert_eq!((loaded.rig.up_axis(), loaded.rig.metres_per_unit()), (up, unit));
        assert_near((loaded.rig.placement() * loaded.hand(0.0)).translation.into(), [2.0, 1.0, 0.0]);
    }
}

#[test]
fn transforms_above_the_skeleton_are_taken_at_the_first_key() {
    let body = r#"def Xform "Lost" {
        double3 xformOp:translate = (100, 0, 0)
        uniform token[] xformOpOrder = ["xformOp:translate"]
        def "A" (references = @arm.usda@ (offset = 5)) {
            double3 xformOp:translate.timeSamples = { 0: (0, 0, 0), 10: (0, 0, 8) }
            float3 xformOp:rotateXYZ = (90, 0, 90)
            float xformOp:scaleX = 2
            uniform token[] xformOpOrder =
                ["!resetXformStack!", "xformOp:translate", "xformOp:rotateXYZ", "!invert!xformOp:scaleX"]
        }
    }"#;
    let loaded = compose(&layer("metersPerUnit = 1", body), &[]);
    // (2, 3, 0) is scaled to (1, 3, 0), and turned to (1, 0, 3), then to (0, 1, 3).
    assert_near(loaded.rig.placement().transform_point3(Vec3::new(2.0, 3.0, 0.0)), [0.0, 1.0, 7.0]);
    assert_eq!(loaded.codes(), [WarningCode::ClipNotExact]);
}

#[test]
fn a_shared_geometry_bind_is_folded_into_the_palette() {
    let rig = load(ARM).unwrap().rig;
    assert_eq!(rig.geometry_bind(), DMat4::from_translation(DVec3::new(0.0, 0.0, 3.0)));
    let mut palette = [[0.0; 16]; 2];
    Pose::new(&rig, Default::default()).unwrap().skinning_matrices(&mut palette).unwrap();
    assert_eq!(palette[1][12..], [0.0, 0.0, 3.0, 1.0]);
}

#[test]
fn differing_geometry_binds_warn_or_fail() {
    let other = "def \"Hat\" (references = </Arm/Skin>) { matrix4d primvars:skel:geomBindTransform = \
        ((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 4, 1)) }\ndef Mesh";
    let text = arm_with("def Mesh", other);
    let loaded = load(&text).unwrap();
    assert_eq!(
        (loaded.codes(), loaded.rig.geometry_bind()),
        (vec![WarningCode::GeometryBindsDiffer], DMat4::IDENTITY)
    );
    let strict = load_with(&[("a", text)], |options| options.strict_geometry_bind = true);
    assert!(matches!(strict.unwrap_err().cause(), Error::GeometryBindsDiffer { .. }));
}

#[test]
fn a_binding_without_its_schema_plays_with_a_warning() {
    let loaded = load(ARM.replacen(API, "", 1)).unwrap();
    loaded.assert_raises();
    assert_eq!(loaded.codes(), [WarningCode::IrregularBinding]);
}

#[test]
fn the_nearest_opinion_binds_the_animation_even_an_empty_one() {
    let with_own = |own: &str| {
        load(arm_with(BINDING, own).replace("\"Arm\"\n{", &format!("\"Arm\" ({API}) {{\n{BINDING}"))).unwrap()
    };
    with_own("rel skel:animationSource").assert_raises();
    assert!(with_own("rel skel:animationSource = None").rig.default_clip().is_none());
    let astray = with_own("rel skel:animationSource = </Arm/Skin>");
    assert!(astray.rig.default_clip().is_none());
    assert_eq!(astray.codes(), [WarningCode::IrregularBinding]);
}
