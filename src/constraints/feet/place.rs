//! One solve of foot placement: each foot, then whether the body stands at all, then the pelvis.

use super::contact;
use super::easing::Easing;

use super::planar::Planar;
use super::{BodyState, FootState, FootTarget, LegPose, LegSetup, PelvisTarget, SolveContext};
use crate::math::real::{Choose, Real};
use crate::math::spatial::{Affine, Vector};

/// Longer steps count as this many seconds, which finish every easing.
const LONGEST_STEP: f32 = 1e4;
/// The body takes off when it rises from the ground faster than it lately has by this many leg lengths a second.
const TAKE_OFF_SPEED: f32 = 1.2;
/// Below this many leg lengths a second, a body that rises is jumping on the spot, and not stepping onto a kerb.
const ON_THE_SPOT: f32 = 0.5;
/// The seconds over which its rise is averaged, and for which it may hang at the top of a jump.
const FLIGHT_TIME: f32 = 0.2;
/// In leg lengths, the gaps under the clips' floor below which the body has landed, and above which the feet of an
/// airborne body fade out.
const GAPS: [f32; 2] = [0.035, 0.3];
/// The feet fade out while the highest hip sinks between these shares of its height at rest.
const LYING: [f32; 2] = [0.25, 0.4];

/// What all of a character's feet share in one solve.
pub(super) struct Solve<'a, L: Real> {
    pub(super) setup: &'a LegSetup,
    pub(super) context: &'a SolveContext<L>,
    /// The time step, which is finite, and its reciprocal, which is zero if no time has passed.
    pub(super) seconds: L,
    pub(super) rate: L,
    pub(super) settles: L::Mask,
    pub(super) has_history: L::Mask,
    /// How far a point that is fixed in the world has moved in character space.
    pub(super) displacement: Affine<L>,
    /// The speed that rounding of the world transform can add.
    pub(super) rounding: L,
    pub(super) follow: Easing<L>,
    /// From the last solve.
    pub(super) ground_velocity: Vector<L>,
    pub(super) is_airborne: L::Mask,
}

/// Moves the state on, and gives the targets of the ankles and the pelvis. `pelvis` is that joint's animated place.
/// Each slice has an item for each of the setup's legs, of which there is at least one.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(in crate::constraints) fn place<L: Real>(
    setup: &LegSetup,
    body: &mut BodyState<L>,
    feet: &mut [FootState<L>],
    legs: &[LegPose<L>],
    pelvis: Vector<L>,
    context: &SolveContext<L>,
    targets: &mut [FootTarget<L>],
) -> PelvisTarget<L> {
    let (solve, zero) = (body.start(setup, context), context.seconds.all(0.0));
    let (floor, count) = (setup.footing.floor, feet.len());
    let mut stepping = zero;
    for foot in feet.iter() {
        stepping = stepping + foot.contact.is_stepping;
    }
    let (mut velocity, mut rise) = (Vector::zero(zero), zero);
    let (mut highest_ground, mut highest_hip) = (zero.all(f32::MIN), zero);
    for at in 0..count {
        let (foot, rest, leg) = (&mut feet[at], &setup.rest_legs[at], &legs[at]);
        let others = stepping - foot.contact.is_stepping;
        let motion =
            foot.advance(&solve, (rest, leg), others.lt((count / 2).max(1) as f32), &mut targets[at]);
        stepping = others + foot.contact.is_stepping;
        (velocity, rise) = (velocity + motion.ground_velocity, rise + motion.rise);
        highest_ground = highest_ground
            .at_least(foot.footprint.y)
            .when(foot.has_ground.is_set() | leg.weight.is_set(), highest_ground);
        highest_hip = highest_hip.at_least((leg.hip.y - floor) * rest.inverse_hip_height);
    }
    let mean = zero.all(1.0 / count as f32);
    body.ground_velocity = (velocity * mean).when(solve.seconds.is_set(), body.ground_velocity);
    let (rise, speed) = (rise * mean, Planar::of(body.ground_velocity).length());
    let gap = (-highest_ground + floor).when(highest_ground.gt(f32::MIN), zero);
    let is_airborne = body.detect_flight(&solve, gap, rise, speed);

    let is_high = is_airborne & gap.gt(GAPS[1] * setup.leg_length);
    let standing = zero.when(is_high, highest_hip.smooth_step(LYING[0], LYING[1]));
    for at in 0..count {
        targets[at].backing = standing * feet[at].has_ground;
    }
    let motion =
        super::pelvis::BodyMotion { rise, speed, gait: contact::gait(speed, setup.leg_length), is_airborne };
    body.place_pelvis(&solve, &motion, pelvis, feet, legs, targets)
}

