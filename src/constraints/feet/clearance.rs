//! Look-ahead: lifts a swinging foot over the ground that it is about to cross.
//!
//! A probe runs ahead of the foot, as far as the predicted landing. When its hit rises, the edge lies somewhere
//! beyond the previous hit, so a ramp is laid that reaches the new height before the toe gets there. The ramp climbs
//! by distance and not by time, so it clears the edge at any speed and frame rate.

use super::contact::ContactState;
use super::leg_setup::RestLeg;
use super::planar::Planar;
use crate::math::fields::lane_struct;
use crate::math::real::{Choose, Real};

/// The least and the most seconds by which the probe leads the foot.
const LEAD_TIME: [f32; 2] = [0.015, 0.12];
/// A swing that has lasted this many seconds longer than the last one no longer has a predicted landing.
const LATE: f32 = 0.1;
/// A rise of more than this share of the leg's length is a wall or a table, which no foot steps over.
const TALLEST_STEP: f32 = 0.5;
/// Heights within this share of the leg's length count as level.
pub(super) const LEVEL: f32 = 0.024;

lane_struct! {
    /// Heights are above the plane under the foot, and distances are from its footprint.
    pub(super) struct Clearance<L> {
        /// From the footprint to the look-ahead probe.
        pub(super) lead: Planar<L>,
        /// The least height that the sole may have. It is negative while the foot rises out of a step that it was
        /// not warned of.
        pub(super) height: L,
        /// The highest ground ahead, and the distance after which the foot has passed it.
        pub(super) top: L,
        top_distance: L,
        /// The ramp's slope.
        climb: L,
        /// The distance to the previous hit.
        known_distance: L,
    }
}

/// The hit under the look-ahead probe.
#[derive(Clone, Copy)]
pub(super) struct AheadHit<L: Real> {
    pub(super) is_given: L::Mask,
    pub(super) height: L,
    pub(super) distance: L,
}

impl<L: Real> AheadHit<L> {
    /// Whether it shows a riser within the toes of a foot that is down.
    #[inline(always)]
    pub(super) fn is_at_toes(&self, rest: &RestLeg) -> L::Mask {
        let is_step = self.height.gt(2.0 * LEVEL * rest.length) & self.height.lt(TALLEST_STEP * rest.length);
        self.is_given & is_step & self.distance.lt(rest.ball + 1.5 * rest.toes)
    }
}

impl<L: Real> Clearance<L> {
    /// Keeps the heights where they are when the plane under the foot changes.
    #[inline(always)]
    pub(super) fn change_plane(&mut self, rise: L, slope_change: Planar<L>) {
        self.height = self.height - rise;
        self.top = self.top - (rise + slope_change.dot(self.lead));
    }

    /// `moved` is the distance that the foot has come since the last solve.
    #[inline(always)]
    pub(super) fn take_hit(&mut self, rest: &RestLeg, hit: &AheadHit<L>, moved: L) {
        let distance = hit.distance + moved;
        let unseen = (distance - self.known_distance.at_least(rest.ball)).at_least(0.0);
        let tallest = self.top.at_least(0.0) + (unseen * 0.6 + TALLEST_STEP * rest.length);
        let is_ground = hit.is_given & hit.height.lt(tallest) & hit.height.gt(-4.0 * rest.length);
        let is_top = is_ground & (hit.height.gt(self.top - 1e-3 * rest.length) | self.top_distance.le(moved));
        let run = (self.known_distance.at_most(distance) - (rest.ball + rest.toes)).at_least(0.5 * rest.toes);
        self.climb = self.climb.at_least((hit.height - self.height) / run).when(is_top, self.climb);
        self.top = hit.height.when(is_top, self.top);
        self.top_distance = distance.when(is_top, self.top_distance);
        self.known_distance = distance.when(is_ground, self.known_distance);
    }

    #[inline(always)]
    pub(super) fn advance(&mut self, moved: L, is_down: L::Mask) {
        let zero = moved.all(0.0);
        self.top_distance = (self.top_distance - moved).at_least(0.0);
        self.known_distance = (self.known_distance - moved).at_least(0.0);
        self.top = self.top.when(self.top_distance.is_set(), zero);
        let (climbed, highest) =
            (self.height + self.climb * moved, zero.when(is_down, self.top.at_least(0.0)));
        self.climb = self.climb.when(climbed.lt(highest), zero);
        self.height = climbed.at_most(highest);
    }
}

/// From a footprint to its look-ahead probe. `velocity` is the foot's over the ground, and `ground_velocity` the
/// ground's in character space.
#[inline(always)]
pub(super) fn lead<L: Real>(
    rest: &RestLeg,
    contact: &ContactState<L>,
    (place, heading): (Planar<L>, Planar<L>),
    velocity: Planar<L>,
    ground_velocity: Planar<L>,
    seconds: L,
) -> Planar<L> {
    let goes_backwards = ground_velocity.dot(heading).gt(0.25 * rest.length);
    let edge =
        L::select(goes_backwards, seconds.all(-rest.heel - rest.toes), seconds.all(rest.ball + rest.toes));
    let time_left = contact.swing_time - contact.elapsed;
    let to_landing = contact.landing - place - ground_velocity * time_left.at_least(0.0);
    let speed_squared = velocity.length_squared().at_least(1e-6);
    // The probe is next asked for a solve later, when the foot has come that much nearer.
    let time = (to_landing.dot(velocity) / speed_squared - seconds).clamped(LEAD_TIME[0], LEAD_TIME[1]);
    let time = time.when(time_left.gt(-LATE), time.all(LEAD_TIME[1]));
    let time = time.at_most(time.all(1.25 * rest.length) / speed_squared.root());
    heading * edge + velocity * time.all(0.0).when(contact.is_down.is_set(), time)
}
