//! Goals come, go and pass their singular poses without a snap.

use crate::body::HANDS;
use crate::scene::*;
use lissom::constraints::*;
use lissom::glam::{Quat, Vec3};
use lissom::ik::{Chain, Pole};

const HAND: usize = HANDS[0];
const ELBOW: usize = HAND - 1;
const SHOULDER: usize = HAND - 2;

fn reach(point: Vec3) -> Goal {
    Goal::position(Chain::new(HAND), Frame::World, point)
}

#[test]
fn a_fade_keeps_its_velocity_when_it_is_reversed_or_retargeted() {
    for (moment, weight) in [(0.04, 0.0), (0.075, 0.0), (0.11, 0.0), (0.06, 0.5), (0.1, 0.3)] {
        let rate = 960.0;
        let path =
            Scene::new(&reach(rest_position(HAND) + Vec3::X * 0.2)).play(rate, 1.0, HAND, |scene, time| {
                if time > moment {
                    scene.stack.set_goal_weight(scene.goal, weight).unwrap();
                }
            });
        let jump =
            velocities(&path, rate).windows(2).map(|pair| pair[0].distance(pair[1])).fold(0.0, f32::max);
        assert!(jump < 0.12 * top_speed(&path, rate), "{jump} m/s at {moment} s");
        assert!((path[path.len() - 1].0 - path[0].0).distance(Vec3::X * 0.2 * weight) < 1e-4);
    }
}

#[test]
fn a_fade_moves_in_every_frame_under_an_interval() {
    let play = |interval| {
        let mut goal = reach(rest_position(HAND) + Vec3::X * 0.2);
        goal.ease_in = 0.5;
        let mut scene = Scene::new(&goal);
        scene.stack.set_interval(interval).unwrap();
        scene.play(60.0, 1.0, HAND, |_, _| {})
    };
    let (every, fourth) = (play(1), play(4));
    assert!(top_speed(&fourth, 60.0) < 1.2 * top_speed(&every, 60.0));
    assert!(velocities(&fourth, 60.0)[8..26].iter().all(|velocity| velocity.x > 0.1));
    assert!(fourth[60].0.distance(every[60].0) < 1e-4);
}

#[test]
fn a_fade_that_starts_as_an_interval_ends_does_not_jump() {
    let play = |interval| {
        let mut goal = reach(rest_position(HAND) + Vec3::Y * 0.3);
        goal.weight = 0.0;
        let mut scene = Scene::new(&goal);
        scene.stack.set_interval(interval).unwrap();
        scene.play(60.0, 0.6, HAND, |scene, time| {
            if time > 0.11 {
                scene.stack.set_interval(1).unwrap();
                scene.stack.set_goal_weight(scene.goal, 1.0).unwrap();
            }
        })
    };
    assert!(top_speed(&play(8), 60.0) < 1.2 * top_speed(&play(1), 60.0));
}

#[test]
fn a_correction_that_passes_half_a_turn_does_not_flip_under_an_interval() {
    for interval in 2..5 {
        let mut goal = Goal::orientation(HAND, Frame::World, Quat::IDENTITY);
        goal.ease_in = 0.0;
        let mut scene = Scene::settled(&goal);
        let animated = scene.placement(HAND).1;
        // Another goal's fade keeps the corrections fading into each other.
        let mut slow = Goal::orientation(HANDS[1], Frame::World, Quat::IDENTITY);
        slow.ease_in = 10.0;
        scene.stack.add_goal(&slow).unwrap();
        scene.stack.set_interval(interval).unwrap();
        let path = scene.play(60.0, 3.0, HAND, |scene, time| {
            scene.stack.set_goal_target(scene.goal, Quat::from_rotation_x(2.0 * time) * animated).unwrap();
        });
        assert!((1.9..4.0).contains(&top_turn_speed(&path, 60.0)), "{}", top_turn_speed(&path, 60.0));
    }
}

#[test]
fn an_orientation_goal_reaches_its_full_weight_without_a_snap() {
    for (axis, angle) in [(Vec3::X, 2.1), (Vec3::Y, 3.0), (Vec3::new(0.6, 0.0, 0.8), -2.6)] {
        let target = Quat::from_axis_angle(axis, angle) * Quat::from_rotation_x(-1.8);
        let mut scene = Scene::new(&Goal::orientation(HAND, Frame::World, target));
        scene.stack.add_goal(&reach(rest_position(HAND) + Vec3::Y * 0.1)).unwrap();
        let path = scene.play_without_pops(0.5, HAND, |_, _, _| {});
        assert!(path[path.len() - 1].1.dot(target).abs() > 0.999_99);
    }
}

#[test]
fn a_limb_straightens_without_a_snap_and_still_meets_a_target_at_rest() {
    let at = |distance: f32| rest_position(SHOULDER) + Vec3::new(0.0, -0.6, 0.8) * distance;
    // An elbow's speed can grow without bound as the limb straightens, though its path has no pop.
    let [slow, fast] = [120.0, 960.0].map(|rate| {
        let path = Scene::settled(&reach(at(0.5))).play(rate, 1.0, ELBOW, |scene, time| {
            let target = at(0.5 + 0.2 * (time * std::f32::consts::PI).sin());
            scene.stack.set_goal_target(scene.goal, target).unwrap();
        });
        top_speed(&path, rate)
    });
    assert!(slow > 0.05 && fast < 1.5 * slow, "{slow} m/s at 120 Hz, and {fast} at 960 Hz");
    for distance in [0.3, 0.58, 0.595, 0.5995] {
        let mut scene = Scene::settled(&reach(at(0.4)));
        scene.stack.set_goal_target(scene.goal, at(distance)).unwrap();
        assert!(
            scene.play(60.0, 1.0, HAND, |_, _| {})[60].0.distance(at(distance)) < 1e-4,
            "at {distance} m"
        );
    }
}

#[test]
fn a_pole_passes_the_limb_s_axis_without_a_flip() {
    let mut goal = reach(rest_position(SHOULDER) + Vec3::Z * 0.4);
    let pole = |time: f32| Vec3::new(0.0, time - 0.503, 1.0);
    goal.pole = Some(Pole::Direction(pole(0.0)));
    let path = Scene::settled(&goal)
        .play_without_pops(1.5, ELBOW, |stack, goal, time| stack.set_goal_pole(goal, pole(time)).unwrap());
    let shoulder = rest_position(SHOULDER).y;
    assert!(path[0].0.y < shoulder - 0.2 && path[path.len() - 1].0.y > shoulder + 0.2);
}
