//! Whatever the host does between solves, the pose never jumps.

use crate::body::{self, CHEST, HANDS, HEAD, PELVIS, TAIL};
use crate::synthetic::{Random, rest_pose};
use lissom::Pose;
use lissom::constraints::*;
use lissom::glam::{Affine3A, Quat, Vec3};
use lissom::ik::{Chain, JointLimit, Limits, Pole};
use proptest::prelude::*;

const NAMES: [&str; 2] = ["a", "b"];
/// Targets, and the frames that carry them, each lie within this of the animated effector.
const REACH: f32 = 0.08;
const EASE_IN: f32 = 0.15;

/// A host that changes its mind at random.
struct Host {
    random: Random,
    stack: Constraints,
    pose: Pose,
    rest: Pose,
    goals: Vec<GoalId>,
    most_goals: usize,
    entities: u64,
}

impl Host {
    fn new(seed: u64, most_goals: usize) -> Self {
        let rig = body::rig();
        let stack = Constraints::new(&rig, ConstraintsOptions::default()).unwrap();
        let (pose, rest) = (rest_pose(&rig), rest_pose(&rig));
        Self { random: Random(seed), stack, pose, rest, goals: Vec::new(), most_goals, entities: 0 }
    }

    fn pick(&mut self, count: usize) -> usize {
        self.random.between(0.0, count as f32) as usize
    }

    fn nudge(&mut self) -> Vec3 {
        self.random.vector(REACH).clamp_length_max(REACH)
    }

    fn reach(&mut self, chain: Chain) -> Goal {
        let frame = [Frame::World, Frame::slot(NAMES[0]), Frame::slot(NAMES[1])][self.pick(3)];
        let mut goal = Goal::position(chain, frame, body::position(&self.rest, chain.end) + self.nudge());
        goal.weight = self.random.between(0.2, 1.5).min(1.0);
        (goal.priority, goal.max_lod) = (self.pick(3) as i32, self.pick(3) as u32);
        goal.label = NAMES[self.pick(2)].into();
        goal
    }

    fn any_goal(&mut self) -> Goal {
        let hand = HANDS[self.pick(2)];
        let chains = [Chain::new(hand), Chain::between(PELVIS, PELVIS), Chain::between(TAIL[0], TAIL[1])];
        let chain = chains[self.pick(6).saturating_sub(3)];
        let mut goal = self.reach(chain);
        let turn = Quat::from_scaled_axis(self.random.vector(1.0));
        match self.pick(9) {
            0 => goal.kind = GoalKind::Position { region: self.nudge().abs() },
            1 => (goal.is_additive, goal.target) = (true, self.nudge().into()),
            2 => goal.kind = GoalKind::Distance { min: 0.03, max: 0.05 },
            3 => (goal.kind, goal.target) = (GoalKind::Orientation { tolerance: 0.0 }, turn.into()),
            4 => (goal.kind, goal.target) = (GoalKind::Orientation { tolerance: 0.3 }, turn.into()),
            5 => {
                (goal.kind, goal.chain) = (GoalKind::Aim(Sight::new(Vec3::Z)), Chain::between(CHEST, HEAD));
                goal.target = (turn * Vec3::Z * 3.0).into();
            }
            6 => goal.pole = Some(Pole::Direction(Vec3::NEG_Z + self.random.vector(0.7))),
            _ => goal.offset = self.nudge() * 0.5,
        }
        goal
    }

    fn meddle(&mut self, new_goal: impl Fn(&mut Self) -> Goal) {
        let (name, share) = (NAMES[self.pick(2)], self.random.between(0.0, 1.0));
        let goal = self.pick(self.goals.len());
        match (self.pick(9), self.goals.get(goal)) {
            (0 | 1, _) if self.stack.goal_count() < self.most_goals => {
                let goal = new_goal(self);
                self.goals.push(self.stack.add_goal(&goal).unwrap());
            }
            (2, Some(_)) => self.stack.release_goal(self.goals.swap_remove(goal)),
            (3, Some(&goal)) => self.stack.set_goal_weight(goal, share).unwrap(),
            (4, _) => self.stack.unbind(name),
            (5, _) => {
                self.entities += 1;
                let place = Affine3A::from_translation(self.nudge());
                self.stack.bind(name, self.entities, place).unwrap();
            }
            (6, _) => self.stack.suppress_label(name, share).unwrap(),
            (7, _) => self.stack.release_label(name),
            _ => self.stack.set_lod((share * share * 3.0) as u32),
        }
    }

