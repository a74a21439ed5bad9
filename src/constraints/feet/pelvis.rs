//! Drops the pelvis so that the legs reach, leans a long body to the ground, and keeps each target within reach.

use super::easing::Eased;
use super::leg_setup::RestLeg;
use super::place::Solve;
use super::planar::Planar;
use super::{BodyState, FootState, FootTarget, LegPose, PelvisTarget};
use crate::math::real::{Choose, Mask, Real};
use crate::math::spatial::{Quaternion, Vector};

/// A leg is never made straighter than the first share of its length, or shorter than the second, unless the
/// animation has it so.
const STRAIGHTEST: f32 = 0.99;
const SHORTEST: f32 = 0.35;
/// At [`STRAIGHTEST`], the sine of half the knee's bend grows by this for each leg length that the leg shortens.
const BEND_PER_SHORTENING: f32 = 7.1;
/// That sine at [`STRAIGHTEST`], and how many leg lengths a free foot is from its animated place when it must have it.
const LEAST_BEND: f32 = 0.141;
const BENDING_DRIFT: f32 = 0.04;
/// The pelvis does not sink for one foot until a hip is nearer than this many leg lengths to the ground under another.
const LOWEST_HIP: f32 = 0.4;
/// In leg lengths a second, how fast it sinks, and how fast it rises while the character travels. Rising slowly
/// keeps it level from one stride to the next.
const SINK_SPEED: f32 = 1.0;
const RISE_SPEED: f32 = 0.25;
/// It does not wait for that while a planted leg is this many leg lengths shorter than animated.
const DEEPEST_CROUCH: f32 = 0.12;

pub(super) struct BodyMotion<L: Real> {
    /// Its speeds away from the ground and along it.
    pub(super) rise: L,
    pub(super) speed: L,
    pub(super) gait: L,
    pub(super) is_airborne: L::Mask,
}

impl<L: Real> LegPose<L> {
    /// The square of the furthest that the ankle may be from the hip.
    #[inline(always)]
    pub(super) fn reach_squared(&self) -> L {
        let straightest = self.length * STRAIGHTEST;
        (self.hip - self.ankle.translation).length_squared().at_least(straightest * straightest)
    }

    /// The weight that its goals will have after this solve, as far as that is known.
    #[inline(always)]
    fn share(&self, solve: &Solve<L>, target: &FootTarget<L>) -> L {
        target.backing.when(solve.settles, self.weight)
    }
}

