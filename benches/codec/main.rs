//! Compressed clips: their size, and the time to make and to play them.

#[path = "../support/mod.rs"]
mod support;

use lissom::cook::{CompressReport, CompressSettings, Profile, compress};
use lissom::{Clip, Playhead, Pose, Rig};
use std::cell::RefCell;
use std::hint::black_box;
use std::sync::Arc;
use support::character::Character;
use support::rigs;
use support::rounds::{self, Contender};
use support::workload::{FRAME, Workload};

fn print_sizes(rig: &Rig) {
    let mut uncompensated = CompressSettings::default();
    uncompensated.compensate_parents = false;
    let profiles = Profile::ALL.iter().map(|&profile| (profile.name(), profile.into()));
    println!("{:<32}{:>10}{:>12}{:>12}", "codec/size", "bytes", "in memory", "error, mm");
    for (name, settings) in profiles.chain([("standard, uncompensated", uncompensated)]) {
        for source in rig.clips() {
            let (clip, report) = compress(source, rig, &settings).unwrap();
            let (title, memory) = (format!("{}, {name}", clip.name()), clip.bind(rig.skeleton()).key_bytes());
            println!("  {title:<30}{:>10}{memory:>12}{:>12.4}", report.bytes, report.worst.distance * 1e3);
        }
    }
}

/// A whole pose, with this many seconds from one to the next.
fn decode(rig: &Arc<Rig>, clip: &Arc<Clip>, seconds: f64) -> impl FnMut() + use<> {
    let mut playhead = Playhead::new(rig, clip, Default::default()).unwrap();
    let mut pose = Pose::new(rig, Default::default()).unwrap();
    move || {
        playhead.advance(seconds).unwrap();
        black_box(&mut pose).sample(&playhead).unwrap();
    }
}

fn print_times(rig: &Arc<Rig>) {
    let settings = &CompressSettings::default();
    for source in rig.clips() {
        let (clip, _) = compress(source, rig, settings).unwrap();
        let (bytes, playhead) = (clip.to_bytes(rig), Playhead::new(rig, &clip, Default::default()).unwrap());
        let mut contenders = [
            Contender::new("exact keys", decode(rig, source, FRAME)),
            Contender::new("playback", decode(rig, &clip, FRAME)),
            Contender::new("shuffled times", decode(rig, &clip, clip.duration() * 0.381_966)),
            Contender::new("one joint", || drop(black_box(playhead.local_transform(rig, 10)))),
            Contender::new("from bytes", || drop(black_box(Clip::from_bytes(&bytes, rig)))),
        ];
        rounds::compare(&format!("codec/decode/{}", source.name()), 1, &mut contenders);
    }
    let cook = |source: &'_ Arc<Clip>| {
        let source = source.clone();
        Contender::new(source.name().to_owned(), move || drop(black_box(compress(&source, rig, settings))))
    };
    rounds::compare("codec/compress", 1, &mut rig.clips().iter().map(cook).collect::<Vec<_>>());
}

/// Seeking in a clip far larger than the nearest caches.
fn print_long_clip(rig: &Arc<Rig>) {
    let (atlas, paths) =
        (rig.find_clip(rigs::name("atlas")).unwrap(), rig.skeleton().joint_paths().collect::<Vec<_>>());
    let mut playhead = Playhead::new(rig, atlas, Default::default()).unwrap();
    let times: Arc<[f64]> = (0..=18_000).map(|key| f64::from(key) / 30.0).collect();
    let mut long = lissom::ClipBuilder::new("ten minutes", &paths);
    for joint in 0..paths.len() {
        let there_and_back = |&time: &f64| {
            playhead.seek((time % 28.0 - 14.0).abs()).unwrap();
            playhead.local_transform(rig, joint).unwrap().rotation
        };
        long.rotations(
            joint,
            lissom::Keys::new(times.clone(), times.iter().map(there_and_back).collect::<Vec<_>>()),
        );
    }
    let (clip, report) = compress(&long.build().unwrap(), rig, &Default::default()).unwrap();
    println!("\nTen minutes take {} bytes, within {:.4} mm.", report.bytes, report.worst.distance * 1e3);
    let steps = [("playback", FRAME), ("shuffled times", 229.179_6)];
    let mut contenders = steps.map(|(name, seconds)| Contender::new(name, decode(rig, &clip, seconds)));
    rounds::compare("codec/decode/ten minutes", 1, &mut contenders);
}

/// Both use one pose and one palette, since where those lie in memory matters more than the clips do.
fn print_chain(loaded: &Workload) {
    let start = loaded.starts().next().unwrap();
    let shared = &RefCell::new(Character::new(loaded, start, None));
    let mut contenders =
        [("packed at load", loaded), ("compressed", &loaded.cooked())].map(|(name, workload)| {
            let mut playheads = Character::new(workload, start, None).playheads;
            Contender::new(name, move || {
                let mut character = shared.borrow_mut();
                std::mem::swap(&mut character.playheads, &mut playheads);
                character.frame(FRAME);
                std::mem::swap(&mut character.playheads, &mut playheads);
            })
        });
    rounds::compare("codec/chain", 1, &mut contenders);
}

/// The sum over all the clips of other files.
fn print_other_files() {
    let takes = rigs::corpus()
        .map(|corpus| ["91_48", "91_50"].map(|take| corpus.join(format!("fbx/cmu/{take}.fbx"))));
    for files in
        [rigs::humanoid_files()].into_iter().chain(takes.into_iter().flatten().map(|take| vec![take]))
    {
        let rig = rigs::load(&files, |options| options.keep_exact_keys = true);
        println!("\n{}, {} clips", files[0].file_name().unwrap().display(), rig.clips().len());
        for &profile in Profile::ALL {
            let report = |clip: &Arc<Clip>| compress(clip, &rig, &profile.into()).unwrap().1;
            let reports: Vec<_> = rig.clips().iter().map(report).collect();
            let sum = |count: fn(&CompressReport) -> usize| reports.iter().map(count).sum::<usize>();
            println!(
                "  {:<10}{:>9} bytes{:>7} frames{:>6} packed tracks{:>5} raw{:>9.4} mm",
                profile.name(),
                sum(|report| report.bytes),
                sum(|report| report.frames),
                sum(|report| report.packed_tracks),
                sum(|report| report.raw_tracks),
                reports.iter().map(|report| report.worst.distance * 1e3).fold(0.0, f32::max),
            );
        }
    }
}

fn main() {
    if !rounds::is_measuring() {
        return;
    }
    let (rig, workload) = (rigs::walker(&["walk", "jog", "run", "atlas"], true), Workload::load());
    print_sizes(&rig);
    print_other_files();
    print_times(&rig);
    print_long_clip(&rig);
    print_chain(&workload);
}
