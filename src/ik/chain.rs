//! One character's chain, copied out of its pose to be solved, with any affine transform above it.

use super::aim::{self, AimRequest};
use super::effector::{self, EffectorMove};
use super::links::{LinkStorage, Links};
use super::ray::Ray;
use super::reach::{Method, Span};
use super::state::{ChainMemory, CrossingMemory, LimitMemories};
use super::{Limits, Outcome, iterative, two_bone};
use crate::asset::Skeleton;
use crate::error::{Result, require, require_index};
use crate::math::fields::are_finite;
use crate::math::spatial::Vector;
use crate::math::{Transform, affine, quat, rotation};
use crate::pose::Pose;
use arrayvec::ArrayVec;
use glam::{Affine3A, Quat, Vec3};

/// The most joints on one chain.
pub(crate) const MAX_LINKS: usize = 64;
/// A unit scale stored in half precision can be this non-uniform.
const UNEVEN_SCALE: f32 = 1.5e-3;

/// The number of joints from `root` to `end`, if they make a chain.
pub(crate) fn link_count(skeleton: &Skeleton, root: usize, end: usize) -> Result<usize> {
    require_index(root.max(end), skeleton.joint_count(), "joint")?;
    let above = skeleton.lineage(end).take(MAX_LINKS).position(|joint| joint == root);
    require(above.is_some(), "a chain's root", "its end, or one of the 63 ancestors above it")?;
    Ok(above.unwrap_or_default() + 1)
}

impl Skeleton {
    /// Whether `above` is the joint or one of its ancestors, so that moving it moves the joint.
    #[inline]
    pub(crate) fn is_above(&self, above: usize, joint: usize) -> bool {
        self.lineage(joint).find(|&ancestor| ancestor <= above) == Some(above)
    }
}

/// An aim. Vectors are in the space of the targets, unless they say otherwise.
pub(crate) struct ChainAim<'a> {
    /// In the end joint's space.
    pub(crate) ray: Ray,
    /// How the ray should turn, as a rotation vector with the weight already in it.
    pub(crate) turn: Vec3,
    /// The unit axis that it turns about first.
    pub(crate) vertical: Vec3,
    /// To the place that the turned ray should meet.
    pub(crate) distance: f32,
    pub(crate) max_angle: f32,
    /// Each link's share of the turn, from the root. The shares are equal if none is positive.
    pub(crate) spread: &'a [f32],
    pub(crate) weight: f32,
    /// An axis of the end joint, the direction that it should lean to, and the weight of that.
    pub(crate) up: Option<(Vec3, Vec3, f32)>,
}

pub(crate) struct PoseChain<'a> {
    storage: LinkStorage<'a, f32, MAX_LINKS>,
    /// For each limited link of a long chain, if the solve has a state.
    crossings: ArrayVec<CrossingMemory, MAX_LINKS>,
    /// From chain space to that of the targets, and back.
    space: Affine3A,
    inverse: Affine3A,
    /// In chain space.
    tolerance: f32,
    seconds: f32,
}

impl<'a> PoseChain<'a> {
    /// `tolerance` is in the space of the targets, and `seconds` have passed since the memories were last used.
    #[inline(always)]
    pub(crate) fn new(space: Affine3A, tolerance: f32, seconds: f32) -> Self {
        let tolerance = tolerance / affine::largest_scale(&space);
        let (storage, crossings) = (LinkStorage::new(), ArrayVec::new());
        Self { storage, crossings, space, inverse: Affine3A::IDENTITY, tolerance, seconds }
    }

