//! glTF's nodes, keys and accessors.

use crate::generated::Glb;
use crate::scene::*;
use lissom::glam::{DMat4, Vec3};
use lissom::{Error, WarningCode};
use serde_json::{Value, json};

/// One node, with keys at 0 and 2 s.
fn keyed(path: &str, interpolation: &str, output: impl FnOnce(&mut Glb) -> usize) -> Glb {
    let mut file = Glb::new(json!({"nodes": [{"name": "Box"}]}));
    let (input, output) = (file.floats("SCALAR", &[0.0, 2.0]), output(&mut file));
    file.channel(0, path, interpolation, input, output);
    file
}

fn moving(interpolation: &str, values: &[f32]) -> Glb {
    keyed("translation", interpolation, |file| file.floats("VEC3", values))
}

pub fn arm_where(change: impl FnOnce(&mut Value)) -> String {
    let mut document = serde_json::from_str(ARM_GLTF).unwrap();
    change(&mut document);
    document.to_string()
}

pub fn paths(loaded: &Loaded) -> Vec<&str> {
    loaded.rig.skeleton().joint_paths().collect()
}

#[test]
fn step_linear_and_cubic_keys_move_a_node_that_has_no_skin() {
    let values = [0.0, 0.0, 0.0, 4.0, 0.0, 0.0];
    load(moving("STEP", &values).bytes()).unwrap().assert_hand(1.9, [0.0; 3]);
    load(moving("LINEAR", &values).bytes()).unwrap().assert_hand(0.5, [1.0, 0.0, 0.0]);
    // At a quarter the end weighs 5/32, and the tangents 9/64 and -3/64 of the span.
    let spline = [[9.0; 3], [0.0; 3], [0.0, 16.0, 0.0], [0.0, 0.0, 32.0], [32.0, 0.0, 0.0], [9.0; 3]];
    load(moving("CUBICSPLINE", spline.as_flattened()).bytes()).unwrap().assert_hand(0.5, [5.0, 4.5, -3.0]);
}

#[test]
fn a_cubic_rotation_takes_the_long_way_that_its_keys_give() {
    let spline = [
        [0.0; 4],
        [0.0, 0.0, 0.0, 1.0],
        [0.0, 0.0, 2.0, 0.0],
        [0.0, 0.0, -2.0, 0.0],
        [0.0, 0.0, 0.0, -1.0],
        [0.0; 4],
    ];
    let file = keyed("rotation", "CUBICSPLINE", |file| file.floats("VEC4", spline.as_flattened()));
    assert_near(load(file.bytes()).unwrap().hand(1.0).transform_vector3(Vec3::X), [-1.0, 0.0, 0.0]);
}

#[test]
fn steps_of_noise_do_not_keep_a_clip_from_being_packed() {
    let is_packed = |end: f32| {
        let rig = load(moving("STEP", &[1.0, 0.0, 0.0, end, 0.0, 0.0]).bytes()).unwrap().rig;
        rig.clips()[0].bind(rig.skeleton()).is_packed()
    };
    assert_eq!([1.000_000_1, 1.1].map(is_packed), [true, false]);
}

#[test]
fn quantised_and_interleaved_keys_are_read() {
    let file = keyed("rotation", "LINEAR", |file| {
        let shorts: [i16; 12] = [0, 0, 0, 32767, 7, 7, 0, 0, -23170, 23170, 7, 7];
        let view = file.view(shorts.map(i16::to_le_bytes).as_flattened());
        file.json["bufferViews"][view]["byteStride"] = json!(12);
        file.push("accessors", json!({"bufferView": view, "componentType": 5122, "normalized": true, "count": 2, "type": "VEC4"}))
    });
    assert_near(load(file.bytes()).unwrap().hand(2.0).transform_vector3(Vec3::X), [0.0, -1.0, 0.0]);
}

