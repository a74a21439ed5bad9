//! One goal on the standing torso, and measurements of how the joints move.

use crate::body;
use crate::synthetic::rest_pose;
use crate::watch::{NO_POP, watch};
use lissom::Pose;
use lissom::constraints::*;
use lissom::glam::{Affine3A, Quat, Vec3};
use lissom::ik::{JointLimit, Limits};
use std::sync::LazyLock;

pub struct Scene {
    pub stack: Constraints,
    pub pose: Pose,
    pub goal: GoalId,
}

/// A joint's place and orientation in the character's space.
pub type Placement = (Vec3, Quat);

impl Scene {
    pub fn new(goal: &Goal) -> Self {
        let rig = body::rig();
        let mut stack = Constraints::new(&rig, ConstraintsOptions::default()).unwrap();
        Self { goal: stack.add_goal(goal).unwrap(), stack, pose: rest_pose(&rig) }
    }

    /// With the goal at its full weight.
    pub fn settled(goal: &Goal) -> Self {
        Self::limited(goal, &[])
    }

    /// With the goal at its full weight, within joint limits.
    pub fn limited(goal: &Goal, limits: &[JointLimit]) -> Self {
        let mut scene = Self::new(goal);
        let limits = (!limits.is_empty()).then(|| Limits::new(scene.pose.rig(), limits).unwrap());
        scene.stack.set_limits(limits).unwrap();
        scene.play(60.0, 2.0, 0, |_, _| {});
        scene
    }

    pub fn placement(&self, joint: usize) -> Placement {
        placement(self.pose.model_transform(joint).unwrap())
    }

    /// A joint before the first frame and after each. `script` gets the time of the frame to come.
    pub fn play(
        &mut self,
        rate: f32,
        seconds: f32,
        joint: usize,
        mut script: impl FnMut(&mut Self, f32),
    ) -> Vec<Placement> {
        let mut path = vec![self.placement(joint)];
        for frame in 1..=(seconds * rate).round() as u32 {
            script(self, frame as f32 / rate);
            self.stack.solve(&mut self.pose, (1.0 / rate).into()).unwrap();
            path.push(self.placement(joint));
        }
        path
    }

    /// As [`Scene::play`] at 60 Hz, and no joint may pop. `script` may be asked for a time more than once.
    #[track_caller]
    pub fn play_without_pops(
        &mut self,
        seconds: f32,
        joint: usize,
        script: impl Fn(&mut Constraints, GoalId, f32),
    ) -> Vec<Placement> {
        let frames = (60.0, (seconds * 60.0).round() as u32);
        let script = |stack: &mut Constraints, goal: &mut GoalId, [_, to]: [f64; 2]| {
            script(stack, *goal, to as f32 / 60.0)
        };
        let (samples, pops) = watch((&mut self.stack, &mut self.pose), frames, NO_POP, self.goal, script);
        assert!(pops.is_empty(), "{pops:?}");
        let path: Vec<_> = samples.iter().map(|sample| placement(sample.transform(joint))).collect();
        assert!(top_speed(&path, 60.0).max(top_turn_speed(&path, 60.0)) > 0.05, "the joint has not moved");
        path
    }
}

fn placement(transform: Affine3A) -> Placement {
    let (_, rotation, position) = transform.to_scale_rotation_translation();
    (position, rotation)
}

pub fn rest_position(joint: usize) -> Vec3 {
    static REST: LazyLock<Pose> = LazyLock::new(|| rest_pose(&body::rig()));
    body::position(&REST, joint)
}

/// In metres a second.
pub fn velocities(path: &[Placement], rate: f32) -> Vec<Vec3> {
    path.windows(2).map(|pair| (pair[1].0 - pair[0].0) * rate).collect()
}

pub fn top_speed(path: &[Placement], rate: f32) -> f32 {
    velocities(path, rate).into_iter().map(Vec3::length).fold(0.0, f32::max)
}

/// In radians a second.
pub fn top_turn_speed(path: &[Placement], rate: f32) -> f32 {
    let turns = path.windows(2).map(|pair| (pair[1].1 * pair[0].1.inverse()).xyz().length().min(1.0));
    turns.map(|sine| 2.0 * sine.asin() * rate).fold(0.0, f32::max)
}
