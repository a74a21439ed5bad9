//! A setup's legs, measured in the rest pose, and the goals that move them.

use crate::asset::Skeleton;
use crate::constraints::setup::RestPose;
use crate::constraints::{Footing, Frame, Goal, Leg};
use crate::error::{Error, Result, require, require_non_negative};
use crate::ik::{Chain, Method};
use crate::math::real::Real;
use crate::math::spatial::{Similarity, Trs};
use crate::math::{affine, quat, rotation};
use crate::pose::Pose;
use glam::{Quat, Vec3};

/// This limit lets all the legs' goals fit in the largest stack.
pub(in crate::constraints) const MAX_LEGS: usize = 127;
/// The length of the toes as a share of the leg's. Few skeletons have a joint at their tip.
const TOES: f32 = 0.08;
/// In metres. It keeps a leg with no length from dividing by zero.
const SHORTEST_LEG: f32 = 1e-4;
/// The sine of the largest bend at which a knee counts as straight.
const STRAIGHT_AT_REST: f32 = 0.01;

/// Identifies one of the goals of foot placement.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(in crate::constraints) enum FootGoal {
    Place(u16),
    Turn(u16),
    Drop,
    Lean,
}

/// A leg in character space at rest.
#[derive(Debug)]
pub(in crate::constraints) struct RestLeg {
    pub(super) chain: Chain,
    pub(super) hip: usize,
    /// The ankle and all its ancestors, from the ankle up. The hip is at `bones`.
    pub(in crate::constraints) lineage: Box<[usize]>,
    pub(in crate::constraints) bones: usize,
    /// Of all the leg's bones.
    pub(super) length: f32,
    pub(super) inverse_hip_height: f32,
    /// In the ankle's space, the axes of the sole: Y is up, and Z runs from heel to ball.
    pub(super) sole_axes: Quat,
    /// Of the ankle's scale.
    pub(super) inverse_scale: f32,
    pub(super) ankle_height: f32,
    /// How far the heel is behind the ankle, the ball ahead of it, and the tip of the toes ahead of the ball.
    pub(super) heel: f32,
    pub(super) ball: f32,
    pub(super) toes: f32,
}

impl RestLeg {
    fn new(leg: &Leg, floor: f32, skeleton: &Skeleton, rest: &RestPose) -> Result<Self> {
        let span = leg.chain.span(skeleton)?;
        require(span.method != Method::Translate, "a leg", "of two bones or more")?;
        [leg.heel, leg.ball.unwrap_or(0.0)]
            .into_iter()
            .try_for_each(|length| require_non_negative(length.into(), "a foot's length"))?;
        let place = |joint| Vec3::from(rest.of(Some(joint)).translation);
        let toe = (span.end..skeleton.joint_count()).find(|&joint| skeleton.parent(joint) == Some(span.end));
        let to_toe = toe.map_or(Vec3::ZERO, |toe| (place(toe) - place(span.end)).with_y(0.0));
        let forward = if to_toe.length() > 1e-3 { to_toe.normalize() } else { Vec3::Z };
        let lineage: Box<[usize]> = skeleton.lineage(span.end).collect();
        let bones = lineage[..span.links].array_windows().map(|&[a, b]| place(a).distance(place(b)));
        let length = bones.sum::<f32>().max(SHORTEST_LEG);
        let ankle = Similarity::nearest_to(&rest.of(Some(span.end)));
        let mut chain = leg.chain;
        let knee = lineage[span.links - 1 - span.mid_link];
        let [thigh, shin] =
            [place(knee) - place(span.root), place(span.end) - place(knee)].map(Vec3::normalize_or_zero);
        // A leg that is straight at rest does not show which way it bends, so its knee goes the way of its toes.
        if chain.bend_axis == Vec3::ZERO
            && thigh.cross(shin).length() < STRAIGHT_AT_REST
            && to_toe.length() > 1e-3
            && let Some(to_knee) = affine::invert(&rest.of(Some(knee)))
        {
            let [up, ahead] = [-shin, forward].map(|axis| Vec3::from(affine::vector(&to_knee, axis.into())));
            chain.bend_axis = up.cross(ahead).normalize_or_zero();
        }
        Ok(Self {
            chain,
            hip: span.root,
            lineage,
            bones: span.links - 1,
            length,
            inverse_hip_height: 1.0 / (place(span.root).y - floor).max(SHORTEST_LEG),
            sole_axes: quat::mul(
                Quat::from(ankle.rotation).conjugate(),
                rotation::arc(Vec3::Z, forward, Vec3::Y),
            ),
            inverse_scale: if ankle.scale.is_normal() { 1.0 / ankle.scale } else { 0.0 },
            ankle_height: place(span.end).y - floor,
            heel: leg.heel,
            ball: leg.ball.unwrap_or(to_toe.length()),
            toes: TOES * length,
        })
    }

