//! Clips from other files, and their names.

use crate::scene::*;
use lissom::{Clip, Error, LoadOptions, Source, WarningCode};

fn clips_of(joint: &str, names: &[&str]) -> String {
    let clip = |name| {
        format!(
            "def SkelAnimation \"{name}\" {{\nuniform token[] joints = [\"{joint}\"]
            float3[] translations.timeSamples = {{ 0: [(0, 0, 0)], 20: [(1, 0, 0)] }}\n}}\n"
        )
    };
    layer("", &names.iter().map(clip).collect::<String>())
}

fn arm_and(files: &[(&str, &str)], missing: &[&str]) -> Loaded {
    let names = files.iter().map(|file| file.0).chain(missing.iter().copied());
    let all = [&[("arm.usda", ARM)], files].concat();
    load_with(&all, |options| options.clip_files = names.map(Source::from).collect()).unwrap()
}

#[test]
fn an_only_clip_takes_its_files_name_and_a_clash_gets_another() {
    let one = clips_of("Shoulder", &["Take"]);
    let several = clips_of("Shoulder", &["Nod", "arm"]);
    let loaded = arm_and(&[("moves/wave.v2.usda", &one), ("set.usda", &several), ("Nod.usda", &one)], &[]);
    assert_eq!(loaded.clip_names(), ["arm", "wave.v2", "Nod", "arm_2", "Nod_2"]);
    assert_eq!(loaded.codes(), [WarningCode::ClipRenamed; 2]);
    loaded.assert_raises();
}

#[test]
fn each_fault_of_a_clip_file_is_its_own_warning_and_the_rest_loads() {
    let broken_skeleton = arm_with("\"Shoulder/Hand\"", "\"Shoulder\"");
    let files = [
        ("junk.usda", "junk"),
        ("bare.usda", &layer("", "")),
        ("tail.usda", &clips_of("Tail", &["Wag"])),
        ("good.usda", &broken_skeleton),
    ];
    let loaded = arm_and(&files, &["gone.usda"]);
    assert_eq!(loaded.clip_names(), ["arm", "good"]);
    let heard: Vec<_> =
        loaded.warnings.iter().map(|warning| (warning.code, warning.subject.as_str())).collect();
    let expected = [
        (WarningCode::ClipFileUnreadable, "junk.usda"),
        (WarningCode::ClipFileWithoutAnimation, "bare.usda"),
        (WarningCode::ClipFileUnreadable, "gone.usda"),
        (WarningCode::ClipDrivesNothing, "tail"),
    ];
    assert_eq!(heard, expected);
}

#[test]
fn a_joint_that_is_spelled_otherwise_is_listed() {
    for spelling in ["Shoulder.001", "rig:Shoulder"] {
        let loaded = arm_and(&[("clip.usda", &clips_of(spelling, &["Take"]))], &[]);
        assert_says(&loaded.warnings[0].message, &format!("'{spelling}'"));
    }
}

#[test]
fn clips_load_alone_and_make_a_new_rig() {
    let alone = |text: String| {
        Clip::load(
            Source::Memory { name: "nod.usda", bytes: text.as_bytes() },
            &LoadOptions::default(),
            &mut drop,
        )
    };
    let old = load(ARM).unwrap();
    let new = old.rig.with_clips(&alone(clips_of("Shoulder", &["Take"])).unwrap(), &mut drop);
    assert_eq!((old.rig.clips().len(), new.find_clip("nod").unwrap().duration()), (1, 2.0));
    assert_eq!(*alone(layer("", "")).unwrap_err().cause(), Error::NoAnimation);
}
