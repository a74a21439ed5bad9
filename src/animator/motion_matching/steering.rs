//! Closes the gap between the animation's trajectory and the target's.
//!
//! It compares the two a little ahead, so that a step or a turn keeps its own timing. The playback rate takes what it
//! can, stride and orientation warping take a large and lasting rest, and the root is pushed and turned by a bounded
//! amount, which foot locking hides.

use super::search::ROUNDING;
use super::trajectory::Goal;
use super::{Matcher, Playhead};
use crate::animator::Animator;
use crate::animator::graph::StateChange;
use crate::animator::root_inertia::RootInertia;
use crate::animator::stride::Stride;
use crate::math::ground::{GroundPose, direction, heading, turned, wrapped};
use crate::math::real::Real;
use glam::{DVec3, Vec2};
use serde::{Deserialize, Serialize};
use std::f32::consts::PI;

/// The seconds from one plan to the next, and how far each looks ahead.
const PLAN_INTERVAL: f32 = 0.1;
const HORIZON: f32 = 0.3;
/// Before a corner of a path the push looks only so far ahead, or it would cut the corner. That sets in between these
/// changes of velocity, as shares of the walking speed.
const CORNER_HORIZON: f32 = 0.15;
const CORNER_SHARES: [f32; 2] = [0.1, 0.4];
/// A character that is more than so many metres from its target, at a person's size, may be pushed harder, as if it had
/// to get there in so many seconds.
const LAG_DEAD_ZONE: f32 = 0.02;
const CATCH_UP_SECONDS: f32 = 0.15;
/// The seconds in which the push and the turn follow a plan, and in which the rate and the warps do.
const QUICK_SECONDS: f32 = 0.03;
const SLOW_SECONDS: f32 = 0.2;
/// The warps also move by this much in a second, so that they come to an end and cost nothing.
const LEAST_CHANGE: f32 = 0.05;
/// The share of a difference in speed that the rate takes.
const RATE_SHARE: f32 = 0.5;
/// What foot locking hides well, so that nothing is warped for it: a share of the stride, and radians.
const STRIDE_DEAD_ZONE: f32 = 0.15;
const ANGLE_DEAD_ZONE: f32 = 0.3;
/// In metres a second for a person's size. From this speed on the character counts as walking.
const WALKING_SPEED: f32 = 0.6;
/// The seconds for which the push goes on after a stop.
const SETTLING_SECONDS: f32 = 0.4;
/// A character that stands is turned at this share of the fastest rate, once it is off by so many radians.
const STANDING_TURN: f32 = 0.3;
const STANDING_ERROR: [f32; 2] = [0.15, 0.6];

