//! `lissom bench`: how fast a rig plays on this machine, alone and in a crowd.

use crate::Outcome;
use crate::input::{Input, print_warning};
use clap::value_parser;
use lissom::crowd::{Actor, Batch, BatchOptions, Character, Job, Motion, Palettes};
use lissom::ffi::Heap;
use lissom::{Clip, Playhead, PlayheadOptions, Pose, PoseOptions, Result, Rig, SimdLevel, Source};
use serde::Serialize;
use std::fmt::Write;
use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

const MANNEQUIN: &[u8] = include_bytes!("../../../assets/mannequin.usda");
const FRAME: f64 = 1.0 / 60.0;
/// Work is repeated until it takes this long, so that the clock's own cost vanishes.
const MIN_SAMPLE_TIME: Duration = Duration::from_micros(50);

#[derive(clap::Args)]
#[command(mut_arg("file", |file| {
    file.required(false).default_value(BUILT_IN).hide_default_value(true)
        .help("A file with a rig [default: the built-in mannequin]")
}))]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// A clip to play; give two to blend them [default: the rig's first two]
    #[arg(long = "clip", value_name = "NAME")]
    clips: Vec<String>,
    /// The size of the crowd
    #[arg(long, value_name = "COUNT", default_value_t = 1000, value_parser = value_parser!(u32).range(1..=1_000_000))]
    characters: u32,
    /// Also measure the crowd on this many threads, which are started for each frame
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(u32).range(1..=256))]
    threads: Option<u32>,
    /// Measure only this SIMD level; may be repeated [default: all that the machine has]
    #[arg(long = "simd", value_name = "LEVEL")]
    levels: Vec<SimdLevel>,
    /// How long to measure each case
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 200, value_parser = value_parser!(u64).range(1..=600_000))]
    time: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

const BUILT_IN: &str = "<mannequin>";

#[derive(Serialize)]
struct Report<'a> {
    joints: usize,
    clips: Vec<&'a str>,
    palette_bytes: usize,
    cases: Vec<Case>,
}

/// Nanoseconds for one character in one frame.
#[derive(Serialize)]
struct Case {
    simd: &'static str,
    characters: usize,
    threads: usize,
    min_ns: f64,
    median_ns: f64,
    p99_ns: f64,
    /// Excludes its palette and includes its share of the batch. It needs the feature `allocator`.
    bytes_per_character: Option<usize>,
}

struct BenchCharacter {
    rig: Arc<Rig>,
    playheads: Vec<Playhead>,
    weight: f32,
}

impl BenchCharacter {
    /// Times, and weights from 0.2 to 0.8, are scattered by the index.
    fn new(rig: &Arc<Rig>, clips: &[&Arc<Clip>], index: usize) -> Result<Self> {
        let scattered = |step: f64| ((index + 1) as f64 * step).fract();
        let mut playheads = Vec::with_capacity(clips.len());
        for (clip, step) in clips.iter().zip([0.819_173, 0.671_044]) {
            let mut options = PlayheadOptions::default();
            options.start_time = scattered(step) * clip.duration();
            playheads.push(Playhead::new(rig, clip, options)?);
        }
        Ok(Self { rig: rig.clone(), playheads, weight: 0.2 + 0.6 * scattered(0.549_7) as f32 })
    }
}

impl Actor for BenchCharacter {
    fn lend<R>(&mut self, body: impl FnOnce(Character) -> Result<R>) -> Result<R> {
        let motion = match &mut self.playheads[..] {
            [from, to] => Motion::Blend(from, to, self.weight),
            playheads => Motion::Clip(&mut playheads[0]),
        };
        body(Character::new(&self.rig, motion))
    }
}

struct Bench<'a> {
    rig: &'a Arc<Rig>,
    clips: &'a [&'a Arc<Clip>],
    simd: SimdLevel,
    duration: Duration,
}

