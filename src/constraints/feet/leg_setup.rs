//! A setup's legs, measured in the rest pose, and the goals that move them.

use crate::asset::Skeleton;
use crate::constraints::setup::RestPose;
use crate::constraints::{Footing, Frame, Goal, Leg};
use crate::error::{Error, Result, require, require_non_negative};
use crate::ik::{Chain, Method};
use crate::math::{quat, rotation};
use glam::{Affine3A, Quat, Vec3};
use serde::{Deserialize, Serialize};

/// This limit lets all the legs' goals fit in the largest stack.
pub(super) const MAX_LEGS: usize = 127;

/// Identifies one of the goals of foot placement.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::constraints) enum FootGoal {
    Place(u16),
    Turn(u16),
    Drop,
    Lean,
}

/// A position on the ground, and the rotation from rest of a flat foot there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Footprint {
    /// Under the flat foot's ankle.
    pub(super) position: Vec3,
    pub(super) rotation: Quat,
}

/// An animated foot, split into a footprint and a roll over the heel or the ball.
#[derive(Clone, Copy, Debug)]
pub(super) struct FootPose {
    /// Its height is that of the lower of heel and ball, and it is turned only about Y.
    pub(super) footprint: Footprint,
    /// In the footprint's space, as is the rotation.
    ankle: Vec3,
    rotation: Quat,
}

impl FootPose {
    /// The ankle's position and rotation when the same roll is applied to another footprint.
    pub(super) fn on(&self, footprint: Footprint) -> (Vec3, Quat) {
        (
            footprint.position + quat::rotate(footprint.rotation, self.ankle),
            quat::mul(footprint.rotation, self.rotation),
        )
    }
}

/// A leg's measurements in the rest pose, in character space.
#[derive(Debug)]
pub(super) struct RestLeg {
    pub(super) chain: Chain,
    pub(super) hip: usize,
    /// The total length of the leg's bones.
    pub(super) length: f32,
    flat: Quat,
    /// Relative to the footprint.
    ankle: Vec3,
    /// The heel and the ball, relative to the footprint.
    pub(super) pivots: [Vec3; 2],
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
        let joints: Vec<_> = skeleton.lineage(span.end).take(span.links).map(place).collect();
        Ok(Self {
            chain: leg.chain,
            hip: span.root,
            length: joints.array_windows().map(|[a, b]| a.distance(*b)).sum(),
            flat: rotation::of_matrix(&rest.of(Some(span.end))),
            ankle: Vec3::Y * (place(span.end).y - floor),
            pivots: [-leg.heel, leg.ball.unwrap_or(to_toe.length())].map(|ahead| forward * ahead),
        })
    }

    /// `ankle` is in character space.
    pub(super) fn step(&self, ankle: &Affine3A) -> FootPose {
        let rotation = rotation::of_matrix(ankle);
        let turn = quat::mul(rotation, self.flat.conjugate());
        let yaw = quat::unit(Quat::from_xyzw(0.0, turn.y, 0.0, turn.w)).unwrap_or(Quat::IDENTITY);
        let roll = quat::mul(yaw.conjugate(), turn);
        let [heel, ball] = self.pivots.map(|pivot| pivot + quat::rotate(roll, self.ankle - pivot));
        let rolled = if heel.y >= ball.y { heel } else { ball };
        let footprint =
            Footprint { position: Vec3::from(ankle.translation) - quat::rotate(yaw, rolled), rotation: yaw };
        FootPose { footprint, ankle: rolled, rotation: quat::mul(yaw.conjugate(), rotation) }
    }
}

#[derive(Debug, Default)]
pub(in crate::constraints) struct LegSetup {
    pub(super) rest_legs: Box<[RestLeg]>,
    pub(super) footing: Footing,
    pub(super) pelvis: Option<usize>,
    /// Set for a long body, such as a dog's.
    pub(super) length: Option<BodyAxis>,
}

/// The line along which the hips are spread at rest.
#[derive(Debug)]
pub(super) struct BodyAxis {
    /// A rotation about this axis raises the far end.
    pub(super) axis: Vec3,
    /// Least-squares weights: the sum of each foot's rise times its factor is the slope of the best-fit line.
    pub(super) factors: Box<[f32]>,
}

impl BodyAxis {
    fn of(rest_legs: &[RestLeg], rest: &RestPose) -> Option<Self> {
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
        is_long.then(|| Self { axis: along.cross(Vec3::Y), factors: factors.collect() })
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
        let length = BodyAxis::of(&rest_legs, rest).filter(|_| pelvis.is_some() && footing.max_lean > 0.0);
        Ok(Self { rest_legs, footing: *footing, pelvis, length })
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
                let pelvis = self.length.as_ref().and(self.pelvis)?;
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
