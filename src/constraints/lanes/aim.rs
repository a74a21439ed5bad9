//! One step for an aim goal.

use super::limb::Measured;
use super::members::Members;
use super::step::{self, Step};
use super::{LanePose, MAX_LINKS, Solver, is_finite};
use crate::constraints::fade::Fade;
use crate::constraints::turn::{AimSettings, TurnMemory};
use crate::constraints::{Goal, GoalKind, Sight};
use crate::ik::aim::{self, AimRequest};
use crate::ik::links::LinkStorage;
use crate::ik::state::HalfAngle;
use crate::ik::{Outcome, Pole};
use crate::math::fields::{Fields, lane_struct};
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::{Quaternion, Vector};
use arrayvec::ArrayVec;
use glam::Vec3;

lane_struct! {
    struct AimState<L> {
        turn: TurnMemory<L>,
        given_up: Fade<L>,
        roll: HalfAngle<L>,
    }
}

lane_struct! {
    struct AimInputs<L> {
        target: Vector<L>,
        weight: L,
        is_active: L,
        eye: Vector<L>,
        forward: Vector<L>,
        max_angle: L,
        settings: AimSettings<L>,
        state: AimState<L>,
        last_share: L,
        was_active: L,
    }
}

lane_struct! {
    struct Roll<L> {
        up: Vector<L>,
        pole: Vector<L>,
    }
}

#[inline(always)]
fn sight(goal: &Goal) -> &Sight {
    let GoalKind::Aim(sight) = &goal.kind else { unreachable!("all lanes have an aim in this step") };
    sight
}

impl<'m, L: Real, M: Members<'m, L>, P: LanePose<L>> Solver<'_, L, M, P> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn aim(&mut self, step: &Step) {
        let (task, zero) = (step.task, self.seconds.all(0.0));
        let inputs: AimInputs<L> = self.members.gather(|member| {
            let ((goal, state), (target, _)) = (member.goal(task), member.resolve(task));
            AimInputs {
                target: target.position,
                weight: target.weight,
                is_active: target.is_active,
                eye: goal.offset.into(),
                forward: sight(goal).forward.into(),
                max_angle: sight(goal).max_angle,
                settings: AimSettings::new(goal, sight(goal), step.span.links),
                state: AimState { turn: state.turn, given_up: state.given_up, roll: state.chain.swivel },
                last_share: state.share,
                was_active: state.measure.is_some().into(),
            }
        });
        let AimInputs { target, is_active, forward, max_angle, mut state, .. } = inputs;
        if !is_active.is_set().any() {
            return self
                .members
                .scatter(&Measured::filled(zero), |member, none: Measured| none.report(member, task));
        }
        let mut storage = LinkStorage::new();
        let (space, tolerance) = self.load(step.span, &mut storage);
        let mut links = storage.borrow(tolerance, self.seconds);
        let eye = step.has_offset.then_some(inputs.eye);
        let animated = aim::sight_line(&links, eye, forward);

        let origin = space.point(animated[0]);
        let (from, distance) = (
            space.rotation.rotate(animated[1]).negated_where(space.scale.lt(0.0)),
            (target - origin).length(),
        );
        let directions = [from, (target - origin) * distance.at_least(1e-15).reciprocal()];
        let seconds = self.seconds.when(inputs.was_active.is_set(), zero.all(f32::INFINITY));
        inputs.settings.give_up(directions, &mut state.given_up, seconds);
        let weight = inputs.weight * (-state.given_up.weight + 1.0);
        let (turn, is_held_back) =
            state.turn.aim(directions, &inputs.settings, inputs.last_share.ge(1.0), self.seconds);
        let (mut turn, is_limited) = aim::limited(turn * weight, max_angle);
        let is_partial = is_limited | is_held_back | weight.lt(1.0);
        if is_partial.any() {
            let (partial, vertical) = (turn, Vector::splat(zero, Vec3::Y));
            turn = zero
                .outlined(
                    #[inline(always)]
                    || aim::upright(partial, from, vertical),
                )
                .when(is_partial, turn);
        }
        let turn = space.rotation.unrotate(turn);

        let (turning, has_shares) = step::turning(self.members.first().goal(task).0, step.span.links);
        let mut spread = ArrayVec::<L, MAX_LINKS>::new();
        for link in 0..if has_shares { step.span.links } else { 0 } {
            spread.push(self.members.gather(|member| sight(member.goal(task).0).spread[link]));
        }
        let mut up = None;
        if let Some(is_point) = step.pole_is_point {
            let roll: Roll<L> = self.members.gather(|member| Roll {
                up: sight(member.goal(task).0).up.into(),
                pole: member.resolve(task).1.pole.map_or(Vec3::ZERO, Pole::vector).into(),
            });
            up = Some((
                roll.up,
                space.vector_inside(if is_point { roll.pole - origin } else { roll.pole }),
                weight,
            ));
        }
        let reach = distance.at_least(1e-4) / space.scale.abs();
        let aimed = animated[0] + Quaternion::from_vector(turn).rotate(animated[1]) * reach;
        let is_limited = is_limited | is_held_back;
        let request = AimRequest {
            eye,
            forward,
            turn,
            is_limited,
            target: aimed,
            max_angle,
            turning,
            spread: &spread,
            weight,
            up,
        };
        let (outcome, [eye, direction]) = aim::solve(&mut links, &request, &mut state.roll);

        let (has_say, is_sound) = (weight.is_set(), is_finite(&storage, zero));
        let turns = has_say & is_sound;
        for index in (0..step.span.links).filter(|index| turning >> index & 1 == 1) {
            self.store(&storage, index, turns, [true, false]);
        }
        let given_up = state.given_up.when(is_active.is_set(), inputs.state.given_up);
        let state = AimState { given_up, ..state.when(turns, AimState::filled(zero)) };
        self.members.scatter(&state, |member, AimState { turn, given_up, roll }| {
            let state = member.state_mut(task);
            (state.turn, state.given_up, state.chain.swivel) = (turn, given_up, roll);
        });

        let effector = space.point(eye.when(turns, animated[0]));
        let (direction, way) = (space.vector(direction).normalized().when(turns, from), target - effector);
        let (ahead, beside) = (direction.dot(way), direction.cross(way).length());
        let (distance, angle) = (beside.when(ahead.ge(0.0), way.length()), beside.arctangent(ahead));
        let outcome = outcome.when(is_sound, Outcome::Degenerate.in_lanes(zero)).when(has_say, zero);
        let measured = Measured { effector, target, distance, angle, outcome, share: weight, is_active };
        self.members.scatter(&measured, |member, measured: Measured| measured.report(member, task));
    }
}
