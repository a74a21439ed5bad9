//! Holds a planted foot still, and releases it when the animation has moved too far from it.

use super::FootState;
use super::easing::{Eased, Easing};
use super::foot::AnimatedFoot;
use super::place::Solve;
use super::planar::Planar;
use crate::math::fields::{Fields, lane_struct};
use crate::math::real::{Choose, Mask, Real};

/// The longest that an animated foot drags along the ground after its release, in seconds.
const TOE_OFF_TIME: f32 = 0.4;
/// How far the pelvis may drop to keep a drifting foot planted, in leg lengths: while the character stands, and
/// while it travels.
const DRIFT_DROP: [f32; 2] = [0.045, 0.012];
/// An animated foot that is slower than this, in leg lengths a second, is standing.
const STANDING_SPEED: f32 = 0.2;
/// A foot trails when it is this many leg lengths behind the hip of a body that travels.
const TRAILING: f32 = 0.2;
/// Lets frames that add up to a time finish it in spite of rounding.
const ROUNDING: f32 = 1.001;

lane_struct! {
    /// From the animated footprint to the one that is shown.
    pub(super) struct Offset<L> {
        x: Eased<L>,
        z: Eased<L>,
        /// The tangent of half the turn about Y.
        pub(super) twist: Eased<L>,
    }
}

impl<L: Real> Offset<L> {
    #[inline(always)]
    pub(super) fn shift(&self) -> Planar<L> {
        Planar { x: self.x.value, z: self.z.value }
    }

    /// With the velocities that the change implies.
    #[inline(always)]
    fn moved_to(&self, shift: Planar<L>, twist: L, solve: &Solve<L>) -> Self {
        let (rate, has_time) = (solve.rate, solve.seconds.is_set());
        Self {
            x: self.x.moved_to(shift.x, rate, has_time),
            z: self.z.moved_to(shift.z, rate, has_time),
            twist: self.twist.moved_to(twist, rate, has_time),
        }
    }
}

impl<L: Real> FootState<L> {
    /// Plants or releases the foot, and sets the offset that keeps a planted one where it is. `may_step` is whether
    /// enough of the other feet stand for this one to take a step on the spot.
    #[inline(always)]
    pub(super) fn update_contact(&mut self, solve: &Solve<L>, foot: &AnimatedFoot<L>, may_step: L::Mask) {
        let (footing, contact, length) = (&solve.setup.footing, self.contact, foot.rest.length);
        let (was_down, is_fed) = (contact.is_down.is_set(), contact.fed.is_set());
        let has_velocities = solve.has_history & solve.seconds.is_set();
        let is_wanted = contact.is_wanted(footing, &foot.motion, foot.own_velocity, has_velocities)
            & self.has_ground.is_set()
            & !solve.is_airborne;
        let is_still =
            foot.own_velocity.length_squared().le((STANDING_SPEED * length) * (STANDING_SPEED * length));
        let stands = is_still & foot.motion.gait.le(1.5);
        let to_hip = foot.leg.hip - foot.leg.ankle.translation;
        let behind = -Planar::of(to_hip).dot(Planar::of(solve.ground_velocity));
        let trails = behind.gt((foot.motion.body_speed * TRAILING + 0.05 * length) * length);

        // A foot that the body has passed is about to lift, so it is not worth planting again.
        let is_releasing = contact.left.is_set() & !contact.is_stepping.is_set();
        let is_lifting = trails & !is_fed & (is_releasing | (contact.elapsed.lt(TOE_OFF_TIME) & !stands));
        let (time_left, seconds) =
            (contact.left * contact.duration(footing, foot.motion.gait), solve.seconds * ROUNDING);
        let is_stepping = contact.is_stepping.is_set() & time_left.gt(seconds);
        let holds = was_down & is_wanted;
        let mut is_down = holds | (is_wanted & !is_stepping & !is_lifting);
        if holds.any() {
            let lead = self.clearance.lead;
            let to_anchor = lead * (seconds / time_left.at_least(1e-9)).at_most(1.0);
            self.clearance.lead = (lead - to_anchor).when(holds, lead);
            let shift = Planar::of(self.support.point) + to_anchor - foot.footprint.place;
            let twist = foot.footprint.heading.twist_to(self.support.heading);

            // The pelvis makes up for low ground, but only a little for drift.
            let drop =
                twist.all(DRIFT_DROP[0] * length).when(stands & !trails, twist.all(DRIFT_DROP[1] * length));
            let raised = (self.support.point.y - footing.floor).at_least(0.0);
            let stretched =
                (Planar::of(to_hip) - shift).at_height(to_hip.y + foot.motion.lift - raised - drop);
            let is_short = stretched.length_squared().gt(foot.leg.reach_squared());
            let is_left_behind = trails & (is_short | self.shortfall.gt(1e-3 * length));
            // While other feet take their steps it waits for its turn, up to wider limits.
            let (drift, most) = (shift.length_squared(), footing.max_drift * footing.max_drift);
            let [most_twist, twist_limit] = solve.setup.twist_limits;
            let wants_step = drift.gt(most) | twist.abs().gt(most_twist) | (is_short & stands);
            let cannot_wait = drift.gt(2.25 * most) | twist.abs().gt(twist_limit) | is_left_behind;
            is_down = is_down & !(holds & has_velocities & ((wants_step & may_step) | cannot_wait));
            self.offset = self.offset.moved_to(shift, twist, solve).when(holds & is_down, self.offset);
        }
        if ((is_down & !was_down) | (was_down & !is_down)).any() {
            self.contact.change(is_down, is_wanted & (stands | is_fed | !trails), foot.footprint.place);
        }
    }

    /// Moves planting or release on, and eases a released foot's offset out. Returns the easing for the foot's height
    /// and tilt.
    #[inline(always)]
    pub(super) fn ease_contact(&mut self, solve: &Solve<L>, duration: L) -> Easing<L> {
        let (is_down, is_under_way) = (self.contact.is_down.is_set(), self.contact.left.is_set());
        let mut easing = solve.follow;
        if (is_down | is_under_way).any() {
            let arrival = Easing::arrival(solve.seconds, self.contact.left * duration);
            easing = arrival.when(is_down, easing);
            let is_releasing = is_under_way & !is_down;
            if is_releasing.any() {
                let Offset { x, z, twist } = self.offset;
                let eased = Offset { x: arrival.apply(x), z: arrival.apply(z), twist: arrival.apply(twist) };
                self.offset = eased.when(is_releasing, self.offset);
            }
        }
        self.contact.advance(solve.seconds, duration);
        self.offset =
            self.offset.when(is_down | self.contact.left.is_set(), Offset::filled(duration.all(0.0)));
        easing
    }
}
