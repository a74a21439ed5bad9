//! One chain's work in a solve: merging its goals, and calling the solver.

use super::arbiter::Claim;
use super::pass::PassGoal;
use super::plan::{ChainKey, Freedom, PlannedTask};
use super::{ChainRequest, GoalKind, GoalSource, Sight};
use crate::asset::Skeleton;
use crate::ik::chain::{ChainAim, PoseChain};
use crate::ik::effector::EffectorMove;
use crate::ik::ray::Ray;
use crate::ik::reach::Span;
use crate::ik::state::ChainMemory;
use crate::ik::{Chain, Method, Outcome};
use crate::math::{affine, quat, rotation};
use glam::{Affine3A, Quat, Vec3};
use std::ops::Range;

/// A [`PlannedTask`] during the general pass.
#[derive(Clone, Debug)]
pub(super) struct Task {
    pub(super) key: ChainKey,
    /// The places of its goals in the plan's order.
    pub(super) members: Range<usize>,
    /// For an orientation, the position task whose effector it keeps in place.
    pub(super) holds: Option<usize>,
    pub(super) moved_root: usize,
    /// The end joint in character space after the task; `None` if no goal was active.
    pub(super) end: Option<Affine3A>,
    pub(super) merged: MergedGoal,
    pub(super) outcome: (Outcome, u32),
    /// It has been solved a second time in this solve.
    pub(super) is_restored: bool,
}

impl Task {
    pub(super) fn new(key: ChainKey, planned: &PlannedTask) -> Self {
        Self {
            key,
            members: planned.places(),
            holds: planned.holds.map(usize::from),
            moved_root: planned.moved_root.into(),
            end: None,
            merged: MergedGoal::none(key),
            outcome: (Outcome::Reached, 0),
            is_restored: false,
        }
    }

    /// Whether solving this can move what the other controls.
    pub(super) fn disturbs(&self, other: &Self, skeleton: &Skeleton) -> bool {
        self.key.disturbs(self.moved_root, &other.key, skeleton)
    }
}

/// A chain's goals merged into one. Vectors are in character space, unless stated otherwise.
#[derive(Clone, Copy, Debug)]
pub(super) struct MergedGoal {
    /// The sum of the goals' shares, at most 1.
    pub(super) weight: f32,
    pub(super) tuning: Chain,
    /// In the end joint's space.
    pub(super) offset: Vec3,
    /// Its length is its weight.
    pub(super) pole: Vec3,
    /// The translation or the rotation vector.
    pub(super) correction: Vec3,
    /// Where the effector should be, or what it should point at.
    pub(super) position: Vec3,
    pub(super) orientation: Quat,
    pub(super) sight: Sight,
    /// The distance from the eye to the aim point.
    pub(super) distance: f32,
    /// See [`EffectorMove::eases_extension`].
    eases_extension: bool,
}

/// The point that an orientation keeps in place.
pub(super) struct HeldEffector {
    pub(super) span: Span,
    pub(super) merged: MergedGoal,
}

impl MergedGoal {
    pub(super) fn none(key: ChainKey) -> Self {
        let (zero, sight) = (Vec3::ZERO, Sight::new(Vec3::Z));
        let (tuning, orientation) = (Chain::new(key.end()), Quat::IDENTITY);
        Self {
            weight: 0.0,
            tuning,
            offset: zero,
            pole: zero,
            correction: zero,
            position: zero,
            orientation,
            sight,
            distance: 1.0,
            eases_extension: false,
        }
    }

    /// Blends the goals' settings by their shares, so that none of them jumps. The pulls are merged
    /// elsewhere. Pole directions are measured from `root`.
    #[inline]
    pub(super) fn merge(&mut self, claims: &[Claim], entries: &[PassGoal], root: Vec3, end: &Affine3A) {
        let mut total = 0.0;
        (self.pole, self.eases_extension) = (Vec3::ZERO, false);
        for claim in claims.iter().filter(|claim| claim.share > 0.0) {
            let PassGoal { goal, resolved, .. } = &entries[claim.entry];
            total += claim.share;
            self.eases_extension |= !matches!(claim.source, GoalSource::Foot(_));
            let part = if total == claim.share { 1.0 } else { claim.share / total };
            if part == 1.0 {
                (self.tuning, self.offset) = (goal.chain, goal.offset);
            } else {
                self.offset = self.offset.lerp(goal.offset, part);
                self.tuning = self.tuning.mixed(&goal.chain, part);
            }
            let mut viewpoint = root;
            if let GoalKind::Aim(sight) = &goal.kind {
                viewpoint = affine::point(end, goal.offset.into()).into();
                let distance = if goal.is_additive {
                    FAR
                } else {
                    viewpoint.distance(resolved.aim_point(sight, viewpoint))
                };
                self.merge_sight(sight, distance, claim.is_additive, part);
            }
            if let Some(pole) = resolved.pole {
                self.pole += pole.seen_from(viewpoint).normalize_or_zero() * claim.share;
            }
        }
        self.weight = total.min(1.0);
    }

