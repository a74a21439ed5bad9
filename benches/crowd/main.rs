//! Crowds of many shapes in one batch, beside the baseline; then size, threads and levels of detail.
//!
//! An argument picks the comparisons whose titles contain it.

#[path = "../../tests/support/counting.rs"]
mod counting;
mod layered;
mod scenes;
#[path = "../support/mod.rs"]
mod support;
#[path = "../../tests/support/synthetic.rs"]
mod synthetic;
mod threads;

use layered::Layered;
use lissom::Rig;
use lissom::crowd::{Between, JointSet, JointSetOptions, Lod, PoseRate};
use scenes::Scene;
use std::sync::Arc;
use support::batched::BatchedCrowd;
use support::rounds::{self, Contender, Timing};
use support::workload::{FRAME, Workload};

fn print_costs(timing: Timing, batched: &BatchedCrowd, allocations: usize) {
    let bytes = batched.bytes / batched.characters.len();
    println!(
        "  lissom: 99th percentile {:.0} ns, {bytes} bytes a character, {allocations} allocations",
        timing.p99
    );
    assert_eq!(allocations, 0);
}

/// A ratio means something only if both do the same job. Where two rotations are half a turn apart, the two
/// may blend round opposite sides.
fn require_like_palettes(batched: &BatchedCrowd, baseline: &Layered) {
    let ours = batched.palettes.iter().flat_map(|matrix| matrix.0);
    let theirs = baseline.palettes.iter().flat_map(|matrix| matrix.to_cols_array());
    let unlike = ours.zip(theirs).filter(|(ours, theirs)| (ours - theirs).abs() > 0.02).count();
    assert!(unlike * 20 < 16 * batched.palettes.len(), "{unlike} elements of the palettes differ");
}

fn print_scene(title: &str, scene: &Scene, original: Option<&Workload>) {
    let (mut batched, mut layered) = (scene.batched(), Layered::new(&scene.rig, &scene.characters));
    // Later on, an animator keeps each blend's way round, and the baseline always takes the short arc.
    batched.frame();
    layered.frame(FRAME);
    require_like_palettes(&batched, &layered);
    let allocations = counting::allocator_calls(|| (0..10).for_each(|_| batched.frame()));
    let mut contenders = vec![
        Contender::new("layered baseline", || layered.frame(FRAME)),
        Contender::new("lissom", || batched.frame()),
    ];
    if let Some(mut baseline) = original.map(Workload::baseline) {
        let start = |layers: &Vec<layered::Layer>| {
            baseline.character([layers[0].time, layers[1].time], layers[1].weight)
        };
        let mut characters: Vec<_> = scene.characters.iter().map(start).collect();
        let frame = move || characters.iter_mut().for_each(|character| baseline.frame(character, FRAME));
        contenders.insert(0, Contender::new("baseline", frame));
    }
    let timing = rounds::compare(title, scene.characters.len(), &mut contenders).pop().unwrap();
    drop(contenders);
    print_costs(timing, &batched, allocations);
}

fn set_detail(
    batched: &mut BatchedCrowd,
    rig: &Rig,
    interval: u32,
    between: Between,
    joints: Option<Arc<JointSet>>,
) {
    for (phase, character) in (0..).zip(&mut batched.characters) {
        let (mut lod, mut rate) = (Lod::new(rig).unwrap(), PoseRate::every(interval, phase));
        rate.between = between;
        lod.set_rate(rate).and_then(|()| lod.set_joints(joints.clone())).unwrap();
        character.lod = Box::into_raw(Box::new(lod));
    }
    batched.frame();
}

/// Each turn is 100,000 character-frames.
fn print_sizes(title: &str, workload: &Workload) {
    let [mut small, mut large] = [1000, 100_000].map(|count| BatchedCrowd::walking(workload, count, None, 1));
    let allocations = counting::allocator_calls(|| large.frame());
    let contenders = [
        Contender::new("1,000", || (0..100).for_each(|_| small.frame())),
        Contender::new("100,000", || large.frame()),
    ];
    let timing = rounds::compare(title, 100_000, &mut { contenders })[1];
    print_costs(timing, &large, allocations);
}

fn print_details(title: &str, workload: &Workload) {
    let mut options = JointSetOptions::default();
    options.smallest_reach = 0.2;
    let set = JointSet::new(&workload.rig, options).unwrap();
    let contender = |name: String, interval, between, joints: Option<_>| {
        let mut batched = BatchedCrowd::walking(workload, 1000, None, 1);
        set_detail(&mut batched, &workload.rig, interval, between, joints);
        Contender::new(name, move || batched.frame())
    };
    let mut contenders = [
        contender("full detail".into(), 1, Between::Hold, None),
        contender(format!("{} joints", set.kept_count()), 1, Between::Hold, Some(set.clone())),
        contender("1 in 4, interpolated".into(), 4, Between::Interpolate, None),
        contender("1 in 4, held".into(), 4, Between::Hold, None),
        contender("1 in 4, left".into(), 4, Between::Leave, None),
    ];
    rounds::compare(title, 1000, &mut contenders);
}

fn main() {
    if !rounds::is_measuring() {
        return;
    }
    let workload = &Workload::load();
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let run = |title: &str, print: &dyn Fn(&str)| {
        if title.contains(&filter) {
            print(title);
        }
    };
    run("crowd/50 clips", &|title| print_scene(title, &Scene::many_clips(1000), None));
    run("crowd/300", &|title| {
        print_scene(title, &Scene::new(workload.rig.clone(), 300, 2, |level, _| level), Some(workload));
    });
    for (count, joints, layers) in [(8, 160, 6), (128, 96, 3), (1024, 32, 1)] {
        let title = format!("crowd/{count} x {joints} x {layers}");
        run(&title, &|title| print_scene(title, &Scene::made_up(count, joints, layers), None));
    }

    run("crowd/size", &|title| print_sizes(title, workload));
    run("crowd/detail", &|title| print_details(title, workload));
    run("crowd/threads", &|_| [1000, 10_000].into_iter().for_each(|count| threads::print(workload, count)));
}
