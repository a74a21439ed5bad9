//! BVH's dialects, its unit and its errors.

use crate::scene::*;
use lissom::{Source, WarningCode};

const ARM_BVH: &str = include_str!("../fixtures/arm.bvh");
const HAND_CHANNELS: &str = "CHANNELS 3 Zrotation Xrotation Yrotation";

fn edited(old: &str, new: &str) -> String {
    assert!(ARM_BVH.contains(old), "{old}");
    ARM_BVH.replace(old, new)
}

/// The arm with other channels on its root and hand, and one frame.
fn posed(root: &str, hand: &str, frame: &str) -> String {
    let hierarchy = ARM_BVH.split("MOTION").next().unwrap();
    let channels = |names: &str| format!("CHANNELS {} {names}", names.split_whitespace().count());
    let old_root = hierarchy.lines().find(|line| line.contains("CHANNELS 6")).unwrap();
    hierarchy.replace(HAND_CHANNELS, &channels(hand)).replace(old_root, &channels(root))
        + &format!("MOTION\nFrames: 1\nFrame Time: 0.1\n{frame}")
}

fn in_metres(loaded: &Loaded, time: f64) -> lissom::glam::Vec3 {
    Posed::new(&loaded.rig, loaded.rig.default_clip(), time).position(&loaded.rig, "Hand")
}

#[test]
fn every_spelling_gives_the_same_motion() {
    for text in [
        ARM_BVH.into(),
        ARM_BVH.replacen('\n', "\r\n", 9).replacen("}\n", "}\r", 1),
        format!("\u{feff}\n{ARM_BVH}\n\n\u{1a}"),
        ARM_BVH.to_lowercase().replace("hand", "Hand"),
        edited("\n\t{", " {").replace("Frames: 3", "Frames:3").replace("End Site", "End Site Tip"),
        edited("0.5", "0,5").replace(" 90 ", "\t9e+1\n"),
    ] {
        let loaded = load(&text).unwrap();
        assert_eq!((loaded.duration(), loaded.codes()), (1.0, vec![WarningCode::UnitGuessed]), "{text}");
        assert_near(in_metres(&loaded, 0.5), [0.0, 3.0, 0.0]);
    }
    let named = load(edited("Shoulder", "rig:Left Shoulder")).unwrap();
    assert_eq!(named.rig.skeleton().joint_path(1), Some("rig:Left Shoulder/Hand"));
}

#[test]
fn the_first_rotation_channel_is_the_outermost() {
    // About X the bone stays, and about Y it goes to -Z. From there a turn about X takes it to +Y.
    load(posed("Yrotation Xrotation", "", "90 90")).unwrap().assert_hand(0.0, [0.0, 0.0, -200.0]);
    load(posed("Xrotation Zposition Yrotation", "", "90 7 90")).unwrap().assert_hand(0.0, [0.0, 200.0, 7.0]);
}

#[test]
fn positions_add_to_the_offset_unless_they_repeat_it() {
    let hand = "Xposition Yposition Zposition";
    load(posed("", hand, "5 6 7")).unwrap().assert_hand(0.0, [205.0, 6.0, 7.0]);
    load(posed("", hand, "205 6 7")).unwrap().assert_hand(0.0, [205.0, 6.0, 7.0]);
}

#[test]
fn a_root_offset_that_the_positions_repeat_is_taken_out_by_the_placement() {
    let loaded = load(edited("OFFSET 0 0 0", "OFFSET 0 100 0")).unwrap();
    loaded.assert_hand(0.0, [200.0, 200.0, 0.0]);
    assert_near(in_metres(&loaded, 0.0), [2.0, 1.0, 0.0]);
    let relative = posed("Yposition", "", "3").replace("OFFSET 0 0 0", "OFFSET 0 100 0");
    assert_near(in_metres(&load(relative).unwrap(), 0.0), [2.0, 1.03, 0.0]);
}

#[test]
fn the_unit_is_guessed_from_the_size_unless_the_option_sets_it() {
    for (length, unit) in [("2", 1.0), ("40", 0.0254 / 0.45), ("90", 0.0254), ("200", 0.01), ("2000", 0.001)]
    {
        let loaded =
            load(edited("OFFSET 200", &format!("OFFSET {length}")).replace("OFFSET 10", "OFFSET 0")).unwrap();
        assert_eq!(loaded.rig.metres_per_unit(), unit);
        assert_says(&loaded.warnings[0].message, "guessed");
    }
    for bytes in [ARM_BVH, ARM, ARM_GLTF, ARM_FBX] {
        let loaded = load_with(&[("a", bytes)], |options| options.metres_per_unit = Some(0.5)).unwrap();
        assert_eq!((loaded.rig.metres_per_unit(), loaded.codes()), (0.5, vec![]));
        assert_near(in_metres(&loaded, 0.5), (loaded.hand(0.5).translation / 2.0).into());
    }
}

#[test]
fn a_clip_file_is_scaled_by_its_bones_where_the_guess_is_wrong() {
    let clip = edited("OFFSET 200", "OFFSET 14").replace(" 100 ", " 7 ");
    let loaded = load_with(&[("rig", ARM), ("clip", &clip)], |options| {
        options.clip_files = vec![Source::from("clip")]
    });
    let Loaded { rig, warnings } = loaded.unwrap();
    assert_near(Posed::new(&rig, rig.find_clip("clip").ok(), 0.5).position(&rig, "Hand"), [0.0, 3.0, 0.0]);
    assert_eq!(warnings, []);
}

#[test]
fn a_wrong_frame_count_is_a_warning() {
    let loaded = load(edited("Frames: 3", "Frames: 4000000000")).unwrap();
    assert_eq!(loaded.duration(), 1.0);
    assert_says(&loaded.warnings[0].message, "states 4000000000 frames, but has 3");
}

#[test]
fn errors_give_their_line() {
    for (text, cause) in [
        (edited("OFFSET 200 0 0", "OFFSET 200 0 x"), "line 8: expected a finite number, but found 'x'"),
        (edited("CHANNELS 3 Zrotation", "CHANNELS 3 Wrotation"), "line 9: expected a channel"),
        (edited("}\nMOTION", "MOTION"), "line 15: expected 'OFFSET'"),
        (edited("Time: 0.5", "Time: 0"), "line 18: the frame time is 0"),
        (edited(" 90 0", " 90"), "line 20: the frame has 8 values for 9 channels"),
        (edited(" 90 0", " 90 0 0"), "line 20: the frame has 10 values for 9 channels"),
        (edited(" 180", " nan"), "line 21: expected a finite number"),
        (ARM_BVH[..ARM_BVH.len() - 5].into(), "line 21: the frame has 7 values"),
        (ARM_BVH[..34].into(), "line 4: expected a finite number, but the file ends"),
    ] {
        assert_says(load(text).unwrap_err(), cause);
    }
}
