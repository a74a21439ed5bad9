//! FBX's transforms, curves and axes. Each case is worked out by hand, and compared with ufbx too.

use crate::fbx_reference::worst_error;
use crate::scene::*;
use lissom::glam::Vec3;
use lissom::{Skin, SkinFrame, Source, UpAxis, WarningCode};

const SHOULDER: &str = r#""A",0,100,0"#;
const HAND: &str = r#""A",200,0,0"#;

pub fn edited(changes: &[(&str, &str)]) -> String {
    changes.iter().fold(ARM_FBX.into(), |text: String, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replacen(old, new, 1)
    })
}

/// A node's line, followed by more properties.
pub fn with(node: &str, properties: &[(&str, &str)]) -> String {
    let line = |(name, value): &(&str, &str)| format!("\nP: \"{name}\", \"\", \"\", \"\",{value}");
    node.to_owned() + &String::from_iter(properties.iter().map(line))
}

#[track_caller]
pub fn checked(text: &str) -> Loaded {
    let loaded = load(text).unwrap();
    let error = worst_error(text.as_bytes(), &loaded.rig, false);
    assert!(error < 2e-4, "{error}");
    loaded
}

#[test]
fn a_spin_between_two_keys_keeps_its_turns() {
    for exact in [false, true] {
        let text = edited(&[("a: 0,180", "a: 0,1800")]);
        let loaded = load_with(&[("a", text)], |options| options.keep_exact_keys = exact).unwrap();
        for (time, [x, y]) in [(0.05, [0.0, 300.0]), (0.5, [-200.0, 100.0]), (0.95, [0.0, -100.0])] {
            assert!(loaded.hand(time).translation.abs_diff_eq([x, y, 0.0].into(), 0.02));
        }
    }
}

#[test]
fn constant_and_cubic_curves_are_followed() {
    let place = |flags, time| {
        let loaded = checked(&edited(&[("a: 4\n", flags)]));
        Posed::new(&loaded.rig, loaded.rig.default_clip(), time).position(&loaded.rig, "Hand")
    };
    assert_near(place("a: 2\n", 0.99), [2.0, 1.0, 0.0]);
    assert_near(place("a: 2\n", 1.0), [-2.0, 1.0, 0.0]);
    // With flat tangents, a quarter of the time gives 5/32 of the turn: 28.125 degrees.
    assert_near(place("a: 1032\n", 0.25), [1.763_843, 1.942_793, 0.0]);
}

#[test]
fn a_sample_rate_gives_linear_keys() {
    let text = edited(&[("a: 4\n", "a: 1032\n")]);
    let Loaded { rig, .. } =
        load_with(&[("a", text)], |options| options.fbx_sample_rate = Some(2.0)).unwrap();
    assert_near(
        Posed::new(&rig, rig.default_clip(), 0.25).position(&rig, "Hand"),
        [2f32.sqrt(), 1.0 + 2f32.sqrt(), 0.0],
    );
}

#[test]
fn pivots_and_pre_rotations_count() {
    let shoulder =
        with(SHOULDER, &[("RotationActive", "1"), ("PreRotation", "90,0,0"), ("RotationPivot", "100,0,0")]);
    let Loaded { rig, .. } = checked(&edited(&[(SHOULDER, &shoulder)]));
    // A metre from the pivot, turned to Y and then to Z.
    assert_near(Posed::new(&rig, rig.default_clip(), 0.5).position(&rig, "Hand"), [1.0, 1.0, 1.0]);
}

/// The hand is turned by a right angle under a scaled shoulder.
fn inheriting(mode: u8, scale: &str) -> String {
    let own = "\"\",1\n\t\t\tP: \"Lcl Translation\", \"Lcl Translation\", \"\", \"A\",200";
    edited(&[
        (own, &own.replacen('1', &mode.to_string(), 1)),
        (SHOULDER, &with(SHOULDER, &[("Lcl Scaling", scale)])),
        (HAND, &with(HAND, &[("Lcl Rotation", "0,0,90")])),
    ])
}

