//! The joints from a chain's root to its end, copied out of a pose to be worked on.
//!
//! Solvers work in the space of the root's parent, so any scale or shear above the chain is harmless.
//! Within the chain, a uniform scale with any signs is a half turn times one signed number, and that
//! number commutes with every rotation.

use super::Outcome;
use super::limit::Range;
use super::limits::{self, Limits};
use super::reach::EffectorMove;
use super::state::{JointMemory, LastSolve, SolverState};
use crate::asset::Skeleton;
use crate::error::{Result, require, require_index};
use crate::math::rotation::SwingTwist;
use crate::math::{Transform, affine, quat, rotation};
use crate::pose::Pose;
use arrayvec::ArrayVec;
use glam::{Affine3A, Quat, Vec3};
use std::f32::consts::PI;

/// The most joints on one chain.
pub(crate) const MAX_LINKS: usize = 64;
/// A unit scale stored in half precision can be this non-uniform.
const UNEVEN_SCALE: f32 = 1.5e-3;

/// How fast a joint crosses to another side of its limit, in radians a second.
const FASTEST_CROSSING: f32 = 8.0;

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

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) joint: usize,
    pub(super) local: Transform,
    /// In chain space, as are the two below.
    pub(super) position: Vec3,
    pub(super) frame: Quat,
    scale: f32,
    /// The part of the animation's violation of the joint's limit that is still tolerated.
    slack: Quat,
    /// The angles last requested in this solve. Only the first request is kept for the next solve, which
    /// would otherwise start from this one's last iteration and could flicker.
    side: Option<SwingTwist>,
}

/// The inputs of a solve that come from outside its chain.
pub(crate) struct ChainContext<'a> {
    /// From the space of the root's parent to that of the targets.
    pub(crate) space: Affine3A,
    /// In the space of the targets.
    pub(crate) tolerance: f32,
    pub(crate) limits: Option<&'a Limits>,
    pub(crate) state: Option<&'a mut SolverState>,
    /// The time since the state was last used.
    pub(crate) seconds: f32,
}

pub(crate) struct Links<'a> {
    pub(super) links: ArrayVec<Link, MAX_LINKS>,
    context: ChainContext<'a>,
    inverse: Affine3A,
    /// Used as a joint's memory when there is no solver state.
    scratch_memory: JointMemory,
    /// A limit has changed a rotation since this was last cleared.
    pub(super) was_limited: bool,
}

impl<'a> Links<'a> {
    #[inline]
    pub(crate) fn new(context: ChainContext<'a>) -> Self {
        let (links, inverse) = (ArrayVec::new(), Affine3A::IDENTITY);
        Self { links, context, inverse, scratch_memory: JointMemory::default(), was_limited: false }
    }

    /// Reads a chain that [`link_count`] accepts. The error is why it cannot be solved.
    #[inline]
    pub(crate) fn load(&mut self, pose: &Pose, root: usize, end: usize) -> Result<(), Outcome> {
        for joint in pose.rig().skeleton().lineage(end).take_while(|&joint| joint >= root) {
            let (local, frame) = (pose.unsolved(joint), Quat::IDENTITY);
            self.links.push(Link {
                joint,
                local,
                position: Vec3::ZERO,
                frame,
                scale: 1.0,
                slack: frame,
                side: None,
            });
        }
        self.links.reverse();
        // The end's own scale reaches no other joint of the chain.
        for link in &self.links[..self.end()] {
            let (least, most) = (link.local.scale.abs().min_element(), link.local.scale.abs().max_element());
            if most - least > UNEVEN_SCALE * most {
                return Err(Outcome::UnsupportedScale);
            }
        }
        self.inverse = affine::invert(&self.context.space).ok_or(Outcome::Degenerate)?;
        self.place_from(0);
        Ok(())
    }

    /// Writes the chain back, unless extreme input has left it without finite values.
    #[inline]
    pub(crate) fn store(&self, pose: &mut Pose) -> Result<(), Outcome> {
        if !self
            .links
            .iter()
            .all(|link| link.local.rotation.is_finite() && link.local.translation.is_finite())
        {
            return Err(Outcome::Degenerate);
        }
        self.links.iter().for_each(|link| pose.correct(link.joint, &link.local));
        Ok(())
    }

    /// Undoes an earlier solve's correction of the chain.
    pub(super) fn restore(&self, pose: &mut Pose) {
        self.links.iter().for_each(|link| pose.correct(link.joint, &pose.unsolved(link.joint)));
    }

    /// The solve at zero weight: it moves nothing, and clears the remembered bend and clamp sides.
    pub(super) fn rest(&mut self) -> (Outcome, u32) {
        (0..self.links.len()).for_each(|index| self.memory(index).forget_sides());
        (Outcome::Reached, 0)
    }

