//! The corpus.

use crate::corpus::corpus;
use crate::fbx_reference::files_under;
use crate::scene::Posed;
use lissom::{Clip, Error, LoadOptions, Rig, Source, Warning, WarningCode};
use std::path::PathBuf;

#[test]
fn every_file_gives_a_rig_or_clips() {
    let Some(root) = corpus("") else { return };
    let (options, mut count) = (LoadOptions::default(), 0);
    for file in files_under(&root)
        .into_iter()
        .filter(|file| file.extension().is_some_and(|end| end != "bin" && end != "tsv"))
    {
        if let Err(error) = Rig::load(&file, &options, &mut drop) {
            assert!(matches!(error.cause(), Error::NoSkeleton(_)), "{error}");
            Clip::load(&file, &options, &mut drop).unwrap();
        }
        count += 1;
    }
    assert!(count > 0);
}

#[test]
fn the_human_is_the_same_composed_and_from_clip_files() {
    let Some(folder) = corpus("usd/human") else { return };
    let names = ["idle", "walk", "jog", "sprint", "roll_rootmotion"];
    let files = names.map(|name| folder.join(name).with_extension("usdc"));
    let mut options = LoadOptions::default();
    let composed =
        Rig::load(&folder.join("character.usda"), &options, &mut |warning| panic!("{warning:?}")).unwrap();
    options.clip_files = files.iter().map(Source::from).collect();
    let gathered =
        Rig::load(&folder.join("rig.usdc"), &options, &mut |warning| panic!("{warning:?}")).unwrap();
    assert_eq!((composed.skeleton().joint_count(), composed.default_clip().unwrap().name()), (53, "walk"));
    for name in names {
        let [a, b] = [&composed, &gathered].map(|rig| rig.find_clip(name).unwrap().duration());
        assert!(a > 0.5 && (a - b).abs() < 1e-9, "{name}: {a} and {b}");
    }
}

/// The USD files were converted from the others, by other tools.
#[test]
fn clips_cross_formats_units_and_spellings() {
    let Some(root) = corpus("") else { return };
    for (rig, clip, twin, name) in [
        ("usd/pab/rig.usdc", "fbx/pab/jog.fbx", "usd/pab/jog.usdc", "jog"),
        ("fbx/pab/skeleton.fbx", "usd/pab/jog.usdc", "fbx/pab/jog.fbx", "jog"),
        (
            "gltf/quaternius/human-base-animations.glb",
            "usd/human/jog.usdc",
            "usd/human/jog.usdc",
            "Jog_Fwd_Loop",
        ),
    ] {
        let files = [clip, twin].map(|file| root.join(file));
        let mut options = LoadOptions::default();
        (options.name_rules.ignore_punctuation, options.skip_meshes, options.keep_exact_keys) =
            (true, true, true);
        options.clip_files = files.iter().map(Source::from).collect();
        let rig = Rig::load(&root.join(rig), &options, &mut drop).unwrap();
        let [ours, theirs] =
            [name, "jog_2"].map(|name| Posed::new(&rig, Some(rig.find_clip(name).unwrap()), 0.5).placed);
        let worst =
            ours.iter().zip(theirs).map(|(a, b)| a.translation.distance(b.translation)).fold(0.0, f32::max);
        assert!(
            worst < 2e-3
                && rig.clips().last().unwrap().bind(rig.skeleton()).undriven_rig_joints().count() == 0,
            "{clip}: {worst}"
        );
    }
}

#[test]
fn every_bvh_and_vrm_file_loads_at_a_persons_size() {
    let folders = [corpus("../mocap/bvh"), corpus("../vrm")];
    let is_rig = |file: &PathBuf| file.extension().is_some_and(|end| end != "bin" && end != "tsv");
    let mut options = LoadOptions::default();
    options.keep_exact_keys = true;
    for file in folders
        .iter()
        .flatten()
        .filter(|folder| folder.is_dir())
        .flat_map(|folder| files_under(folder))
        .filter(is_rig)
    {
        let rig = Rig::load(&file, &options, &mut drop).unwrap();
        let posed = Posed::new(&rig, rig.default_clip(), 0.1);
        let heights = || posed.placed.iter().map(|joint| joint.translation.y);
        let (low, high) = (heights().fold(f32::MAX, f32::min), heights().fold(f32::MIN, f32::max));
        if file.extension().is_some_and(|end| end != "gltf") {
            assert!(low.abs() < 0.2 && (1.1..1.9).contains(&high), "{}: {low} to {high}", file.display());
        }
    }
}

#[test]
fn baked_fbx_clips_pack_and_fit_their_rig() {
    let Some(folder) = corpus("fbx") else { return };
    let clips = ["pab/locomotions.fbx", "pab/run.fbx"].map(|file| folder.join(file));
    let mut options = LoadOptions::default();
    options.skip_meshes = true;
    for file in files_under(&folder) {
        let is_skeleton = file.ends_with("skeleton.fbx");
        options.clip_files = clips.iter().filter(|_| is_skeleton).map(Source::from).collect();
        let warn =
            &mut |warning: Warning| assert_ne!(warning.code, WarningCode::RestPoseDiffers, "{warning:?}");
        let rig = Rig::load(&file, &options, warn).unwrap();
        for clip in rig.clips() {
            assert!(clip.bind(rig.skeleton()).is_packed(), "{} of {}", clip.name(), file.display());
        }
    }
}
