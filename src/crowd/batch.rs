//! Many characters in one call, or in jobs for the host's threads.

use super::groups::Groups;
use super::palettes::PaletteSink;
use super::sharing::SharedPalette;
use super::worker::{Failure, Worker};
use super::{Actor, Job, Palettes, Sharing};
use crate::animator::{Event, Graph};
use crate::asset::Skeleton;
use crate::error::{Error, Result, require, require_finite};
use crate::kernel::{Kernels, SimdLevel};
use crate::memory;
use std::sync::Arc;

/// Palettes larger than this many bytes are evicted from the core's private caches before anything reads
/// them.
const STREAMING_BYTES: usize = 1 << 20;

/// Whether palettes are written with non-temporal stores, which bypass the caches. That requires 4x4 matrices
/// aligned to 64 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Streaming {
    /// When a frame's palettes take more than 1 MiB.
    #[default]
    Auto,
    /// For a buffer that only a GPU reads.
    Always,
    /// For a buffer that the processor reads next.
    Never,
}

/// A batch's capacities and settings.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BatchOptions {
    /// The most characters in a frame.
    pub character_capacity: usize,
    /// The most joints in a rig. Each range has scratch memory of about 6 KB a joint.
    pub joint_capacity: usize,
    /// The most jobs that a frame is split into, from 1 to 1024.
    pub range_capacity: usize,
    /// The most events that a frame merges. Any more can still be read from their animators.
    pub event_capacity: usize,
    /// Whether characters with identical inputs share one evaluation.
    pub sharing: Sharing,
    /// Whether palettes are written with non-temporal stores.
    pub streaming: Streaming,
    /// Forces a SIMD level. `None` takes [`SimdLevel::automatic`]. A character's own pose keeps its level.
    pub simd: Option<SimdLevel>,
}

impl Default for BatchOptions {
    fn default() -> Self {
        Self {
            character_capacity: 1024,
            joint_capacity: 256,
            range_capacity: 1,
            event_capacity: 1024,
            sharing: Sharing::Off,
            streaming: Streaming::Auto,
            simd: None,
        }
    }
}

/// An animator's event, with the index of its character.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BatchEvent {
    /// The character's index.
    pub character: usize,
    /// The event, as its animator reports it.
    pub event: Event,
    /// The graph that the event's indices refer to.
    pub graph: Arc<Graph>,
}

/// Statistics of the last frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BatchReport {
    /// The characters whose clips were sampled, or whose own pose was taken.
    pub evaluated: usize,
    /// The characters that shared another's palette.
    pub shared: usize,
    /// The characters that failed.
    pub failed: usize,
    /// The number of events, including those that did not fit in the batch.
    pub events: usize,
}

/// Advances and poses many characters, and writes their palettes into one buffer. The results are
/// bit-identical to those of the calls for one character. It does not allocate after creation, and keeps no
/// per-character state.
#[derive(Debug)]
pub struct Batch {
    options: BatchOptions,
    kernels: Kernels,
    workers: Vec<Worker>,
    /// How many of the workers the last frame used.
    busy: usize,
    failures: Box<[Option<Failure>]>,
    shared_palettes: Box<[Option<SharedPalette>]>,
    groups: Groups,
}

impl Batch {
    /// Creates a batch, and allocates all the memory that it will need.
    pub fn new(options: BatchOptions) -> Result<Self> {
        let BatchOptions { character_capacity: characters, joint_capacity, range_capacity, .. } = options;
        require(characters <= 1 << 30, "the character capacity", "at most 2^30")?;
        require(joint_capacity <= Skeleton::MAX_JOINTS, "the joint capacity", "at most 65,535")?;
        require((1..=1024).contains(&range_capacity), "the range capacity", "from 1 to 1024")?;
        let (kernels, mut workers) = (Kernels::new(options.simd)?, memory::reserved(range_capacity)?);
        for _ in 0..range_capacity {
            workers.push(Worker::new(kernels, &options)?);
        }
        Ok(Self {
            options,
            kernels,
            workers,
            busy: 0,
            groups: Groups::new(characters)?,
            failures: memory::filled(characters, || None)?,
            shared_palettes: memory::filled(
                if options.sharing == Sharing::Off { 0 } else { characters },
                || None,
            )?,
        })
    }

    /// The options that it was created with.
    pub fn options(&self) -> &BatchOptions {
        &self.options
    }

    /// The SIMD level that it runs at.
    pub fn simd_level(&self) -> SimdLevel {
        self.kernels.level()
    }

    /// One frame on the calling thread: [`Batch::split`] into one job, and [`Batch::finish`].
    pub fn run(&mut self, actors: &mut [impl Actor], seconds: f64, palettes: Palettes) -> Result<()> {
        self.split(actors, seconds, palettes, 1)?.for_each(Job::run);
        self.finish()
    }