/// The animation is stuck while it stands and the target travels, or the reverse. These are the shares of the walking
/// speed below which something stands, and above which it travels.
const STUCK_SHARES: [f32; 2] = [0.2, 0.4];

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Correction {
    /// In a second.
    push: GroundPose,
    /// What is added to the rate's factor of 1, to the stride's, and to its direction in radians.
    fit: [f32; 3],
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Steering {
    planned: Correction,
    applied: Correction,
    /// The highest recent speed, which bounds the push.
    speed: f32,
    until_plan: f32,
    /// For how long the animation has been stuck.
    pub(super) stuck_seconds: f32,
}

impl Steering {
    pub(super) fn replan(&mut self) {
        self.until_plan = 0.0;
    }

    /// Returns the step to add to the root's.
    #[inline]
    pub(super) fn advance(&mut self, seconds: f32, share: f32) -> GroundPose {
        let [quick, slow] = [QUICK_SECONDS, SLOW_SECONDS].map(|time| (seconds / time).decay());
        let Self { planned, applied, .. } = self;
        let lag = (applied.push.position - planned.push.position)
            .extend(applied.push.heading - planned.push.heading);
        let lag = if lag.length_squared() < 1e-12 { Default::default() } else { lag };
        // A plan is good only up to its horizon.
        let (held, eased) = (seconds.min(HORIZON) * share, QUICK_SECONDS * (1.0 - quick) * share);
        let step = GroundPose {
            position: planned.push.position * held + lag.truncate() * eased,
            heading: planned.push.heading * held + lag.z * eased,
        };
        applied.push.position = planned.push.position + lag.truncate() * quick;
        applied.push.heading = planned.push.heading + lag.z * quick;
        for (applied, planned) in applied.fit.iter_mut().zip(planned.fit) {
            *applied = planned + beyond((*applied - planned) * slow, LEAST_CHANGE * seconds);
        }
        self.until_plan -= seconds;
        step
    }

    #[inline]
    pub(super) fn rate(&self) -> f64 {
        (1.0 + self.applied.fit[0]).into()
    }

    #[inline]
    pub(super) fn stride(&self) -> Stride {
        Stride::new(1.0 + f64::from(self.applied.fit[1]), self.applied.fit[2].into())
    }

    #[inline]
    pub(super) fn is_finite(&self) -> bool {
        let is_bounded = |it: &Correction| it.push.is_finite() && it.fit.iter().all(|part| part.abs() < 1e3);
        is_bounded(&self.planned)
            && is_bounded(&self.applied)
            && (self.speed + self.until_plan + self.stuck_seconds).is_finite()
    }
}

/// The part of a number that lies outside a range round zero.
#[inline]
fn beyond(value: f32, half_width: f32) -> f32 {
    value - value.clamped(-half_width, half_width)
}

impl Playhead<'_> {
    /// The root's step in so many seconds from now.
    #[inline]
    fn travel(&self, seconds: f32) -> GroundPose {
        self.span.travel(self.track, self.time, f64::from(seconds) * self.rate.clamp(0.0, 100.0))
    }
}

/// The root's inertia, as it will be after a jump.
fn root_inertia(
    animator: &Animator,
    to: &Playhead,
    jump: Option<(&Playhead, &StateChange)>,
) -> Option<RootInertia> {
    let inertia = animator.steering.as_ref()?.inertia;
    let Some((from, change)) = jump else { return inertia };
    let lost = (from.travel(QUICK_SECONDS).position - to.travel(QUICK_SECONDS).position) / QUICK_SECONDS;
    let velocities = [DVec3::new(lost.x.into(), 0.0, lost.y.into()), DVec3::ZERO];
    Some(inertia.unwrap_or_default().extended(velocities, change.handover.seconds()))
        .filter(RootInertia::is_valid)
}

impl Matcher {
    /// `jump` is one that this tick will make to `playhead`, with the place that it leaves.
    #[inline]
    pub(super) fn plan_if_due(
        &mut self,
        animator: &Animator,
        goal: &Goal,
        playhead: &Playhead,
        jump: Option<(&Playhead, &StateChange)>,
    ) {
        if self.steering.until_plan <= ROUNDING {
            self.steering.planned =
                self.plan(animator, goal, playhead, root_inertia(animator, playhead, jump));
            self.steering.until_plan = PLAN_INTERVAL;
        }
    }

