//! Divides a budget of goal solves among characters.
//!
//! Time is a cycle of `max_interval` frames. Each character has a base frame in the cycle, in which it is
//! always solved. A shorter interval is a power of two, so it only adds frames to that one. This guarantees
//! the minimum rate whatever changes, and the cost of every frame of the cycle is known before any upgrade is
//! granted.

use crate::constraints::{Constraints, Service};
use crate::error::{Error, Result, require, require_non_negative};
use arrayvec::ArrayVec;

const LONGEST_INTERVAL: usize = 64;
const COARSEST_LOD: usize = 7;

/// How far a governor may reduce a character's update rate and LOD.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GovernorOptions {
    /// The most characters.
    pub capacity: usize,
    /// Every character is solved at least once in this many frames: a power of two, up to 64.
    pub max_interval: u32,
    /// The coarsest LOD that it sets, up to 7. With 0, it leaves LODs to the host.
    pub max_lod: u32,
    /// A character keeps its level of service until another is more important by this fraction.
    pub hysteresis: f32,
}

impl Default for GovernorOptions {
    fn default() -> Self {
        Self { capacity: 1024, max_interval: 8, max_lod: 2, hysteresis: 0.25 }
    }
}

/// One frame's decision. Costs are as [`Constraints::estimated_cost`] counts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GovernorReport {
    /// Characters solved in every frame, at the finest LOD.
    pub full: usize,
    /// Characters between full and minimum service.
    pub reduced: usize,
    /// Characters at minimum service.
    pub at_floor: usize,
    /// The cost of this frame's solves.
    pub cost: u32,
    /// By how much the budget falls short of minimum service, in the costliest frame of the cycle.
    pub shortfall: u32,
}

#[derive(Clone, Copy, Debug)]
struct Member {
    /// That of its stack.
    id: usize,
    costs: [u32; COARSEST_LOD + 1],
    base_frame: Option<u8>,
    steps: u8,
    /// Whether it has been refused an upgrade in this frame.
    is_stopped: bool,
    /// Whether its stack is waiting for a settling solve.
    is_urgent: bool,
}

/// Gives each character a solve interval and a LOD. It does not allocate after creation.
#[derive(Debug)]
pub struct Governor {
    options: GovernorOptions,
    /// The service levels as intervals and LODs, from the minimum to full service.
    levels: Vec<(usize, usize)>,
    frame: usize,
    members: Vec<Member>,
    /// The members of the last frame, sorted by id.
    previous: Vec<Member>,
    /// Candidate upgrades by one level: the score, the new level, and the character.
    upgrades: Vec<(f32, u8, u32)>,
}

impl Governor {
    /// Checks the options.
    pub fn new(options: GovernorOptions) -> Result<Self> {
        let (longest, coarsest) = (options.max_interval as usize, options.max_lod as usize);
        require(
            longest.is_power_of_two() && longest <= LONGEST_INTERVAL,
            "the longest interval",
            "a power of two, up to 64",
        )?;
        require(coarsest <= COARSEST_LOD, "the coarsest LOD", "at most 7")?;
        require(options.capacity <= 1 << 20, "a governor's capacity", "at most 1,048,576")?;
        require_non_negative(options.hysteresis.into(), "the hysteresis")?;
        // Successive levels reduce the rate and the detail in turn.
        let lower = |&(interval, lod): &(usize, usize)| match (interval < longest, lod < coarsest) {
            (true, has_detail) if !has_detail || interval <= 1 << lod => Some((2 * interval, lod)),
            (_, has_detail) => has_detail.then_some((interval, lod + 1)),
        };
        let mut levels: Vec<_> = std::iter::successors(Some((1, 0)), lower).collect();
        levels.reverse();
        let (members, upgrades) =
            (Vec::with_capacity(options.capacity), Vec::with_capacity(options.capacity * (levels.len() - 1)));
        Ok(Self {
            options,
            levels,
            frame: 0,
            previous: Vec::with_capacity(options.capacity),
            members,
            upgrades,
        })
    }

    /// Decides which stacks solve in this frame, and which hold. Call it once a frame, before solving them.
    pub fn update(&mut self, stacks: &mut [&mut Constraints], budget: u32) -> Result<GovernorReport> {
        self.update_by(stacks.len(), budget, |index, body| body(stacks[index]))
    }

    pub(crate) fn update_by(
        &mut self,
        count: usize,
        budget: u32,
        mut visit: impl FnMut(usize, &mut dyn FnMut(&mut Constraints) -> Result<()>) -> Result<()>,
    ) -> Result<GovernorReport> {
        if count > self.options.capacity {
            return Err(Error::CapacityExceeded {
                what: "governed character",
                capacity: self.options.capacity,
            });
        }
        self.members.clear();
        self.upgrades.clear();
        for index in 0..count {
            visit(index, &mut |stack| {
                self.add_member(stack);
                Ok(())
            })?;
        }
        let mut loads = self.spread_base_frames();
        self.schedule_urgent(&mut loads, budget);
        let shortfall = loads.iter().max().map_or(0, |load| load.saturating_sub(budget));
        self.grant_upgrades(&mut loads, budget);

        let mut report = GovernorReport { cost: loads[self.frame], shortfall, ..GovernorReport::default() };
        for (index, member) in self.members.iter().enumerate() {
            let ((interval, lod), base_frame) =
                (self.levels[usize::from(member.steps)], usize::from(member.base_frame.unwrap_or(0)));
            let (service, tally) = match usize::from(member.steps) {
                steps if steps + 1 == self.levels.len() => (Service::Full, &mut report.full),
                0 => (Service::Floor, &mut report.at_floor),
                _ => (Service::Reduced, &mut report.reduced),
            };
            *tally += 1;
            visit(index, &mut |stack| {
                stack.service = service;
                stack.set_lod(if self.options.max_lod > 0 { lod as u32 } else { stack.lod() });
                stack.set_interval(interval as u32)?;
                stack.set_frames_until_solve((base_frame.wrapping_sub(self.frame) % interval) as u32);
                Ok(())
            })?;
        }
        self.frame = (self.frame + 1) % loads.len();
        std::mem::swap(&mut self.members, &mut self.previous);
        self.previous.sort_unstable_by_key(|member| member.id);
        Ok(report)
    }

