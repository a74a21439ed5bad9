//! Files in all their forms, from all their places.

use crate::scene::*;
use lissom::{Error, LoadOptions, Rig, Source};
use std::path::Path;

#[test]
fn every_form_loads_from_disk() {
    for name in ["arm.usda", "arm.usdc", "nested.usdz"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
        let rig = Rig::load(&path, &LoadOptions::default(), &mut |warning| panic!("{warning:?}")).unwrap();
        let loaded = Loaded { rig, warnings: Vec::new() };
        loaded.assert_raises();
        assert_eq!(loaded.clip_names(), [&name[..name.len() - 5]]);
    }
}

#[test]
fn content_tells_the_format_whatever_the_name() {
    for bytes in [ARM.as_bytes(), ARM_BINARY, NESTED_PACKAGE] {
        for name in ["a.USDA", "a.usdc", "a.usdz", "a.fbx", "a", "bras [é].usd[1]"] {
            load_with(&[(name, bytes)], |_| {}).unwrap().assert_raises();
        }
    }
}

#[test]
fn a_file_in_memory_asks_the_reader_for_its_layers() {
    let text = layer("", r#"def "A" (references = @..\parts/./arm.usd@) {}"#);
    let mut options = LoadOptions::default();
    options.reader = Some(reader(&[("pak:/parts/arm.usd", ARM_BINARY)]));
    let source = Source::Memory { name: "pak:/scenes/hero.usda", bytes: text.as_bytes() };
    let rig = Rig::load(source, &options, &mut |warning| panic!("{warning:?}")).unwrap();
    assert_eq!(rig.find_clip("hero").unwrap().duration(), 1.0);
}

#[test]
fn a_reader_keeps_the_disk_out() {
    let mut options = LoadOptions::default();
    options.reader = Some(reader(&[("other", "")]));
    let error =
        Rig::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/arm.usda"), &options, &mut drop);
    assert_eq!(*error.unwrap_err().cause(), Error::FileNotFound);
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    for text in [ARM, ARM_GLTF, ARM_FBX].map(|text| text.replace("Hand", "Händ 1")) {
        let marked = format!("\u{feff}{text}");
        for bytes in [
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            text.replace('\n', " \t\n").into_bytes(),
            text.chars().map(|letter| letter as u8).collect(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into_bytes(),
        ] {
            let loaded = load(bytes).unwrap();
            loaded.assert_raises();
            assert_eq!(loaded.rig.skeleton().joint_name(1), Some("Händ 1"));
        }
    }
}

#[test]
fn numbers_may_lack_a_digit_beside_the_point() {
    let loaded = load(arm_playing("", "float3[] translations = [(.25, 3., -1.e1)]")).unwrap();
    loaded.assert_hand(0.0, [2.25, 3.0, -10.0]);
}

#[test]
fn what_a_rig_does_not_need_cannot_fail_it() {
    let extras = r#"
        uint[] ids = [1, 2]; studioType thing = (1, "a") // a comment with a { in it
        custom float größe = 1 (studioData = (1, 2))
        def "Extra" (prepend studioList = ["a"]; doc = """ \""" } """) {}
    "#;
    load(arm_with(BINDING, &format!("{extras}{BINDING}"))).unwrap().assert_raises();
}
