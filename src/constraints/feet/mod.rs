//! Foot placement. Each leg has a position goal and an orientation goal in the stack, and the pelvis has
//! additive ones, so they fade, respect priorities and report like any other goal. This module moves their
//! targets.

mod foot;
mod leg_setup;
mod pelvis;
mod spans;

pub use foot::Contact;
pub(super) use leg_setup::{FootGoal, LegSetup};
pub use spans::{ContactSpan, ContactTrack};

use super::model_cache::ModelCache;
use super::{Constraints, Target};
use crate::error::{
    Error, Result, require, require_finite, require_fraction, require_index, require_non_negative,
};
use crate::math::{affine, quat};
use crate::pose::Pose;
use crate::record::{Reader, Writer};
use arrayvec::ArrayVec;
use foot::{Foot, Ground, transposed};
use glam::{Affine3A, Vec3};
use leg_setup::MAX_LEGS;
use pelvis::{LegPose, Pelvis};

/// The result of the host's ray cast under a foot.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroundHit {
    /// The hit point, in world space.
    pub position: Vec3,
    /// The ground's normal, in world space.
    pub normal: Vec3,
    /// Seconds since the ray was cast.
    pub age: f32,
    /// Any id that the host uses for the object that was hit. Zero for the static world.
    pub platform: u64,
    /// The platform in the world, when the ray was cast.
    pub platform_transform: Affine3A,
}

impl GroundHit {
    /// A fresh hit on ground that does not move.
    pub fn new(position: Vec3, normal: Vec3) -> Self {
        Self { position, normal, age: 0.0, platform: 0, platform_transform: Affine3A::IDENTITY }
    }
}

/// A foot as the last solve left it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FootReport {
    /// Its contact state.
    pub contact: Contact,
    /// Whether it has a hit that is not too old.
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

#[derive(Debug, Default)]
pub(super) struct Feet {
    feet: Vec<Foot>,
    pelvis: Pelvis,
    /// The entry indices of each foot's position and orientation goals, and of the pelvis's drop and lean
    /// goals.
    entries: Vec<[usize; 2]>,
    pelvis_entries: [Option<usize>; 2],
}

impl Feet {
    pub(super) fn new(legs: usize) -> Self {
        Self { feet: vec![Foot::default(); legs], entries: vec![[0; 2]; legs], ..Self::default() }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.feet.is_empty()
    }

    /// Records the entry index of one of the foot goals.
    pub(super) fn set_entry(&mut self, goal: FootGoal, entry: usize) {
        match goal {
            FootGoal::Place(leg) => self.entries[usize::from(leg)][0] = entry,
            FootGoal::Turn(leg) => self.entries[usize::from(leg)][1] = entry,
            FootGoal::Drop => self.pelvis_entries[0] = Some(entry),
            FootGoal::Lean => self.pelvis_entries[1] = Some(entry),
        }
    }

    pub(super) fn clear_pelvis_entries(&mut self) {
        self.pelvis_entries = [None; 2];
    }

    pub(super) fn reset(&mut self) {
        self.feet.fill(Foot::default());
        self.pelvis = Pelvis::default();
    }

    pub(super) fn start_frame(&mut self) {
        self.feet.iter_mut().for_each(|foot| foot.fed = [foot.fed[1], None]);
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.put(&self.pelvis);
        writer.put_list(self.feet.iter());
    }

    pub(super) fn read(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let (pelvis, mut count): (Pelvis, _) = (reader.take()?, 0);
        reader.take_list((usize::MAX, "leg"), |leg, foot: Foot| {
            count += 1;
            if let Some(place) = self.feet.get_mut(leg).filter(|_| !is_dry_run) {
                (*place, self.pelvis) = (foot, pelvis);
            }
            if foot.is_valid() && pelvis.is_valid() { Ok(()) } else { Err(Reader::DAMAGED) }
        })?;
        require(count == self.feet.len(), "the saved state", "from a stack with the same number of legs")
    }
}

impl Constraints {
    /// The number of legs in its setup.
    pub fn leg_count(&self) -> usize {
        self.feet.feet.len()
    }

    fn foot_mut(&mut self, leg: usize) -> Result<&mut Foot> {
        require_index(leg, self.leg_count(), "leg")?;
        Ok(&mut self.feet.feet[leg])
    }

    /// The heel and the ball of a foot in the world, as if it stood flat: where to look for ground. `pose` is
    /// the animated one, before the solve.
    pub fn foot_probe(&self, pose: &Pose, leg: usize) -> Result<[Vec3; 2]> {
        self.require_fit(pose)?;
        let rest_legs = self.setup.as_ref().map_or(&[][..], |setup| &setup.leg_setup.rest_legs);
        require_index(leg, rest_legs.len(), "leg")?;
        let (rest_leg, world) = (&rest_legs[leg], self.solved_world());
        Ok(rest_leg.pivots.map(|pivot| match self.feet.feet[leg].anchor() {
            Some(anchor) => anchor.position + quat::rotate(anchor.rotation, pivot * world.scale),
            None => {
                let footprint = rest_leg.step(&pose.in_character(Some(rest_leg.chain.end))).footprint;
                affine::point(
                    &world.transform,
                    (footprint.position + quat::rotate(footprint.rotation, pivot)).into(),
                )
                .into()
            }
        }))
    }

