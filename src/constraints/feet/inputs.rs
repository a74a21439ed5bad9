//! One character's state, and what the host tells it between solves: hits, platforms and contacts.

use super::ground::{NO_POINT, PendingHit};
use super::{BodyState, FootState};
use crate::error::{
    Error, Result, require, require_finite, require_fraction, require_index, require_non_negative,
};
use crate::math::affine;
use crate::math::fields::are_finite;
use crate::math::spatial::{Affine, Vector};
use crate::record::{Reader, Writer};
use glam::{Affine3A, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

/// A hit this far out is a host's marker for a ray that has missed, such as `FLT_MAX`.
const MISSED: f32 = 1e15;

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
    /// The point that a ray at the look-ahead probe hit at the same time, in world space.
    pub ahead: Option<Vec3>,
}

impl GroundHit {
    /// A fresh hit on ground that does not move.
    pub fn new(position: Vec3, normal: Vec3) -> Self {
        Self { position, normal, age: 0.0, platform: 0, platform_transform: Affine3A::IDENTITY, ahead: None }
    }
}

/// The part of a foot's state that stays outside the SIMD lanes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct FootInputs {
    /// The platform of the latest hit, and its transform in the world.
    pub(super) platform: u64,
    transform: Affine3A,
    /// The contact weight for the next solve, in the form of `ContactState::fed`.
    fed: f32,
}

impl FootInputs {
    const NONE: Self = Self { platform: 0, transform: Affine3A::IDENTITY, fed: 0.0 };
}

#[derive(Debug, Default)]
pub(in crate::constraints) struct Feet {
    pub(in crate::constraints) body: BodyState,
    pub(in crate::constraints) states: Vec<FootState>,
    pub(super) inputs: Vec<FootInputs>,
}

impl Feet {
    pub(in crate::constraints) fn new(legs: usize) -> Self {
        Self {
            body: BodyState::default(),
            states: vec![FootState::default(); legs],
            inputs: vec![FootInputs::NONE; legs],
        }
    }

    #[inline]
    pub(in crate::constraints) fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    #[inline(always)]
    pub(in crate::constraints) fn prefetch(&self) {
        crate::kernel::prefetch(&self.states[..]);
        crate::kernel::prefetch(&self.inputs[..]);
    }

    pub(in crate::constraints) fn reset(&mut self) {
        self.body = BodyState::default();
        self.states.fill(FootState::default());
        self.inputs.fill(FootInputs::NONE);
    }

    /// Hands the contacts that have been fed to the coming solve.
    #[inline]
    pub(in crate::constraints) fn start_frame(&mut self) {
        for (state, inputs) in self.states.iter_mut().zip(&mut self.inputs) {
            state.contact.fed = std::mem::take(&mut inputs.fed);
        }
    }

    /// A weight that the host has fed comes first.
    pub(in crate::constraints) fn feed_cooked_contact(&mut self, leg: usize, is_down: bool, clearance: f32) {
        if self.inputs[leg].fed < 1.0 {
            self.inputs[leg].fed = super::contact::cooked_contact(is_down, clearance);
        }
    }

    pub(in crate::constraints) fn feed_contact(&mut self, leg: usize, weight: f32) -> Result<()> {
        require_fraction(weight, "the contact's weight")?;
        require_index(leg, self.states.len(), "leg")?;
        self.inputs[leg].fed = self.inputs[leg].fed.max(1.0) + weight;
        Ok(())
    }

    #[inline(always)]
    pub(in crate::constraints) fn set_ground(&mut self, leg: usize, hit: Option<&GroundHit>) -> Result<()> {
        if let Some(hit) = hit {
            hit.check()?;
        }
        require_index(leg, self.states.len(), "leg")?;
        let is_met = |point: &Vec3| Vec3A::from(*point).abs().cmplt(Vec3A::splat(MISSED)).all();
        let state = &mut self.states[leg];
        let Some(hit) = hit.filter(|hit| is_met(&hit.position)) else {
            (state.hit, state.has_ground) = (PendingHit::default(), 0.0);
            return Ok(());
        };
        let ahead = hit.ahead.filter(is_met).map_or(NO_POINT, Vector::from);
        let pending = PendingHit { point: hit.position.into(), normal: hit.normal.into(), ahead };
        let is_known = |inputs: &FootInputs| {
            inputs.platform == hit.platform && affine::are_equal(&inputs.transform, &hit.platform_transform)
        };
        if is_known(&self.inputs[leg]) {
            (state.hit, state.hit_age) = (pending, hit.age);
        } else {
            self.set_ground_on_platform(leg, hit, pending);
        }
        Ok(())
    }

    /// For a platform that is new to the foot, or has moved.
    #[inline(never)]
    fn set_ground_on_platform(&mut self, leg: usize, hit: &GroundHit, mut pending: PendingHit) {
        let known = self.inputs.iter().find(|inputs| inputs.platform == hit.platform);
        // The feet may have a more recent transform for the platform than an old hit has.
        let transform =
            known.filter(|_| hit.age > 0.0).map_or(hit.platform_transform, |known| known.transform);
        PlatformMotion::between(&hit.platform_transform, &transform).carry_hit(&mut pending);
        let inputs = &mut self.inputs[leg];
        if inputs.platform != hit.platform {
            (inputs.platform, inputs.transform) = (hit.platform, transform);
        }
        self.carry(hit.platform, &transform);
        (self.states[leg].hit, self.states[leg].hit_age) = (pending, hit.age);
    }

