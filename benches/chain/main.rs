//! One character-frame, beside the baseline: sample two clips, blend, local to model, and the palette.

#[path = "../support/mod.rs"]
mod support;

use criterion::{Criterion, Throughput};
use lissom::SimdLevel;
use std::hint::black_box;
use std::time::Duration;
use support::batched::BatchedCrowd;
use support::character::Character;
use support::rounds::{self, Contender};
use support::workload::{FRAME, Workload};

const CASES: [(&str, usize); 2] = [("chain/one", 1), ("chain/crowd", 1000)];

/// One frame of `count` characters in the baseline.
fn baseline(workload: &Workload, count: usize) -> impl FnMut() {
    let mut baseline = workload.baseline();
    let mut characters: Vec<_> =
        workload.starts().take(count).map(|start| baseline.character(start.times, start.weight)).collect();
    move || black_box(&mut characters).iter_mut().for_each(|character| baseline.frame(character, FRAME))
}

/// The same frame in Lissom: one character by its own calls, and a crowd in a batch.
fn lissom(workload: &Workload, count: usize, simd: Option<SimdLevel>) -> Box<dyn FnMut()> {
    if count == 1 {
        return Box::new(one_by_one(workload, count, simd));
    }
    let mut batched = BatchedCrowd::walking(workload, count, simd, 1);
    Box::new(move || batched.frame())
}

fn one_by_one(workload: &Workload, count: usize, simd: Option<SimdLevel>) -> impl FnMut() + use<> {
    let mut characters: Vec<_> =
        workload.starts().take(count).map(|start| Character::new(workload, start, simd)).collect();
    move || black_box(&mut characters).iter_mut().for_each(|character| character.frame(FRAME))
}

/// A ratio means something only if both do the same job.
fn require_equal_palettes(workload: &Workload) {
    // Between keys, the baseline's nlerp is off from slerp by up to this much.
    const TOLERANCE: f32 = 2e-3;
    let (mut baseline, mut largest) = (workload.baseline(), 0f32);
    let mut batched = BatchedCrowd::walking(workload, 20, None, 1);
    (0..100).for_each(|_| batched.frame());
    for (index, start) in workload.starts().take(20).enumerate() {
        let mut theirs = baseline.character(start.times, start.weight);
        let mut ours = Character::new(workload, start, None);
        for _ in 0..100 {
            baseline.frame(&mut theirs, FRAME);
            ours.frame(FRAME);
            let expected = theirs.palette.iter().flat_map(|matrix| matrix.to_cols_array());
            for (ours, theirs) in ours.palette.iter().flat_map(|matrix| matrix.m).zip(expected) {
                assert!((ours - theirs).abs() < TOLERANCE, "the palettes differ: {ours} and {theirs}");
                largest = largest.max((ours - theirs).abs());
            }
        }
        assert!(
            batched.palette(index).eq(ours.palette.iter().flat_map(|matrix| matrix.m)),
            "the batch differs"
        );
    }
    println!("The palettes agree within {largest:.1e}. SIMD level: {}", SimdLevel::automatic().unwrap());
}

fn print_ratios(workload: &Workload) {
    for (name, count) in CASES {
        let mut contenders = vec![Contender::new("baseline", baseline(workload, count))];
        for level in SimdLevel::available() {
            contenders.push(Contender::new(format!("lissom, {level}"), lissom(workload, count, Some(level))));
        }
        if count > 1 {
            contenders.push(Contender::new("lissom, without a batch", one_by_one(workload, count, None)));
        }
        rounds::compare(name, count, &mut contenders);
    }
}

/// The two halves of one character's frame.
fn print_stages(workload: &Workload) {
    let mut contenders = vec![Contender::new("baseline", baseline(workload, 1))];
    for level in SimdLevel::available().skip(1) {
        let start = workload.starts().next().unwrap();
        let [mut first, mut second] = [(); 2].map(|()| Character::new(workload, start, Some(level)));
        contenders.push(Contender::new(format!("sample and blend, {level}"), move || first.animate(FRAME)));
        contenders.push(Contender::new(format!("palette, {level}"), move || second.write_palette()));
    }
    rounds::compare("chain/stages", 1, &mut contenders);
}

fn main() {
    let workload = Workload::load();
    require_equal_palettes(&workload);
    let mut criterion = (Criterion::default().warm_up_time(Duration::from_millis(500)))
        .measurement_time(Duration::from_secs(2))
        .sample_size(30)
        .configure_from_args();
    for (name, count) in CASES {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(count as u64));
        let mut contenders = [
            Contender::new("baseline", baseline(&workload, count)),
            Contender::new("lissom", lissom(&workload, count, None)),
        ];
        for (name, contender) in ["baseline", "lissom"].into_iter().zip(&mut contenders) {
            // On the thread's clock, so that other processes do not count.
            group.bench_function(name, |bencher| {
                bencher.iter_custom(|repeats| contender.time(repeats as u32))
            });
        }
        group.finish();
    }
    criterion.final_summary();
    if rounds::is_measuring() {
        print_ratios(&workload);
        print_stages(&workload);
    }
}
