//! One foot's frame: the ground under it, its contact, and where it should be.
//!
//! The footprint that is shown is fixed to the ground while the foot is down, and otherwise is the animated one laid
//! on the ground. Any change of contact or ground goes into offsets that ease out, so nothing jumps.

use super::clearance::{self, LEVEL};
use super::contact::{self, FootMotion, NEARLY_DONE};
use super::easing::{Eased, Easing};
use super::footprint::Footprint;
use super::leg_setup::RestLeg;
use super::planar::Planar;
use super::state::{Offset, Support};
use super::{FootState, FootTarget, LegPose, LegSetup, SolveContext};
use crate::math::fields::Fields;
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::{Affine, Quaternion, Vector};

/// Ground that moves faster than this, in leg lengths a second, means a teleport or a shift of the origin.
const FASTEST_GROUND: f32 = 40.0;
/// The height of a step on the spot, in leg lengths.
const STEP_HEIGHT: f32 = 0.06;
/// Up to this many leg lengths of the animated lift come on top of the height that clears a step.
const LIFT_MARGIN: f32 = 0.08;
/// The fastest that a walking foot rises to clear a step, in leg lengths a second. Any faster would look like a pop.
const FASTEST_CLIMB: f32 = 6.0;
/// The longest that an animated foot drags along the ground after it has let go, in seconds.
const TOE_OFF_TIME: f32 = 0.4;
/// The seconds after its landing in which a foot may back off from a riser.
const BACK_OFF_TIME: f32 = 0.12;
/// How far the pelvis may drop to keep a drifting foot planted, in leg lengths: while the animated foot stands
/// still, and while it moves.
const DRIFT_DROP: [f32; 2] = [0.045, 0.012];

/// What all of a character's feet share in one solve.
pub(super) struct Step<'a, L: Real> {
    pub(super) setup: &'a LegSetup,
    pub(super) context: &'a SolveContext<L>,
    /// Finite, and its reciprocal, which is zero if no time has passed.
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

/// What the body learns from a foot.
pub(super) struct GroundMotion<L> {
    pub(super) velocity: Vector<L>,
    /// The speed at which the body rises from the plane.
    pub(super) rise: L,
}

impl<L: Real> Offset<L> {
    #[inline(always)]
    pub(super) fn shift(&self) -> Planar<L> {
        Planar { x: self.x.value, z: self.z.value }
    }
}

impl<L: Real> Support<L> {
    #[inline(always)]
    pub(super) fn height_at(&self, place: Planar<L>) -> L {
        self.point.y + self.slope.dot(place - Planar::of(self.point))
    }

    /// After a rigid motion, given as the displacement of each point.
    #[inline(always)]
    pub(super) fn displaced(&self, displacement: &Affine<L>) -> Self {
        let (slope, heading) = (self.slope, self.heading);
        let normal = Vector::new(-slope.x, slope.x.all(1.0), -slope.z);
        let normal = normal + (displacement.y - (displacement.x * slope.x + displacement.z * slope.z));
        let heading =
            heading + (Planar::of(displacement.x) * heading.x + Planar::of(displacement.z) * heading.z);
        Self {
            point: self.point + displacement.point(self.point),
            slope: Planar::slope_of(normal),
            heading: heading.normalized(),
        }
    }
}

