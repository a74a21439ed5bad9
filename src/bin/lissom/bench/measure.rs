//! Times a kind of character, alone and in a batch.

use lissom::crowd::{Actor, Batch, BatchOptions, Job, Palettes};
use lissom::ffi::Heap;
use lissom::{Pose, PoseOptions, Result, Rig, SimdLevel};
use serde::Serialize;
use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub const FRAME: f64 = 1.0 / 60.0;
/// Work is repeated until it takes this long, so that the clock's own cost vanishes.
const MIN_SAMPLE_TIME: Duration = Duration::from_micros(50);

/// A character to measure.
pub trait Subject: Actor + Send {
    /// A frame up to its pose, by the calls for one character.
    fn frame(&mut self, pose: &mut Pose) -> Result<()>;
}

/// A fraction that an irrational `step` spreads evenly over the characters.
pub fn scattered(index: usize, step: f64) -> f64 {
    ((index + 1) as f64 * step).fract()
}

/// Nanoseconds for one character in one frame.
#[derive(Serialize)]
pub struct Case {
    pub simd: &'static str,
    pub characters: usize,
    pub threads: usize,
    pub min_ns: f64,
    pub median_ns: f64,
    pub p99_ns: f64,
    /// Excludes its palette and includes its share of the batch. It needs the feature `allocator`.
    pub bytes_per_character: Option<usize>,
}

pub struct Bench<'a> {
    pub rig: &'a Arc<Rig>,
    pub simd: SimdLevel,
    pub characters: usize,
    pub threads: usize,
    pub duration: Duration,
}

impl Bench<'_> {
    /// One character, the crowd on one thread, and the crowd on all threads. `make` gets a character's index.
    pub fn cases<S: Subject>(&self, make: &dyn Fn(usize) -> Result<S>) -> Result<Vec<Case>> {
        let threads = std::iter::once(1).chain((self.threads > 1).then_some(self.threads));
        std::iter::once(self.one(make)).chain(threads.map(|threads| self.crowd(make, threads))).collect()
    }

    /// A buffer for palettes, and the index of its first cache-aligned float.
    fn buffer(&self, characters: usize) -> Result<(Vec<f32>, usize)> {
        let (mut floats, length) =
            (Vec::new(), (characters * 16).saturating_mul(self.rig.skeleton().joint_count() + 1));
        floats
            .try_reserve_exact(length)
            .map_err(|_| lissom::Error::OutOfMemory { bytes: length.saturating_mul(4) })?;
        floats.resize(length, 0.0);
        let start = floats.as_ptr().align_offset(64);
        Ok((floats, start))
    }

    fn one<S: Subject>(&self, make: &dyn Fn(usize) -> Result<S>) -> Result<Case> {
        let ((mut floats, start), before) = (self.buffer(1)?, Heap::live_bytes());
        let mut options = PoseOptions::default();
        options.simd = Some(self.simd);
        let (mut character, mut pose) = (make(0)?, Pose::new(self.rig, options)?);
        self.measure(1, 1, Heap::live_bytes() - before, || {
            character.frame(&mut pose)?;
            pose.skinning_matrices(black_box(floats[start..].as_chunks_mut().0))
        })
    }

    fn crowd<S: Subject>(&self, make: &dyn Fn(usize) -> Result<S>, threads: usize) -> Result<Case> {
        let characters = self.characters;
        let ((mut floats, start), before) = (self.buffer(characters)?, Heap::live_bytes());
        let (joints, mut options) = (self.rig.skeleton().joint_count(), BatchOptions::default());
        (options.character_capacity, options.joint_capacity, options.range_capacity) =
            (characters, joints, threads);
        (options.event_capacity, options.simd) = (0, Some(self.simd));
        let mut batch = Batch::new(options)?;
        let mut crowd = (0..characters).map(make).collect::<Result<Vec<_>>>()?;
        self.measure(characters, threads, Heap::live_bytes() - before, || {
            let palettes = Palettes::new(black_box(floats[start..].as_chunks_mut().0), joints);
            let mut jobs = batch.split(&mut crowd, FRAME, palettes, threads)?;
            std::thread::scope(move |scope| {
                let own = jobs.next();
                jobs.for_each(|job| drop(scope.spawn(|| job.run())));
                own.into_iter().for_each(Job::run);
            });
            batch.finish()
        })
    }

    fn measure(
        &self,
        characters: usize,
        threads: usize,
        bytes: usize,
        mut frame: impl FnMut() -> Result<()>,
    ) -> Result<Case> {
        let mut time_frames = |frames: u32| {
            let start = Instant::now();
            (0..frames).try_for_each(|_| frame()).map(|()| start.elapsed())
        };
        let mut frames = 1;
        while time_frames(frames)?.min(time_frames(frames)?) < MIN_SAMPLE_TIME {
            frames *= 2;
        }
        let (mut times, start) = (Vec::new(), Instant::now());
        while times.len() < 3 || start.elapsed() < self.duration {
            times.push(time_frames(frames)?.as_secs_f64() * 1e9 / (f64::from(frames) * characters as f64));
        }
        times.sort_by(f64::total_cmp);
        let [min_ns, median_ns, p99_ns] = [0, 50, 99].map(|percent| times[times.len() * percent / 100]);
        let bytes_per_character = cfg!(feature = "allocator").then_some(bytes / characters);
        Ok(Case {
            simd: self.simd.name(),
            characters,
            threads,
            min_ns,
            median_ns,
            p99_ns,
            bytes_per_character,
        })
    }
}
