//! The joints and goals of one solve, copied out of the pose.
//!
//! Lengths are in the body's size, and positions count from the animated root. A node's axes are those of its
//! limit, and its angles are the twist about X and the Y and Z of the swing's rotation vector.

use super::balance::Balance;
use super::bounds::Bounds;
use super::linear::Freedom;
use super::pull::{MAX_PULLS, Pull};
use super::start::ArmRoute;
use super::{FullBody, RootBehaviour, Task};
use crate::ik::{Limits, Outcome};
use crate::math::Transform;
use crate::math::real::Real;
use crate::math::spatial::{Quaternion, Similarity, Vector};
use crate::pose::Pose;
use arrayvec::ArrayVec;
use glam::{Quat, Vec3, Vec4, Vec4Swizzles};

pub(super) const MAX_NODES: usize = 64;
/// Scales that differ by this share between axes move an effector by less than counts as reached.
const UNIFORM: f32 = 5e-4;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) joint: usize,
    pub(super) parent: Option<u8>,
    pub(super) moves: bool,
    pub(super) is_unlimited: bool,
    pub(super) has_pull: bool,
    /// The axis about which it prefers to bend, or zero.
    pub(super) bend: Vector,
    pub(super) route: Option<ArmRoute>,
    /// Its own axes in the joint's space.
    frame: Quaternion,
    /// Its origin, and its axes at angles of zero, in its parent's axes.
    pub(super) offset: Vector,
    pub(super) neutral: Quaternion,
    /// From its own axes to the joint's, and the joint's scale.
    pub(super) to_joint: Quaternion,
    pub(super) scale: f32,
    pub(super) animated: Vector,
    /// The angles that its stiffness draws it to. They are mostly the animated ones.
    pub(super) preferred: Vector,
    pub(super) angles: Vector,
    pub(super) bounds: Bounds,
    pub(super) stiffness: Vector,
    /// Multiplies its damping.
    pub(super) resistance: f32,
    pub(super) position: Vector,
    pub(super) rotation: Quaternion,
    /// The axis about which each angle turns it.
    pub(super) axes: [Vector; 3],
    /// The goals' force through it, and their torque about it.
    pub(super) force: Vector,
    pub(super) torque: Vector,
    /// The goals press it against a bound.
    pub(super) is_at_limit: bool,
    /// How its first swing freedom depends on the second.
    pub(super) coupling: f32,
    pub(super) freedoms: [Freedom; 3],
}

/// The whole turn, in which the twist comes first, and the swing alone.
#[inline(always)]
fn turn_of(angles: Vector) -> (Quaternion, Quaternion) {
    // The Taylor series of sin(x) / x and cos(x), side by side, for a quarter of each of the two angles.
    let term = |sinc: f32, cosine: f32| Vec4::new(sinc, cosine, sinc, cosine);
    let (swing, twist) = (angles.y * angles.y + angles.z * angles.z, angles.x * angles.x);
    let a = Vec4::new(swing, swing, twist, twist) * (1.0 / 16.0);
    let (b, low) = (a * a, a * term(-1.0 / 6.0, -0.5) + 1.0);
    let middle = a * term(-1.0 / 5040.0, -1.0 / 720.0) + term(1.0 / 120.0, 1.0 / 24.0);
    let high = a * term(-2.505_210_8e-8, -2.755_732e-7) + term(2.755_731_9e-6, 1.0 / 40320.0);
    let series = low + b * (middle + b * high);
    // The double-angle formulas give half of each angle.
    let products = series.xxzz() * series;
    let (sines, cosines) = (products * 0.5, Vec4::ONE - products * (a + a));
    let (y, z, w, sine, cosine) =
        (angles.y * sines.y, angles.z * sines.y, cosines.x, angles.x * sines.w, cosines.z);
    let turn = Vector::new(w * sine, y * cosine + z * sine, z * cosine - y * sine);
    (Quaternion::new(turn, w * cosine), Quaternion::new(Vector::new(0.0, y, z), w))
}

pub(super) struct Tree<'a> {
    pub(super) body: &'a FullBody,
    pub(super) limits: Option<&'a Limits>,
    /// Parents come before their children.
    pub(super) nodes: ArrayVec<Node, MAX_NODES>,
    pub(super) pulls: ArrayVec<Pull, MAX_PULLS>,
    /// The root, which is the first node, in character space, and that of its parent.
    pub(super) origin: Vector,
    base: Similarity,
    /// How far the first guess has moved the root. Positions count from there from then on, and it rests there.
    pub(super) root_shift: Vector,
    pub(super) shifts: [Freedom; 3],
    pub(super) balance: Option<Balance>,
    /// Joints that are added from now on only have mass, and do not move.
    has_all_goals: bool,
    /// The rotations that stand in for those of a pose that is not animated.
    pub(super) reference: Option<&'a [Quat]>,
}

