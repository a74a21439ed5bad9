//! The Gauss-Newton iteration.
//!
//! A goal pulls with whatever force it takes, up to a bound, so goals that can be met are met exactly and the stronger
//! one wins where they cannot. The bound rises over the first steps, which keeps those short. A bone under load
//! resists turning as a taut rope does, and that keeps a stretched limb from oscillating. A limit stiffens its joint in
//! proportion to how hard and from how near the joint is pressed against it, so no step switches abruptly.

use super::linear::{Spatial, Stiffness};
use super::pull::{MAX_PULLS, Pull, PullKind};
use super::tree::{MAX_NODES, Node, Tree};
use crate::math::real::Real;
use crate::math::spatial::Vector;
use arrayvec::ArrayVec;
use glam::{Vec2, Vec3};

// These are tuned together for few steps, small errors on motion capture, and smooth sweeps of a target.

/// The bound on a goal's force in the first step, its growth in each step, and its largest value.
const FIRST_FORCE: f32 = 7.0;
const FORCE_GROWTH: f32 = 2.4;
const MAX_FORCE: f32 = 50.0;
/// The bound on a torque is that on a force times this.
const TORQUE_LEVER: f32 = 0.2;
/// Within this distance and this angle, a goal is a plain spring.
const NEAR: [f32; 2] = [1e-3, 0.012];
/// The same for the joints' damping. Late steps can still close a gap, but not wander to another solution.
const FIRST_DAMPING: f32 = 0.05;
const DAMPING_GROWTH: f32 = 3.3;
const MAX_DAMPING: f32 = 80.0;
/// The damping that a unit of torque adds to a joint.
const TORQUE_DAMPING: f32 = 0.3;
/// Along X, Y and Z, and the root's damping as a multiple of a joint's.
const ROOT_STIFFNESS: Vec3 = Vec3::new(50.0, 6.0, 50.0);
const ROOT_DAMPING: f32 = 6.0;
/// In radians: the most that a joint turns in a step, and a step that is too small to matter.
const LONGEST_STEP: f32 = 1.0;
const CONVERGED: f32 = 0.016;
/// An error counts as a step so many times as large.
const ERROR_WEIGHT: f32 = 44.0;
/// In radians: a bound acts within the first distance, and is no stiffer than at the second.
const LIMIT_REACH: f32 = 0.4;
const LIMIT_MARGIN: f32 = 0.05;

impl Pull {
    /// The part of its error that more force may still remove.
    #[inline(always)]
    fn unmet(&self) -> f32 {
        let spare = 1.0 - self.force.length() / self.bound(MAX_FORCE);
        let unit = if self.kind == PullKind::Position { 1.0 } else { TORQUE_LEVER };
        (self.error - self.force * self.compliance).length() * spare * unit
    }

    #[inline(always)]
    fn bound(&self, force: f32) -> f32 {
        force * self.strength * if self.kind == PullKind::Position { 1.0 } else { TORQUE_LEVER }
    }

    /// Makes it a spring for one step. Its fixed points have no error, or the bound as their force.
    #[inline(always)]
    fn linearise(&mut self, force: f32) {
        let near = NEAR[usize::from(self.kind != PullKind::Position)];
        let reach = 1.0 / ((self.error - self.force * self.compliance).length() + near);
        let stiffness = self.bound(force) * reach;
        let yielding = 1.0 / (1.0 + stiffness * self.compliance);
        self.preload = (self.force * (near * reach) + self.error * stiffness) * yielding;
        self.stiffness = stiffness * yielding;
    }
}

/// The stiffness that a bound adds to a joint which a torque presses towards it from a distance. Times
/// the margin, it is the torque that the bound bears, such that a step ends at the bound.
#[inline(always)]
fn limit_stiffness(torque: f32, distance: f32) -> f32 {
    let nearness = (1.0 - distance * (1.0 / LIMIT_REACH)).at_least(0.0);
    torque.at_least(0.0) * nearness / (distance + LIMIT_MARGIN)
}

impl Node {
    #[inline(always)]
    pub(super) fn freedom_count(&self) -> usize {
        if !self.moves {
            0
        } else if self.bounds.swings() {
            3
        } else {
            1
        }
    }