    /// The end joint's transform in the space of the targets.
    #[inline]
    pub(crate) fn end_transform(&self) -> Affine3A {
        let Link { position, frame, local, .. } = self.links[self.end()];
        let above = self.end().checked_sub(1).map_or(1.0, |parent| self.links[parent].scale);
        let scale = local.scale.abs() * above * local.scale.element_product().signum();
        affine::mul(
            &self.context.space,
            &Transform { translation: position, rotation: frame, scale }.to_affine(),
        )
    }

    #[inline]
    pub(super) fn end(&self) -> usize {
        self.links.len() - 1
    }

    /// Recomputes a link and all after it from their local transforms.
    #[inline]
    pub(super) fn place_from(&mut self, first: usize) {
        (first..self.links.len()).for_each(|index| self.place(index));
    }

    #[inline]
    pub(super) fn place(&mut self, index: usize) {
        let Transform { translation, rotation, scale } = self.links[index].local;
        let (rotation, scale) =
            if scale.min_element() >= 0.0 { (rotation, scale.x) } else { unmirror(rotation, scale) };
        let placed = match index.checked_sub(1).map(|parent| &self.links[parent]) {
            None => (translation, rotation, scale),
            Some(parent) => (
                parent.position + quat::rotate(parent.frame, translation * parent.scale),
                quat::mul(parent.frame, rotation),
                parent.scale * scale,
            ),
        };
        let link = &mut self.links[index];
        (link.position, link.frame, link.scale) = placed;
    }

    #[inline]
    pub(super) fn parent_frame(&self, index: usize) -> Quat {
        index.checked_sub(1).map_or(Quat::IDENTITY, |parent| self.links[parent].frame)
    }

    /// A vector of the end joint's space, in chain space.
    #[inline]
    pub(super) fn end_vector(&self, vector: Vec3) -> Vec3 {
        let (end, local) = (self.end(), &self.links[self.end()].local);
        let in_parent = quat::rotate(local.rotation, vector * local.scale);
        match end.checked_sub(1).map(|parent| &self.links[parent]) {
            Some(parent) => quat::rotate(parent.frame, in_parent * parent.scale),
            None => in_parent,
        }
    }

    /// A point of the end joint's space, in chain space.
    #[inline]
    pub(crate) fn effector(&self, offset: Vec3) -> Vec3 {
        let position = self.links[self.end()].position;
        if offset == Vec3::ZERO { position } else { position + self.end_vector(offset) }
    }

    /// The end joint's rotation in the space of the targets.
    pub(crate) fn end_orientation(&self) -> Quat {
        quat::mul(self.space_rotation(), self.links[self.end()].frame)
    }

    /// Rotates a link by a rotation given in chain space. Call `place_from` afterwards.
    #[inline]
    pub(super) fn turn(&mut self, index: usize, turn: Quat) {
        let axis = if index == 0 {
            turn.xyz()
        } else {
            quat::rotate(self.parent_frame(index).conjugate(), turn.xyz())
        };
        let rotation = &mut self.links[index].local.rotation;
        *rotation = quat::renormalize(quat::mul(Quat::from_vec4(axis.extend(turn.w)), *rotation));
    }

    /// Turns a link so that `from` points along `to`, as far as its limit lets it, and places it.
    pub(super) fn turn_towards(&mut self, index: usize, from: Vec3, to: Vec3) {
        let turn = match self.hinge_axis(index) {
            Some(axis) => {
                rotation::arc(from.reject_from_normalized(axis), to.reject_from_normalized(axis), axis)
            }
            None => rotation::arc(from, to, Vec3::ZERO),
        };
        self.turn(index, turn);
        self.clamp(index);
        self.place(index);
    }

