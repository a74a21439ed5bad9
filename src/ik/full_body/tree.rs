//! The joints and goals of one solve, copied out of the pose.
//!
//! Lengths are in the body's size, and positions count from the animated root. A node's axes are those of its
//! limit, and its angles are the twist about X and the Y and Z of the swing's rotation vector.

use super::balance::Balance;
use super::linear::Freedom;
use super::{FullBody, FullBodySettings, REACHED, RootBehaviour};
use crate::ik::{Limits, Outcome, Range};
use crate::math::real::Real;
use crate::math::spatial::{Quaternion, Similarity, Vector};
use crate::math::{Transform, rotation};
use crate::pose::Pose;
use arrayvec::ArrayVec;
use glam::{Quat, Vec2, Vec3};

pub(super) const MAX_NODES: usize = 64;
/// The most position, orientation and aim goals of one solve.
pub(crate) const MAX_TASKS: usize = 32;
pub(super) const MAX_PULLS: usize = MAX_TASKS + 2 * FullBodySettings::MAX_FEET;
/// Scales that differ by this share between axes move an effector by less than counts as reached.
const UNIFORM: f32 = 5e-4;
/// How far a goal at a quarter of its weight gives way to a unit of force.
const FADING_COMPLIANCE: f32 = 1.0;
/// Each rank pulls six times harder than the one below.
const LOG_RANK_FACTOR: f32 = 1.79;
const MAX_RANK: f32 = 2.0;
/// How far a planted foot ranks above all goals, and a goal on a foot above those of its priority.
const PLANTED_RANK: f32 = 1.3;
const FOOT_RANK: f32 = 0.6;
/// More iterations would not reach a goal that is missed by so many tolerances, and by so many times the last step's gain.
const CLEAR_MISS: f32 = 10.0;
const STALLED: f32 = 20.0;

/// What a task asks for. Offsets and axes are in the joint's space, and targets in character space.
#[derive(Clone, Copy, Debug)]
pub(crate) enum TaskKind {
    Position { offset: Vec3, target: Vec3 },
    Orientation(Quat),
    Aim { eye: Vec3, forward: Vec3, target: Vec3 },
}

/// One goal of a solve.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Task {
    pub(crate) joint: usize,
    pub(crate) kind: TaskKind,
    /// Below a half, the goal gives way to the others.
    pub(crate) weight: f32,
    /// The share of the way to the target that is asked for.
    pub(crate) reach: f32,
    /// For a position below full weight, its target at full weight.
    pub(crate) full_target: Option<Vec3>,
    /// How many priorities lie below its own.
    pub(crate) rank: f32,
    /// The joint that the target moves with.
    pub(crate) anchor: Option<usize>,
    pub(crate) outcome: Outcome,
    /// In metres or radians, if it was solved with the whole reach.
    pub(crate) residual: Option<f32>,
}

impl Task {
    pub(crate) fn new(joint: usize, kind: TaskKind, weight: f32) -> Self {
        Self {
            joint,
            kind,
            weight,
            reach: 1.0,
            full_target: None,
            rank: 0.0,
            anchor: None,
            outcome: Outcome::Reached,
            residual: None,
        }
    }

    /// The rank of a priority among goals with these priorities and weights. It is continuous in the weights.
    pub(crate) fn rank(priority: i32, goals: impl Iterator<Item = (i32, f32)> + Clone) -> f32 {
        let (mut rank, mut level) = (0.0, priority);
        while let Some(lower) = goals.clone().map(|(other, _)| other).filter(|&other| other < level).max() {
            let weights = goals.clone().filter(|&(other, _)| other == lower).map(|(_, weight)| weight);
            (rank, level) = (rank + firmness(weights.fold(0.0, f32::max)), lower);
        }
        rank
    }
}