    /// Sets up its freedoms above a part of the body, and passes that part's stiffness and load on.
    #[inline(always)]
    fn join(&mut self, damping: f32, below: &mut Stiffness, load: &mut Spatial) {
        let (position, [twist_axis, y_axis, z_axis]) = (self.position, self.axes);
        let about = |axis: Vector| Spatial::new(axis, position.cross(axis));
        let spring = (self.preferred - self.angles).times(self.stiffness);
        let damping = damping * self.resistance + self.torque.length() * TORQUE_DAMPING;

        let (pressure, [low, high]) = (self.torque.dot(twist_axis) + spring.x, self.bounds.twist);
        let distance = if pressure > 0.0 { high - self.angles.x } else { self.angles.x - low };
        let limit = limit_stiffness(pressure.abs(), distance);
        self.is_at_limit = limit > self.stiffness.x;
        self.freedoms[0].join(about(twist_axis), self.stiffness.x + limit + damping, below);
        self.freedoms[0].bear(spring.x - (limit * LIMIT_MARGIN).copysign(pressure), load);
        if !self.bounds.swings() {
            return;
        }

        let mut own = Vec2::new(self.stiffness.y, self.stiffness.z) + damping;
        let (radii, mut across, mut torque) = (self.bounds.radii, 0.0, Vec2::new(spring.y, spring.z));
        let scaled = (Vec2::new(self.angles.y, self.angles.z) - self.bounds.centre) / radii;
        if scaled.length_squared() > 0.04 {
            let (radius, slope) = (scaled.length(), scaled / radii);
            let (steepness, pressure) = (
                slope.length(),
                Vec2::new(self.torque.dot(y_axis) + spring.y, self.torque.dot(z_axis) + spring.z),
            );
            let (normal, distance) = (slope / steepness, (1.0 - radius).at_least(0.0) * radius / steepness);
            let pressure = pressure.dot(normal).at_least(0.0) * radius.smooth_step(0.2, 0.6);
            let limit = limit_stiffness(pressure, distance);
            self.is_at_limit |= limit > own.y;
            // Along the rim, the bound curves away.
            let curving = limit * LIMIT_MARGIN / steepness;
            own += normal * normal * limit + curving / (radii * radii);
            torque -= normal * (limit * LIMIT_MARGIN);
            across = normal.x * normal.y * limit;
        }
        // The second freedom also moves the first, such that their stiffnesses are independent.
        self.coupling = -across / own.x;
        self.freedoms[1].join(about(y_axis), own.x, below);
        self.freedoms[1].bear(torque.x, load);
        self.freedoms[2].join(about(z_axis + y_axis * self.coupling), own.y + across * self.coupling, below);
        self.freedoms[2].bear(torque.y + torque.x * self.coupling, load);
    }

    #[inline(always)]
    fn change(&self) -> Vector {
        let [x, y, z] = &self.freedoms;
        Vector::new(x.change, y.change + z.change * self.coupling, z.change)
    }
}

/// Adds the resistance to turning of a bone that carries a force.
#[inline(always)]
fn add_tension(stiffness: &mut Stiffness, bone: Vector, force: Vector) {
    let square = bone.length_squared();
    if square > 1e-10 {
        // A bone under compression would buckle, so it too gets some resistance.
        let tension = (force.length_squared() * square).sqrt() + force.dot(bone) * 0.7;
        stiffness.resist_turns(tension, bone, tension / square);
    }
}

