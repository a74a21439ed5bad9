//! Groups goals by chain, and puts the chains in order.
//!
//! The order depends on the hierarchy, never on weights or priorities, so that adding or removing a goal
//! cannot reorder the others and make the pose jump.

use super::entry::Origin;
use super::goals::Goals;
use super::hooks::Arbiter;
use super::{Frame, Subject};
use crate::asset::Skeleton;
use crate::ik::Method;
use crate::ik::reach::Span;
use crate::sort;
use std::cmp::Reverse;
use std::ops::Range;

/// The degrees of freedom of an effector that a goal controls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Freedom {
    /// Where it points.
    Aim,
    /// Where it is: position and distance goals.
    Position,
    /// Its orientation.
    Orientation,
}

/// What goals must have in common to be arbitrated together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChainKey {
    pub(crate) span: Span,
    pub(crate) freedom: Freedom,
    pub(crate) subject: Subject,
}

impl ChainKey {
    /// The highest joint that moves.
    pub fn root(&self) -> usize {
        self.span.root
    }

    /// The joint that carries the effector.
    pub fn end(&self) -> usize {
        self.span.end
    }

    /// What the goals control.
    pub fn freedom(&self) -> Freedom {
        self.freedom
    }

    /// What the goals move. For the root or a socket, the two joints are both the one that carries the effector.
    pub fn subject(&self) -> Subject {
        self.subject
    }

    pub(super) fn is_root(&self) -> bool {
        matches!(self.subject, Subject::Root(_))
    }

    pub(super) fn is_full_body(&self) -> bool {
        self.span.method == Method::FullBody
    }

    /// The estimated cost, in two-bone solves.
    pub(super) fn cost(&self) -> u32 {
        match self.span.method {
            Method::Ccd | Method::Fabrik => self.span.links as u32,
            Method::FullBody => 12,
            _ => 1,
        }
    }

    /// Whether solving it, and so moving all from `moved_root` down, can move what the other chain controls.
    pub(super) fn disturbs(&self, moved_root: usize, other: &Self, skeleton: &Skeleton) -> bool {
        let turns_in_place = self.freedom == Freedom::Orientation && other.reaches_with(self.end());
        // Full-body goals are solved last, and hold what the chains have achieved.
        let are_chains = !self.is_full_body() && !other.is_full_body();
        self.subject == Subject::Chain
            && are_chains
            && !turns_in_place
            && skeleton.is_above(moved_root, other.end())
    }

    fn reaches_with(&self, end: usize) -> bool {
        (self.freedom, self.subject, self.end()) == (Freedom::Position, Subject::Chain, end)
            && !self.is_full_body()
    }

    /// The sort key: root goals first, then parents before children. On one joint the order is translation,
    /// aim, IK position, orientation, sockets. Full-body goals come last.
    fn place(&self) -> impl Ord + use<> {
        let Self { span, freedom, subject } = *self;
        (!self.is_root()).then_some((
            self.is_full_body(),
            span.root,
            subject,
            span.method != Method::Translate,
            freedom,
            span,
        ))
    }
}

/// The goals of one chain.
#[derive(Clone, Copy, Debug)]
pub(super) struct PlannedTask {
    /// Its first place in the plan's order, and how many it has.
    pub(super) first: u16,
    count: u16,
    rank: i32,
    pub(super) moved_root: u16,
    /// For an orientation, the position task whose effector it keeps in place.
    pub(super) holds: Option<u16>,
    /// In the lanes, a limb's position task also solves this orientation task, which is then merged.
    pub(super) turn: Option<u16>,
    pub(super) is_merged: bool,
}

impl PlannedTask {
    pub(super) fn places(&self) -> Range<usize> {
        self.first.into()..(self.first + self.count).into()
    }
}

#[derive(Debug)]
pub(super) struct Plan {
    /// Goal indices, sorted by chain and then by descending priority.
    pub(super) order: Vec<u16>,
    pub(super) tasks: Vec<PlannedTask>,
    /// Equal for plans that can share SIMD lanes, and zero for one that needs the general pass.
    pub(super) shape: u64,
    /// The number of root goals, which are at the start of `order`.
    pub(super) roots: usize,
    /// Some chain moves the effector or the frame of one that is solved before it.
    pub(super) has_overlaps: bool,
    pub(super) has_tags: bool,
    pub(super) is_stale: bool,
}

/// What ordering the tasks needs to look at.
struct Planner<'a> {
    order: &'a [u16],
    goals: &'a Goals,
    skeleton: &'a Skeleton,
}

