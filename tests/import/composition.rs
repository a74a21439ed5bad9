//! Scenes of several layers.

use crate::scene::*;
use lissom::WarningCode;

#[test]
fn every_arc_carries_its_layer_offset() {
    let source = "@arm.usda@ (offset = 7; scale = 2)";
    for (metadata, body) in [
        (format!("subLayers = [{source}]"), String::new()),
        (String::new(), format!("def \"A\" (references = {source}) {{}}")),
        (String::new(), format!("def \"A\" (payload = {source}) {{}}")),
        (
            String::new(),
            format!("class \"C\" (references = {source}) {{}}\ndef \"A\" (inherits = </C>) {{}}"),
        ),
    ] {
        let loaded = compose(&layer(&metadata, &body), &[]);
        assert_eq!((loaded.duration(), loaded.codes()), (2.0, vec![]));
        loaded.assert_hand(1.0, [0.0, 3.0, 0.0]);
    }
}

#[test]
fn the_selected_variant_counts() {
    let body = r#"def "A" (variantSets = "pace"; variants = { string pace = "slow" }) {
        variantSet "pace" = {
            "fast" (references = @gone.usda@) {}
            "slow" (references = @arm.usda@ (scale = 3)) { uint[] ids = [1] }
        }
    }"#;
    let loaded = compose(&layer("", body), &[]);
    assert_eq!((loaded.duration(), loaded.codes()), (3.0, vec![]));
}

#[test]
fn instances_share_one_clip() {
    let instance = |name| format!("def \"{name}\" (instanceable = true; references = @arm.usda@) {{}}\n");
    let main = layer("", &["A", "B", "C"].map(instance).concat());
    let files = [("crowd.usda", main.as_str()), ("arm.usda", ARM)];
    let loaded = load_with(&files, |options| options.skeleton = Some("/B/Bones")).unwrap();
    loaded.assert_raises();
    assert_eq!((loaded.clip_names(), loaded.codes()), (vec!["crowd"], vec![]));
}