fn similarity(local: Transform) -> Result<Similarity, Outcome> {
    let size = local.scale.abs();
    if !size.min_element().is_normal() {
        return Err(Outcome::Degenerate);
    }
    let is_uniform = size.max_element() - size.min_element() <= UNIFORM * size.x;
    is_uniform.then(|| Similarity::of_local(&local)).ok_or(Outcome::UnsupportedScale)
}

impl<'a> Tree<'a> {
    pub(super) fn new(body: &'a FullBody, limits: Option<&'a Limits>, reference: Option<&'a [Quat]>) -> Self {
        let (nodes, pulls, origin, base, root_shift, shifts, balance) = Default::default();
        Self {
            body,
            limits,
            nodes,
            pulls,
            origin,
            base,
            root_shift,
            shifts,
            balance,
            has_all_goals: false,
            reference,
        }
    }

    pub(super) fn root_shifts(&self) -> bool {
        self.nodes[0].moves
    }

    /// Tasks that it has no room for, or whose joints the root does not carry, get their outcome here.
    pub(super) fn load(&mut self, pose: &Pose, tasks: &mut [Task]) -> Result<(), Outcome> {
        let body = self.body;
        self.base = pose.rig().placement_parts.ok_or(Outcome::UnsupportedScale)?;
        for above in (1..body.skeleton.lineage(body.root).count()).rev() {
            let joint = body.skeleton.lineage(body.root).nth(above).unwrap_or_default();
            self.base = self.base.child(&similarity(pose.local(joint))?);
        }
        self.push_node(pose, body.root, None)?;
        self.add_pulls(pose, tasks)?;
        self.has_all_goals = true;
        if body.settings.balance > 0.0 {
            self.balance = Balance::new(self, pose);
        }
        self.measure();
        for pull in &mut self.pulls {
            let left = pull.task.map_or(0.0, |task| 1.0 - tasks[usize::from(task)].reach);
            if left > 0.0 {
                pull.target = pull.target - pull.error * left;
                pull.orientation = Quaternion::from_vector(pull.error * -left) * pull.orientation;
                pull.error = pull.error * (1.0 - left);
            }
        }
        Ok(())
    }

    /// The node of a joint under the root. It is added, with those above it, if it is new.
    pub(super) fn node(&mut self, pose: &Pose, joint: usize) -> Result<usize, Outcome> {
        let (mut missing, mut known) = (ArrayVec::<usize, MAX_NODES>::new(), 0);
        for above in self.body.skeleton.lineage(joint) {
            if let Some(node) = self.nodes.iter().position(|node| node.joint == above) {
                known = node;
                break;
            } else if missing.len() == self.nodes.remaining_capacity() {
                return Err(Outcome::BudgetExhausted);
            }
            missing.push(above);
        }
        while let Some(below) = missing.pop() {
            self.push_node(pose, below, Some(known))?;
            known = self.nodes.len() - 1;
        }
        Ok(known)
    }

    fn push_node(&mut self, pose: &Pose, joint: usize, parent: Option<usize>) -> Result<(), Outcome> {
        let limit = self.limits.and_then(|limits| limits.range(joint)).filter(|_| parent.is_some());
        let limited = limit.map(|range| self.body.joints[joint].with_range(range));
        let settings = limited.as_ref().unwrap_or(&self.body.joints[joint]);
        let is_pinned = parent.is_none() && self.body.settings.root_behaviour == RootBehaviour::Pinned;
        let moves = !settings.is_excluded && !is_pinned && !self.has_all_goals;
        let mut local = if moves { pose.unsolved(joint) } else { pose.local(joint) };
        if let Some(reference) = self.reference.filter(|_| moves) {
            local.rotation = reference[joint];
        }
        let (parts, rotation) = (similarity(local)?, Quaternion::from(local.rotation));
        let frame = Quaternion::from(settings.range.limit.frame);
        if parent.is_none() {
            self.origin = self.base.point(parts.translation);
        }
        let (neutral, animated) = match moves && !settings.is_unlimited {
            true => (settings.range.at_rest.into(), settings.range.angles(rotation, 0.0)),
            false => (rotation * frame, Vector::default()),
        };
        let (above, scale) = match parent {
            Some(parent) => (self.nodes[parent].to_joint, self.nodes[parent].scale),
            None => (self.base.rotation, self.base.scale / self.body.size),
        };
        // A scale with mixed signs turns the joint by half a turn.
        let flip = if parts.rotation == rotation {
            frame.conjugate()
        } else {
            (rotation * frame).conjugate() * parts.rotation
        };
        let zero = Vector::default();
        self.nodes.push(Node {
            joint,
            parent: parent.map(|parent| parent as u8),
            moves,
            has_pull: false,
            is_unlimited: settings.is_unlimited,
            bend: if moves { settings.bend.into() } else { zero },
            route: settings.route,
            frame,
            offset: parent.map_or(zero, |_| above.rotate(parts.translation * scale)),
            neutral: above * neutral,
            to_joint: flip,
            scale: scale * parts.scale,
            animated,
            preferred: animated,
            angles: animated,
            bounds: Bounds::new(&settings.range, animated),
            stiffness: (settings.stiffness * settings.resistance).into(),
            resistance: settings.resistance,
            position: zero,
            rotation: frame,
            axes: [zero; 3],
            force: zero,
            torque: zero,
            is_at_limit: false,
            coupling: 0.0,
            freedoms: Default::default(),
        });
        // The animated rotation is known, and the first guess computes the axes.
        let (index, turn) = (self.nodes.len() - 1, above * rotation * frame);
        let (position, rotation) = match parent.map(|parent| &self.nodes[parent]) {
            Some(parent) => {
                (parent.position + parent.rotation.rotate(self.nodes[index].offset), parent.rotation * turn)
            }
            None => (zero, turn),
        };
        (self.nodes[index].position, self.nodes[index].rotation) = (position, rotation);
        Ok(())
    }