impl<L: Real> BodyState<L> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn place_pelvis(
        &mut self,
        solve: &Solve<L>,
        motion: &BodyMotion<L>,
        pelvis: Vector<L>,
        feet: &mut [FootState<L>],
        legs: &[LegPose<L>],
        targets: &mut [FootTarget<L>],
    ) -> PelvisTarget<L> {
        let (setup, zero) = (solve.setup, solve.seconds.all(0.0));
        let (footing, length) = (&setup.footing, setup.leg_length);
        let rotation = self.lean(solve, legs, targets);
        let max_drop = if setup.pelvis.is_some() { footing.max_drop } else { 0.0 };
        // Leaning downhill about its hind end, a long body has to rise.
        let least = zero.all(if setup.leans() { -max_drop } else { 0.0 });
        let (mut wanted, mut needed, mut lowest) = (least, least, zero.all(max_drop));
        let mut level_drop = lowest;
        let (mut backing, mut weight, calm) = (zero, zero, motion.gait.reciprocal());
        for at in 0..feet.len() {
            let (leg, target, is_down) = (&legs[at], &mut targets[at], feet[at].contact.is_down.is_set());
            let share = leg.share(solve, target);
            target.hip = if setup.leans() { pelvis + rotation.rotate(leg.hip - pelvis) } else { leg.hip };
            target.reach_squared = leg.reach_squared();
            let (bones, shortest) = (target.hip - target.position, leg.length * SHORTEST);
            let upright = target.reach_squared - Planar::of(bones).length_squared();
            target.needed_drop = bones.y - upright.at_least(shortest * shortest).root();
            needed = needed.at_least(target.needed_drop * share).when(is_down, needed);

            // The pelvis sinks with the lowest foot, so that the legs bend as animated. A foot that trails in the air
            // does not count, and a runner's bent knees leave room to sink less.
            let (ground, raised) = (target.ground * share, target.hip.y - leg.hip.y);
            let trails =
                !is_down & Planar::of(bones).dot(Planar::of(self.ground_velocity)).lt(-1e-2 * length);
            let sink = raised - ground;
            wanted = wanted.when(trails, wanted.at_least(sink.at_most(sink * calm)));
            lowest = lowest.at_most(target.hip.y - ground - (footing.floor + LOWEST_HIP * length));
            level_drop = level_drop.at_most(sink + DEEPEST_CROUCH * length).when(is_down, level_drop);
            (backing, weight) = (backing.at_least(target.backing), weight.at_least(share));
        }
        let needed = least.when(motion.is_airborne, needed.at_most(max_drop));
        let wanted = wanted.when(wanted.gt(least), self.drop_target.at_most(0.0));
        let wanted = zero.when(motion.is_airborne, wanted.at_most(lowest.at_least(0.0)).at_least(needed));
        self.follow_drop(solve, motion, [wanted, needed, level_drop.at_most(lowest)], weight.is_set());
        for at in 0..feet.len() {
            feet[at].keep_in_reach(&setup.rest_legs[at], &legs[at], self.drop.value, &mut targets[at]);
        }
        PelvisTarget { drop: self.drop.value, rotation, backing }
    }

    /// Turns a long body to the line that best fits the ground under its feet.
    #[inline(always)]
    fn lean(&mut self, solve: &Solve<L>, legs: &[LegPose<L>], targets: &[FootTarget<L>]) -> Quaternion<L> {
        let Some(body) = &solve.setup.body_axis else { return Quaternion::identity(solve.seconds) };
        let mut slope = solve.seconds.all(0.0);
        for at in 0..legs.len() {
            slope = slope + targets[at].ground * legs[at].share(solve, &targets[at]) * body.factors[at];
        }
        let lean = (slope / ((slope * slope + 1.0).root() + 1.0)).clamped(-body.max_lean, body.max_lean);
        self.lean = solve.follow.towards(self.lean, lean);
        Quaternion::new(Vector::splat(slope, body.axis) * self.lean.value, slope.all(1.0)).normalized()
    }

    /// Eases to the drop that is wanted, but keeps up with the one that planted feet need. From below `deepest`
    /// it rises quickly.
    #[inline(always)]
    fn follow_drop(
        &mut self,
        solve: &Solve<L>,
        motion: &BodyMotion<L>,
        [wanted, needed, deepest]: [L; 3],
        is_used: L::Mask,
    ) {
        let (length, seconds) = (solve.setup.leg_length, solve.seconds);
        // When the host lifts the body suddenly, as onto a kerb, the pelvis stays with the feet. A runner's trailing
        // foot is released instead.
        let lifted =
            (motion.rise - self.mean_rise).at_least(motion.rise.at_most(SINK_SPEED * length)).at_least(0.0);
        let sink = (lifted + SINK_SPEED * length) * seconds / motion.gait;
        let travels = motion.speed.gt(0.25 * length) & !motion.is_airborne;
        let is_slow = travels & self.drop_target.le(deepest);
        let rise = seconds
            * motion.gait
            * seconds.all(RISE_SPEED * length).when(is_slow, seconds.all(SINK_SPEED * length));
        let target =
            wanted.clamped(self.drop_target - rise, self.drop_target + seconds * (SINK_SPEED * length));
        let eased = solve.follow.towards(self.drop, target);
        let pulled = needed.at_most(self.drop.value + sink);
        let velocity = ((pulled - self.drop.value) * solve.rate).at_most(SINK_SPEED * length);
        let is_pulled = pulled.gt(eased.value) & seconds.is_set();
        let (drop, zero) = (Eased { value: pulled, velocity }.when(is_pulled, eased), seconds.all(0.0));
        self.drop = drop.when(is_used, Eased { value: zero, velocity: zero });
        self.drop_target = target.at_least(pulled).when(is_pulled, target).when(is_used, zero);
    }
}

