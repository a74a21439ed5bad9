//! The copies of goals and tasks that the general pass works on. They are scratch memory, not a character's state.

use crate::constraints::entry::{GoalState, KnownTarget};
use crate::constraints::goals::Goals;
use crate::constraints::plan::Plan;
use crate::constraints::resolved_target::ResolvedTarget;
use crate::constraints::task::Task;
use crate::constraints::{ChainKey, Claim, Goal, GoalSource};
use arrayvec::ArrayVec;

/// So many goals fit on the call stack. A stack with a larger capacity owns its working set.
const ON_CALL_STACK: usize = 16;

/// A goal during the general pass.
#[derive(Clone, Copy, Debug)]
pub(in crate::constraints) struct PassGoal {
    pub(in crate::constraints) goal: Goal,
    pub(super) key: ChainKey,
    pub(super) source: GoalSource,
    pub(super) state: GoalState,
    /// `None` for a goal of the feet, whose `resolved` is set before the pass.
    pub(super) known: Option<KnownTarget>,
    pub(super) taken: f32,
    pub(in crate::constraints) resolved: ResolvedTarget,
    /// The fraction of a later chain's disturbance that it may undo.
    pub(super) restore_weight: f32,
    /// An aim's yaw, pitch or speed limit has acted.
    pub(super) is_held_back: bool,
}

impl PassGoal {
    fn new(goals: &Goals, index: usize) -> Self {
        let ((&goal, &state), entry) = (goals.get(index), goals.entry(index));
        Self {
            goal,
            key: *goals.key(index),
            source: goals.source(index),
            state,
            known: entry.and_then(|entry| entry.known),
            taken: entry.map_or(0.0, |entry| entry.taken),
            resolved: ResolvedTarget::default(),
            restore_weight: 0.0,
            is_held_back: false,
        }
    }

    /// Puts back what the pass has changed.
    pub(super) fn store(&self, goals: &mut Goals, index: usize) {
        *goals.state_mut(index) = self.state;
        if goals.entry(index).is_some() {
            goals.entries[index].taken = self.taken;
        }
    }
}

#[derive(Debug)]
pub(in crate::constraints) struct WorkingSet {
    goals: Vec<PassGoal>,
    tasks: Vec<Task>,
    claims: Vec<Claim>,
}

/// The goals in the plan's order, its tasks, and room for a claim of each goal.
pub(super) type Borrowed<'a> = (&'a mut [PassGoal], &'a mut [Task], &'a mut [Claim]);

impl WorkingSet {
    /// `None` if the call stack serves.
    pub(in crate::constraints) fn new(capacity: usize) -> Option<Box<Self>> {
        let new = || Self {
            goals: Vec::with_capacity(capacity),
            tasks: Vec::with_capacity(capacity),
            claims: Vec::with_capacity(capacity),
        };
        (capacity > ON_CALL_STACK).then(|| Box::new(new()))
    }

    /// Lends `body` a working set for the plan, and the goals.
    pub(super) fn with<R>(
        owned: Option<&mut Self>,
        plan: &Plan,
        all: &mut Goals,
        body: impl FnOnce(Borrowed, &mut Goals) -> R,
    ) -> R {
        let goals = plan.order.iter().map(|&index| PassGoal::new(all, index.into()));
        let tasks =
            plan.tasks.iter().map(|task| Task::new(*all.key(plan.order[task.places()][0].into()), task));
        let claims = plan.order.iter().map(|_| Claim::NONE);
        let mut local: (ArrayVec<_, ON_CALL_STACK>, ArrayVec<_, ON_CALL_STACK>, ArrayVec<_, ON_CALL_STACK>);
        let borrowed: Borrowed = match owned {
            Some(owned) => {
                refill(&mut owned.goals, goals);
                refill(&mut owned.tasks, tasks);
                refill(&mut owned.claims, claims);
                (&mut owned.goals, &mut owned.tasks, &mut owned.claims)
            }
            None => {
                local = Default::default();
                local.0.extend(goals);
                local.1.extend(tasks);
                local.2.extend(claims);
                (&mut local.0, &mut local.1, &mut local.2)
            }
        };
        body(borrowed, all)
    }
}

fn refill<T>(list: &mut Vec<T>, items: impl Iterator<Item = T>) {
    list.clear();
    list.extend(items);
}
