//! USD properties: those that a rig does not read cannot fail it, and those that it reads take any form.

use crate::scene::*;

const POINTS: &str = "point3f[] points = [(2, 1, 0)]";

fn with_mesh_line(line: &str) -> Loaded {
    let loaded = load(arm_with(POINTS, &format!("{line}\n{POINTS}")))
        .unwrap_or_else(|error| panic!("{line}: {error}"));
    assert_eq!(loaded.warnings, [], "{line}");
    loaded
}

fn vertex(loaded: &Loaded, time: f64) -> lissom::glam::Vec3 {
    Posed::new(&loaded.rig, loaded.rig.default_clip(), time).vertices[0][0]
}

#[test]
fn what_is_not_read_cannot_fail_a_load() {
    for line in [
        "asset inputs:file.timeSamples = { 0: @open.png@, 12: @@@sh@ut\\@@@.png@@@ }",
        "float gain.timeSamples = { 0: inf, 1: -inf, 2: nan }",
        "int64 big = 99999999999999999999999",
        "float sign = +1.5",
        "string note = \"\"\"say \\\"hi\\\"\"\"\"",
        "pathExpression set = \"/A//B*\"",
        "int[] other = edit [append 1; write 2 to [0]]",
        "float muted = AnimationBlock",
        "color3f[] primvars:色.timeSamples = { 0: [(1, 1)] }",
        "opaque port.connect = </A.b>",
        "rel 材質 = </A> (bindMaterialAs = \"weakerThanDescendants\")",
        "reorder rel others = [</A>, </B>]",
        "def Mesh \"Prop\" { point3f[] points = edit [append (0, 0, 0)] }",
        "def Studio.Gizmo \"Off\" (active = False; instanceable = 0; weight = @a@) {}",
        "def \"Copy\" (references = </Arm/Raise> (customData = { uint[] a = [1] }); active = no) {}",
        "def \"Choice\" (variants = { string 色 = \"赤\" }) {}",
    ] {
        with_mesh_line(line).assert_raises();
    }
}

#[test]
fn a_binary_layer_may_have_array_edits_and_an_empty_payload() {
    let loaded = load(include_bytes!("../fixtures/arm_edits.usdc")).unwrap();
    loaded.assert_raises();
    assert_eq!(loaded.warnings, []);
}

#[test]
fn a_name_outside_ascii_is_read() {
    let loaded = with_mesh_line(
        "uniform token[] skel:blendShapes = [\"Bulge\"]\nrel skel:blendShapeTargets = </Arm/Skin/Bulge>
        def BlendShape \"Bulge\" {\nvector3f[] offsets = [(0, 0, 1)]
        vector3f[] inbetweens:半 = [(0, 0, 5)] (weight = 0.5)\n}",
    );
    assert_near(vertex(&loaded, 0.5), [0.0, 3.0, 8.0]);
    let moved =
        "float3 xformOp:translate:é = (7, 0, 0)\nuniform token[] xformOpOrder = [\"xformOp:translate:é\"]";
    assert_eq!(load(arm_with(BINDING, moved)).unwrap().rig.node_transform().w_axis.x, 7.0);
}

#[test]
fn a_time_sample_stands_in_for_a_missing_default() {
    let sampled = |line: &str| match line.split_once(" = ") {
        Some((name, value)) if name.contains("Transform") || name.ends_with("joints") => {
            format!("{name}.timeSamples = {{ 3: {value} }}\n")
        }
        _ => format!("{line}\n"),
    };
    let loaded = load(String::from_iter(ARM.lines().map(sampled))).unwrap();
    assert_near(vertex(&loaded, 0.5), [0.0, 3.0, 3.0]);
    assert_eq!(loaded.warnings, []);
}
