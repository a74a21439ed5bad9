//! Moves the state of the characters that are solved together into the lanes and back.

use super::{MAX_LEGS, Target};
use crate::asset::Rig;
use crate::constraints::entry::GoalState;
use crate::constraints::feet::{BodyState, Feet, FootState, LegSetup};
use crate::constraints::goals::Goals;
use crate::constraints::held::HeldCorrection;
use crate::constraints::labels::Labels;
use crate::constraints::plan::PlannedTask;
use crate::constraints::resolved_target::{ResolvedTarget, World};
use crate::constraints::solve::Progress;
use crate::constraints::{Constraints, Goal};
use crate::ik::Limits;
use crate::ik::state::LimitMemory;
use crate::kernel::batch::{LaneTable, MAX_FIELDS};
use crate::math::fields::{Access, AllLanes, FieldRow, Fields, OneLane, read_floats, write_floats};
use crate::math::real::{F32s, Mask, Real};
use crate::math::spatial::Similarity;
use arrayvec::ArrayVec;
use fearless_simd::prelude::*;
use glam::Affine3A;

/// A struct of at least this many fields is transposed in SIMD. Smaller ones are mostly computed field by field.
const TRANSPOSED_FIELDS: usize = 20;

/// The parts of a stack that a solve in the lanes reads and writes.
pub(in crate::constraints) struct Member<'a> {
    pub(super) goals: &'a mut Goals,
    pub(super) order: &'a [u16],
    pub(super) tasks: &'a [PlannedTask],
    pub(super) feet: &'a mut Feet,
    pub(super) held: &'a mut HeldCorrection,
    pub(super) limit_memory: &'a mut [LimitMemory],
    pub(super) progress: &'a mut Progress,
    pub(super) labels: &'a Labels,
    pub(in crate::constraints) world: &'a World,
    placement: Affine3A,
    /// The joint in whose space the target of the task under way is, if there is one.
    pub(super) joint_frame: Similarity,
    metre: f32,
    pub(super) seconds: f32,
}

impl Constraints {
    /// Also returns what all members of one shape have in common.
    #[inline(always)]
    pub(in crate::constraints) fn member(
        &mut self,
        placement: Affine3A,
        seconds: f32,
    ) -> (Member<'_>, &Rig, Option<&LegSetup>, Option<&Limits>) {
        let legs = self.setup.as_ref().filter(|_| !self.feet.is_empty()).map(|setup| &setup.leg_setup);
        let member = Member {
            goals: &mut self.goals,
            order: &self.plan.order,
            tasks: &self.plan.tasks,
            feet: &mut self.feet,
            held: &mut self.held,
            limit_memory: &mut self.limit_memory,
            progress: &mut self.progress,
            labels: &self.labels,
            world: &self.world,
            placement,
            joint_frame: Similarity::filled(0.0),
            metre: self.metre,
            seconds,
        };
        (member, &self.rig, legs, self.limits.as_deref())
    }
}

impl Member<'_> {
    /// The index of a task's only goal.
    #[inline(always)]
    pub(super) fn index(&self, task: usize) -> usize {
        self.order[usize::from(self.tasks[task].first)].into()
    }

    #[inline(always)]
    pub(super) fn goal(&self, task: usize) -> (&Goal, &GoalState) {
        self.goals.get(self.index(task))
    }

    #[inline(always)]
    pub(super) fn state_mut(&mut self, task: usize) -> &mut GoalState {
        self.goals.state_mut(self.index(task))
    }

    /// For a goal of the host or of a tag. The target is the default while it is not active.
    #[inline(always)]
    pub(super) fn resolve(&self, task: usize) -> (Target, ResolvedTarget) {
        let entry = &self.goals.entries[self.index(task)];
        let known = entry.known.as_ref().filter(|_| entry.state.is_active());
        let resolved = known.map_or_else(ResolvedTarget::default, |known| {
            let frame = match entry.goal.frame.joint() {
                Some(_) => self.joint_frame.to_affine(),
                None => known.frame_off_body(&entry.goal, self.world, &self.placement),
            };
            ResolvedTarget::new(&entry.goal, known.target, &frame, (self.world, self.metre), &self.placement)
        });
        let weight = entry.state.fade.weight;
        let target = Target {
            position: resolved.position.into(),
            rotation: resolved.rotation.into(),
            weight: if entry.goal.is_additive { weight } else { weight.min(entry.goal.max_weight) },
            is_active: known.is_some().into(),
        };
        (target, resolved)
    }
}