    /// Sets the ground under a foot. The hit is used until it is too old. With `None`, the foot fades back to
    /// the animation.
    pub fn set_ground(&mut self, leg: usize, hit: Option<&GroundHit>) -> Result<()> {
        let Some(&GroundHit { position, normal, age, platform, platform_transform }) = hit else {
            return self.foot_mut(leg).map(|foot| foot.hit = None);
        };
        require_finite(position.is_finite() && normal.is_finite(), "a ground hit")?;
        require(normal.try_normalize().is_some(), "the ground's normal", "of non-zero length")?;
        require_non_negative(age.into(), "the age of a hit")?;
        let point = affine::point(&checked_platform(&platform_transform)?, position.into()).into();
        // The feet may have a more recent transform for the platform than an old hit has.
        let known = self
            .grounds()
            .find(|ground| age > 0.0 && ground.platform == platform)
            .map(|ground| ground.transform);
        let (transform, normal) =
            (known.unwrap_or(platform_transform), transposed(&platform_transform, normal.normalize()));
        self.foot_mut(leg)?.hit = Some((Ground { platform, transform, point, normal }, age));
        self.move_platform(platform, transform)
    }

    /// Updates a platform's transform, which carries the feet that stand on it. A fresh hit does the same.
    pub fn move_platform(&mut self, platform: u64, transform: Affine3A) -> Result<()> {
        checked_platform(&transform)?;
        self.grounds()
            .filter(|ground| ground.platform == platform)
            .for_each(|ground| ground.transform = transform);
        Ok(())
    }

    fn grounds(&mut self) -> impl Iterator<Item = &mut Ground> {
        self.feet
            .feet
            .iter_mut()
            .flat_map(|foot| foot.support.iter_mut().chain(foot.hit.as_mut().map(|(ground, _)| ground)))
    }

    /// Adds to a foot's contact weight for the next call. The weight then decides contact instead of the
    /// foot's height and speed: the foot plants above 0.6, and releases below 0.4.
    pub fn feed_contact(&mut self, leg: usize, weight: f32) -> Result<()> {
        require_fraction(weight, "the contact's weight")?;
        *self.foot_mut(leg)?.fed[1].get_or_insert(0.0) += weight;
        Ok(())
    }

    /// A foot as the last solve left it.
    pub fn foot_report(&self, leg: usize) -> Result<FootReport> {
        require_index(leg, self.leg_count(), "leg")?;
        let (foot, entry) = (&self.feet.feet[leg], &self.entries[self.feet.entries[leg][0]]);
        let pelvis_weight = self.feet.pelvis_entries[0].map_or(0.0, |pelvis| self.entries[pelvis].weight());
        Ok(FootReport {
            contact: foot.contact,
            has_ground: foot.hit.is_some(),
            platform: foot.support.map_or(0, |ground| ground.platform),
            weight: entry.weight(),
            residual: entry.history.measure.map_or(0.0, |measure| measure.solution.position_residual),
            pelvis_drop: self.feet.pelvis.drop * pelvis_weight,
        })
    }

    /// Moves the targets of the feet's goals.
    #[inline(never)]
    pub(super) fn place_feet(&mut self, pose: &Pose, scratch: Option<&mut [[f32; 16]]>, seconds: f32) {
        let world = self.solved_world();
        let Some(leg_setup) = self.setup.as_ref().map(|setup| &setup.leg_setup) else { return };
        let mut models = ModelCache::new(scratch.unwrap_or(&mut self.scratch), &mut self.known_models);
        let (footing, mut legs) = (&leg_setup.footing, ArrayVec::<_, MAX_LEGS>::new());
        for ((foot, rest_leg), &[place, turn]) in
            self.feet.feet.iter_mut().zip(&leg_setup.rest_legs).zip(&self.feet.entries)
        {
            let (ankle, weight) = (models.get(pose, rest_leg.chain.end), self.entries[place].weight());
            foot.hit = foot.hit.filter(|&(_, age)| age <= footing.max_age);
            let (position, rotation) = foot.advance(&rest_leg.step(&ankle), &world, footing, weight, seconds);
            if let Some((_, age)) = foot.hit.as_mut().filter(|_| seconds.is_finite()) {
                *age += seconds;
            }
            for entry in [place, turn] {
                self.entries[entry].steer(Target { position, rotation }, foot.hit.is_some());
            }
            let [hip, animated] =
                [models.get(pose, rest_leg.hip), ankle].map(|joint| Vec3::from(joint.translation));
            legs.push(LegPose {
                hip,
                animated,
                target: animated.lerp(position, weight),
                length: rest_leg.length,
            });
        }
        let Some(pelvis) = leg_setup.pelvis else { return };
        let target =
            self.feet.pelvis.advance(models.get(pose, pelvis).translation.into(), &legs, leg_setup, seconds);
        let has_ground = self.feet.feet.iter().any(|foot| foot.hit.is_some());
        self.feet
            .pelvis_entries
            .into_iter()
            .flatten()
            .for_each(|entry| self.entries[entry].steer(target, has_ground));
    }
}

/// Checks a platform's transform and returns its inverse.
fn checked_platform(transform: &Affine3A) -> Result<Affine3A> {
    require_finite(transform.is_finite(), "a platform's transform")?;
    let flat =
        Error::InvalidArgument { what: "a platform's transform", expected: "one that can be inverted" };
    affine::invert(transform).filter(Affine3A::is_finite).ok_or(flat)
}
