//! One foot's solve: the ground under it, its contact, and where it should be.
//!
//! The footprint that is shown is fixed to the ground while the foot is down, and otherwise is the animated one laid
//! on the ground. Any change of contact or ground goes into offsets that ease out, so nothing jumps.

use super::clearance::{self, LEVEL};
use super::contact::{self, ContactState, FootMotion};
use super::easing::{Eased, Easing};
use super::footprint::Footprint;
use super::ground::{Hit, Support};
use super::leg_setup::RestLeg;
use super::place::Solve;
use super::planar::Planar;
use super::{FootState, FootTarget, LegPose, LegSetup};
use crate::math::fields::Fields;
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::{Quaternion, Vector};

/// The height of a step on the spot, in leg lengths.
const STEP_HEIGHT: f32 = 0.06;
/// Up to this many leg lengths of the animated lift come on top of the height that clears a step.
const LIFT_MARGIN: f32 = 0.08;
/// The fastest that a walking foot rises to clear a step, in leg lengths a second. Any faster would look like a pop.
const FASTEST_CLIMB: f32 = 8.0;
/// The seconds after its landing in which a foot may back off from a riser.
const BACK_OFF_TIME: f32 = 0.12;
/// Above this many leg lengths a second, a stance is too short for that.
const SPRINT: f32 = 8.0;

/// The least height of a foot that swings by cooked contacts, in leg lengths, and the seconds in which it rises to that.
/// A quicker rise snaps the knee, and a slower one drags the foot.
const SWING_HEIGHT: f32 = 0.012;
const SWING_RISE_TIME: f32 = 0.03;
/// A released foot comes to get that height too while its animation sinks from the first to the second of these many
/// leg lengths under the floor, and the gait rises from a walk to `JOGGING`.
const SUNK: [f32; 2] = [0.002, 0.008];
const JOGGING: f32 = 1.15;

/// The seconds in which a walking foot that has been released comes to give way to its knee.
const SLACK_TIME: f32 = 0.05;

/// What the animation and the body's motion do with a foot in this solve.
pub(super) struct AnimatedFoot<'a, L> {
    pub(super) rest: &'a RestLeg,
    pub(super) leg: &'a LegPose<L>,
    pub(super) footprint: Footprint<L>,
    /// In character space.
    pub(super) own_velocity: Planar<L>,
    pub(super) motion: FootMotion<L>,
    /// The ground's velocity in character space, and the speed at which the body rises from its plane.
    pub(super) ground_velocity: Vector<L>,
    pub(super) rise: L,
}

