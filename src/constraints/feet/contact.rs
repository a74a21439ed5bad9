//! Decides when a foot plants and when it is released.

use super::easing::SHORTEST_TIME;
use super::planar::Planar;
use crate::constraints::Footing;
use crate::math::fields::lane_struct;
use crate::math::real::{Choose, Real};

/// A fed contact weight plants a foot above the first, and releases it below the second.
const FED_CONTACT: [f32; 2] = [0.6, 0.4];
/// A brisk walk, in leg lengths a second. Faster gaits get wider thresholds and shorter times.
const WALKING_SPEED: f32 = 1.5;
/// The share of the body's speed at which a foot that is down may slip. Stock run cycles slip that much.
const SLIP_SHARE: f32 = 0.4;
/// How much a slip backwards counts.
const PUSH_SHARE: f32 = 0.4;
/// Up to this many times `plant_speed`, a character that is turned or pushed while it stands takes steps.
const STEPPING_SPEED: f32 = 4.0;
/// A cooked contact starts before the heel is down, so its foot takes this many times `plant_time` to land.
const COOKED_PLANT: f32 = 1.5;
/// Keeps a foot's state at planting, and is too short to delay it.
const NEARLY_DONE: f32 = 1e-6;

/// A foot's contact state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Contact {
    /// It follows the animation, over the ground.
    #[default]
    Free,
    /// It is on its way to its anchor.
    Planting,
    /// It stands still on its platform, and rolls over its heel or ball as animated.
    Planted,
    /// It is on its way back to the animation.
    Releasing,
}

lane_struct! {
    pub(super) struct ContactState<L> {
        /// One more than the weight that the host has fed for this solve, or zero if it has fed none. A cooked
        /// contact has the values that [`cooked_contact`] gives.
        pub(super) fed: L,
        pub(super) is_down: L,
        /// It was released although the animation has it down, so it lifts itself on the way back.
        pub(super) is_stepping: L,
        /// The share of the time to plant or release that is still to run.
        pub(super) left: L,
        /// The seconds since it planted or was released.
        pub(super) elapsed: L,
        /// The last swing's duration, and the animated footprint at its end. They predict the next landing.
        pub(super) swing_time: L,
        pub(super) landing: Planar<L>,
    }
}

impl ContactState {
    pub(super) fn phase(&self) -> Contact {
        match (self.is_down > 0.0, self.left > 0.0) {
            (true, true) => Contact::Planting,
            (true, false) => Contact::Planted,
            (false, true) => Contact::Releasing,
            (false, false) => Contact::Free,
        }
    }
}

/// A contact from a motion matching database, as [`ContactState::fed`] holds it. A foot that it has in the air is
/// released. One that it has down plants at any speed, but only once it is low, since a jump may still be blending.
/// `clearance` is the share of the usual height at which a free foot is kept from scraping the ground.
pub(super) fn cooked_contact(is_down: bool, clearance: f32) -> f32 {
    (1.0 - 0.5 * clearance) * if is_down { -1.0 } else { 1.0 }
}

/// How an animated foot moves.
#[derive(Clone, Copy)]
pub(super) struct FootMotion<L> {
    /// Above the floor.
    pub(super) lift: L,
    /// As [`slip`] gives it.
    pub(super) slip: L,
    /// The body's speed over the ground, and the same as [`gait`] gives it.
    pub(super) body_speed: L,
    pub(super) gait: L,
}

/// 1 up to a walk, rising with the body's speed to 2.5 in a run.
#[inline(always)]
pub(super) fn gait<L: Real>(body_speed: L, leg_length: f32) -> L {
    (body_speed * (1.0 / (WALKING_SPEED * leg_length))).clamped(1.0, 2.5)
}

/// A foot's speed over the ground, from its velocity there and the ground's under the body. A foot that outruns the
/// ground backwards is pushing off and not swinging, so that counts for less.
#[inline(always)]
pub(super) fn slip<L: Real>(velocity: Planar<L>, ground_velocity: Planar<L>, footing: &Footing) -> L {
    let (speed, ground_squared) = (velocity.length(), ground_velocity.length_squared());
    let pushes =
        velocity.dot(ground_velocity).gt(0.0) & ground_squared.gt(footing.plant_speed * footing.plant_speed);
    (speed * PUSH_SHARE).when(pushes, speed)
}

impl<L: Real> FootMotion<L> {
    /// The height up to which the foot counts as down. It is greater for a foot that is down already.
    #[inline(always)]
    pub(super) fn height_limit(&self, footing: &Footing, is_down: L::Mask) -> L {
        let limit =
            L::select(is_down, self.lift.all(footing.release_height), self.lift.all(footing.plant_height));
        limit + (self.gait - 1.0) * (0.5 * footing.plant_height)
    }

