//! The solvers as standalone calls on a pose.

use super::aim::{self, YawPitchLimits};
use super::chain::{ChainAim, PoseChain};
use super::effector::EffectorMove;
use super::ray::Ray;
use super::reach::{Chain, Pole, Span};
use super::state::{ChainMemory, LimitMemories};
use super::{Limits, Outcome, Solution, SolverState, TOLERANCE, two_bone_fast_path};
use crate::error::{Result, require, require_finite, require_fraction, require_non_negative};
use crate::math::rotation::{self, LONGEST_TURN};
use crate::math::spatial::Vector;
use crate::math::{affine, quat};
use crate::pose::Pose;
use glam::{Affine3A, Quat, Vec3};
use std::f32::consts::PI;

/// The inputs of a solve besides its target.
#[derive(Debug)]
#[non_exhaustive]
pub struct SolveOptions<'a> {
    /// The host's transform of the character. With it, targets and residuals are in the host's world.
    /// Without it, targets are in model space and residuals in metres.
    pub world: Option<Affine3A>,
    /// Joint limits to keep within.
    pub limits: Option<&'a Limits>,
    /// Keeps solves from flipping between frames. Speed limits need it.
    pub state: Option<&'a mut SolverState>,
    /// The time since the last solve with this state, for speed limits and smooth crossings of a limit.
    pub delta_seconds: f64,
    /// How near counts as reached, in metres after placement.
    pub tolerance: f32,
}

impl Default for SolveOptions<'_> {
    fn default() -> Self {
        Self { world: None, limits: None, state: None, delta_seconds: 0.0, tolerance: TOLERANCE }
    }
}

impl SolveOptions<'_> {
    /// Checks the options, and resets the state if the pose has jumped.
    #[inline(always)]
    pub(super) fn prepare(&mut self, pose: &Pose) -> Result<()> {
        require_non_negative(self.delta_seconds, "the time step")?;
        require_non_negative(self.tolerance.into(), "the tolerance")?;
        require_finite(self.world.is_none_or(|world| world.is_finite()), "the world transform")?;
        self.limits.map(|limits| limits.require_fit(pose.rig())).transpose()?;
        self.state.as_mut().map_or(Ok(()), |state| state.follow(pose))
    }
}

/// Moves an effector to a position, by two-bone IK, CCD or FABRIK.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reach {
    /// The joints that move, and the method.
    pub chain: Chain,
    /// Where the effector should be.
    pub target: Vec3,
    /// The effector, in the end joint's space.
    pub offset: Vec3,
    /// From 0 to 1: the blend from the animated effector to the target.
    pub weight: f32,
    /// What the bend should face. Without one, a bent limb keeps its plane.
    pub pole: Option<Pole>,
    /// The orientation that the end joint should have. Without one, it keeps its local rotation.
    pub orientation: Option<Quat>,
    /// From 0 to 1; multiplies `weight` for the orientation.
    pub orientation_weight: f32,
}

/// Points an axis of a joint at a place.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Aim<'a> {
    /// The joint that aims, and the highest joint that shares the rotation. The chain's method and other
    /// settings are ignored.
    pub chain: Chain,
    /// The place to point at.
    pub target: Vec3,
    /// The axis that points, in the end joint's space.
    pub forward: Vec3,
    /// The eye, in the end joint's space.
    pub origin: Vec3,
    /// From 0 to 1: the fraction of the angle to apply.
    pub weight: f32,
    /// The most that the axis may turn from its animated direction, in radians; π or more for no limit.
    pub max_angle: f32,
    /// Each joint's share of the turn, from the root to the end. Empty for equal shares.
    pub spread: &'a [f32],
    /// The axis, in the end joint's space, that is rolled towards `pole`.
    pub up: Vec3,
    /// The up reference. Without it, the joint does not roll.
    pub pole: Option<Pole>,
}

impl Reach {
    /// A reach at full weight.
    pub const fn new(chain: Chain, target: Vec3) -> Self {
        Self {
            chain,
            target,
            offset: Vec3::ZERO,
            weight: 1.0,
            pole: None,
            orientation: None,
            orientation_weight: 1.0,
        }
    }

    /// Solves the chain, starting from its animated transforms.
    #[inline(always)]
    pub fn solve(&self, pose: &mut Pose, mut options: SolveOptions) -> Result<Solution> {
        if options.state.is_none()
            && options.prepare(pose).is_ok()
            && let Some(solution) = two_bone_fast_path::solve(self, pose, &options)
        {
            return Ok(solution);
        }
        self.solve_in_general(pose, options)
    }

