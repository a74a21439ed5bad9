//! The first guess, which puts the root and the limbs near their goals so that the iteration has little left to do.

use super::RootBehaviour;
use super::tree::{MAX_NODES, Pull, PullKind, Tree};
use crate::ik::range::twist_and_swing;
use crate::math::real::Real;
use crate::math::spatial::{Quaternion, Vector};
use arrayvec::ArrayVec;
use glam::{Vec2, Vec3};

/// In one less the cosine of its angle, how near to straight a limb eases into it.
const SOFTNESS: f32 = 0.15;
/// A limb that is within the second angle of straight starts up to the first one more bent.
const PRE_BEND: [f32; 2] = [0.35, 1.1];
/// The sum of errors at which it gets half of that.
const HALF_PRE_BEND: f32 = 0.08;

/// An avatar's feet stay where they are animated while its body is within this distance and angle of them.
const STANCE: [f32; 2] = [0.12, 0.5];

/// The turn about Y whose cosine and sine are in the ratio of a vector's X and Y.
fn heading(direction: Vec2) -> Quaternion {
    Quaternion::from_vector(Vector::new(0.0, direction.y.arctangent(direction.x), 0.0))
}

/// The inverse of [`heading`] for any rotation. It shrinks as the rotation tips Y over.
fn facing(Quaternion { xyz: Vector { y, .. }, w }: Quaternion) -> Vec2 {
    Vec2::new(w * w - y * y, 2.0 * w * y)
}

/// The angle of a hinge from straight, from one less its cosine. It eases into straight, where it would be singular.
fn bend_angle(versine: f32) -> f32 {
    let versine = (0.5 * (versine + (versine * versine + SOFTNESS * SOFTNESS).sqrt())).min(1.95);
    (versine * (2.0 - versine)).sqrt().arctangent(1.0 - versine)
}

