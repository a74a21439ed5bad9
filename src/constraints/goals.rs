//! All goals of a stack: those of the host and of tags, and those that place the feet.
//!
//! The setup describes the goals of the feet, so a character keeps only their state.

use super::entry::{Entry, GoalState};
use super::feet::FootGoal;
use super::{ChainKey, Goal, GoalId, GoalSource};
use crate::error::{Error, Result};
use crate::slots::Slots;
use std::sync::Arc;

/// The index of the first goal of the feet. Entries have lower ones.
pub(super) const FIRST_FOOT: usize = 256;

/// One of the goals that place a setup's feet.
#[derive(Debug)]
pub(super) struct FootEntry {
    pub(super) part: FootGoal,
    pub(super) goal: Goal,
    pub(super) key: ChainKey,
}

#[derive(Debug)]
pub(super) struct Goals {
    pub(super) entries: Slots<Entry>,
    /// Each leg's position and orientation, then the pelvis's drop and lean.
    pub(super) feet: Arc<[FootEntry]>,
    pub(super) foot_states: Box<[GoalState]>,
}

impl Goals {
    pub(super) fn new(capacity: usize) -> Result<Self> {
        Ok(Self { entries: Slots::new(capacity, "goal")?, feet: Arc::default(), foot_states: Box::default() })
    }

    pub(super) fn capacity(&self) -> usize {
        self.entries.capacity()
    }

    pub(super) fn count(&self) -> usize {
        self.entries.iter().count() + self.feet.len()
    }

    /// Fails unless there is room for these in place of its goals for the feet.
    pub(super) fn require_room_for_feet(&self, feet: &[FootEntry]) -> Result<()> {
        let full = Error::CapacityExceeded { what: "goal", capacity: self.capacity() };
        if self.entries.iter().count() + feet.len() <= self.capacity() { Ok(()) } else { Err(full) }
    }

    /// With `keeps_states`, the goals that it had before keep their fades, so that a reload does not pop the pose.
    pub(super) fn set_feet(&mut self, feet: Arc<[FootEntry]>, keeps_states: bool) {
        let state = |new: &FootEntry| {
            let old = self.feet.iter().position(|old| keeps_states && old.part == new.part);
            old.map_or_else(GoalState::default, |old| self.foot_states[old])
        };
        self.foot_states = feet.iter().map(state).collect();
        self.entries.set_aside(feet.len());
        self.feet = feet;
    }

    pub(super) fn indices(&self) -> impl Iterator<Item = usize> + Clone {
        let entries = self.entries.iter().map(|(handle, _)| handle.index as usize);
        entries.chain(FIRST_FOOT..FIRST_FOOT + self.feet.len())
    }

    /// `None` for a goal of the feet.
    #[inline(always)]
    pub(super) fn entry(&self, index: usize) -> Option<&Entry> {
        (index < FIRST_FOOT).then(|| &self.entries[index])
    }

    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> (&Goal, &GoalState) {
        match index.checked_sub(FIRST_FOOT) {
            Some(foot) => (&self.feet[foot].goal, &self.foot_states[foot]),
            None => (&self.entries[index].goal, &self.entries[index].state),
        }
    }

    #[inline(always)]
    pub(super) fn key(&self, index: usize) -> &ChainKey {
        match index.checked_sub(FIRST_FOOT) {
            Some(foot) => &self.feet[foot].key,
            None => &self.entries[index].key,
        }
    }

    #[inline(always)]
    pub(super) fn state_mut(&mut self, index: usize) -> &mut GoalState {
        match index.checked_sub(FIRST_FOOT) {
            Some(foot) => &mut self.foot_states[foot],
            None => &mut self.entries[index].state,
        }
    }

    pub(super) fn for_each_state(&mut self, mut body: impl FnMut(&mut GoalState)) {
        self.foot_states.iter_mut().for_each(&mut body);
        self.entries.iter_mut().for_each(|entry| body(&mut entry.state));
    }

    pub(super) fn source(&self, index: usize) -> GoalSource {
        match index.checked_sub(FIRST_FOOT).map(|foot| self.feet[foot].part) {
            Some(FootGoal::Place(leg) | FootGoal::Turn(leg)) => GoalSource::Foot(leg.into()),
            Some(FootGoal::Drop | FootGoal::Lean) => GoalSource::Pelvis,
            None => match self.entries[index].origin {
                super::entry::Origin::Host { .. } => GoalSource::Host(GoalId(self.entries.handle(index))),
                super::entry::Origin::Tag(feed) => {
                    GoalSource::Tag { track: feed.track, index: feed.index as usize }
                }
            },
        }
    }
}
