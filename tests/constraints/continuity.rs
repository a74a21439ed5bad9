//! Whatever the host does between solves, the pose never jumps.

use crate::body::{self, CHEST, HANDS, HEAD, PELVIS, TAIL};
use crate::measure::Sample;
use crate::measure::continuity::{Change, Discontinuity, Tolerances};
use crate::scene::{Scene, rest_position};
use crate::synthetic::{Random, rest_pose};
use crate::watch::{NO_POP, watch};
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
#[derive(Clone)]
struct Host {
    random: Random,
    goals: Vec<GoalId>,
    most_goals: usize,
    entities: u64,
}

impl Host {
    fn new(seed: u64, most_goals: usize) -> Self {
        Self { random: Random(seed), goals: Vec::new(), most_goals, entities: 0 }
    }

    fn pick(&mut self, count: usize) -> usize {
        self.random.between(0.0, count as f32) as usize
    }

    fn nudge(&mut self) -> Vec3 {
        self.random.vector(REACH).clamp_length_max(REACH)
    }

    fn reach(&mut self, chain: Chain) -> Goal {
        let frame = [Frame::World, Frame::slot(NAMES[0]), Frame::slot(NAMES[1])][self.pick(3)];
        let mut goal = Goal::position(chain, frame, rest_position(chain.end) + self.nudge());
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

    fn meddle(&mut self, stack: &mut Constraints, new_goal: impl Fn(&mut Self) -> Goal) {
        let (name, share) = (NAMES[self.pick(2)], self.random.between(0.0, 1.0));
        let goal = self.pick(self.goals.len());
        match (self.pick(9), self.goals.get(goal)) {
            (0 | 1, _) if stack.goal_count() < self.most_goals => {
                let goal = new_goal(self);
                self.goals.push(stack.add_goal(&goal).unwrap());
            }
            (2, Some(_)) => stack.release_goal(self.goals.swap_remove(goal)),
            (3, Some(&goal)) => stack.set_goal_weight(goal, share).unwrap(),
            (4, _) => stack.unbind(name),
            (5, _) => {
                self.entities += 1;
                let place = Affine3A::from_translation(self.nudge());
                stack.bind(name, self.entities, place).unwrap();
            }
            (6, _) => stack.suppress_label(name, share).unwrap(),
            (7, _) => stack.release_label(name),
            _ => stack.set_lod((share * share * 3.0) as u32),
        }
    }
}

fn standing(has_limits: bool) -> (Constraints, Pose) {
    let rig = body::rig();
    let mut stack = Constraints::new(&rig, ConstraintsOptions::default()).unwrap();
    // The animation itself is outside the second hinge.
    let limits = [
        JointLimit::hinge(HANDS[0] - 1, Vec3::X, -0.3, 0.3),
        JointLimit::hinge(HANDS[1] - 1, Vec3::X, 0.2, 0.6),
        JointLimit::cone(HANDS[0] - 2, Vec3::Y, 0.3, -0.2, 0.2),
        JointLimit::cone(HEAD, Vec3::Y, 0.2, -0.3, 0.3),
    ];
    stack.set_limits(has_limits.then(|| Limits::new(&rig, &limits).unwrap())).unwrap();
    (stack, rest_pose(&rig))
}

/// How far each joint moves in a solve.
fn solve(stack: &mut Constraints, pose: &mut Pose, seconds: f32) -> Vec<f32> {
    let before = Sample::of(pose).unwrap();
    stack.solve(pose, seconds.into()).unwrap();
    assert!(pose.local_transforms().all(|local| local.to_affine().is_finite()));
    Sample::of(pose)
        .unwrap()
        .positions
        .iter()
        .zip(before.positions)
        .map(|(now, before)| now.distance(before))
        .collect()
}

/// Plays a host that meddles in three frames of ten, and returns what it finds.
fn watch_host(
    seed: u64,
    rate: f32,
    has_limits: bool,
    tolerances: Tolerances,
    new_goal: fn(&mut Host) -> Goal,
) -> Vec<Discontinuity<()>> {
    let (mut stack, mut pose) = standing(has_limits);
    let script = |stack: &mut Constraints, host: &mut Host, [from, _]: [f64; 2]| {
        if from.fract() == 0.0 && host.random.chance(0.3) {
            host.meddle(stack, new_goal);
        }
    };
    watch((&mut stack, &mut pose), (rate, 200), tolerances, Host::new(seed, 10), script).1
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn an_effector_never_moves_faster_than_the_ease_times_allow(
        seed: u64,
        rate in 30f32..=240.0,
        most_goals in 1usize..=3,
    ) {
        let (mut host, (mut stack, mut pose), mut travelled) = (Host::new(seed, most_goals), standing(false), 0.0);
        for _ in 0..600 {
            if host.random.chance(0.15) {
                host.meddle(&mut stack, |host| host.reach(Chain::new(HANDS[0])));
            }
            // A smooth step's steepest slope is 1.5. A fade can take the hand from one target to another,
            // 4 reaches apart, or if it is alone to the animation, 2 away. A glide adds 2 between frames.
            let goals = stack.goal_count() as f32;
            let way = REACH * if goals <= 1.0 { 2.0 + 2.0 } else { 4.0 * goals + 2.0 };
            let moved = solve(&mut stack, &mut pose, 1.0 / rate)[HANDS[0]];
            prop_assert!(moved <= 1.5 * way / EASE_IN / rate, "{moved} m with {goals} goals");
            travelled += moved;
        }
        prop_assume!(travelled > REACH);
    }

    #[test]
    fn no_change_moves_any_joint_before_time_has_passed(seed: u64, rate in 30f32..=240.0, has_limits: bool) {
        let (mut host, (mut stack, mut pose)) = (Host::new(seed, 10), standing(has_limits));
        for frame in 0..300 {
            if host.random.chance(0.3) {
                host.meddle(&mut stack, Host::any_goal);
                let moved = solve(&mut stack, &mut pose, 0.0);
                prop_assert!(moved.iter().all(|&moved| moved < 1e-4), "frame {frame}: {moved:?}");
            }
            // Half a metre, the size of the largest correction, at a smooth step's steepest slope, twice over.
            let moved = solve(&mut stack, &mut pose, 1.0 / rate);
            prop_assert!(moved.iter().all(|&moved| moved < 1.5 / EASE_IN / rate), "frame {frame}: {moved:?}");
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(12))]

    #[test]
    fn no_joint_pops(seed: u64, rate in 30f32..=240.0, has_limits: bool) {
        let found = watch_host(seed, rate, has_limits, NO_POP, Host::any_goal);
        prop_assert!(found.is_empty(), "{found:?}");
    }

    #[test]
    fn no_joint_changes_its_velocity_suddenly_as_reaches_come_and_go(seed: u64, rate in 30f32..=240.0) {
        let tolerances = Tolerances { velocity: 1.0, ..NO_POP };
        let found = watch_host(seed, rate, false, tolerances, |host| host.reach(Chain::new(HANDS[0])));
        prop_assert!(found.is_empty(), "{found:?}");
    }
}

#[test]
fn the_measurements_find_a_target_that_jumps_or_starts_suddenly_and_pass_one_that_is_only_fast() {
    let play = |offset: fn(f32) -> f32| {
        let start = rest_position(HANDS[0]);
        let Scene { mut stack, mut pose, goal } =
            Scene::settled(&Goal::position(Chain::new(HANDS[0]), Frame::World, start));
        let script = |stack: &mut Constraints, _: &mut (), [_, to]: [f64; 2]| {
            let since = (to as f32 - 5.3).max(0.0) / 60.0;
            stack.set_goal_target(goal, start + Vec3::X * offset(since)).unwrap();
        };
        watch((&mut stack, &mut pose), (60.0, 12), Tolerances { velocity: 1.0, ..NO_POP }, (), script).1
    };
    match play(|since| if since > 0.0 { 0.02 } else { 0.0 })[..] {
        [Discontinuity { time, change: Change::Pop { metres, .. }, .. }] => {
            assert!((time - 5.3).abs() < 0.02 && (metres - 0.02).abs() < 0.002, "{metres} m in frame {time}");
        }
        ref other => panic!("{other:?}"),
    }
    match play(|since| 2.0 * since)[..] {
        [Discontinuity { change: Change::VelocityJump(size), .. }] => {
            assert!((size - 2.0).abs() < 0.1, "{size}")
        }
        ref other => panic!("{other:?}"),
    }
    // 20 cm in two frames.
    assert!(play(|since| 0.1 - 0.1 * ((since * 30.0).min(1.0) * std::f32::consts::PI).cos()).is_empty());
}

#[test]
fn a_shoulder_crosses_its_cone_without_a_jump() {
    let (shoulder, elbow) = (HANDS[0] - 2, HANDS[0] - 1);
    let limits = [
        JointLimit::cone(shoulder, Vec3::NEG_Y, 1.0, -0.5, 0.5),
        JointLimit::hinge(elbow, Vec3::X, -0.8, 1.7),
    ];
    for tilt in [0.0, 0.7, 1.5, 2.6] {
        // One turn in four seconds, from below the shoulder to above it and on.
        let place = |seconds: f32| {
            let turn =
                Quat::from_rotation_y(tilt) * Quat::from_rotation_z(seconds * std::f32::consts::FRAC_PI_2);
            rest_position(shoulder) + turn * Vec3::new(0.0, -0.45, 0.05)
        };
        let mut scene =
            Scene::limited(&Goal::position(Chain::new(HANDS[0]), Frame::World, place(0.0)), &limits);
        let path = scene.play_without_pops(4.0, HANDS[0], |stack, goal, time| {
            stack.set_goal_target(goal, place(time)).unwrap()
        });
        assert!(path[path.len() - 1].0.distance(place(0.0)) < 0.02, "the hand has not come back");
    }
}