    #[inline(never)]
    fn solve_in_general(&self, pose: &mut Pose, mut options: SolveOptions) -> Result<Solution> {
        let span = self.chain.span(pose.rig().skeleton())?;
        require_finite(self.target.is_finite() && self.offset.is_finite(), "the target and offset")?;
        require_finite(self.pole.is_none_or(|pole| pole.vector().is_finite()), "the pole")?;
        require_fraction(self.weight, "the weight")?;
        require_fraction(self.orientation_weight, "the orientation's weight")?;
        let orientation =
            self.orientation.map(|wanted| quat::checked(wanted, "the orientation")).transpose()?;
        options.prepare(pose)?;
        let solve = |chain: &mut PoseChain, pose: &Pose, memory: &mut Memory| {
            self.run(chain, pose, span, orientation, memory)
        };
        // Limbs that share a root, such as a chest, differ in their next joint.
        let key =
            pose.rig().skeleton().lineage(span.end).take(span.links.max(2) - 1).last().unwrap_or(span.end);
        let measure = |end: &Affine3A, to_metres: &Affine3A| {
            let miss = affine::point(end, self.offset.into()) - glam::Vec3A::from(self.target);
            let angle = |wanted| rotation::difference(rotation::of_matrix(end), wanted).length();
            (Vec3::from(affine::vector(to_metres, miss)).length(), orientation.map_or(0.0, angle))
        };
        Ok(on_pose(pose, (span, key), self.weight, options, solve, measure))
    }

    #[inline]
    fn run(
        &self,
        chain: &mut PoseChain,
        pose: &Pose,
        span: Span,
        orientation: Option<Quat>,
        (memory, last_turn): &mut Memory,
    ) -> (Outcome, u32) {
        let (weight, offset) = (self.weight, (self.offset != Vec3::ZERO).then(|| self.offset.into()));
        let mut target = chain.point_to_chain(self.target);
        if weight < 1.0 {
            target = chain.links().effector(offset).lerp(target, weight);
        }
        let pole = self.pole.map(|pole| match pole {
            Pole::Point(point) => (chain.point_to_chain(point) - chain.links().position(0), weight),
            Pole::Direction(direction) => (chain.vector_to_chain(direction), weight),
        });
        let step = EffectorMove {
            skeleton: pose.rig().skeleton(),
            span,
            tuning: (&self.chain).into(),
            max_iterations: self.chain.max_iterations,
            offset,
            target,
            weight,
            pole,
            hold_weight: None,
            eases_extension: true,
        };
        let (outcome, iterations) = chain.move_effector(&step, memory);
        let Some(orientation) = orientation.filter(|_| self.orientation_weight > 0.0) else {
            return (outcome, iterations);
        };
        let (now, weight) = (chain.end_orientation(), weight * self.orientation_weight);
        *last_turn = Vector::from(rotation::difference(now, orientation)).unwrapped(*last_turn, LONGEST_TURN);
        let wanted = quat::mul(rotation::from_vector((*last_turn * weight).into()), now);
        let hold = offset.map(|_| EffectorMove {
            target: chain.links().effector(offset).lerp(target, self.orientation_weight),
            pole: pole.map(|(pole, _)| (pole, weight * weight)),
            weight,
            hold_weight: Some(weight),
            ..step
        });
        let turned = chain.turn_effector(wanted, weight, hold.as_ref().zip(Some(memory)));
        let links = chain.links();
        let worst = [outcome, turned].into_iter().rfind(|&outcome| outcome != Outcome::Reached);
        (
            if links.is_near(links.effector(offset), target) {
                turned
            } else {
                worst.unwrap_or(Outcome::Limited)
            },
            iterations,
        )
    }
}

