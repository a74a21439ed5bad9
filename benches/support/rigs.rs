//! Chooses between the real rigs of the corpus and the mannequin, which stands in for them where there is no corpus.
//!
//! The benchmarks name joints and clips as the real rigs do.

use lissom::{LoadOptions, Rig, RigOptions, Source, Warning};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

#[path = "../../tests/support/corpus.rs"]
mod corpus;

/// The mannequin's name for each joint and clip of the two real rigs.
const MANNEQUIN_NAMES: &[(&str, &[&str])] = &[
    ("pelvis", &["Hips"]),
    ("spine", &["Spine1", "DEF-spine.001", "DEF-spine.002"]),
    ("chest", &["Spine2", "Spine3", "DEF-spine.003"]),
    ("neck", &["Neck"]),
    ("head", &["Head", "DEF-head"]),
    ("clavicle_r", &["DEF-shoulder.R"]),
    ("forearm_l", &["LeftForeArm"]),
    ("forearm_r", &["RightForeArm"]),
    ("hand_l", &["Lefthand", "DEF-hand.L"]),
    ("hand_r", &["RightHand", "DEF-hand.R"]),
    ("shin_l", &["LeftLeg"]),
    ("shin_r", &["RightLeg"]),
    ("foot_l", &["LeftFoot", "DEF-foot.L"]),
    ("foot_r", &["RightFoot", "DEF-foot.R"]),
    ("idle", &["atlas", "Idle_Torch_Loop"]),
    ("walk", &["Walk_Loop"]),
    ("run", &["jog", "Jog_Fwd_Loop"]),
    ("wave", &["run", "Idle_Talking_Loop"]),
    ("sneak", &["Crouch_Fwd_Loop"]),
    ("aim", &["Pistol_Idle_Loop"]),
];

/// The folder of the real rigs, if there is one.
pub fn corpus() -> Option<&'static Path> {
    static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let folder = corpus::folder();
        if !folder.is_dir() {
            println!("There is no corpus at {}, so this runs on the mannequin.", folder.display());
        }
        folder.is_dir().then_some(folder)
    });
    FOLDER.as_deref()
}

/// One of the project's own files.
pub fn asset(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("assets").join(file)
}

/// A joint's or a clip's name on the rig in use.
pub fn name(real: &str) -> &str {
    let on_mannequin = MANNEQUIN_NAMES.iter().find(|(_, names)| names.contains(&real));
    on_mannequin.filter(|_| corpus().is_none()).map_or(real, |(name, _)| name)
}

/// The same for each word of a graph, a setup or a project.
pub fn text(real: &str) -> String {
    real.lines().map(|line| line.split(' ').map(name).collect::<Vec<_>>().join(" ") + "\n").collect()
}

pub fn joint(rig: &Rig, real: &str) -> usize {
    rig.skeleton().find_joint(name(real)).unwrap()
}

/// The file of the rig of 67 joints, then those of the named clips.
pub fn walker_files(clips: &[&str]) -> Vec<PathBuf> {
    let Some(corpus) = corpus() else { return vec![asset("mannequin.usda")] };
    ["rig"].iter().chain(clips).map(|name| corpus.join(format!("usd/pab/{name}.usdc"))).collect()
}

/// The file of the glTF humanoid, then its clip files.
pub fn humanoid_files() -> Vec<PathBuf> {
    match corpus() {
        Some(corpus) => vec![corpus.join("gltf/quaternius/human-base-animations.glb")],
        None => vec![asset("mannequin.usda"), asset("action.usda")],
    }
}

/// Loads a rig's file and its clip files.
pub fn load(files: &[PathBuf], set_options: impl FnOnce(&mut LoadOptions)) -> Arc<Rig> {
    load_and_warn(files, set_options, &mut drop)
}

fn load_and_warn(
    files: &[PathBuf],
    set_options: impl FnOnce(&mut LoadOptions),
    warn: &mut dyn FnMut(Warning),
) -> Arc<Rig> {
    let mut options = LoadOptions::default();
    options.clip_files = files[1..].iter().map(Source::from).collect();
    set_options(&mut options);
    Rig::load(&files[0], &options, warn).unwrap()
}

/// The rig of 67 joints with only the named clips, in their order.
pub fn walker(clips: &[&str], keep_exact_keys: bool) -> Arc<Rig> {
    // A clip that was skipped or bound in part would make the figures meaningless.
    let fail = &mut |warning| panic!("{warning:?}");
    let rig = load_and_warn(&walker_files(clips), |options| options.keep_exact_keys = keep_exact_keys, fail);
    if corpus().is_some() {
        return rig;
    }
    let clips: Vec<_> = clips.iter().map(|&clip| rig.find_clip(name(clip)).unwrap().clone()).collect();
    Rig::new(rig.skeleton().clone(), RigOptions::default()).unwrap().with_clips(&clips, &mut drop)
}