    pub(in crate::constraints) fn move_platform(
        &mut self,
        platform: u64,
        transform: &Affine3A,
    ) -> Result<()> {
        check_platform(transform)?;
        self.carry(platform, transform);
        Ok(())
    }

    fn carry(&mut self, platform: u64, transform: &Affine3A) {
        for (state, inputs) in self.states.iter_mut().zip(&mut self.inputs) {
            if inputs.platform == platform && inputs.transform != *transform {
                let motion =
                    PlatformMotion::between(&std::mem::replace(&mut inputs.transform, *transform), transform);
                motion.carry_hit(&mut state.hit);
                let support =
                    motion.in_character(&self.body.world).map(|motion| state.support.displaced(&motion));
                state.support = support.filter(are_finite).unwrap_or(state.support);
            }
        }
    }

    pub(in crate::constraints) fn shift_origin(&mut self, origin: Vec3) {
        let shift = |point: &mut Vector| *point = *point - Vector::from(origin);
        if self.body.has_history > 0.0 {
            shift(&mut self.body.world.translation);
        }
        for (FootState { hit, .. }, inputs) in self.states.iter_mut().zip(&mut self.inputs) {
            if hit.normal != Vector::default() {
                shift(&mut hit.point);
                if hit.ahead != NO_POINT {
                    shift(&mut hit.ahead);
                }
            }
            if inputs.transform == Affine3A::IDENTITY {
                // The host may give no transform for this platform, or it may have stood at the old origin. As a
                // new platform, it takes the next hit's transform without moving the foot.
                inputs.platform = 0;
            } else {
                inputs.transform.translation -= Vec3A::from(origin);
            }
        }
    }

    pub(in crate::constraints) fn write(&self, writer: &mut Writer) {
        writer.put(&self.body);
        let inputs =
            self.inputs.iter().map(|inputs| Some(inputs).filter(|&inputs| *inputs != FootInputs::NONE));
        writer.put_list(self.states.iter().zip(inputs));
    }

    pub(in crate::constraints) fn read(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let (body, mut count): (BodyState, _) = (reader.take()?, 0);
        reader.take_list((usize::MAX, "leg"), |leg, (state, inputs): (FootState, Option<FootInputs>)| {
            let inputs = inputs.unwrap_or(FootInputs::NONE);
            count += 1;
            if !is_dry_run && leg < self.states.len() {
                (self.body, self.states[leg], self.inputs[leg]) = (body, state, inputs);
            }
            let is_valid = are_finite(&body)
                && are_finite(&state)
                && inputs.fed.is_finite()
                && inputs.transform.is_finite();
            if is_valid { Ok(()) } else { Err(Reader::DAMAGED) }
        })?;
        require(count == self.states.len(), "the saved state", "from a stack with the same number of legs")
    }
}

impl GroundHit {
    #[inline(always)]
    fn check(&self) -> Result<()> {
        let points = [self.position, self.normal, self.ahead.unwrap_or_default()];
        require_finite(points.iter().all(|&point| Vec3A::from(point).is_finite()), "a ground hit")?;
        let square = self.normal.length_squared();
        require(square > 0.0 && square.is_finite(), "the ground's normal", "of non-zero length")?;
        require_non_negative(self.age.into(), "the age of a hit")?;
        if affine::are_equal(&self.platform_transform, &Affine3A::IDENTITY) {
            Ok(())
        } else {
            check_platform(&self.platform_transform)
        }
    }
}

fn check_platform(transform: &Affine3A) -> Result<()> {
    require_finite(transform.is_finite(), "a platform's transform")?;
    let flat =
        Error::InvalidArgument { what: "a platform's transform", expected: "one that can be inverted" };
    affine::invert(transform).filter(Affine3A::is_finite).map(drop).ok_or(flat)
}

/// How far a platform has moved each point, as a function of the point's place relative to the platform's old origin.
/// That form stays precise far from the world's origin.
struct PlatformMotion {
    origin: Vector,
    displacement: Affine,
}

impl PlatformMotion {
    fn between(from: &Affine3A, to: &Affine3A) -> Self {
        let inverse = Affine::from(affine::invert(from).unwrap_or_default());
        let (from, to) = (Affine::from(*from), Affine::from(*to));
        let change = Affine { x: to.x - from.x, y: to.y - from.y, z: to.z - from.z, ..to };
        let [x, y, z] = [inverse.x, inverse.y, inverse.z].map(|axis| change.vector(axis));
        Self {
            origin: from.translation,
            displacement: Affine { x, y, z, translation: to.translation - from.translation },
        }
    }

    fn carry_hit(&self, hit: &mut PendingHit) {
        let carried = |point: Vector| point + self.displacement.point(point - self.origin);
        let moved = PendingHit {
            point: carried(hit.point),
            normal: hit.normal + self.displacement.vector(hit.normal),
            ahead: if hit.ahead == NO_POINT { NO_POINT } else { carried(hit.ahead) },
        };
        *hit = if are_finite(&moved) { moved } else { PendingHit::default() };
    }

    /// The displacement of points in the character space of `world`.
    fn in_character(&self, world: &Affine) -> Option<Affine> {
        let [x, y, z] = [world.x, world.y, world.z].map(|axis| Vec3::from(axis).into());
        let inverse = Affine::from(affine::invert(&Affine3A::from_cols(x, y, z, Default::default()))?);
        let [x, y, z] =
            [world.x, world.y, world.z].map(|axis| inverse.vector(self.displacement.vector(axis)));
        Some(Affine {
            x,
            y,
            z,
            translation: inverse.vector(self.displacement.point(world.translation - self.origin)),
        })
    }
}
