//! One range of a batch, which any thread can run.

use super::groups::Member;
use super::palettes::PaletteSink;
use super::sharing::SharedPalette;
use super::worker::{Failure, Worker};
use super::{Actor, Group, Sharing};
use std::ops::Range;

/// How many characters ahead objects are prefetched.
const LOOKAHEAD: usize = 16;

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
        for place in 0..self.actors.len() {
            self.prefetch(place);
            self.tick(place);
            self.run_due_groups();
        }
        self.run_remaining_groups();
        self.worker.close();
        let Self { shared_palettes, sink, sharing, .. } = self;
        if sharing == Sharing::Copy {
            let super::Palettes { floats, stride, .. } = sink.palettes;
            for (place, shared_palette) in shared_palettes.iter().enumerate() {
                let Some(SharedPalette { source, length }) = *shared_palette else { continue };
                let start = source as usize * stride;
                floats.copy_within(start..start + length as usize, place * stride);
            }
        }
    }

    /// A crowd's state comes from the last-level cache. Objects are fetched first, and later what they point to.
    #[inline(always)]
    fn prefetch(&mut self, place: usize) {
        self.actors.get(place + LOOKAHEAD).into_iter().for_each(A::prefetch);
        if self.worker.last_had_animator
            && let Some(actor) = self.actors.get_mut(place + LOOKAHEAD / 2)
        {
            // Its tick reports any error.
            let _ = actor.lend(|character| {
                character.prefetch();
                Ok(())
            });
        }
    }

    #[inline(always)]
    fn tick(&mut self, place: usize) {
        let (worker, actor) = (&mut *self.worker, &mut self.actors[place]);
        if worker.report.failed > 0
            && let Some(failure) = &self.failures[place]
        {
            if failure.has_advanced {
                let _ = actor.lend(|character| {
                    worker.take_events(&character, place);
                    Ok(())
                });
            }
            return;
        }
        let is_grouped = actor.group() != 0;
        match actor
            .lend(|mut character| worker.tick(&mut character, place, is_grouped, &self.sink, self.seconds))
        {
            Ok(None) => {}
            Ok(shared_palette) => self.shared_palettes[place] = shared_palette,
            Err(error) => worker.fail(&mut self.failures[place], Failure { error, has_advanced: false }),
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