#[test]
fn a_default_beats_weaker_samples() {
    let still = layer("", r#"over "Arm" { over "Raise" { quatf[] rotations = [(0, 0, 0, 1)] } }"#);
    let main = layer("", r#"def "A" (references = [@still.usda@</Arm>, @arm.usda@]) {}"#);
    compose(&main, &[("still.usda", &still)]).assert_hand(0.0, [-2.0, 1.0, 0.0]);
}

#[test]
fn a_missing_broken_or_cyclic_layer_is_named_and_the_rest_loads() {
    let main = layer(
        "subLayers = [@gone.usda@]",
        r#"def "A" (references = [@bad.usda@, @main.usda@</A>, @arm.usda@]) {}"#,
    );
    let loaded = compose(&main, &[("bad.usda", "#usda 1.0\n\noops")]);
    loaded.assert_raises();
    assert_eq!(loaded.codes(), [WarningCode::Composition; 3]);
    for (subject, cause) in [("gone.usda", "not found"), ("bad.usda", "line 3"), ("main.usda", "cycle")] {
        assert_says(
            &loaded.warnings.iter().find(|warning| warning.subject == subject).unwrap().message,
            cause,
        );
    }
}

/// Two value clips lift the shoulder from 0 to 10 and from 100 to 110, over time codes 0 to 10.
fn with_value_clips(schedule: &str) -> Loaded {
    let clip = |from: u32| {
        let samples = format!("0: [(0, {from}, 0)], 5: [(0, {}, 0)], 10: [(0, {}, 0)]", from + 5, from + 10);
        layer("", &format!("over \"C\" {{ float3[] translations.timeSamples = {{ {samples} }} }}"))
    };
    let clips = format!("clips = {{ dictionary default = {{ string primPath = \"/C\"\n{schedule} }} }}");
    compose(&arm_playing(&clips, ""), &[("c.00.usda", &clip(0)), ("c.10.usda", &clip(100))])
}

const ASSETS: &str =
    "asset[] assetPaths = [@c.00.usda@, @c.10.usda@]\ndouble2[] active = [(0, 0), (10, 1)]\n";

#[test]
fn value_clips_interpolate_from_one_to_the_next() {
    let template = "string templateAssetPath = \"c.##.usda\"
        double templateStartTime = 0\ndouble templateEndTime = 10\ndouble templateStride = 10";
    for schedule in [ASSETS, template] {
        let loaded = with_value_clips(schedule);
        loaded.assert_hand(0.25, [2.0, 2.5, 0.0]);
        loaded.assert_hand(0.75, [2.0, (5.0 + 110.0) / 2.0, 0.0]);
    }
}

#[test]
fn a_value_clip_plays_up_to_a_jump_in_its_times() {
    let loaded =
        with_value_clips(&format!("{ASSETS}double2[] times = [(0, 0), (10, 10), (10, 0), (30, 10)]"));
    assert_eq!(loaded.duration(), 3.0);
    for (time, height) in [(0.9, 9.0), (1.0, 100.0), (2.5, 107.5)] {
        loaded.assert_hand(time, [2.0, height, 0.0]);
    }
}

#[test]
fn an_option_selects_variants_also_inside_instances_and_other_variants() {
    let paces = layer(
        "defaultPrim = \"P\"",
        r#"def "P" { def "Body" (variantSets = "pace"; variants = { string pace = "fast" }) {
            variantSet "pace" = {
                "fast" (references = @arm.usda@) {}
                "slow" (variantSets = "how") { variantSet "how" = { "very" (references = @arm.usda@ (scale = 3)) {} } }
            }
        } }"#,
    );
    let instance = |name| format!("def \"{name}\" (instanceable = true; references = @paces.usda@) {{}}\n");
    let main = layer("", &["A", "B"].map(instance).concat());
    let duration = |skeleton, variants: &[&'static str]| {
        let files = [("main.usda", &*main), ("paces.usda", &paces), ("arm.usda", ARM)];
        load_with(&files, |options| (options.skeleton, options.variants) = (Some(skeleton), variants.into()))
            .map(|loaded| loaded.duration())
    };
    assert_eq!(duration("/A/Body/Bones", &[]), Ok(1.0));
    assert_eq!(duration("/B/Body/Bones", &["how=very", "pace=slow"]), Ok(3.0));
    let one = ["/A/Body{pace=slow}", "pace=fast", "how=very"];
    assert_eq!((duration("/A/Body/Bones", &one), duration("/B/Body/Bones", &one)), (Ok(3.0), Ok(1.0)));
    assert_says(duration("/A/Body/Bones", &["pace=brisk"]).unwrap_err(), "the set has fast, slow");
    assert_says(duration("/A/Body/Bones", &["slow"]).unwrap_err(), "set=variant");
}

#[test]
fn a_scene_of_many_files_has_all_of_them_and_reports_only_the_missing_one() {
    let clip = "def SkelAnimation \"Clip\" {\nuniform token[] joints = [\"Shoulder\"]\nfloat3[] translations = [(0, 1, 0)]\n}";
    let reference = |name: &str, file: &str| format!("def \"{name}\" (references = @{file}@</Clip>) {{}}\n");
    let mut main = String::new();
    let mut others = Vec::new();
    for n in 0..150 {
        main += &reference(&format!("C{n}"), &format!("outer{n}"));
        others.push((format!("outer{n}"), layer("", &reference("Clip", &format!("inner{n}")))));
        others.extend((n != 120).then(|| (format!("inner{n}"), layer("", clip))));
    }
    let others = Vec::from_iter(others.iter().map(|(name, text)| (&**name, &**text)));
    let loaded = compose(&layer("subLayers = [@arm.usda@]", &main), &others);
    assert_eq!((loaded.rig.clips().len(), loaded.warnings.len()), (150, 1));
    assert_says(&loaded.warnings[0].message, "'inner120' was left out");
}