    /// Reads a chain that [`link_count`] accepts. The error is why it cannot be solved.
    pub(crate) fn load(
        &mut self,
        pose: &Pose,
        span: Span,
        limits: Option<&'a Limits>,
        memories: &mut LimitMemories,
    ) -> Result<(), Outcome> {
        let mut joints = ArrayVec::<_, MAX_LINKS>::new();
        joints.extend(pose.rig().skeleton().lineage(span.end).take(span.links));
        let mut is_uneven = false;
        for &joint in joints.iter().rev() {
            let local = pose.unsolved(joint);
            let (least, most) = (local.scale.abs().min_element(), local.scale.abs().max_element());
            // The end's own scale reaches no other joint of the chain.
            is_uneven |= joint != span.end && most - least > UNEVEN_SCALE * most;
            self.storage.push(joint, local.into());
            if let Some(range) = limits.and_then(|limits| limits.range(joint)) {
                let memory = memories.get(range).map(|memory| &*memory);
                self.storage.limit_last(range, memory.map(|memory| memory.side).unwrap_or_default());
                if joint == span.root {
                    self.storage.flip = Some(memory.map(|memory| memory.flip).unwrap_or_default());
                }
                if matches!(span.method, Method::Ccd | Method::Fabrik) {
                    self.crossings.extend(memory.map(|memory| memory.crossing));
                }
            }
        }
        if is_uneven {
            return Err(Outcome::UnsupportedScale);
        }
        self.inverse = affine::invert(&self.space).ok_or(Outcome::Degenerate)?;
        Ok(())
    }

    /// Writes the chain back, unless extreme input has left it without finite values.
    pub(crate) fn store(&self, pose: &mut Pose, memories: &mut LimitMemories) -> Result<(), Outcome> {
        if !self.storage.links.iter().all(|link| are_finite(&link.local)) {
            return Err(Outcome::Degenerate);
        }
        self.storage.links.iter().for_each(|link| pose.correct(link.joint, &link.local.into()));
        for (index, limit) in self.storage.limits.iter().enumerate() {
            if let Some(memory) = memories.get(limit.range) {
                memory.side = limit.side;
                if let Some(crossing) = self.crossings.get(index) {
                    memory.crossing = *crossing;
                }
                if limit.range.limit.joint == self.storage.links[0].joint {
                    memory.flip = self.storage.flip.unwrap_or_default();
                }
            }
        }
        Ok(())
    }

    /// Takes an earlier solve's correction off the chain.
    pub(super) fn restore(&self, pose: &mut Pose) {
        self.storage.links.iter().for_each(|link| pose.correct(link.joint, &pose.unsolved(link.joint)));
    }

    /// Leaves no sides of its limits for the next solve to keep.
    pub(super) fn forget_sides(&mut self) {
        self.storage.limits.iter_mut().for_each(|limit| limit.side = Default::default());
        self.storage.flip = None;
        self.crossings.fill(CrossingMemory::default());
    }

    #[inline(always)]
    pub(crate) fn links(&mut self) -> Links<'_, 'a, f32> {
        self.storage.borrow(self.tolerance, self.seconds)
    }

    /// Returns the outcome and the iterations used.
    pub(crate) fn move_effector(
        &mut self,
        step: &EffectorMove<f32>,
        memory: &mut ChainMemory,
    ) -> (Outcome, u32) {
        let links = &mut self.storage.borrow(self.tolerance, self.seconds);
        match step.span.method {
            Method::TwoBone => (Outcome::from_lane(two_bone::solve(links, step, memory)), 1),
            Method::Ccd | Method::Fabrik => iterative::solve(links, step, memory, &mut self.crossings),
            Method::Translate | Method::Auto | Method::FullBody => {
                effector::translate(links, step);
                (Outcome::Reached, 1)
            }
        }
    }

    /// Turns the end joint to an orientation in the space of the targets.
    ///
    /// With `hold`, the chain moves so that the point `hold.offset` of the end joint stays at `hold.target`.
    pub(crate) fn turn_effector(
        &mut self,
        orientation: Quat,
        weight: f32,
        hold: Option<(&EffectorMove<f32>, &mut ChainMemory)>,
    ) -> Outcome {
        let wanted = quat::mul(self.space_rotation().conjugate(), orientation).into();
        let turned = effector::turn_limb_end(&mut self.links(), wanted, weight, None);
        let Some((hold, memory)) = hold else { return Outcome::from_lane(turned) };
        let step = hold.after_turn(&self.links());
        let (moved, _) = self.move_effector(&step, memory);
        effector::turn_end(&mut self.links(), wanted);
        Outcome::from_lane(effector::outcome_of_turn(&self.links(), wanted, moved.in_lanes(0.0)))
    }

