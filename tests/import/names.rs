//! Name rules.

use crate::scene::*;
use lissom::{Clip, ClipBuilder, NameRules, Skeleton, Source, Transform, WarningCode};
use std::sync::Arc;

fn pair(rig: &[&str], clip: &[&str]) -> (Arc<Skeleton>, Arc<Clip>) {
    let skeleton =
        Skeleton::new(rig, &vec![Transform::IDENTITY; rig.len()], None, Default::default()).unwrap();
    (Arc::new(skeleton), ClipBuilder::new("clip", clip).build().unwrap())
}

fn matches(rig: &[&str], joints: &[&str], rules: &NameRules) -> Vec<Option<usize>> {
    let (skeleton, clip) = pair(rig, joints);
    let binding = clip.with_name_rules(rules).bind(&skeleton);
    (0..joints.len()).map(|joint| binding.rig_joint(joint)).collect()
}

fn every_rule() -> NameRules {
    let mut rules = NameRules::default();
    (rules.ignore_namespaces, rules.ignore_punctuation, rules.ignore_case, rules.match_leaf_names) =
        (true, true, true, true);
    rules
}

#[test]
fn the_fewest_rules_that_mend_a_binding_are_suggested() {
    let rig = ["Root", "Root/Bone_001"];
    for (joint, advice) in [
        ("Root/Bone.001", "ignore punctuation"),
        ("rig:Root/rig:Bone_001", "ignore namespaces"),
        ("ROOT/bone_001", "ignore case"),
        ("Armature/Hips/Bone_001", "match leaf names"),
        ("a|b:BONE 001", "ignore namespaces, ignore punctuation, ignore case, match leaf names"),
    ] {
        let (skeleton, clip) = pair(&rig, &[joint]);
        let rules = clip.suggest_name_rules(&skeleton).unwrap();
        assert_eq!(rules.to_string(), advice);
        assert_eq!(
            [NameRules::default(), rules].map(|rules| matches(&rig, &[joint], &rules)),
            [[None], [Some(1)]]
        );
    }
    let (skeleton, clip) = pair(&rig, &["Root", "Tail"]);
    assert_eq!(clip.suggest_name_rules(&skeleton), None);
}

#[test]
fn more_rules_lose_no_match_and_guess_at_none() {
    // USD has no colon in a path, so the namespace is part of the rig's name.
    assert_eq!(matches(&["mixamorig_Hips"], &["mixamorig:Hips"], &every_rule()), [Some(0)]);
    assert_eq!(matches(&["hand", "Hand"], &["Hand", "HAND"], &every_rule()), [Some(1), Some(0)]);
    assert_eq!(matches(&["L/Hand", "R/Hand"], &["Hand"], &every_rule()), [None]);
    assert_eq!(matches(&["Hand"], &["L/Hand", "R/Hand"], &every_rule()), [None, None]);
}

#[test]
fn the_map_counts_before_equal_paths() {
    let mut rules = NameRules::default();
    rules.map = vec![("Left".into(), "Right".into()), ("Body/Paw".into(), "Body/Left".into())];
    let found =
        matches(&["Body", "Body/Left", "Body/Right"], &["Body/Left", "Body/Right", "Body/Paw"], &rules);
    assert_eq!(found, [Some(2), None, Some(1)]);
}

#[test]
fn a_load_names_the_rule_and_then_plays_under_it() {
    let clip = ARM_FBX.replace("Model::", "Model::mixamorig:");
    let load_under = |rules: NameRules| {
        load_with(&[("rig", ARM_GLTF), ("clip", &clip)], |options| {
            (options.clip_files, options.name_rules) = (vec![Source::from("clip")], rules);
        })
        .unwrap()
    };
    let failed = load_under(NameRules::default());
    assert_eq!(failed.codes(), [WarningCode::UnmatchedJoints]);
    assert_says(&failed.warnings[0].message, "2 would match under the name rules: ignore namespaces");
    let held = &failed.rig.clips()[1];
    let rules = held.suggest_name_rules(failed.rig.skeleton()).unwrap();
    let mended = failed.rig.with_clips(&[held.with_name_rules(&rules)], &mut drop);
    let Loaded { rig, warnings } = load_under(rules);
    assert_eq!(warnings, []);
    for rig in [rig, mended] {
        assert_near(Posed::new(&rig, rig.clips().last(), 0.5).position(&rig, "Hand"), [0.0, 3.0, 0.0]);
    }
}

#[test]
fn a_clip_without_a_skin_finds_its_joint_lower_in_the_rig() {
    let clip = ARM_GLTF.replace(r#""skins""#, r#""unused""#).replace(r#", "skin": 0"#, "");
    let clip = clip.replace(r#""node": 1, "path""#, r#""node": 0, "path""#);
    let files = [("rig", ARM), ("clip", &clip)];
    let Loaded { rig, warnings } =
        load_with(&files, |options| options.clip_files = vec![Source::from("clip")]).unwrap();
    assert_eq!(warnings, []);
    assert_near(
        Posed::new(&rig, rig.find_clip("clip").ok(), 0.5).model[1].transform_point3([1.0, 0.0, 0.0].into()),
        [2.0, 2.0, 0.0],
    );
}
