//! The search against brute force, on hard queries: the pose of one frame with the trajectory of another.

use crate::support::rounds::Contender;
use crate::synthetic::Random;
use crate::{median, seconds};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use lissom::matching::{Database, SearchOptions};
use std::hint::black_box;

const FEATURES: usize = 27;
const POSE_FEATURES: usize = 15;
const QUERIES: usize = 1000;
/// Brute force takes as long for any query, so it gets fewer.
const BRUTE_FORCE_QUERIES: usize = 25;
/// A larger set repeats the captures, and moves each two seconds by up to so many deviations in every feature.
const SPREAD: f32 = 0.3;

type Frame = [f32; FEATURES];

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Row([f32; 16]);

/// The usual brute force: normalised floats, 16 frames at a time. Returns the least cost.
#[inline(always)]
fn scan<S: Simd>(simd: S, blocks: &[[Row; FEATURES]], query: &Frame) -> f32 {
    let mut best = f32x16::splat(simd, f32::MAX);
    for block in blocks {
        let mut sum = f32x16::splat(simd, 0.0);
        for (row, &value) in block.iter().zip(query) {
            let gap = f32x16::from_slice(simd, &row.0) - value;
            sum = gap.mul_add(gap, sum);
        }
        best = best.min(sum);
    }
    best.reduce_min()
}

/// The median over the queries of each one's least time, in microseconds. Other queries run between its turns.
fn time(queries: &[Frame], mut search: impl FnMut(&Frame)) -> f64 {
    let mut least = vec![f64::INFINITY; queries.len()];
    for _ in 0..7 {
        for (least, query) in least.iter_mut().zip(queries) {
            *least = least.min(seconds(|| search(black_box(query))) * 1e6);
        }
    }
    median(least)
}

fn compare(database: &Database, frames: &[Frame], random: &mut Random) {
    let mut any = || frames[random.between(0.0, frames.len() as f32 - 1.0) as usize];
    let mixed = |[pose, path]: [Frame; 2]| {
        std::array::from_fn(|at| if at < POSE_FEATURES { pose[at] } else { path[at] })
    };
    let queries: Vec<Frame> = (0..QUERIES).map(|_| mixed([any(), any()])).collect();
    let (few, scales) = (&queries[..BRUTE_FORCE_QUERIES], of_features(database, |it| it.scale()));
    let block = |frames: &[Frame]| {
        std::array::from_fn(|at| {
            Row(std::array::from_fn(|lane| frames[lane % frames.len()][at] * scales[at]))
        })
    };
    let (blocks, level): (Vec<[Row; FEATURES]>, _) = (frames.chunks(16).map(block).collect(), Level::new());
    let floats = time(few, |query| {
        let query = std::array::from_fn(|at| query[at] * scales[at]);
        black_box(dispatch!(level, simd => scan(simd, &blocks, &query)));
    });

    let (usual, mut exhaustive) = (SearchOptions::default(), SearchOptions::default());
    exhaustive.is_exhaustive = true;
    few.iter()
        .for_each(|query| assert_eq!(database.search(query, &usual), database.search(query, &exhaustive)));
    let integers = time(few, |query| _ = black_box(database.search(query, &exhaustive)));
    let tree = time(&queries, |query| _ = black_box(database.search(query, &usual)));
    let beside = |time: f64| format!("{time:.1} ({:.1} times)", time / tree);
    println!("  {:<14}{tree:>12.2}{:>26}{:>26}", frames.len(), beside(integers), beside(floats));
}

fn of_features(database: &Database, of: impl Fn(&lissom::matching::FeatureChannel) -> f32) -> Vec<f32> {
    database.channels().iter().flat_map(|it| std::iter::repeat_n(of(it), it.feature.size())).collect()
}

pub fn print(database: &Database) {
    let (count, mut random) = (database.frame_count(), Random(1));
    let mut frames = vec![[0.0; FEATURES]; count];
    frames.iter_mut().enumerate().for_each(|(frame, out)| database.features(frame, out).unwrap());
    println!(
        "\nmatching/search{:>13}{:>26}{:>26}",
        "us: search", "brute force, 16 bits", "brute force, floats"
    );
    compare(database, &frames, &mut random);

    let schema: Vec<_> = database.channels().iter().map(|it| (it.feature.clone(), it.weight)).collect();
    let (deviations, mut offset, mut builds) =
        (of_features(database, |it| it.deviation), [0.0; FEATURES], Vec::new());
    for size in [50_000, 100_000, 500_000] {
        for frame in frames.len()..size {
            if frame % 60 == 0 {
                offset = std::array::from_fn(|at| random.between(-SPREAD, SPREAD) * deviations[at]);
            }
            frames.push(std::array::from_fn(|at| frames[frame % count][at] + offset[at]));
        }
        let mut larger = None;
        builds.push(
            Contender::new("", || larger = Database::from_features(&schema, frames.as_flattened()).ok())
                .time(1)
                .as_secs_f64(),
        );
        compare(&larger.unwrap(), &frames, &mut random);
    }
    println!(
        "  the tree of 500000 frames is built in {:.2} s: {:.1} times that of 50000",
        builds[2],
        builds[2] / builds[0]
    );
}