impl<L: Real> FootState<L> {
    /// Sets the target's position and rotation, before any limit of reach.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn advance<'a>(
        &mut self,
        solve: &Solve<L>,
        (rest, leg): (&'a RestLeg, &'a LegPose<L>),
        may_step: L::Mask,
        target: &mut FootTarget<L>,
    ) -> AnimatedFoot<'a, L> {
        let (footing, zero, last_shown) = (&solve.setup.footing, solve.seconds.all(0.0), self.last_shown());
        let foot = self.measure(solve, rest, leg);
        let hit = self.take_hit(solve, rest, foot.footprint.place);
        // A foot whose goals have no weight has nothing to be continuous with.
        let is_unused = !(leg.weight.is_set() & solve.has_history);
        if is_unused.any() {
            self.forget(is_unused, footing.floor);
        }
        let was_down = self.contact.is_down.is_set();
        self.update_contact(solve, &foot, may_step);
        let is_down = self.contact.is_down.is_set();
        let (stays_down, plants, releases) = (was_down & is_down, is_down & !was_down, was_down & !is_down);

        // A planted foot keeps its plane, unless the ground under it has changed. Then it plants again.
        let anchor = Planar::of(self.support.point);
        let is_level = (hit.plane.height_at(anchor) - self.support.point.y).abs().le(LEVEL * rest.length);
        let adopts = hit.is_usable & !(stays_down & is_level);
        self.contact.left = zero.all(1.0).when(adopts & stays_down, self.contact.left);
        let duration = self.contact.duration(footing, foot.motion.gait);
        let easing = Easing::filled(zero).when(is_unused, self.ease_contact(solve, duration));

        let (place, range) = (foot.footprint.place + self.offset.shift(), rest.length + footing.max_drop);
        let old_ground = self.support.height_at(place).clamped(footing.floor - range, footing.floor + range);
        let support = Support {
            point: place.at_height(hit.plane.height_at(place).when(adopts, old_ground)),
            slope: hit.plane.slope.when(adopts, self.support.slope),
            heading: self
                .support
                .heading
                .when(stays_down, foot.footprint.heading.twisted(self.offset.twist.value)),
        };
        self.clearance.change_plane(support.point.y - old_ground, support.slope - self.support.slope);
        self.support = support;
        self.look_ahead(solve, &foot, &hit, place - anchor, was_down);
        let (ground, clearance) = (self.support.point.y, zero.when(is_unused, self.clearance.height));

        // In the air the height is eased in character space, where it is steady while the body climbs stairs.
        let lift = zero.when(is_down, foot.motion.lift) + self.step_lift(rest);
        let followed = ground + (clearance - (lift - LIFT_MARGIN * rest.length).at_least(0.0)).at_least(0.0);
        let is_carried = solve.is_airborne & followed.lt(footing.floor);
        let followed = zero.all(footing.floor).when(is_carried, followed);
        let along_slope = zero.when(is_carried, support.slope.dot(place - Planar::of(last_shown)));
        let moved_up = (old_ground - last_shown.y).when(was_down, along_slope);
        let mut error = Eased { value: self.height.value + moved_up - followed, ..self.height };
        if (plants | releases).any() {
            // The lift stops or starts to count, so the error takes it over.
            let landing = error.value + foot.motion.lift;
            // A fed contact can hold a foot that the animation has lifted above the limit.
            let lifted =
                foot.motion.lift.at_most(foot.motion.height_limit(footing, was_down).at_least(self.lift));
            error = Eased { value: error.value - lifted, velocity: -foot.rise }.when(releases, error);
            // A capture's knee is nearly straight as it lands, so its foot goes on at the speed that it has.
            let (left, speed) =
                (error.value + self.lift, error.velocity + (foot.motion.lift - self.lift) * solve.rate);
            let fastest = left.abs() * 3.0 / duration;
            let gentle = Eased { value: left, velocity: speed.at_least(-fastest).at_most(zero) };
            let firm = Eased { value: landing, velocity: landing * -1.5 / duration };
            error = gentle.when(self.contact.is_cooked_down(), firm).when(plants, error);
        }
        let error = easing.apply(error);
        // A blend of two gaits can swing a foot under the floor, where it would scrape along after its release.
        let depth = (-foot.footprint.height + footing.floor) * (1.0 / rest.length);
        let sunk = depth.smooth_step(SUNK[0], SUNK[1]) * foot.motion.gait.smooth_step(1.0, JOGGING);
        let risen = (self.height.value - ground).at_least(0.0) * (1.0 / (SWING_HEIGHT * rest.length));
        let sunk = sunk.at_most(risen + solve.seconds * (1.0 / SWING_RISE_TIME));
        let rise = self.contact.elapsed.smooth_step(0.0, SWING_RISE_TIME);
        let swing = sunk.when(self.contact.is_lifting_unfed(), self.contact.clearance_share() * rise);
        let lowest = ground + clearance + swing * (SWING_HEIGHT * rest.length);
        self.height = Eased { value: (followed + error.value).at_least(lowest - lift), ..error };
        let height = self.height.value + lift;
        self.clearance.height = clearance.at_least((height - ground).at_most(0.0));

        let turn = self.turn(solve.setup, &easing);
        let to_ankle = leg.ankle.translation - foot.footprint.place.at_height(foot.footprint.height);
        target.position = place.at_height(height) + turn.rotate(to_ankle);
        (target.rotation, target.ground, target.lift) =
            (turn * leg.ankle.rotation, followed - footing.floor, foot.motion.lift);
        (self.footprint, self.lift) = (foot.footprint.place.at_height(ground), foot.motion.lift);
        let loosened = self.slack + solve.seconds * foot.motion.gait * (1.0 / SLACK_TIME);
        self.slack = self.slack.at_most(self.contact.left).when(is_down, loosened.at_most(1.0));
        // It is not planted while its goals fade in, or before it has reached its anchor.
        self.contact.keep_planting(leg.weight.lt(1.0) | self.clearance.lead.length_squared().is_set());
        foot
    }

    #[inline(always)]
    fn measure<'a>(
        &mut self,
        solve: &Solve<L>,
        rest: &'a RestLeg,
        leg: &'a LegPose<L>,
    ) -> AnimatedFoot<'a, L> {
        let (footing, footprint) = (&solve.setup.footing, Footprint::of(rest, &leg.ankle));
        let ground_velocity = self.follow_ground(solve, rest);
        let own_velocity = (footprint.place - Planar::of(self.footprint)) * solve.rate;
        let along = Planar::of(ground_velocity);
        let body_speed = along.length();
        let motion = FootMotion {
            lift: (footprint.height - footing.floor).at_least(0.0),
            slip: contact::slip(own_velocity - along, along, footing) - solve.rounding,
            body_speed,
            gait: contact::gait(body_speed, rest.length),
        };
        let rise = self.support.slope.dot(along) - ground_velocity.y;
        AnimatedFoot { rest, leg, footprint, own_velocity, motion, ground_velocity, rise }
    }

    /// Releases the foot at once. One that has no ground stands on the clips' floor.
    #[inline(always)]
    fn forget(&mut self, mask: L::Mask, floor: f32) {
        let zero = self.has_ground.all(0.0);
        let blank = Self::filled(zero);
        self.contact = ContactState { fed: self.contact.fed, ..blank.contact }.when(mask, self.contact);
        self.offset = blank.offset.when(mask, self.offset);
        self.clearance = blank.clearance.when(mask, self.clearance);
        let has_none = mask & !self.has_ground.is_set();
        self.support.point.y = zero.all(floor).when(has_none, self.support.point.y);
        self.support.slope = blank.support.slope.when(has_none, self.support.slope);
    }

    /// Takes the hit ahead, moves the clearance on, and places the next probe. `moved` is the shown foot's way over
    /// the ground since the last solve.
    #[inline(always)]
    fn look_ahead(
        &mut self,
        solve: &Solve<L>,
        foot: &AnimatedFoot<L>,
        hit: &Hit<L>,
        moved: Planar<L>,
        was_down: L::Mask,
    ) {
        let (looks_ahead, idle) = (self.hit.has_ahead() | self.clearance.is_active(), self.clearance.idle());
        if !looks_ahead.any() {
            self.clearance = idle;
            return;
        }
        let (rest, seconds, is_down) = (foot.rest, solve.seconds, self.contact.is_down.is_set());
        let (Support { point, heading, .. }, stays_down) = (self.support, was_down & is_down);
        let (travel, mut clearance) = (Planar::of(-foot.ground_velocity), self.clearance);
        let ahead = Planar::of(hit.ahead);
        let height = hit.ahead.y - self.support.height_at(ahead);

        let has_time =
            self.contact.elapsed.lt(BACK_OFF_TIME) & foot.motion.body_speed.lt(SPRINT * rest.length);
        let has_landed = hit.has_ahead & stays_down & has_time;
        let backs_off = clearance.back_off(rest, has_landed, height, heading);
        self.contact.left = seconds.all(1.0).when(backs_off, self.contact.left);
        // The rays of a foot that is still moving to its anchor were cast from there.
        let is_given = hit.has_ahead & !(stays_down & clearance.lead.length_squared().is_set());
        clearance.take_hit(rest, is_given, height, [ahead - Planar::of(point) + moved, heading]);
        clearance.sweep(rest, is_given & stays_down, travel.dot(heading) * seconds);
        clearance.advance(
            rest,
            moved,
            !stays_down,
            seconds * foot.motion.gait * (FASTEST_CLIMB * rest.length),
        );
        let plants = looks_ahead & is_down & !was_down;
        if plants.any() {
            self.support.point.y =
                (point.y + clearance.land(rest, plants, heading, travel)).when(plants, point.y);
        }
        let vectors = [foot.footprint.place, heading, moved * solve.rate, travel];
        let lead = clearance::lead(rest, &self.contact, vectors, seconds);
        clearance.lead = lead.when(!is_down & seconds.is_set() & self.hit.has_ahead(), clearance.lead);
        self.clearance = clearance.when(looks_ahead, idle);
    }

    /// The arc of a step on the spot, which starts and ends at rest.
    #[inline(always)]
    fn step_lift(&self, rest: &RestLeg) -> L {
        let arc = self.contact.left * (-self.contact.left + 1.0) * self.contact.is_stepping;
        arc * arc.root() * (8.0 * STEP_HEIGHT * rest.length)
    }

    /// Eases the tilt to the slope, and returns the whole turn from the animated foot.
    #[inline(always)]
    fn turn(&mut self, setup: &LegSetup, easing: &Easing<L>) -> Quaternion<L> {
        let (slope, twist) = (self.support.slope, self.offset.twist.value);
        let steepness = slope.length_squared();
        let divisor = ((steepness + 1.0).root() + 1.0).at_least(steepness.root() * setup.inverse_max_tilt);
        let tilt = slope * divisor.reciprocal();
        (self.tilt_x, self.tilt_z) =
            (easing.towards(self.tilt_x, -tilt.z), easing.towards(self.tilt_z, tilt.x));
        let (x, z) = (self.tilt_x.value, self.tilt_z.value);
        Quaternion::new(Vector::new(x - z * twist, twist, z + x * twist), twist.all(1.0)).normalized()
    }
}
