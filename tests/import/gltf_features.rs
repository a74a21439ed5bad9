//! glTF's scenes, pointers, container and compression.

use crate::gltf::{arm_where, paths};
use crate::scene::*;
use serde_json::{Value, json};

fn mesh_names(loaded: &Loaded) -> Vec<&str> {
    loaded.rig.meshes().iter().map(|mesh| mesh.name()).collect()
}

fn add_node(arm: &mut Value, node: Value) -> usize {
    let nodes = arm["nodes"].as_array_mut().unwrap();
    nodes.push(node);
    nodes.len() - 1
}

#[test]
fn only_the_chosen_scene_is_loaded() {
    let two_scenes = |scene: usize| {
        arm_where(|arm| {
            let joints = ["A", "B"].map(|name| add_node(arm, json!({"name": name})));
            let mesh = add_node(arm, json!({"name": "Other", "mesh": 0, "skin": 1}));
            add_node(arm, json!({"name": "InNoScene", "mesh": 0, "skin": 0}));
            arm["skins"].as_array_mut().unwrap().push(json!({"joints": joints}));
            let scenes = arm["scenes"].as_array_mut().unwrap();
            scenes.extend([json!({"nodes": [mesh]}), json!({})]);
            arm["scene"] = json!(scene);
        })
    };
    let second = load(two_scenes(1)).unwrap();
    assert_eq!(
        (paths(&second), mesh_names(&second), second.clip_names()),
        (vec!["A", "B"], vec!["Other"], vec![])
    );
    assert_eq!(mesh_names(&load(two_scenes(0)).unwrap()), ["Skin"]);
    load_with(&[("a", two_scenes(1))], |options| options.skeleton = Some("Shoulder"))
        .unwrap()
        .assert_raises();
    // An empty scene leaves the whole file to choose from.
    load(two_scenes(2)).unwrap().assert_raises();
}

#[test]
fn a_mesh_follows_a_camera() {
    let loaded = load(arm_where(|arm| {
        let gun = add_node(arm, json!({"name": "Gun", "mesh": 0}));
        let camera = add_node(arm, json!({"name": "Eye", "camera": 0, "children": [gun]}));
        arm["scenes"][0]["nodes"].as_array_mut().unwrap().push(camera.into());
        arm["animations"][0]["channels"][0]["target"]["node"] = camera.into();
    }));
    let rig = loaded.unwrap().rig;
    // The corner at (2, 1, 0) turns by a right angle.
    assert_near(
        Posed::new(&rig, rig.default_clip(), 0.5).vertices[rig.find_mesh("Gun").unwrap()][1],
        [-1.0, 2.0, 0.0],
    );
}

#[test]
fn a_pointer_may_name_one_weight_of_a_node_or_a_mesh() {
    for (pointer, z) in
        [("/nodes/2/weights/1", 1.0), ("/meshes/0/weights/1", 1.0), ("/nodes/2/weights/0", 0.0)]
    {
        let loaded = load(arm_where(|arm| {
            let targets = arm["meshes"][0]["primitives"][0]["targets"].as_array_mut().unwrap();
            targets.insert(0, json!({}));
            let extensions = json!({"KHR_animation_pointer": {"pointer": pointer}});
            arm["animations"][0]["channels"][1]["target"] =
                json!({"path": "pointer", "extensions": extensions});
        }));
        let rig = loaded.unwrap().rig;
        assert!((Posed::new(&rig, rig.default_clip(), 1.0).vertices[0][2].z - z).abs() < 1e-5, "{pointer}");
    }
}

#[test]
fn integers_may_be_written_as_decimals() {
    fn widen(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(widen),
            Value::Object(entries) => entries.values_mut().for_each(widen),
            Value::Number(number) => *value = json!(number.as_f64()),
            _ => {}
        }
    }
    let text = arm_where(widen);
    assert_says(&text, "5126.0");
    load(text).unwrap().assert_raises();
    assert_says(load(arm_where(|arm| arm["nodes"][2]["mesh"] = json!(0.5))).unwrap_err(), "not valid glTF");
}

#[test]
fn unknown_chunks_are_skipped() {
    let json_end = 20 + u32::from_le_bytes(*ARM_GLB[12..].first_chunk().unwrap()) as usize;
    let extra = b"\x04\0\0\0XTRA1234";
    let mut bytes = [&ARM_GLB[..json_end], extra, &ARM_GLB[json_end..], extra].concat();
    let length = bytes.len() as u32;
    bytes[8..12].copy_from_slice(&length.to_le_bytes());
    load(bytes).unwrap().assert_raises();
}

#[test]
fn a_later_minimum_version_is_refused() {
    let needing =
        |version| load(arm_where(|arm| arm["asset"] = json!({"version": "2.1", "minVersion": version})));
    needing("2.0").unwrap().assert_raises();
    assert_says(needing("2.1").unwrap_err(), "minVersion is 2.1");
}

#[test]
fn compressed_files_play_as_the_plain_one() {
    let corners = |bytes: &[u8]| {
        let Loaded { rig, warnings } = load(bytes).unwrap();
        assert_eq!((warnings, rig.meshes()[0].triangles().len()), (vec![], 1));
        Posed::new(&rig, rig.default_clip(), 0.5).vertices.remove(0)
    };
    let plain = corners(ARM_GLB);
    let files: [&[u8]; 3] = [
        include_bytes!("../fixtures/arm_meshopt.glb"),
        include_bytes!("../fixtures/arm_meshopt_khr.glb"),
        include_bytes!("../fixtures/arm_draco.glb"),
    ];
    for found in files.map(corners) {
        for corner in &plain {
            assert!(found.iter().any(|other| other.distance(*corner) < 5e-3), "{corner} is not in {found:?}");
        }
    }
}
