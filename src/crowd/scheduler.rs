//! Solves characters that read each other's poses, each once a frame and in the right order.

use super::claims::ClaimedStacks;
use super::order::Order;
use crate::constraints::{Constraints, Name, Neighbours, SchedulerClaim};
use crate::error::{Error, Result, require, require_non_negative};
use crate::pose::Pose;
use glam::Affine3A;

/// How a scheduler solves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SchedulerOptions {
    /// The most times that characters who read each other in a cycle are solved in a frame, from 1 to 64.
    pub max_rounds: u32,
    /// Any number, which [`Constraints::owner`] returns for each claimed stack.
    pub owner: usize,
}

impl Default for SchedulerOptions {
    fn default() -> Self {
        Self { max_rounds: 4, owner: 0 }
    }
}

/// What [`Scheduler::solve`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScheduleReport {
    /// The number of sets of characters linked by bindings. An unlinked character counts as a set.
    pub groups: usize,
    /// Sets that read each other in a cycle.
    pub cycles: usize,
    /// Cycles that were still moving when their rounds ran out.
    pub unsettled_cycles: usize,
    /// The number of stack solves, including repeats.
    pub solves: usize,
}

/// Stacks with their poses, each borrowed only while it is visited.
pub(crate) trait MemberList {
    fn count(&self) -> usize;
    fn visit<R>(
        &mut self,
        member: usize,
        body: impl FnOnce(&mut Constraints, &mut Pose) -> Result<R>,
    ) -> Result<R>;
}

impl MemberList for [(&mut Constraints, &mut Pose)] {
    fn count(&self) -> usize {
        self.len()
    }

    fn visit<R>(
        &mut self,
        member: usize,
        body: impl FnOnce(&mut Constraints, &mut Pose) -> Result<R>,
    ) -> Result<R> {
        let (stack, pose) = &mut self[member];
        body(stack, pose)
    }
}

/// Claims stacks, keeps the poses that they publish, and solves them. Only claiming allocates.
///
/// [`Scheduler::solve`] is made of [`Scheduler::solve_member`] and [`Scheduler::publish`], so a host can put
/// its own schedule in its place.
#[derive(Debug)]
pub struct Scheduler {
    options: SchedulerOptions,
    claimed_stacks: ClaimedStacks,
    order: Order,
}

impl Scheduler {
    /// Creates a scheduler with no members.
    pub fn new(options: SchedulerOptions) -> Result<Self> {
        require((1..=64).contains(&options.max_rounds), "the number of rounds", "from 1 to 64")?;
        Ok(Self { options, claimed_stacks: ClaimedStacks::default(), order: Order::default() })
    }

    /// Makes a stack a member, which the others bind as `entity`, until it is released or either is dropped.
    pub fn claim(&mut self, stack: &mut Constraints, entity: u64) -> Result<()> {
        require(!stack.is_scheduled(), "the stack", "free of any scheduler's claim")?;
        self.claimed_stacks.insert(stack, SchedulerClaim { entity, owner: self.options.owner })?;
        self.order.reserve(self.claimed_stacks.list.len(), self.claimed_stacks.slot_count());
        Ok(())
    }

    /// Releases the claim on a stack. Other characters' goals that target it fade out.
    pub fn release(&mut self, stack: &mut Constraints) -> Result<()> {
        self.claimed_stacks.remove(self.claimed_stacks.of(stack)?);
        stack.scheduler_claim = None;
        Ok(())
    }

    /// Starts a frame: every published pose expires, and every member may be solved again.
    pub fn begin_frame(&mut self) {
        self.claimed_stacks
            .list
            .iter_mut()
            .for_each(|claimed| (claimed.is_published, claimed.is_solved) = (false, false));
    }

    /// Lets the others read a copy of a member's pose and placement, for this frame.
    pub fn publish(&mut self, stack: &Constraints, pose: &Pose) -> Result<()> {
        self.publish_changes(stack, pose).map(drop)
    }

    fn publish_changes(&mut self, stack: &Constraints, pose: &Pose) -> Result<bool> {
        let place = self.claimed_stacks.of(stack)?;
        let claimed = &mut self.claimed_stacks.list[place];
        let has_moved = claimed.published.copy(stack, pose)?;
        claimed.is_published = true;
        Ok(has_moved)
    }

    /// Withdraws an entity's published pose, if it has one.
    pub fn unpublish(&mut self, entity: u64) {
        if let Some(place) = self.claimed_stacks.place(entity) {
            self.claimed_stacks.list[place].is_published = false;
        }
    }

    /// Whether an entity's pose can be read now.
    pub fn is_published(&self, entity: u64) -> bool {
        self.claimed_stacks.published(entity).is_some()
    }