    /// Moves the origin to the root, which keeps the linear system precise however far the goals have taken it.
    pub(super) fn centre_on_root(&mut self) {
        let shift = std::mem::take(&mut self.nodes[0].offset);
        self.root_shift = self.root_shift + shift;
        for pull in self.pulls.iter_mut().filter(|pull| pull.anchor.is_none()) {
            pull.target = pull.target - shift;
        }
        self.balance.iter_mut().for_each(|balance| balance.shift_origin(shift));
    }

    /// A node's axes at angles of zero.
    #[inline(always)]
    pub(super) fn neutral(&self, node: usize) -> Quaternion {
        let Node { parent, neutral, .. } = self.nodes[node];
        parent.map_or(neutral, |parent| self.nodes[usize::from(parent)].rotation * neutral)
    }

    /// Computes a node's transform and axes from its parent's.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn place(&mut self, index: usize) {
        let (neutral, (above, [node, ..])) = (self.neutral(index), self.nodes.split_at_mut(index)) else {
            return;
        };
        node.position = match node.parent.map(|parent| &above[usize::from(parent)]) {
            Some(parent) => parent.position + parent.rotation.rotate(node.offset),
            None => node.offset,
        };
        if !node.moves {
            node.rotation = neutral;
            return;
        }
        let (turn, swing) = turn_of(node.angles);
        node.rotation = neutral * turn;
        let Quaternion { xyz: Vector { x, y, z }, w } = node.rotation;
        node.axes[0] = Vector::new(1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + w * z), 2.0 * (x * z - w * y));
        if node.bounds.swings() {
            // The derivative of the rotation vector's exponential, by the first terms of its series.
            let Vector { y, z, .. } = node.angles;
            let square = y * y + z * z;
            let first = if square > 1e-6 { 2.0 * swing.xyz.length_squared() / square } else { 0.5 };
            let second =
                1.0 / 6.0 - square * (1.0 / 120.0 - square * (1.0 / 5040.0 - square * (1.0 / 362_880.0)));
            node.axes[1] = neutral.rotate(Vector::new(-first * z, 1.0 - second * z * z, second * y * z));
            node.axes[2] = neutral.rotate(Vector::new(first * y, second * y * z, 1.0 - second * y * y));
        }
    }

    pub(super) fn update(&mut self) {
        self.update_nodes(u64::MAX);
    }

    /// Computes the transforms of the nodes that have a bit from their angles, and then the goals' errors.
    #[inline(never)]
    pub(super) fn update_nodes(&mut self, nodes: u64) {
        0f32.outlined(
            #[inline(always)]
            || {
                for node in (0..self.nodes.len()).filter(|node| nodes >> node & 1 == 1) {
                    self.place(node);
                }
                self.measure();
            },
        );
    }

    /// Takes off what an earlier solve has done to its joints.
    pub(super) fn restore(&self, pose: &mut Pose) {
        for joint in self.nodes.iter().filter(|node| node.moves).map(|node| node.joint) {
            if pose.unsolved(joint) != pose.local(joint) {
                pose.correct(joint, &pose.unsolved(joint));
            }
        }
    }

    /// Returns false, and changes nothing, if extreme input has left the result without finite values.
    pub(super) fn store(
        &self,
        pose: &mut Pose,
        on_change: &mut dyn FnMut(usize, &Transform, &Transform),
    ) -> bool {
        if !self
            .nodes
            .iter()
            .map(|node| node.rotation.w + node.position.x + node.position.y + node.position.z)
            .sum::<f32>()
            .is_finite()
        {
            return false;
        }
        for node in self.nodes.iter().filter(|node| node.moves) {
            let before = pose.unsolved(node.joint);
            let above =
                node.parent.map_or(self.base.rotation, |parent| self.nodes[usize::from(parent)].to_joint);
            let rotation = above.conjugate() * node.neutral * turn_of(node.angles).0 * node.frame.conjugate();
            let mut after = Transform { rotation: rotation.renormalized().into(), ..before };
            if node.parent.is_none() {
                after.translation +=
                    Vec3::from(self.base.vector_inside((self.root_shift + node.offset) * self.body.size));
            }
            pose.correct(node.joint, &after);
            on_change(node.joint, &before, &after);
        }
        true
    }
}