    #[inline]
    pub(super) fn range(&self, index: usize) -> Option<&'a Range> {
        self.context.limits?.range(self.links[index].joint)
    }

    /// In chain space.
    #[inline]
    pub(super) fn hinge_axis(&self, index: usize) -> Option<Vec3> {
        Some(quat::rotate(self.parent_frame(index), self.range(index)?.hinge_axis()?))
    }

    /// Applies the limits to the links that the solve may rotate. Where the animation itself violates a
    /// limit, the fraction `1 - weight` of the violation is tolerated, so that a fading goal ends on the
    /// animation.
    #[inline]
    pub(super) fn engage_limits(&mut self, turning: impl Iterator<Item = usize>, weight: f32) {
        if self.context.limits.is_none() {
            return;
        }
        for index in turning {
            let Some(range) = self.range(index) else { continue };
            let link = &mut self.links[index];
            let Some(allowed) = range.clamp(link.local.rotation, &mut None) else {
                link.slack = Quat::IDENTITY;
                continue;
            };
            link.slack =
                quat::slerp(quat::mul(allowed.conjugate(), link.local.rotation), Quat::IDENTITY, weight);
            link.local.rotation = quat::mul(allowed, link.slack);
        }
        self.place_from(0);
    }

    /// Brings a link within its limit, and says whether that moved it.
    #[inline]
    pub(super) fn clamp(&mut self, index: usize) -> bool {
        let Some(range) = self.range(index) else { return false };
        let Link { local, slack, side, .. } = self.links[index];
        let asked = quat::mul(local.rotation, slack.conjugate());
        let mut last = side.or(self.memory(index).clamp_side);
        let allowed = range.clamp(asked, &mut last);
        self.links[index].side = last;
        if side.is_none() {
            self.memory(index).clamp_side = last;
        }
        let Some(allowed) = allowed else { return false };
        self.links[index].local.rotation = quat::mul(allowed, slack);
        self.was_limited = true;
        true
    }

    /// Slows a link down where a limit would flip it. It rotates at most twice as far as `free`, its
    /// unlimited rotation, has moved, plus an allowance that grows with time. Call `place_from` afterwards.
    pub(super) fn prevent_flip(&mut self, index: usize, free: Quat, step: &EffectorMove) {
        let (pass, weight) =
            (usize::from(step.hold_weight.is_some()), step.hold_weight.unwrap_or(step.weight));
        if weight == 0.0 {
            return;
        }
        let (Link { local, slack, .. }, mut given) = (self.links[index], self.links[index].local.rotation);
        let angle = |from, to| rotation::difference(from, to).length();
        if let Some(last_solve) = self.memory(index).last_solves[pass] {
            let [last_free, last] = [last_solve.free, last_solve.given].map(Quat::from_array);
            let most = 2.0 * angle(last_free, free) + FASTEST_CROSSING * self.seconds();
            // The lag shrinks with the weight, so it is gone when the goal has faded out.
            let behind = |length: f32| (length - most).min(4.0 * PI * weight).max(0.0) / length;
            let direct = angle(last, local.rotation);
            if direct > most + 1e-4 {
                let tight = |rotation| quat::mul(rotation, slack.conjugate());
                given = match self.range(index).map(|range| range.way(tight(local.rotation), tight(last))) {
                    Some((length, at)) => quat::mul(at(behind(length)), slack),
                    None => quat::slerp(local.rotation, last, behind(direct)),
                };
            }
        }
        self.memory(index).last_solves[pass] =
            Some(LastSolve { free: free.to_array(), given: given.to_array() });
        self.links[index].local.rotation = given;
    }

    /// Applies the speed limits of the links, and says whether any held one back.
    pub(super) fn limit_speeds(&mut self, seconds: f64) -> bool {
        let mut was_slowed = false;
        for index in 0..self.links.len() {
            let Some(range) = self.range(index) else { continue };
            let rotation = self.links[index].local.rotation;
            if let Some(slowed) =
                limits::slow(range, rotation, &mut self.memory(index).last_rotation, seconds)
            {
                self.links[index].local.rotation = slowed;
                self.place_from(index);
                was_slowed = true;
            }
        }
        was_slowed
    }

    #[inline]
    pub(super) fn memory(&mut self, index: usize) -> &mut JointMemory {
        match &mut self.context.state {
            Some(state) => state.joint(self.links[index].joint),
            None => {
                self.scratch_memory = JointMemory::default();
                &mut self.scratch_memory
            }
        }
    }

    #[inline]
    pub(crate) fn point_to_chain(&self, point: Vec3) -> Vec3 {
        affine::point(&self.inverse, point.into()).into()
    }

    #[inline]
    pub(crate) fn vector_to_chain(&self, vector: Vec3) -> Vec3 {
        affine::vector(&self.inverse, vector.into()).into()
    }

    #[inline]
    pub(super) fn point_from_chain(&self, point: Vec3) -> Vec3 {
        affine::point(&self.context.space, point.into()).into()
    }

    #[inline]
    pub(super) fn vector_from_chain(&self, vector: Vec3) -> Vec3 {
        affine::vector(&self.context.space, vector.into()).into()
    }

    pub(super) fn seconds(&self) -> f32 {
        self.context.seconds
    }

    pub(super) fn space_rotation(&self) -> Quat {
        rotation::of_matrix(&self.context.space)
    }

    /// Whether two points of chain space are within the tolerance.
    #[inline]
    pub(super) fn is_near(&self, a: Vec3, b: Vec3) -> bool {
        self.vector_from_chain(a - b).length_squared() <= self.context.tolerance * self.context.tolerance
    }
}

/// Moves the signs of a scale into the rotation. For a mirroring scale, one negative sign remains and applies
/// to all three axes.
#[cold]
fn unmirror(rotation: Quat, scale: Vec3) -> (Quat, f32) {
    let signs = Vec3::select(scale.cmplt(Vec3::ZERO), Vec3::NEG_ONE, Vec3::ONE);
    let mirror = signs.element_product();
    let kept = (signs * mirror).max(Vec3::ZERO);
    let half_turn = if kept == Vec3::ONE { Quat::IDENTITY } else { Quat::from_vec4(kept.extend(0.0)) };
    (quat::mul(rotation, half_turn), scale.x.abs() * mirror)
}
