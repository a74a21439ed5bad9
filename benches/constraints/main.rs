//! The solvers and the stack, as shares of the baseline chain.

#[path = "../support/mod.rs"]
mod support;

mod long_chains;
mod stacks;

use criterion::Criterion;
use stacks::{Crowd, two_bone};
use std::hint::black_box;
use std::time::Duration;
use support::rounds::{self, Contender};
use support::workload::{FRAME, Workload};

const CHARACTERS: usize = 100;
const GOALS: usize = 2 * CHARACTERS;

fn print_ratios(workload: &Workload) {
    let (mut baseline, start) = (workload.baseline(), workload.starts().next().unwrap());
    let mut character = baseline.character(start.times, start.weight);
    let crowd = |count, goals, with_chain| {
        let mut crowd = Crowd::new(workload, count, goals);
        move || crowd.frame(with_chain)
    };
    let timings = rounds::compare(
        "constraints",
        1,
        &mut [
            Contender::new("baseline chain", || baseline.frame(black_box(&mut character), FRAME)),
            Contender::new("two-bone, leg", two_bone(workload, "LeftFoot", false)),
            Contender::new("two-bone, arm", two_bone(workload, "RightHand", false)),
            Contender::new("two-bone, arm, general path", two_bone(workload, "RightHand", true)),
            Contender::new("100 chains", crowd(CHARACTERS, None, true)),
            Contender::new("100 chains, empty stacks", crowd(CHARACTERS, Some(0), true)),
            Contender::new("100 chains, 2 goals each", crowd(CHARACTERS, Some(2), true)),
            Contender::new("100 stacks alone, 2 goals each", crowd(CHARACTERS, Some(2), false)),
        ],
    );
    for (name, times) in [
        ("minima", timings.iter().map(|timing| timing.min).collect::<Vec<_>>()),
        ("medians", timings.iter().map(|timing| timing.median).collect()),
    ] {
        let [baseline, leg, arm, _, chains, empty, with_goals, _] = times[..] else { unreachable!() };
        println!(
            "By {name}: two-bone is 1/{:.1} (leg) and 1/{:.1} (arm) of the baseline chain, a goal 1/{:.1}, and an \
             empty stack adds {:.1}%",
            baseline / leg,
            baseline / arm,
            baseline / ((with_goals - chains) / GOALS as f64),
            100.0 * (empty / chains - 1.0),
        );
    }
}

fn main() {
    let workload = Workload::load();
    let mut criterion = (Criterion::default().warm_up_time(Duration::from_millis(300)))
        .measurement_time(Duration::from_secs(1))
        .sample_size(30)
        .configure_from_args();
    let mut group = criterion.benchmark_group("constraints");
    let mut solve = two_bone(&workload, "RightHand", false);
    group.bench_function("two_bone", |bencher| bencher.iter(&mut solve));
    for (name, goals) in [("no_stack", None), ("empty_stack", Some(0)), ("two_goals", Some(2))] {
        let mut crowd = Crowd::new(&workload, CHARACTERS, goals);
        group.bench_function(format!("100/{name}"), |bencher| bencher.iter(|| crowd.frame(true)));
    }
    group.finish();
    criterion.final_summary();
    if rounds::is_measuring() && !std::env::args().any(|argument| argument == "--profile-time") {
        print_ratios(&workload);
        let shapes =
            |count| Contender::new(format!("{count} shapes"), stacks::hands_on_shapes(&workload, count));
        rounds::compare("two goals on shapes", 1, &mut [shapes(8), shapes(120)]);
        long_chains::compare();
    }
}
