//! One range of a batch, which any thread can run.

use super::groups::Member;
use super::lane_buckets::PaletteSink;
use super::sharing::SharedPalette;
use super::worker::{Failure, Worker};
use super::{Actor, Group, Sharing};
use std::ops::Range;

/// The prefetch distance: one SIMD vector of characters, so that the next ones load while the kernel works on
/// these.
const LOOKAHEAD: usize = crate::kernel::batch::WIDEST;

/// A part of a batch that can run at the same time as the others.
#[derive(Debug)]
#[must_use = "a batch cannot finish until each of its jobs has run"]
pub struct Job<'a, A> {
    pub(super) worker: &'a mut Worker,
    pub(super) actors: &'a mut [A],
    pub(super) failures: &'a mut [Option<Failure>],
    /// Empty unless sharing is on.
    pub(super) shared_palettes: &'a mut [Option<SharedPalette>],
    pub(super) members: &'a mut [Member],
    pub(super) sink: PaletteSink<'a>,
    pub(super) seconds: f64,
    pub(super) sharing: Sharing,
}

impl<A: Actor> Job<'_, A> {
    /// The indices of its characters.
    pub fn range(&self) -> Range<usize> {
        self.worker.range.clone()
    }

    /// Evaluates its characters. [`Batch::finish`](super::Batch::finish) reports any failures.
    pub fn run(mut self) {
        self.shared_palettes.fill(None);
        for group in std::mem::take(&mut self.members).chunk_by_mut(|a, b| a.group == b.group) {
            self.solve_claimed(group);
        }
        let Self { worker, actors, failures, shared_palettes, mut sink, seconds, sharing, .. } = self;
        for place in 0..actors.len() {
            actors.get(place + LOOKAHEAD).into_iter().for_each(A::prefetch);
            let actor = &mut actors[place];
            if worker.report.failed > 0
                && let Some(failure) = &failures[place]
            {
                if failure.has_advanced {
                    let _ = actor.lend(|character| {
                        worker.take_events(&character, place);
                        Ok(())
                    });
                }
                continue;
            }
            let is_grouped = actor.group() != 0;
            match actor
                .lend(|mut character| worker.take(&mut character, place, is_grouped, &mut sink, seconds))
            {
                Ok(None) => {}
                Ok(shared_palette) => shared_palettes[place] = shared_palette,
                Err(error) => worker.fail(&mut failures[place], Failure { error, has_advanced: false }),
            }
        }
        worker.close(&mut sink);
        if sharing == Sharing::Copy {
            let super::Palettes { floats, stride, .. } = sink.palettes;
            for (place, shared_palette) in shared_palettes.iter().enumerate() {
                let Some(SharedPalette { source, length }) = *shared_palette else { continue };
                let start = source as usize * stride;
                floats.copy_within(start..start + length as usize, place * stride);
            }
        }
    }

    /// Poses the members whose stacks a scheduler has claimed, and has it solve them.
    fn solve_claimed(&mut self, group: &mut [Member]) {
        let (first, mut claimed) = (self.worker.range.start, 0);
        for member in 0..group.len() {
            let place = group[member].index as usize - first;
            let mut has_advanced = false;
            let outcome = self.actors[place].lend(|mut character| {
                if character.is_scheduled() {
                    self.worker.start(&mut character, &self.sink, self.seconds)?;
                    has_advanced = true;
                    self.worker.pose_claimed(&mut character)?;
                }
                Ok(())
            });
            match outcome {
                Err(error) => self.worker.fail(&mut self.failures[place], Failure { error, has_advanced }),
                Ok(()) if has_advanced => {
                    group[claimed].index = place as u32;
                    claimed += 1;
                }
                Ok(()) => {}
            }
        }
        let members = &group[..claimed];
        if claimed > 0
            && let Err(error) =
                A::solve_group(&mut Group { actors: self.actors, members, seconds: self.seconds })
        {
            for member in members {
                let failure = Failure { error: error.clone(), has_advanced: true };
                self.worker.fail(&mut self.failures[member.index as usize], failure);
            }
        }
    }
}
