//! From an animation's attributes to a clip's keys.

use crate::scene::*;
use lissom::glam::Vec3;
use lissom::{Error, WarningCode};

fn translating(samples: &str) -> String {
    arm_playing("", &format!("float3[] translations.timeSamples = {{ {samples} }}"))
}

#[test]
fn time_codes_count_from_the_first_key_at_their_own_rate() {
    let text = translating("1001: [(0, 0, 0)], 1061: [(0, 6, 0)]");
    let loaded =
        load(text.replace("timeCodesPerSecond = 10", "timeCodesPerSecond = 60\nframesPerSecond = 24"))
            .unwrap();
    assert_eq!(loaded.duration(), 1.0);
    loaded.assert_hand(0.5, [2.0, 3.0, 0.0]);
}

#[test]
fn samples_are_sorted_and_the_last_of_a_time_counts() {
    let loaded = load(translating("10: [(0, 9, 0)], 0: [(0, 0, 0)], 10: [(0, 4, 0)]")).unwrap();
    loaded.assert_hand(0.5, [2.0, 2.0, 0.0]);
    loaded.assert_hand(1.0, [2.0, 4.0, 0.0]);
}

#[test]
fn a_sample_holds_up_to_a_block_and_the_block_rests() {
    let loaded = load(translating("0: [(0, 5, 0)], 10: None, 20: [(0, 7, 0)]")).unwrap();
    for (time, height) in [(0.9, 5.0), (1.1, 1.0), (1.9, 1.0), (2.0, 7.0)] {
        loaded.assert_hand(time, [2.0, height, 0.0]);
    }
}

#[test]
fn absent_channels_rest() {
    let scaled =
        |text: String| load(text.replace("restTransforms = [((1, 0", "restTransforms = [((3, 0")).unwrap();
    let without_scales = scaled(translating("0: [(0, 5, 0)]"));
    assert_near(without_scales.hand(0.0).transform_vector3(Vec3::ONE), [3.0, 1.0, 1.0]);
    without_scales.assert_hand(0.0, [6.0, 5.0, 0.0]);
    let without_channels = scaled(arm_playing("", "float3[] translations = []"));
    without_channels.assert_hand(0.0, [6.0, 1.0, 0.0]);
    assert_eq!(without_channels.codes(), [WarningCode::ClipDrivesNothing]);
}

#[test]
fn a_wrong_length_type_or_number_is_a_malformed_clip() {
    for (text, cause) in [
        (translating("0: [(0, 0, 0)], 7: [(0, 0, 0), (1, 1, 1)]"), "2 values for 1 joints at time code 7"),
        (translating("0: [(0, nan, 0)]"), "not finite"),
        (arm_playing("", "float3[] rotations = [(0, 0, 0)]"), "wrong type"),
    ] {
        let error = load(text).unwrap_err();
        assert!(matches!(error.cause(), Error::MalformedClip { clip, .. } if clip == "Move"));
        assert_says(error, cause);
    }
}

#[test]
fn weights_count_for_the_duration_and_a_surplus_is_ignored() {
    let loaded = load(arm_with("10: [1]", "40: [1, 9]")).unwrap();
    let mut weight = [0.0];
    loaded.rig.default_clip().unwrap().sample_curves(1.0, &mut weight).unwrap();
    assert_eq!((loaded.duration(), weight), (4.0, [0.25]));
    assert_eq!(loaded.codes(), [WarningCode::ClipNotExact]);
}

#[test]
fn a_spline_is_reported() {
    let spline = r#"double xformOp:translateX.spline = { 0: 2; post linear, 9: 3; post linear, }
        uniform token[] xformOpOrder = ["xformOp:translateX"]"#;
    let loaded = load(arm_with(BINDING, spline)).unwrap();
    assert_says(&loaded.warnings[0].message, "'/Arm/Bones.xformOp:translateX' is a spline");
}

#[test]
fn the_option_keeps_exact_keys() {
    for exact in [false, true] {
        let rig = load_with(&[("a", ARM)], |options| options.keep_exact_keys = exact).unwrap().rig;
        assert_eq!(rig.clips()[0].bind(rig.skeleton()).is_packed(), !exact);
    }
}