    #[inline(never)]
    fn plan(
        &mut self,
        animator: &Animator,
        goal: &Goal,
        playhead: &Playhead,
        inertia: Option<RootInertia>,
    ) -> Correction {
        let (desc, body) = (playhead.desc, &playhead.desc.database.contents.body);
        let [rate, stride, angle] = self.steering.applied.fit;
        let animated = playhead.travel(HORIZON);
        let wanted = self.target.at(desc, goal, HORIZON);
        let (own_speed, walking) = (animated.position.length() / HORIZON, WALKING_SPEED * body.size);
        let faded = self.steering.speed * (PLAN_INTERVAL / SETTLING_SECONDS).decay();
        let coming = wanted.position.distance(self.target.now.position) / HORIZON;
        let speed = own_speed.max(self.target.now.velocity.length()).max(coming);
        self.steering.speed = speed.max(if faded > 1e-3 { faded } else { 0.0 });

        let [stands, travels] = STUCK_SHARES.map(|share| share * walking);
        let is_stuck = own_speed.min(coming) < stands && own_speed.max(coming) > travels;
        self.steering.stuck_seconds =
            if is_stuck { (self.steering.stuck_seconds + PLAN_INTERVAL).min(1e3) } else { 0.0 };

        let error = wrapped(wanted.heading - animated.heading);
        let standing = STANDING_TURN * error.abs().smooth_step(STANDING_ERROR[0], STANDING_ERROR[1]);
        let most_turn = desc.max_turn * (self.steering.speed / walking).max(standing).min(1.0);
        let turn = (error / HORIZON).clamped(-most_turn, most_turn);

        let travel = turned(animated.position, 0.5 * turn * HORIZON * self.share);
        let (mut fit, moving) = ([0.0; 3], (own_speed / walking).smooth_step(0.3, 1.0));
        if moving > 0.0 {
            let ([slowest, fastest], [shortest, longest]) = (desc.rate_range, desc.stride_range);
            let off = wrapped(heading(wanted.position) - heading(travel));
            let can_warp = f32::from(animator.graph.logic.legs.is_some()) * moving;
            // Beyond its bound the turn falls back to nothing, so that it does not flip as the direction passes behind.
            let most = desc.max_angle.min(desc.max_angle * (PI - off.abs()) / (PI - desc.max_angle));
            let is_going = (wanted.position.length() / (HORIZON * walking)).smooth_step(0.3, 1.0);
            fit[2] = beyond(off, ANGLE_DEAD_ZONE).clamped(-most, most) * can_warp * is_going;
            let ratio = (1.0 + rate) * wanted.position.dot(turned(travel, fit[2])) / travel.length_squared();
            fit[0] = ((1.0 + (ratio - 1.0) * RATE_SHARE).clamped(slowest, fastest) - 1.0) * moving;
            // The legs are stretched along the rig's forward axis, which does not suit a sidestep.
            let alignment = animated.position.normalize().dot(direction(body.forward));
            let stretch = beyond(ratio / (1.0 + fit[0]).max(1e-3) - 1.0, STRIDE_DEAD_ZONE);
            fit[1] = stretch.clamped(shortest - 1.0, longest - 1.0) * can_warp * alignment * alignment;
        }

        let change =
            if goal.orders.path.is_empty() { 0.0 } else { goal.velocity.distance(self.target.now.velocity) };
        let corner = (change / walking).smooth_step(CORNER_SHARES[0], CORNER_SHARES[1]);
        let horizon = HORIZON + (CORNER_HORIZON - HORIZON) * corner;
        let (travel, wanted) = match corner > 0.0 {
            true => (
                turned(playhead.travel(horizon).position, 0.5 * turn * horizon * self.share),
                self.target.at(desc, goal, horizon),
            ),
            false => (travel, wanted),
        };
        let carried = inertia.map_or(Vec2::ZERO, |it| GroundPose::of(&it.after(horizon.into()).0).position);
        // The rate and the warps will be about half way to their new values at the full horizon.
        let [rate_gain, stride, angle] = [[0.0, fit[0] - rate], [stride, fit[1]], [angle, fit[2]]]
            .map(|[now, later]| now + (later - now) * (0.5 * horizon / HORIZON));
        let warped = turned(travel, angle) * ((1.0 + rate_gain) * (1.0 + stride));
        // Without the speed that it takes to catch up, it would fall ever further behind where the data is too slow.
        let lag = (self.target.now.position.length() - LAG_DEAD_ZONE * body.size).max(0.0);
        let catching_up = (lag / CATCH_UP_SECONDS).min(self.steering.speed + 0.5 * walking);
        let push = ((wanted.position - warped - carried) / horizon)
            .clamp_length_max(desc.steer * (self.steering.speed + catching_up));
        Correction { push: GroundPose { position: push, heading: turn }, fit }
    }
}