impl Tree<'_> {
    pub(super) fn guess_start(&mut self) {
        let animated: ArrayVec<Vector, MAX_NODES> = self.nodes.iter().map(|node| node.position).collect();
        if self.root_shifts() {
            self.place_root();
        }
        if let Some(mut balance) = self.balance {
            balance.follow_feet(self, &animated);
            self.balance = Some(balance);
        }
        let unmet = self.pulls.iter().map(|pull| pull.error.length() * pull.firmness).sum::<f32>();
        for node in 1..self.nodes.len() {
            if self.is_bend(node) {
                self.bend_limb(node, unmet);
            }
        }
        self.centre_on_root();
        self.update();
        self.turn_ends();
    }

    fn positions(&self) -> impl Iterator<Item = &Pull> + Clone {
        self.pulls.iter().filter(|pull| pull.kind == PullKind::Position)
    }

    /// The weighted mean of some goals' effectors and of their errors. The error fades with the last goal.
    fn mean<'p>(pulls: impl Iterator<Item = &'p Pull>) -> (Vector, Vector) {
        let (mut point, mut error, mut total) = (Vector::default(), Vector::default(), 0.0);
        for pull in pulls {
            (point, error) = (point + pull.point * pull.firmness, error + pull.error * pull.firmness);
            total += pull.firmness;
        }
        (point * (1.0 / total.max(1e-9)), error * (1.0 / total.max(1.0)))
    }

    /// The turn about Y that best takes some effectors to their targets, in the form that [`heading`] takes.
    fn best_turn<'p>(pulls: impl Iterator<Item = &'p Pull> + Clone) -> Vec2 {
        let (centre, shift) = Self::mean(pulls.clone());
        let turn = |pull: &Pull| {
            let (from, to) = (pull.point - centre, pull.point + pull.error - centre - shift);
            Vec2::new(from.x * to.x + from.z * to.z, from.cross(to).y) * pull.firmness
        };
        pulls.map(turn).sum()
    }

    /// Turns the root about a point, shifts it, and makes that its rest.
    fn move_root(&mut self, pivot: Vector, turn: Quaternion, shift: Vector) {
        let root = &mut self.nodes[0];
        root.offset = pivot + turn.rotate(root.offset - pivot) + shift;
        root.neutral = (turn * root.neutral).normalized();
        self.update();
    }

    fn place_root(&mut self) {
        let (behaviour, animated) = (self.body.settings.root_behaviour, self.nodes[0].neutral);
        if behaviour == RootBehaviour::Pulled {
            let (centre, shift) = Self::mean(self.positions());
            self.move_root(centre, heading(Self::best_turn(self.positions()) + Vec2::X * 0.02), shift);
        } else if behaviour == RootBehaviour::Avatar {
            self.stand_under_head();
        }
        // Goals on the root itself say best where it is.
        let on_root = |kind| self.pulls.iter().filter(move |pull| pull.node == 0 && pull.kind == kind);
        if on_root(PullKind::Position).chain(on_root(PullKind::Orientation)).next().is_some() {
            let (pivot, shift) = Self::mean(on_root(PullKind::Position));
            let turn = Quaternion::from_vector(Self::mean(on_root(PullKind::Orientation)).1);
            let firmness = on_root(PullKind::Position).map(|pull| pull.firmness).sum::<f32>().min(1.0);
            self.move_root(self.nodes[0].offset.lerp(pivot, firmness), turn, shift);
        }
        if behaviour == RootBehaviour::Avatar {
            self.carry_stance(facing(self.nodes[0].neutral * animated.conjugate()));
        }
    }

    fn stand_under_head(&mut self) {
        let is_on_head = |pull: &&Pull| Some(self.nodes[pull.node].joint) == self.body.head;
        let (head, shift) = Self::mean(self.positions().filter(is_on_head));
        let gazes = self.pulls.iter().filter(|pull| pull.kind == PullKind::Orientation).filter(is_on_head);
        let gaze = facing(Quaternion::from_vector(Self::mean(gazes).1));
        let trackers = Self::best_turn(self.positions().filter(|pull| pull.task.is_some()));
        // Hands that are far apart say more about the body than the head does.
        let turn = heading(gaze + trackers * (2.0 / (trackers.length() + 0.5)));
        // A body that crouches leans forwards, so its hips go back and drop less than its head.
        let drop = (-shift.y).max(0.0);
        let back = turn.rotate(Vector::from(self.body.forward) * (-0.9 * drop / (1.0 + 2.0 * drop)));
        self.move_root(head, turn, shift.with_y(shift.y + 0.15 * drop) + back);
    }

    /// Takes the planted feet along with a root that has left them.
    fn carry_stance(&mut self, facing: Vec2) {
        let (shift, angle) = (self.nodes[0].offset.with_y(0.0), facing.y.arctangent(facing.x));
        let shift = shift * shift.length().smooth_step(STANCE[0], 4.0 * STANCE[0]);
        let angle = angle * angle.abs().smooth_step(0.5 * STANCE[1], 3.0 * STANCE[1]);
        let turn = Quaternion::from_vector(Vector::new(0.0, angle, 0.0));
        for pull in self.pulls.iter_mut().filter(|pull| pull.task.is_none()) {
            (pull.target, pull.orientation) = (turn.rotate(pull.target) + shift, turn * pull.orientation);
        }
        self.measure();
    }

    fn is_bend(&self, node: usize) -> bool {
        !self.nodes[node].bend.is_zero()
    }

    fn above(&self, node: usize) -> impl Iterator<Item = usize> {
        let parent = |&node: &usize| self.nodes[node].parent.map(usize::from);
        std::iter::successors(parent(&node), parent)
    }

    /// Two-bone IK for the goals whose nearest bend this is. `unmet` is the sum of all goals' errors.
    fn bend_limb(&mut self, middle: usize, unmet: f32) {
        let Some(upper) = self.above(middle).find(|&node| self.nodes[node].moves) else { return };
        let is_served = |pull: &&Pull| self.above(pull.node).find(|&node| self.is_bend(node)) == Some(middle);
        // With an orientation, it is known where the effector's joint must be.
        let at_joint = |pull: &Pull| {
            let turns = self
                .pulls
                .iter()
                .filter(|other| other.node == pull.node && other.kind == PullKind::Orientation);
            let lever = pull.point - self.nodes[pull.node].position;
            let turned = Quaternion::from_vector(Self::mean(turns).1).rotate(lever);
            Pull { point: pull.point - lever, error: pull.error + lever - turned, ..*pull }
        };
        let served: ArrayVec<Pull, 6> = self.positions().filter(is_served).take(6).map(at_joint).collect();
        if served.is_empty() {
            return;
        }
        let ((end, error), node) = (Self::mean(served.iter()), &self.nodes[middle]);
        let (start, bend) = (self.nodes[upper].position, node.bend);
        let (axis, first, second) = (node.rotation.rotate(bend), node.position - start, end - node.position);
        let (across, wanted) = ([first, second].map(|bone| bone.rejected_from(axis)), end + error - start);
        let lengths = (across[0].length_squared() * across[1].length_squared()).sqrt();
        if lengths < 1e-8 {
            return;
        }
        let versine = 1.0 - across[0].dot(across[1]) / lengths;
        let folding = ((first + second).length_squared() - wanted.length_squared()) / (2.0 * lengths);
        let angle = across[0].cross(across[1]).dot(axis).arctangent(across[0].dot(across[1]));
        let mut change = bend_angle(versine + folding) - bend_angle(versine);
        change -= 2.0 * angle.min(0.0) * folding.smooth_step(0.0, 0.05);
        // A straight limb gives the iteration no direction to bend in.
        let firmness = served.iter().map(|pull| pull.firmness).sum::<f32>().min(1.0);
        change += PRE_BEND[0]
            * (unmet / (unmet + HALF_PRE_BEND))
            * firmness
            * (1.0 - (angle + change).smooth_step(0.0, PRE_BEND[1]));

        let angles = node.bounds.clamp(node.angles + bend * change);
        let reach = first + Quaternion::from_vector(axis * (angles - node.angles).dot(bend)).rotate(second);
        self.nodes[middle].angles = angles;
        if upper > 0 {
            // By way of the middle of the range, so that the one direction with no shortest turn is out of reach.
            let joint = &self.nodes[upper];
            let via = if joint.is_unlimited || !joint.bounds.swings() {
                first + second
            } else {
                self.neutral(upper).rotate(Vec3::X.into())
            };
            let turn = Quaternion::arc(via, wanted, axis) * Quaternion::arc(reach, via, axis);
            self.turn_node(upper, turn);
        }
    }

    fn turn_node(&mut self, index: usize, turn: Quaternion) {
        let (neutral, node) = (self.neutral(index), &mut self.nodes[index]);
        let angles = twist_and_swing(neutral.conjugate() * turn * node.rotation, node.angles.x);
        // The angles jump at half a turn, so a turn that far is left to the iteration.
        let trust = 1.0 - angles.x.abs().max(Vec2::new(angles.y, angles.z).length()).smooth_step(2.4, 3.1);
        node.angles = node.bounds.clamp(node.angles.lerp(angles, trust));
    }

    /// Gives the joints that have orientation goals their orientations.
    fn turn_ends(&mut self) {
        let mut has_turned = false;
        for index in 0..self.pulls.len() {
            let Pull { kind, node, error, firmness, .. } = self.pulls[index];
            if kind == PullKind::Orientation && node > 0 && self.nodes[node].moves {
                self.turn_node(node, Quaternion::from_vector(error * firmness));
                has_turned = true;
            }
        }
        if has_turned {
            self.update();
        }
    }
}