impl<L: Real> FootState<L> {
    /// Moves the target up until the leg reaches it, or down until the leg does not fold through the hip. A vertical
    /// move keeps a foot from sliding, and a trailing one out of the next riser.
    #[inline(always)]
    fn keep_in_reach(&mut self, rest: &RestLeg, leg: &LegPose<L>, drop: L, target: &mut FootTarget<L>) {
        let (hip, wanted) = (target.hip.with_y(target.hip.y - drop), target.position);
        let (raised, is_down) = ((target.needed_drop - drop).at_least(0.0), self.contact.is_down.is_set());
        self.height.value = self.height.value.when(is_down, self.height.value + raised);

        // This paraboloid encloses the sphere that the ankle must keep out of, and has no vertical side.
        let (shortest, across) = (leg.length * SHORTEST, Planar::of(wanted - hip).length_squared());
        let fold = across / (shortest + shortest).at_least(1e-12);
        // It may fold further, to half that distance, before the foot loses more than its lift.
        let highest = (fold - shortest)
            .at_least(leg.ankle.translation.y - leg.hip.y)
            .at_least((wanted.y - target.lift - hip.y).at_most(fold - shortest * 0.5));
        target.position.y = (wanted.y + raised).at_most(hip.y + highest);
        self.shortfall = (target.position.y - wanted.y).abs();

        // A leg that is nearly horizontal does not get shorter by rising.
        let bones = target.position - hip;
        let is_far = bones.length_squared().gt(target.reach_squared * 1.0001);
        if is_far.any() {
            let pulled_in = hip + bones * (target.reach_squared / bones.length_squared()).root();
            target.position = pulled_in.when(is_far, target.position);
            self.shortfall = (pulled_in - wanted).length().when(is_far, self.shortfall);
        }
        self.contact.keep_planting(self.shortfall.gt(1e-3 * rest.length));
        self.soften_straight_knee(leg, hip, target);
    }

    /// A straight knee bends by the square root of the foot's lift, and so would snap. A free foot gives way
    /// instead, by at most 1% of the leg's length, so that the knee moves no faster than at [`STRAIGHTEST`].
    #[inline(always)]
    fn soften_straight_knee(&self, leg: &LegPose<L>, hip: Vector<L>, target: &mut FootTarget<L>) {
        let (straightest, bones) = (leg.length * STRAIGHTEST, target.position - hip);
        let is_straight = target.reach_squared.gt(straightest * straightest) & self.slack.is_set();
        if !is_straight.any() {
            return;
        }
        let (animated, wanted) = (target.reach_squared.root() / leg.length, bones.length() / leg.length);
        // These are sines of half the bend.
        let animated_bend = (-animated * animated + 1.0).at_least(0.0).root();
        let bend = animated_bend + (animated - wanted).at_least(0.0) * BEND_PER_SHORTENING;
        let softened = (-bend * bend + 1.0).at_least(0.0).root();
        // A foot that is on its way back to the animation must not pull the knee straight either.
        let drift = self.offset.shift().length() / (leg.length * BENDING_DRIFT);
        let least = drift.at_most(1.0) * self.slack * LEAST_BEND;
        let length =
            wanted.lerp(softened.at_least(wanted), self.slack).at_most((-least * least + 1.0).root());
        target.position =
            (target.position + bones * (length / wanted - 1.0)).when(is_straight, target.position);
    }
}
