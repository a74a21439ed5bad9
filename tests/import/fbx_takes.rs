//! FBX takes: their ranges, curves that go on beyond their keys, and keys that are baked on frames.

use crate::fbx::{checked, edited, with};
use crate::scene::*;
use lissom::{Error, WarningCode};

const TICKS_PER_SECOND: f64 = 46_186_158_000.0;
const LINEAR: u32 = 4;
const STEPPED: u32 = 2;
/// With flat tangents.
const CUBIC: u32 = 1032;

fn ticks(seconds: f64) -> String {
    (seconds * TICKS_PER_SECOND).round().to_string()
}

fn with_range(text: &str, start: f64, stop: f64) -> String {
    let stack = "\"AnimStack::Raise\", \"\" {";
    let range = with("\nProperties70: {", &[("LocalStart", &ticks(start)), ("LocalStop", &ticks(stop))]);
    text.replace(stack, &format!("{stack}{range}\n}}"))
}

/// The arm, whose shoulder has these angles on these frames at 30 Hz.
fn keyed(flags: u32, keys: &[(u32, f64)]) -> String {
    let list = |item: &dyn Fn(&(u32, f64)) -> String| {
        format!("*{} {{\na: {}", keys.len(), Vec::from_iter(keys.iter().map(item)).join(","))
    };
    let (before, rest) = ARM_FBX.split_once("KeyTime").unwrap();
    let after = rest.split_once("AnimationCurveNode: 24").unwrap().1;
    let (times, values) = (list(&|key| ticks(f64::from(key.0) / 30.0)), list(&|key| key.1.to_string()));
    format!(
        "{before}KeyTime: {times}\n}}\nKeyValueFloat: {values}\n}}\nKeyAttrFlags: *1 {{\na: {flags}\n}}
        KeyAttrDataFloat: *4 {{\na: 0,0,0,0\n}}\nKeyAttrRefCount: *1 {{\na: {}\n}}\n}}\nAnimationCurveNode: 24{after}",
        keys.len()
    )
}

fn on_every_frame(flags: u32, angle: impl Fn(f64) -> f64) -> String {
    keyed(flags, &Vec::from_iter((0..=30).map(|frame| (frame, angle(frame.into())))))
}

#[track_caller]
fn assert_angle(loaded: &Loaded, time: f64, degrees: f32) {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let (found, expected) = (loaded.hand(time).translation, [200.0 * cos, 100.0 + 200.0 * sin, 0.0]);
    assert!(found.abs_diff_eq(expected.into(), 0.05), "{found} is not {expected:?}");
}

fn is_packed(loaded: &Loaded) -> bool {
    loaded.rig.default_clip().unwrap().bind(loaded.rig.skeleton()).is_packed()
}

#[test]
fn a_take_lasts_its_own_range() {
    for (start, stop, angles) in [
        (0.25, 0.5, [45.0, 90.0]),
        (0.5, 2.0, [90.0, 180.0]),
        (-1.0, 0.5, [0.0, 90.0]),
        (3.0, 4.0, [180.0; 2]),
        (0.5, 0.5, [90.0; 2]),
    ] {
        let loaded = checked(&with_range(ARM_FBX, start, stop));
        assert_eq!(loaded.duration(), stop - start);
        assert_angle(&loaded, 0.0, angles[0]);
        assert_angle(&loaded, stop - start, angles[1]);
    }
}

fn repeating(mode: char, stop: f64) -> String {
    let extrapolation = format!("Post-Extrapolation: {{\nType: {mode}\nRepetition: -1\n}}\nKeyTime");
    with_range(&edited(&[("KeyTime", &extrapolation), ("a: 0,180", "a: 0,100")]), 0.0, stop)
}

#[test]
fn curves_repeat_beyond_their_keys() {
    for (mode, angles) in [('R', [25.0, 90.0]), ('M', [75.0, 90.0]), ('A', [125.0, 290.0]), ('C', [100.0; 2])]
    {
        let loaded = checked(&repeating(mode, 3.0));
        assert_angle(&loaded, 1.25, angles[0]);
        assert_angle(&loaded, 2.9, angles[1]);
    }
}

#[test]
fn too_many_keys_are_refused_before_any_is_sampled() {
    // Sampling up to this limit would take hours.
    for (text, rate) in [(repeating('R', 1e8), None), (ARM_FBX.into(), Some(1e12))] {
        let loaded = load_with(&[("a", text)], |options| {
            (options.fbx_sample_rate, options.limits.keys) = (rate, 200_000_000)
        });
        assert!(matches!(loaded.unwrap_err().cause(), Error::LimitExceeded { option: "keys", .. }));
    }
}

#[test]
fn baked_keys_are_linear_unless_the_option_follows_the_curves() {
    let text = on_every_frame(CUBIC, |frame| 16.0 * frame);
    let exact = load_with(&[("a", &text)], |options| {
        (options.fbx_exact_curves, options.keep_exact_keys) = (true, true)
    });
    // With flat tangents, a quarter of the frame gives 5/32 of its turn.
    assert_angle(&exact.unwrap(), 1.25 / 30.0, 18.5);
    let baked = load(text).unwrap();
    assert_angle(&baked, 1.25 / 30.0, 20.0);
    assert!(is_packed(&baked) && baked.warnings.is_empty());
}

#[test]
fn a_wrap_of_a_baked_angle_is_no_spin() {
    let loaded = load(on_every_frame(LINEAR, |frame| (10.0 * frame + 5.0 + 180.0) % 360.0 - 180.0)).unwrap();
    assert_angle(&loaded, 17.5 / 30.0, 180.0);
    assert!(is_packed(&loaded));
}

#[test]
fn a_baked_spin_of_over_half_a_turn_keeps_its_direction() {
    assert_angle(&load(on_every_frame(LINEAR, |frame| 240.0 * frame)).unwrap(), 3.5 / 30.0, 120.0);
    let flick = on_every_frame(LINEAR, |frame| if frame > 9.0 { 240.0 } else { 0.0 });
    assert_angle(&load(flick).unwrap(), 9.5 / 30.0, 120.0);
}

#[test]
fn reduced_keys_and_a_range_that_ends_between_frames_still_pack() {
    let kept = (0..=30).filter(|frame| !(11..15).contains(frame));
    let text = keyed(CUBIC, &Vec::from_iter(kept.map(|frame| (frame, f64::from(frame * frame) / 4.0))));
    let loaded = load(with_range(&text, 0.0, 0.99)).unwrap();
    assert_angle(&loaded, 28.0 / 30.0, 196.0);
    assert!(is_packed(&loaded) && (loaded.duration() - 0.99).abs() < 1e-9);
}

#[test]
fn stepped_poses_keep_their_shape_and_a_warning_says_what_would_pack_them() {
    let text = keyed(STEPPED, &Vec::from_iter((0..=10).map(|pose| (3 * pose, 9.0 * f64::from(pose)))));
    let loaded = load(&text).unwrap();
    assert_angle(&loaded, 5.9 / 30.0, 9.0);
    assert_eq!(loaded.codes(), [WarningCode::ClipNotPacked]);
    assert_says(&loaded.warnings[0].message, "the rotation of joint 'Shoulder' has stepped keys");
    assert!(is_packed(&load_with(&[("a", text)], |options| options.fbx_sample_rate = Some(30.0)).unwrap()));
}
