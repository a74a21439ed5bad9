//! Connects foot placement to the stack: the calls that a host makes for it.

use super::{Contact, GroundHit, probes};
use crate::constraints::{Constraints, LanePose};
use crate::error::{Result, require_index};
use crate::math::real::Real;
use crate::math::spatial::Similarity;
use crate::pose::Pose;
use glam::{Affine3A, Vec3};

/// A foot as the last solve left it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FootReport {
    /// Its contact state.
    pub contact: Contact,
    /// Whether it has a hit that is neither too old nor far out of reach.
    pub has_ground: bool,
    /// The platform that it stands on or follows.
    pub platform: u64,
    /// The weight of its goals.
    pub weight: f32,
    /// By how much the leg falls short of where the foot should be, in world units.
    pub residual: f32,
    /// How far the pelvis has dropped for all the legs, in metres after placement.
    pub pelvis_drop: f32,
}

impl Constraints {
    /// The number of legs in its setup.
    pub fn leg_count(&self) -> usize {
        self.feet.states.len()
    }

    /// The leg that ends at an ankle.
    #[inline]
    pub(crate) fn leg_of(&self, ankle: usize) -> Option<usize> {
        self.setup.as_ref()?.leg_setup.rest_legs.iter().position(|leg| leg.chain.end == ankle)
    }

    /// The heel and the ball of a foot in the world, as if it stood flat: where to look for ground. It reads the
    /// animated pose, even after a solve.
    pub fn foot_probe(&self, pose: &Pose, leg: usize) -> Result<[Vec3; 2]> {
        self.foot_probe_ahead(pose, leg).map(|[heel, ball, _]| [heel, ball])
    }

    /// As [`Constraints::foot_probe`], and a third point ahead of the foot, no further than its predicted landing.
    /// With the ground there in [`GroundHit::ahead`], a swinging foot clears steps.
    #[inline]
    pub fn foot_probe_ahead(&self, pose: &Pose, leg: usize) -> Result<[Vec3; 3]> {
        self.require_fit(pose)?;
        let rest_legs = self.setup.as_ref().map_or(&[][..], |setup| &setup.leg_setup.rest_legs);
        require_index(leg, rest_legs.len(), "leg")?;
        Ok(0f32.outlined(
            #[inline(always)]
            || {
                self.probes_at(
                    leg,
                    #[inline(always)]
                    || rest_legs[leg].animated_ankle(pose),
                )
            },
        ))
    }

    /// The probes of one of its legs, whose animated ankle in character space `ankle` gives.
    #[inline(always)]
    pub(crate) fn probes_at(&self, leg: usize, ankle: impl FnOnce() -> Similarity) -> [Vec3; 3] {
        let Some(setup) = &self.setup else { return [Vec3::ZERO; 3] };
        let (rest, world) = (&setup.leg_setup.rest_legs[leg], self.placement().into());
        let [heel, ball, ahead] = probes(rest, &self.feet.body, &self.feet.states[leg], ankle, &world);
        [heel.into(), ball.into(), ahead.into()]
    }

    /// A leg's ankle in character space in each lane, and where its ancestors are scaled so that this is right.
    #[inline(always)]
    pub(crate) fn ankles<L: Real>(
        &self,
        leg: usize,
        placement: Similarity,
        pose: &impl LanePose<L>,
    ) -> Option<(Similarity<L>, L::Mask)> {
        let rest = self.setup.as_ref()?.leg_setup.rest_legs.get(leg)?;
        Some(rest.ankle_on_quaternions(
            placement,
            #[inline(always)]
            |joint| pose.local(joint),
        ))
    }

    /// Sets the ground under a foot. The hit is used until it is too old. With `None`, the foot fades back to
    /// the animation.
    #[inline(always)]
    pub fn set_ground(&mut self, leg: usize, hit: Option<&GroundHit>) -> Result<()> {
        self.feet.set_ground(leg, hit)
    }

    /// Updates a platform's transform, which carries the feet that stand on it. A fresh hit does the same.
    pub fn move_platform(&mut self, platform: u64, transform: Affine3A) -> Result<()> {
        self.feet.move_platform(platform, &transform)
    }

    /// Adds to a foot's contact weight for the next call. The weight then decides contact instead of the
    /// foot's height and speed: the foot plants above 0.6, and releases below 0.4.
    pub fn feed_contact(&mut self, leg: usize, weight: f32) -> Result<()> {
        self.feet.feed_contact(leg, weight)
    }

    /// Feeds a contact from a motion matching database, with the share of its clearance that a free foot is to have.
    pub(crate) fn feed_cooked_contact(&mut self, leg: usize, is_down: bool, clearance: f32) {
        self.feet.feed_cooked_contact(leg, is_down, clearance);
    }

    /// A foot as the last solve left it.
    pub fn foot_report(&self, leg: usize) -> Result<FootReport> {
        require_index(leg, self.leg_count(), "leg")?;
        let (foot, entry) = (&self.feet.states[leg], &self.goals.foot_states[2 * leg]);
        let pelvis_weight =
            self.goals.foot_states.get(2 * self.leg_count()).map_or(0.0, |pelvis| pelvis.weight());
        let unsolved = entry.measure.map_or(0.0, |measure| measure.solution.position_residual);
        Ok(FootReport {
            contact: foot.contact.phase(),
            has_ground: foot.has_ground > 0.0 || foot.hit.normal != Default::default(),
            platform: self.feet.inputs[leg].platform,
            weight: entry.weight(),
            residual: unsolved + foot.shortfall * entry.weight() * self.world.scale,
            pelvis_drop: self.feet.body.drop.value * pelvis_weight,
        })
    }
}
