//! VRM avatars and animations, made of the glTF arm.

use crate::generated::Glb;
use crate::gltf::{arm_where, paths};
use crate::scene::*;
use lissom::glam::Vec3;
use lissom::{Convention, Rig, Source};
use serde_json::json;
use std::sync::Arc;

fn version_1(is_binary: bool) -> String {
    let binds = [0.5, 0.25].map(|weight| json!({"node": 2, "index": 0, "weight": weight}));
    arm_where(|arm| {
        arm["extensions"]["VRMC_vrm"] = json!({
            "humanoid": {"humanBones": {"hips": {"node": 1}, "leftThumbMetacarpal": {"node": 0}, "head": {"node": 99}}},
            "expressions": {"preset": {"happy": {"morphTargetBinds": binds, "isBinary": is_binary}}},
        });
    })
}

fn version_0() -> String {
    let binds = json!([{"mesh": 0, "index": 0, "weight": 75}]);
    arm_where(|arm| {
        arm["extensions"]["VRM"] = json!({
            "humanoid": {"humanBones": [{"bone": "hips", "node": 1}, {"bone": "leftThumbProximal", "node": 0}]},
            "blendShapeMaster": {"blendShapeGroups": [{"name": "Smile", "presetName": "joy", "binds": binds}]},
        });
    })
}

/// Over one second `happy` goes from 0 to 1, and the gaze turns left by a right angle.
fn animation() -> Vec<u8> {
    let mut file = Glb::new(json!({
        "nodes": [{"name": "Shoulder", "children": [1]}, {"name": "Hand"}, {"name": "Face"}, {"name": "Eyes"}],
        "extensions": {"VRMC_vrm_animation": {
            "humanoid": {"humanBones": {"hips": {"node": 0}, "spine": {"node": 1}}},
            "expressions": {"preset": {"happy": {"node": 2}}},
            "lookAt": {"node": 3},
        }},
    }));
    let times = file.floats("SCALAR", &[0.0, 1.0]);
    let weights = file.floats("VEC3", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    let gaze = file.floats("VEC4", &[0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0]);
    file.channel(2, "translation", "LINEAR", times, weights);
    file.channel(3, "rotation", "LINEAR", times, gaze);
    file.bytes()
}

fn bones(rig: &Arc<Rig>) -> Vec<(&str, usize)> {
    rig.skeleton().humanoid_bones().collect()
}

#[test]
fn the_humanoid_table_has_the_names_of_version_1_and_survives_conversion_and_packaging() {
    for text in [version_0(), version_1(false)] {
        let rig =
            load_with(&[("a", text)], |options| options.convert = Some(Convention::default())).unwrap().rig;
        for rig in [load(rig.to_package().unwrap()).unwrap().rig, rig] {
            assert_eq!(bones(&rig), [("hips", 0), ("leftThumbMetacarpal", 1)]);
            assert_eq!(rig.skeleton().find_joint("leftThumbMetacarpal"), Ok(1));
        }
    }
    assert_eq!(bones(&load(ARM_GLTF).unwrap().rig), []);
}

#[test]
fn version_0_is_turned_to_face_forward() {
    let facing = |text: String| load(text).unwrap().rig.placement().transform_vector3(Vec3::NEG_Z);
    assert_eq!([version_0(), version_1(false)].map(facing), [Vec3::Z, Vec3::NEG_Z]);
}

#[test]
fn an_animations_expressions_and_gaze_are_curves_and_not_joints() {
    let loaded = load(animation()).unwrap();
    assert_eq!((paths(&loaded), bones(&loaded.rig).len()), (vec!["Shoulder", "Shoulder/Hand"], 2));
    let (clip, mut values) = (loaded.rig.default_clip().unwrap(), [0.0; 3]);
    clip.sample_curves(0.5, &mut values).unwrap();
    assert_eq!(Vec::from_iter(clip.curve_names()), ["happy", "lookAtYaw", "lookAtPitch"]);
    assert_near(values.into(), [0.5, std::f32::consts::FRAC_PI_4, 0.0]);
}

#[test]
fn an_expression_moves_the_morph_targets_that_it_binds() {
    for (avatar, expected) in
        [(version_0(), [0.3, 0.6]), (version_1(false), [0.3, 0.6]), (version_1(true), [0.0, 0.75])]
    {
        let files = [("avatar", avatar.into_bytes()), ("clip", animation())];
        let rig = load_with(&files, |options| options.clip_files = vec![Source::from("clip")]).unwrap().rig;
        let bulge = |time| Posed::new(&rig, rig.find_clip("clip").ok(), time).vertices[0][2].z.abs();
        assert_near(Vec3::new(bulge(0.4), bulge(0.8), 0.0), [expected[0], expected[1], 0.0]);
    }
}

#[test]
fn spring_bones_are_joints_where_there_is_no_skin() {
    let springs = json!({"springs": [{"joints": [{"node": 0}, {"node": 1}]}]});
    let nodes = json!([{"name": "A", "children": [1]}, {"name": "B"}, {"name": "Collider"}]);
    let file = Glb::new(json!({"nodes": nodes, "extensions": {"VRMC_springBone": springs}}));
    assert_eq!(paths(&load(file.bytes()).unwrap()), ["A", "A/B"]);
}