impl Planner<'_> {
    fn key(&self, task: &PlannedTask) -> &ChainKey {
        self.goals.key(self.order[usize::from(task.first)].into())
    }

    fn disturbs(&self, mover: &PlannedTask, task: &PlannedTask) -> bool {
        self.key(mover).disturbs(mover.moved_root.into(), self.key(task), self.skeleton)
    }

    fn moves_frame(&self, mover: &PlannedTask, task: &PlannedTask) -> bool {
        let mut entries =
            self.order[task.places()].iter().filter_map(|&index| self.goals.entry(index.into()));
        entries.any(|entry| match self.key(mover).subject {
            Subject::Socket(socket) => entry.goal.frame == Frame::Socket(socket),
            _ => entry
                .target_joint()
                .is_some_and(|joint| self.skeleton.is_above(mover.moved_root.into(), joint)),
        })
    }

    /// Moves a chain after the chains that its targets are attached to. A cycle keeps its order.
    fn put_frames_first(&self, tasks: &mut [PlannedTask]) {
        for next in 0..tasks.len() {
            let waiting = &tasks[next..];
            let is_free = |&at: &usize| {
                let task = &waiting[at];
                waiting.iter().enumerate().all(|(other_at, other)| {
                    let is_overlap = || self.disturbs(other, task) || self.disturbs(task, other);
                    other_at == at || !(other_at < at && is_overlap() || self.moves_frame(other, task))
                })
            };
            let peers = waiting.iter().take_while(|task| task.rank == waiting[0].rank).count();
            let free = (0..peers).find(is_free).unwrap_or(0);
            tasks[next..=next + free].rotate_right(1);
        }
    }

    /// Links each orientation task to the last position chain that ends on its joint, whose effector it keeps
    /// in place.
    fn link_holds(&self, tasks: &mut [PlannedTask]) {
        for at in 0..tasks.len() {
            let (earlier, [task, ..]) = tasks.split_at_mut(at) else { return };
            let key = self.key(task);
            if key.freedom == Freedom::Orientation
                && let Some(held) = earlier.iter().rposition(|other| self.key(other).reaches_with(key.end()))
            {
                (task.holds, task.moved_root) = (Some(held as u16), self.key(&earlier[held]).root() as u16);
            }
        }
    }

    fn has_overlaps(&self, tasks: &[PlannedTask]) -> bool {
        tasks.iter().enumerate().any(|(at, earlier)| {
            let mut later = tasks[at..].iter().enumerate();
            later.any(|(after, later)| {
                after > 0 && self.disturbs(later, earlier) || self.moves_frame(later, earlier)
            })
        })
    }
}

impl Plan {
    pub(super) fn new(capacity: usize) -> Self {
        let (order, tasks) = (Vec::with_capacity(capacity), Vec::with_capacity(capacity));
        Self { order, tasks, shape: 0, roots: 0, has_overlaps: false, has_tags: false, is_stale: false }
    }

    /// Every goal, in the order of arbitration.
    pub(super) fn indices(&self) -> impl Iterator<Item = usize> + Clone {
        let in_tasks = self.tasks.iter().flat_map(|task| &self.order[task.places()]);
        self.order[..self.roots].iter().chain(in_tasks).map(|&index| index.into())
    }

    #[cold]
    pub(super) fn rebuild(
        &mut self,
        goals: &Goals,
        skeleton: &Skeleton,
        arbiter: &mut Option<Box<dyn Arbiter>>,
    ) {
        let key = |index: u16| goals.key(index.into());
        self.order.clear();
        self.order.extend(goals.indices().map(|index| index as u16));
        self.order
            .sort_unstable_by_key(|&at| (key(at).place(), Reverse(goals.get(at.into()).0.priority), at));
        self.tasks.clear();
        self.roots = self.order.partition_point(|&at| key(at).is_root());
        let mut first = self.roots as u16;
        for members in self.order[self.roots..].chunk_by(|&a, &b| key(a) == key(b)) {
            let (key, count) = (*key(members[0]), members.len() as u16);
            let (rank, moved_root) =
                (arbiter.as_mut().map_or(0, |arbiter| arbiter.rank(key)), key.root() as u16);
            self.tasks.push(PlannedTask {
                first,
                count,
                rank,
                moved_root,
                holds: None,
                turn: None,
                is_merged: false,
            });
            first += count;
        }
        sort::insertion_by(&mut self.tasks, |a, b| a.rank.cmp(&b.rank));
        let planner = Planner { order: &self.order, goals, skeleton };
        planner.put_frames_first(&mut self.tasks);
        planner.link_holds(&mut self.tasks);
        self.has_overlaps = planner.has_overlaps(&self.tasks);
        self.has_tags = goals.entries.iter().any(|(_, entry)| matches!(entry.origin, Origin::Tag(_)));
        (self.shape, self.is_stale) = (super::lanes::plan_shape(self, goals), false);
    }
}