/// Characters whose plans have the same shape. `A` is a struct of one character's numbers, and `B` the same struct
/// of lanes.
pub(in crate::constraints) trait Members<'a, L: Real> {
    fn first(&self) -> &Member<'a>;
    /// The lanes that have a character.
    fn mask(&self) -> L::Mask;
    fn gather<A: Fields<f32>, B: Fields<L>>(&mut self, get: impl Fn(&Member<'a>) -> A) -> B;
    fn scatter_where<A: Fields<f32>, B: Fields<L>>(
        &mut self,
        mask: L::Mask,
        value: &B,
        put: impl Fn(&mut Member<'a>, A),
    );
    fn with_feet<R>(&mut self, body: impl FnOnce(&mut BodyState<L>, &mut [FootState<L>]) -> R) -> R;

    #[inline(always)]
    fn scatter<A: Fields<f32>, B: Fields<L>>(&mut self, value: &B, put: impl Fn(&mut Member<'a>, A)) {
        self.scatter_where(self.mask(), value, put);
    }
}

pub(in crate::constraints) struct Alone<'a>(pub(in crate::constraints) Member<'a>);

/// The two are the same type, which the compiler cannot be told; it reduces this to a copy.
#[inline(always)]
fn same<A: Fields<f32>, B: Fields<f32>>(value: &A) -> B {
    const { assert!(A::COUNT == B::COUNT && A::COUNT <= MAX_FIELDS) };
    let mut fields = [0.0; MAX_FIELDS];
    write_floats(value, &mut fields);
    read_floats(&fields)
}

impl<'a> Members<'a, f32> for Alone<'a> {
    #[inline(always)]
    fn first(&self) -> &Member<'a> {
        &self.0
    }

    #[inline(always)]
    fn mask(&self) -> bool {
        true
    }

    #[inline(always)]
    fn gather<A: Fields<f32>, B: Fields<f32>>(&mut self, get: impl Fn(&Member<'a>) -> A) -> B {
        same(&get(&self.0))
    }

    #[inline(always)]
    fn scatter_where<A: Fields<f32>, B: Fields<f32>>(
        &mut self,
        mask: bool,
        value: &B,
        put: impl Fn(&mut Member<'a>, A),
    ) {
        if mask {
            put(&mut self.0, same(value));
        }
    }

    #[inline(always)]
    fn with_feet<R>(&mut self, body: impl FnOnce(&mut BodyState, &mut [FootState]) -> R) -> R {
        body(&mut self.0.feet.body, &mut self.0.feet.states)
    }
}

/// Characters in the lanes of a register. A lane without one repeats the first, so that it takes no rare path.
pub(super) struct Together<'s, 'a, S: Simd> {
    simd: S,
    members: &'s mut [(usize, Member<'a>)],
    spare_lanes: u32,
    mask: <F32s<S> as Real>::Mask,
    table: &'s mut LaneTable,
}

impl<'s, 'a, S: Simd> Together<'s, 'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, members: &'s mut [(usize, Member<'a>)], table: &'s mut LaneTable) -> Self {
        let mut present = FieldRow::default();
        members.iter().for_each(|&(lane, _)| OneLane(lane).store(1.0, &mut present));
        let mask = AllLanes(simd).load(&present).is_set();
        Self { simd, members, spare_lanes: (!mask).bits(), mask, table }
    }
}

impl<'a, S: Simd> Members<'a, F32s<S>> for Together<'_, 'a, S> {
    #[inline(always)]
    fn first(&self) -> &Member<'a> {
        &self.members[0].1
    }

    #[inline(always)]
    fn mask(&self) -> <F32s<S> as Real>::Mask {
        self.mask
    }

    #[inline(always)]
    fn gather<A: Fields<f32>, B: Fields<F32s<S>>>(&mut self, get: impl Fn(&Member<'a>) -> A) -> B {
        const { assert!(A::COUNT == B::COUNT && A::COUNT <= MAX_FIELDS) };
        for (lane, member) in self.members.iter() {
            match A::COUNT >= TRANSPOSED_FIELDS {
                true => write_floats(&get(member), &mut self.table.by_lane[*lane]),
                false => get(member).store(OneLane(*lane), &mut self.table.by_field),
            }
        }
        if A::COUNT >= TRANSPOSED_FIELDS {
            self.table.fill_fields(self.simd, A::COUNT);
        }
        if self.spare_lanes != 0 {
            repeat_lane(&mut self.table.by_field[..A::COUNT], self.members[0].0, self.spare_lanes);
        }
        B::load(AllLanes(self.simd), &self.table.by_field)
    }

    #[inline(always)]
    fn scatter_where<A: Fields<f32>, B: Fields<F32s<S>>>(
        &mut self,
        mask: <F32s<S> as Real>::Mask,
        value: &B,
        put: impl Fn(&mut Member<'a>, A),
    ) {
        const { assert!(A::COUNT == B::COUNT && A::COUNT <= MAX_FIELDS) };
        let lanes = mask.bits();
        value.store(AllLanes(self.simd), &mut self.table.by_field);
        if A::COUNT >= TRANSPOSED_FIELDS {
            self.table.fill_lanes(self.simd, A::COUNT);
        }
        for (lane, member) in self.members.iter_mut() {
            if lanes >> *lane & 1 == 1 {
                let value = match A::COUNT >= TRANSPOSED_FIELDS {
                    true => read_floats(&self.table.by_lane[*lane]),
                    false => A::load(OneLane(*lane), &self.table.by_field),
                };
                put(member, value);
            }
        }
    }

    #[inline(always)]
    fn with_feet<R>(
        &mut self,
        body: impl FnOnce(&mut BodyState<F32s<S>>, &mut [FootState<F32s<S>>]) -> R,
    ) -> R {
        let (mut state, mut feet) = (self.gather(|member| member.feet.body), ArrayVec::<_, MAX_LEGS>::new());
        for leg in 0..self.first().feet.states.len() {
            feet.push(self.gather(|member| member.feet.states[leg]));
        }
        let result = body(&mut state, &mut feet);
        self.scatter(&state, |member, state| member.feet.body = state);
        for (leg, foot) in feet.iter().enumerate() {
            self.scatter(foot, |member, foot| member.feet.states[leg] = foot);
        }
        result
    }
}

#[inline(never)]
fn repeat_lane(rows: &mut [FieldRow], lane: usize, mut spare_lanes: u32) {
    while spare_lanes != 0 {
        let spare = OneLane(spare_lanes.trailing_zeros() as usize);
        rows.iter_mut().for_each(|row| spare.store(OneLane(lane).load(row), row));
        spare_lanes &= spare_lanes - 1;
    }
}