    fn merge_sight(&mut self, sight: &Sight, distance: f32, is_additive: bool, part: f32) {
        let sum: f32 = sight.spread.iter().sum();
        let links =
            (0..Sight::MOST_SHARES).map(|link| if sum > 0.0 { sight.spread[link] / sum } else { 0.0 });
        let merged = &mut self.sight;
        let mix = |from: f32, to: f32| if part == 1.0 { to } else { from + (to - from) * part };
        merged.spread.iter_mut().zip(links).for_each(|(merged, share)| *merged = mix(*merged, share));
        merged.forward = merged.forward.lerp(sight.forward.normalize(), part);
        merged.up = merged.up.lerp(sight.up.normalize_or_zero(), part);
        merged.max_angle = mix(merged.max_angle, sight.max_angle.min(std::f32::consts::PI));
        // Blend the inverse distance, since parallax from the eye's own movement scales with it. An additive
        // aim, such as recoil, has no parallax.
        let nearness = if is_additive { 1.0 / FAR } else { 1.0 / distance.max(1e-4) };
        self.distance = 1.0 / mix(1.0 / self.distance, nearness);
    }

    /// Sets the effector's target from the end joint's current transform and a correction.
    #[inline]
    pub(super) fn correct(&mut self, freedom: Freedom, end: &Affine3A, correction: Vec3) {
        self.correction = correction;
        match freedom {
            Freedom::Position => self.position = self.effector(end) + correction,
            Freedom::Orientation => {
                self.orientation = quat::mul(rotation::from_vector(correction), rotation::of_matrix(end));
            }
            Freedom::Aim => {
                let ray = self.ray().transformed(end);
                self.position = ray.origin
                    + quat::rotate(rotation::from_vector(correction), ray.direction) * self.distance;
            }
        }
    }

    #[inline]
    pub(super) fn effector(&self, end: &Affine3A) -> Vec3 {
        affine::point(end, self.offset.into()).into()
    }

    pub(super) fn ray(&self) -> Ray {
        Ray { origin: self.offset, direction: self.sight.forward }
    }

    /// A copy without the settings that would move a chain whose effector is already on target.
    pub(super) fn neutral(&self) -> Self {
        let tuning = Chain { softness: 0.0, max_stretch: 1.0, ..self.tuning };
        let sight = Sight { max_angle: std::f32::consts::PI, ..self.sight };
        Self { weight: 0.0, pole: Vec3::ZERO, tuning, sight, eases_extension: false, ..*self }
    }

    #[inline]
    fn pole_and_weight(&self) -> Option<(Vec3, f32)> {
        // A unit vector's length may round to just under one.
        (self.pole != Vec3::ZERO).then(|| (self.pole, (self.pole.length() * 1.000_001).min(1.0)))
    }

    fn as_move<'a>(&self, span: Span, chain: &PoseChain, skeleton: &'a Skeleton) -> EffectorMove<'a, f32> {
        EffectorMove {
            skeleton,
            span,
            tuning: (&self.tuning).into(),
            max_iterations: self.tuning.max_iterations,
            offset: (self.offset != Vec3::ZERO).then(|| self.offset.into()),
            target: chain.point_to_chain(self.position),
            weight: self.weight,
            pole: self.pole_and_weight().map(|(pole, weight)| (chain.vector_to_chain(pole), weight)),
            hold_weight: None,
            eases_extension: self.eases_extension,
        }
    }

    /// With `hold`, `memory` is that of the chain that is held.
    pub(super) fn solve(
        &self,
        key: ChainKey,
        hold: Option<&HeldEffector>,
        (chain, memory): (&mut PoseChain, &mut ChainMemory),
        skeleton: &Skeleton,
    ) -> (Outcome, u32) {
        let weight = self.weight;
        match key.freedom {
            Freedom::Position => chain.move_effector(&self.as_move(key.span, chain, skeleton), memory),
            Freedom::Orientation => {
                let hold = hold
                    .map(|hold| hold.merged.as_move(hold.span, chain, skeleton).held(&chain.links(), weight));
                (chain.turn_effector(self.orientation, weight, hold.as_ref().zip(Some(memory))), 1)
            }
            Freedom::Aim => {
                let Sight { up, max_angle, ref spread, .. } = self.sight;
                let up = self.pole_and_weight().map(|(pole, weight)| (up, pole, weight));
                let (ray, turn, distance) = (self.ray(), self.correction, self.distance);
                let aim = ChainAim { ray, turn, vertical: Vec3::Y, distance, max_angle, spread, weight, up };
                (chain.aim(&aim, memory), 1)
            }
        }
    }

    /// For a host's solver. `to_model` leads from character space.
    pub(super) fn request(&self, key: ChainKey, skeleton: &Skeleton, to_model: &Affine3A) -> ChainRequest {
        let Span { root, end, mid_link, links, method } = key.span;
        let mid = skeleton.lineage(end).nth(links - 1 - mid_link).filter(|_| method == Method::TwoBone);
        let pole = Vec3::from(affine::vector(to_model, self.pole.into())).normalize_or_zero();
        ChainRequest {
            key,
            chain: Chain { root: Some(root), mid, end, method, ..self.tuning },
            offset: self.offset,
            position: affine::point(to_model, self.position.into()).into(),
            orientation: quat::mul(rotation::of_matrix(to_model), self.orientation),
            forward: self.sight.forward,
            pole: pole * self.pole_and_weight().map_or(0.0, |(_, weight)| weight),
            weight: self.weight,
        }
    }
}

/// The distance in metres to an additive aim's target: far enough for the eye's movement to be negligible.
const FAR: f32 = 1000.0;