    /// The ankle in character space, and where all joints above it are scaled uniformly, as that needs.
    #[inline(always)]
    pub(super) fn ankle_on_quaternions<L: Real>(
        &self,
        placement: Similarity,
        local: impl Fn(usize) -> Trs<L>,
    ) -> (Similarity<L>, L::Mask) {
        let Trs { translation, rotation, scale } = local(self.chain.end);
        let (mut below, mut is_uniform) = Similarity::of_parts(translation, rotation, scale);
        for &joint in &self.lineage[1..] {
            let Trs { translation, rotation, scale } = local(joint);
            let (above, is_above_uniform) = Similarity::of_parts(translation, rotation, scale);
            (below, is_uniform) = (above.child(&below), is_uniform & is_above_uniform);
        }
        (Similarity::splat(below.scale, placement).child(&below), is_uniform)
    }

    /// The ankle in character space, without what solvers have done to the pose.
    #[inline(always)]
    pub(super) fn animated_ankle(&self, pose: &Pose) -> Similarity {
        if let Some(placement) = pose.rig().placement_parts
            && let (ankle, true) = self.ankle_on_quaternions(
                placement,
                #[inline(always)]
                |joint| Trs::from(pose.unsolved(joint)),
            )
        {
            return ankle;
        }
        self.ankle_on_matrices(pose)
    }

    #[cold]
    fn ankle_on_matrices(&self, pose: &Pose) -> Similarity {
        let locals = self.lineage.iter().rev().map(|&joint| pose.unsolved(joint).to_affine());
        Similarity::nearest_to(
            &locals.fold(pose.rig().placement(), |parent, local| affine::mul(&parent, &local)),
        )
    }
}

#[derive(Debug, Default)]
pub(in crate::constraints) struct LegSetup {
    pub(in crate::constraints) rest_legs: Box<[RestLeg]>,
    pub(super) footing: Footing,
    pub(in crate::constraints) pelvis: Option<usize>,
    /// For a body that is long, such as a dog's.
    pub(super) body_axis: Option<BodyAxis>,
    /// The mean of the legs' lengths.
    pub(super) leg_length: f32,
    /// The reciprocal of the tangent of half of `max_tilt`.
    pub(super) inverse_max_tilt: f32,
    /// The tangents of half of `max_twist`, and of half the twist beyond which a foot does not wait to step.
    pub(super) twist_limits: [f32; 2],
}

/// The line along which the hips are spread at rest.
#[derive(Debug)]
pub(super) struct BodyAxis {
    /// A rotation about this axis raises the far end.
    pub(super) axis: Vec3,
    /// Least-squares weights: the sum of each foot's rise times its factor is the slope of the best-fit line.
    pub(super) factors: Box<[f32]>,
    /// The tangent of half of `max_lean`.
    pub(super) max_lean: f32,
}

/// The tangent of half an angle, which counts as 140 degrees if it is larger.
fn half_tangent(angle: f32) -> f32 {
    libm::tanf(0.5 * angle.min(140f32.to_radians()))
}