    /// How far each joint moves in a solve.
    fn solve(&mut self, seconds: f32) -> Vec<f32> {
        let joints = 0..self.pose.joint_count();
        let before: Vec<_> = joints.clone().map(|joint| body::position(&self.pose, joint)).collect();
        self.stack.solve(&mut self.pose, seconds.into()).unwrap();
        assert!(self.pose.local_transforms().all(|local| local.to_affine().is_finite()));
        joints.map(|joint| body::position(&self.pose, joint).distance(before[joint])).collect()
    }
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn an_effector_never_moves_faster_than_the_ease_times_allow(
        seed: u64,
        rate in 30f32..=240.0,
        most_goals in 1usize..=3,
    ) {
        let (mut host, mut travelled) = (Host::new(seed, most_goals), 0.0);
        for _ in 0..600 {
            if host.random.chance(0.15) {
                host.meddle(|host| host.reach(Chain::new(HANDS[0])));
            }
            // A smooth step's steepest slope is 1.5. A fade can take the hand from one target to another,
            // 4 reaches apart, or if it is alone to the animation, 2 away. A glide adds 2 between frames.
            let goals = host.stack.goal_count() as f32;
            let way = REACH * if goals <= 1.0 { 2.0 + 2.0 } else { 4.0 * goals + 2.0 };
            let moved = host.solve(1.0 / rate)[HANDS[0]];
            prop_assert!(moved <= 1.5 * way / EASE_IN / rate, "{moved} m with {goals} goals");
            travelled += moved;
        }
        prop_assume!(travelled > REACH);
    }

    #[test]
    fn no_change_moves_any_joint_before_time_has_passed(seed: u64, rate in 30f32..=240.0, has_limits: bool) {
        let mut host = Host::new(seed, 10);
        if has_limits {
            // The animation itself is outside the second hinge.
            let limits = [
                JointLimit::hinge(HANDS[0] - 1, Vec3::X, -0.3, 0.3),
                JointLimit::hinge(HANDS[1] - 1, Vec3::X, 0.2, 0.6),
                JointLimit::cone(HANDS[0] - 2, Vec3::Y, 0.3, -0.2, 0.2),
                JointLimit::cone(HEAD, Vec3::Y, 0.2, -0.3, 0.3),
            ];
            host.stack.set_limits(Some(Limits::new(host.pose.rig(), &limits).unwrap())).unwrap();
        }
        for frame in 0..300 {
            if host.random.chance(0.3) {
                host.meddle(Host::any_goal);
                let moved = host.solve(0.0);
                prop_assert!(moved.iter().all(|&moved| moved < 1e-4), "frame {frame}: {moved:?}");
            }
            // Half a metre, the size of the largest correction, at a smooth step's steepest slope, twice over.
            let moved = host.solve(1.0 / rate);
            prop_assert!(moved.iter().all(|&moved| moved < 1.5 / EASE_IN / rate), "frame {frame}: {moved:?}");
        }
    }
}

/// The fastest that the shoulder turns, in radians a second, while the target goes round the back of its cone.
fn fastest_turn_behind_a_cone(rate: f32, tilt: f32) -> f32 {
    let Host { mut stack, mut pose, rest, .. } = Host::new(0, 1);
    let (shoulder, elbow) = (HANDS[0] - 2, HANDS[0] - 1);
    let limits = [
        JointLimit::cone(shoulder, Vec3::NEG_Y, 1.0, -0.5, 0.5),
        JointLimit::hinge(elbow, Vec3::X, -0.8, 1.7),
    ];
    stack.set_limits(Some(Limits::new(pose.rig(), &limits).unwrap())).unwrap();
    // One turn in four seconds, from below the shoulder to above it and on.
    let place = |seconds: f32| {
        let turn = Quat::from_rotation_y(tilt) * Quat::from_rotation_z(seconds * std::f32::consts::FRAC_PI_2);
        body::position(&rest, shoulder) + turn * Vec3::new(0.0, -0.45, 0.05)
    };
    let goal = stack.add_goal(&Goal::position(Chain::new(HANDS[0]), Frame::World, place(0.0))).unwrap();
    stack.solve(&mut pose, 1.0).unwrap();
    let mut fastest = 0f32;
    for frame in 1..=(4.0 * rate) as u32 {
        let before = pose.local_transform(shoulder).unwrap().rotation;
        stack.set_goal_target(goal, place(frame as f32 / rate)).unwrap();
        stack.solve(&mut pose, (1.0 / rate).into()).unwrap();
        let turn = pose.local_transform(shoulder).unwrap().rotation * before.inverse();
        fastest = fastest.max(2.0 * turn.xyz().length().asin() * rate);
    }
    assert!(body::position(&pose, HANDS[0]).distance(place(0.0)) < 0.02, "the hand has not come back");
    fastest
}

#[test]
fn a_shoulder_crosses_its_cone_without_a_jump() {
    for tilt in [0.0, 0.7, 1.5, 2.6] {
        // A jump takes one frame, so it would be eight times as fast at the higher rate.
        let [slow, fast] = [30.0, 240.0].map(|rate| fastest_turn_behind_a_cone(rate, tilt));
        assert!(slow > 1.0 && fast < 1.5 * slow, "{slow} and {fast} radians a second, tilted by {tilt}");
    }
}
