//! Merges the goals of one chain into one correction.
//!
//! Priority levels are applied from the lowest up, each blending the result towards its own targets by its
//! total weight. So a level keeps only the weight that the higher ones leave, and a region goal is tested
//! against the result of the lower ones.

use super::{Freedom, GoalSource, Name};
use crate::math::{quat, rotation};
use glam::Vec3;

/// A region that is missed by this many metres or radians has full influence on the pole and the chain
/// settings.
const FULL_MISS: f32 = 0.1;

/// One goal's input to the arbitration of its chain.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Claim {
    /// The goal.
    pub source: GoalSource,
    /// Its label.
    pub label: Name,
    /// Its priority.
    pub priority: i32,
    /// Whether the goal is additive.
    pub is_additive: bool,
    /// Whether the target is a region. If so, `pull` is zero while the effector is inside it.
    pub is_region: bool,
    /// Its weight now, after fades, tags and suppression.
    pub weight: f32,
    /// Its maximum weight.
    pub max_weight: f32,
    /// The correction that it would make alone at full weight, in character space: a translation in metres,
    /// or a rotation vector.
    pub pull: Vec3,
    /// The weight that arbitration gives it.
    pub share: f32,
    /// The goal's place in the plan's order.
    pub(super) entry: usize,
}

impl Claim {
    pub(super) const NONE: Self = Self {
        source: GoalSource::Pelvis,
        label: Name::NONE,
        priority: 0,
        is_additive: false,
        is_region: false,
        weight: 0.0,
        max_weight: 0.0,
        pull: Vec3::ZERO,
        share: 0.0,
        entry: 0,
    };
}

/// A correction's absolute and additive parts, both translations or both rotation vectors.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Correction {
    pub(super) absolute: Vec3,
    pub(super) on_top: Vec3,
}

impl Correction {
    #[inline]
    pub(super) fn whole(self, freedom: Freedom) -> Vec3 {
        then(self.absolute, self.on_top, freedom)
    }

    /// Sums the claims by the shares that a host's arbiter set. Negative or non-finite shares become zero.
    pub(super) fn of_shares(claims: &mut [Claim]) -> Self {
        let mut correction = Self::default();
        for claim in claims {
            claim.share = if claim.share.is_finite() { claim.share.max(0.0) } else { 0.0 };
            *if claim.is_additive { &mut correction.on_top } else { &mut correction.absolute } +=
                claim.pull * claim.share;
        }
        correction
    }
}

/// Composes two corrections.
#[inline]
pub(super) fn then(first: Vec3, second: Vec3, freedom: Freedom) -> Vec3 {
    if freedom == Freedom::Position || first == Vec3::ZERO || second == Vec3::ZERO {
        return first + second;
    }
    let both = rotation::to_vector(quat::mul(rotation::from_vector(second), rotation::from_vector(first)));
    rotation::unwrap(both, first + second, std::f32::consts::TAU)
}

/// `claims` are sorted by descending priority. `region_pull` gives a region's pull after a correction.
#[inline]
pub(super) fn arbitrate(
    claims: &mut [Claim],
    freedom: Freedom,
    mut region_pull: impl FnMut(&Claim, Vec3) -> Vec3,
) -> Correction {
    let (mut correction, mut end) = (Correction::default(), claims.len());
    while end > 0 {
        let priority = claims[end - 1].priority;
        let start = claims[..end].iter().rposition(|claim| claim.priority != priority).map_or(0, |at| at + 1);
        let (level, lower) = claims[start..].split_at_mut(end - start);
        let points = draw_to_points(level, lower, &mut correction);
        if level.iter().any(|claim| claim.is_region) {
            let so_far = correction.whole(freedom);
            level
                .iter_mut()
                .filter(|claim| claim.is_region)
                .for_each(|claim| claim.pull = region_pull(claim, so_far));
            correction.on_top = then(correction.on_top, draw_into_regions(level, points), freedom);
        }
        for claim in level.iter_mut().filter(|claim| claim.is_additive) {
            claim.share = claim.weight;
            correction.on_top += claim.pull * claim.weight;
        }
        end = start;
    }
    correction
}

/// Blends in the level's point goals, and returns their total weight.
#[inline]
fn draw_to_points(level: &mut [Claim], lower: &mut [Claim], correction: &mut Correction) -> f32 {
    let is_point = |claim: &Claim| !claim.is_additive && !claim.is_region;
    let (mut total, mut caps) = (0.0, 0.0);
    for claim in level.iter().filter(|claim| is_point(claim)) {
        total += claim.weight;
        caps += claim.weight * claim.max_weight;
    }
    if total == 0.0 {
        return 0.0;
    }
    let (covered, factor) =
        if total * total <= caps { (total, 1.0) } else { (caps / total, caps / (total * total)) };
    let left = (1.0 - covered).max(0.0);
    lower.iter_mut().for_each(|claim| claim.share *= left);
    correction.absolute *= left;
    correction.on_top *= left;
    for claim in level.iter_mut().filter(|claim| is_point(claim)) {
        claim.share = claim.weight * factor;
        correction.absolute += claim.pull * claim.share;
    }
    total
}

/// Averages the regions with each other and with the points, weighting each by how far it is missed.
fn draw_into_regions(level: &mut [Claim], points: f32) -> Vec3 {
    let (mut misses, mut squares, mut caps) = (0.0, 0.0, 0.0);
    for claim in level.iter().filter(|claim| claim.is_region) {
        let miss = claim.pull.length();
        misses += claim.weight * miss;
        squares += claim.weight * miss * miss;
        caps += claim.weight * miss * claim.max_weight;
    }
    if !f32::is_normal(squares) {
        return Vec3::ZERO;
    }
    // The sum of the weights when all are missed equally; a satisfied region adds nothing to it.
    let total = misses * (misses / squares);
    let factor = (1.0 / (total + points)).min(caps / (misses * total)).min(1.0);
    let mut pull = Vec3::ZERO;
    for claim in level.iter_mut().filter(|claim| claim.is_region) {
        claim.share = claim.weight * factor * rotation::smooth_step(0.0, FULL_MISS, claim.pull.length());
        pull += claim.pull * (claim.weight * factor);
    }
    pull
}
