//! Moving and turning the end of a chain.

use super::links::Links;
use super::reach::{Chain, Span};
use super::state::ChainMemory;
use super::{ANGULAR_TOLERANCE, Outcome, two_bone};
use crate::asset::Skeleton;
use crate::math::fields::lane_struct;
use crate::math::real::{Choose, Real};
use crate::math::spatial::{Quaternion, Vector};

lane_struct! {
    /// The numbers of a [`Chain`] that shape a two-bone solve.
    pub(crate) struct LimbTuning<L> {
        pub(crate) softness: L,
        pub(crate) max_stretch: L,
        pub(crate) bend_axis: Vector<L>,
    }
}

impl From<&Chain> for LimbTuning {
    #[inline(always)]
    fn from(chain: &Chain) -> Self {
        Self { softness: chain.softness, max_stretch: chain.max_stretch, bend_axis: chain.bend_axis.into() }
    }
}

/// A move of the effector. Vectors are in chain space.
#[derive(Clone, Copy)]
pub(crate) struct EffectorMove<'a, L> {
    pub(crate) skeleton: &'a Skeleton,
    pub(crate) span: Span,
    pub(crate) tuning: LimbTuning<L>,
    pub(crate) max_iterations: u32,
    /// In the end joint's space.
    pub(crate) offset: Option<Vector<L>>,
    /// Where the effector should be, with the weight already in it.
    pub(crate) target: Vector<L>,
    /// Fades in all that would change the pose even with the target at the effector.
    pub(crate) weight: L,
    /// A direction from the root, and its weight.
    pub(crate) pole: Option<(Vector<L>, L)>,
    /// If it only holds the effector while the end turns, the weight of that.
    pub(crate) hold_weight: Option<L>,
    /// Whether a limb takes time to straighten. A planted foot has to be met exactly instead.
    pub(crate) eases_extension: bool,
}

impl<L: Real> EffectorMove<'_, L> {
    /// What keeps the effector of this move, once it has been made, in place while the end joint turns. As the
    /// move's weight falls, the point that is held slides back to the joint itself.
    #[inline(always)]
    pub(crate) fn held(&self, links: &Links<L>, turn_weight: L) -> Self {
        // Turning may bring a target within reach, unless softness is what keeps the limb from it.
        let share = turn_weight * (self.tuning.softness * -100.0 + 1.0).at_least(0.0);
        let shortfall = (self.target - links.effector(self.offset)) * share;
        let offset = Some(self.offset.unwrap_or(Vector::zero(share)) * self.weight);
        let (weight, hold_weight) = (share.all(0.0), Some(turn_weight * self.weight));
        Self { offset, target: links.effector(offset) + shortfall, weight, pole: None, hold_weight, ..*self }
    }

    /// The move of the end joint itself that completes a hold, once that joint has turned.
    #[inline(always)]
    pub(super) fn after_turn(&self, links: &Links<L>) -> Self {
        // The first pass has done the softening and the stretching.
        let (softness, max_stretch) = (self.weight.all(0.0), self.weight.all(1.0));
        let target = self.target - (links.effector(self.offset) - links.effector(None));
        let tuning = LimbTuning { softness, max_stretch, ..self.tuning };
        Self { target, offset: None, tuning, eases_extension: false, ..*self }
    }
}

/// Moves the chain's root, as a pelvis is moved.
#[inline(always)]
pub(crate) fn translate<L: Real>(links: &mut Links<L>, step: &EffectorMove<L>) {
    let shift = step.target - links.effector(step.offset);
    links.links[0].local.translation = links.links[0].local.translation + shift;
    links.place_from(0);
}

/// Turns the end joint to an orientation in chain space, as far as its limit lets it.
#[inline(always)]
pub(super) fn turn_end<L: Real>(links: &mut Links<L>, wanted: Quaternion<L>) {
    wanted.w.outlined(
        #[inline(always)]
        || {
            let end = links.end();
            links.turn(end, wanted * links.frame(end).conjugate());
            links.clamp(end);
            links.place(end);
        },
    );
}

/// [`Outcome::Limited`] where the end joint has not come to an orientation, and otherwise `outcome`.
#[inline(always)]
pub(super) fn outcome_of_turn<L: Real>(links: &Links<L>, wanted: Quaternion<L>, outcome: L) -> L {
    let miss = (wanted * links.frame(links.end()).conjugate()).xyz.length_squared();
    outcome.when(miss.le(0.25 * ANGULAR_TOLERANCE * ANGULAR_TOLERANCE), Outcome::Limited.in_lanes(miss))
}

/// Turns the end joint of a limb, or a joint alone. With `hold`, the limb moves so that the point `hold.offset` of
/// the end joint stays at `hold.target`. Returns the outcome.
#[inline(always)]
pub(crate) fn turn_limb_end<L: Real>(
    links: &mut Links<L>,
    wanted: Quaternion<L>,
    weight: L,
    hold: Option<(&EffectorMove<L>, &mut ChainMemory<L>)>,
) -> L {
    links.engage_limits(1 << links.end(), weight);
    turn_end(links, wanted);
    let mut outcome = Outcome::Reached.in_lanes(weight);
    if let Some((hold, memory)) = hold {
        outcome = two_bone::solve(links, &hold.after_turn(links), memory);
        turn_end(links, wanted);
    }
    outcome_of_turn(links, wanted, outcome)
}