impl<L: Real> FootState<L> {
    /// Sets the target's position and rotation, before any limit of reach. `may_step` is whether enough of the other
    /// feet stand for this one to take a step on the spot.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn advance(
        &mut self,
        step: &Step<L>,
        (rest, leg): (&RestLeg, &LegPose<L>),
        may_step: L::Mask,
        target: &mut FootTarget<L>,
    ) -> GroundMotion<L> {
        let (footing, seconds, zero) = (&step.setup.footing, step.seconds, step.seconds.all(0.0));
        let animated = Footprint::of(rest, &leg.ankle);
        // With no say in the pose, the foot has nothing to be continuous with.
        let is_unused = !(leg.weight.is_set() & step.has_history);
        let last_place = Planar::of(self.footprint) + self.offset.shift();
        let velocity = self.follow_ground(step, rest, last_place);
        let ground_velocity = Planar::of(velocity);
        let rise = self.support.slope.dot(ground_velocity) - velocity.y;
        let hit = self.take_hit(step, rest, animated.place);

        let own_velocity = (animated.place - Planar::of(self.footprint)) * step.rate;
        let (foot_velocity, body_speed) = (own_velocity - ground_velocity, ground_velocity.length());
        let motion = FootMotion {
            lift: (animated.height - footing.floor).at_least(0.0),
            slip: foot_velocity.length() - step.rounding,
            body_speed,
            gait: contact::gait(body_speed, rest.length),
        };
        if is_unused.any() {
            self.forget(is_unused, footing.floor);
        }
        let was_down = self.contact.is_down.is_set();
        self.update_contact(step, (rest, leg), &animated, (&motion, own_velocity), may_step);
        let is_down = self.contact.is_down.is_set();
        let stays_down = was_down & is_down;

        // A planted foot keeps its plane, unless the ground under it has changed.
        let mut place = animated.place + self.offset.shift();
        let is_level =
            (hit.plane.height_at(place) - self.support.height_at(place)).abs().le(LEVEL * rest.length);
        let adopts = hit.is_usable & !(stays_down & is_level);
        self.contact.left = zero.all(1.0).when(adopts & stays_down, self.contact.left);

        let duration = self.contact.duration(footing, motion.gait);
        let mut easing = step.follow;
        let is_timed = is_down | self.contact.left.is_set();
        if is_timed.any() {
            let arrival = Easing::arrival(seconds, self.contact.left * duration);
            easing = arrival.when(is_down, easing);
            let releases = is_timed & !is_down;
            if releases.any() {
                let Offset { x, z, twist } = self.offset;
                let eased = Offset { x: arrival.apply(x), z: arrival.apply(z), twist: arrival.apply(twist) };
                self.offset = eased.when(releases, self.offset);
            }
        }
        self.contact.advance(seconds, duration);
        self.offset = self.offset.when(is_down | self.contact.left.is_set(), Offset::filled(zero));
        easing = Easing::filled(zero).when(is_unused, easing);
        place = animated.place + self.offset.shift();

        let range = rest.length + footing.max_drop;
        let old_ground = self.support.height_at(place).clamped(footing.floor - range, footing.floor + range);
        let ground = hit.plane.height_at(place).when(adopts, old_ground);
        let slope = hit.plane.slope.when(adopts, self.support.slope);
        let moved = place - Planar::of(self.support.point);
        self.clearance.change_plane(ground - old_ground, slope - self.support.slope);
        let heading =
            self.support.heading.when(stays_down, animated.heading.twisted(self.offset.twist.value));
        let last_support = Planar::of(self.support.point);
        self.support = Support { point: place.at_height(ground), slope, heading };
        if hit.has_ahead.any() {
            let ahead = Planar::of(hit.ahead);
            let height = hit.ahead.y - self.support.height_at(ahead);
            let has_landed = hit.has_ahead & stays_down & self.contact.elapsed.lt(BACK_OFF_TIME);
            let backs_off = self.clearance.back_off(rest, has_landed, height, heading);
            self.contact.left = zero.all(1.0).when(backs_off, self.contact.left);
            // The hits of a foot that is still moving to its anchor were cast from there.
            let is_settled = !(stays_down & self.clearance.lead.length_squared().is_set());
            self.clearance.take_hit(
                rest,
                hit.has_ahead & is_settled,
                height,
                [ahead - last_support, heading],
            );
            self.clearance.sweep(
                rest,
                hit.has_ahead & is_settled & stays_down,
                -ground_velocity.dot(heading) * seconds,
            );
        }
        self.clearance.advance(
            rest,
            moved,
            !stays_down,
            seconds * motion.gait * (FASTEST_CLIMB * rest.length),
        );
        let (plants, lets_go) = (is_down & !was_down, was_down & !is_down);
        let travel = ground_velocity * zero.all(-1.0);
        if plants.any() {
            self.support.point.y =
                (ground + self.clearance.land(rest, plants, heading, travel)).when(plants, ground);
        }
        let ground = self.support.point.y;
        self.clearance.height = zero.when(is_unused, self.clearance.height);

        // In the air the height is eased in character space, where it is steady while the body climbs stairs.
        let lift = zero.when(is_down, motion.lift) + self.step_lift(rest);
        let followed =
            ground + (self.clearance.height - (lift - LIFT_MARGIN * rest.length).at_least(0.0)).at_least(0.0);
        let is_carried = step.is_airborne & followed.lt(footing.floor);
        let followed = zero.all(footing.floor).when(is_carried, followed);
        let in_air = self.height.value + zero.when(is_carried, slope.dot(place - last_place));
        let on_ground = self.height.value + (old_ground - self.footprint.y);
        let mut error = Eased { value: on_ground.when(was_down, in_air) - followed, ..self.height };
        if (plants | lets_go).any() {
            // The lift stops or starts to count, so the error takes it over.
            let landing = error.value + motion.lift;
            let lifted = motion.lift.at_most(motion.height_limit(footing, was_down));
            error = Eased { value: landing, velocity: landing * -1.5 / duration }
                .when(plants, Eased { value: error.value - lifted, velocity: -rise }.when(lets_go, error));
        }
        let error = easing.apply(error);
        let height = (followed + error.value).at_least(ground + self.clearance.height - lift);
        self.height = Eased { value: height, ..error };
        self.clearance.height = self.clearance.height.at_least((height + lift - ground).at_most(0.0));

        let turn = self.turn(step.setup, &easing);
        let ankle = leg.ankle.translation - animated.place.at_height(animated.height);
        target.position = place.at_height(height + lift) + turn.rotate(ankle);
        target.rotation = turn * leg.ankle.rotation;
        target.ground = followed - footing.floor;
        target.lowest = target.position.y - (height + lift - ground);

        let looks_on = !is_down & seconds.is_set();
        if looks_on.any() {
            let vectors = [animated.place, heading, moved * step.rate, travel];
            let lead = clearance::lead(rest, &self.contact, vectors, seconds);
            self.clearance.lead = lead.when(looks_on, self.clearance.lead);
        }
        self.footprint = animated.place.at_height(ground);
        // It is not planted while its goals fade in, or before it has reached its anchor.
        let is_unsettled = leg.weight.lt(1.0) | self.clearance.lead.length_squared().is_set();
        self.contact.left =
            self.contact.left.at_least(NEARLY_DONE).when(is_down & is_unsettled, self.contact.left);
        GroundMotion { velocity, rise }
    }

    /// Moves the support to this solve's character space, and returns its velocity there.
    #[inline(always)]
    fn follow_ground(&mut self, step: &Step<L>, rest: &RestLeg, last_place: Planar<L>) -> Vector<L> {
        let last_point = last_place.at_height(self.footprint.y);
        let mut support = self.support.displaced(&step.displacement);
        let limit = (step.seconds * FASTEST_GROUND + 0.5).at_most(100.0) * rest.length;
        let has_jumped = !(support.point - last_point).length_squared().le(limit * limit)
            | !(support.slope.length_squared() + support.heading.length_squared()).finite();
        if has_jumped.any() {
            let point = last_point + step.ground_velocity * step.seconds.at_most(0.1);
            support = Support { point, ..self.support }.when(has_jumped, support);
        }
        self.support = support;
        (support.point - last_point) * step.rate
    }

    /// Takes the host's new hit to character space, and ages the old one.
    #[inline(always)]
    fn take_hit(&mut self, step: &Step<L>, rest: &RestLeg, place: Planar<L>) -> Hit<L> {
        let (SolveContext { world, inverse, .. }, footing) = (step.context, &step.setup.footing);
        let is_new = !self.hit.normal.is_zero();
        let plane = Support {
            point: inverse.vector(self.hit.point - world.translation),
            slope: Planar::slope_of(world.transposed(self.hit.normal)),
            ..self.support
        };
        // Ground far beyond the leg's reach is as good as none.
        let is_near = (plane.height_at(place) - footing.floor).abs().le(rest.length + footing.max_drop);
        let is_recent = self.hit_age.le(footing.max_age);
        let is_usable = is_new & is_near & is_recent;
        self.has_ground = place.x.flag(is_usable | (!is_new & is_recent & self.has_ground.is_set()));
        self.hit_age = self.hit_age.when(step.settles, self.hit_age + step.seconds);
        self.hit.normal = Vector::zero(place.x);

        let has_ahead = is_usable & self.hit.has_ahead();
        let mut ahead = plane.point;
        if has_ahead.any() {
            ahead = inverse.vector(self.hit.ahead - world.translation);
        }
        Hit { plane, is_usable, ahead, has_ahead }
    }

    /// Lets go of the ground at once. A foot that has none stands on the clips' floor.
    #[inline(always)]
    fn forget(&mut self, mask: L::Mask, floor: f32) {
        let zero = self.has_ground.all(0.0);
        let blank = Self::filled(zero);
        self.contact =
            contact::ContactState { fed: self.contact.fed, ..blank.contact }.when(mask, self.contact);
        self.offset = blank.offset.when(mask, self.offset);
        self.clearance = blank.clearance.when(mask, self.clearance);
        let has_none = mask & !self.has_ground.is_set();
        self.support.point.y = zero.all(floor).when(has_none, self.support.point.y);
        self.support.slope = blank.support.slope.when(has_none, self.support.slope);
    }

    /// Plants or lets go, and sets the offset that keeps a planted foot where it is.
    #[inline(always)]
    fn update_contact(
        &mut self,
        step: &Step<L>,
        (rest, leg): (&RestLeg, &LegPose<L>),
        animated: &Footprint<L>,
        (motion, own_velocity): (&FootMotion<L>, Planar<L>),
        may_step: L::Mask,
    ) {
        let (footing, was_down) = (&step.setup.footing, self.contact.is_down.is_set());
        let has_velocities = step.has_history & step.seconds.is_set();
        let is_wanted = self.contact.is_wanted(footing, motion, own_velocity, has_velocities)
            & self.has_ground.is_set()
            & !step.is_airborne;
        let (bones, is_fed) = (leg.hip - leg.ankle.translation, self.contact.fed.is_set());
        let stands = own_velocity.length_squared().le(0.04 * rest.length * rest.length) & motion.gait.le(1.5);
        // A foot that the body has passed is about to lift, so it is not worth planting again.
        let behind = -Planar::of(bones).dot(Planar::of(step.ground_velocity));
        let trails = behind.gt((motion.body_speed * 0.2 + 0.05 * rest.length) * rest.length);
        let has_just_lifted = self.contact.left.is_set() | (self.contact.elapsed.lt(TOE_OFF_TIME) & !stands);
 let is_spent = trails & has_just_lifted & !is_fed;
        let holds = was_down & is_wanted;
        let mut is_down = holds | (is_wanted & !self.contact.is_stepping.is_set() & !is_spent);
        if holds.any() {
            let time_left = self.contact.left * self.contact.duration(footing, motion.gait);
            let share = (step.seconds * 1.001 / time_left.at_least(1e-9)).at_most(1.0);
            let (lead, advance) = (self.clearance.lead, self.clearance.lead * share);
            self.clearance.lead = (lead - advance).when(holds, lead);
            let shift = Planar::of(self.support.point) + advance - animated.place;
            let twist = animated.heading.twist_to(self.support.heading);

            let drift = shift.length_squared();
            let drop = twist
                .all(DRIFT_DROP[0] * rest.length)
                .when(stands & !trails, twist.all(DRIFT_DROP[1] * rest.length));
            let raised = (self.support.point.y - footing.floor).at_least(0.0);
            let stretched = (Planar::of(bones) - shift).at_height(bones.y + motion.lift - raised - drop);
            let is_short = stretched.length_squared().gt(leg.reach_squared());
            let is_left_behind = trails & (is_short | self.shortfall.gt(1e-3 * rest.length));
            let most = footing.max_drift * footing.max_drift;
            let [most_twist, twist_limit] = step.setup.twist_limits;
            // While other feet take their steps it waits for its turn, but not without bounds.
            let is_strained = drift.gt(most) | twist.abs().gt(most_twist) | (is_short & stands);
            let cannot_wait = drift.gt(2.25 * most) | twist.abs().gt(twist_limit) | is_left_behind;
            is_down = is_down & !(holds & has_velocities & ((is_strained & may_step) | cannot_wait));

            let Offset { x, z, twist: old_twist } = self.offset;
            let locked = Offset {
                x: moved_to(x, shift.x, step),
                z: moved_to(z, shift.z, step),
                twist: moved_to(old_twist, twist, step),
            };
            self.offset = locked.when(holds & is_down, self.offset);
        }
        if ((is_down & !was_down) | (was_down & !is_down)).any() {
            self.contact.change(is_down, is_wanted & (stands | is_fed | !trails), animated.place);
        }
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

/// The host's new hit, in character space.
struct Hit<L: Real> {
    plane: Support<L>,
    is_usable: L::Mask,
    ahead: Vector<L>,
    has_ahead: L::Mask,
}

#[inline(always)]
fn moved_to<L: Real>(old: Eased<L>, value: L, step: &Step<L>) -> Eased<L> {
    Eased { value, velocity: ((value - old.value) * step.rate).when(step.seconds.is_set(), old.velocity) }
}
