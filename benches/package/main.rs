//! How much faster a package loads than its sources, what memory it then takes, and how long a cook takes.

#[path = "../support/mod.rs"]
mod support;

use lissom::cook::{CookOptions, cook};
use lissom::ffi::Heap;
use lissom::{LoadOptions, Rig};
use std::hint::black_box;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use support::rigs;
use support::rounds::{Contender, compare, is_measuring};

/// Each is a rig's file, then its clip files.
const CHARACTERS: [&[&str]; 6] = [
    &["usd/pab/rig.usdc", "usd/pab/walk.usdc", "usd/pab/jog.usdc", "usd/pab/run.usdc", "usd/pab/atlas.usdc"],
    &["usd/human/rig.usdc", "usd/human/walk.usdc", "usd/human/jog.usdc"],
    &["gltf/quaternius/human-base-animations.glb"],
    &["gltf/khronos/Fox.glb"],
    &["gltf/mesh2motion/human-male.glb"],
    &["fbx/cmu/91_48.fbx"],
];

fn main() {
    if !is_measuring() {
        return;
    }
    let Some(folder) = rigs::corpus() else {
        let files = rigs::humanoid_files();
        compare_loads("the mannequin", &files);
        measure_clips(&files);
        return time_cook("the mannequin", &files);
    };
    for files in CHARACTERS {
        compare_loads(files[0], &Vec::from_iter(files.iter().map(|file| folder.join(file))));
    }
    measure_clips(&rigs::humanoid_files());
    for clip in ["walk", "jog", "run", "atlas"] {
        time_cook(&format!("pab's {clip}"), &rigs::walker_files(&[clip]));
    }
}

fn options(clip_files: &[PathBuf]) -> CookOptions<'_> {
    let mut options = CookOptions::default();
    (options.load.clip_files, options.threads) = (clip_files.iter().map(Into::into).collect(), 1);
    options
}

fn cooked(input: &Path, options: &CookOptions) -> lissom::cook::Cooked {
    cook(input, options, &mut drop, &mut |_| ControlFlow::Continue(())).unwrap()
}

/// From files that the system has cached, to a rig that is ready to play, and its release.
fn compare_loads(title: &str, files: &[PathBuf]) {
    let (options, package) = (options(&files[1..]), Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench.lsr"));
    cooked(&files[0], &options).write(&package).unwrap();
    let load =
        |file: &Path, options: &LoadOptions| drop(black_box(Rig::load(file, options, &mut drop).unwrap()));
    let source = Contender::new("source", || load(&files[0], &options.load));
    compare(title, 1, &mut [source, Contender::new("package", || load(&package, &LoadOptions::default()))]);
}

/// The skeleton and the clips alone, from a package in memory.
fn measure_clips(files: &[PathBuf]) {
    let mut options = options(&files[1..]);
    options.load.skip_meshes = true;
    let package = cooked(&files[0], &options).package;
    let source = lissom::Source::Memory { name: "clips.lsr", bytes: &package };
    let load = || Rig::load(source, &LoadOptions::default(), &mut drop).unwrap();
    let (before, rig) = (Heap::live_bytes(), load());
    let (clips, loaded) = (rig.clips().len(), Heap::live_bytes() - before);
    let title = format!("{clips} clips without meshes: {} bytes, and {loaded} once loaded", package.len());
    compare(&title, 1, &mut [Contender::new("package", || drop(black_box(load())))]);
}

/// On one thread, with no cache.
fn time_cook(title: &str, files: &[PathBuf]) {
    let mut options = options(&files[1..]);
    options.load.keep_exact_keys = true;
    let import = Contender::new("import", || drop(black_box(Rig::load(&files[0], &options.load, &mut drop))));
    let whole = Contender::new("whole cook", || drop(black_box(cooked(&files[0], &options))));
    compare(&format!("cooking {title}"), 1, &mut [import, whole]);
}
