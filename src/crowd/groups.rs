//! Characters that must stay together, and the ranges that respect them.

use super::{Actor, MemberList, Scheduler};
use crate::constraints::Constraints;
use crate::error::{Error, Result};
use crate::memory;
use crate::pose::Pose;

/// A character that belongs to a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Member {
    /// At first the host's number, and then the index of the group's first character.
    pub(super) group: u64,
    /// The character's index in the batch or, inside a [`Group`], in the range.
    pub(super) index: u32,
}

#[derive(Debug)]
pub(super) struct Groups {
    /// By group, and then by index.
    pub(super) members: Vec<Member>,
}

impl Groups {
    pub(super) fn new(characters: usize) -> Result<Self> {
        Ok(Self { members: memory::reserved(characters)? })
    }

    pub(super) fn find(&mut self, actors: &[impl Actor]) {
        let members = actors.iter().zip(0..).map(|(actor, index)| Member { group: actor.group(), index });
        self.members.clear();
        self.members.extend(members.filter(|member| member.group != 0));
        self.members.sort_unstable();
        for group in self.members.chunk_by_mut(|a, b| a.group == b.group) {
            let first = group[0].index;
            group.iter_mut().for_each(|member| member.group = first.into());
        }
        self.members.sort_unstable();
    }

    /// The end of each range. There are at most `ranges` of them, nearly equal in size, and none splits a
    /// group. They are multiples of the SIMD width if that leaves enough ranges.
    pub(super) fn ends(&self, characters: usize, ranges: usize, width: usize) -> impl Iterator<Item = usize> {
        let unit = if characters >= ranges * width { width } else { 1 };
        let (mut members, mut end) = (self.members.iter().peekable(), 0);
        (1..=ranges).filter_map(move |range| {
            let even = (characters.div_ceil(unit) as u64 * range as u64 / ranges as u64) as usize * unit;
            let start = end;
            end = end.max(even.min(characters));
            while let Some(member) = members.next_if(|member| (member.group as usize) < end) {
                end = end.max(member.index as usize + 1);
            }
            (end > start).then_some(end)
        })
    }
}

/// The members of one group whose stacks a scheduler has claimed. They are posed, and not yet solved.
#[derive(Debug)]
pub struct Group<'a, A> {
    pub(super) actors: &'a mut [A],
    /// Never empty.
    pub(super) members: &'a [Member],
    pub(super) seconds: f64,
}

impl<A: Actor> Group<'_, A> {
    /// The first of them.
    pub fn first(&self) -> &A {
        &self.actors[self.members[0].index as usize]
    }

    /// Begins the scheduler's frame, and has it solve them.
    pub fn solve(&mut self, scheduler: &mut Scheduler) -> Result<()> {
        scheduler.begin_frame();
        let seconds = self.seconds.abs();
        scheduler.solve_members(self, seconds).map(drop)
    }
}

impl<A: Actor> MemberList for Group<'_, A> {
    fn count(&self) -> usize {
        self.members.len()
    }

    fn visit<R>(
        &mut self,
        member: usize,
        body: impl FnOnce(&mut Constraints, &mut Pose) -> Result<R>,
    ) -> Result<R> {
        self.actors[self.members[member].index as usize].lend(|character| {
            match (character.constraints, character.pose) {
                (Some(stack), Some(pose)) => body(stack, pose),
                _ => Err(Error::InvalidArgument {
                    what: "a member of a group",
                    expected: "lent with its stack and pose",
                }),
            }
        })
    }
}
