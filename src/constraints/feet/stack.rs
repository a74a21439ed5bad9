//! Connects foot placement to the stack: its calls, and the goals whose targets it moves.

use super::leg_setup::{MAX_LEGS, RestLeg};
use super::{Contact, Feet, FootGoal, FootTarget, GroundHit, LegPose, SolveContext, place, probes};
use crate::constraints::model_cache::ModelCache;
use crate::constraints::{Constraints, Target};
use crate::error::{Result, require_index};
use crate::math::spatial::Similarity;
use crate::pose::Pose;
use arrayvec::ArrayVec;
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

/// The entries of each foot's position and orientation, and of the pelvis's drop and lean.
#[derive(Debug, Default)]
pub(super) struct FootEntries {
    legs: Vec<[usize; 2]>,
    pelvis: [Option<usize>; 2],
}

impl FootEntries {
    pub(super) fn new(legs: usize) -> Self {
        Self { legs: vec![[0; 2]; legs], pelvis: [None; 2] }
    }
}

impl Feet {
    /// Records the entry index of one of the foot goals.
    pub(in crate::constraints) fn set_entry(&mut self, goal: FootGoal, entry: usize) {
        match goal {
            FootGoal::Place(leg) => self.entries.legs[usize::from(leg)][0] = entry,
            FootGoal::Turn(leg) => self.entries.legs[usize::from(leg)][1] = entry,
            FootGoal::Drop => self.entries.pelvis[0] = Some(entry),
            FootGoal::Lean => self.entries.pelvis[1] = Some(entry),
        }
    }

    pub(in crate::constraints) fn clear_pelvis_entries(&mut self) {
        self.entries.pelvis = [None; 2];
    }
}

impl Constraints {
    /// The number of legs in its setup.
    pub fn leg_count(&self) -> usize {
        self.feet.states.len()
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
        let (rest, world) = (&rest_legs[leg], self.solved_world().transform.into());
        let [heel, ball, ahead] =
            probes(rest, &self.feet.body, &self.feet.states[leg], || rest.animated_ankle(pose), &world);
        Ok([heel.into(), ball.into(), ahead.into()])
    }

    /// Sets the ground under a foot. The hit is used until it is too old. With `None`, the foot fades back to
    /// the animation.
    #[inline]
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

    /// A foot as the last solve left it.
    pub fn foot_report(&self, leg: usize) -> Result<FootReport> {
        require_index(leg, self.leg_count(), "leg")?;
        let (foot, entry) = (&self.feet.states[leg], &self.entries[self.feet.entries.legs[leg][0]]);
        let pelvis_weight = self.feet.entries.pelvis[0].map_or(0.0, |pelvis| self.entries[pelvis].weight());
        let unsolved = entry.history.measure.map_or(0.0, |measure| measure.solution.position_residual);
        Ok(FootReport {
            contact: foot.contact.phase(),
            has_ground: foot.has_ground > 0.0 || foot.hit.normal != Default::default(),
            platform: self.feet.inputs[leg].platform,
            weight: entry.weight(),
            residual: unsolved + foot.shortfall * entry.weight() * self.world.scale,
            pelvis_drop: self.feet.body.drop.value * pelvis_weight,
        })
    }

    /// Moves the targets of the feet's goals.
    #[inline(never)]
    pub(in crate::constraints) fn place_feet(
        &mut self,
        pose: &Pose,
        scratch: Option<&mut [[f32; 16]]>,
        seconds: f32,
    ) {
        let world = self.solved_world();
        let context = SolveContext { world: world.transform.into(), inverse: world.inverse.into(), seconds };
        let Some(setup) = self.setup.as_ref().map(|setup| &setup.leg_setup) else { return };
        let mut models = ModelCache::new(scratch.unwrap_or(&mut self.scratch), &mut self.known_models);
        let (mut legs, mut targets) = (ArrayVec::<_, MAX_LEGS>::new(), ArrayVec::<_, MAX_LEGS>::new());
        for (rest, &[entry, _]) in setup.rest_legs.iter().zip(&self.feet.entries.legs) {
            legs.push(leg_pose(rest, pose, &mut models, self.entries[entry].weight()));
            targets.push(FootTarget::default());
        }
        let pelvis = setup.pelvis.map_or(Vec3::ZERO, |pelvis| models.get(pose, pelvis).translation.into());
        let Feet { body, states, entries, .. } = &mut self.feet;
        let pelvis = place(setup, body, states, &legs, pelvis.into(), &context, &mut targets);
        for (foot, entries) in targets.iter().zip(&entries.legs) {
            let target = Target { position: foot.position.into(), rotation: foot.rotation.into() };
            entries.iter().for_each(|&entry| self.entries[entry].steer(target, foot.backing));
        }
        let target = Target { position: Vec3::NEG_Y * pelvis.drop, rotation: pelvis.rotation.into() };
        entries.pelvis.iter().flatten().for_each(|&entry| self.entries[entry].steer(target, pelvis.backing));
    }
}

fn leg_pose(rest: &RestLeg, pose: &Pose, models: &mut ModelCache, weight: f32) -> LegPose {
    let ankle = Similarity::nearest_to(&models.get(pose, rest.chain.end));
    let (mut hip, mut length) = (Vec3::from(ankle.translation), 0.0);
    for &joint in rest.lineage[..=rest.bones].iter().skip(1) {
        let above = Vec3::from(models.get(pose, joint).translation);
        (hip, length) = (above, length + above.distance(hip));
    }
    LegPose { hip: hip.into(), ankle, length, weight }
}