    fn add_member(&mut self, stack: &Constraints) {
        let known =
            self.previous.binary_search_by_key(&stack.id, |member| member.id).map(|at| &self.previous[at]);
        let (base_frame, last_steps) = known.map_or((None, 0), |member| (member.base_frame, member.steps));
        let (mut costs, GovernorOptions { max_lod, hysteresis, .. }) = ([0; COARSEST_LOD + 1], self.options);
        (0..=max_lod).for_each(|lod| {
            costs[lod as usize] = stack.estimated_cost(if max_lod > 0 { lod } else { stack.lod() })
        });
        // Each upgrade scores half as much as the one below it.
        let upgrade = |step: u8| {
            let strength = stack.importance() / f32::from(1u16 << step)
                * if step <= last_steps { 1.0 + hysteresis } else { 1.0 };
            (strength, step, self.members.len() as u32)
        };
        self.upgrades.extend((1..self.levels.len() as u8).map(upgrade));
        self.members.push(Member {
            id: stack.id,
            costs,
            base_frame,
            steps: 0,
            is_stopped: false,
            is_urgent: stack.is_settling(),
        });
    }

    /// Gives new characters a base frame and rebalances the others. Returns each frame's cost with all at
    /// minimum service.
    fn spread_base_frames(&mut self) -> ArrayVec<u32, LONGEST_INTERVAL> {
        let ((cycle, lod), now) = (self.levels[0], self.frame);
        let mut loads: ArrayVec<u32, LONGEST_INTERVAL> = (0..cycle).map(|_| 0).collect();
        self.members
            .iter()
            .filter_map(|member| Some((member.base_frame?, member.costs[lod])))
            .for_each(|(base_frame, cost)| loads[usize::from(base_frame)] += cost);
        for (index, member) in self.members.iter_mut().enumerate() {
            let cost = member.costs[lod];
            // A base frame only ever moves earlier, so that no character waits longer than a cycle.
            let wait = member
                .base_frame
                .map_or(cycle, |base_frame| usize::from(base_frame).wrapping_sub(now) % cycle);
            // Characters that cost nothing yet are spread round-robin, in case they gain goals.
            let first = if cost == 0 { index } else { 0 };
            let Some(lightest) = (0..wait)
                .map(|ahead| (now + (first + ahead) % wait) % cycle)
                .min_by_key(|&frame| loads[frame])
            else {
                continue;
            };
            match member.base_frame.map(usize::from) {
                Some(base_frame) if cost == 0 || loads[lightest] + cost >= loads[base_frame] => continue,
                Some(base_frame) => loads[base_frame] -= cost,
                None => {}
            }
            (member.base_frame, loads[lightest]) = (Some(lightest as u8), loads[lightest] + cost);
        }
        loads
    }

    /// Makes this the base frame of the characters that are waiting to settle, as far as the budget allows.
    fn schedule_urgent(&mut self, loads: &mut [u32], budget: u32) {
        for member in self.members.iter_mut().filter(|member| member.is_urgent) {
            let (cost, base_frame) =
                (member.costs[self.levels[0].1], usize::from(member.base_frame.unwrap_or(0)));
            if loads[self.frame] + cost <= budget {
                loads[base_frame] -= cost;
                loads[self.frame] += cost;
                member.base_frame = Some(self.frame as u8);
            }
        }
    }

    fn grant_upgrades(&mut self, loads: &mut [u32], budget: u32) {
        self.upgrades.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        for &(_, step, index) in &self.upgrades {
            let member = &mut self.members[index as usize];
            let [(old_interval, old_lod), (interval, lod)] =
                [step - 1, step].map(|step| self.levels[usize::from(step)]);
            let base_frame = usize::from(member.base_frame.unwrap_or(0));
            let frames = (base_frame % interval..loads.len()).step_by(interval);
            let after = |frame: usize, load: u32| {
                load + member.costs[lod]
                    - if frame % old_interval == base_frame % old_interval {
                        member.costs[old_lod]
                    } else {
                        0
                    }
            };
            member.is_stopped = member.is_stopped
                || frames.clone().any(|frame| after(frame, loads[frame]) > budget.max(loads[frame]));
            if !member.is_stopped {
                frames.for_each(|frame| loads[frame] = after(frame, loads[frame]));
                member.steps = step;
            }
        }
    }
}
