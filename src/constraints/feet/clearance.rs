//! Look-ahead: lifts a swinging foot over the ground that it is about to cross.
//!
//! A probe runs ahead of the foot, as far as the predicted landing. When its hit rises, the edge lies somewhere
//! beyond the previous hit, so a ramp is laid that reaches the new height before the toes get there. The ramp
//! climbs by distance and not by time, so it clears the edge at any speed and frame rate.

use super::contact::ContactState;
use super::leg_setup::RestLeg;
use super::planar::Planar;
use crate::math::fields::{Fields, lane_struct};
use crate::math::real::{Choose, Real};

/// The most seconds by which the probe leads the foot, and the seconds of travel by which it passes the predicted
/// landing, which is never exact.
const LEAD_TIME: f32 = 0.12;
const LANDING_MARGIN: f32 = 0.025;
/// The seconds of lead that it gains in each second after the foot lifts.
const SWEEP: f32 = 2.0;
/// A swing that has lasted this many seconds longer than the last one no longer has a predicted landing.
const LATE: f32 = 0.1;
/// A rise of more than this many leg lengths is a wall or a table, which no foot steps over.
const TALLEST_STEP: f32 = 0.5;
/// The most leg lengths by which a landing foot goes on, to stand on a step that its toes are over.
const LONGEST_REACH: f32 = 0.15;
/// The most leg lengths by which the probe of a planted foot leads its toes.
const LONGEST_SWEEP: f32 = 0.35;
/// Heights within this many leg lengths count as level.
pub(super) const LEVEL: f32 = 0.024;

lane_struct! {
    /// Heights are above the plane under the foot, and distances are from the tip of its toes.
    pub(super) struct Clearance<L> {
        /// In the air, the way to the look-ahead probe. On the ground, the way still to go to the anchor.
        pub(super) lead: Planar<L>,
        /// The least height that the sole may have. It is negative while the foot rises out of a step that no
        /// probe saw in time.
        pub(super) height: L,
        /// The highest ground ahead, the distance to the first hit at that height, and the distance
        /// after which the footprint has passed the latest one.
        top: L,
        edge_distance: L,
        top_distance: L,
        /// The ramp's slope.
        climb: L,
        /// The distance to the previous hit.
        known_distance: L,
    }
}

impl RestLeg {
    /// From the footprint along its heading to the end of the foot that leads.
    #[inline(always)]
    pub(super) fn tip<L: Real>(&self, like: L, goes_backwards: L::Mask) -> L {
        like.all(-self.heel - self.toes).when(goes_backwards, like.all(self.ball + self.toes))
    }
}

impl<L: Real> Clearance<L> {
    /// Without what it knows of the ground ahead.
    #[inline(always)]
    fn cleared(&self) -> Self {
        Self { height: self.height, ..Self::filled(self.height.all(0.0)) }
    }

    /// Whether it knows of ground that the foot has yet to pass.
    #[inline(always)]
    pub(super) fn is_active(&self) -> L::Mask {
        self.top_distance.is_set()
    }

    /// For a host that casts no ray ahead.
    #[inline(always)]
    pub(super) fn idle(&self) -> Self {
        Self { height: self.height.at_most(0.0), ..self.cleared() }
    }

    /// Keeps the heights where they are when the plane under the foot changes.
    #[inline(always)]
    pub(super) fn change_plane(&mut self, rise: L, slope_change: Planar<L>) {
        self.height = self.height - rise;
        self.top = self.top - (rise + slope_change.dot(self.lead));
    }

    /// Takes the hit under the look-ahead probe, before [`Clearance::advance`]. `way` leads to it from where the
    /// footprint was in the last solve.
    #[inline(always)]
    pub(super) fn take_hit(
        &mut self,
        rest: &RestLeg,
        is_given: L::Mask,
        height: L,
        [way, heading]: [Planar<L>; 2],
    ) {
        let tip = rest.tip(height, self.lead.dot(heading).lt(-rest.toes * 0.9));
        let beyond_tip = way - heading * tip;
        let distance = beyond_tip.length();
        let unseen = (distance - self.known_distance).at_least(0.0);
        let tallest = self.top.at_least(0.0) + (unseen * 0.6 + TALLEST_STEP * rest.length);
        let is_ground = is_given & height.lt(tallest) & height.gt(-4.0 * rest.length);
        let is_top = is_ground & (height.gt(self.top - 1e-3 * rest.length) | !self.top_distance.is_set());
        let is_edge = is_top & height.gt(self.top + LEVEL * rest.length);

        // Where the ramp has to be steep, toes that point at the edge may brush it.
        let facing = (beyond_tip.dot(heading).abs() + 1e-4) / (distance + 1e-4);
        let known = self.known_distance.at_most(distance);
        let run = known.at_least((known + facing * rest.toes).at_most(facing * (0.55 * rest.toes)));
        let is_in_step = self.height.lt(-LEVEL * rest.length);
        let climb = (height - self.height) / run.all(0.0).when(is_in_step, run).at_least(0.01 * rest.toes);
        self.climb = self.climb.at_least(climb).when(is_top, self.climb);
        self.top = height.when(is_top, self.top);
        self.top_distance = (distance + tip.abs()).when(is_top, self.top_distance);
        self.edge_distance =
            distance.when(is_edge | (is_top & distance.lt(self.edge_distance)), self.edge_distance);
        self.known_distance = distance.when(is_ground, self.known_distance);
    }