pub(super) fn firmness(weight: f32) -> f32 {
    rotation::smooth_step(0.0, 0.5, weight)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PullKind {
    Position,
    Orientation,
    Aim,
}

/// A goal during the solve.
#[derive(Clone, Copy)]
pub(super) struct Pull {
    pub(super) kind: PullKind,
    pub(super) node: usize,
    /// `None` for a planted foot.
    pub(super) task: Option<u8>,
    pub(super) anchor: Option<u8>,
    /// In the node's axes.
    pub(super) offset: Vector,
    pub(super) forward: Vector,
    /// In the anchor's axes, if it has one. The orientation is that of the node's axes.
    pub(super) target: Vector,
    pub(super) orientation: Quaternion,
    pub(super) firmness: f32,
    pub(super) compliance: f32,
    /// Multiplies the largest force.
    pub(super) strength: f32,
    /// The effector, and the shift or turn that would take it to the target.
    pub(super) point: Vector,
    pub(super) error: Vector,
    /// The size of the error before the budget's last step.
    pub(super) previous_error: f32,
    /// How far its target was moved to bring it within reach.
    pub(super) shortfall: f32,
    /// The force or torque at the end of the last step.
    pub(super) force: Vector,
    /// The force before this step moves the effector, and how fast it falls as that moves.
    pub(super) preload: Vector,
    pub(super) stiffness: f32,
}

/// The angles that a node may take. They include the animated ones.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) twist: [f32; 2],
    pub(super) centre: Vec2,
    pub(super) radii: Vec2,
}

impl Bounds {
    /// An ellipse is no thinner than this, so that it has a normal.
    const THINNEST: f32 = 1e-3;

    fn new(range: &Range, animated: Vector) -> Self {
        let limit = &range.limit;
        let twist = [limit.twist_min.min(animated.x), limit.twist_max.max(animated.x)];
        let (swing, centre) = (Vec2::new(animated.y, animated.z), limit.swing_centre);
        if limit.swing == Vec2::ZERO {
            return Self { twist, centre: swing, radii: Vec2::ZERO };
        }
        let radii = limit.swing.max(Vec2::splat(Self::THINNEST));
        let nearest = (swing - centre) / ((swing - centre) / radii).length().max(1.0);
        Self { twist, centre: swing - nearest, radii }
    }

    #[inline(always)]
    pub(super) fn swings(&self) -> bool {
        self.radii.x > 0.0
    }