#[test]
fn a_sparse_accessor_overlays_its_view_or_zeros() {
    for (has_view, start) in [(true, 2.0), (false, 0.0)] {
        let mut file = moving("LINEAR", &[2.0; 6]);
        let (indices, values) = (file.view(&[1]), file.view([6f32.to_le_bytes(); 3].as_flattened()));
        let accessor = &mut file.json["accessors"][1];
        accessor["sparse"] = json!({"count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
        accessor.as_object_mut().unwrap().retain(|key, _| has_view || key != "bufferView");
        load(file.bytes()).unwrap().assert_hand(1.0, [start / 2.0 + 3.0; 3]);
    }
}

/// Two skins over Armature, of which one lists its joints child first, and a second character.
fn two_characters() -> Glb {
    Glb::new(json!({
        "nodes": [
            {"name": "a/b"}, {"translation": [0, 1, 0], "children": [0]}, {"name": "Leg"}, {"name": "Leg"},
            {"name": "Hips", "children": [1, 2, 3, 6]}, {"name": "Armature", "scale": [2, 2, 2], "children": [4]},
            {"name": "Lamp"}, {"name": "Tail"}, {"name": "Dog", "children": [7]},
        ],
        "skins": [{"joints": [0, 4]}, {"joints": [2, 3]}, {"joints": [7]}],
    }))
}

#[test]
fn the_skeleton_is_the_union_of_the_skins_with_the_nodes_between() {
    let loaded = load(two_characters().bytes()).unwrap();
    assert_eq!(paths(&loaded), ["Hips", "Hips/node_1", "Hips/node_1/a_b", "Hips/Leg", "Hips/Leg_2"]);
    assert_near(Posed::new(&loaded.rig, None, 0.0).position(&loaded.rig, "a_b"), [0.0, 2.0, 0.0]);
}

#[test]
fn an_option_picks_another_character() {
    let pick = |name| load_with(&[("a", two_characters().bytes())], |options| options.skeleton = Some(name));
    assert_eq!([paths(&pick("Dog").unwrap()), paths(&pick("/Dog/Tail").unwrap())], [["Tail"]; 2]);
    assert_says(pick("Cat").unwrap_err(), "at the top are 'Armature', 'Dog'");
}

#[test]
fn a_node_above_the_skeleton_is_a_joint_only_if_it_moves() {
    for (scale, root) in [(2.0, "Hips"), (3.0, "Armature")] {
        let mut file = two_characters();
        let (input, output) = (file.floats("SCALAR", &[1.0]), file.floats("VEC3", &[scale; 3]));
        file.channel(5, "scale", "LINEAR", input, output);
        let Loaded { rig, .. } = load(file.bytes()).unwrap();
        assert_eq!(rig.skeleton().joint_path(0), Some(root));
        assert_near(Posed::new(&rig, rig.default_clip(), 0.0).position(&rig, "a_b"), [0.0, scale, 0.0]);
    }
}

#[test]
fn a_mirror_on_one_axis_stays_under_an_animated_rotation() {
    let loaded = load(arm_where(|arm| arm["nodes"][1]["scale"] = json!([-1, 1, 1]))).unwrap();
    loaded.assert_hand(0.5, [0.0, -1.0, 0.0]);
}

#[test]
fn a_skin_with_binds_of_its_own_gets_a_palette_of_its_own() {
    let loaded = load(arm_where(|arm| {
        arm["skins"].as_array_mut().unwrap().push(json!({"joints": [0, 1]}));
        arm["nodes"].as_array_mut().unwrap().push(json!({"name": "Sleeve", "mesh": 0, "skin": 1}));
        let sleeve = arm["nodes"].as_array().unwrap().len() - 1;
        arm["scenes"][0]["nodes"].as_array_mut().unwrap().push(sleeve.into());
    }))
    .unwrap();
    let posed = Posed::new(&loaded.rig, None, 0.0);
    assert_near(posed.vertices[0][1], [2.0, 1.0, 0.0]);
    assert_near(posed.vertices[1][1], [4.0, 2.0, 0.0]);
    assert_eq!(
        (loaded.codes(), loaded.rig.geometry_bind()),
        (vec![WarningCode::GeometryBindsDiffer], DMat4::IDENTITY)
    );
    // Only the first node's weights are animated.
    assert_eq!(Vec::from_iter(loaded.rig.blend_shape_names()), ["Skin.Bulge", "Sleeve.Bulge"]);
}

#[test]
fn a_mesh_under_a_joint_goes_with_it_rigidly() {
    let Loaded { rig, .. } = load(arm_where(|arm| {
        arm["nodes"][0]["children"] = json!([2]);
        arm["nodes"][2] = json!({"mesh": 0, "translation": [0, 0, 5]});
    }))
    .unwrap();
    assert!(rig.meshes()[0].is_rigid());
    assert_near(Posed::new(&rig, rig.default_clip(), 1.0).vertices[0][2], [-4.0, -1.0, 6.0]);
}

#[test]
fn blend_shapes_load_without_joints() {
    let Loaded { rig, .. } = load(arm_where(|arm| {
        arm["skins"] = json!([]);
        arm["nodes"][2] = json!({"mesh": 0, "translation": [10, 0, 0], "weights": [0.25]});
        arm["animations"][0]["channels"].as_array_mut().unwrap().remove(0);
    }))
    .unwrap();
    assert_eq!(rig.skeleton().joint_count(), 0);
    assert_near(Posed::new(&rig, None, 0.0).vertices[0][2], [12.0, 2.0, 0.25]);
    assert_near(Posed::new(&rig, rig.default_clip(), 0.75).vertices[0][2], [12.0, 2.0, 0.75]);
}

#[test]
fn strips_and_fans_become_triangles_and_two_sets_of_weights_add_up() {
    for (mode, second) in [(5, [1, 3, 2]), (6, [2, 3, 0])] {
        let mut file =
            Glb::new(json!({"nodes": [{}, {"mesh": 0, "skin": 0}, {}], "skins": [{"joints": [0, 2]}]}));
        let points = file.floats("VEC3", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0]);
        let [first, other, weights] = [0, 1, 32].map(|byte| {
            let view = file.view(&[byte; 16]);
            file.push(
                "accessors",
                json!({"bufferView": view, "componentType": 5121, "count": 4, "type": "VEC4"}),
            )
        });
        let attributes = json!({"POSITION": points, "JOINTS_0": first, "WEIGHTS_0": weights, "JOINTS_1": other, "WEIGHTS_1": weights});
        file.push("meshes", json!({"primitives": [{"mode": mode, "attributes": attributes}]}));
        let Loaded { rig, .. } = load(file.bytes()).unwrap();
        assert_eq!(
            (rig.meshes()[0].triangles()[1], &rig.meshes()[0].joint_weights()[..2]),
            (second, &[0.5; 2][..])
        );
    }
}

#[test]
fn a_buffer_is_found_by_its_escaped_name() {
    let text = arm_where(|arm| arm["buffers"][0]["uri"] = json!("d%C3%A9j%C3%A0%20vu/a.bin"));
    let buffer = &ARM_GLB[ARM_GLB.windows(4).position(|word| word == b"BIN\0").unwrap() + 4..];
    let files = [("art/arm.gltf", text.as_bytes()), ("art/déjà vu/a.bin", buffer)];
    load_with(&files, |_| {}).unwrap().assert_raises();
    assert_says(load_with(&files[..1], |_| {}).unwrap_err(), "its buffer 'déjà vu/a.bin' is missing");
}

#[test]
fn a_pointer_to_a_node_animates_it() {
    let pointer = json!({"KHR_animation_pointer": {"pointer": "/nodes/1/rotation"}});
    let target = json!({"path": "pointer", "extensions": pointer});
    load(arm_where(|arm| arm["animations"][0]["channels"][0]["target"] = target)).unwrap().assert_raises();
}

#[test]
fn a_required_extension_is_named_unless_it_does_not_matter() {
    let requiring = |name: &str, used_in: &[&str]| {
        load(arm_where(|arm| {
            arm["extensionsRequired"] = json!([name]);
            arm["materials"] = json!([{}]);
            used_in.iter().for_each(|&list| arm[list][0]["extensions"] = json!({name: {}}));
        }))
    };
    for used_in in [&[][..], &["nodes"], &["materials", "meshes"]] {
        let error = requiring("STUDIO_secret", used_in).unwrap_err();
        assert!(
            matches!(error.cause(), Error::Unsupported(text) if text.contains("STUDIO_secret")),
            "{error}"
        );
    }
    requiring("STUDIO_secret", &["materials"]).unwrap().assert_raises();
    for name in ["KHR_texture_basisu", "ADOBE_materials_clearcoat_tint", "EXT_lights_ies"] {
        requiring(name, &["nodes"]).unwrap().assert_raises();
    }
}

#[test]
fn what_a_rig_does_not_need_cannot_fail_it() {
    let text = arm_where(|arm| {
        arm["materials"] = json!([{"alphaCutoff": "high"}]);
        let pointer = json!({"sampler": 1, "target": {"path": "pointer"}});
        arm["animations"][0]["channels"].as_array_mut().unwrap().push(pointer);
        arm["accessors"][0]["count"] = json!(99);
    });
    let loaded = load(text).unwrap();
    loaded.assert_raises();
    assert_eq!((loaded.codes(), loaded.rig.meshes().len()), (vec![WarningCode::MeshSkipped], 0));
}

#[test]
fn each_fault_is_named() {
    for (pointer, value, cause) in [
        ("/asset/version", json!("1.0"), "version 1.0"),
        ("/nodes/1/children", json!([1]), "cycle"),
        ("/nodes/2", json!({"children": [0]}), "node 0 has two parents"),
        ("/skins/0/joints/0", json!(7), "node 7, but has 3"),
        ("/accessors/5/count", json!(1), "inverse bind matrix 1"),
        ("/accessors/6/count", json!(u64::MAX), "accessor 6 does not fit"),
        ("/accessors/7/count", json!(2), "clip 'Raise' is malformed: the rotation of node 1 has 2 values"),
        ("/accessors/7/type", json!("VEC3"), "3 components where 4"),
        ("/bufferViews/7/byteLength", json!(9999), "cut short"),
        ("/buffers/0/uri", json!("data:;base64,!"), "data URI"),
    ] {
        assert_says(load(arm_where(|arm| *arm.pointer_mut(pointer).unwrap() = value)).unwrap_err(), cause);
    }
    assert_says(load("{}").unwrap_err(), "not glTF");
    let only_a_mesh = json!({"nodes": [{"mesh": 0}], "meshes": [{"primitives": []}]});
    assert!(matches!(load(Glb::new(only_a_mesh).bytes()).unwrap_err().cause(), Error::NoSkeleton(_)));
}
