//! Motion matching on 13 minutes of captures, or on the mannequin's loops: the search, a tick, a crowd, and the cooker.
//!
//! An argument picks the comparisons whose titles contain it.

#[allow(dead_code, reason = "only the game frame is used")]
#[path = "../game/assets.rs"]
mod assets;
mod crowd;
#[allow(dead_code, reason = "only the crowd is used")]
#[path = "../game/game.rs"]
mod game;
mod search;
#[path = "../support/mod.rs"]
mod support;
#[path = "../../tests/support/synthetic.rs"]
mod synthetic;
#[path = "../game/walker.rs"]
mod walker;

use lissom::animator::{Animator, AnimatorOptions, Movement};
use lissom::cook::{CookOptions, CookReport, cook};
use lissom::{LoadOptions, Rig, Source};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;
use support::rigs;
use support::rounds::{self, Contender};
use support::workload::FRAME;
use synthetic::Random;

const CROWD: usize = 1000;

/// Cooks a project whose paths start from the corpus, or else from the mannequin's folder.
fn cooked(project: &str, cache_folder: Option<&Path>) -> (Arc<Rig>, CookReport) {
    let folder = rigs::corpus().map_or_else(|| rigs::asset(""), Path::to_owned);
    let (name, mut options) = (folder.join("matching.cook"), CookOptions::default());
    (options.cache_folder, options.threads) = (cache_folder, usize::from(cache_folder.is_none()));
    let input = Source::Memory { name: &name.to_string_lossy(), bytes: project.as_bytes() };
    let cooked = cook(input, &options, &mut drop, &mut |_| ControlFlow::Continue(())).unwrap();
    let mut options = LoadOptions::default();
    options.skip_meshes = true;
    let package = Source::Memory { name: "matching.lsr", bytes: &cooked.package };
    (Rig::load(package, &options, &mut drop).unwrap(), cooked.report)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn print_ticks(rig: &Arc<Rig>) {
    let mut animator = Animator::new(&rig.graph(None).unwrap(), AnimatorOptions::default()).unwrap();
    let (mut stick, mut times) = (crowd::Stick::new(Random(1)), [const { Vec::new() }; 3]);
    let counts =
        |animator: &Animator| animator.match_report().map(|it| it.search_count + it.jump_count).unwrap();
    for _ in 0..60_000 {
        animator.set_movement(&Movement::at_velocity(stick.advance())).unwrap();
        let before = counts(&animator);
        let time = seconds(|| animator.tick(FRAME).unwrap());
        times[(counts(&animator) - before) as usize].push(time * 1e9);
    }
    let times = times.map(median);
    println!("\nmatching/tick{:>39}{:>26}", "median ns", "ordinary ticks");
    for (name, time) in
        ["an ordinary tick", "with a search", "with a search and a jump"].into_iter().zip(times)
    {
        println!("  {name:<30}{time:>20.0}{:>26.1}", time / times[0]);
    }
}

fn print_crowd(rig: &Arc<Rig>) {
    let assets = assets::Assets::game();
    let (mut game, mut matched) =
        (game::Game::new(&assets, CROWD, game::Calls::Arrays), crowd::Matched::new(rig, CROWD));
    // Each turn is a whole search interval, so that the least time is not that of the cheapest frame.
    let mut contenders = [
        Contender::new("game/crowd", || (0..6).for_each(|_| game.batch_frame())),
        Contender::new("matched", || (0..6).for_each(|_| matched.frame())),
    ];
    contenders.iter_mut().for_each(|contender| _ = contender.time(30));
    let timings = rounds::compare("matching/crowd", 6 * CROWD, &mut { contenders });
    game.require_solved();
    let [searches, jumps] = matched.rates();
    assert!(searches >= 10.0, "only {searches} searches a second");
    println!(
        "  it costs {:.2} / {:.2} times as much, with {searches:.1} searches and {jumps:.1} jumps a second",
        timings[1].min / timings[0].min,
        timings[1].median / timings[0].median,
    );
}

/// Copies of one take, on one thread and without a cache.
fn print_cook() {
    let (file, take, seconds, step) = match rigs::corpus() {
        Some(_) => ("../mocap/o3de/Walk1.fbx", "Walk1", 30, 1.0),
        None => ("mannequin.usda", "idle", 3, 0.05),
    };
    let time = |copies: usize| {
        let clips: String = (0..copies)
            .map(|at| (at, step * (at + 1) as f64))
            .map(|(at, start)| {
                format!("clip part{at} from {take}\ntrim {start} {}\n", start + f64::from(seconds))
            })
            .collect();
        let project = format!("rig {file}\nskip\n{clips}");
        let project = project + if copies > 0 { "database walks\nmirror false" } else { "" };
        Contender::new("", || drop(cooked(&project, None))).time(1).as_secs_f64()
    };
    let [import, one, ten] = [0, 1, 10].map(time);
    let (one, ten) = (one - import, ten - import);
    println!(
        "\nmatching/cook\n  {} frames in {one:.3} s and ten times as many in {ten:.3} s after the import: {:.1} times",
        30 * seconds,
        ten / one
    );
}

fn main() {
    if !rounds::is_measuring() {
        return;
    }
    let project = match rigs::corpus() {
        Some(_) => {
            "rig gltf/quaternius/human-base-animations.glb\nskip\ndatabase locomotion from ../mocap/o3de/*.fbx"
        }
        None => "rig mannequin.usda\ndatabase locomotion idle walk run",
    };
    let (rig, report) = cooked(project, Some(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("matching")));
    let (database, clips) = (&report.databases[0], report.clips.iter().map(|clip| clip.bytes).sum::<usize>());
    println!(
        "{} frames: {:.2} MB, of which {:.2} MB are clips with their root motion",
        database.frames,
        (database.bytes + clips) as f64 / 1e6,
        clips as f64 / 1e6
    );
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let parts: [(_, &dyn Fn()); 4] = [
        ("matching/search", &|| search::print(&rig.databases()[0])),
        ("matching/tick", &|| print_ticks(&rig)),
        ("matching/crowd", &|| print_crowd(&rig)),
        ("matching/cook", &print_cook),
    ];
    parts.into_iter().filter(|(title, _)| title.contains(&filter)).for_each(|(_, print)| print());
}
