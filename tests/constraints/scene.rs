//! One goal on the standing torso, and measurements of how the joints move.

use crate::body;
use crate::synthetic::rest_pose;
use lissom::Pose;
use lissom::constraints::*;
use lissom::glam::{Quat, Vec3};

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
        let mut scene = Self::new(goal);
        scene.play(60.0, 2.0, 0, |_, _| {});
        scene
    }

    pub fn placement(&self, joint: usize) -> Placement {
        let (_, rotation, position) =
            self.pose.model_transform(joint).unwrap().to_scale_rotation_translation();
        (position, rotation)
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
}

pub fn rest_position(joint: usize) -> Vec3 {
    body::position(&rest_pose(&body::rig()), joint)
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

/// A pop takes one frame at any rate, so its speed would be eight times as high at the higher one.
#[track_caller]
pub fn assert_no_pop(top_speed_at: impl Fn(f32) -> f32) {
    let [slow, fast] = [120.0, 960.0].map(top_speed_at);
    assert!(slow > 0.05 && fast < 1.5 * slow, "{slow} at 120 Hz, and {fast} at 960 Hz");
}