impl<L: Real> BodyState<L> {
    #[inline(always)]
    fn start<'a>(&mut self, setup: &'a LegSetup, context: &'a SolveContext<L>) -> Solve<'a, L> {
        let (SolveContext { world, inverse, .. }, has_history) = (context, self.has_history.is_set());
        let seconds = context.seconds.at_most(LONGEST_STEP);
        let seconds = seconds.when(seconds.gt(1e-6), seconds.all(0.0));
        let rate = seconds.reciprocal().when(seconds.is_set() & has_history, seconds.all(0.0));
        // Subtracting first keeps this exact for a character at rest, and precise far from the origin.
        let last = self.world.when(has_history, *world);
        let displacement = Affine {
            x: inverse.vector(last.x - world.x),
            y: inverse.vector(last.y - world.y),
            z: inverse.vector(last.z - world.z),
            translation: inverse.vector(last.translation - world.translation),
        };
        let origin = world.translation;
        let distance = (origin.x.abs() + origin.y.abs() + origin.z.abs()) * inverse.y.length();
        (self.world, self.has_history) = (*world, seconds.all(1.0));
        Solve {
            setup,
            context,
            seconds,
            rate,
            settles: !context.seconds.finite(),
            has_history,
            displacement,
            rounding: distance * rate * (0.5 * f32::EPSILON),
            follow: Easing::spring(seconds, setup.footing.follow_time),
            ground_velocity: self.ground_velocity,
            is_airborne: self.airborne_time.is_set(),
        }
    }

    /// `gap` is from the highest ground under a foot up to the clips' floor.
    #[inline(always)]
    fn detect_flight(&mut self, solve: &Solve<L>, gap: L, rise: L, speed: L) -> L::Mask {
        let (length, seconds) = (solve.setup.leg_length, solve.seconds);
        // A runner who starts up a flight of stairs also rises suddenly, with both feet behind and below.
        let lag = (speed * 0.04).when(rise.lt(speed), gap.all(0.0));
        let (is_sudden, zero) = ((rise - self.mean_rise).gt(TAKE_OFF_SPEED * length), gap.all(0.0));
        let kept = self.standing_gap.when(solve.is_airborne | speed.lt(ON_THE_SPOT * length), zero);
        self.standing_gap = kept.when(is_sudden | solve.is_airborne, gap.at_most(0.0));
        let height = gap - self.standing_gap;
        let takes_off = is_sudden & height.gt(lag + GAPS[0] * length);
        self.mean_rise = self.mean_rise.lerp(rise, seconds / (seconds + FLIGHT_TIME));
        self.mean_rise = self.mean_rise.when(self.mean_rise.abs().gt(1e-6), gap.all(0.0));
        let is_far = gap.gt(solve.setup.footing.max_drop.max(GAPS[1] * length) + 1e-3);
        let flies_on = solve.is_airborne & rise.abs().gt(0.7 * TAKE_OFF_SPEED * length);
        let time = gap.all(FLIGHT_TIME).when(takes_off | is_far | flies_on, self.airborne_time - seconds);
        let is_airborne = time.is_set() & height.gt(GAPS[0] * length);
        self.airborne_time = time.when(is_airborne, gap.all(0.0));
        is_airborne
    }
}
