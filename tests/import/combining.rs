//! Clip files whose skeleton or curves differ from the rig's.

use crate::generated::Glb;
use crate::scene::*;
use lissom::{LoadOptions, Source, WarningCode};
use serde_json::{Value, json};
use std::f32::consts::FRAC_1_SQRT_2 as HALF;

/// A locator, then hips with a leg of two bones. `leg` is the length of each.
fn character(leg: f32) -> Glb {
    let nodes = json!([
        {"name": "Root", "children": [1]},
        {"name": "Hips", "translation": [0, 2.0 * leg, 0], "children": [2]},
        {"name": "Thigh", "children": [3]},
        {"name": "Shin", "translation": [0, -leg, 0], "children": [4]},
        {"name": "Foot", "translation": [0, -leg, 0]},
    ]);
    Glb::new(json!({"nodes": nodes, "skins": [{"joints": [1, 2, 3, 4]}]}))
}

/// Adds keys at 0 and 1 s.
fn keyed(mut file: Glb, node: usize, path: &str, values: &[f32]) -> Glb {
    let shape = if path == "rotation" { "VEC4" } else { "VEC3" };
    let (times, values) = (file.floats("SCALAR", &[0.0, 1.0]), file.floats(shape, values));
    file.channel(node, path, "LINEAR", times, values);
    file
}

/// The hips travel as far as the leg is long, and the foot has keys.
fn walk(leg: f32) -> Glb {
    let file = keyed(character(leg), 1, "translation", &[0.0, 2.0 * leg, 0.0, 0.0, 2.0 * leg, 2.0 * leg]);
    keyed(file, 4, "translation", &[0.0, -leg, 0.0, 0.0, -leg, 0.0])
}

fn combined(rig: &[u8], clip: &[u8], set: impl FnOnce(&mut LoadOptions)) -> Loaded {
    let set = |options: &mut LoadOptions| {
        options.clip_files = vec![Source::from("clip")];
        set(options);
    };
    load_with(&[("rig", rig), ("clip", clip)], set).unwrap()
}

#[track_caller]
fn assert_foot(loaded: &Loaded, time: f64, expected: [f32; 3]) {
    let rig = &loaded.rig;
    assert_near(Posed::new(rig, Some(rig.find_clip("clip").unwrap()), time).position(rig, "Foot"), expected);
}

#[test]
fn a_locator_that_only_the_clip_file_moves_carries_the_rig() {
    let mut rig = character(0.5);
    rig.json["nodes"][0]["translation"] = json!([5, 0, 0]);
    let turning = keyed(character(0.5), 0, "rotation", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, HALF, HALF]);
    let mut clip = keyed(turning, 0, "translation", &[0.0, 0.0, 0.0, 0.0, 0.0, 4.0]);
    clip.json["nodes"][1]["translation"] = json!([0, 3, 0]);
    for has_skin in [true, false] {
        clip.json["skins"] = if has_skin { clip.json["skins"].take() } else { json!([]) };
        let loaded = combined(&rig.bytes(), &clip.bytes(), |_| {});
        assert_eq!((loaded.rig.skeleton().joint_count(), loaded.codes()), (4, vec![]));
        // The foot is 2 m above the locator, and goes round it on an arc.
        assert_foot(&loaded, 0.5, [-2.0 * HALF, 2.0 * HALF, 2.0]);
        assert_foot(&loaded, 1.0, [-2.0, 0.0, 4.0]);
    }
}

#[test]
fn other_bone_lengths_are_reported_and_rotations_only_keeps_the_rigs() {
    let (rig, clip) = (character(0.5).bytes(), walk(0.4).bytes());
    assert_eq!(combined(&rig, &walk(0.5).bytes(), |_| {}).codes(), []);
    let loaded = combined(&rig, &clip, |_| {});
    assert_eq!(loaded.codes(), [WarningCode::RestPoseDiffers]);
    assert_says(&loaded.warnings[0].message, "other lengths than the rig's, at 'Shin', 'Foot': retarget it");
    let package = load(&clip).unwrap().rig.to_package().unwrap();
    for clip in [clip, package] {
        assert_eq!(combined(&rig, &clip, |_| {}).codes(), [WarningCode::RestPoseDiffers]);
        let loaded = combined(&rig, &clip, |options| options.rotations_only = true);
        let foot = Posed::new(&loaded.rig, loaded.rig.clips().last(), 1.0).position(&loaded.rig, "Foot");
        assert_near(foot, [0.0, 0.0, 1.0]);
        assert_eq!(loaded.codes(), []);
    }
}

#[test]
fn other_joint_axes_are_reported_even_for_rotations_only() {
    let changes: [(Value, Value); 2] =
        [(json!([0, 0, 1, 0]), json!([0, 0.5, 0])), (json!([0, HALF, 0, HALF]), json!([0, -0.5, 0]))];
    for (rotation, offset) in changes {
        let mut clip = walk(0.5);
        (clip.json["nodes"][2]["rotation"], clip.json["nodes"][3]["translation"]) = (rotation, offset);
        let loaded =
            combined(&character(0.5).bytes(), &clip.bytes(), |options| options.rotations_only = true);
        assert_eq!(loaded.codes(), [WarningCode::RestPoseDiffers]);
        assert_says(&loaded.warnings[0].message, "other axes than the rig's, at 'Thigh'");
    }
}

#[test]
fn an_unmatched_joint_is_listed_by_its_short_name() {
    let mut clip = walk(0.5);
    clip.json["nodes"][4]["name"] = json!("Paw");
    assert_says(
        &combined(&character(0.5).bytes(), &clip.bytes(), |_| {}).warnings[0].message,
        "joints: 'Paw'",
    );
}

#[test]
fn curves_match_blend_shapes_by_the_map_and_the_rules() {
    let [rig, clip] = ["bulgeLeft", "Face.Bulge_L"].map(|name| ARM_GLTF.replace("Bulge", name));
    let curves = |set: fn(&mut LoadOptions)| {
        let loaded = combined(rig.as_bytes(), clip.as_bytes(), set);
        let names = String::from_iter(loaded.rig.find_clip("clip").unwrap().curve_names());
        (names, String::from_iter(loaded.warnings.into_iter().map(|warning| warning.message)))
    };
    let (names, warning) = curves(|_| {});
    assert_eq!(names, "Face.Bulge_L");
    assert_says(&warning, "drive no blend shape: 'Face.Bulge_L'");
    assert_says(&warning, "ignore punctuation, ignore case, match leaf names");
    let by_map = curves(|options| options.name_rules.map.push(("Face.Bulge_L".into(), "bulgeLeft".into())));
    let by_rules = curves(|options| {
        let rules = &mut options.name_rules;
        (rules.ignore_punctuation, rules.ignore_case, rules.match_leaf_names) = (true, true, true);
    });
    assert_eq!([by_map, by_rules], [(); 2].map(|()| ("bulgeLeft".into(), String::new())));
}