impl BodyAxis {
    fn of(rest_legs: &[RestLeg], rest: &RestPose, max_lean: f32) -> Option<Self> {
        let hips =
            rest_legs.iter().map(|rest_leg| Vec3::from(rest.of(Some(rest_leg.hip)).translation).with_y(0.0));
        let middle = hips.clone().sum::<Vec3>() / rest_legs.len() as f32;
        let spread = |along: Vec3| {
            hips.clone()
                .map(|hip| (hip - middle).project_onto_normalized(along).length_squared())
                .sum::<f32>()
        };
        let along = if spread(Vec3::X) > spread(Vec3::Z) { Vec3::X } else { Vec3::Z };
        let is_long = rest_legs.len() > 2
            && spread(along)
                > rest_legs.iter().map(|rest_leg| rest_leg.length * rest_leg.length / 16.0).sum();
        let factors = hips.clone().map(|hip| (hip - middle).dot(along) / spread(along));
        is_long.then(|| Self {
            axis: along.cross(Vec3::Y),
            factors: factors.collect(),
            max_lean: half_tangent(max_lean),
        })
    }
}

impl LegSetup {
    pub(in crate::constraints) fn new(
        legs: &[Leg],
        footing: &Footing,
        skeleton: &Skeleton,
        rest: &RestPose,
    ) -> Result<Self> {
        footing.check()?;
        require(legs.len() <= MAX_LEGS, "the number of legs", "at most 127")?;
        let rest_leg = |leg: &Leg| {
            RestLeg::new(leg, footing.floor, skeleton, rest)
                .map_err(|cause| Error::InvalidSetup(format!("leg '{}': {cause}", leg.name)))
        };
        let rest_legs: Box<[RestLeg]> = legs.iter().map(rest_leg).collect::<Result<_>>()?;
        let carries_all = |&joint: &usize| {
            rest_legs.iter().all(|rest_leg| joint != rest_leg.hip && skeleton.is_above(joint, rest_leg.hip))
        };
        require(footing.pelvis.as_ref().is_none_or(carries_all), "the pelvis", "a joint above every leg")?;
        let pelvis = rest_legs
            .first()
            .and_then(|rest_leg| footing.pelvis.or_else(|| skeleton.lineage(rest_leg.hip).find(carries_all)));
        let body_axis = BodyAxis::of(&rest_legs, rest, footing.max_lean)
            .filter(|_| pelvis.is_some() && footing.max_lean > 0.0);
        Ok(Self {
            leg_length: rest_legs.iter().map(|leg| leg.length / legs.len() as f32).sum(),
            rest_legs,
            footing: *footing,
            pelvis,
            body_axis,
            inverse_max_tilt: 1.0 / half_tangent(footing.max_tilt).max(1e-12),
            twist_limits: [footing.max_twist, 2.0 * footing.max_twist].map(half_tangent),
        })
    }

    /// Whether the pelvis turns to the ground.
    #[inline(always)]
    pub(in crate::constraints) fn leans(&self) -> bool {
        self.body_axis.is_some()
    }

    pub(in crate::constraints) fn leg_count(&self) -> usize {
        self.rest_legs.len()
    }

    pub(in crate::constraints) fn goals(&self) -> impl Iterator<Item = (FootGoal, Goal)> + Clone {
        let legs =
            (0..self.rest_legs.len() as u16).flat_map(|leg| [FootGoal::Place(leg), FootGoal::Turn(leg)]);
        legs.chain([FootGoal::Drop, FootGoal::Lean]).filter_map(|part| Some((part, self.goal(part)?)))
    }

    pub(in crate::constraints) fn goal(&self, part: FootGoal) -> Option<Goal> {
        let chain = |leg: u16| self.rest_legs.get(usize::from(leg)).map(|rest_leg| rest_leg.chain);
        let goal = match part {
            FootGoal::Place(leg) => Goal::position(chain(leg)?, Frame::Character, Vec3::ZERO),
            FootGoal::Turn(leg) => Goal::orientation(chain(leg)?.end, Frame::Character, Quat::IDENTITY),
            FootGoal::Lean => {
                let pelvis = self.body_axis.as_ref().and(self.pelvis)?;
                Goal { is_additive: true, ..Goal::orientation(pelvis, Frame::Character, Quat::IDENTITY) }
            }
            FootGoal::Drop => {
                let chain = Chain::between(self.pelvis?, self.pelvis?);
                Goal { is_additive: true, ..Goal::position(chain, Frame::Character, Vec3::ZERO) }
            }
        };
        let Footing { priority, max_lod, label, .. } = self.footing;
        Some(Goal { priority, max_lod, label, ..goal })
    }
}
