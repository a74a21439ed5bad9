//! The inputs, outputs and temporal state of foot placement. All is in character space unless it says otherwise.
//! A state that is all zero has no history.

use super::clearance::Clearance;
use super::contact::ContactState;
use super::easing::Eased;
use super::ground::{PendingHit, Support};
use super::lock::Offset;
use crate::math::fields::lane_struct;
use crate::math::spatial::{Affine, Quaternion, Similarity, Vector};

lane_struct! {
    pub(in crate::constraints) struct SolveContext<L> {
        pub(in crate::constraints) world: Affine<L>,
        /// The inverse of `world`. Its translation is not read, as that is imprecise far from the origin.
        pub(in crate::constraints) inverse: Affine<L>,
        /// Since the last solve. Zero repeats that solve, and infinity settles.
        pub(in crate::constraints) seconds: L,
    }
}

lane_struct! {
    /// An animated leg.
    pub(in crate::constraints) struct LegPose<L> {
        pub(in crate::constraints) hip: Vector<L>,
        pub(in crate::constraints) ankle: Similarity<L>,
        /// The sum of its bones' lengths.
        pub(in crate::constraints) length: L,
        /// The weight that its goals had in the last solve.
        pub(in crate::constraints) weight: L,
    }
}

lane_struct! {
    /// Where an ankle should be.
    pub(in crate::constraints) struct FootTarget<L> {
        pub(in crate::constraints) position: Vector<L>,
        pub(in crate::constraints) rotation: Quaternion<L>,
        /// The weight that its goals should fade to, from 0 to 1.
        pub(in crate::constraints) backing: L,
        /// The height above the clips' floor of the ground that the foot follows, times its weight.
        pub(super) ground: L,
        /// The sole's animated height above the ground.
        pub(super) lift: L,
        /// The hip after the lean, and the square of the furthest that the ankle may be from it.
        pub(super) hip: Vector<L>,
        pub(super) reach_squared: L,
        /// How far the hip must drop for the leg to reach.
        pub(super) needed_drop: L,
    }
}

lane_struct! {
    pub(in crate::constraints) struct PelvisTarget<L> {
        pub(in crate::constraints) drop: L,
        /// It is added to the animated rotation.
        pub(in crate::constraints) rotation: Quaternion<L>,
        pub(in crate::constraints) backing: L,
    }
}

lane_struct! {
    pub(in crate::constraints) struct FootState<L> {
        pub(super) hit: PendingHit<L>,
        /// The seconds since the latest hit's ray was cast.
        pub(super) hit_age: L,
        pub(super) has_ground: L,
        pub(super) contact: ContactState<L>,
        pub(super) support: Support<L>,
        /// The animated footprint in the last solve, at the ground's height. No platform carries it.
        pub(super) footprint: Vector<L>,
        /// The animated sole's height above the floor in the last solve.
        pub(super) lift: L,
        pub(super) offset: Offset<L>,
        /// The height that is shown, without the animated lift.
        pub(super) height: Eased<L>,
        /// The turn to the slope: its axis times the tangent of half its angle.
        pub(super) tilt_x: Eased<L>,
        pub(super) tilt_z: Eased<L>,
        pub(super) clearance: Clearance<L>,
        /// How far the target was moved to keep it within the leg's reach.
        pub(super) shortfall: L,
        /// From 0 for a planted foot to 1 for a free one: how far it gives way to keep a straight knee from snapping.
        pub(super) slack: L,
    }
}

lane_struct! {
    pub(in crate::constraints) struct BodyState<L> {
        pub(super) has_history: L,
        /// In the last solve.
        pub(super) world: Affine<L>,
        /// The velocity of the ground under the feet.
        pub(super) ground_velocity: Vector<L>,
        /// The recent mean speed at which the body has risen from the ground.
        pub(super) mean_rise: L,
        /// How far the clips' floor was above the highest ground under a foot before a jump on the spot. It is negative on
        /// stairs and slopes.
        pub(super) standing_gap: L,
        /// The seconds for which it still counts as airborne.
        pub(super) airborne_time: L,
        /// What `drop` follows: the drop that the feet ask for, at a limited speed.
        pub(super) drop_target: L,
        pub(super) drop: Eased<L>,
        /// The tangent of half a long body's lean.
        pub(super) lean: Eased<L>,
    }
}
