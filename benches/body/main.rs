//! Full-body IK and spring bones, as multiples of the baseline chain. An argument chooses `ik`, `one` or `crowd`.

#[path = "../support/mod.rs"]
mod support;

mod full_body;
mod springs;

use std::hint::black_box;
use support::rounds::{self, Contender};
use support::workload::{FRAME, Workload};

fn main() {
    if !rounds::is_measuring() {
        return;
    }
    let workload = Workload::load();
    let baseline = || {
        let (mut baseline, start) = (workload.baseline(), workload.starts().next().unwrap());
        let mut character = baseline.character(start.times, start.weight);
        Contender::new("baseline chain", move || baseline.frame(black_box(&mut character), FRAME))
    };
    let chosen = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let is_chosen = |name: &str| chosen.as_ref().is_none_or(|chosen| chosen == name);
    if is_chosen("ik") {
        full_body::compare(&workload, baseline());
    }
    for chains_and_bones in [(16, 4), (8, 8), (1, 6)] {
        if is_chosen("one") {
            springs::compare_one(&workload, baseline(), chains_and_bones);
        }
        if is_chosen("crowd") {
            springs::compare_crowd(&workload, baseline(), chains_and_bones);
        }
    }
    println!("\nA stack takes {} bytes besides its lists.", size_of::<lissom::constraints::Constraints>());
}
