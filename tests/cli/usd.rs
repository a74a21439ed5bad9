use crate::{assert_fails, lissom};
use serde_json::{Value, json};

fn json_of(arguments: &str) -> Value {
    let run = lissom(arguments);
    assert_eq!(run.code, 0, "{}", run.stderr);
    serde_json::from_str(&run.stdout).unwrap()
}

#[test]
fn sample_prints_matrices_at_clamped_times() {
    let reply = json_of("sample arm.usdc --skeleton /Arm/Bones --time -1,0.5,9 --json");
    assert_eq!((&reply["joints"], &reply["duration"]), (&json!(["Shoulder", "Shoulder/Hand"]), &json!(1.0)));
    assert_eq!(reply["placement"][0], 1.0);
    let position = |frame: usize, kind: &str| {
        [12, 13, 14]
            .map(|index| (reply["frames"][frame][kind][1][index].as_f64().unwrap() * 1e3).round() / 1e3)
    };
    assert_eq!(
        [0, 1, 2].map(|frame| position(frame, "model")),
        [[2.0, 1.0, 0.0], [0.0, 3.0, 0.0], [-2.0, 1.0, 0.0]]
    );
    assert_eq!(position(0, "skinning"), [0.0, 0.0, 3.0]);
}

#[test]
fn sample_prints_a_table_without_json() {
    let run = lissom("sample arm.usda --clip-file nested.usdz --clip nested --time 0");
    assert!(run.stdout.ends_with("2.00000      1.00000      0.00000  Shoulder/Hand\n"), "{}", run.stdout);
}

#[test]
fn an_unknown_name_lists_the_known_ones() {
    assert_fails("sample arm.usda --clip walk --time 0", 1, "the rig has arm");
    assert_fails("info arm.usda --skeleton /Bones", 1, "'/Arm/Bones'");
}

#[test]
fn info_describes_the_rig_and_warns_on_standard_error() {
    let run = lissom("info arm.usda --clip-file gone.usda");
    for line in
        ["Joints: 2\n    0  Shoulder\n    1    Hand\n", "arm    1.000 s", "curves: Bulge", "at rest: Hand\n"]
    {
        assert!(run.stdout.contains(line), "{}", run.stdout);
    }
    assert_eq!(
        (run.code, run.stderr.as_str()),
        (0, "warning: skipped the clip file gone.usda: file not found\n")
    );
}

#[test]
fn info_prints_json() {
    let reply = json_of("info arm.usda --clip-file arm.usdc --json");
    assert_eq!(reply["skeleton"]["parents"], json!([null, 0]));
    assert_eq!(reply["skeleton"]["geometry_bind"][14], 3.0);
    assert_eq!(reply["clips"][1]["name"], "arm_2");
    assert_eq!(reply["clips"][0]["binding"]["undriven_joints"], json!(["Shoulder/Hand"]));
    assert_eq!(reply["warnings"][0]["code"], "ClipRenamed");
}

#[cfg(all(feature = "gltf", feature = "fbx"))]
#[test]
fn sample_converts_and_prints_skinned_vertices() {
    let flags = "--to-unit 0.5 --to-up z --to-left-handed --max-influences 1 --time 0.5 --json --meshes";
    let reply = json_of(&format!("sample arm.glb --clip-file arm_binary.fbx --clip arm_binary {flags}"));
    assert_eq!(
        reply["meshes"],
        json!([{"name": "Skin", "triangles": [[0, 2, 1]], "source_points": [0, 1, 2]}])
    );
    let corner = [0, 1, 2].map(|axis| reply["frames"][0]["vertices"][0][2][axis].as_f64().unwrap().round());
    assert_eq!(corner, [-2.0, 1.0, 6.0]);
}

#[test]
fn the_options_of_a_load_are_flags() {
    let info =
        json_of("info arm.usda --map-joint Shoulder=Hand --name-rules ignore-case,match-leaf-names --json");
    assert_eq!(info["clips"][0]["binding"]["undriven_joints"], json!(["Shoulder"]));
    assert_eq!(info["meshes"][0]["vertex_count"], 1);
    assert_eq!(json_of("info arm.usda --skip-meshes --json")["meshes"], json!([]));
    assert_fails("info arm.usda --limit joints=1", 1, "more than 1 joints");
    assert_fails("info arm.usda --variant pace=slow", 1, "no variant 'pace=slow'");
    for flags in ["--limit bones=1", "--variant slow", "--to-unit 0", "--name-rules guess"] {
        assert_fails(&format!("info arm.usda {flags}"), 2, "invalid value");
    }
}

#[test]
fn view_refuses_a_page_that_it_cannot_or_must_not_write() {
    assert_fails("view arm.usda -o ./arm.usda", 1, "would overwrite an input");
    assert_fails("view arm.usda -o gone/arm.html", 1, "cannot write gone/arm.html");
}
