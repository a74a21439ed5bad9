//! One step for a position goal, an orientation goal, or both on one limb.

use super::members::{Member, Members};
use super::step::Step;
use super::{FeetTargets, LanePose, MAX_LEGS, Solver, Target, is_finite};
use crate::constraints::report::Measure;
use crate::constraints::turn::TurnMemory;
use crate::ik::effector::{self, EffectorMove, LimbTuning};
use crate::ik::links::{LinkStorage, Links};
use crate::ik::state::ChainMemory;
use crate::ik::{Method, Outcome, Pole, Solution, two_bone};
use crate::math::fields::{Fields, lane_struct};
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::{Quaternion, Similarity, Vector};
use glam::Vec3;

lane_struct! {
    struct HostTarget<L> {
        target: Target<L>,
        pole: Vector<L>,
    }
}

lane_struct! {
    struct LimbInputs<L> {
        offset: Vector<L>,
        tuning: LimbTuning<L>,
        memory: ChainMemory<L>,
    }
}

lane_struct! {
    struct TurnInputs<L> {
        memory: TurnMemory<L>,
        last_share: L,
        swing_time: L,
    }
}

lane_struct! {
    /// What a goal's report gets. Places are in character space.
    pub(super) struct Measured<L> {
        pub(super) effector: Vector<L>,
        pub(super) target: Vector<L>,
        pub(super) distance: L,
        pub(super) angle: L,
        pub(super) outcome: L,
        pub(super) share: L,
        pub(super) is_active: L,
    }
}

impl Measured {
    #[inline(always)]
    pub(super) fn report(self, member: &mut Member, task: usize) {
        let has_say = self.share > 0.0;
        let solution = Solution {
            outcome: Outcome::from_lane(self.outcome),
            position_residual: self.distance * member.world.scale,
            orientation_residual: self.angle,
            iterations: has_say.into(),
        };
        member.progress.applied += u32::from(has_say);
        let (state, effector, target) = (member.state_mut(task), self.effector.into(), self.target.into());
        (state.share, state.measure) =
            (self.share, (self.is_active > 0.0).then_some(Measure { solution, effector, target }));
    }
}

