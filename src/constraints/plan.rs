//! Groups goals by chain, and puts the chains in order.
//!
//! The order depends on the hierarchy, never on weights or priorities, so that adding or removing a goal
//! cannot reorder the others and make the pose jump.

use super::entry::Entry;
use super::hooks::Arbiter;
use super::task::Task;
use super::{Frame, GoalKind, Subject};
use crate::asset::Skeleton;
use crate::ik::Method;
use crate::ik::reach::Span;
use crate::slots::Slots;
use crate::sort;
use glam::Vec3;
use std::cmp::Reverse;

/// The degrees of freedom of an effector that a goal controls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

    /// The estimated cost, in two-bone solves.
    pub(super) fn cost(&self) -> u32 {
        if matches!(self.span.method, Method::Ccd | Method::Fabrik) { self.span.links as u32 } else { 1 }
    }

    /// The sort key: root goals first, then parents before children. On one joint the order is translation,
    /// aim, IK position, orientation, sockets.
    fn place(&self) -> impl Ord + use<> {
        let Self { span, freedom, subject } = *self;
        (!self.is_root()).then_some((span.root, subject, span.method != Method::Translate, freedom, span))
    }
}

#[derive(Debug)]
pub(super) struct Plan {
    /// Entry indices, sorted by chain and then by descending priority.
    pub(super) order: Vec<usize>,
    /// The number of root goals, which are at the start of `order`.
    pub(super) roots: usize,
    pub(super) tasks: Vec<Task>,
    /// Some chain moves the effector or the frame of one that is solved before it.
    pub(super) has_overlaps: bool,
    pub(super) has_tags: bool,
    pub(super) is_stale: bool,
}

impl Plan {
    pub(super) fn new(capacity: usize) -> Self {
        let (order, tasks) = (Vec::with_capacity(capacity), Vec::with_capacity(capacity));
        Self { order, roots: 0, tasks, has_overlaps: false, has_tags: false, is_stale: false }
    }

    #[inline]
    pub(super) fn members(&self, task: &Task) -> &[usize] {
        &self.order[task.members.clone()]
    }

    /// Every entry, in the order of arbitration.
    pub(super) fn entries(&self) -> impl Iterator<Item = usize> + Clone {
        self.order[..self.roots].iter().chain(self.tasks.iter().flat_map(|task| self.members(task))).copied()
    }

    #[cold]
    pub(super) fn rebuild(
        &mut self,
        entries: &Slots<Entry>,
        skeleton: &Skeleton,
        arbiter: &mut Option<Box<dyn Arbiter>>,
    ) {
        self.order.clear();
        self.order.extend(entries.iter().map(|(handle, _)| handle.index as usize));
        self.order
            .sort_unstable_by_key(|&at| (entries[at].key.place(), Reverse(entries[at].goal.priority), at));
        self.tasks.clear();
        self.roots = self.order.partition_point(|&at| entries[at].key.is_root());
        let mut start = self.roots;
        for members in self.order[start..].chunk_by(|&a, &b| entries[a].key == entries[b].key) {
            let key = entries[members[0]].key;
            let rank = arbiter.as_mut().map_or(0, |arbiter| arbiter.rank(key));
            self.tasks.push(Task::new(key, start..start + members.len(), rank));
            start += members.len();
        }
        sort::insertion_by(&mut self.tasks, |a, b| a.rank.cmp(&b.rank));
        self.put_frames_first(entries, skeleton);
        self.link_holds();
        let tasks = || self.tasks.iter().enumerate();
        self.has_overlaps = tasks().any(|(at, earlier)| {
            tasks().skip(at).any(|(later_at, later)| {
                later_at > at && later.disturbs(earlier, skeleton)
                    || self.moves_frame(later, earlier, entries, skeleton)
            })
        });
        self.find_fast_paths(entries);
        self.has_tags = entries.iter().any(|(_, entry)| matches!(entry.origin, super::entry::Origin::Tag(_)));
        self.is_stale = false;
    }

    fn find_fast_paths(&mut self, entries: &Slots<Entry>) {
        for at in 0..self.tasks.len() {
            let &[member] = self.members(&self.tasks[at]) else { continue };
            let (goal, is_held) =
                (&entries[member].goal, self.tasks.iter().any(|task| task.holds == Some(at)));
            self.tasks[at].has_fast_path = goal.kind == GoalKind::Position { region: Vec3::ZERO }
                && self.tasks[at].key.span.method == Method::TwoBone
                && !(goal.is_additive || self.has_overlaps || is_held && goal.offset != Vec3::ZERO);
        }
    }

    fn moves_frame(&self, mover: &Task, task: &Task, entries: &Slots<Entry>, skeleton: &Skeleton) -> bool {
        self.members(task).iter().map(|&at| &entries[at]).any(|entry| match mover.key.subject {
            Subject::Socket(socket) => entry.goal.frame == Frame::Socket(socket),
            _ => entry.target_joint().is_some_and(|joint| skeleton.is_above(mover.moved_root, joint)),
        })
    }

    /// Moves a chain after the chains that its targets are attached to. A cycle keeps its order.
    fn put_frames_first(&mut self, entries: &Slots<Entry>, skeleton: &Skeleton) {
        for next in 0..self.tasks.len() {
            let waiting = &self.tasks[next..];
            let is_free = |&at: &usize| {
                let task = &waiting[at];
                waiting.iter().enumerate().all(|(other_at, other)| {
                    let is_overlap = || other.disturbs(task, skeleton) || task.disturbs(other, skeleton);
                    other_at == at
                        || !(other_at < at && is_overlap()
                            || self.moves_frame(other, task, entries, skeleton))
                })
            };
            let peers = waiting.iter().take_while(|task| task.rank == waiting[0].rank).count();
            let free = (0..peers).find(is_free).unwrap_or(0);
            self.tasks[next..=next + free].rotate_right(1);
        }
    }

    /// Links each orientation task to the last position chain that ends on its joint, whose effector it keeps
    /// in place.
    fn link_holds(&mut self) {
        for at in 0..self.tasks.len() {
            let (earlier, [task, ..]) = self.tasks.split_at_mut(at) else { return };
            if task.key.freedom == Freedom::Orientation {
                let ends_here = |other: &Task| {
                    (other.key.freedom, other.key.subject) == (Freedom::Position, Subject::Chain)
                        && other.key.end() == task.key.end()
                };
                task.holds = earlier.iter().rposition(ends_here);
                task.moved_root = task.holds.map_or(task.moved_root, |held| earlier[held].key.root());
            }
        }
    }
}
