//! Keeps the centre of mass over the feet.
//!
//! The centre depends on every joint, so it is no goal of one node. Each step is instead corrected by the body's
//! response to two horizontal forces on all its masses.

use super::FullBody;
use super::linear::Spatial;
use super::pull::PullKind;
use super::tree::{MAX_NODES, Node, Tree};
use crate::math::real::Real;
use crate::math::spatial::Vector;
use crate::pose::Pose;
use arrayvec::ArrayVec;
use glam::{Mat2, Vec2, Vec3};

/// Balance is stronger than a goal of the hands, and weaker than the planted feet.
const STRENGTH: f32 = 4.0;
/// How far the centre gives way to a unit of force at half the balance.
const COMPLIANCE: f32 = 0.1;
const NEAR: f32 = 0.005;
/// A foot carries no weight once it is lifted this far, in the body's size.
const LIFTED: f32 = 0.2;

#[derive(Clone, Copy)]
pub(super) struct Balance {
    /// Along X and Z.
    target: Vec2,
    force: Vec2,
    /// The reciprocal of all nodes' mass.
    per_mass: f32,
}

fn level(vector: Vector) -> Vec2 {
    Vec2::new(vector.x, vector.z)
}

fn upright(vector: Vec2) -> Vector {
    Vector::new(vector.x, 0.0, vector.y)
}

impl Balance {
    /// Adds the joints that have mass to the tree. `None` if there are no feet.
    pub(super) fn new(tree: &mut Tree, pose: &Pose) -> Option<Self> {
        let body = tree.body;
        for joint in (0..body.joints.len()).filter(|&joint| body.joints[joint].mass > 0.0) {
            if body.skeleton.is_above(body.root, joint) {
                // A joint that finds no room is left out of the mass.
                let _ = tree.node(pose, joint);
            }
        }
        let mass: f32 = tree.nodes.iter().map(|node| body.joints[node.joint].mass).sum();
        let mut balance = Self { target: Vec2::ZERO, force: Vec2::ZERO, per_mass: 1.0 / mass };
        balance.target = balance.centre(tree);
        (!body.feet.is_empty()).then_some(balance)
    }

    /// Moves the target as the goals will move the feet that carry the weight.
    pub(super) fn follow_feet(&mut self, tree: &Tree, animated: &[Vector]) {
        let feet = tree.pulls.iter().filter(|pull| {
            pull.kind == PullKind::Position && tree.body.feet.contains(&tree.nodes[pull.node].joint)
        });
        let feet = feet
            .map(|pull| (animated[pull.node], tree.nodes[pull.node].position + pull.error, pull.firmness));
        let lowest = feet.clone().map(|(before, after, _)| after.y - before.y).fold(f32::MAX, f32::min);
        let (mut sums, mut totals) = ([Vec2::ZERO; 2], [0.0; 2]);
        for (before, after, firmness) in feet {
            let carrying =
                firmness * (1.0 - (after.y - before.y - lowest).smooth_step(0.25 * LIFTED, LIFTED));
            sums = [sums[0] + level(before) * firmness, sums[1] + level(after) * carrying];
            totals = [totals[0] + firmness, totals[1] + carrying];
        }
        if totals[1] > 1e-6 {
            self.target += sums[1] / totals[1] - sums[0] / totals[0];
        }
    }

    pub(super) fn shift_origin(&mut self, origin: Vector) {
        self.target -= level(origin);
    }

    fn share(&self, body: &FullBody, node: &Node) -> f32 {
        body.joints[node.joint].mass * self.per_mass
    }

    fn centre(&self, tree: &Tree) -> Vec2 {
        tree.nodes.iter().map(|node| level(node.position) * self.share(tree.body, node)).sum()
    }

    pub(super) fn spread_force(&self, body: &FullBody, nodes: &mut [Node]) {
        for node in nodes {
            node.force = node.force + upright(self.force) * self.share(body, node);
        }
    }
}

impl Tree<'_> {
    /// Adds to the step that has been solved what the force on the centre of mass does.
    #[inline(never)]
    pub(super) fn keep_balance(&mut self, force: f32) {
        let Some(mut balance) = self.balance else { return };
        let step: ArrayVec<f32, { 3 * MAX_NODES + 3 }> = self.changes().map(|change| *change).collect();
        let mut moved = Vec2::ZERO;
        let responses = [Vec2::X, Vec2::Y].map(|direction| {
            moved += direction * self.load_masses(&balance, direction, &step);
            let motions = self.follow();
            let shifts = self.nodes.iter().zip(motions).map(|(node, motion)| {
                let (turn, shift) = motion.parts();
                level(shift + turn.cross(node.position)) * balance.share(self.body, node)
            });
            shifts.sum::<Vec2>()
        });

        // As for a goal, the force is bounded, and the centre gives way to it under a balance of less than 1.
        let (share, error) = (self.body.settings.balance, balance.target - balance.centre(self));
        let giving = COMPLIANCE * (1.0 - share) / share;
        let bound = force * STRENGTH;
        let compliance = ((error - balance.force * giving).length() + NEAR) / bound + giving;
        let [[a, b], [c, d]] =
            (Mat2::from_cols(responses[0], responses[1]) + Mat2::IDENTITY * compliance).to_cols_array_2d();
        let wanted = error - moved + balance.force * (NEAR / bound);
        balance.force = Vec2::new(d * wanted.x - c * wanted.y, a * wanted.y - b * wanted.x) / (a * d - b * c);

        self.load_masses(&balance, balance.force, &step);
        let motions = self.follow();
        for pull in &mut self.pulls {
            pull.force = pull.force - pull.moved(&self.nodes[pull.node], motions[pull.node]) * pull.stiffness;
        }
        self.changes().zip(step).for_each(|(change, step)| *change += step);
        self.balance = Some(balance);
    }

    /// Those of the nodes' freedoms, and then those of the root's shifts.
    fn changes(&mut self) -> impl Iterator<Item = &mut f32> {
        let freedoms = self.nodes.iter_mut().flat_map(|node| &mut node.freedoms);
        freedoms.chain(&mut self.shifts).map(|freedom| &mut freedom.change)
    }

    /// Loads the freedoms with a force on the centre of mass alone. Returns the work that it does over `step`.
    fn load_masses(&mut self, balance: &Balance, force: Vec2, step: &[f32]) -> f32 {
        let on_node = |node: &Node| {
            let force = upright(force) * balance.share(self.body, node);
            [Spatial::new(node.position.cross(force), force); 2]
        };
        // For each node, the load that is passed on to it, and the whole load below it.
        let mut loads: ArrayVec<[Spatial; 2], MAX_NODES> = self.nodes.iter().map(on_node).collect();
        let mut work = 0.0;
        for (index, node) in self.nodes.iter_mut().enumerate().rev() {
            let ([mut load, whole], count) = (loads[index], node.freedom_count());
            for (freedom, step) in node.freedoms[..count].iter_mut().zip(&step[3 * index..]) {
                work += freedom.torque(whole) * step;
                freedom.bear(0.0, &mut load);
            }
            match node.parent.map(usize::from) {
                Some(parent) => loads[parent] = [loads[parent][0] + load, loads[parent][1] + whole],
                None => loads[0][0] = load,
            }
        }
        if self.root_shifts() {
            self.shifts.iter_mut().for_each(|shift| shift.bear(0.0, &mut loads[0][0]));
            work += Vec3::from(upright(force)).dot(Vec3::from_slice(&step[step.len() - 3..]));
        }
        work
    }
}
