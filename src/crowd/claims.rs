//! The stacks that a scheduler has claimed, by entity.

use crate::constraints::{Constraints, Neighbours, Published, SchedulerClaim};
use crate::error::{Error, Result, require};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Debug)]
pub(super) struct ClaimedStack {
    pub(super) scheduler_claim: Arc<SchedulerClaim>,
    pub(super) published: Published,
    pub(super) is_published: bool,
    pub(super) is_solved: bool,
    /// Its index in the list that is being solved.
    pub(super) member: Option<usize>,
    /// The lowest entity of its group in the last schedule.
    pub(super) group: u64,
    /// How many characters it can bind.
    slots: usize,
}

impl ClaimedStack {
    fn is_dropped(&self) -> bool {
        Arc::strong_count(&self.scheduler_claim) == 1
    }
}

#[derive(Debug, Default)]
pub(super) struct ClaimedStacks {
    pub(super) list: Vec<ClaimedStack>,
    /// Each entity's index in the list.
    places: BTreeMap<u64, usize>,
    slot_count: usize,
    is_sorted: bool,
    /// The claims until the next search for dropped stacks. Spacing the searches out keeps a claim's mean cost
    /// constant.
    claims_until_sweep: usize,
}

impl ClaimedStacks {
    pub(super) fn place(&self, entity: u64) -> Option<usize> {
        self.places.get(&entity).copied()
    }

    pub(super) fn of(&self, stack: &Constraints) -> Result<usize> {
        let place = stack.scheduler_claim.as_ref().and_then(|claim| {
            self.place(claim.entity).filter(|&at| Arc::ptr_eq(&self.list[at].scheduler_claim, claim))
        });
        place.ok_or(Error::InvalidArgument {
            what: "the stack",
            expected: "one that this scheduler has claimed",
        })
    }

    /// How many characters all its stacks can bind.
    pub(super) fn slot_count(&self) -> usize {
        self.slot_count
    }

    pub(super) fn insert(&mut self, stack: &mut Constraints, claim: SchedulerClaim) -> Result<()> {
        let (entity, earlier) = (claim.entity, self.place(claim.entity));
        let is_free = earlier.is_none_or(|place| self.list[place].is_dropped());
        require(is_free, "the entity", "one that no other member has")?;
        let published = Published::new(stack)?;
        earlier.inspect(|&place| self.remove(place));
        if self.claims_until_sweep == 0 {
            self.remove_dropped();
            self.claims_until_sweep = 1 + self.list.len() / 4;
        }
        self.claims_until_sweep -= 1;
        self.places.insert(entity, self.list.len());
        self.list.push(ClaimedStack {
            scheduler_claim: stack.scheduler_claim.insert(Arc::new(claim)).clone(),
            published,
            is_published: false,
            is_solved: false,
            member: None,
            group: entity,
            slots: stack.frame_capacity(),
        });
        (self.slot_count, self.is_sorted) = (self.slot_count + stack.frame_capacity(), false);
        Ok(())
    }

    pub(super) fn remove(&mut self, place: usize) {
        let removed = self.list.swap_remove(place);
        self.places.remove(&removed.scheduler_claim.entity);
        if let Some(moved) = self.list.get(place) {
            self.places.insert(moved.scheduler_claim.entity, place);
        }
        (self.slot_count, self.is_sorted) = (self.slot_count - removed.slots, false);
    }

    fn remove_dropped(&mut self) {
        for place in (0..self.list.len()).rev() {
            if self.list[place].is_dropped() {
                self.remove(place);
            }
        }
    }

    /// Sorts the list by entity, so that no result depends on the order of the claims. It does not allocate.
    pub(super) fn sort(&mut self) {
        if !std::mem::replace(&mut self.is_sorted, true) {
            self.places.values_mut().zip(0..).for_each(|(place, rank)| *place = rank);
            for place in 0..self.list.len() {
                // Each swap puts one stack where it belongs.
                while let Some(rank) =
                    self.place(self.list[place].scheduler_claim.entity).filter(|&rank| rank != place)
                {
                    self.list.swap(place, rank);
                }
            }
        }
    }
}

impl Neighbours for ClaimedStacks {
    fn published(&self, entity: u64) -> Option<&Published> {
        let claimed = &self.list[self.place(entity)?];
        claimed.is_published.then_some(&claimed.published)
    }
}