impl Tree<'_> {
    /// Returns the number of steps, and whether they have become too small to matter.
    #[inline(never)]
    pub(super) fn converge(&mut self) -> (u32, bool) {
        0f32.outlined(
            #[inline(always)]
            || self.iterate(),
        )
    }

    #[inline(always)]
    fn iterate(&mut self) -> (u32, bool) {
        let (mut force, mut gain, budget) = (FIRST_FORCE, 1.0, self.body.settings.max_iterations);
        for pull in &mut self.pulls {
            pull.force = pull.error.clamped_length(pull.bound(force)) * pull.firmness;
        }
        let (mut growth, mut damping) = (1.0, FIRST_DAMPING);
        for iteration in 1..=budget {
            if iteration == budget {
                self.pulls.iter_mut().for_each(|pull| pull.previous_error = pull.error.length());
            }
            self.spread_forces(growth);
            self.pulls.iter_mut().for_each(|pull| pull.linearise(force));
            self.solve_inwards(damping);
            self.solve_outwards();
            if self.balance.is_some() {
                self.keep_balance(force);
            }
            let size = self.take_step(gain);
            self.update();
            // Stopping at a threshold would make the pose jump by the steps that are left out, so they fade instead.
            let unmet = self.pulls.iter().map(Pull::unmet).fold(0.0, f32::at_least) * ERROR_WEIGHT;
            gain *= size.max(unmet).smooth_step(CONVERGED, 2.5 * CONVERGED);
            if gain == 0.0 {
                return (iteration, true);
            }
            damping = (damping * DAMPING_GROWTH).min(MAX_DAMPING);
            growth = FORCE_GROWTH.min(MAX_FORCE / force);
            force = (force * FORCE_GROWTH).min(MAX_FORCE);
        }
        (budget, false)
    }

    /// Estimates the force and torque in each joint from the last step's and the growth of their bound.
    #[inline(always)]
    fn spread_forces(&mut self, growth: f32) {
        for node in &mut self.nodes {
            (node.force, node.torque) = Default::default();
        }
        for pull in &self.pulls {
            let (node, force) = (&mut self.nodes[pull.node], pull.force * growth);
            if pull.kind == PullKind::Position {
                node.force = node.force + force;
                node.torque = node.torque + (pull.point - node.position).cross(force);
            } else {
                node.torque = node.torque + force;
            }
        }
        if let Some(balance) = &self.balance {
            balance.spread_force(self.body, &mut self.nodes);
        }
        for index in (1..self.nodes.len()).rev() {
            let Node { parent, position, force, torque, .. } = self.nodes[index];
            let parent = &mut self.nodes[usize::from(parent.unwrap_or(0))];
            parent.force = parent.force + force;
            parent.torque = parent.torque + torque + (position - parent.position).cross(force);
        }
    }

    #[inline(always)]
    fn solve_inwards(&mut self, damping: f32) {
        // A node is mostly followed by its only child. The other branches wait here for their parents.
        let mut waiting = ArrayVec::<(usize, Stiffness, Spatial), { MAX_PULLS + 8 }>::new();
        let (mut below, mut load) = (Stiffness::default(), Spatial::default());
        for index in (0..self.nodes.len()).rev() {
            while let Some(at) = waiting.iter().position(|branch| branch.0 == index) {
                let (_, stiffness, branch_load) = waiting.swap_remove(at);
                below.add(&stiffness);
                load = load + branch_load;
            }
            let (above, [node, ..]) = self.nodes.split_at_mut(index) else { return };
            for pull in self.pulls[..if node.has_pull { self.pulls.len() } else { 0 }]
                .iter()
                .filter(|pull| pull.node == index)
            {
                if pull.kind == PullKind::Position {
                    below.hold_point(pull.point, pull.stiffness);
                    add_tension(&mut below, pull.point - node.position, pull.force);
                    load = load + Spatial::new(pull.point.cross(pull.preload), pull.preload);
                } else {
                    below.resist_turns(pull.stiffness, node.rotation.rotate(pull.forward), pull.stiffness);
                    load = load + Spatial::new(pull.preload, Vector::default());
                }
            }
            if node.moves {
                node.join(damping, &mut below, &mut load);
            }
            let Some(parent) = node.parent.map(usize::from) else { break };
            add_tension(&mut below, node.position - above[parent].position, node.force);
            if parent + 1 != index {
                let branch = (parent, std::mem::take(&mut below), std::mem::take(&mut load));
                // There are no more branches than goals and limbs.
                let _ = waiting.try_push(branch);
            }
        }
        if self.root_shifts() {
            let stiffness = ROOT_STIFFNESS * self.nodes[0].resistance;
            let damping = damping * ROOT_DAMPING * self.nodes[0].resistance;
            let spring = Vec3::from(-self.nodes[0].offset) * stiffness;
            for (axis, shift) in self.shifts.iter_mut().enumerate() {
                shift.join(
                    Spatial::new(Vector::default(), Vec3::AXES[axis].into()),
                    stiffness[axis] + damping,
                    &mut below,
                );
                shift.bear(spring[axis], &mut load);
            }
        }
    }

    /// Finds how far each freedom moves, and the force that each goal is then left with.
    #[inline(always)]
    pub(super) fn solve_outwards(&mut self) {
        let motions = self.follow();
        for pull in &mut self.pulls {
            pull.force =
                pull.preload - pull.moved(&self.nodes[pull.node], motions[pull.node]) * pull.stiffness;
        }
    }

    /// Returns the motion of each node.
    #[inline(always)]
    pub(super) fn follow(&mut self) -> ArrayVec<Spatial, MAX_NODES> {
        let (mut motions, mut root) = (ArrayVec::<Spatial, MAX_NODES>::new(), Spatial::default());
        if self.root_shifts() {
            self.shifts.iter_mut().rev().for_each(|shift| shift.follow(&mut root));
        }
        for node in &mut self.nodes {
            let (mut motion, count) =
                (node.parent.map_or(root, |parent| motions[usize::from(parent)]), node.freedom_count());
            for freedom in node.freedoms[..count].iter_mut().rev() {
                freedom.follow(&mut motion);
            }
            motions.push(motion);
        }
        motions
    }

    /// Returns how far the joints have turned, as the largest angle of any.
    #[inline(always)]
    fn take_step(&mut self, gain: f32) -> f32 {
        let shift = Vector::new(self.shifts[0].change, self.shifts[1].change, self.shifts[2].change);
        let largest =
            self.nodes.iter().map(|node| node.change().length_squared()).fold(0.0, f32::at_least).sqrt();
        let (share, mut size) =
            (gain * LONGEST_STEP / largest.at_least(LONGEST_STEP), shift.length_squared());
        self.nodes[0].offset = self.nodes[0].offset + shift * share;
        for node in self.nodes.iter_mut().filter(|node| node.moves) {
            let angles = node.bounds.clamp(node.angles + node.change() * share);
            size = size.at_least((angles - node.angles).length_squared());
            node.angles = angles;
        }
        size.sqrt()
    }
}

impl Pull {
    /// How far a motion of its node reduces its error.
    #[inline(always)]
    pub(super) fn moved(&self, node: &Node, motion: Spatial) -> Vector {
        let (turn, shift) = motion.parts();
        match self.kind {
            PullKind::Position => shift + turn.cross(self.point),
            PullKind::Orientation => turn,
            PullKind::Aim => turn.rejected_from(node.rotation.rotate(self.forward)),
        }
    }
}
