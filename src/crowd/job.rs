//! One range of a batch, which any thread can run.

use super::character::NO_SCHEDULER;
use super::groups::Member;
use super::lod::LodAction;
use super::palettes::PaletteSink;
use super::sharing::SharedPalette;
use super::worker::{Failure, Routed, Worker};
use super::{Actor, Character, Group, Sharing};
use crate::error::Result;
use crate::kernel::batch::WIDEST;
use arrayvec::ArrayVec;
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
    /// See [`Actor::acts_between_stages`].
    pub(super) has_host_stages: bool,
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
        if self.has_host_stages {
            let count = self.actors.len();
            (0..count)
                .step_by(WIDEST)
                .for_each(|first| self.tick_with_host(first..count.min(first + WIDEST)));
        } else {
            for place in 0..self.actors.len() {
                self.prefetch(place);
                self.route(place, true);
            }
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

    /// Ticks a few characters, and lets the host act before any of them is posed.
    fn tick_with_host(&mut self, places: Range<usize>) {
        let mut ticked = ArrayVec::<_, WIDEST>::new();
        for place in places.clone() {
            self.prefetch(place);
            if self.failure(place).is_some() {
                continue;
            }
            let actor = &mut self.actors[place];
            let is_grouped = actor.group() != 0;
            let outcome = actor.lend(|character| Ok(character.is_scheduled())).and_then(|is_scheduled| {
                if !is_scheduled {
                    actor.before_tick()?;
                    ticked.push(place as u32);
                }
                actor.lend(|mut character| {
                    tick(self.worker, &mut character, is_grouped, &self.sink, self.seconds)
                })
            });
            if let Err(error) = outcome {
                ticked.retain(|other| *other as usize != place);
                self.worker.fail(&mut self.failures[place], Failure { error, has_advanced: false });
            }
        }
        for (place, error) in self.call_host(A::after_tick, &ticked) {
            self.worker.fail(&mut self.failures[place as usize], Failure { error, has_advanced: true });
        }
        places.for_each(|place| self.route(place, false));
    }

    #[inline(always)]
    pub(super) fn failure(&self, place: usize) -> Option<&Failure> {
        (self.worker.report.failed > 0).then(|| self.failures[place].as_ref()).flatten()
    }

    /// Ticks a character if `needs_tick`, and sends it on to the later stages.
    #[inline(always)]
    fn route(&mut self, place: usize, needs_tick: bool) {
        if let Some(&Failure { has_advanced, .. }) = self.failure(place) {
            if has_advanced {
                let _ = self.actors[place].lend(|character| {
                    self.worker.take_events(&character, place);
                    Ok(())
                });
            }
            return;
        }
        let (worker, actor) = (&mut *self.worker, &mut self.actors[place]);
        let is_grouped = actor.group() != 0;
        let routed = actor.lend(|mut character| {
            if needs_tick {
                tick(worker, &mut character, is_grouped, &self.sink, self.seconds)?;
            }
            worker.route(&mut character, place, is_grouped, &self.sink, self.seconds)
        });
        let outcome = match routed {
            Ok(Routed::Done) => Ok(()),
            Ok(Routed::Shared(palette)) => {
                self.shared_palettes[place] = Some(palette);
                Ok(())
            }
            Ok(Routed::SolveNow(seconds)) => self.solve_now(place, seconds),
            Err(error) => Err(error),
        };
        if let Err(error) = outcome {
            self.worker.fail(&mut self.failures[place], Failure { error, has_advanced: false });
        }
        self.run_due_groups();
    }

    #[inline(never)]
    fn solve_now(&mut self, place: usize, seconds: f64) -> Result<()> {
        self.pose_and_solve_alone(place, seconds, None)?;
        let action = LodAction::Evaluate(seconds);
        self.actors[place].lend(|mut character| self.worker.show_now(&mut character, action, place))
    }

    /// Ticks and poses a character if a scheduler has claimed its stack, and sets `has_advanced` once it is ticked.
    fn pose_claimed(&mut self, place: usize, has_advanced: &mut bool) -> Result<()> {
        if !self.actors[place].lend(|character| Ok(character.is_scheduled()))? {
            return Ok(());
        } else if self.has_host_stages {
            self.actors[place].before_tick()?;
        }
        self.actors[place]
            .lend(|mut character| self.worker.start(&mut character, &self.sink, self.seconds))?;
        *has_advanced = true;
        self.call_host(A::after_tick, &[place as u32]).pop().map_or(Ok(()), |(_, error)| Err(error))?;
        self.actors[place].lend(|mut character| character.feed_stack())?;
        self.pose_and_solve_alone(place, 0.0, None)
    }

    /// Poses the members whose stacks a scheduler has claimed, and has it solve them.
    fn solve_claimed(&mut self, group: &mut [Member]) {
        let (first, mut claimed) = (self.worker.range.start, 0);
        for member in 0..group.len() {
            let place = group[member].index as usize - first;
            let mut has_advanced = false;
            match self.pose_claimed(place, &mut has_advanced) {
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

/// The tick stage. A character whose stack a scheduler has claimed has been ticked with its group.
#[inline(always)]
fn tick(
    worker: &Worker,
    character: &mut Character,
    is_grouped: bool,
    sink: &PaletteSink,
    seconds: f64,
) -> Result<()> {
    match character.is_scheduled() {
        false => worker.start(character, sink, seconds),
        true if is_grouped => Ok(()),
        true => Err(NO_SCHEDULER),
    }
}
