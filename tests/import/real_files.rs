//! The corpus.

use crate::corpus::corpus;
use lissom::{Clip, Error, LoadOptions, Rig, Source};

#[test]
fn every_file_gives_a_rig_or_clips() {
    let Some(root) = corpus("usd") else { return };
    let list = |folder| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let (options, mut count) = (LoadOptions::default(), 0);
    for file in list(root).flat_map(list) {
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