    /// A published entity's socket, or its joint of that name or path, in the world.
    pub fn read(&self, entity: u64, socket: impl Into<Name>) -> Result<Affine3A> {
        let published = self
            .claimed_stacks
            .published(entity)
            .ok_or(Error::StaleHandle { what: "entity's published pose" })?;
        published
            .socket(socket.into())
            .ok_or(Error::InvalidArgument { what: "the name", expected: "that of a socket or joint" })
    }

    /// The lowest entity of the group that the last [`Scheduler::solve`] found a member in.
    pub fn group_of(&self, entity: u64) -> Result<u64> {
        self.claimed_stacks
            .place(entity)
            .map(|place| self.claimed_stacks.list[place].group)
            .ok_or(Error::StaleHandle { what: "member" })
    }

    /// Solves one member against the poses published so far. Time advances only in its first solve of a
    /// frame.
    pub fn solve_member(
        &mut self,
        stack: &mut Constraints,
        pose: &mut Pose,
        delta_seconds: f64,
    ) -> Result<()> {
        let place = self.claimed_stacks.of(stack)?;
        let is_repeat = self.claimed_stacks.list[place].is_solved;
        stack.solve_among(pose, delta_seconds, is_repeat, Some(&self.claimed_stacks))?;
        self.claimed_stacks.list[place].is_solved = true;
        Ok(())
    }

    /// Solves and publishes members, in any order given: each after those that it binds, and a cycle until it
    /// settles or its rounds run out. None may have been solved since [`Scheduler::begin_frame`].
    pub fn solve(
        &mut self,
        members: &mut [(&mut Constraints, &mut Pose)],
        delta_seconds: f64,
    ) -> Result<ScheduleReport> {
        self.solve_members(members, delta_seconds)
    }

    pub(crate) fn solve_members(
        &mut self,
        members: &mut (impl MemberList + ?Sized),
        delta_seconds: f64,
    ) -> Result<ScheduleReport> {
        require_non_negative(delta_seconds, "the time step")?;
        let mut report = ScheduleReport { groups: self.schedule(members)?, ..ScheduleReport::default() };
        let mut start = 0;
        for run in 0..self.order.ends.len() {
            let places = std::mem::replace(&mut start, self.order.ends[run])..start;
            let (count, member) = (places.len(), |this: &Self, at: usize| {
                this.claimed_stacks.list[this.order.sorted[at]].member
            });
            if count > 1 {
                report.cycles += 1;
                for at in places.clone() {
                    let Some(member) = member(self, at) else { continue };
                    members.visit(member, |stack, pose| self.publish(stack, pose))?;
                }
            }
            // A cycle has converged once every other member has been solved after the last one that moved.
            let (mut still, most) = (0, count * self.options.max_rounds as usize);
            for (turn, at) in places.cycle().take(most).enumerate() {
                let Some(member) = member(self, at) else { break };
                let has_moved = members.visit(member, |stack, pose| {
                    self.solve_member(stack, pose, delta_seconds)?;
                    self.publish_changes(stack, pose)
                })?;
                (still, report.solves) = (if has_moved { 0 } else { still + 1 }, report.solves + 1);
                if turn + 1 >= count && still + 1 >= count {
                    break;
                }
                report.unsettled_cycles += usize::from(turn + 1 == most);
            }
        }
        Ok(report)
    }

    /// Checks the members and sorts them by dependency. Returns the number of groups.
    fn schedule(&mut self, members: &mut (impl MemberList + ?Sized)) -> Result<usize> {
        self.claimed_stacks.sort();
        self.claimed_stacks.list.iter_mut().for_each(|claimed| claimed.member = None);
        for member in 0..members.count() {
            let place = members
                .visit(member, |stack, pose| stack.require_fit(pose).and(self.claimed_stacks.of(stack)))?;
            let claimed = &mut self.claimed_stacks.list[place];
            require(claimed.member.replace(member).is_none(), "each member", "listed once")?;
            require(!claimed.is_solved, "each member", "solved once a frame: begin a new frame first")?;
        }
        self.order.clear();
        let Self { claimed_stacks, order, .. } = self;
        for claimed in &claimed_stacks.list {
            let listed = |entity| {
                claimed_stacks.place(entity).filter(|&place| claimed_stacks.list[place].member.is_some())
            };
            let mut add = |stack: &mut Constraints, _: &mut Pose| {
                order.add(stack.bound_characters().filter_map(listed));
                Ok(())
            };
            match claimed.member {
                Some(member) => members.visit(member, &mut add)?,
                None => order.add(std::iter::empty()),
            }
        }
        order.sort();
        let mut groups = 0;
        for place in 0..claimed_stacks.list.len() {
            let leader = order.group_of(place);
            claimed_stacks.list[place].group = claimed_stacks.list[leader].scheduler_claim.entity;
            groups += usize::from(leader == place && claimed_stacks.list[place].member.is_some());
        }
        Ok(groups)
    }
}