impl Aim<'_> {
    /// An aim at full weight, with no limit.
    pub const fn new(chain: Chain, forward: Vec3, target: Vec3) -> Self {
        let origin = Vec3::ZERO;
        Self {
            chain,
            target,
            forward,
            origin,
            weight: 1.0,
            max_angle: PI,
            spread: &[],
            up: Vec3::Y,
            pole: None,
        }
    }

    /// Solves the chain, starting from its animated transforms.
    pub fn solve(&self, pose: &mut Pose, mut options: SolveOptions) -> Result<Solution> {
        let span = self.chain.aim_span(pose.rig().skeleton())?;
        require_finite(self.target.is_finite() && self.origin.is_finite(), "the target and origin")?;
        require_finite(self.pole.is_none_or(|pole| pole.vector().is_finite()), "the pole")?;
        require_fraction(self.weight, "the weight")?;
        aim::check(self.forward, self.pole.map(|_| self.up), &[self.max_angle], self.spread)?;
        let is_spread_whole = self.spread.is_empty() || self.spread.len() == span.links;
        require(is_spread_whole, "the spread", "empty, or one share for each joint of the chain")?;
        options.prepare(pose)?;
        let ray = Ray { origin: self.origin, direction: self.forward };
        let vertical = match options.world {
            Some(world) => world.y_axis,
            None => affine::invert(&pose.rig().placement()).unwrap_or_default().y_axis,
        };
        let solve = |chain: &mut PoseChain, _: &Pose, (memory, last_turn): &mut Memory| {
            let (now, weight) = (chain.sight_line(ray), self.weight);
            let directions = [now.direction, self.target - now.origin, vertical.into()];
            let directions = directions.map(|direction| direction.normalize_or_zero().into());
            let look =
                aim::look(directions, YawPitchLimits { yaw: PI, pitch: PI }, (last_turn.y, LONGEST_TURN));
            last_turn.y = look.yaw;
            let aim = ChainAim {
                ray,
                turn: (look.turn * weight).into(),
                vertical: directions[2].into(),
                distance: now.origin.distance(self.target),
                max_angle: self.max_angle,
                spread: self.spread,
                weight,
                up: self.pole.map(|pole| (self.up, pole.seen_from(now.origin), weight)),
            };
            (chain.aim(&aim, memory), 1)
        };
        let measure = |end: &Affine3A, to_metres: &Affine3A| {
            let target = affine::point(to_metres, self.target.into()).into();
            ray.transformed(&affine::mul(to_metres, end)).miss(target)
        };
        Ok(on_pose(pose, (span, span.end), self.weight, options, solve, measure))
    }
}

/// What a [`SolverState`] holds for one chain: the solver's memory, and the turn last asked of the end joint.
type Memory = (ChainMemory, Vector);

/// Runs a solver on a chain of the pose. `measure` gets the end joint's transform in the space of the
/// targets, and the transform from there to that of the residuals.
#[inline(always)]
fn on_pose(
    pose: &mut Pose,
    (span, key): (Span, usize),
    weight: f32,
    options: SolveOptions,
    solve: impl FnOnce(&mut PoseChain, &Pose, &mut Memory) -> (Outcome, u32),
    measure: impl FnOnce(&Affine3A, &Affine3A) -> (f32, f32),
) -> Solution {
    let SolveOptions { world, limits, state, delta_seconds, tolerance } = options;
    let placement = pose.rig().placement();
    let parent =
        pose.rig().skeleton().parent(span.root).map_or(Affine3A::IDENTITY, |parent| pose.model(parent));
    let (space, to_residuals, tolerance) = match world {
        Some(world) => {
            let space = affine::mul(&affine::mul(&world, &placement), &parent);
            (space, Affine3A::IDENTITY, tolerance * affine::largest_scale(&world))
        }
        None => (parent, placement, tolerance / affine::largest_scale(&placement)),
    };
    // If the host gives no time step, there is no smoothing over time.
    let seconds = if delta_seconds > 0.0 { delta_seconds as f32 } else { f32::INFINITY };
    let mut forgotten = Memory::default();
    let (memory, mut memories) = match state {
        Some(state) => (&mut state.chains[key], LimitMemories::ByJoint(&mut state.limits)),
        None => (&mut forgotten, LimitMemories::None),
    };
    let mut chain = PoseChain::new(space, tolerance, seconds);
    let solved = chain.load(pose, span, limits, &mut memories).and_then(|()| {
        let (mut outcome, mut iterations) = (Outcome::Reached, 0);
        if weight > 0.0 {
            (outcome, iterations) = solve(&mut chain, pose, memory);
        } else {
            *memory = Memory::default();
            chain.forget_sides();
        }
        if limits.is_some_and(Limits::has_speed_limits) && chain.limit_speeds(delta_seconds, &mut memories) {
            outcome = Outcome::Limited;
        }
        chain.store(pose, &mut memories).map(|()| (outcome, iterations))
    });
    let (end, (outcome, iterations)) = match solved {
        Ok(solved) => (chain.end_transform(), solved),
        Err(outcome) => {
            *memory = Memory::default();
            chain.restore(pose);
            let model = pose.model(span.end);
            (world.map_or(model, |world| affine::mul(&affine::mul(&world, &placement), &model)), (outcome, 0))
        }
    };
    let (position_residual, orientation_residual) = measure(&end, &to_residuals);
    Solution { outcome, position_residual, orientation_residual, iterations }
}