#[test]
fn each_mode_of_inheriting_scale_holds() {
    for (mode, scale, joints, x_axis) in [
        (1, "2,3,1", 2, [0.0, 3.0, 0.0]),
        (0, "2,3,1", 3, [0.0, 2.0, 0.0]),
        (2, "2,3,1", 3, [0.0, 1.0, 0.0]),
        (2, "2,2,2", 2, [0.0, 1.0, 0.0]),
        (0, "2,-2,2", 2, [0.0, 2.0, 0.0]),
    ] {
        let loaded = checked(&inheriting(mode, scale));
        assert_eq!(loaded.rig.skeleton().joint_count(), joints);
        assert_near(loaded.hand(0.0).transform_vector3(Vec3::X), x_axis);
        loaded.assert_hand(0.0, [400.0, 100.0, 0.0]);
    }
}

#[test]
fn a_clip_file_follows_the_rigs_helper_joints() {
    let (even, uneven) = (inheriting(2, "2,2,2"), inheriting(2, "2,3,1"));
    for (rig, clip, codes) in [(&uneven, &even, vec![]), (&even, &uneven, vec![WarningCode::ClipNotExact])] {
        let files = [("rig", rig), ("clip", clip)];
        let loaded = load_with(&files, |options| options.clip_files = vec![Source::from("clip")]).unwrap();
        let clip = loaded.rig.find_clip("clip").unwrap();
        assert_eq!(
            (loaded.codes(), clip.bind(loaded.rig.skeleton()).undriven_rig_joints().count()),
            (codes, 0)
        );
    }
}

#[test]
fn units_and_axes_reach_the_placement() {
    let axes = |up: &str, front: &str, sign: &str, right: &str| {
        let set = |name: &str, old: &str, new: &str| {
            [old, new].map(|value| format!("\"{name}\", \"int\", \"Integer\", \"\",{value}"))
        };
        let lines = [
            set("UpAxis", "1", up),
            set("FrontAxis", "2", front),
            set("FrontAxisSign", "1", sign),
            set("CoordAxis", "0", right),
        ];
        let mut changes: Vec<_> = lines.iter().map(|[old, new]| (&**old, &**new)).collect();
        changes.push((r#""Number", "",1"#, r#""Number", "",2"#));
        let Loaded { rig, .. } = checked(&edited(&changes));
        (rig.up_axis(), rig.metres_per_unit(), Posed::new(&rig, None, 0.0).position(&rig, "Hand").round())
    };
    assert_eq!(axes("2", "1", "-1", "0"), (UpAxis::Z, 0.02, Vec3::new(4.0, 0.0, -2.0)));
    assert_eq!(axes("0", "1", "1", "2"), (UpAxis::Y, 0.02, Vec3::new(0.0, 4.0, 2.0)));
}

#[test]
fn a_point_that_no_cluster_holds_stays_with_its_node() {
    let Loaded { rig, .. } = checked(&edited(&[("a: 1,0.25", "a: 0,0.25")]));
    assert_near(Posed::new(&rig, rig.default_clip(), 1.0).vertices[0][0], [0.0, 1.0, 0.0]);
}

#[test]
fn a_blend_skin_mixes_the_two_methods_at_each_point() {
    let skin = "\"Skin\" {\nSkinningType: \"Blend\"\nIndexes: *1 {\na: 2\n}\nBlendWeights: *1 {\na: 0.25\n}";
    let twisted = with(HAND, &[("Lcl Rotation", "120,0,0")]);
    let text = edited(&[
        ("\"Skin\" {\n\t}", &format!("{skin}\n}}")),
        (HAND, &twisted),
        ("a: 1,0.25", "a: 1,0.5"),
        ("1,0.75", "1,0.5"),
    ]);
    let source = load(text).unwrap().rig;
    for rig in [load(source.to_package().unwrap()).unwrap().rig, source] {
        let (mut skin, mut points) = (Skin::new(&rig, Default::default()).unwrap(), [Vec3::ZERO; 3]);
        skin.vertices(0, SkinFrame::Current, Some(&mut points), None).unwrap();
        // Both turn the point by 60 degrees about the arm. It stays 100 away by one method, and 50 by the other.
        assert_near(points[2], [200.0, 100.0 + 62.5 * 0.5, 62.5 * 0.75f32.sqrt()]);
        let bounds = skin.bounds(0, SkinFrame::Current).unwrap();
        assert_eq!(points[2].clamp(bounds.min, bounds.max), points[2]);
    }
}

#[test]
fn a_repair_is_reported() {
    assert_eq!(
        load(edited(&[("NodeAttribute: 5", "NodeAttribute: 4")])).unwrap().codes(),
        [WarningCode::FileRepaired]
    );
}
