//! Aim IK: points an axis of the end joint at a target, with the rotation distributed along the chain.

use super::chain::Links;
use super::swivel::swivel;
use super::{ANGULAR_TOLERANCE, Outcome};
use crate::error::{Result, require, require_finite, require_non_negative};
use crate::math::{affine, quat, rotation};
use glam::{Affine3A, Vec3};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ray {
    pub(crate) origin: Vec3,
    pub(crate) direction: Vec3,
}

impl Ray {
    #[inline]
    pub(crate) fn transformed(self, matrix: &Affine3A) -> Self {
        let direction = Vec3::from(affine::vector(matrix, self.direction.into())).normalize_or_zero();
        Self { origin: affine::point(matrix, self.origin.into()).into(), direction }
    }

    /// The rotation vector that would point it at a place, if its origin stayed.
    #[inline]
    pub(crate) fn turn_to(self, target: Vec3, tie: Vec3) -> Vec3 {
        rotation::to_vector(rotation::arc(self.direction, target - self.origin, tie))
    }

    /// The distance and the angle by which it misses a point.
    pub(crate) fn miss(self, target: Vec3) -> (f32, f32) {
        let to_target = target - self.origin;
        let beside = to_target - self.direction * self.direction.dot(to_target).max(0.0);
        (beside.length(), rotation::angle_between(self.direction, to_target))
    }
}

/// An aim to solve. Vectors are in target space, unless stated otherwise.
pub(crate) struct AimRequest<'a> {
    /// In the end joint's space.
    pub(crate) ray: Ray,
    /// How the ray should turn, as a rotation vector with the weight already in it.
    pub(crate) turn: Vec3,
    /// The distance to the point that the rotated ray should hit.
    pub(crate) distance: f32,
    pub(crate) max_angle: f32,
    /// Each link's share of the turn, from the root. Equal shares if none is positive.
    pub(crate) spread: &'a [f32],
    pub(crate) weight: f32,
    /// An axis of the end joint, the direction to roll it towards, and the weight of that roll.
    pub(crate) up: Option<(Vec3, Vec3, f32)>,
}

/// Checks a caller's aim. `up` is given only if it is used.
pub(crate) fn check(forward: Vec3, up: Option<Vec3>, max_angle: f32, spread: &[f32]) -> Result<()> {
    require_finite(forward.is_finite() && up.is_none_or(Vec3::is_finite), "an aim's axes")?;
    require(forward.try_normalize().is_some(), "an aim's forward axis", "of non-zero length")?;
    let is_across = |up: Vec3| up.normalize_or_zero().cross(forward.normalize()).length() > 1e-3;
    require(up.is_none_or(is_across), "an aim's up axis", "at an angle to its forward axis")?;
    require_non_negative(max_angle.into(), "an aim's limit")?;
    spread.iter().try_for_each(|&share| require_non_negative(share.into(), "a share of an aim"))
}

/// The ray in chain space.
fn ray_in_chain_space(links: &Links, ray: Ray) -> Ray {
    Ray { origin: links.effector(ray.origin), direction: links.end_vector(ray.direction).normalize_or_zero() }
}

/// The ray in the space of the targets.
pub(super) fn ray_in_target_space(links: &Links, ray: Ray) -> Ray {
    let direction = links.vector_from_chain(links.end_vector(ray.direction)).normalize_or_zero();
    Ray { origin: links.point_from_chain(links.effector(ray.origin)), direction }
}

pub(crate) fn solve(links: &mut Links, aim: &AimRequest) -> Outcome {
    let animated = ray_in_target_space(links, aim.ray);
    if animated.direction == Vec3::ZERO || !aim.distance.is_normal() {
        return Outcome::Degenerate;
    }
    let has_limit = aim.max_angle < std::f32::consts::PI;
    let turn = if has_limit { aim.turn.clamp_length_max(aim.max_angle) } else { aim.turn };
    let target =
        animated.origin + quat::rotate(rotation::from_vector(turn), animated.direction) * aim.distance;
    let (target, animated) = (links.point_to_chain(target), ray_in_chain_space(links, aim.ray));

    let is_even = aim.spread.iter().all(|&share| share <= 0.0);
    let share = |index: usize| if is_even { 1.0 } else { aim.spread.get(index).copied().unwrap_or(0.0) };
    let count = links.links.len();
    let turning = (0..count).filter(|&index| share(index) > 0.0);
    let Some(last) = turning.clone().next_back() else { return Outcome::Degenerate };
    links.engage_limits(turning.clone(), aim.weight);

    let mut remaining = quat::rotate(links.space_rotation().conjugate(), turn);
    for index in turning.clone().filter(|&index| index != last) {
        let before = links.links[index].frame;
        let mut part = remaining * (share(index) / (index..count).map(share).sum::<f32>());
        links.turn(index, rotation::from_vector(part));
        let was_limited = links.clamp(index);
        links.place_from(index);
        if was_limited {
            part = rotation::difference(before, links.links[index].frame);
        }
        remaining -= part;
    }
    links.turn(last, rotation::from_vector(remaining));
    links.place_from(last);
    point_exactly(links, last, aim, target);

    let mut is_limited = turn != aim.turn;
    if has_limit {
        // The origin has moved, so a near target can take more than the turn that was allowed.
        let total = animated.turn_to(animated.origin + ray_in_chain_space(links, aim.ray).direction, turn);
        if total.length() > aim.max_angle {
            links.turn(last, rotation::from_vector(total.clamp_length_max(aim.max_angle) - total));
            is_limited |= total.length() > aim.max_angle + ANGULAR_TOLERANCE;
        }
    }
    links.clamp(last);
    links.place_from(last);

    let ray = ray_in_chain_space(links, aim.ray);
    let is_on_target = ray.direction.distance((target - ray.origin).normalize_or_zero()) <= ANGULAR_TOLERANCE;
    match (is_on_target, is_limited) {
        (true, false) => Outcome::Reached,
        (false, false) if !links.was_limited => Outcome::Unreachable,
        _ => Outcome::Limited,
    }
}

/// Turns one link so that the ray meets the target, then rolls it about the line to the target.
fn point_exactly(links: &mut Links, index: usize, aim: &AimRequest, target: Vec3) {
    let (pivot, ray) = (links.links[index].position, ray_in_chain_space(links, aim.ray));
    let (to_origin, to_target) = (ray.origin - pivot, target - pivot);
    // The point of the ray that is as far from the pivot as the target is.
    let ahead = to_origin.dot(ray.direction);
    let along =
        (ahead * ahead + to_target.length_squared() - to_origin.length_squared()).max(0.0).sqrt() - ahead;
    let mut turn = rotation::arc(to_origin + ray.direction * along.max(0.0), to_target, Vec3::ZERO);
    if let (Some((axis, up, weight)), Some(line)) = (aim.up, to_target.try_normalize()) {
        let (axis, up) = (quat::rotate(turn, links.end_vector(axis)), links.vector_to_chain(up));
        turn = quat::mul(swivel(line, axis, up, weight, &mut links.memory(index).swivel), turn);
    }
    links.turn(index, turn);
    links.place_from(index);
}
