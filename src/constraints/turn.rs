//! The turn that an orientation or aim goal asks for, kept from jumping as its target passes behind.

use super::fade::Fade;
use super::{Goal, Sight};
use crate::ik::aim::{self, YawPitchLimits};
use crate::math::fields::{Fields, lane_struct};
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::Vector;
use glam::Vec3;
use std::f32::consts::{PI, TAU};

/// Beyond this angle, a small move of the target can swing the axis of the shortest turn a long way.
const UNSTEADY: f32 = 2.1;
/// A target is followed this far round before it is taken from the other side. An aim's margin is wider than
/// the sway of a running head.
const ORIENTATION_CHANGE_OF_SIDE: f32 = 3.5;
const AIM_CHANGE_OF_SIDE: f32 = 3.9;
/// An aim that has given up resumes when its target is within this share of the angle.
const RESUME: f32 = 0.9;

lane_struct! {
    pub(super) struct TurnMemory<L> {
        /// The rotation vector that the goal last asked for, and the one that it was given.
        asked: Vector<L>,
        given: Vector<L>,
        /// An aim's angle about the up axis.
        yaw: L,
        /// 1 once there has been a turn, and 2 if that was unsteady.
        knowledge: L,
    }
}

lane_struct! {
    /// What shapes the turn of an aim goal.
    pub(super) struct AimSettings<L> {
        limits: YawPitchLimits<L>,
        give_up_angle: L,
        turn_speed: L,
        ease_in: L,
        ease_out: L,
        /// One joint without limits ends the same whichever way round it turns.
        can_wrap: L,
    }
}

impl AimSettings {
    #[inline(always)]
    pub(super) fn new(goal: &Goal, sight: &Sight, links: usize) -> Self {
        let Sight { max_yaw, max_pitch, give_up_angle, turn_speed, max_angle, .. } = *sight;
        let can_wrap = links == 1 && max_angle >= PI && max_yaw >= PI && turn_speed == 0.0;
        Self {
            limits: YawPitchLimits { yaw: max_yaw, pitch: max_pitch },
            give_up_angle,
            turn_speed,
            ease_in: goal.ease_in,
            ease_out: goal.ease_out,
            can_wrap: can_wrap.into(),
        }
    }
}

impl<L: Real> AimSettings<L> {
    /// Fades `given_up` in while the target is too far round from the animated direction. Both are unit vectors.
    #[inline(always)]
    pub(super) fn give_up(&self, [from, to]: [Vector<L>; 2], given_up: &mut Fade<L>, seconds: L) {
        let can_give_up = self.give_up_angle.lt(PI);
        if can_give_up.any() {
            let most = (self.give_up_angle * RESUME).when(given_up.weight.gt(0.5), self.give_up_angle);
            let is_beyond = from.cross(to).length().arctangent(from.dot(to)).gt(most);
            given_up.follow(most.flag(is_beyond & can_give_up), seconds, [self.ease_out, self.ease_in]);
        }
    }
}

impl<L: Real> TurnMemory<L> {
    #[inline(always)]
    pub(super) fn lags(&self) -> L::Mask {
        !(self.asked - self.given).is_zero()
    }

    /// A whole turn of one joint ends the same either way round, so once it has caught up it need not swing across.
    #[inline(always)]
    fn forget_if_whole(&mut self, is_whole: L::Mask) {
        *self = Self::filled(self.yaw.all(0.0)).when(is_whole & !self.lags(), *self);
    }

    /// The rotation vector to use for the shortest one to an orientation. It swings across in no less than
    /// `swing_time`. `is_whole` is set where the goal had all the say in the last solve.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn orient(
        &mut self,
        shortest: Vector<L>,
        is_whole: L::Mask,
        seconds: L,
        swing_time: L,
    ) -> Vector<L> {
        self.forget_if_whole(is_whole);
        let asked = shortest.unwrapped(self.asked, ORIENTATION_CHANGE_OF_SIDE);
        let is_unsteady = asked.length_squared().gt(UNSTEADY * UNSTEADY);
        self.follow(asked, is_unsteady, seconds * TAU / swing_time, is_unsteady & !is_unsteady)
    }

    /// The rotation vector that turns one unit direction of character space to another, and where a limit or the
    /// turn speed holds it back.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn aim(
        &mut self,
        [from, to]: [Vector<L>; 2],
        settings: &AimSettings<L>,
        is_whole: L::Mask,
        seconds: L,
    ) -> (Vector<L>, L::Mask) {
        self.forget_if_whole(is_whole & settings.can_wrap.is_set());
        let look = aim::look(
            [from, to, Vector::splat(seconds, Vec3::Y)],
            settings.limits,
            (self.yaw, AIM_CHANGE_OF_SIDE),
        );
        let has_speed = settings.turn_speed.gt(0.0);
        let speed =
            settings.turn_speed.when(has_speed, seconds.all(TAU) / (settings.ease_in + settings.ease_out));
        self.yaw = look.yaw;
        let turn = self.follow(look.turn, look.is_unsteady, seconds * speed, has_speed);
        (turn, look.is_limited | self.lags())
    }

    /// Goes towards what is asked by at most `most`, where that is unsteady or `is_slow`, or it already lags.
    #[inline(always)]
    fn follow(&mut self, asked: Vector<L>, is_unsteady: L::Mask, most: L, is_slow: L::Mask) -> Vector<L> {
        let (way, one) = (asked - self.given, most.all(1.0));
        let may_lag = is_unsteady & self.knowledge.gt(1.0) | self.lags() | is_slow;
        let mut given = asked;
        if may_lag.any() {
            let length = way.length();
            given = (self.given + way * (most / length)).when(may_lag & length.gt(most), asked);
        }
        *self = Self { asked, given, yaw: self.yaw, knowledge: (one + one).when(is_unsteady, one) };
        given
    }
}