    /// A ray of the end joint's space, in the space of the targets.
    pub(super) fn sight_line(&mut self, ray: Ray) -> Ray {
        let [origin, direction] =
            aim::sight_line(&self.links(), Some(ray.origin.into()), ray.direction.into());
        Ray { origin: origin.into(), direction: direction.into() }.transformed(&self.space)
    }

    pub(crate) fn aim(&mut self, aim: &ChainAim, memory: &mut ChainMemory) -> Outcome {
        let animated = self.sight_line(aim.ray);
        if animated.direction == Vec3::ZERO || !aim.distance.is_normal() {
            return Outcome::Degenerate;
        }
        let (turn, is_limited) = aim::limited(aim.turn.into(), aim.max_angle);
        let turn = aim::upright(turn, animated.direction.into(), aim.vertical.into());
        let direction = quat::rotate(rotation::from_vector(turn.into()), animated.direction);
        let (turning, spread) = aim::turning_links(aim.spread, self.storage.links.len());
        let request = AimRequest {
            eye: Some(aim.ray.origin.into()),
            forward: aim.ray.direction.into(),
            turn: quat::rotate(self.space_rotation().conjugate(), turn.into()).into(),
            is_limited,
            target: self.point_to_chain(animated.origin + direction * aim.distance),
            max_angle: aim.max_angle,
            turning,
            spread,
            weight: aim.weight,
            up: aim.up.map(|(axis, up, weight)| (axis.into(), self.vector_to_chain(up), weight)),
        };
        Outcome::from_lane(aim::solve(&mut self.links(), &request, &mut memory.swivel).0)
    }

    /// Applies the speed limits of the links, and says whether any held one back.
    pub(super) fn limit_speeds(&mut self, seconds: f64, memories: &mut LimitMemories) -> bool {
        let (mut links, mut was_slowed) = (self.links(), false);
        for index in 0..links.links.len() {
            let Some((range, memory)) =
                links.range(index).and_then(|range| Some((range, memories.get(range)?)))
            else {
                continue;
            };
            let rotation = &mut links.links[index].local.rotation;
            if let Some(slowed) = range.slow((*rotation).into(), &mut memory.last_rotation, seconds) {
                (*rotation, was_slowed) = (slowed.into(), true);
                links.place_from(index);
            }
        }
        was_slowed
    }

    /// The end joint's transform in the space of the targets.
    #[inline]
    pub(crate) fn end_transform(&self) -> Affine3A {
        let [above @ .., end] = &self.storage.links[..] else { return self.space };
        let (own, above) =
            (Vec3::from(end.local.scale), above.last().map_or(1.0, |parent| parent.model.scale));
        let (translation, rotation) = (end.model.translation.into(), end.model.rotation.into());
        let scale = own.abs() * above * own.element_product().signum();
        affine::mul(&self.space, &Transform { translation, rotation, scale }.to_affine())
    }

    /// The end joint's rotation in the space of the targets.
    pub(super) fn end_orientation(&mut self) -> Quat {
        let frame = self.links().links.last().map_or(Quat::IDENTITY, |end| end.model.rotation.into());
        quat::mul(self.space_rotation(), frame)
    }

    #[inline]
    pub(crate) fn point_to_chain(&self, point: Vec3) -> Vector {
        Vec3::from(affine::point(&self.inverse, point.into())).into()
    }

    #[inline]
    pub(crate) fn vector_to_chain(&self, vector: Vec3) -> Vector {
        Vec3::from(affine::vector(&self.inverse, vector.into())).into()
    }

    fn space_rotation(&self) -> Quat {
        rotation::of_matrix(&self.space)
    }
}