impl Bench<'_> {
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

    fn one(&self) -> Result<Case> {
        let ((mut floats, start), before) = (self.buffer(1)?, Heap::live_bytes());
        let mut options = PoseOptions::default();
        options.simd = Some(self.simd);
        let (mut character, mut pose) =
            (BenchCharacter::new(self.rig, self.clips, 0)?, Pose::new(self.rig, options)?);
        self.measure(1, 1, Heap::live_bytes() - before, || {
            character.playheads.iter_mut().try_for_each(|playhead| playhead.advance(FRAME))?;
            match &character.playheads[..] {
                [from, to] => pose.blend(from, to, character.weight)?,
                playheads => pose.sample(&playheads[0])?,
            }
            pose.skinning_matrices(black_box(floats[start..].as_chunks_mut().0))
        })
    }

    fn crowd(&self, characters: usize, threads: usize) -> Result<Case> {
        let ((mut floats, start), before) = (self.buffer(characters)?, Heap::live_bytes());
        let (joints, mut options) = (self.rig.skeleton().joint_count(), BatchOptions::default());
        (options.character_capacity, options.joint_capacity, options.range_capacity) =
            (characters, joints, threads);
        (options.event_capacity, options.simd) = (0, Some(self.simd));
        let mut batch = Batch::new(options)?;
        let mut crowd = (0..characters)
            .map(|index| BenchCharacter::new(self.rig, self.clips, index))
            .collect::<Result<Vec<_>>>()?;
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

pub fn run(arguments: &Arguments) -> Outcome {
    let Arguments { input, characters, threads, levels, .. } = arguments;
    let is_built_in = input.file.as_os_str() == BUILT_IN;
    let source = if is_built_in {
        Source::Memory { name: "mannequin.usda", bytes: MANNEQUIN }
    } else {
        Source::from(&input.file)
    };
    let rig = &Rig::load(source, &input.options(), &mut |warning| print_warning(&warning))?;
    let names = arguments.clips.iter().map(String::as_str);
    let clips: Vec<_> = match arguments.clips.len() {
        0 if is_built_in => vec![rig.find_clip("walk")?, rig.find_clip("run")?],
        0 => rig.clips().iter().filter(|clip| !clip.is_additive()).take(2).collect(),
        1 | 2 => names.map(|name| rig.find_clip(name)).collect::<Result<_>>()?,
        _ => return Err("give --clip at most twice".into()),
    };
    if clips.is_empty() {
        return Err(format!("{} has no clip to play: add one with --clip-file", input.file.display()).into());
    }
    let mut cases = Vec::new();
    for &simd in &if levels.is_empty() { SimdLevel::available().collect() } else { levels.clone() } {
        let bench = Bench { rig, clips: &clips, simd, duration: Duration::from_millis(arguments.time) };
        cases.push(bench.one()?);
        for threads in std::iter::once(1).chain(threads.filter(|&threads| threads > 1)) {
            cases.push(bench.crowd(*characters as usize, threads as usize)?);
        }
    }
    let (joints, clips) = (rig.skeleton().joint_count(), clips.iter().map(|clip| clip.name()).collect());
    let report = Report { joints, clips, palette_bytes: joints * 64, cases };
    if arguments.json { Ok(serde_json::to_string(&report)?) } else { table(&report) }
}

fn table(Report { joints, clips, palette_bytes, cases }: &Report) -> Outcome {
    let mut text =
        format!("{joints} joints, playing {}; a palette has {palette_bytes} bytes\n", clips.join(" with "));
    if cfg!(debug_assertions) {
        text += "This is a debug build, and many times slower than a release.\n";
    }
    writeln!(text, "\n{:>54}", "ns for a character-frame")?;
    writeln!(
        text,
        "{:8}{:>11}{:>8}{:>9}{:>9}{:>9}{:>12}{:>12}",
        "SIMD", "characters", "threads", "min", "median", "99%", "fit in 1 ms", "bytes each"
    )?;
    for Case { simd, characters, threads, min_ns, median_ns, p99_ns, bytes_per_character } in cases {
        let (fit, bytes) =
            (1e6 / median_ns, bytes_per_character.map_or("-".into(), |bytes| bytes.to_string()));
        writeln!(
            text,
            "{simd:8}{characters:>11}{threads:>8}{min_ns:>9.0}{median_ns:>9.0}{p99_ns:>9.0}{fit:>12.0}{bytes:>12}"
        )?;
    }
    Ok(text)
}