    #[inline(always)]
    pub(super) fn is_slow(&self, footing: &Footing, is_down: L::Mask) -> L::Mask {
        let limit = (self.body_speed * SLIP_SHARE).clamped(footing.plant_speed, 8.0 * footing.plant_speed);
        self.slip.le(L::select(is_down, limit + footing.plant_speed, limit))
    }
}

impl<L: Real> ContactState<L> {
    /// Whether the animation, or the host, has the foot down. `own_velocity` is the foot's in character space.
    #[inline(always)]
    pub(super) fn is_wanted(
        &self,
        footing: &Footing,
        motion: &FootMotion<L>,
        own_velocity: Planar<L>,
        has_velocities: L::Mask,
    ) -> L::Mask {
        let (is_down, is_fed) = (self.is_down.is_set(), self.fed.is_set());
        let still = (self.is_down + 1.0) * (0.5 * footing.plant_speed);
        let stands = own_velocity.length_squared().le(still * still)
            & motion.body_speed.le(STEPPING_SPEED * footing.plant_speed);
        let is_slow =
            (has_velocities & (motion.is_slow(footing, is_down) | stands)) | (!has_velocities & is_down);
        let is_low = motion.lift.le(motion.height_limit(footing, is_down)) | (!has_velocities & is_down);
        let [plants, holds] = FED_CONTACT;
        let by_host = self.fed.gt(L::select(is_down, still.all(1.0 + holds), still.all(1.0 + plants)));
        by_host | (!is_fed & is_low & (is_slow | self.is_cooked_down()))
    }

    /// Whether a motion matching database has the foot down.
    #[inline(always)]
    pub(super) fn is_cooked_down(&self) -> L::Mask {
        self.fed.lt(0.0)
    }

    /// The share of its clearance that the foot is to have.
    #[inline(always)]
    pub(super) fn clearance_share(&self) -> L {
        let (size, zero) = (self.fed.abs(), self.fed.all(0.0));
        (size * -2.0 + 2.0).at_least(0.0).when(size.is_set() & !self.is_down.is_set(), zero)
    }

    /// Whether the foot is on its way back to the animation, with neither a step of its own nor a fed contact.
    #[inline(always)]
    pub(super) fn is_lifting_unfed(&self) -> L::Mask {
        self.left.is_set() & !self.is_down.is_set() & !self.is_stepping.is_set() & self.fed.equals(0.0)
    }

    /// Starts to plant or release where `is_down` has changed.
    #[inline(always)]
    pub(super) fn change(&mut self, is_down: L::Mask, is_stepping: L::Mask, place: Planar<L>) {
        let was_down = self.is_down.is_set();
        let (plants, releases) = (is_down & !was_down, was_down & !is_down);
        let lands = plants & !self.is_stepping.is_set();
        (self.swing_time, self.landing) =
            (self.elapsed.when(lands, self.swing_time), place.when(lands, self.landing));
        self.elapsed = place.x.all(0.0).when(plants | releases, self.elapsed);
        self.left = place.x.all(1.0).when(plants | releases, self.left);
        self.is_stepping = place.x.flag((self.is_stepping.is_set() & !plants) | (releases & is_stepping));
        self.is_down = place.x.flag(is_down);
    }

    /// Keeps a foot that is down from counting as planted yet.
    #[inline(always)]
    pub(super) fn keep_planting(&mut self, mask: L::Mask) {
        self.left = self.left.at_least(NEARLY_DONE).when(mask & self.is_down.is_set(), self.left);
    }

    /// The whole time to plant or release.
    #[inline(always)]
    pub(super) fn duration(&self, footing: &Footing, gait: L) -> L {
        let plant_time = gait
            .all(COOKED_PLANT * footing.plant_time)
            .when(self.is_cooked_down(), gait.all(footing.plant_time));
        let time = plant_time.when(self.is_down.is_set(), gait.all(footing.release_time));
        (time / gait).at_least(SHORTEST_TIME)
    }

    #[inline(always)]
    pub(super) fn advance(&mut self, seconds: L, duration: L) {
        let left = self.left - seconds / duration;
        // Steps that add up to the duration finish it in spite of rounding.
        let goes_on = left.gt(1e-4) | seconds.equals(0.0);
        self.left = L::select(goes_on, left, left.all(0.0));
        self.is_stepping = L::select(goes_on, self.is_stepping, left.all(0.0));
        self.elapsed = (self.elapsed + seconds).at_most(1e3);
    }
}