    /// Starts a frame that advances every character by `seconds`, split into at most `ranges` jobs. There may
    /// be fewer because of groups or a small crowd. No result depends on the split, except which characters
    /// share palettes.
    pub fn split<'a, A: Actor>(
        &'a mut self,
        mut actors: &'a mut [A],
        seconds: f64,
        mut palettes: Palettes<'a>,
        ranges: usize,
    ) -> Result<impl ExactSizeIterator<Item = Job<'a, A>> + use<'a, A>> {
        let BatchOptions { range_capacity, sharing, streaming, .. } = self.options;
        require_finite(seconds.is_finite(), "the time step")?;
        require(
            (1..=range_capacity).contains(&ranges),
            "the number of ranges",
            "from 1 to the batch's range capacity",
        )?;
        self.require_room(actors.len())?;
        palettes.require_room(actors.len())?;
        let is_large = 4 * actors.len() * palettes.stride > STREAMING_BYTES;
        // Copying a shared palette reads it back, so it should stay in cache.
        let streams = streaming == Streaming::Always
            || streaming == Streaming::Auto && is_large && sharing != Sharing::Copy;

        for worker in &mut self.workers[..self.busy] {
            worker.events.clear();
            if worker.report.failed > 0 {
                self.failures[worker.range.clone()].fill_with(|| None);
            }
        }
        self.groups.find(actors);
        let has_host_stages = actors.first().is_some_and(Actor::acts_between_stages);
        let mut start = 0;
        self.busy = 0;
        for end in self.groups.ends(actors.len(), ranges, self.kernels.width()) {
            self.workers[self.busy].open(std::mem::replace(&mut start, end)..end);
            self.busy += 1;
        }
        let (mut failures, mut shared_palettes, mut members) =
            (&mut *self.failures, &mut *self.shared_palettes, &mut *self.groups.members);
        Ok(self.workers[..self.busy].iter_mut().map(move |worker| {
            let (count, end) = (worker.range.len(), worker.range.end);
            let grouped = members.partition_point(|member| (member.group as usize) < end);
            Job {
                worker,
                actors: first(&mut actors, count),
                failures: first(&mut failures, count),
                shared_palettes: first(&mut shared_palettes, count),
                members: first(&mut members, grouped),
                sink: PaletteSink { palettes: palettes.split_off(count), streams },
                seconds,
                sharing,
                has_host_stages,
            }
        }))
    }

    pub(crate) fn require_room(&self, characters: usize) -> Result<()> {
        let capacity = self.options.character_capacity;
        if characters <= capacity {
            Ok(())
        } else {
            Err(Error::CapacityExceeded { what: "character", capacity })
        }
    }

    /// Ends a frame whose jobs have all run. [`Error::BadCharacters`] means that [`Batch::failures`] lists
    /// some characters: those and their palettes were left unchanged, and all others were evaluated.
    pub fn finish(&self) -> Result<()> {
        require(
            self.used().iter().all(|worker| worker.is_done),
            "every job of a batch",
            "run before it is finished",
        )?;
        match self.failures().next() {
            Some((first, _)) => Err(Error::BadCharacters { first, count: self.report().failed }),
            None => Ok(()),
        }
    }

    fn used(&self) -> &[Worker] {
        &self.workers[..self.busy]
    }

    /// The number of characters in the last frame.
    pub fn character_count(&self) -> usize {
        self.used().last().map_or(0, |worker| worker.range.end)
    }

    /// Statistics of the last frame.
    pub fn report(&self) -> BatchReport {
        self.used().iter().fold(BatchReport::default(), |sum, Worker { report, .. }| BatchReport {
            evaluated: sum.evaluated + report.evaluated,
            shared: sum.shared + report.shared,
            failed: sum.failed + report.failed,
            events: sum.events + report.events,
        })
    }

    /// The characters that failed in the last frame, by index, each with its error.
    pub fn failures(&self) -> impl Iterator<Item = (usize, &Error)> + Clone {
        let ranges = self.used().iter().filter(|worker| worker.report.failed > 0);
        ranges.flat_map(|worker| worker.range.clone()).filter_map(|index| Some((index, self.failure(index)?)))
    }

    /// Why a character failed in the last frame, if it did.
    pub fn failure(&self, character: usize) -> Option<&Error> {
        self.failures.get(character)?.as_ref().map(|failure| &failure.error)
    }

    /// The last frame's events, by character and then by time, up to the batch's capacity.
    pub fn events(&self) -> impl Iterator<Item = &BatchEvent> + Clone {
        self.used().iter().flat_map(|worker| &worker.events).take(self.options.event_capacity)
    }

    /// The character whose palette this one used in the last frame: itself, unless sharing is on.
    pub fn palette_of(&self, character: usize) -> usize {
        let worker = self.used().get(self.used().partition_point(|worker| worker.range.end <= character));
        let shared = worker.zip(self.shared_palettes.get(character).copied().flatten());
        shared
            .map_or(character, |(worker, shared_palette)| worker.range.start + shared_palette.source as usize)
    }
}

/// Takes up to `count` items off the front.
fn first<'a, T>(items: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    items.split_off_mut(..count.min(items.len())).unwrap_or_default()
}