impl<'a, 'm, L: Real, M: Members<'m, L>, P: LanePose<L>> Solver<'a, L, M, P> {
    /// The goal's target, and its pole in character space.
    #[inline(always)]
    fn target(&mut self, step: Option<&Step>, feet: &FeetTargets<L, MAX_LEGS>) -> HostTarget<L> {
        let none = HostTarget::filled(self.seconds.all(0.0));
        match step {
            None => none,
            Some(&Step { foot: Some(part), .. }) => HostTarget { target: feet.of(part), ..none },
            Some(&Step { task, .. }) => self.members.gather(|member| {
                let (target, resolved) = member.resolve(task);
                HostTarget { target, pole: resolved.pole.map_or(Vec3::ZERO, Pole::vector).into() }
            }),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn limb(
        &mut self,
        reach: Option<&Step>,
        turn: Option<&Step>,
        feet: &FeetTargets<L, MAX_LEGS>,
    ) {
        let (HostTarget { target: place, pole }, orientation) =
            (self.target(reach, feet), self.target(turn, feet).target);
        let (zero, Some(first)) = (self.seconds.all(0.0), reach.or(turn)) else { return };
        if !(place.is_active.is_set() | orientation.is_active.is_set()).any() {
            for step in [reach, turn].into_iter().flatten() {
                self.members.scatter(&Measured::filled(zero), |member, none: Measured| {
                    none.report(member, step.task)
                });
            }
            return;
        }
        let mut storage = LinkStorage::new();
        let (space, tolerance) = self.load(first.span, &mut storage);
        let mut links = storage.borrow(tolerance, self.seconds);
        let (moves, turns, end) = (place.weight.is_set(), orientation.weight.is_set(), links.end());

        let (mut outcomes, mut moved, mut memory) = ([zero; 2], None, ChainMemory::filled(zero));
        let mut animated = links.effector(None);
        if let Some(step) = reach {
            let inputs: LimbInputs<L> = self.members.gather(|member| {
                let (goal, state) = member.goal(step.task);
                LimbInputs { offset: goal.offset.into(), tuning: (&goal.chain).into(), memory: state.chain }
            });
            animated = links.effector(step.has_offset.then_some(inputs.offset));
            let request = self.request(step, &links, &space, (&place, pole), animated, &inputs);
            memory = inputs.memory;
            match step.span.method {
                Method::TwoBone => outcomes[0] = two_bone::solve(&mut links, &request, &mut memory),
                _ => effector::translate(&mut links, &request),
            }
            moved = Some(request);
        }
        let (mut wanted, mut unturned) = (orientation.rotation, orientation.rotation);
        if let Some(step) = turn {
            unturned = links.frame(end);
            let turned;
            (turned, wanted) = self.turned(step, unturned, &space, &orientation);
            let mut hold = None;
            if let Some(request) = moved.as_ref().filter(|request| request.offset.is_some()) {
                hold = Some(request.held(&links, orientation.weight));
            }
            outcomes[1] = effector::turn_limb_end(
                &mut links,
                turned,
                orientation.weight,
                hold.as_ref().zip(Some(&mut memory)),
            );
        }
        let (effector, frame) =
            (links.effector(moved.as_ref().and_then(|request| request.offset)), links.frame(end));
        let (position, is_sound) = (links.position(end), is_finite(&storage, zero));

        let degenerate = Outcome::Degenerate.in_lanes(zero);
        if let (Some(step), Some(request)) = (reach, &moved) {
            let (is_limb, stretches) =
                (step.span.method == Method::TwoBone, request.tuning.max_stretch.gt(1.0).any());
            for index in 0..=end {
                let turns = is_limb && (index == 0 || index == step.span.mid_link);
                let shifts = if is_limb { stretches && index > 0 } else { index == 0 };
                if turns || shifts {
                    self.store(&storage, index, moves & is_sound, [turns, shifts]);
                }
            }
            if is_limb {
                let memory = memory.when(moves & is_sound, ChainMemory::filled(zero));
                self.members.scatter(&memory, |member, memory| member.state_mut(step.task).chain = memory);
            }
            let effector = space.point(effector.when(moves & is_sound, animated));
            let target = if step.is_additive { space.point(request.target) } else { place.position };
            let outcome = outcomes[0].when(is_sound, degenerate).when(moves, zero);
            let (distance, Target { weight: share, is_active, .. }) = ((target - effector).length(), place);
            let measured = Measured { effector, target, distance, angle: zero, outcome, share, is_active };
            self.members.scatter(&measured, |member, measured: Measured| measured.report(member, step.task));
        }
        if let Some(step) = turn {
            self.store(&storage, end, turns & is_sound, [true, false]);
            let miss = wanted * frame.when(turns & is_sound, unturned).conjugate();
            let (sine, effector) = (miss.xyz.length(), space.point(position));
            let (mut angle, is_large) = (sine * 2.0, sine.gt(1e-3));
            if is_large.any() {
                angle = (sine.arctangent(miss.w.abs()) * 2.0).when(is_large, angle);
            }
            let outcome = outcomes[1].when(is_sound, degenerate).when(turns, zero);
            let Target { weight: share, is_active, .. } = orientation;
            let measured =
                Measured { effector, target: effector, distance: zero, angle, outcome, share, is_active };
            self.members.scatter(&measured, |member, measured: Measured| measured.report(member, step.task));
        }
    }

    /// The move of a position goal, in chain space.
    #[inline(always)]
    fn request(
        &self,
        step: &Step,
        links: &Links<L>,
        space: &Similarity<L>,
        (place, pole): (&Target<L>, Vector<L>),
        animated: Vector<L>,
        inputs: &LimbInputs<L>,
    ) -> EffectorMove<'a, L> {
        let way = match step.is_additive {
            true => space.vector_inside(place.position),
            false => space.vector_inside(place.position - space.translation) - animated,
        };
        let pole = match step.pole_is_point {
            Some(true) => {
                Some((space.vector_inside(pole - space.translation) - links.position(0), place.weight))
            }
            Some(false) => Some((space.vector_inside(pole), place.weight)),
            None => None,
        };
        EffectorMove {
            skeleton: self.skeleton,
            span: step.span,
            tuning: inputs.tuning,
            max_iterations: 1,
            offset: step.has_offset.then_some(inputs.offset),
            target: animated + way * place.weight,
            weight: place.weight,
            pole,
            hold_weight: None,
            eases_extension: step.foot.is_none(),
        }
    }

    /// The orientation that an end joint at `frame` gets at the goal's weight, and the one that it is measured
    /// against. All three are in chain space.
    #[inline(always)]
    fn turned(
        &mut self,
        step: &Step,
        frame: Quaternion<L>,
        space: &Similarity<L>,
        target: &Target<L>,
    ) -> (Quaternion<L>, Quaternion<L>) {
        if step.is_additive {
            let turned =
                Quaternion::from_vector(space.rotation.unrotate(target.position) * target.weight) * frame;
            return (turned, turned);
        }
        let TurnInputs { mut memory, last_share, swing_time }: TurnInputs<L> =
            self.members.gather(|member| {
                let (goal, state) = member.goal(step.task);
                TurnInputs {
                    memory: state.turn,
                    last_share: state.share,
                    swing_time: goal.ease_in + goal.ease_out,
                }
            });
        let (wanted, none) =
            (space.rotation.conjugate() * target.rotation, TurnMemory::filled(swing_time.all(0.0)));
        let is_exact = target.weight.ge(1.0) & last_share.ge(1.0) & !memory.lags();
        let mut turned = wanted;
        if (!is_exact).any() {
            // The memory is in character space, as in the general pass.
            let shortest = space.rotation.rotate(frame.turn_to(wanted));
            let turn = memory.orient(shortest, last_share.ge(1.0), self.seconds, swing_time);
            turned = wanted.when(
                is_exact,
                Quaternion::from_vector(space.rotation.unrotate(turn) * target.weight) * frame,
            );
        }
        let memory = memory.when(!is_exact & target.weight.is_set(), none);
        self.members.scatter(&memory, |member, memory| member.state_mut(step.task).turn = memory);
        (turned, wanted)
    }
}
