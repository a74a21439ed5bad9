//! The first guess, which puts the root and the limbs near their goals so that the iteration has little left to do.

use super::RootBehaviour;
use super::pull::{Pull, PullKind};
use super::tree::{MAX_NODES, Tree};
use crate::ik::range::twist_and_swing;
use crate::math::real::Real;
use crate::math::spatial::{Quaternion, Vector};
use arrayvec::ArrayVec;
use glam::{Quat, Vec2, Vec3};

/// In one less the cosine of its angle, how near to straight a limb eases into it.
const SOFTNESS: f32 = 0.15;
/// A limb that is within the second angle of straight starts up to the first one more bent.
const PRE_BEND: [f32; 2] = [0.35, 1.1];
/// The sum of errors at which it gets half of that.
const HALF_PRE_BEND: f32 = 0.08;

/// The directions by way of which an arm swings to its goal, which decide its twist. They are in the shoulder's axes at
/// angles of zero.
///
/// No choice of twist is continuous for all goals. This one is singular only behind the shoulder blade, where an arm
/// does not reach.
#[derive(Clone, Copy, Debug)]
pub(super) struct ArmRoute {
    /// For a goal that is low or in front, and for one towards `behind`, which is behind the head.
    low: Vector,
    high: Vector,
    behind: Vector,
}

impl ArmRoute {
    /// `way` gives the unit vector that leads so far outwards, forwards and up.
    pub(super) fn new(way: impl Fn([f32; 3]) -> Vec3) -> Self {
        let [low, high, behind] =
            [[1.0, 0.3, -0.6], [0.2, 1.0, 0.6], [0.0, -1.0, 1.0]].map(|it| way(it).into());
        Self { low, high, behind }
    }

    pub(super) fn turned(self, turn: Quat) -> Self {
        let [low, high, behind] =
            [self.low, self.high, self.behind].map(|way| Quaternion::from(turn).rotate(way));
        Self { low, high, behind }
    }

    fn via(&self, goal: Vector) -> Vector {
        self.low.lerp(self.high, goal.normalized().dot(self.behind).smooth_step(-0.7, -0.1))
    }
}

/// The turn about Y whose cosine and sine are in the ratio of a vector's X and Y.
pub(super) fn heading(direction: Vec2) -> Quaternion {
    Quaternion::from_vector(Vector::new(0.0, direction.y.arctangent(direction.x), 0.0))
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

    pub(super) fn positions(&self) -> impl Iterator<Item = &Pull> + Clone {
        self.pulls.iter().filter(|pull| pull.kind == PullKind::Position)
    }

    /// The weighted mean of some goals' effectors and of their errors. The error fades with the last goal.
    pub(super) fn mean<'p>(pulls: impl Iterator<Item = &'p Pull>) -> (Vector, Vector) {
        let (mut point, mut error, mut total) = (Vector::default(), Vector::default(), 0.0);
        for pull in pulls {
            (point, error) = (point + pull.point * pull.firmness, error + pull.error * pull.firmness);
            total += pull.firmness;
        }
        (point * (1.0 / total.max(1e-9)), error * (1.0 / total.max(1.0)))
    }

    /// The turn about Y that best takes some effectors to their targets, in the form that [`heading`] takes.
    pub(super) fn best_turn<'p>(pulls: impl Iterator<Item = &'p Pull> + Clone) -> Vec2 {
        let (centre, shift) = Self::mean(pulls.clone());
        let turn = |pull: &Pull| {
            let (from, to) = (pull.point - centre, pull.point + pull.error - centre - shift);
            Vec2::new(from.x * to.x + from.z * to.z, from.cross(to).y) * pull.firmness
        };
        pulls.map(turn).sum()
    }

    /// Turns the root about a point, shifts it, and makes that its rest.
    pub(super) fn move_root(&mut self, pivot: Vector, turn: Quaternion, shift: Vector) {
        let root = &mut self.nodes[0];
        root.offset = pivot + turn.rotate(root.offset - pivot) + shift;
        root.neutral = (turn * root.neutral).normalized();
        self.update();
    }

    fn place_root(&mut self) {
        let behaviour = self.body.settings.root_behaviour;
        if behaviour == RootBehaviour::Pulled {
            let (centre, shift) = Self::mean(self.positions());
            self.move_root(centre, heading(Self::best_turn(self.positions()) + Vec2::X * 0.02), shift);
        }
        let posture = (behaviour == RootBehaviour::Avatar).then(|| self.place_under_head());
        // Goals on the root itself say best where it is.
        let on_root = |kind| self.pulls.iter().filter(move |pull| pull.node == 0 && pull.kind == kind);
        if on_root(PullKind::Position).chain(on_root(PullKind::Orientation)).next().is_some() {
            let (pivot, shift) = Self::mean(on_root(PullKind::Position));
            let turn = Quaternion::from_vector(Self::mean(on_root(PullKind::Orientation)).1);
            let firmness = on_root(PullKind::Position).map(|pull| pull.firmness).sum::<f32>().min(1.0);
            self.move_root(self.nodes[0].offset.lerp(pivot, firmness), turn, shift);
        }
        if let Some(posture) = posture {
            self.carry_feet(posture);
        }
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
            let (joint, neutral) = (&self.nodes[upper], self.neutral(upper));
            let route = joint.route.filter(|_| joint.bounds.swings());
            let via = match route {
                Some(route) => neutral.rotate(route.via(neutral.unrotate(wanted))),
                None if joint.is_unlimited || !joint.bounds.swings() => first + second,
                None => neutral.rotate(Vec3::X.into()),
            };
            self.turn_node(upper, Quaternion::arc(via, wanted, axis) * Quaternion::arc(reach, via, axis));
            if route.is_some() {
                // Otherwise its stiffness would take that twist out again.
                let joint = &mut self.nodes[upper];
                joint.preferred.x = joint.preferred.x.lerp(joint.angles.x, firmness);
            }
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
        let mut turned = 0u64;
        for index in 0..self.pulls.len() {
            let Pull { kind, node, error, firmness, .. } = self.pulls[index];
            if kind == PullKind::Orientation && node > 0 && self.nodes[node].moves {
                self.turn_node(node, Quaternion::from_vector(error * firmness));
                turned |= 1 << node;
            }
        }
        if turned != 0 {
            for (index, node) in self.nodes.iter().enumerate() {
                turned |= (turned >> node.parent.unwrap_or(0) & 1) << index;
            }
            self.update_nodes(turned);
        }
    }
}
