//! Compression of the corpus.

use crate::compression::{largest, played, shell, strays};
use crate::corpus::corpus;
use lissom::cook::*;
use lissom::*;

/// The bytes of each clip of a rig's file and its clip files, which must keep the profile's bound.
fn sizes(rig: &str, clips: &[&str], profile: Profile) -> Option<Vec<usize>> {
    let path = |file: &&str| Some(corpus(file)?.display().to_string());
    let (rig, files) = (path(&rig)?, clips.iter().map(path).collect::<Option<Vec<_>>>()?);
    let mut options = LoadOptions::default();
    (options.keep_exact_keys, options.clip_files) =
        (true, files.iter().map(|file| Source::from(&**file)).collect());
    let rig = Rig::load(&*rig, &options, &mut |_| {}).unwrap();
    let size = |source: &std::sync::Arc<Clip>| {
        let bytes = compress(source, &rig, &profile.into()).unwrap().0.to_bytes(&rig);
        let clip = Clip::from_bytes(&bytes, &rig).unwrap();
        let times = (
            clip.duration(),
            (clip.duration() * if cfg!(debug_assertions) { 71.0 } else { 997.0 }) as u32 + 1,
        );
        let found = largest(&strays(&rig, times, [&played(&rig, source), &played(&rig, &clip)], shell));
        assert!(found <= f64::from(profile.tolerance()), "'{}' is off by {found} at {profile}", clip.name());
        bytes.len()
    };
    Some(rig.clips().iter().map(size).collect())
}

/// The limits are ACL 2.1's sizes with the bind pose as its default.
#[test]
fn walk_jog_and_run_are_smaller_than_in_acl() {
    let clips = ["usd/pab/walk.usdc", "usd/pab/jog.usdc", "usd/pab/run.usdc"];
    let Some(found) = sizes("usd/pab/rig.usdc", &clips, Profile::Standard) else { return };
    assert!(found[0] <= 6445 && found[1] <= 4410 && found[2] <= 4204, "{found:?}");
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow without optimisation")]
fn the_atlas_is_smaller_than_in_acl() {
    let Some(found) = sizes("usd/pab/rig.usdc", &["usd/pab/atlas.usdc"], Profile::Standard) else { return };
    assert!(found[0] <= 91_843, "{found:?}");
}

#[test]
fn a_sprint_at_24_hz_keeps_the_hero_bound_between_its_keys() {
    let Some(found) = sizes("usd/human/rig.usdc", &["usd/human/sprint.usdc"], Profile::Hero) else { return };
    assert!(found[0] < 5000, "{found:?}");
}

#[test]
#[cfg(all(feature = "gltf", feature = "fbx"))]
#[cfg_attr(debug_assertions, ignore = "slow without optimisation")]
fn a_humanoids_fifty_clips_and_motion_capture_keep_each_bound() {
    let files = [
        ("gltf/quaternius/human-base-animations.glb", 50),
        ("fbx/cmu/91_48.fbx", 1),
        ("fbx/cmu/91_50.fbx", 1),
    ];
    for (file, clips) in files {
        for &profile in Profile::ALL {
            let Some(found) = sizes(file, &[], profile) else { return };
            assert_eq!(found.len(), clips);
        }
    }
}
