//! A long chain with limits crosses between its solutions without a snap.

use crate::body::{self, TAIL};
use crate::scene::{Scene, rest_position};
use crate::synthetic::{Random, rest_pose};
use lissom::constraints::{Frame, Goal};
use lissom::glam::{Quat, Vec3};
use lissom::ik::{Chain, JointLimit, Method};

fn curl(method: Method, target: Vec3) -> Goal {
    let mut chain = Chain::between(TAIL[0], TAIL[1]);
    chain.method = method;
    Goal::position(chain, Frame::World, target)
}

/// Cones on every joint that turns, and on all but the second.
fn limit_sets() -> [Vec<JointLimit>; 2] {
    let cones = |joints: &[usize]| {
        joints.iter().map(|joint| JointLimit::cone(TAIL[0] + joint, Vec3::NEG_Z, 0.6, -0.3, 0.3)).collect()
    };
    [cones(&[0, 1, 2, 3]), cones(&[0, 2, 3])]
}

#[test]
fn a_tail_follows_a_target_round_the_back_of_its_cones_without_a_snap() {
    for (limits, method) in
        limit_sets().iter().flat_map(|limits| [(limits, Method::Fabrik), (limits, Method::Ccd)])
    {
        for tilt in [0.0, 1.2] {
            let place = |seconds: f32| {
                let turn =
                    Quat::from_rotation_z(tilt) * Quat::from_rotation_y(seconds * std::f32::consts::PI);
                rest_position(TAIL[0]) + turn * Vec3::new(0.0, 0.05, -0.45)
            };
            let mut scene = Scene::limited(&curl(method, place(0.0)), limits);
            let path = scene.play_without_pops(2.5, TAIL[1], |stack, goal, time| {
                stack.set_goal_target(goal, place(time.min(2.0))).unwrap();
            });
            assert!(path[path.len() - 1].0.distance(path[0].0) < 1e-3, "the tail has not come back");
        }
    }
}

#[test]
fn a_still_target_that_the_limits_allow_is_met_within_a_tenth_of_a_millimetre() {
    let mut random = Random(7);
    for limits in limit_sets() {
        let mut scene = Scene::limited(&curl(Method::Fabrik, rest_position(TAIL[1])), &limits);
        for _ in 0..12 {
            // Where the tip is in a pose that lies well within the cones.
            let mut pose = rest_pose(&body::rig());
            for joint in TAIL[0]..TAIL[1] {
                let mut local = pose.local_transform(joint).unwrap();
                local.rotation *= Quat::from_scaled_axis(random.vector(0.3).with_z(0.0));
                pose.set_local_transform(joint, &local).unwrap();
            }
            let target = body::position(&pose, TAIL[1]);
            scene.stack.set_goal_target(scene.goal, target).unwrap();
            let miss = scene.play(60.0, 0.3, TAIL[1], |_, _| {})[18].0.distance(target);
            assert!(miss < 1e-4, "{miss} m from {target}");
        }
    }
}