    /// Takes the hit at the toes of a foot that has just landed. If they are in a riser, the foot backs off, and
    /// this says so.
    #[inline(always)]
    pub(super) fn back_off(
        &mut self,
        rest: &RestLeg,
        is_given: L::Mask,
        height: L,
        heading: Planar<L>,
    ) -> L::Mask {
        let is_step = height.gt(2.0 * LEVEL * rest.length) & height.lt(TALLEST_STEP * rest.length);
        let is_near = self.edge_distance.lt(0.5 * rest.toes);
        let backs_off = is_given & is_step & is_near & !self.lead.length_squared().is_set();
        let lead = heading * height.all(-0.7 * rest.toes);
        *self = Self { lead, ..self.cleared() }.when(backs_off, *self);
        backs_off
    }

    /// Moves a planted foot's probe out from its toes until it finds an edge, so that the foot knows of that edge
    /// when it lifts. `travelled` is the body's way along the foot's heading since the last solve.
    #[inline(always)]
    pub(super) fn sweep(&mut self, rest: &RestLeg, is_planted: L::Mask, travelled: L) {
        let goes_on = is_planted & self.top.le(LEVEL * rest.length);
        let distance = (self.known_distance.at_least(0.0) + travelled).at_most(LONGEST_SWEEP * rest.length);
        self.edge_distance = distance.when(goes_on, self.edge_distance);
        // It will step backwards.
        *self = self.cleared().when(is_planted & travelled.lt(0.0), *self);
    }

    /// From a planted foot's anchor along its heading to its probe.
    #[inline(always)]
    pub(super) fn planted_lead(&self, rest: &RestLeg) -> L {
        self.edge_distance.at_least(0.0) + (rest.ball + rest.toes)
    }

    /// Climbs the ramp. `moved` is the foot's way over the ground since the last solve, and `most`
    /// the furthest that it may rise.
    #[inline(always)]
    pub(super) fn advance(&mut self, rest: &RestLeg, moved: Planar<L>, is_swinging: L::Mask, most: L) {
        let (zero, length) = (moved.x.all(0.0), moved.length().when(is_swinging, moved.x.all(0.0)));
        let forwards = length.negated_where(moved.dot(self.lead).lt(0.0));
        self.top_distance = (self.top_distance - forwards).when(self.top_distance.is_set(), zero);
        self.edge_distance = (self.edge_distance - forwards).at_least(-rest.toes);
        self.known_distance = (self.known_distance - forwards).at_least(-rest.toes);
        self.top = self.top.when(self.top_distance.is_set(), zero);
        let (climbed, highest) = (self.height + (self.climb * length).at_most(most), self.top.at_least(0.0));
        self.climb = self.climb.when(climbed.lt(highest), zero);
        self.height = climbed.at_most(highest.when(is_swinging, zero));
    }

    /// A foot that lands with its toes over a step has already climbed it, so it goes on until its ball is on the
    /// step too. Returns by how much that raises the ground under it.
    #[inline(always)]
    pub(super) fn land(
        &mut self,
        rest: &RestLeg,
        lands: L::Mask,
        heading: Planar<L>,
        travel: Planar<L>,
    ) -> L {
        let (zero, way) = (heading.x.all(0.0), self.edge_distance + rest.toes);
        // The travel of a character that steps on the spot says little.
        let direction = (travel + heading * zero.all(0.5 * rest.length)).normalized();
        let has_climbed = self.top.gt(2.0 * LEVEL * rest.length) & self.height.gt(self.top * 0.5);
        let steps_up =
            lands & has_climbed & way.lt(LONGEST_REACH * rest.length) & direction.dot(heading).gt(0.7);
        let (rise, lead) = (self.top.when(steps_up, zero), direction * way.when(steps_up, zero));
        let height = (self.height - rise).at_most(0.0);
        *self = Self { lead, height, ..self.cleared() }.when(lands, *self);
        rise
    }
}

/// From a swinging foot's footprint to its look-ahead probe. `place` is the animated footprint's. `velocity` and
/// `travel` are the foot's and the body's over the ground.
#[inline(always)]
pub(super) fn lead<L: Real>(
    rest: &RestLeg,
    contact: &ContactState<L>,
    [place, heading, velocity, travel]: [Planar<L>; 4],
    seconds: L,
) -> Planar<L> {
    let goes_backwards = (travel + velocity).dot(heading).lt(-0.25 * rest.length);

    let time_left = contact.swing_time - contact.elapsed;
    let to_landing = contact.landing - place + travel * time_left.at_least(0.0);
    let inverse_speed = velocity.length_squared().at_least(1e-6).root().reciprocal();
    // The probe is next asked for one solve later, when the foot has come that much nearer.
    let to_go = (to_landing.dot(velocity) * inverse_speed * inverse_speed - seconds).at_least(0.0);
    let is_predicted = time_left.gt(-LATE) & !contact.is_stepping.is_set();
    let time = (to_go + LANDING_MARGIN).at_most(LEAD_TIME).when(is_predicted, seconds.all(LEAD_TIME));
    // It sweeps out from the toes as the foot lifts, so that it passes no edge unseen.
    let time = time.at_most(contact.elapsed * SWEEP);
    heading * rest.tip::<L>(seconds, goes_backwards)
        + velocity * time.at_most(inverse_speed * (1.25 * rest.length))
}