    #[inline(always)]
    pub(super) fn clamp(&self, angles: Vector) -> Vector {
        let mut swing = self.centre;
        if self.swings() {
            let offset = Vec2::new(angles.y, angles.z) - self.centre;
            let squared = (offset / self.radii).length_squared();
            swing =
                if squared > 1.0 { swing + offset / squared.sqrt() } else { Vec2::new(angles.y, angles.z) };
        }
        Vector::new(angles.x.clamped(self.twist[0], self.twist[1]), swing.x, swing.y)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) joint: usize,
    pub(super) parent: Option<u8>,
    pub(super) moves: bool,
    pub(super) is_unlimited: bool,
    pub(super) has_pull: bool,
    /// The axis about which it prefers to bend, or zero.
    pub(super) bend: Vector,
    /// Its own axes in the joint's space.
    frame: Quaternion,
    /// Its origin, and its axes at angles of zero, in its parent's axes.
    pub(super) offset: Vector,
    pub(super) neutral: Quaternion,
    /// From its own axes to the joint's, and the joint's scale.
    to_joint: Quaternion,
    scale: f32,
    pub(super) animated: Vector,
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

/// The twist comes first.
#[inline(always)]
pub(super) fn turn_of(angles: Vector) -> (Quaternion, Quaternion) {
    let swing = Quaternion::from_vector(Vector { x: 0.0, ..angles });
    let Quaternion { xyz: Vector { x: sine, .. }, w: cosine } =
        Quaternion::from_vector(Vector::new(angles.x, 0.0, 0.0));
    let (Vector { y, z, .. }, w) = (swing.xyz, swing.w);
    (Quaternion::new(Vector::new(w * sine, y * cosine + z * sine, z * cosine - y * sine), w * cosine), swing)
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
    planted_rank: f32,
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
    pub(super) fn new(body: &'a FullBody, limits: Option<&'a Limits>) -> Self {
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
            planted_rank: -0.5,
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
        // An avatar's head must follow the headset, even off the ground.
        if body.settings.root_behaviour != RootBehaviour::Avatar {
            let highest = tasks.iter().map(|task| task.rank * firmness(task.weight)).fold(0.0, f32::max);
            self.planted_rank = highest.min(MAX_RANK) + PLANTED_RANK;
        }
        // The feet come first, so that they always find room.
        for &foot in body.feet.iter().filter(|&&foot| body.skeleton.is_above(body.root, foot)) {
            self.plant(pose, foot, tasks)?;
        }
        for (index, task) in tasks.iter_mut().enumerate() {
            task.outcome = Outcome::Unreachable;
            if body.skeleton.is_above(body.root, task.joint) {
                match self.add_task(pose, task, index) {
                    Err(Outcome::BudgetExhausted) => task.outcome = Outcome::BudgetExhausted,
                    other => other?,
                }
            }
        }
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
        let local = if moves { pose.unsolved(joint) } else { pose.local(joint) };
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
            frame,
            offset: parent.map_or(zero, |_| above.rotate(parts.translation * scale)),
            neutral: above * neutral,
            to_joint: flip,
            scale: scale * parts.scale,
            animated,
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

    fn push_pull(&mut self, kind: PullKind, node: usize, firmness: f32, rank: f32) -> &mut Pull {
        self.nodes[node].has_pull = true;
        let (zero, Node { position, rotation, .. }) = (Vector::default(), &self.nodes[node]);
        self.pulls.push(Pull {
            kind,
            node,
            task: None,
            anchor: None,
            offset: zero,
            forward: zero,
            target: *position,
            orientation: *rotation,
            firmness,
            compliance: FADING_COMPLIANCE * (1.0 - firmness) / firmness.max(1e-9),
            strength: if rank == 0.0 { 1.0 } else { libm::expf(rank * LOG_RANK_FACTOR) },
            point: zero,
            error: zero,
            previous_error: 0.0,
            shortfall: 0.0,
            force: zero,
            preload: zero,
            stiffness: 0.0,
        });
        let last = self.pulls.len() - 1;
        &mut self.pulls[last]
    }

    /// Holds a foot where it is, as far as no goal moves it.
    fn plant(&mut self, pose: &Pose, foot: usize, tasks: &[Task]) -> Result<(), Outcome> {
        let node = match self.node(pose, foot) {
            Err(Outcome::BudgetExhausted) => return Ok(()),
            other => other?,
        };
        let on_foot = || tasks.iter().filter(|task| self.body.skeleton.is_above(foot, task.joint));
        let free = |task: &Task| 1.0 - firmness(task.weight);
        let has_own = |wanted| on_foot().any(|task| task.joint == foot && task.kind.pull() == wanted);
        let held =
            on_foot().filter(|task| task.kind.pull() == PullKind::Position).map(free).fold(1.0, f32::min);
        let level = on_foot().map(free).fold(1.0, f32::min);
        let rank = self.planted_rank;
        let holds = [(PullKind::Position, held), (PullKind::Orientation, level)];
        for (kind, firmness) in
            holds.map(|(kind, firmness)| (kind, if has_own(kind) { 0.0 } else { firmness }))
        {
            if firmness > 0.0 {
                self.push_pull(kind, node, firmness, rank);
            }
        }
        Ok(())
    }

    fn add_task(&mut self, pose: &Pose, task: &Task, index: usize) -> Result<(), Outcome> {
        let (body, node) = (self.body, self.node(pose, task.joint)?);
        let anchor = task.anchor.filter(|&joint| body.skeleton.is_above(body.root, joint));
        let anchor = anchor.map(|joint| self.node(pose, joint)).transpose()?;
        let (mut firmness, mut rank) = (firmness(task.weight), task.rank.min(MAX_RANK));
        if body.feet.contains(&task.joint) && task.kind.pull() != PullKind::Aim {
            // The goal takes the place of the hold. It starts from where the foot is, so nothing changes at no weight.
            (firmness, rank) = (1.0, self.planted_rank + (rank + FOOT_RANK - self.planted_rank) * firmness);
        }
        let (Node { to_joint, scale, .. }, origin) = (self.nodes[node], self.origin);
        let (position, rotation) = anchor.map_or((Vector::default(), Quaternion::identity(0.0)), |anchor| {
            (self.nodes[anchor].position, self.nodes[anchor].rotation)
        });
        let on_node = |offset: Vec3| to_joint.rotate(Vector::from(offset) * scale);
        let place =
            |point: Vec3| rotation.unrotate((Vector::from(point) - origin) * (1.0 / body.size) - position);
        let pull = self.push_pull(task.kind.pull(), node, firmness, rank);
        (pull.task, pull.anchor) = (Some(index as u8), anchor.map(|anchor| anchor as u8));
        match task.kind {
            TaskKind::Position { offset, target } => {
                (pull.offset, pull.target) = (on_node(offset), place(target))
            }
            TaskKind::Orientation(target) => {
                pull.orientation = rotation.conjugate() * Quaternion::from(target) * to_joint.conjugate();
            }
            TaskKind::Aim { eye, forward, target } => {
                (pull.offset, pull.forward, pull.target) =
                    (on_node(eye), on_node(forward).normalized(), place(target));
            }
        }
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

    /// Computes all transforms from the angles, and then the goals' errors.
    #[inline(never)]
    pub(super) fn update(&mut self) {
        0f32.outlined(
            #[inline(always)]
            || {
                for node in 0..self.nodes.len() {
                    self.place(node);
                }
                self.measure();
            },
        );
    }

    /// Computes each goal's effector and error.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn measure(&mut self) {
        for pull in &mut self.pulls {
            let (node, mut target, mut orientation) = (&self.nodes[pull.node], pull.target, pull.orientation);
            if let Some(anchor) = pull.anchor.map(|anchor| &self.nodes[usize::from(anchor)]) {
                (target, orientation) =
                    (anchor.position + anchor.rotation.rotate(target), anchor.rotation * orientation);
            }
            if pull.kind == PullKind::Orientation {
                pull.error = node.rotation.turn_to(orientation);
                continue;
            }
            pull.point = node.position + node.rotation.rotate(pull.offset);
            pull.error = target - pull.point;
            if pull.kind == PullKind::Aim {
                pull.error = Quaternion::arc(node.rotation.rotate(pull.forward), pull.error, Vec3::Y.into())
                    .to_vector();
            }
        }
    }

    /// Whether the animated pose meets every goal, up to rounding.
    pub(super) fn is_met(&self) -> bool {
        self.pulls.iter().all(|pull| pull.error.length_squared() < 1e-10)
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

    pub(super) fn report(&self, tasks: &mut [Task], has_converged: bool) {
        for pull in &self.pulls {
            let Some(task) = pull.task else { continue };
            let (task, is_position) = (&mut tasks[usize::from(task)], pull.kind == PullKind::Position);
            let (unit, tolerance) =
                if is_position { (self.body.size, REACHED[0]) } else { (1.0, REACHED[1]) };
            task.residual = (task.reach == 1.0).then(|| pull.error.length() * unit);
            // A goal that is fading gives way on purpose.
            let miss = (pull.error - pull.force * pull.compliance).length();
            let mut above = std::iter::successors(Some(&self.nodes[pull.node]), |node| {
                node.parent.map(|parent| &self.nodes[usize::from(parent)])
            });
            let gain = (pull.previous_error - pull.error.length()).abs();
            let is_final = has_converged || miss * unit > CLEAR_MISS * tolerance && miss > STALLED * gain;
            let is_too_far = || {
                let distance = (pull.point + pull.error - self.nodes[0].position).length();
                is_position && distance > self.length_to(pull.node, pull.offset)
            };
            task.outcome = if pull.shortfall * unit > CLEAR_MISS * tolerance {
                Outcome::Unreachable
            } else if miss * unit <= tolerance {
                Outcome::Reached
            } else if (is_final || !self.root_shifts()) && is_too_far() {
                Outcome::Unreachable
            } else if !is_final {
                Outcome::BudgetExhausted
            } else if above.any(|node| node.is_at_limit && !self.is_straight(node)) {
                Outcome::Limited
            } else {
                Outcome::Unreachable
            };
        }
    }

    /// Corrects the report for the goals that the speed limit has kept from their targets.
    pub(super) fn report_held_back(&self, tasks: &mut [Task]) {
        for pull in &self.pulls {
            let Some(task) = pull.task.map(|task| &mut tasks[usize::from(task)]) else { continue };
            let tolerance =
                if pull.kind == PullKind::Position { REACHED[0] / self.body.size } else { REACHED[1] };
            task.residual = None;
            if task.outcome == Outcome::Reached
                && (pull.error - pull.force * pull.compliance).length() > tolerance
            {
                task.outcome = Outcome::Limited;
            }
        }
    }

    /// Whether it is a knee or an elbow at the straight end of its range, which is no limit but the limb's length.
    fn is_straight(&self, node: &Node) -> bool {
        let [low, high] = node.bounds.twist;
        (node.angles.x - 0.5 * (low + high)) * node.bend.x < 0.0
    }
}

impl TaskKind {
    fn pull(&self) -> PullKind {
        match self {
            Self::Position { .. } => PullKind::Position,
            Self::Orientation(_) => PullKind::Orientation,
            Self::Aim { .. } => PullKind::Aim,
        }
    }
}
